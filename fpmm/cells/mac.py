"""The multiply-accumulate cell, and its portable form."""

from abc import abstractmethod
from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from typing import ClassVar

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..hdl.pipeline import register
from ..support.arguments import check_integer
from .accumulator import Accumulator
from .limbs import LimbCells
from .wide import WideMac


class Packing(Enum):
    """How much of a plain `x * y + z` a family's synthesis packs into DSP blocks correctly."""

    PRODUCTS = auto()
    SUMS = auto()
    """The sums and their registers too, but no register into two blocks."""
    ANYTHING = auto()


class Mac(wiring.Component):
    """One DSP block: p = x·y + addend, unsigned, modulo 2^`width`.

    ::

        cycle   0             1    2        3
                x, load, y         addend   p

    The cell keeps its last `x` while `load` is low. The addend is the port `c`, or, if `shift`
    is given, `cascade_in` shifted right by that many bits (0 or `digit_bits`). `cascade_in`
    must come straight from another cell's `cascade_out`, which equals its `p`, and from nothing
    else: on some families it is a dedicated wire. A `short` cell has no addend, and gives `p`
    in cycle 2. A `deep` cell has one more register, so its addend and `p` are a cycle later.
    Above `exact_bits`, `p` is right only when the addend is zero, which shortens a fabric adder.

    A multiplier is given this class alone, so its class attributes declare what the family can do.
    Each has a portable default.

    Attributes
    ----------
    x : In
        The first factor.
    load : In
        Takes `x` in this cycle.
    y : In
        The second factor, taken in every cycle.
    c : In
        The addend, unless `shift` is given.
    p : Out
        The result.
    cascade_in : In
        The addend before its shift, if `shift` is given.
    cascade_out : Out
        The result again, for the next cell's `cascade_in`.
    """

    digit_bits: ClassVar[int] = 17
    """The width of each factor."""
    max_digit_bits: ClassVar[int | None] = None
    """If the block holds wider factors: how far a subclass may raise `digit_bits`."""
    cascade_bits: ClassVar[int] = 48
    has_lut_ram: ClassVar[bool] = False
    """Whether the cell's family is known to have distributed RAM."""
    packing: ClassVar[Packing] = Packing.SUMS
    """How much arithmetic the family's synthesis may pack into DSP blocks by itself."""
    wide: ClassVar[type[WideMac]] = WideMac
    """The family's multiply-accumulate cell of 17 × 24 bits."""
    accumulator: ClassVar[type[Accumulator]] = Accumulator
    """The family's cell for a running sum."""
    limbs: ClassVar[type[LimbCells]] = LimbCells
    """The family's cells for signed limbs."""
    full_product: ClassVar[Callable[[Module, str, Value, Value], Value] | None] = None
    """The family's form of `full.digit_product`, if a block can do that but this cell cannot."""

    x: Signal
    load: Signal
    y: Signal
    c: Signal
    p: Signal
    cascade_in: Signal
    cascade_out: Signal

    def __init__(
        self,
        *,
        width: int,
        shift: int | None = None,
        short: bool = False,
        deep: bool = False,
        exact_bits: int | None = None,
    ) -> None:
        check_integer("Width", width, 1, self.cascade_bits)
        if shift not in (None, 0, self.digit_bits):
            raise ValueError(f"Shift must be None, 0 or {self.digit_bits}, not {shift!r}")
        self.width = width
        self.shift = shift
        self.short = short
        self.deep = deep
        self._exact_bits = exact_bits or width
        super().__init__(
            {
                "x": In(self.digit_bits),
                "load": In(1, init=1),
                "y": In(self.digit_bits),
                "c": In(width),
                "p": Out(width),
                "cascade_in": In(self.cascade_bits),
                "cascade_out": Out(self.cascade_bits),
            }
        )

    @abstractmethod
    def elaborate(self, platform: object) -> Module: ...

    def _hold_in_fabric(self, m: Module) -> tuple[Signal, Signal]:
        return hold_factors(m, self.x, self.load, self.y)

    def _accumulate_in_fabric(self, m: Module, product: Value) -> None:
        if self.deep:
            product = register(m, product, "product_again")
        addend = self.c if self.shift is None else self.cascade_in[self.shift :]
        total = Cat((product + addend)[: self._exact_bits], product[self._exact_bits :])
        total = product if self.short else register(m, total, "total", width=self.width)
        m.d.comb += [self.p.eq(total), self.cascade_out.eq(total)]


def hold_factors(m: Module, x: Value, load: Value, y: Value) -> tuple[Signal, Signal]:
    """Returns a cell's input registers, in fabric: `x` as of the last `load`, and `y` a cycle
    later.
    """
    held = Signal(len(x), name="x_held", reset_less=True)
    with m.If(load):
        m.d.sync += held.eq(x)
    return held, register(m, y, "y_held")


class Portable(Mac):
    """A DSP cell in plain arithmetic, for simulation and for families that have no cell here."""

    max_digit_bits = 18

    def elaborate(self, platform: object) -> Module:
        m = Module()
        x, y = self._hold_in_fabric(m)
        self._accumulate_in_fabric(m, register(m, x * y, "product"))
        return m


@cache
def portable_cell(digit_bits: int) -> type[Mac]:
    """Returns a `Portable` cell with digits of that width.

    Its cycle counts are those of any cell with such digits.
    """
    if digit_bits == Portable.digit_bits:
        return Portable
    return type("Portable", (Portable,), {"digit_bits": digit_bits})
