"""The peripheral as a Verilog file."""

import textwrap
from dataclasses import dataclass
from typing import Any

from amaranth import ClockDomain, Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ecc_core import Command, Configuration
from fpmm.cells import Family
from fpmm.export.verilog import PREAMBLE, to_verilog

from .vivado import declare_interfaces


@dataclass(frozen=True)
class Style:
    """How a bus appears in Verilog. A `reset` other than `rst` is active low."""

    title: str
    module: str
    prefix: str
    clock: str
    reset: str
    addresses: str


STYLES = {
    "wishbone": Style("Wishbone", "ecc_wb", "wb", "clk", "rst", "32-bit words"),
    "axi4-lite": Style("AXI4-Lite", "ecc_axil", "s_axi", "s_axi_aclk", "s_axi_aresetn", "bytes"),
    "apb": Style("APB4", "ecc_apb", "s_apb", "s_apb_pclk", "s_apb_presetn", "bytes"),
}


class PlainPorts(wiring.Component):
    """A peripheral with flat ports: `bus.adr` is `wb_adr`, and `entropy.valid` `entropy_valid`."""

    def __init__(self, peripheral: Any, style: Style) -> None:
        self._peripheral, self._style = peripheral, style
        self._ports = {
            "_".join([style.prefix if first == "bus" else first, *rest]): (member.flow, port)
            for (first, *rest), member, port in peripheral.signature.flatten(peripheral)
        }
        members = {name: flow(len(Value.cast(port))) for name, (flow, port) in self._ports.items()}
        if style.reset != "rst":
            members = {style.clock: In(1), style.reset: In(1), **members}
        super().__init__(members)

    def elaborate(self, platform: object) -> Module:
        m, style = self._peripheral.elaborate(platform), self._style  # the top is the peripheral
        if style.reset != "rst":
            domain: Any = ClockDomain("sync")
            m.domains += domain
            m.d.comb += domain.clk.eq(getattr(self, style.clock))
            m.d.comb += domain.rst.eq(~getattr(self, style.reset))
        for name, (flow, inner) in self._ports.items():
            outer = getattr(self, name)
            m.d.comb += outer.eq(inner) if flow is Out else inner.eq(outer)
        return m


def modules(
    top: PlainPorts, configuration: Configuration, family: Family, *, bus: str, name: str
) -> str:
    """Returns the Verilog of `top` and its submodules, after a comment that describes the core."""
    style = STYLES[bus]
    on_curves = configuration.supports(Command.MULTIPLY)
    method = f" and the method {configuration.method}" if on_curves else ""
    scope = " and for ".join(map(_scope, configuration.kinds))
    if configuration.has_queue:
        scope += f", as {len(configuration.each_core)} behind a job queue"
    header = (
        f"The coprocessor for {scope}, with {family.name} cells"
        f"{method}. It is a slave on {style.title}, whose addresses count {style.addresses}. "
        f"{style.reset} is synchronous and active {'high' if style.reset == 'rst' else 'low'}, and "
        "irq is a level. The register map is in ecc_regs.h."
    )
    if "core_clk" in top.signature.members:
        header += f" The core runs on core_clk, and every other port on {style.clock}:"
        header += f" add {name}.xdc or {name}.sdc to your timing constraints."
    comment = "".join(f"// {line}\n" for line in textwrap.wrap(header, 97))
    names = {"prefix": style.prefix, "clock": style.clock, "reset": style.reset}
    return f"{comment}\n{PREAMBLE}{declare_interfaces(to_verilog(top, name), **names)}"


def _scope(core: Configuration) -> str:
    return f"{core.fixed_curve.name} alone" if core.fixed_curve else f"up to {core.max_bits} bits"
