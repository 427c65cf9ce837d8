"""Integers that depend on the inputs, each as a polynomial with bounds."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from operator import add, mul

from ..refusal import Place
from .polynomials import Interval, Polynomial, combine, multiply

SAMPLES = 8


@dataclass(slots=True, eq=False)
class Value:
    """An integer from `least` to `most`, which is negative only in `prove.signed`."""

    polynomial: Polynomial
    least: int
    most: int
    samples: tuple[int, ...]
    """The value for each of a few random inputs. Samples suggest lemmas, and never prove one."""
    support: int
    """A mask with a bit for each group of inputs that the value depends on."""
    place: Place
    """The signal and the cycle in which the value was first computed."""
    halves: "tuple[int, Value, Value] | None" = None
    """The bit at which the value was first cut, with its low part and its high part."""
    gate: "Value | None" = None
    """A one-bit value such that this value is zero whenever that bit is zero."""


def sign_position(value: Value) -> int:
    """Returns the bit from which all of a value's bits, in two's complement, are its sign."""
    return max(value.most, ~value.least).bit_length()


@dataclass(slots=True, eq=False)
class Cut:
    """The fact that `whole` = `low` + 2^`bits`·high, where `low` is below 2^`bits`."""

    whole: Value
    bits: int
    low: Value
    high: int
    """The high part's variable."""
    paired: bool
    """Whether the low part is a new variable, numbered next. If not, it is an older value."""


@dataclass(slots=True, eq=False)
class Variable:
    """A variable of the polynomials: an input, a result with no algebraic form, or a part of a
    `cut`.
    """

    value: Value
    cut: Cut | None
    given: bool
    """Whether the variable is an input, or some bits of an input."""
    odd: bool = False


class Values:
    """Makes values and variables. Equal polynomials are one value, with the best bounds known."""

    def __init__(self) -> None:
        self.variables: list[Variable] = []
        self.place = Place()
        self._values: dict[frozenset, Value] = {}
        self._random = random.Random(0)
        self.zero, self.one = self.constant(0), self.constant(1)

    def make(
        self, polynomial: Polynomial, interval: Interval, samples: Iterable[int], support: int
    ) -> Value:
        """Returns the value of `polynomial`, which the caller knows to be in `interval`."""
        least, most = interval
        if least == most:
            polynomial = {(): least} if least else {}
        if not any(polynomial):
            least = most = polynomial.get((), 0)
            support = 0
        key = frozenset(polynomial.items())
        if (value := self._values.get(key)) is None:
            value = Value(polynomial, least, most, tuple(samples), support, self.place)
            self._values[key] = value
        else:
            value.least, value.most = max(value.least, least), min(value.most, most)
        return value

    def constant(self, number: int) -> Value:
        """Returns the value of a constant."""
        return self.make({}, (number, number), (number,) * SAMPLES, 0)

    def variable(
        self, interval: Interval, samples: Iterable[int], support: int, *, given: bool = False
    ) -> Value:
        """Returns a new variable, and appends it to `variables`."""
        polynomial = {(len(self.variables),): 1}
        value = Value(polynomial, *interval, tuple(samples), support, self.place)
        self._values[frozenset(polynomial.items())] = value
        self.variables.append(Variable(value, None, given))
        return value

    def input(self, most: int, support: int, *, odd: bool = False) -> Value:
        """Returns a new input that stands for any number up to `most`, or for any odd one."""
        if most <= odd:
            return self.constant(most)
        samples = [self._random.randint(0, most) | odd for _ in range(SAMPLES)]
        value = self.variable((int(odd), most), samples, support, given=True)
        self.variables[-1].odd = odd
        return value

    def interval(self, variable: int) -> Interval:
        """Returns a variable's bounds."""
        value = self.variables[variable].value
        return value.least, value.most

    def add(self, x: Value, y: Value, shift: int = 0) -> Value:
        """Returns x + y·2^`shift`."""
        polynomial = combine((1, x.polynomial), (1 << shift, y.polynomial))
        interval = x.least + (y.least << shift), x.most + (y.most << shift)
        samples = map(add, x.samples, [s << shift for s in y.samples] if shift else y.samples)
        return self.make(polynomial, interval, samples, x.support | y.support)

    def complement(self, top: int, x: Value) -> Value:
        """Returns `top` − x, for a `top` that x does not exceed."""
        polynomial = combine((top, self.one.polynomial), (-1, x.polynomial))
        samples = (top - sample for sample in x.samples)
        return self.make(polynomial, (top - x.most, top - x.least), samples, x.support)

    def multiply(self, x: Value, y: Value) -> Value:
        """Returns x·y."""
        polynomial = multiply(x.polynomial, y.polynomial)
        interval = x.least * y.least, x.most * y.most
        return self.make(
            polynomial, interval, map(mul, x.samples, y.samples), x.support | y.support
        )

    def select(self, bit: Value, x: Value, y: Value) -> Value:
        """Returns x if `bit` is 1, and y if `bit` is 0."""
        if y is self.zero:
            value = self.multiply(bit, x)
            value.gate = bit
            return value
        change = multiply(bit.polynomial, combine((1, x.polynomial), (-1, y.polynomial)))
        interval = min(x.least, y.least), max(x.most, y.most)
        samples = map(lambda s, one, other: one if s else other, bit.samples, x.samples, y.samples)
        support = bit.support | x.support | y.support
        return self.make(combine((1, y.polynomial), (1, change)), interval, samples, support)
