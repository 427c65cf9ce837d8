"""The iCE40 UltraPlus family (port and mode names from Lattice's DSP Function Usage Guide)."""

from fractions import Fraction

from amaranth import ClockSignal, Const, Instance, Module, Mux, Signal, Value, signed

from ..hdl.pipeline import register
from .description import Family, Router, Synthesis
from .limbs import LIMB_BITS, LimbCells, extended
from .mac import Mac, Packing, hold_factors
from .primitive import with_model
from .ram import InferredRam

_FACTOR_BITS = 16
_LIMB = signed(LIMB_BITS)
_PRODUCT = 0b11  # what each half of the output shows
_TIED_LOW = (
    "AHOLD BHOLD CHOLD DHOLD IRSTTOP IRSTBOT ORSTTOP ORSTBOT OLOADTOP OLOADBOT "
    "ADDSUBTOP ADDSUBBOT OHOLDTOP OHOLDBOT"
)


def _multiply(m: Module, name: str, x: Value, y: Value) -> Signal:
    """Adds an SB_MAC16 with no registers, and returns the product of two unsigned factors."""
    product = Signal(2 * _FACTOR_BITS, attrs={"keep": 1})
    dsp = Instance(
        "SB_MAC16",
        ("p", "TOPOUTPUT_SELECT", _PRODUCT),
        ("p", "BOTOUTPUT_SELECT", _PRODUCT),
        *(("i", name, Const(0, 1)) for name in _TIED_LOW.split()),
        i_CLK=ClockSignal(),
        i_CE=Const(1),
        i_A=x,
        i_B=y,
        i_C=Const(0, 16),
        i_D=Const(0, 16),
        o_O=product,
    )

    def model(m: Module, x: Signal, y: Signal) -> None:
        m.d.comb += product.eq(x * y)

    m.submodules[name] = with_model(dsp, model, (x, y))
    return product


class Ice40Limbs(LimbCells):
    """`LimbCells` from an SB_MAC16 for a product's low 16 × 16 bits, and LUTs for its edges."""

    @classmethod
    def product(cls, m: Module, name: str, x: Value, load: Value, y: Value) -> Value:
        x, y = hold_factors(m, extended(m, x, _LIMB), load, extended(m, y, _LIMB))
        x_low, y_low = x[:_FACTOR_BITS], y[:_FACTOR_BITS]
        edges = _times_top_bits(y.as_signed(), x) + _times_top_bits(x_low, y)
        total = _multiply(m, name, x_low, y_low) + edges.shift_left(_FACTOR_BITS)
        return register(m, total, f"{name}_held", width=2 * LIMB_BITS).as_signed()


def _times_top_bits(value: Value, limb: Value) -> Value:
    """Returns `value` times the two bits of a limb that the block has no room for."""
    return Mux(limb[-2], value, 0) - Mux(limb[-1], value, 0).shift_left(1)


class SB_MAC16(Mac):
    """The iCE40's DSP cell: its 16×16 product in an SB_MAC16, its sum and registers in fabric.

    The block's own adder is too narrow. `synth_ice40 -dsp` rewrites every SB_MAC16 as if it had
    no registers, so those switched on here would silently vanish. That pass may pack the inputs'
    registers; `keep` stops it at the product, since it would go on to pack the adder wrongly.
    """

    digit_bits = _FACTOR_BITS
    packing = Packing.PRODUCTS
    limbs = Ice40Limbs

    def elaborate(self, platform: object) -> Module:
        m = Module()
        x, y = self._hold_in_fabric(m)
        product = _multiply(m, "dsp", x, y)
        self._accumulate_in_fabric(m, register(m, product, "product_held"))
        return m


ICE40 = Family(
    "ice40",
    SB_MAC16,
    InferredRam,
    synthesis=Synthesis(
        "synth_ice40 -dsp -top top -run :map_ram; "
        # In RTLIL, Yosys ignores `no_rw_check`, and would build a bypass around each `Ram`.
        # With those, the iCEBreaker's design is too large to place.
        "setparam -set RD_COLLISION_X_MASK 1'b1 a:no_rw_check r:WR_PORTS=1 %i; "
        "synth_ice40 -dsp -run map_ram:map_ffs; "
        # A tile's eight flip-flops share an enable and a reset, so a rare one wastes the rest.
        "dfflegalize -cell $_DFF_?_ 0 -cell $_DFFE_?P_ 0 -cell $_DFF_?P?_ 0 -cell $_DFFE_?P?P_ 0 "
        "-cell $_SDFF_?P?_ 0 -cell $_SDFFCE_?P?P_ 0 -cell $_DLATCH_?_ x -mince 6 -minsrst 6; "
        "synth_ice40 -dsp -run map_ffs:",
        {
            "SB_MAC16": ("dsp", 1),
            "SB_LUT4": ("lut", 1),
            "SB_DFF\\w*": ("ff", 1),
            "SB_RAM40_4K\\w*": ("bram", Fraction(4, 18)),
            "SB_CARRY": ("lut", 0),
        },
        models="fpmm.netlist.ice40",
    ),
    router=Router(
        "nextpnr-ice40",
        ("--up5k", "--package", "sg48"),
        ("--placer-heap-timingweight", "50", "--placer-heap-critexp", "4"),
    ),
)
