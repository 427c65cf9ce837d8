"""The arithmetic of Ed25519 (RFC 8032). Hashing is left to the caller."""

from functools import reduce
from operator import mul

from ...abi import Outcome, Slot
from ...compiler import Element, Program
from .blinded_ed25519 import BlindedEd25519
from .edwards import Extended
from .montgomery import Curve25519
from .products import Comb, Products
from .total import Total


class Ed25519:
    """The bodies of the Ed25519 commands. `comb` is None on a core with no fixed-base table."""

    def __init__(
        self, program: Program, curve: Curve25519, *, has_comb: bool, hardened: bool
    ) -> None:
        self._program = program
        self._curve = curve
        self._field = curve.field
        self._encoded = program.variable("R", bound=1)
        self._total = Total(program, curve)
        self.comb = Comb(program, curve, self._total) if has_comb else None
        self.products = Products(program, curve, self._total, self.comb)
        self._blinded = BlindedEd25519(program, curve, self._total) if hardened else None
        with program.routine("Edwards encoding") as self._encode_sum:
            self._encode()

    def point(self) -> None:
        """The body of ED25519_POINT."""
        program = self._program
        if self._blinded:
            self._blinded.times_base()
        else:
            self._begin()
            nonce = self._curve.load_wide(Slot.NONCE, Slot.NONCE_HIGH, public=False)
            self._set_s(self._reduce(nonce))
            program.use_modulus(self._field.p)
            program.call(self.products.times_base)
        program.call(self._encode_sum)
        program.store(Slot.RESULT_X, self._encoded.value)

    def sign(self, factors: tuple[Slot, ...] = (Slot.KEY,)) -> None:
        """The body of ED25519_SIGN. The key is the product of the numbers in `factors`."""
        program = self._program
        self._begin()
        if self._blinded:
            self._blinded.sign(factors)
            return
        nonce = self._curve.load_wide(Slot.NONCE, Slot.NONCE_HIGH, public=False)
        digest = self._curve.load_wide(Slot.DIGEST, Slot.X, public=True)
        r_squared = self._curve.order_r_squared
        key = reduce(mul, [program.load(slot)[0] * r_squared.value for slot in factors])
        program.store(Slot.RESULT_X, self._reduce(nonce + digest * key))

    def verify(self) -> None:
        """The body of ED25519_VERIFY.

        The order of A may be a multiple of B's, so an even h takes h + 1, and then A off again.
        """
        program, products, total = self._program, self.products, self._total
        h = program.variable("h", bound=1, public=True)
        self._begin()
        s, _ = program.load(Slot.S, public=True)
        program.require(program.compare(s, self._curve.order.value).less, Outcome.BAD_SIGNATURE)
        self._set_s(s)
        h.value = self._reduce(self._curve.load_wide(Slot.DIGEST, Slot.X, public=True))
        products.h.value = program.select(
            program.is_odd(h.value), h.value, h.value + program.integer(1)
        )
        program.use_modulus(self._field.p)
        self._decode_opposite()
        program.call(products.times_both)
        with program.when(~program.is_odd(h.value)):
            x, y, z, t = products.key.value
            total.other.value = -x, y, z, -t
            program.call(total.add_other)
        program.call(self._encode_sum)
        expected, _ = program.load(Slot.R, public=True)
        program.require(program.compare(self._encoded.value, expected).equal, Outcome.BAD_SIGNATURE)

    def _begin(self) -> None:
        self._curve.begin(self._curve.order)

    def _set_s(self, reduced: Element) -> None:
        """Sets the scalar s from a reduced number, adding the order if need be to make s odd."""
        program, order = self._program, self._curve.order.value
        self.products.s.value = program.select(program.is_odd(reduced), reduced, reduced + order)

    def _reduce(self, value: Element) -> Element:
        return self._program.reduce(value * self._program.integer(1), self._curve.order.value)

    def _encode(self) -> None:
        """Encodes the running sum as in RFC 8032, after checking that it is on the curve."""
        program, field = self._program, self._field
        inverse = field.invert(self._total.point[2])
        x, y = (value * inverse for value in self._total.point[:2])
        program.require(field.all_zero(self._curve.residual(x, y)), Outcome.FAULT)
        odd = program.is_odd(field.leave(x))
        sign = program.select(odd, self._curve.top.value, program.integer(0))
        self._encoded.value = program.trusted(field.leave(y) + sign)

    def _decode_opposite(self) -> None:
        """Decodes the public key A, and keeps −A.

        x = √(u/v) is u·t·(i − 1), by Atkin's method, with t = (2uv)^((p − 5)/8). Since 2 is no
        square, i = 2uv·t² is a root of −1 if uv is a square.
        """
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
        t = field.power(2 * (u.value * v.value), exponent, 4)
        ut = u.value * t
        x = ut * (2 * (ut * (v.value * t)) - field.one.value)
        program.require(field.all_zero(v.value * (x * x) - u.value), bad)
        x = program.select(program.is_odd(field.leave(x)), x, -x)  # odd, as 0 is refused below
        x = program.select(program.compare(encoded.value, top.value).less, x, -x)
        one = field.one.value
        self.products.key.value = point = Extended(x * one, y.value * one, one, x * y.value)
        # The eight points of small order have x = 0, or y = 0, or x² = −y².
        program.require(~field.all_zero(point.t * (x * x + y.value * y.value)), bad)
