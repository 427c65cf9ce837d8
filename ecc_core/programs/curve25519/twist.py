"""The twist's prime order, and scalars that are right on the points of small order too."""

from ...abi import Outcome
from ...compiler import Element, Program
from ...compiler.fixed_field import radix_squared
from ...curves.curve25519 import CURVE25519
from ...isa.encoding import Step, Target
from .montgomery import Curve25519

COFACTOR_BITS = 3


class Twist:
    """The twist of the loaded curve. The curve has 8·ℓ points, and the twist 4·ℓ′.

    Attributes
    ----------
    order, order_r_squared : Variable
        ℓ′, which is (p + 1)/2 − 2ℓ, and R² modulo that.
    """

    def __init__(self, program: Program, curve: Curve25519) -> None:
        self._program = program
        self._curve = curve
        self.order = program.variable("twist's order", bound=1, kept=True)
        self.order_r_squared = program.variable("R² modulo the twist's order", kept=True)

    def load(self) -> None:
        """Derives the twist's order and R² modulo it. The order is odd for any ℓ from the host."""
        program, field = self._program, self._curve.field
        if program.features.curve:
            order = CURVE25519.twist_order
            self.order.value = program.constant(order)[0]
            self.order_r_squared.value = radix_squared(program, order)
            return
        p = program.variable("p", bound=1, public=True)
        half = program.revealed(field.leave(field.invert(2 * field.one.value)))
        gap = program.compare(half, 2 * self._curve.order.value)
        program.require(~gap.less, Outcome.BAD_CURVE)
        self.order.value = program.trusted(gap.difference)
        p.value, field.p.value = field.p.value, self.order.value
        field.prepare()
        self.order_r_squared.value, field.p.value = field.r_squared.value, p.value
        field.prepare()


def multiple_of_eight(program: Program, value: Element, order: Element) -> Element:
    """Returns the multiple of 8 below 8·order that is congruent to a value below 2·order."""
    value = program.reduce(value, order)
    program.seek(Target.START)
    for _ in range(COFACTOR_BITS):
        value += program.select(program.read_bit(value, Step.UP), order, program.integer(0))
        value, order = value.settled(), program.shift(order, 1)
    return program.trusted(value)
