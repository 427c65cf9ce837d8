"""The Lattice Nexus on a board: its PLL, its parts, its constraints and its tools."""

from collections.abc import Iterator
from typing import Any, ClassVar

from amaranth import Const, Instance, Module, Signal
from amaranth.lib import io

from fpmm.cells import NEXUS
from fpmm.cells.nexus import pin_constraints

from ..nextpnr import Nextpnr
from ..part import Part
from ..pll import Pll

_REFERENCE = "reference_clock"
_FILTER = ("CRIPPLE", "CSET", "V2I_PP_RES", "IPP_CTRL", "IPI_CMP", "BW_CTL_BIAS", "IPP_SEL")
_FILTERS = {
    8: "9P 28P 10K 0b0100 0b0001 0b0101 0b0111",
    10: "11P 20P 10K 0b0100 0b0001 0b0101 0b0111",
    13: "7P 12P 10K 0b0100 0b0010 0b1010 0b0111",
    16: "9P 20P 9P7K 0b0100 0b0010 0b1010 0b0111",
    20: "11P 12P 9P7K 0b0100 0b0010 0b1010 0b0111",
    25: "9P 24P 10P3K 0b0100 0b0011 0b1111 0b0111",
    32: "9P 8P 9P3K 0b0100 0b0100 0b1111 0b1111",
    40: "11P 28P 10K 0b0100 0b0100 0b1111 0b1111",
    47: "13P 24P 10P3K 0b0100 0b0100 0b1111 0b1111",
    58: "9P 8P 11P3K 0b0101 0b0110 0b1111 0b0111",
    70: "13P 12P 9P7K 0b0101 0b0110 0b1111 0b0111",
    86: "13P 20P 9K 0b0101 0b1000 0b1111 0b1111",
    104: "11P 8P 11K 0b0110 0b1001 0b1111 0b0111",
    128: "11P 60P 10P7K 0b0110 0b1100 0b1111 0b1111",
}
"""A loop filter for the feedback dividers up to each key, stable in LiteX's model of the loop."""
_FIXED = {  # as in LiteX's configurations for 1.0 V
    **dict.fromkeys(("ENCLK_CLKOP", "ENCLK_CLKOS5", "V2I_1V_EN"), "ENABLED"),
    **dict.fromkeys(("REF_INTEGER_MODE", "FBK_INTEGER_MODE"), "ENABLED"),
    **{"REF_MMD_DIG": "1", "FBK_MMD_DIG": "1", "FBK_MASK": "0b00000000", "PLLPD_N": "USED"},
    **{"SEL_FBK": "FBKCLK5", "CLKMUX_FB": "CMUX_CLKOS5", "PHIA": "0", "IPI_CMPN": "0b0011"},
    **{"V2I_PP_ICTRL": "0b11111", "V2I_KVCO_SEL": "60", "KP_VCO": "0b00011"},
}


def loop_filter(feedback: int) -> dict[str, str]:
    """Returns the PLL's analogue parameters for a feedback divider."""
    settings = next(row for most, row in _FILTERS.items() if feedback <= most)
    return dict(zip(_FILTER, settings.split(), strict=True))


class NexusPll(Pll):
    """The Nexus's PLL. CLKOS5 closes the loop, and CLKOP is the clock.

    The reference is not divided, since nextpnr would then derive a wrong rate.
    """

    detector_mhz, oscillator_mhz = (10, 500), (800, 1600)
    max_reference, min_feedback, max_feedback = 1, 7, 128

    def add(self, m: Module, pin: Any, clock: Signal, locked: Signal) -> None:
        m.submodules.clock_pin = source = io.Buffer(io.Direction.Input, pin)
        dividers, feedback = self.dividers, Signal()
        reference = Signal(name=_REFERENCE, attrs={"keep": 1})
        m.d.comb += reference.eq(source.i)
        parameters = _FIXED | loop_filter(dividers.feedback)
        for output, divider in (("A", dividers.output), ("F", dividers.feedback)):
            parameters |= dict.fromkeys((f"DIV{output}", f"DEL{output}"), str(divider - 1))
        m.submodules.pll = Instance(
            "PLL",
            *(("p", name, value) for name, value in parameters.items()),
            i_REFCK=reference,
            i_PLLRESET=Const(0),
            i_FBKCK=feedback,
            o_CLKOS5=feedback,
            o_CLKOP=clock,
            o_LOCK=locked,
        )


class NexusToolchain(Nextpnr):
    """The Nexus's toolchain: nextpnr-nexus and Project Oxide, with constraints in PDC."""

    family, pll = NEXUS, NexusPll
    parts: ClassVar = {
        "LIFCL-40": Part(lut=32_256, ff=32_256, bram=84, dsp=56, core="fast", soc_core="default")
    }
    known_parts, usual_mhz = "the LIFCL-40", 180
    pin_attributes: ClassVar = {"IO_TYPE": "LVCMOS33"}
    clocks_and_pins = "PLL|IB|OBZ?"
    constraints_file, constraints_option = "top.pdc", "--pdc"
    output_option, packer = "--fasm", ("prjoxide", "pack")

    def device(self, platform: Any) -> tuple[str, ...]:
        return "--device", f"{platform.device}-{platform.speed}{platform.package}{platform.grade}"

    def constraints(self, platform: Any) -> Iterator[str]:
        for port, pin, attributes in platform.iter_port_constraints_bits():
            yield pin_constraints(port, pin, attributes)
        for _, hertz in platform.iter_port_clock_constraints():  # none gets past a pin's buffer
            yield f"create_clock -period {1e9 / hertz} [get_nets {{{_REFERENCE}}}]"


TOOLCHAIN = NexusToolchain()
