"""What the ECP5 and the Nexus share: carry cells of two LUTs, and multipliers of 18 bits."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from amaranth import Cat, Const, Instance, Module, Shape, Signal, Value, signed

from .accumulator import Accumulator
from .limbs import LIMB_BITS, LimbCells, extended, gated_sum_model, product_model
from .mac import Mac, Packing, hold_factors
from .primitive import with_model

LOW, HIGH = Const(0, 1), Const(1, 1)
_A_AND_C_XOR_B, _A_AND_C_XNOR_B = 0x6C, 0x93


class CarryColumn(NamedTuple):
    """One bit of a carry chain. It passes the carry on if `propagate` holds, or else gives `b`."""

    propagate: int
    """A truth table of `a`, `b` and `c`."""
    a: Value
    b: Value
    c: Value


class LatticeLimbs(LimbCells):
    """`LimbCells` from a signed multiplier and a chain of carry cells, whose LUTs do the gating."""

    @staticmethod
    @abstractmethod
    def multiplier(x: Value, load: Value, y: Value, product: Value, *, is_signed: bool) -> Instance:
        """Returns a multiplier of 18 bits, with registers on its factors and its product."""

    @staticmethod
    @abstractmethod
    def carry_cell(
        columns: Sequence[CarryColumn], carry: Value, total: Signal, carry_out: Signal
    ) -> Instance:
        """Returns the cell for two columns."""

    @staticmethod
    def no_carry(m: Module, name: str) -> Value:
        """Returns a zero with which a chain may start."""
        return LOW

    @classmethod
    def carry_chain(
        cls, m: Module, name: str, columns: list[CarryColumn]
    ) -> tuple[Value, Instance]:
        """Adds a chain of carry cells. Returns the sum's bits, and the first cell."""
        spare = CarryColumn(_A_AND_C_XOR_B, LOW, LOW, columns[-1].c)
        columns = columns + [spare] * (len(columns) % 2)
        carry, pairs, cells = cls.no_carry(m, name), [], []
        for low in range(0, len(columns), 2):
            pair, carry_out = Signal(2, name=f"{name}pair{low}"), Signal(name=f"{name}carry{low}")
            cells.append(cls.carry_cell(columns[low : low + 2], carry, pair, carry_out))
            m.submodules[f"{name}cell{low}"] = cells[-1]
            pairs.append(pair)
            carry = carry_out
        return Cat(pairs), cells[0]

    @classmethod
    def product(cls, m: Module, name: str, x: Value, load: Value, y: Value) -> Value:
        x, y = (extended(m, factor, signed(LIMB_BITS)) for factor in (x, y))
        product = Signal(signed(2 * LIMB_BITS), name=name)
        block = cls.multiplier(x, load, y, product, is_signed=True)
        m.submodules[name] = with_model(block, product_model(name, product), (x, load, y))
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
        x, y = (extended(m, term, shape) for term in (x, y))
        table = _A_AND_C_XNOR_B if carry is None else _A_AND_C_XOR_B
        carry_in = HIGH if carry is None else carry
        below = [] if isinstance(carry, Const) and not carry.value else [carry_in]
        columns = [CarryColumn(_A_AND_C_XOR_B, bit, bit, HIGH) for bit in below]  # it generates
        columns += [CarryColumn(table, x[place], y[place], gate) for place in range(shape.width)]
        bits, first = cls.carry_chain(m, f"{name}_", columns)
        model = gated_sum_model(name, shape, bits, subtracts=carry is None, low_bits=len(below))
        with_model(first, model, (y, x, gate, carry_in))
        return extended(m, bits[len(below) :], shape)


class CarryChainAccumulator(Accumulator):
    """An `Accumulator` in a chain of carry cells, whose own LUTs drop the old sum.

    Yosys would put another level of LUTs in front of the chain.
    """

    cells: ClassVar[type[LatticeLimbs]]

    def _next_total(self, m: Module) -> Value:
        bits = zip(self.total, self.term, strict=True)
        columns = [CarryColumn(_A_AND_C_XOR_B, old, new, self.keep) for old, new in bits]
        total, first = self.cells.carry_chain(m, "", columns)
        self._model_chain(first, total, self.keep)
        return total


class LatticeMac(Mac):
    """A DSP cell with its product and registers in a multiplier, and its sum in fabric.

    The open tools cannot time the adder that sits beside the multiplier, so it is not used.
    """

    max_digit_bits = 18
    has_lut_ram = True
    packing = Packing.ANYTHING

    def elaborate(self, platform: object) -> Module:
        assert issubclass(self.limbs, LatticeLimbs)
        m = Module()
        product = Signal(36)
        dsp = self.limbs.multiplier(self.x, self.load, self.y, product, is_signed=False)

        def model(m: Module, x: Signal, load: Signal, y: Signal) -> None:
            x, y = hold_factors(m, x, load, y)
            m.d.sync += product.eq(x * y)

        m.submodules.dsp = with_model(dsp, model, (self.x, self.load, self.y))
        self._accumulate_in_fabric(m, product[: 2 * self.digit_bits])
        return m
