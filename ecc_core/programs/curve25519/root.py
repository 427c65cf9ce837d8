"""The power from which a square root modulo 2²⁵⁵ − 19 follows."""

from ...compiler import Condition, Element, Program
from ...compiler.field import Field
from ...isa.encoding import Test

_ONES = 250  # (p − 5)/8 is that many ones, and then 01


class RootPower:
    """Raises to (p − 5)/8. A core for one curve does so by an addition chain.

    On another core a product fits in the latency of each square, so `Field.power` is faster. The
    chain keeps x^(2^k − 1), and takes k from 1 to 250 by doubling it or by adding 1.
    """

    def __init__(self, program: Program, field: Field) -> None:
        self._program, self._field = program, field
        self._base = program.variable("base", bound=8)
        self._power = power = program.variable("power", multiplier=0)
        self._ones = ones = program.variable("ones", bound=1, public=True)
        left, factor = program.variable("squares left", bound=1, public=True), program.variable("x")
        with program.routine("twice the ones") as self._double:
            factor.value, left.value = power.value, ones.value
            ones.value = program.trusted(2 * ones.value)
            with program.repeat(until=Condition(Test.ZERO, "flags")):
                power.value = power.value * power.value
                rest = program.compare(left.value, program.integer(1))
                left.value = program.trusted(rest.difference)
            power.value = power.value * factor.value
        with program.routine("another one") as self._extend:
            power.value = (power.value * power.value) * self._base.value
            ones.value = program.trusted(ones.value + program.integer(1))

    def of(self, base: Element) -> Element:
        """Subroutine: returns the power."""
        program, field, power = self._program, self._field, self._power
        if not program.machine.field:
            return field.power(base, program.exact(field.p.value - program.integer(29)), 4)
        self._base.value, power.value, self._ones.value = (
            base,
            base * field.one.value,
            program.integer(1),
        )
        for bit in f"{_ONES:b}"[1:]:
            program.call(self._double)
            if bit == "1":
                program.call(self._extend)
        square = power.value * power.value
        return (square * square) * self._base.value
