"""Signed integers as linear forms, whose variables are inputs, products and quotients."""

from collections.abc import Sequence
from typing import NamedTuple

from ..algebra.polynomials import Interval, Polynomial, combine, multiply
from ..algebra.values import Value, Values, sign_position


class Table(NamedTuple):
    """A function of the narrow `argument`: an entry for each number from `first` up."""

    argument: Value
    first: int
    entries: Sequence[int]


class Integers:
    """Makes signed values. Each result is exact, and its interval holds for all inputs.

    Attributes
    ----------
    quotients : dict
        For a variable that is ⌊v / 2^k⌋, the value v and the number k.
    products : dict
        For a variable that is a product, the polynomial of that product.
    tables : dict
        For a value that is a function of one narrow value, that function.
    """

    def __init__(self, values: Values) -> None:
        self.values = values
        self.quotients: dict[int, tuple[Value, int]] = {}
        self.products: dict[int, Polynomial] = {}
        self.tables: dict[Value, Table] = {}
        self._made: dict[tuple[Value, Value | int], Value] = {}

    def sum(self, *terms: tuple[int, Value]) -> Value:
        """Returns the sum of each factor times its value."""
        ends = [sorted((factor * value.least, factor * value.most)) for factor, value in terms]
        return self._within((sum(low for low, _ in ends), sum(high for _, high in ends)), *terms)

    def multiply(self, x: Value, y: Value) -> Value:
        """Returns x·y, which is a new variable unless a factor is a constant."""
        for one, other in ((x, y), (y, x)):
            if one.least == one.most:
                return self.sum((one.most, other))
        if (x, y) not in self._made:
            ends = [one * other for one in (x.least, x.most) for other in (y.least, y.most)]
            self.products[len(self.values.variables)] = multiply(x.polynomial, y.polynomial)
            self._made[x, y] = self.unrelated((min(ends), max(ends)), x.support | y.support)
        return self._made[x, y]

    def unrelated(self, interval: Interval, support: int) -> Value:
        """Returns a new variable, of which only its interval is known."""
        return self.values.variable(interval, (), support)

    def shift(self, value: Value, bits: int) -> Value:
        """Returns ⌊`value` / 2^`bits`⌋."""
        bits = min(bits, sign_position(value))
        least, most = value.least >> bits, value.most >> bits
        if least == most:
            return self.values.constant(least)
        if not bits:
            return value
        if table := self.tables.get(value):
            shifted = table._replace(entries=[entry >> bits for entry in table.entries])
            if line := self.line(shifted):
                return line
        if (value, bits) not in self._made:
            self.quotients[len(self.values.variables)] = value, bits
            self._made[value, bits] = quotient = self.unrelated((least, most), value.support)
            quotient.place = value.place
        return self._made[value, bits]

    def bits(self, value: Value, start: int, length: int) -> Value:
        """Returns `length` bits of a value in two's complement, from bit `start`."""
        terms = (1, self.shift(value, start)), (-1 << length, self.shift(value, start + length))
        least, most = 0, (1 << length) - 1
        if table := self.tables.get(value):
            entries = [entry >> start & most for entry in table.entries]
            least, most = min(entries), max(entries)
        part = self.sum(*terms)
        return self._within((max(least, part.least), min(most, part.most)), *terms)

    def line(self, table: Table) -> Value | None:
        """Returns the table's value as a linear form, if its entries rise evenly."""
        index, first, entries = table
        slope = entries[1] - entries[0]
        if any(entry != entries[0] + slope * step for step, entry in enumerate(entries)):
            return None
        value = self.sum((slope, index), (entries[0] - slope * first, self.values.one))
        if slope and value is not index:
            self.tables.setdefault(value, table)
        return value

    def _within(self, interval: Interval, *terms: tuple[int, Value]) -> Value:
        support = 0
        for _, value in terms:
            support |= value.support
        polynomial = combine(*((factor, value.polynomial) for factor, value in terms))
        return self.values.make(polynomial, interval, (), support)
