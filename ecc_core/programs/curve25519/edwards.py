"""Point formulas for −x² + y² = 1 + d·x²y². None has an exceptional input."""

from typing import NamedTuple

from ...compiler import Element


class Extended(NamedTuple):
    """The point (X/Z, Y/Z), with T = XY/Z. A coordinate that nothing uses is never computed."""

    x: Element
    y: Element
    z: Element
    t: Element


class Addend(NamedTuple):
    """An extended point with 2d·T in the place of T. A Z of None stands for 1."""

    x: Element
    y: Element
    z: Element | None
    t: Element


class Fractions(NamedTuple):
    """The point (x/below_x, y/below_y)."""

    x: Element
    below_x: Element
    y: Element
    below_y: Element

    def extended(self) -> Extended:
        """The same point in extended coordinates. Costs 4 products."""
        x, below_x, y, below_y = self
        return Extended(x * below_y, y * below_x, below_x * below_y, x * y)


def extend(x: Element, y: Element, z: Element) -> Extended:
    """Converts a projective point to extended coordinates. Costs 4 products."""
    return Extended(x * z, y * z, z * z, x * y)


def as_addend(point: Extended, d: Element) -> Addend:
    """Converts an extended point to the form that `add` takes. Costs 1 product."""
    return Addend(point.x, point.y, point.z, point.t * (2 * d))


def affine_addend(x: Element, y: Element, d: Element) -> Addend:
    """Converts an affine point to the form that `add` takes. Costs 2 products."""
    return Addend(x, y, None, (x * y) * (2 * d))


def add(first: Extended, second: Addend) -> Extended:
    """The sum of two points. Costs 8 products, or 7 with no Z."""
    return summed(first, second).extended()


def double(x: Element, y: Element, z: Element) -> Extended:
    """Twice a point. Costs 8 products."""
    return doubled(x, y, z).extended()


def summed(first: Extended, second: Addend) -> Fractions:
    """The addition of Hisil, Wong, Carter and Dawson. Costs 4 products, or 3 with no Z."""
    a = (first.y - first.x) * (second.y - second.x)
    b = (first.y + first.x) * (second.y + second.x)
    c = first.t * second.t
    zz = 2 * (first.z if second.z is None else first.z * second.z)
    return Fractions(b - a, zz + c, b + a, zz - c)


def doubled(x: Element, y: Element, z: Element) -> Fractions:
    """Twice a point: (2xy/(y² − x²), (y² + x²)/(2 − y² + x²)). Costs 4 products."""
    difference = (y * y - x * x).settled()
    return Fractions((2 * x) * y, difference, y * y + x * x, 2 * (z * z) - difference)
