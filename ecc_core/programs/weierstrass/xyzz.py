"""Point formulas in XYZZ coordinates, for loops that are nearly all additions."""

from typing import NamedTuple

from ...compiler import Element, Program
from ...compiler.field import Field
from ..points import Pair
from .formulas import Jacobian


class Xyzz(NamedTuple):
    """The point (X/Z², Y/Z³), with Z² and Z³ in the place of Z.

    Y is `rise` − `fall`. Both are products, so a loop can go round before they are finished.
    """

    x: Element
    rise: Element
    fall: Element
    zz: Element
    zzz: Element


def add(point: Xyzz, other: Pair) -> Xyzz:
    """The sum of a point and an affine one. Costs 10 products.

    Equal or opposite points, and a first point with Z = 0, give Z = 0.
    """
    return _add_co_z(point, _on_z(point, other))[0]


def double_and_add(point: Xyzz, other: Pair) -> Xyzz:
    """2P + Q for an affine Q, as (P + Q) + P, after Longa and Miri. Costs 18 products.

    The first addition leaves P on the sum's Z. Z is 0 if either addition is exceptional.
    """
    return _add_co_z(*_add_co_z(point, _on_z(point, other)))[0]


def to_jacobian(point: Xyzz) -> Jacobian:
    """The same point with Z² as its Z, and a W that means nothing. Costs 2 products."""
    x, rise, fall, zz, zzz = point
    return Jacobian(x * zz, 2 * ((rise - fall) * zzz), zz, zz)


def _on_z(point: Xyzz, other: Pair) -> Pair:
    return Pair(other.x * point.zz, other.y * point.zzz)


def _add_co_z(point: Xyzz, other: Pair) -> tuple[Xyzz, Pair]:
    """The sum of two points that share a Z, and the first of them on the sum's Z.

    H = X₂ − X, r = Y₂ − Y, X₃ = r² − H³ − 2XH², Y₃ = r(XH² − X₃) − YH³, Z₃ = ZH. Costs 8 products.
    """
    x, y = point.x, (point.rise - point.fall).settled()
    h, r = (other.x - x).settled(), (other.y - y).settled()
    hh = h * h
    hhh = h * hh
    moved = Pair(x * hh, y * hhh)
    x3 = (r * r - hhh - 2 * moved.x).settled()
    return Xyzz(x3, r * (moved.x - x3), moved.y, point.zz * hh, point.zzz * hhh), moved


class XyzzVariable:
    """The variables that hold an `Xyzz`."""

    def __init__(self, program: Program, field: Field) -> None:
        self._program = program
        self._field = field
        products = enumerate(("Y's rise", "Y's fall", "Z²", "Z³"))
        self._variables = [
            program.variable("X", bound=12),
            *(program.variable(name, multiplier=side) for side, name in products),
        ]

    @property
    def value(self) -> Xyzz:
        return Xyzz(*(variable.value for variable in self._variables))

    @value.setter
    def value(self, point: Xyzz) -> None:
        for variable, value in zip(self._variables, point, strict=True):
            variable.value = value

    def start(self, point: Pair) -> None:
        """Sets the variables to an affine point. Each needs a product of its own."""
        one, integer = self._field.one.value, self._program.integer
        other_one = self._field.enter(integer(1))
        self.value = Xyzz(point.x, point.y * one, integer(0) * one, one * one, other_one)
