"""Domain parameters, and the checks that they must pass."""

from dataclasses import InitVar, dataclass, field
from math import isqrt
from typing import NamedTuple

from ..abi import MAX_BITS, MIN_ORDER


class Point(NamedTuple):
    """Affine coordinates."""

    x: int
    y: int


@dataclass(frozen=True, kw_only=True)
class Curve:
    """y² = x³ + ax + b modulo p, where (gx, gy) has the prime order n and the cofactor h.

    Two curves with the same numbers are equal, whatever their names.
    """

    p: int
    a: int
    b: int
    gx: int
    gy: int
    n: int
    h: int = field(compare=False)
    name: str = field(default="custom curve", compare=False)
    _published: InitVar[bool] = False

    def __post_init__(self, _published: bool) -> None:
        if not _published:
            self._check_ranges()
            self._check_group()

    @property
    def generator(self) -> Point:
        """The point (gx, gy)."""
        return Point(self.gx, self.gy)

    @property
    def bits(self) -> int:
        """The width of the wider of p and n."""
        return max(self.p, self.n).bit_length()

    @property
    def coordinate_bytes(self) -> int:
        """The length of p in bytes."""
        return (self.p.bit_length() + 7) // 8

    def contains(self, point: tuple[int, int]) -> bool:
        """Whether the point is on the curve, with both coordinates below p."""
        x, y = point
        reduced = 0 <= x < self.p and 0 <= y < self.p
        return reduced and (y * y - x**3 - self.a * x - self.b) % self.p == 0

    def _check_ranges(self) -> None:
        for name in ("p", "a", "b", "gx", "gy", "n", "h"):
            value = getattr(self, name)
            if not isinstance(value, int) or isinstance(value, bool):
                raise TypeError(f"{name} must be an integer, not {value!r}")
        bits = max(self.p.bit_length(), self.n.bit_length())
        if bits > MAX_BITS:
            raise ValueError(
                f"The curve is too large: {bits} bits, and no core takes over {MAX_BITS}"
            )
        # Importing sympy takes a good part of a second, and the named curves do not need it.
        from sympy import isprime

        for name, value in (("p", self.p), ("n", self.n)):
            if not isprime(value):
                raise ValueError(f"{name} is not prime: it is composite, or below 2")
        if self.n < MIN_ORDER:
            raise ValueError(
                f"The curve is too small: n must be at least {MIN_ORDER}, not {self.n}"
            )
        for name in ("a", "b"):
            if not 0 <= getattr(self, name) < self.p:
                raise ValueError(f"{name} must be from 0 to p - 1")

    def _check_group(self) -> None:
        if (4 * self.a**3 + 27 * self.b**2) % self.p == 0:
            raise ValueError("The curve is singular: 4a^3 + 27b^2 is a multiple of p")
        if not self.contains(self.generator):
            raise ValueError("The generator is not on the curve")
        if multiple_of_generator(self, self.n) is not None:
            raise ValueError("Wrong order: n is not the order of the generator")
        if abs(self.h * self.n - self.p - 1) > isqrt(4 * self.p):
            raise ValueError("Wrong cofactor: h times n cannot be the order of the curve")

    def _add(self, first: Point | None, second: Point | None) -> Point | None:
        """Adds two points, for `multiple_of_generator`. None is the point at infinity."""
        if first is None or second is None:
            return first or second
        if first.x != second.x:
            rise, run = second.y - first.y, second.x - first.x
        elif (first.y + second.y) % self.p:
            rise, run = 3 * first.x**2 + self.a, 2 * first.y
        else:
            return None
        slope = rise * pow(run, -1, self.p)
        x = (slope**2 - first.x - second.x) % self.p
        return Point(x, (slope * (first.x - x) - first.y) % self.p)


def multiple_of_generator(curve: Curve, scalar: int) -> Point | None:
    """Returns scalar·G, or None for the point at infinity. Its time reveals the scalar.

    It serves to validate a curve, and to make known answers.
    """
    multiple = None
    for bit in f"{scalar:b}":
        multiple = curve._add(multiple, multiple)
        multiple = curve._add(multiple, curve.generator) if bit == "1" else multiple
    return multiple
