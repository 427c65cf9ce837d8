"""The Lattice Nexus family (port and mode names from Yosys's library of its primitives)."""

import json
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, ClassVar

from amaranth import Cat, ClockSignal, Const, Instance, Module, Signal, Value

from .description import Family, Router, Synthesis
from .lattice import (
    HIGH,
    LOW,
    CarryChainAccumulator,
    CarryColumn,
    LatticeLimbs,
    LatticeMac,
)
from .limbs import replica_model
from .mac import Packing
from .primitive import with_model
from .ram import UnpaddedRam

_FEED_IN = "0xFFFF"  # the first table of the cell that starts a carry chain, as Yosys writes it
_GIVES_B = 0xCC
_HARNESS_PINS = {"clk": "L13", "rst": "G19", "i": "F16", "o": "F18"}  # L13 reaches the clock tree


def pin_constraints(port: str, pin: str, attributes: Mapping[str, str]) -> str:
    """Returns the lines of PDC that put a port on a pin."""
    settings = " ".join(f"{name}={value}" for name, value in attributes.items())
    return (
        f"ldc_set_location -site {{{pin}}} [get_ports {{{port}}}]\n"
        f"ldc_set_port -iobuf {{{settings}}} [get_ports {{{port}}}]"
    )


class NexusLimbs(LatticeLimbs):
    """`LimbCells` from a MULT18X18, a chain of CCU2 cells, and a kept FD1P3IX."""

    @staticmethod
    def multiplier(x: Value, load: Value, y: Value, product: Value, *, is_signed: bool) -> Instance:
        return Instance(
            "MULT18X18",
            *(("p", f"REG{stage}", "REGISTER") for stage in ("INPUTA", "INPUTB", "OUTPUT")),
            *(("i", f"RST{stage}", LOW) for stage in ("A", "B", "OUT")),
            *(("i", f"SIGNED{factor}", Const(is_signed, 1)) for factor in "AB"),
            p_GSR="DISABLED",
            i_CLK=ClockSignal(),
            i_CEA=load,
            i_CEB=HIGH,
            i_CEOUT=HIGH,
            i_A=Cat(x, Const(0, 18 - len(x))),
            i_B=Cat(y, Const(0, 18 - len(y))),
            o_Z=product,
        )

    @staticmethod
    def carry_cell(
        columns: Sequence[CarryColumn], carry: Value, total: Signal, carry_out: Signal
    ) -> Instance:
        ports: dict[str, Any] = {}
        for half, (propagate, a, b, c) in enumerate(columns):
            ports |= {f"p_INIT{half}": f"0x{propagate:02X}{_GIVES_B:02X}"}
            ports |= {f"i_A{half}": a, f"i_B{half}": b, f"i_C{half}": c, f"i_D{half}": HIGH}
            ports |= {f"o_S{half}": total[half]}
        return Instance("CCU2", p_INJECT="NO", i_CIN=carry, o_COUT=carry_out, **ports)

    @staticmethod
    def no_carry(m: Module, name: str) -> Value:
        carry = Signal(name=f"{name}no_carry")
        m.submodules[f"{name}feed_in"] = Instance(
            "CCU2",
            *(("i", f"{pin}{half}", HIGH) for pin in "ABCD" for half in "01"),
            p_INIT0=_FEED_IN,
            p_INIT1="0x0000",
            p_INJECT="NO",
            o_COUT=carry,
        )
        return carry

    @staticmethod
    def replica(m: Module, name: str, bit: Value) -> Value:
        copy = Signal(name=name)
        ports = {"i_CK": ClockSignal(), "i_SP": HIGH, "i_CD": LOW, "i_D": bit, "o_Q": copy}
        cell = Instance("FD1P3IX", a_keep=1, p_GSR="DISABLED", **ports)
        m.submodules += with_model(cell, replica_model(copy), (bit,))
        return copy


class NexusAccumulator(CarryChainAccumulator):
    """An `Accumulator` in a chain of CCU2 cells."""

    cells = NexusLimbs


class MULT18X18(LatticeMac):
    """The Nexus's DSP cell: its product and registers in a MULT18X18, and its sum in fabric."""

    packing = Packing.PRODUCTS  # Yosys would use the block's adder, which nextpnr does not time
    accumulator = NexusAccumulator
    limbs = NexusLimbs


class _Nextpnr(Router):
    pads: ClassVar[tuple[str, ...]] = ("iopadmap -bits -outpad OB I:O -inpad IB O:I A:top",)

    def without_board(self, directory: Path) -> list[str]:
        """nextpnr places no pin by itself."""
        ports = json.loads((directory / "top.json").read_bytes())["modules"]["top"]["ports"]
        lines = (pin_constraints(p, _HARNESS_PINS[p], {"IO_TYPE": "LVCMOS33"}) for p in ports)
        (directory / "top.pdc").write_text("\n".join(lines) + "\n")
        return [*self.device, "--pdc", "top.pdc"]

    def prepare(self, directory: Path) -> list[str]:
        """Opens the carry input of each chain's first cell. nextpnr refuses Yosys's constant."""
        path = directory / "top.json"
        netlist = json.loads(path.read_bytes())
        for cell in netlist["modules"]["top"]["cells"].values():
            if cell["type"] == "CCU2" and cell["parameters"]["INIT0"] == _FEED_IN:
                cell["connections"].pop("CIN", None)
        path.write_text(json.dumps(netlist))
        return []


NEXUS = Family(
    "nexus",
    MULT18X18,
    UnpaddedRam,
    synthesis=Synthesis(
        "synth_nexus -noiopad -nowidelut",
        {
            "MULT18X18": ("dsp", 1),
            "MULT9X9": ("dsp", Fraction(1, 2)),
            "MULT18X36": ("dsp", 2),
            "MULT36X36": ("dsp", 4),
            "LUT4|INV": ("lut", 1),
            "CCU2|WIDEFN9": ("lut", 2),
            "DPR16X4": ("lut", 6),
            "FD1P3[BDIJ]X": ("ff", 1),
            "(PDP(SC)?|DP)16K": ("bram", 1),
            "VHI|VLO": ("lut", 0),
        },
        models="fpmm.netlist.nexus",
    ),
    router=_Nextpnr(
        "nextpnr-nexus",
        ("--device", "LIFCL-40-9BG400C"),
        ("--router", "router1"),
    ),
)
