"""Pipelines of adders, whose widths all follow from interval arithmetic."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from amaranth import Array, Const, Module, Shape, Signal, Value

from ...cells.limbs import LimbCells
from .radix import Radix, Span, balanced_digits

_TABLE_BITS = 5  # a table of so few inputs is one or two LUTs for each bit
_MOST_ROUNDS = 8


class NotSparseError(ValueError):
    """The prime cannot be reduced by a few additions."""


class Term(NamedTuple):
    """The number sign·value. The value is from `low` to `high`, in the cycle `ready` alone.

    A `late` value comes from an adder in that cycle, and not from a register.
    """

    value: Value
    low: int
    high: int
    ready: int = 0
    sign: int = 1
    late: bool = False

    @property
    def span(self) -> Span:
        """The range of sign·value."""
        return (self.low, self.high) if self.sign > 0 else (-self.high, -self.low)

    def split(self, bits: int) -> tuple["Term", "Term"]:
        """Returns the term's low bits, which are not negative, and the rest."""
        low = self._replace(value=(self.value | Const(0, bits))[:bits], low=0, high=(1 << bits) - 1)
        rest = self.value.shift_right(bits), self.low >> bits, self.high >> bits
        return low, Term(*rest, self.ready, self.sign, self.late)

    def times(self, factor: int) -> list["Term"]:
        """Returns shifted copies of the term that add up to `factor` times it."""
        value, low, high, ready, sign, late = self
        return [
            Term(value.shift_left(k), low << k, high << k, ready, sign * digit, late)
            for k, digit in balanced_digits(factor, 1).items()
        ]


Heap = defaultdict[int, list[Term]]
"""Terms by their columns. The column c has the weight of the limb c."""


def shape_of(low: int, high: int) -> Shape:
    """Returns the narrowest shape that holds a range."""
    is_signed = low < 0  # Amaranth's own cast of a range fails beyond 63 bits
    return Shape(max(~low if is_signed else 0, high).bit_length() + is_signed, is_signed)


def _fits(terms: list[Term], span: Span) -> bool:
    return span[0] <= sum(t.span[0] for t in terms) and sum(t.span[1] for t in terms) <= span[1]


class Network:
    """Adds registered adders to a module. It takes new terms in every cycle, and has no enables.

    A `dense` network has two adders between registers, for a slower clock and fewer flip-flops.
    """

    def __init__(
        self, m: Module, radix: Radix, cells: type[LimbCells], *, dense: bool = False
    ) -> None:
        self.m, self.radix, self.cells, self.dense = m, radix, cells, dense
        self._names = (f"chained{number}" for number in count())

    def register(self, value: Value, low: int, high: int, ready: int, sign: int = 1) -> Term:
        """Returns a register for a value in that range, as a term of the cycle after `ready`."""
        held = Signal(shape_of(low, high), name="stage", reset_less=True)
        self.m.d.sync += held.eq(value)
        return Term(held, low, high, ready + 1, sign)

    def until(self, term: Term, ready: int) -> Term:
        """Returns the term, delayed to the cycle `ready` if it comes before that."""
        while term.ready < ready:
            term = self.register(term.value, term.low, term.high, term.ready, term.sign)
        return term

    def add(self, x: Term, y: Term) -> Term:
        """Returns the sum of two terms, a cycle after the later one unless it is `late`."""
        x, y = sorted((self.until(x, y.ready), self.until(y, x.ready)), key=lambda t: -t.sign)
        adds = x.sign == y.sign
        span = (x.low + y.low, x.high + y.high) if adds else (x.low - y.high, x.high - y.low)
        if not self.dense or x.late or y.late:
            value = x.value + y.value if adds else x.value - y.value
            return self.register(value, *span, x.ready, x.sign)
        # Synthesis would merge two inferred adders into a larger one with three inputs.
        terms = shape_of(*span), x.value, y.value
        value = self.cells.gated_sum(
            self.m, next(self._names), *terms, gate=Const(1), carry=Const(0, 1) if adds else None
        )
        return Term(value, *span, x.ready, x.sign, late=True)

    def tree(self, terms: Iterable[Term]) -> Term:
        """Returns the sum of the terms, with the earliest and the narrowest added first."""
        left = list(terms)
        while len(left) > 1:
            x, y, *rest = sorted(left, key=lambda t: (t.ready, t.late, t.high - t.low))
            left = [*rest, self.add(x, y)]
        return left[0]

    def total(self, terms: Iterable[Term]) -> Term:
        """Returns the sum of the terms, as a term whose sign is positive."""
        total = self.tree(terms)
        return total if total.sign > 0 else self.add(Term(Const(0), 0, 0, total.ready), total)

    def hold(self, term: Term, load: Value) -> None:
        """Makes a term's register, which nothing else may use, keep its value unless `load`."""
        assert isinstance(term.value, Signal)
        with self.m.If(~load):
            self.m.d.sync += term.value.eq(term.value)

    def spread(self, heap: Heap, column: int, term: Term) -> None:
        """Puts a term's low bits in a column of the heap, and the rest in the next."""
        for above, piece in enumerate(term.split(self.radix.spacing)):
            if piece.span != (0, 0):
                heap[column + above].append(piece)

    def settle(self, heap: Heap, span: Span) -> list[Term]:
        """Carries and folds until each column fits `span`.

        Returns the limbs, each in a register of its own, and all in one cycle.
        """
        columns = self.radix.limbs
        for _ in range(_MOST_ROUNDS):
            while (top := max(heap)) >= columns:
                for column, term in self._fold(self.tree(heap.pop(top))):
                    heap[top - columns + column].append(term)
            if all(_fits(terms, span) for terms in heap.values()):
                limbs = [self.total(heap[column]) for column in range(columns)]
                last = max(t.ready + (t.late or not isinstance(t.value, Signal)) for t in limbs)
                return [self.until(limb, last) for limb in limbs]
            old, heap = heap, defaultdict(list)
            for column, terms in old.items():
                if _fits(terms, span):
                    heap[column] += terms
                else:
                    self.spread(heap, column, self.total(terms))
        raise NotSparseError("its carries do not die out")

    def _fold(self, term: Term) -> Iterator[tuple[int, Term]]:
        """Yields terms, each with its column, that add up to term·2^bits modulo the prime."""
        for column, factor in self.radix.taps.items():
            parts = term.times(factor)
            if len(parts) > 1 and len(term.value) <= _TABLE_BITS:
                parts = [self._look_up(term, factor)]
            yield from ((column, part) for part in parts)

    def _look_up(self, term: Term, factor: int) -> Term:
        """Returns `factor` times a small term, from a table."""
        factor, shape = factor * term.sign, term.value.shape()
        low, high = sorted((factor * term.low, factor * term.high))
        entries = (Const(bits, shape).value * factor for bits in range(1 << shape.width))
        table = Array(Const(entry, shape_of(low, high)) for entry in entries)
        return self.register(Value.cast(table[term.value.as_unsigned()]), low, high, term.ready)
