"""Ed25519 of RFC 8032, but for its hashes."""

from typing import NamedTuple

from ...abi import Outcome, Slot
from ...compiler import Condition, Element, Program
from ...isa import Step
from .montgomery import Curve25519


class Extended(NamedTuple):
    """The point (X/Z, Y/Z) of −x² + y² = 1 + d·x²y², with T = XY/Z."""

    x: Element
    y: Element
    z: Element
    t: Element


def add(first: Extended, second: Extended, d: Element) -> Extended:
    """The addition of Hisil, Wong, Carter and Dawson. Costs 9 products; no exceptional inputs."""
    a = (first.y - first.x) * (second.y - second.x)
    b = (first.y + first.x) * (second.y + second.x)
    c = first.t * ((2 * d) * second.t)
    zz = (2 * first.z) * second.z
    return _from_fractions(b - a, zz + c, b + a, zz - c)


def double(point: Extended) -> Extended:
    """(2xy/(y² − x²), (y² + x²)/(2 − y² + x²)). Costs 8 products; no exceptional inputs."""
    x, y, z, _ = point
    return _from_fractions((2 * x) * y, y * y - x * x, y * y + x * x, 2 * (z * z) - y * y + x * x)


def _from_fractions(x: Element, below_x: Element, y: Element, below_y: Element) -> Extended:
    return Extended(x * below_y, y * below_x, below_x * below_y, x * y)


class _Point:
    def __init__(self, program: Program, name: str) -> None:
        self._variables = [program.variable(f"{name}'s {axis}", bound=4) for axis in "XYZT"]

    @property
    def value(self) -> Extended:
        return Extended(*(variable.value for variable in self._variables))

    @value.setter
    def value(self, point: Extended) -> None:
        for variable, value in zip(self._variables, point, strict=True):
            variable.value = value


