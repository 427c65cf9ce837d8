"""The 7 series' arithmetic cells (port and mode names from UG479)."""

from functools import partial
from typing import Any

from amaranth import Cat, ClockSignal, Const, Instance, Module, Shape, Signal, Value, signed

from ...hdl.pipeline import register
from ..limbs import LIMB_BITS, Column, LimbCells, extended, product_model
from ..mac import Mac, Packing, hold_factors
from ..primitive import unpackable, with_model
from ..wide import SUM_BITS, X_BITS, Y_BITS, WideMac
from .fabric import Carry4Accumulator, FabricLimbs
from .modes import tie_attributes

_B_BITS = 18
_PRODUCT = 0b01_01  # OPMODE[3:0]
_ADDEND = {None: 0b011, 0: 0b001, 17: 0b101}  # OPMODE[6:4]: C, PCIN, PCIN >> 17

_UNREGISTERED = "ALUMODE C CARRYIN CARRYINSEL D INMODE OPMODE"
_ENABLED = "CEA1 CEA2 CEM CEP"
_TIED_LOW = {
    **dict.fromkeys(("CEAD", "CEALUMODE", "CEC", "CECARRYIN", "CECTRL"), 1),
    **dict.fromkeys(("CED", "CEINMODE", "RSTA", "RSTALLCARRYIN", "RSTALUMODE", "RSTB"), 1),
    **dict.fromkeys(("RSTC", "RSTCTRL", "RSTD", "RSTINMODE", "RSTM", "RSTP", "CARRYIN"), 1),
    "ALUMODE": 4,
    "CARRYINSEL": 3,
    "D": 25,
}

# The same for the wide cell, which has no input registers.
_BYPASSED = "A ACASC AD ALUMODE B BCASC C CARRYIN CARRYINSEL D INMODE OPMODE"
_LOW_BITS = (
    "CARRYIN CEA1 CEA2 CEAD CEALUMODE CEB1 CEB2 CEC CECARRYIN CECTRL CED CEINMODE "
    "RSTA RSTALLCARRYIN RSTALUMODE RSTB RSTC RSTCTRL RSTD RSTINMODE RSTM RSTP"
)
_LOW_BUSES = {"ALUMODE": 4, "CARRYINSEL": 3, "D": 25, "INMODE": 5}


def _block(shift: int | None, *, gate: Value | None = None, **ports: Any) -> Instance:
    """Returns a DSP48E1 that adds C to its product, or else PCIN shifted right by `shift`.

    While `gate` is low it adds nothing. Its attributes make nextpnr tie its mode pins.
    """
    mode = _ADDEND[shift] << 4 | _PRODUCT
    modes = {"OPMODE": f"{mode:07b}"[::-1], "INMODE": f"{ports['i_INMODE'].value:05b}"[::-1]}
    opmode: list[Value] = [Const(int(bit), 1) for bit in modes["OPMODE"]]
    if gate is not None:
        opmode[4:6] = [gate if mode >> place & 1 else Const(0, 1) for place in (4, 5)]
    attributes: dict[str, Any] = {f"a_{k}": pins for k, pins in tie_attributes(modes).items()}
    return Instance("DSP48E1", i_OPMODE=Cat(opmode), **attributes, **ports)


def _keep_result(m: Module, p: Signal) -> None:
    """Gives the top bit of a DSP48E1's result a reader outside the block, which costs nothing.

    Yosys's `synth_xilinx` disconnects the top bits of P that no other cell reads. If they are the
    block's own addend, C is then tied to zero. These two XORs cancel, but only in the later pass
    that maps LUTs.
    """
    m.d.comb += Signal(name="top_bit_reader", attrs={"keep": 1}).eq(p[-1] ^ p[0] ^ p[0])


