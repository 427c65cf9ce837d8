"""The netlist's operators, applied to vectors of signed integers in two's complement."""

from collections.abc import Callable

from ..algebra.operators import Operators
from ..algebra.values import Value
from ..algebra.vectors import Vector, Vectors
from ..hardware.nodes import ARITHMETIC, Node
from .integers import Integers, Table

_MOST_ENTRIES = 64


class SignedOperators(Operators):
    """Sums, differences and products are exact. Other operators are tabulated, if they can be.

    An operator's result is the low bits of an integer. While a register is wide enough for that
    integer's interval, its sign extension is the same integer again. Otherwise it is the integer
    less a multiple of a quotient, which stays in the product and ends the proof.

    Attributes
    ----------
    indices : dict
        The narrow values that operators were tabulated on, as keys, oldest first.
    """

    def __init__(self) -> None:
        super().__init__()
        self.integers = Integers(self.values)
        self.vectors = Vectors(self.values, self.integers)
        self.indices: dict[Value, None] = {}

    def _apply(
        self, node: Node, mask: int, on_numbers: Callable[..., int], *inputs: Vector
    ) -> Vector:
        x, y, vectors = inputs[0], inputs[-1], self.vectors
        if node.kind in ARITHMETIC:
            return self._arithmetic(node, x, y)
        if node.kind in ("|", "^") and not (x.width and y.width):
            return x if x.width else y
        if node.kind == "<<" and not y.parts:
            return vectors.gather(0, [(x, 0, max(0, node.width - y.fixed), y.fixed)])
        if node.kind == "m" and not x.parts:
            return inputs[1] if x.fixed else y
        if not all(vector.known for vector in inputs):
            return vectors.unknown(node.width)
        value = self._tabulate(node.width, on_numbers, inputs)
        support = x.support | inputs[len(inputs) // 2].support | y.support
        return vectors.of(value or self.integers.unrelated((0, mask), support), node.width)

    def _arithmetic(self, node: Node, *inputs: Vector) -> Vector:
        """Computes the bits of the result that anything reads. The others are unknown."""
        x, y = (self._congruent(vector, node) for vector in inputs)
        if node.kind == "*" and self.values.zero in (x, y):
            value = self.values.zero
        elif x is None or y is None:
            return self.vectors.unknown(node.width)
        elif node.kind == "*":
            value = self.integers.multiply(x, y)
        else:
            value = self.integers.sum((1, x), (1 if node.kind == "+" else -1, y))
        unread = [(node.used, node.width - node.used, None, 0)] * (node.used < node.width)
        return self.vectors.make(0, [(0, node.used, value, 0), *unread])

    def _congruent(self, vector: Vector, node: Node) -> Value | None:
        """Returns an integer whose low `node.used` bits are the vector's, if those are known."""
        fixed = vector.fixed - (vector.fixed >> node.width - 1 << node.width)
        terms = [(fixed, self.values.one)]
        for position, length, value, start in vector.parts:
            if position >= node.used:
                break
            if value is None:
                return None
            if position + length >= node.used:
                terms.append((1 << position, self.integers.shift(value, start)))
            else:
                terms.append((1 << position, self.integers.bits(value, start, length)))
        return self.integers.sum(*terms)

    def _tabulate(
        self, width: int, on_numbers: Callable[..., int], inputs: tuple[Vector, ...]
    ) -> Value | None:
        """Returns an operator's result, if all of its inputs are functions of one narrow value."""
        tables = {part: self._table(*part[2:]) for vector in inputs for part in vector.parts}
        known = {part: table for part, table in tables.items() if table}
        if len(known) < len(tables) or len({(*t[:2], len(t.entries)) for t in known.values()}) > 1:
            return None

        def number(vector: Vector, case: int) -> int:
            parts = (known[p].entries[case] % (1 << p[1]) << p[0] for p in vector.parts)
            return vector.fixed + sum(parts)

        index, first, cases = next(iter(known.values()))
        self.indices[index] = None
        entries = [on_numbers(*(number(v, case) for v in inputs)) for case in range(len(cases))]
        table = Table(index, first, entries)
        as_signed = Table(index, first, [e - (e >> width - 1 << width) for e in entries])
        if line := self.integers.line(table) or self.integers.line(as_signed):
            return line
        value = self.integers.unrelated((min(entries), max(entries)), index.support)
        self.integers.tables[value] = table
        return value

    def _table(self, value: Value | None, start: int) -> Table | None:
        """Returns a value's bits from `start` up, as a function of a narrow value."""
        assert value is not None
        if table := self.integers.tables.get(value):
            return table._replace(entries=[entry >> start for entry in table.entries])
        index = self.integers.shift(value, start)
        if not 0 < index.most - index.least < _MOST_ENTRIES:
            return None
        return Table(index, index.least, range(index.least, index.most + 1))
