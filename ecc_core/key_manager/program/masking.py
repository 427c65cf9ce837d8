"""The ways into and out of a masked place: as two halves of an exclusive or, or as two terms.

The store keeps halves, and the core takes terms. No register holds a secret whole on either way.
"""

from itertools import groupby

from ...abi import Slot
from ...abi.internal import Internal
from ...curves.curve25519 import CURVE25519
from ..assembler import Place
from ..isa import Alu, Length
from ..places import BYTES_25519, CARRY, MASKS, Pair, private
from .frame import Frame

_DRAWN = {name: private(Slot(s)) for name, s in Internal.DRAW_TERM.definition.outputs.items()}
# The multiples of Curve25519's order and of its twist's that are nearest 2²⁵⁶.
_MULTIPLES = {False: 16 * CURVE25519.n, True: 8 * CURVE25519.twist_order}


class Masking:
    """The routines that change the form of a secret's shares."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._program = frame.program
        self._places = frame.places

    def to_halves(self, halves: Pair, masked: Place, length: int | Length) -> None:
        """Writes a masked number as a random half and its exclusive or with that."""
        first, second = halves
        self._program.move(second, MASKS, length)
        self._program.move(first, masked.unmasked(), length, b=second)

    def from_halves(
        self, masked: Place, halves: Pair, length: int | Length, *, reverse: bool = False
    ) -> None:
        """Puts two halves together under a mask, which meets the first before the second does."""
        first, second = halves
        self._program.move(self._places.difference, first, length)
        self._program.move(masked, self._places.difference, length, b=second, reverse=reverse)

    def renew(self, halves: Pair) -> None:
        """Adds a fresh mask to both halves.

        One half is finished before the other, so no register ever steps from one half to the other.
        """
        self._program.move(self._places.mask, MASKS, Length.SIZE)
        for half in halves:
            self._program.move(half, half, Length.SIZE, b=self._places.mask)

    def split_scalar(self) -> None:
        """Subroutine: makes `Places.terms` sum to `Places.scalar`, modulo the loaded curve's order.

        A scalar that is out of range, or that the core must see whole to blind it, gets a second
        term of zero. That is chosen by data, so the time is the same.
        """
        self._program.call(self._splitting_scalar)

    def split_25519(self, offset: int, masked: Place, *, twist: bool = False) -> None:
        """Makes the 32 bytes at `offset` in `Places.terms` sum to a masked number.

        That is modulo Curve25519's order, or its `twist`'s. The second term is any 32 bytes. The
        first fits 32 bytes but once in 2¹²⁷ times, and always if the number is clamped.
        """
        first, second = (term + offset for term in self._places.terms)
        self._program.call(self._writing_multiple, twist)
        self._program.move(second, MASKS, BYTES_25519)
        self._subtract((first, second), masked, self._places.mask, BYTES_25519)

    def give_terms(self, first: Slot, second: Slot, offset: int = 0) -> None:
        """Copies the terms at `offset` in `Places.terms` to the core's private window."""
        for slot, term in zip((first, second), self._places.terms, strict=True):
            self._program.move(private(slot), term + offset, Length.SIZE)

    def _splitting_scalar(self) -> None:
        program, places, size = self._program, self._places, Length.SIZE
        program.move(private(Slot.P), MASKS, size)
        self._frame.compute(Internal.DRAW_TERM)
        rest = places.difference
        program.move(rest, places.scalar, size, b=_DRAWN["least"], alu=Alu.SUBTRACT)
        program.move(rest, rest, size, b=_DRAWN["span"], alu=Alu.SUBTRACT)
        program.move(places.terms[1], CARRY.unmasked(), size, b=_DRAWN["term"], alu=Alu.AND)
        self._subtract(places.terms, places.scalar, _DRAWN["order"], size)

    def _subtract(self, terms: Pair, masked: Place, modulus: Place, length: int | Length) -> None:
        """Sets the first term to `masked` less the second, plus `modulus` if that borrows."""
        program, (first, second) = self._program, terms
        difference, correction = self._places.difference, self._places.correction
        program.move(difference, masked, length, b=second, alu=Alu.SUBTRACT)
        program.move(correction, CARRY, length, b=modulus, alu=Alu.AND)
        program.move(first, difference.unmasked(), length, b=correction.unmasked(), alu=Alu.ADD)

    def _writing_multiple(self, twist: bool) -> None:
        place, number = self._places.mask, _MULTIPLES[twist] % 256**BYTES_25519
        for byte, run in groupby(number.to_bytes(BYTES_25519, "little")):
            self._program.move(place, byte, length := len([*run]))
            place += length
