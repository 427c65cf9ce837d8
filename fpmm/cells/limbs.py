"""The cells of arithmetic on signed limbs, in their portable form."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from amaranth import Module, Mux, Shape, Signal, Value, signed

LIMB_BITS = 18
"""The widest signed factor of `LimbCells.product`."""


def extended(m: Module, value: Value, shape: Shape) -> Signal:
    """Returns `value` in another shape, as a primitive's pins need it."""
    m.d.comb += (wide := Signal(shape, name="extended")).eq(value)
    return wide


class Column(NamedTuple):
    """A register's sum, and the dedicated wire to the next column's DSP block, if it has one."""

    value: Value
    cascade: Value | None = None


class LimbCells:
    """Four small circuits for datapaths of signed limbs. Each method adds one to a module.

    A family with better forms overrides them, and declares its class as `Mac.limbs`.
    """

    has_column: ClassVar[bool] = False
    """Whether all of `column` fits one DSP block, so that it is better than its parts."""

    @classmethod
    def product(cls, m: Module, name: str, x: Value, load: Value, y: Value) -> Value:
        """Returns x·y two cycles later, from one DSP block. `x` is kept while `load` is low."""
        held, digit = (Signal(f.shape(), name=f"{name}_factor", reset_less=True) for f in (x, y))
        product = Signal(signed(2 * LIMB_BITS), name=name, reset_less=True)
        with m.If(load):
            m.d.sync += held.eq(x)
        m.d.sync += [digit.eq(y), product.eq(held * digit)]
        return product

    @classmethod
    def gated_sum(
        cls,
        m: Module,
        name: str,
        shape: Shape,
        y: Value,
        x: Value,
        *,
        gate: Value,
        carry: Value | None,
    ) -> Value:
        """Returns y + x + `carry` in this cycle, or y − x if `carry` is None.

        While `gate` is low, x counts as zero.
        """
        total, term = Signal(shape, name=name), Mux(gate, x, 0)
        m.d.comb += total.eq(y - term if carry is None else y + term + carry)
        return total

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
        """Returns x·y + `below`, where `factors` are `product`'s x, `load` and y::

            cycle   0            2      3       4
                    x, load, y   gate   below   sum

        If `gate` is low, `below` counts as zero. The sum must fit `shape`.
        """
        product = LimbCells.product(m, f"{name}_product", *factors)
        term = Signal(product.shape(), name=f"{name}_term", reset_less=True)
        total, keeps = Signal(shape, name=name, reset_less=True), LimbCells.replica(m, "gate", gate)
        m.d.sync += [
            term.eq(product),
            total.eq(term + (Mux(keeps, below.value, 0) if below else 0)),
        ]
        return Column(total)

    @staticmethod
    def replica(m: Module, name: str, bit: Value) -> Value:
        """Returns `bit` a cycle later, from a flip-flop that is best kept apart from its twins."""
        copy = Signal(name=name, reset_less=True)
        m.d.sync += copy.eq(bit)
        return copy


def product_model(name: str, product: Signal) -> Callable[..., None]:
    """Returns the model, for `with_model`, of a block that does `LimbCells.product`."""

    def model(m: Module, x: Value, load: Value, y: Value) -> None:
        m.d.comb += product.eq(LimbCells.product(m, name, x.as_signed(), load, y.as_signed()))

    return model


def gated_sum_model(
    name: str, shape: Shape, bits: Value, *, subtracts: bool, low_bits: int = 0
) -> Callable[..., None]:
    """Returns the model of a chain that gives `LimbCells.gated_sum` in `bits`, above `low_bits`."""

    def model(m: Module, y: Value, x: Value, gate: Value, carry: Value) -> None:
        given = None if subtracts else carry
        total = LimbCells.gated_sum(m, name, shape, y, x, gate=gate, carry=given)
        m.d.comb += bits.eq(total << low_bits)

    return model


def replica_model(copy: Signal) -> Callable[..., None]:
    """Returns the model, for `with_model`, of a flip-flop that does `LimbCells.replica`."""

    def model(m: Module, bit: Value) -> None:
        m.d.sync += copy.eq(bit)

    return model