class WideDSP48E1(WideMac):
    """The 17 × 24 cell as one instance of DSP48E1."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        total = Signal(SUM_BITS)

        def model(m: Module, *pins: Value) -> None:
            m.d.comb += total.eq(self._in_fabric(m, *pins, width=SUM_BITS))

        m.submodules.dsp = with_model(self._instance(total), model, self._inputs())
        m.d.comb += self.p.eq(total)
        if not self._cascaded:
            _keep_result(m, self.p)
        return m

    def _instance(self, total: Signal) -> Instance:
        ports: dict[str, Any] = {
            **{f"p_{name}REG": 0 for name in _BYPASSED.split()},
            **{f"i_{name}": Const(0, 1) for name in _LOW_BITS.split()},
            **{f"i_{name}": Const(0, width) for name, width in _LOW_BUSES.items()},
        }
        if self._cascaded:
            ports |= {"i_C": Const(0, SUM_BITS), "i_PCIN": self.cascade_in}
        else:
            ports["i_C"] = Cat(self.c, Const(0, SUM_BITS - len(self.c)))
        return _block(
            X_BITS if self._cascaded else None,
            p_MREG=1,
            p_PREG=1,
            i_CLK=ClockSignal(),
            i_CEM=Const(1),
            i_CEP=Const(1),
            i_A=Cat(self.y, Const(0, 30 - Y_BITS)),
            i_B=Cat(self.x, Const(0, 18 - X_BITS)),
            o_P=total,
            o_PCOUT=self.cascade_out,
            **ports,
        )


def _registered_ports(load: Value, *, short: bool, deep: bool) -> dict[str, Any]:
    """Returns the clock, enables and modes of a DSP48E1 that registers its factors and its result.

    It keeps B while `load` is low. `short` and `deep` are as for `Mac`.
    """
    return {
        **{f"p_{name}REG": 0 for name in _UNREGISTERED.split()},
        **{f"p_{name}REG": 1 + deep for name in ("A", "ACASC", "B", "BCASC")},
        "p_PREG": 1,
        "p_MREG": int(not short),
        **{f"i_{name}": Const(1) for name in _ENABLED.split()},
        **{f"i_{name}": Const(0, width) for name, width in _TIED_LOW.items()},
        "i_CLK": ClockSignal(),
        "i_CEB1": load,
        "i_CEB2": Const(1) if deep else load,
        # The pre-adder is not in use. But unless these two say that it is taken, Yosys packs
        # the registers or the adder before A into it, and overwrites AREG.
        "p_ADREG": 1,
        "i_INMODE": Const(0b00100, 5),
    }


class Xc7Limbs(FabricLimbs):
    """`LimbCells` from a DSP48E1, whose factors are always signed."""

    has_column = True

    @classmethod
    def product(cls, m: Module, name: str, x: Value, load: Value, y: Value) -> Value:
        x, y = (extended(m, factor, signed(LIMB_BITS)) for factor in (x, y))
        total = Signal(signed(48), name=name)
        block = _block(
            None,
            i_A=extended(m, y, signed(30)),
            i_B=x,
            i_C=Const(0, 48),
            o_P=total,
            **_registered_ports(load, short=True, deep=False),
        )
        m.submodules[name] = with_model(block, product_model(name, total), (x, load, y))
        return total[: 2 * LIMB_BITS].as_signed()

    @staticmethod
    def column(
        m: Module,
        name: str,
        shape: Shape,
        factors: tuple[Value, Value, Value],
        *,
        below: Column | None,
        gate: Value,
    ) -> Column:
        x, load, y = factors
        x, y = (extended(m, factor, signed(LIMB_BITS)) for factor in (x, y))
        total, cascade = Signal(signed(48), name=name), Signal(48, name=f"{name}_cascade")
        ports = _registered_ports(load, short=False, deep=True) | {"i_C": Const(0, 48)}
        addend = Const(0, 1) if below is None else below.value
        is_cascaded = below is not None and below.cascade is not None
        if below is not None:
            ports |= {"gate": gate, "p_OPMODEREG": 1, "i_CECTRL": Const(1)}
            if is_cascaded:
                ports["i_PCIN"] = below.cascade
            else:  # in the block, the addend's register would be far from its sum
                ports["i_C"] = unpackable(extended(m, addend, signed(SUM_BITS)))
        block = _block(
            0 if is_cascaded else None,
            i_A=extended(m, y, signed(30)),
            i_B=x,
            o_P=total,
            o_PCOUT=cascade,
            **ports,
        )

        def model(m: Module, x: Value, load: Value, y: Value, pins: Value, gate: Value) -> None:
            given = Column(pins.as_signed() if addend.shape().signed else pins)
            factors = x.as_signed(), load, y.as_signed()
            m.d.comb += total.eq(
                LimbCells.column(m, name, shape, factors, below=given, gate=gate).value
            )

        m.submodules[name] = with_model(block, model, (x, load, y, addend, gate))
        return Column(extended(m, total, shape), cascade)


def _full_product(m: Module, name: str, x: Value, y: Value) -> Value:
    """Returns the product of two unsigned factors of 18 bits three cycles later, from one block.

    B is signed, so it takes x − 2^17, which is x with its top bit inverted. C adds y·2^17 back.
    """
    x, y = (extended(m, factor, Shape(_B_BITS)) for factor in (x, y))
    total, top = Signal(48, name=name), _B_BITS - 1
    ports = _registered_ports(Const(1), short=False, deep=False) | {"p_CREG": 1, "i_CEC": Const(1)}
    block = _block(
        None,
        i_A=Cat(y, Const(0, 30 - _B_BITS)),
        i_B=Cat(x[:top], ~x[top]),
        i_C=Cat(Const(0, top), register(m, y, f"{name}_offset"), Const(0, 48 - top - _B_BITS)),
        o_P=total,
        **ports,
    )

    def model(m: Module, x: Value, y: Value) -> None:
        product = register(m, x, "x_held") * register(m, y, "y_held")
        m.d.sync += total.eq(register(m, product, "product"))

    m.submodules[name] = with_model(block, model, (x, y))
    return total[: 2 * _B_BITS]


class DSP48E1(Mac):
    """The Xilinx 7 series' DSP cell: all of it in one DSP48E1, cascade included."""

    has_lut_ram = True
    packing = Packing.ANYTHING
    wide = WideDSP48E1
    accumulator = Carry4Accumulator
    limbs = Xc7Limbs
    full_product = staticmethod(_full_product)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        ports = _registered_ports(self.load, short=self.short, deep=self.deep)
        shift = None if self.short else self.shift
        if shift is None:
            ports["i_C"] = Const(0, 48) if self.short else Cat(self.c, Const(0, 48 - self.width))
        else:
            ports |= {"i_C": Const(0, 48), "i_PCIN": self.cascade_in}
        total = Signal(48)
        dsp = _block(
            shift,
            i_A=Cat(self.y, Const(0, 13)),
            i_B=Cat(self.x, Const(0, 1)),
            o_P=total,
            o_PCOUT=self.cascade_out,
            **ports,
        )
        inputs = (
            self.x,
            self.load,
            self.y,
            ports["i_C"] if shift is None else self.cascade_in[shift:],
        )
        m.submodules.dsp = with_model(dsp, partial(self._model, total), inputs)
        m.d.comb += self.p.eq(total)
        if shift is None and not self.short:
            _keep_result(m, self.p)
        return m

    def _model(self, total: Signal, m: Module, *pins: Signal) -> None:
        x, load, y, addend = pins
        x, y = hold_factors(m, x, load, y)
        product = register(m, x * y, "deep") if self.deep else x * y
        if not self.short:
            product = register(m, product, "product")
        m.d.sync += total.eq(product + addend)
        m.d.comb += self.cascade_out.eq(total)
