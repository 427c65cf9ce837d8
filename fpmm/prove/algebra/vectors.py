"""What a wire or a register holds: fixed bits, bits of values, and bits that are unknown."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from .values import Value, Values, sign_position

Part = tuple[int, int, Value | None, int]
"""A bit range of a vector: its position, its length, its value (None if unknown), and the value's
first bit.
"""


@dataclass(slots=True, eq=False)
class Vector:
    """A symbolic bit vector: `parts`, and elsewhere the constant `fixed`.

    Equal vectors are one object.
    """

    fixed: int
    parts: tuple[Part, ...]
    support: int
    known: bool
    value: Value | None = None

    @property
    def width(self) -> int:
        """The position from which all higher bits are zero."""
        top = self.parts[-1][0] + self.parts[-1][1] if self.parts else 0
        return max(top, self.fixed.bit_length())

    def sample(self, index: int) -> int:
        """Returns the vector's known bits, for the random input of that index."""
        return self.fixed + sum(
            (value.samples[index] >> start) % (1 << length) << position
            for position, length, value, start in self.parts
            if value is not None
        )


class Slicer(Protocol):
    """What gives a range of a value's bits as a value."""

    def bits(self, value: Value, start: int, length: int) -> Value: ...


class Vectors:
    """Makes vectors. Moving bits costs no algebra: a value is cut only when a part is read."""

    def __init__(self, values: Values, cutter: Slicer) -> None:
        self._values = values
        self._cutter = cutter
        self._vectors: dict[tuple[int, tuple[Part, ...]], Vector] = {}

    def make(self, fixed: int, parts: Iterable[Part] = ()) -> Vector:
        """Returns the vector of `parts`, which are in order and do not overlap each other or
        `fixed`.
        """
        kept: list[Part] = []
        support, known = 0, True
        for position, length, value, start in parts:
            if value is None:
                known = False
            elif value.least == value.most:
                fixed |= (value.most >> start) % (1 << length) << position
                continue
            elif value.least >= 0 and (length := min(length, value.most.bit_length() - start)) <= 0:
                continue
            else:
                support |= value.support
                if kept and kept[-1][2] is value:
                    at, size, _, first = kept[-1]
                    if at + size == position and (
                        first + size == start or min(first + size, start) >= sign_position(value)
                    ):
                        kept[-1] = at, size + length, value, first
                        continue
            kept.append((position, length, value, start))
        key = fixed, tuple(kept)
        if (vector := self._vectors.get(key)) is None:
            vector = self._vectors[key] = Vector(*key, support, known)
        return vector

    def of(self, value: Value, width: int) -> Vector:
        """Returns the low `width` bits of a value."""
        return self.make(0, [(0, width, value, 0)])

    def unknown(self, width: int) -> Vector:
        """Returns a vector of `width` unknown bits."""
        return self.make(0, [(0, width, None, 0)] if width else [])

    def gather(self, fixed: int, slices: Iterable[tuple[Vector, int, int, int]]) -> Vector:
        """Returns a vector made of slices.

        Each slice is a vector, a first bit, a count and a target position.
        """
        parts = []
        for vector, first, count, target in slices:
            fixed |= (vector.fixed >> first) % (1 << count) << target
            for position, length, value, start in vector.parts:
                low, high = max(position, first), min(position + length, first + count)
                if low < high:
                    offset = 0 if value is None else start + low - position
                    parts.append((target + low - first, high - low, value, offset))
        return self.make(fixed, parts)

    def slice(self, vector: Vector, first: int, count: int) -> Vector:
        """Returns `count` bits of `vector`, from bit `first`."""
        return self.gather(0, [(vector, first, count, 0)])

    def forget(self, vector: Vector, support: int) -> Vector:
        """Returns `vector`, with every part that depends on `support` made unknown."""
        if not vector.support & support:
            return vector
        parts = (
            (*part[:2], None, 0) if part[2] and part[2].support & support else part
            for part in vector.parts
        )
        return self.make(vector.fixed, parts)

    def read(self, vector: Vector) -> Value:
        """Returns the value of a vector whose bits are all known."""
        if vector.value is None:
            total = self._values.constant(vector.fixed) if vector.fixed else self._values.zero
            for position, length, value, start in vector.parts:
                assert value is not None
                part = self._cutter.bits(value, start, length)
                alone = total is self._values.zero and not position
                total = part if alone else self._values.add(total, part, position)
            vector.value = total
        return vector.value
