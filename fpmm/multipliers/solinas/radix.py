"""How numbers modulo a fixed prime are cut into limbs, and how the prime folds them."""

from dataclasses import dataclass
from functools import cached_property

Span = tuple[int, int]
"""The least and the greatest value of a signal."""


def balanced_digits(value: int, bits: int) -> dict[int, int]:
    """Returns a number's signed digits that are not zero, by their places.

    With digits of 1 bit, this is the non-adjacent form.
    """
    found, place, span = {}, 0, max(4, 1 << bits)
    while value:
        if value % (1 << bits):
            found[place] = (value + span // 2) % span - span // 2
        value, place = value - found.get(place, 0) >> bits, place + 1
    return found


@dataclass(frozen=True)
class Radix:
    """A redundant form of the numbers modulo `prime`: `limbs` signed limbs, `spacing` bits apart.

    A factor's limb has two bits more than its spacing, so a carry seldom has to travel on. The limb
    of a product has `slack` more bits again, which leaves some of its carries to the next sum.
    """

    prime: int
    spacing: int
    limbs: int
    slack: int = 0

    @property
    def limb_bits(self) -> int:
        """The width of a product's limb, with its sign."""
        return self.spacing + 2 + self.slack

    @property
    def span(self) -> Span:
        """The range of a product's limb."""
        return -(1 << self.spacing + self.slack), (2 << self.spacing + self.slack) - 1

    @property
    def factor_span(self) -> Span:
        """The range of a factor's limb."""
        return -(1 << self.spacing), (2 << self.spacing) - 1

    @property
    def bits(self) -> int:
        """The limbs reach this many bits. What carries out of them is folded back."""
        return self.spacing * self.limbs

    @cached_property
    def taps(self) -> dict[int, int]:
        """2^`bits` modulo the prime, as a factor for each limb to which it contributes."""
        return balanced_digits(pow(2, self.bits, self.prime), self.spacing)

    def join(self, limbs: list[int]) -> int:
        """Returns the integer that the limbs stand for."""
        return sum(limb << self.spacing * place for place, limb in enumerate(limbs))
