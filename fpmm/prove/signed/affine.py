"""Bounds that see how values are related, as a sum of intervals cannot."""

import math
from fractions import Fraction

from ..algebra.polynomials import Interval, Polynomial, accumulate, bounds, combine
from .integers import Integers


class Case:
    """Bounds linear forms, for the inputs that make the linear form `zero` vanish.

    Each quotient ⌊v / 2^k⌋ is written as (v − r) / 2^k, where r is a remainder below 2^k. Terms
    that cancel then do so before any interval is taken. The condition is added with the best
    Lagrange multiplier, and the bound would hold with any.

    Attributes
    ----------
    constants : dict
        The variables that have been shown to have only one value in this case.
    """

    def __init__(self, integers: Integers, zero: Polynomial) -> None:
        self._integers, self._zero = integers, zero
        self.constants: dict[int, int] = {}

    def bounds(self, form: Polynomial) -> Interval:
        """Returns a lower and an upper bound of a linear form."""
        form, zero = self._expand(form), self._expand(self._zero)
        return -self._most(combine((-1, form)), zero), self._most(form, zero)

    def _expand(self, form: Polynomial) -> Polynomial:
        """Returns an equal form, in which each quotient's variable stands for its remainder."""
        form = dict(form)
        for number, (whole, bits) in reversed(self._integers.quotients.items()):
            if factor := form.pop((number,), 0):
                if number in self.constants:
                    accumulate(form, factor, {(): self.constants[number]})
                else:
                    share = Fraction(factor, 1 << bits)
                    accumulate(form, share, {**whole.polynomial, (number,): -1})
        return form

    def _interval(self, number: int) -> Interval:
        if quotient := self._integers.quotients.get(number):
            return 0, (1 << quotient[1]) - 1
        return self._integers.values.interval(number)

    def _most(self, form: Polynomial, zero: Polynomial) -> int:
        """Returns an upper bound. As a function of the multiplier it is convex, and its slope rises
        wherever a variable's coefficient changes sign.
        """
        slope, multiplier = bounds(zero, self._interval)[0], 0
        turns = ((Fraction(-form.get(m, 0)) / c, c, m[0]) for m, c in zero.items() if m)
        for multiplier, coefficient, number in sorted(turns):  # noqa: B007
            least, most = self._interval(number)
            if (slope := slope + abs(coefficient) * (most - least)) >= 0:
                break
        return math.floor(bounds(combine((1, form), (multiplier, zero)), self._interval)[1])