class Ed25519:
    """The bodies of the Ed25519 commands.

    One constant-time routine gives the encoding of s·B + h·A, for signer and verifier alike.
    """

    def __init__(self, program: Program, curve: Curve25519) -> None:
        self._program = program
        self._curve = curve
        self._field = curve.field
        self._s, self._h, self._encoded = (program.variable(n, bound=1) for n in ("s", "h", "R"))
        self._sum, self._addend, self._key = (_Point(program, n) for n in ("sum", "addend", "A"))
        with program.routine("Edwards addition") as self._add:
            self._sum.value = add(self._sum.value, self._addend.value, curve.d.value)
        with program.routine("Edwards product") as self._combine:
            self._multiply()
            self._encode()

    def point(self) -> None:
        program = self._program
        self._begin()
        self._s.value = self._reduce(self._load_wide(Slot.NONCE, Slot.NONCE_HIGH, public=False))
        self._h.value, self._key.value = program.integer(0), self._neutral()
        program.use_modulus(self._field.p)
        program.call(self._combine)
        program.store(Slot.RESULT_X, self._encoded.value)

    def sign(self) -> None:
        program = self._program
        self._begin()
        nonce = self._load_wide(Slot.NONCE, Slot.NONCE_HIGH, public=False)
        digest = self._load_wide(Slot.DIGEST, Slot.X, public=True)
        key = program.load(Slot.KEY)[0] * self._curve.order_r_squared.value
        program.store(Slot.RESULT_X, self._reduce(nonce + digest * key))

    def verify(self) -> None:
        program = self._program
        self._begin()
        self._s.value, _ = program.load(Slot.S, public=True)
        in_range = program.compare(self._s.value, self._curve.order.value).less
        program.require(in_range, Outcome.BAD_SIGNATURE)
        self._h.value = self._reduce(self._load_wide(Slot.DIGEST, Slot.X, public=True))
        program.use_modulus(self._field.p)
        self._decode_opposite()
        program.call(self._combine)
        expected, _ = program.load(Slot.R, public=True)
        program.require(program.compare(self._encoded.value, expected).equal, Outcome.BAD_SIGNATURE)

    def _begin(self) -> None:
        self._curve.begin()
        self._program.use_modulus(self._curve.order)

    def _load_wide(self, low: Slot, high: Slot, *, public: bool) -> Element:
        """low + 2²⁵⁶·high, in Montgomery form modulo the order."""
        r_squared = self._curve.order_r_squared.value
        parts = [self._program.load(slot, public=public)[0] * r_squared for slot in (low, high)]
        return parts[0] + 2 * (parts[1] * (self._curve.top.value * r_squared))

    def _reduce(self, value: Element) -> Element:
        return self._program.reduce(value * self._program.integer(1), self._curve.order.value)

    def _neutral(self) -> Extended:
        zero, one = self._program.integer(0), self._field.one.value
        return Extended(zero, one, one, zero)

    def _base(self) -> Extended:
        x, y = self._curve.base.value
        return Extended(x, y, self._field.one.value, x * y)

    def _choose(self, condition: Condition, if_true: Extended, if_false: Extended) -> Extended:
        return Extended(*map(self._program.select, [condition] * 4, if_true, if_false))

    def _multiply(self) -> None:
        """Shamir's trick, with an addition at every bit. Both scalars are below 2²⁵⁵."""
        program, total = self._program, self._sum
        base, both = _Point(program, "B"), _Point(program, "B + A")
        total.value, self._addend.value = self._key.value, self._base()
        base.value = self._base()
        program.call(self._add)
        both.value, total.value = total.value, self._neutral()
        self._curve.seek_top_bit()
        with program.repeat(until=program.at_start):
            program.step(Step.DOWN)
            bit = program.read_bit(self._s.value)
            with_key = self._choose(bit, both.value, self._key.value)
            without = self._choose(bit, base.value, self._neutral())
            self._addend.value = self._choose(program.read_bit(self._h.value), with_key, without)
            total.value = double(total.value)
            program.call(self._add)

    def _encode(self) -> None:
        """It checks that the point is on the curve."""
        program, field = self._program, self._field
        inverse = field.invert(self._sum.value.z)
        x, y = self._sum.value.x * inverse, self._sum.value.y * inverse
        program.require(field.all_zero(self._curve.residual(x, y)), Outcome.FAULT)
        odd = program.is_odd(field.leave(x))
        sign = program.select(odd, self._curve.top.value, program.integer(0))
        self._encoded.value = program.trusted(field.leave(y) + sign)

    def _decode_opposite(self) -> None:
        """−A, from the encoding of A. x = √(u/v) is u·(uv)^((p − 5)/8), or that times √−1."""
        program, field, top, bad = self._program, self._field, self._curve.top, Outcome.BAD_POINT
        encoded = program.variable("encoded key", bound=1)
        y, u, v = (program.variable(name, bound=8) for name in "yuv")
        encoded.value, _ = program.load(Slot.Y, public=True)
        over = program.compare(encoded.value, top.value)
        integer = program.select(over.less, encoded.value, over.difference, bound=1)
        program.require(program.compare(integer, field.p.value).less, bad)
        y.value, one = field.enter(integer), field.one.value
        u.value, v.value = y.value * y.value - one, self._curve.d.value * (y.value * y.value) + one
        exponent = program.exact(field.p.value - program.integer(29))
        x = field.power(u.value * v.value, exponent, 4) * u.value
        is_root = field.all_zero(v.value * (x * x) - u.value)
        x = program.select(is_root, x, x * self._curve.root.value)
        program.require(field.all_zero(v.value * (x * x) - u.value), bad)
        x = program.select(program.is_odd(field.leave(x)), x, -x)  # odd, as 0 is refused below
        x = program.select(program.compare(encoded.value, top.value).less, x, -x)
        self._key.value = point = Extended(
            x, y.value * field.one.value, field.one.value, x * y.value
        )
        # The eight points of small order have x = 0, or y = 0, or x² = −y².
        program.require(~field.all_zero(point.t * (x * x + y.value * y.value)), bad)
