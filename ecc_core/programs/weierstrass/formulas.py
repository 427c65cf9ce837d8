"""Point formulas for y² = x³ + ax + b, with any a. Squares are counted as products."""

from typing import NamedTuple

from ...compiler import Element
from ..points import Pair


class Jacobian(NamedTuple):
    """The point (X/Z², Y/Z³). Keeping 2Y and W = a·Z⁴ saves sums and products in `double`."""

    x: Element
    twice_y: Element
    z: Element
    w: Element

    @staticmethod
    def tangent(x: Element, w: Element) -> Element:
        """M = 3X² + aZ⁴, the numerator of the tangent's slope. Costs 1 product."""
        return 3 * (x * x) + w

    @staticmethod
    def grown(w: Element, square: Element) -> Element:
        """W, after Z is multiplied by a factor with that `square`. Costs 2 products."""
        return (square * square) * w

    @staticmethod
    def moved(a: Element, scale: Element) -> Element:
        """The W of an affine point, after a move to the curve that is isomorphic by `scale`."""
        return a * ((scale * scale) * (scale * scale))


class MinusThree(Jacobian):
    """A point where a = −3s⁴, as on a curve with a = −3 and those isomorphic to it by a scale s.

    Its `w` holds V = s²Z² in the place of W = −3V², which saves a product in `add`.
    """

    @staticmethod
    def tangent(x: Element, w: Element) -> Element:
        return 3 * ((x - w) * (x + w))

    @staticmethod
    def grown(w: Element, square: Element) -> Element:
        return square * w

    @staticmethod
    def moved(a: Element, scale: Element) -> Element:
        return a * (scale * scale)


def residual(point: Pair, a: Element, b: Element) -> Element:
    """Zero exactly when the point is on the curve. Costs 3 products; no exceptional inputs."""
    x, y = point
    return y * y - (x * x + a) * x - b


def discriminant(a: Element, b: Element) -> Element:
    """4a³ + 27b²: zero exactly when the curve is singular. Costs 3 products."""
    return (2 * a) * (2 * a) * a + 3 * ((3 * b) * (3 * b))


def rescale(point: Pair, factor: Element) -> Pair:
    """The same Jacobian point, with its Z multiplied by `factor`. Costs 4 products."""
    return Pair(point.x * (factor * factor), (point.y * factor) * (factor * factor))


def double(point: Jacobian) -> Jacobian:
    """Twice a point, in the modified Jacobian coordinates of Cohen, Miyaji and Ono.

    M = 3X² + W, S = 4XY², X₃ = M² − 2S, Y₃ = M(S − X₃) − 8Y⁴, Z₃ = 2YZ, W₃ = 16Y⁴W.
    Costs 8 products; no exceptional inputs.
    """
    x, twice_y, z, w = point
    four_yy = twice_y * twice_y
    s = x * four_yy
    sixteen_y4 = four_yy * four_yy
    m = point.tangent(x, w)
    x3 = m * m - 2 * s
    twice_y3 = 2 * (m * (s - x3)) - sixteen_y4
    return type(point)(x3, twice_y3, twice_y * z, point.grown(w, four_yy))


def add(point: Jacobian, other: Pair, scale: Element | None = None) -> Jacobian:
    """The sum of a point and an affine one, scaled by 2 so that it can work on 2Y.

    H = xZ² − X, r = 2(yZ³ − Y), I = 4H², X₃ = r² − HI − 2XI, Y₃ = r(XI − X₃) − 2YHI,
    Z₃ = 2ZH, W₃ = I²W. Costs 13 products, or 12 on a `MinusThree`.

    Opposite points give Z₃ = 0 and X₃ ≠ 0, which is right. Equal points, and a first point at
    infinity, give X₃ = Z₃ = 0, which is no point.

    With `scale`, the affine point is first moved to the curve that is isomorphic by that, which
    costs 1 product more.
    """
    x, twice_y, z, w = point
    moved = z if scale is None else z * scale
    zz = moved * moved
    h = (other.x * zz - x).settled()
    r = 2 * ((other.y * moved) * zz) - twice_y
    i = (2 * h) * (2 * h)
    j = h * i
    v = x * i
    x3 = r * r - j - 2 * v
    twice_y3 = 2 * (r * (v - x3)) - 2 * (twice_y * j)
    return type(point)(x3, twice_y3, z * (2 * h), point.grown(w, i))


def with_w(point: Jacobian, a: Element) -> Jacobian:
    """Returns the point with W recomputed, in 3 products. Two additions spend 5 to carry W."""
    zz = point.z * point.z
    return point._replace(w=a * zz if isinstance(point, MinusThree) else (a * zz) * zz)


def double_co_z(point: Pair, a: Element, form: type[Jacobian]) -> tuple[Pair, Pair]:
    """2P and P for an affine P, both with Z = 2y. Costs 6 products; y must not be 0.

    `a` is the `w` that the point has in that `form`.
    """
    x, y = point
    twice_yy = 2 * (y * y)
    s = (2 * x) * twice_yy
    eight_y4 = 2 * (twice_yy * twice_yy)
    m = form.tangent(x, a)
    x2 = m * m - 2 * s
    return Pair(x2, m * (s - x2) - eight_y4), Pair(s, eight_y4)


def add_co_z(step: Pair, point: Pair) -> tuple[Pair, Pair, Element]:
    """Meloni's addition of two points that share a Z.

    Returns `step` and the sum, which share a new Z, and the factor by which Z grew. Costs 6
    products. Equal or opposite points make the factor 0.
    """
    h = point.x - step.x
    r = point.y - step.y
    b = step.x * (h * h)
    c = point.x * (h * h)
    e = step.y * (c - b)
    x3 = r * r - b - c
    return Pair(b, e), Pair(x3, r * (b - x3) - e), h
