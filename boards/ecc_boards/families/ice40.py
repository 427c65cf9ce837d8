"""The iCE40 UltraPlus on a board: its PLL, its part, its constraints and its tools."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, ClassVar

from amaranth import Const, Instance, Module, Signal
from amaranth.lib import io

from fpmm.cells import ICE40

from ..nextpnr import Nextpnr
from ..part import Part
from ..pll import Pll

_PLL_PADS = ("35", "B3")  # of the packages SG48 and UWG30


class Ice40Pll(Pll):
    """The iCE40's PLL, an SB_PLL40_PAD or an SB_PLL40_CORE.

    One pin of each package belongs to the PLL, which must take a clock there from the pad itself.
    """

    detector_mhz, oscillator_mhz, max_feedback = (10, 133), (533, 1066), 128
    outputs = (2, 4, 8, 16, 32, 64)

    def add(self, m: Module, pin: Any, clock: Signal, locked: Signal) -> None:
        dividers = self.dividers
        detector = self.input_mhz / dividers.reference
        source: dict[str, Any]
        if isinstance(pin, io.SingleEndedPort) and pin.io.metadata[0].name in _PLL_PADS:
            kind, source = "SB_PLL40_PAD", {"i_PACKAGEPIN": pin.io}
        else:
            m.submodules.clock_pin = buffer = io.Buffer(io.Direction.Input, pin)
            kind, source = "SB_PLL40_CORE", {"i_REFERENCECLK": buffer.i}
        m.submodules.pll = Instance(
            kind,
            p_FEEDBACK_PATH="SIMPLE",
            p_DIVR=Const(dividers.reference - 1, 4),
            p_DIVF=Const(dividers.feedback - 1, 7),
            p_DIVQ=Const(dividers.output.bit_length() - 1, 3),
            p_FILTER_RANGE=Const(1 + sum(detector >= mhz for mhz in (17, 26, 44, 66, 101)), 3),
            i_RESETB=Const(1),
            i_BYPASS=Const(0),
            o_PLLOUTGLOBAL=clock,
            o_LOCK=locked,
            **source,
        )


class Ice40Toolchain(Nextpnr):
    """The iCE40's toolchain: nextpnr-ice40 and icepack, with constraints in PCF."""

    family, pll = ICE40, Ice40Pll
    parts: ClassVar = {
        "iCE40UP5K": Part(
            lut=5_280, ff=5_280, bram=Fraction(30 * 4, 18), dsp=8, core="small", only_core=True
        )
    }
    known_parts, usual_mhz = "the iCE40UP5K", 30
    pin_attributes: ClassVar = {"IO_STANDARD": "SB_LVCMOS"}
    clocks_and_pins = "SB_PLL40_(PAD|CORE)|SB_(GB_)?IO"
    constraints_file, constraints_option = "top.pcf", "--pcf"
    output_option, packer = "--asc", ("icepack",)
    bitstream_file = "top.bin"

    def device(self, platform: Any) -> tuple[str, ...]:
        return "--up5k", "--package", platform.package.lower()

    def constraints(self, platform: Any) -> Iterator[str]:
        for port, pin, _ in platform.iter_port_constraints_bits():
            yield f"set_io {port} {pin}"
        for port, hertz in platform.iter_port_clock_constraints():
            yield f"set_frequency {port.name} {hertz / 1e6}"


TOOLCHAIN = Ice40Toolchain()
