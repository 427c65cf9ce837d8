"""The array of DSP blocks, which multiplies all limbs of a by the limbs of b, from b's top."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value

from ...cells.limbs import Column
from ...hdl.pipeline import Taps, register
from ...support.words import count_words
from .network import Heap, Network, NotSparseError, Term, shape_of
from .radix import Radix, Span, balanced_digits

GAP = 3
"""The operand a comes this many cycles after b, whose first limb is then at the DSP blocks."""
START_LEAD = 2
"""`start` comes this many cycles before b."""

_FIRST_PRODUCT = GAP + 2  # the cycle in which the DSP blocks give the first row
_BLOCKS_PER_DIGIT = 4  # for each copy of b's limb
_BLOCKS_PER_LOAD = 8  # four ECP5 multipliers share four enables, so one each could not be placed


class _Return(NamedTuple):
    """What leaves the top column comes back times `factor`, for the limb `tap`, `lag` late."""

    tap: int
    factor: int
    lag: int


def count_steps(radix: Radix, rows: int) -> int:
    """Returns the cycles for which a product occupies the array."""
    return count_words(radix.limbs, rows)


class LimbArray:
    """Adds the multiplier to a network. It has `rows` DSP blocks for each limb.

    The port `operand` carries b in the cycle 0, and a in the cycle `GAP`::

        cycle   -2      0   1           3   6               `product`'s `ready`
                start   b   b shifts    a   a row of a·b    a·b, carried and folded

    With one row, Horner's rule folds the sum as it grows. With more, what is folded back would come
    too late, so the whole product is formed first. If `a` is given, it carries a instead.
    """

    def __init__(
        self,
        network: Network,
        start: Value,
        operand: Sequence[Term],
        *,
        rows: int,
        a: Sequence[Term] = (),
    ) -> None:
        self._network, self._m, self._radix = network, network.m, network.radix
        self._starts = Taps(network.m, start, "start")
        self._steps = count_steps(self._radix, rows)
        self._first_row = _FIRST_PRODUCT + (not network.dense)  # which has no register after them
        self._span = min(limb.low for limb in operand), max(limb.high for limb in operand)
        # The columns whose sums stay in their DSP blocks, and the factors of each.
        self._in_blocks: dict[int, tuple[Value, Value, Value]] = {}
        digits = self._shift_out(operand, rows)
        products = [self._row(row, a or operand, digit) for row, digit in enumerate(digits)]
        heap = self._horner(products[0]) if rows == 1 else self._whole(products)
        self.product = network.settle(heap, self._radix.span)

    def _during(self, first: int, cycles: int = 1) -> Value:
        """Returns a signal whose `_replica` is high for that many cycles, from `first`."""
        if cycles == 1:
            return self._starts[START_LEAD + first - 1]
        taps = Cat(self._starts[START_LEAD + first - 2 + cycle] for cycle in range(cycles))
        return register(self._m, taps.any(), "during")

    def _except(self, cycle: int) -> Value:
        """Returns a signal whose `_replica` is low in that cycle alone."""
        return register(self._m, ~self._starts[START_LEAD + cycle - 2], "goes_on")

    def _replica(self, bit: Value) -> Value:
        return self._network.cells.replica(self._m, "replica", bit)

    def _shift_out(self, operand: Sequence[Term], rows: int) -> list[Value]:
        """Takes b, and returns `rows` of its limbs in each cycle from 2 on, and then zeros."""
        shape, places = shape_of(*self._span), range(self._steps * rows)
        held = [Signal(shape, name=f"b{place}", reset_less=True) for place in places]
        for place, limb in enumerate(held):
            new = operand[place].value if place < len(operand) else 0
            below = held[place - rows] if place >= rows else 0
            self._m.d.sync += limb.eq(Mux(self._replica(self._during(0)), new, below))
        return [self._network.register(limb, *self._span, 0).value for limb in held[-rows:]]

    def _row(self, row: int, operand: Sequence[Term], digit: Value) -> list[Term]:
        """Returns the products of a's limbs with one limb of b."""
        network, products = self._network, []
        near = load = Const(0)
        for place, limb in enumerate(operand):
            if place % _BLOCKS_PER_DIGIT == 0:
                near = Cat(map(self._replica, digit)).as_signed()
                near = near if digit.shape().signed else near.as_unsigned()
            if place % _BLOCKS_PER_LOAD == 0:
                load = self._replica(self._during(GAP))
            ends = [x * y for x in limb.span for y in self._span]
            if self._sums_in_block(place):
                self._in_blocks[place] = limb.value, load, near
                products.append(Term(Const(0), min(ends), max(ends)))  # only its range is used
                continue
            product = network.cells.product(self._m, f"dsp{row}_{place}", limb.value, load, near)
            term = Term(product, min(ends), max(ends), _FIRST_PRODUCT)
            products.append(network.until(term, self._first_row))
        return products

    def _sums_in_block(self, column: int) -> bool:
        """Returns whether a DSP block does a column's step of Horner's rule, with its own adder."""
        is_horner = self._steps == self._radix.limbs
        is_plain = is_horner and column not in plan_returns(self._radix)
        return is_plain and self._network.cells.has_column

    def _block_column(self, column: int, span: Span, below: Column | None, gate: Value) -> Column:
        """Returns the sum of a column that `_sums_in_block`."""
        m, factors = self._m, self._in_blocks[column]
        if not self._network.dense:  # the block has one stage fewer than the other columns
            x, load, y = factors
            factors = _delayed(m, x), _delayed(m, load), _delayed(m, y)
        name, cells = f"dsp0_{column}", self._network.cells
        return cells.column(m, name, shape_of(*span), factors, below=below, gate=gate)

    def _accumulate(self, name: str, term: Term, below: Value, span: Span, gate: Value) -> Value:
        """Returns `term`, plus `below` unless this is a product's first step."""
        return self._network.cells.gated_sum(
            self._m,
            name,
            shape_of(*span),
            term.value,
            below,
            gate=self._replica(gate),
            carry=Const(0, 1),
        )

    def _horner(self, products: list[Term]) -> Heap:
        """Shifts the columns up a limb for each row, and feeds the top one back at the taps."""
        network, count = self._network, self._radix.limbs
        returns = plan_returns(self._radix)
        spans, spill = _horner_spans([product.span for product in products], returns)
        sums = [Signal(shape_of(*span), name="column", reset_less=True) for span in spans]
        end, goes_on = self._first_row + 1 + count, self._except(self._first_row + 1)
        heap: Heap = defaultdict(list)
        last: Column | None = None
        for column, product in enumerate(products):
            if column in self._in_blocks:
                last = self._block_column(column, spans[column], last, goes_on)
                self._m.d.comb += sums[column].eq(last.value)
                network.spread(heap, column, Term(sums[column], *spans[column], end))
                continue
            last = Column(sums[column])
            value, (low, high) = product.value, product.span
            if column in returns:
                tap, factor, lag = returns[column]
                back = network.until(network.tree(Term(sums[-1], *spill).times(factor)), lag)
                low, high = low + min(0, back.span[0]), high + max(0, back.span[1])
                value = network.cells.gated_sum(
                    self._m,
                    f"return{column}",
                    shape_of(low, high),
                    value,
                    back.value,
                    gate=self._replica(self._during(self._first_row + 2 + lag, count - 2 - lag)),
                    carry=Const(0, 1) if back.sign > 0 else None,
                )
                for late in range(lag + 1):  # these would come back after the last row
                    network.spread(heap, tap + late, back._replace(ready=end - 1 - late + lag))
            term = network.register(value, low, high, self._first_row)
            value = term.value
            if column:
                below = sums[column - 1]
                value = self._accumulate(f"step{column}", term, below, spans[column], goes_on)
            self._m.d.sync += sums[column].eq(value)
            network.spread(heap, column, Term(sums[column], *spans[column], end))
        return heap

    def _whole(self, products: list[list[Term]]) -> Heap:
        """Sums every column of a·b, and folds the upper ones by the matrix of Solinas."""
        network, count, rows = self._network, self._radix.limbs, len(products)
        first = self._first_row + (rows - 1).bit_length()
        goes_on, sums = self._except(first), []
        heap: Heap = defaultdict(list)
        for column in range(2 * count - 1):
            terms = [row[column - k] for k, row in enumerate(products) if 0 <= column - k < count]
            below = sums[column - rows] if column >= rows else None
            term = network.until(network.total(terms), first) if terms else sums[column - rows]
            value, span = term.value, term.span
            if terms and below:
                span = term.low + min(0, below.low), term.high + below.high
                value = self._accumulate(f"step{column}", term, below.value, span, goes_on)
            sums.append(network.register(value, span[0], span[1], first + self._steps - 1))
            network.spread(heap, column, sums[-1])
        power = [0] * (count - 1) + [1]  # the column's weight, as a factor for each limb
        for column in range(count, max(heap) + 1):
            shifted = enumerate([0, *power[:-1]])
            power = [below + power[-1] * self._radix.taps.get(j, 0) for j, below in shifted]
            term = network.tree(heap.pop(column))
            for place, factor in enumerate(power):
                heap[place] += term.times(factor)
        return heap


