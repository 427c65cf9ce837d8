"""The peripheral as one Verilog module."""

import re

from amaranth import Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from ecc_core import Command, Configuration
from fpmm.cells import Family
from fpmm.verilog import to_verilog

from ..gateware.peripheral import Peripheral

MODULE = "ecc_wb"


class _PlainPorts(wiring.Component):
    """`bus.adr` becomes `wb_adr`, and `entropy.valid`, where there is one, `entropy_valid`."""

    def __init__(self, peripheral: Peripheral) -> None:
        self._peripheral = peripheral
        self._ports = {
            re.sub("^bus", "wb", "_".join(map(str, path))): (member.flow, Value.cast(port))
            for path, member, port in peripheral.signature.flatten(peripheral)
        }
        super().__init__({name: flow(len(port)) for name, (flow, port) in self._ports.items()})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ecc = self._peripheral
        for name, (flow, inner) in self._ports.items():
            outer = getattr(self, name)
            m.d.comb += outer.eq(inner) if flow is Out else inner.eq(outer)
        return m


def module(configuration: Configuration, family: Family) -> str:
    """The text of the module, which says in a comment what it is."""
    on_curves = configuration.supports(Command.MULTIPLY)
    method = f" and the method {configuration.method}" if on_curves else ""
    header = f"""\
// The coprocessor for up to {configuration.max_bits} bits, with {family.name} cells{method}.
// A classic Wishbone slave. wb_adr counts 32-bit words. rst is synchronous and active high, and
// irq is a level. The register map is in ecc_regs.h.

"""
    return header + to_verilog(_PlainPorts(Peripheral(configuration, family=family)), MODULE)