def _delayed(m: Module, value: Value) -> Signal:
    m.d.sync += (late := Signal(value.shape(), name="factor", reset_less=True)).eq(value)
    return late


def plan_returns(radix: Radix) -> dict[int, _Return]:
    """Returns the column at which each tap's share of the top column comes back.

    The sum moves up a column in each cycle, and a return takes one cycle more than its `lag`.
    """
    returns: dict[int, _Return] = {}
    for tap, factor in sorted(radix.taps.items(), reverse=True):
        lag = (len(balanced_digits(factor, 1)) - 1).bit_length()
        while tap + lag + 1 in returns:
            lag += 1
        if tap + lag + 1 >= radix.limbs:
            raise NotSparseError(
                f"2^{radix.bits} modulo it reaches too near the top, with bits from "
                f"{tap * radix.spacing} up"
            )
        returns[tap + lag + 1] = _Return(tap, factor, lag)
    return returns


def _horner_spans(products: list[Span], returns: dict[int, _Return]) -> tuple[list[Span], Span]:
    """Returns the range of each column over all steps, and that of what leaves the top."""
    steps: list[list[Span]] = []
    for step in range(len(products)):
        shifted = [(0, 0), *steps[-1]] if steps else [(0, 0)] * len(products)
        now = [(a + c, b + d) for (a, b), (c, d) in zip(shifted, products, strict=False)]
        for column, (_, factor, lag) in returns.items():
            if step >= lag + 2:
                low, high = sorted(factor * end for end in steps[step - lag - 2][-1])
                now[column] = now[column][0] + low, now[column][1] + high
        steps.append(now)
    spans = [_union(column) for column in zip(*steps, strict=True)]
    return spans, _union([step[-1] for step in steps[:-1]])


def _union(spans: Sequence[Span]) -> Span:
    return min(low for low, _ in spans), max(high for _, high in spans)
