"""ECDSA on digests. The driver derives the nonce; the core does all the arithmetic."""

import secrets
from dataclasses import replace
from hashlib import sha512
from itertools import islice

from ecc_core.abi import Outcome, Slot
from ecc_core.abi.commands import Command
from ecc_core.curves import SECP256K1, Curve, Point

from ..plans import Erase, Operation, Plan
from ..session import RefusedError, exclusive
from ..transports.bus import DeviceError
from .nonces import leftmost_bits, nonces
from .verdict import accepted
from .weierstrass import Weierstrass, check_integers, check_point, check_scalar
from .withholding import confirm, withholding

WITHOUT_LOW_S = ", or sign with neither a low s nor a recovery id (low_s=False, --no-low-s)"
"""The other way out, on a core that has no SIGN_RECOVERABLE."""

_ATTEMPTS = 64  # even on the smallest curves, most nonces are good
_FRESH_BYTES = 32


def wants_low_s(curve: Curve, low_s: bool | None) -> bool:
    """Returns whether to sign with a low s. By default only secp256k1 has one."""
    return curve == SECP256K1 if low_s is None else bool(low_s)


def check_recoverable(curve: Curve) -> None:
    """Raises `ValueError` for a curve whose recovery ids would be ambiguous, as p > 2n."""
    if curve.p > 2 * curve.n:
        raise ValueError(
            f"A recovery id is ambiguous on {curve.name}, whose p is above 2n: sign without one"
        )


class Ecdsa(Weierstrass):
    """The ECDSA operations. A signature is the pair (r, s). A digest may have any length."""

    _checked_key: tuple[Curve, bytes, Point] | None = None  # a key's fingerprint, and its point

    @exclusive
    def ecdsa_sign(
        self,
        curve: Curve,
        private_key: int,
        digest: bytes,
        *,
        hash_name: str = "sha256",
        deterministic: bool = False,
        low_s: bool | None = None,
        nonce: int | None = None,
    ) -> tuple[int, int]:
        """Signs with the nonce of RFC 6979, with fresh randomness added unless `deterministic`.

        `hash_name` is hashlib's name of the nonce's hash. `low_s` gives the smaller of s and n − s,
        and is the default on secp256k1 alone.

        `nonce` is for known-answer tests, and keeps a high s by default. One that is known, biased
        or used twice reveals the key. With it, or if `deterministic`, the core checks the signature
        before it is released, and a failure is a `DeviceError`.
        """
        plan = self._signing(curve, private_key, digest, hash_name, deterministic, low_s, nonce)
        r, s, *_ = self._follow(plan)
        return r, s

    @exclusive
    def ecdsa_sign_recoverable(
        self,
        curve: Curve,
        private_key: int,
        digest: bytes,
        *,
        hash_name: str = "sha256",
        deterministic: bool = False,
        low_s: bool | None = None,
        nonce: int | None = None,
    ) -> tuple[int, int, int]:
        """Signs as `ecdsa_sign` does, and returns r, s and the id that recovers the public key.

        The id's bit 0 is the parity of R's y, and its bit 1 is set if R's x is n or more.
        """
        plan = self._signing(
            curve, private_key, digest, hash_name, deterministic, low_s, nonce, recoverable=True
        )
        r, s, recovery_id = self._follow(plan)
        return r, s, recovery_id

    @exclusive
    def ecdsa_verify(
        self, curve: Curve, public_key: tuple[int, int], digest: bytes, signature: tuple[int, int]
    ) -> bool:
        """Returns whether an ECDSA signature is valid. A bad public key raises `ValueError`."""
        return self._follow(self._verifying(curve, public_key, digest, signature))

    def _verifying(
        self, curve: Curve, public_key: tuple[int, int], digest: bytes, signature: tuple[int, int]
    ) -> Plan[bool]:
        setup = self._curve_setup(curve)
        point, (r, s) = Point(*public_key), signature
        check_point(curve, point)
        check_integers(r, s)
        numbers = {**point._asdict(), "digest": _truncated(curve, digest), "r": r, "s": s}
        if not all(0 <= value < 1 << setup.size for value in (r, s)):
            self.cycles = 0  # no slot could hold it
            return False
        return (yield from accepted(Operation(setup, Command.VERIFY.definition, numbers)))

    def _signing(
        self,
        curve: Curve,
        key: int,
        digest: bytes,
        hash_name: str,
        deterministic: bool,
        low_s: bool | None,
        nonce: int | None,
        *,
        recoverable: bool = False,
    ) -> Plan[list[int]]:
        setup = self._curve_setup(curve)
        check_scalar(curve, key)
        record, numbers = Command.SIGN.definition, {"key": key, "digest": _truncated(curve, digest)}
        low_s = wants_low_s(curve, low_s) if nonce is None else bool(low_s)
        if recoverable:
            check_recoverable(curve)
        if recoverable or low_s:
            self._require(Command.SIGN_RECOVERABLE, WITHOUT_LOW_S)
            record, numbers["low_s"] = Command.SIGN_RECOVERABLE.definition, int(low_s)
        if not recoverable:
            record = replace(record, outputs=Command.SIGN.definition.outputs)

        def sign(nonce: int) -> Plan[list[int]]:
            self.check_cycles = 0
            return (yield Operation(setup, record, {**numbers, "nonce": nonce}))

        def sign_and_check(nonce: int) -> Plan[list[int]]:
            echoing = replace(record, outputs={**record.outputs, "digest": Slot.DIGEST})
            *signature, echo = yield Operation(
                setup, echoing, {**numbers, "nonce": nonce}, Erase.OR_REPEAT
            )
            self._check(curve, key, nonce, numbers["digest"], signature, echo)
            return signature

        if nonce is not None:
            check_integers(nonce)
            if not 0 < nonce < curve.n:
                raise RefusedError(Outcome.BAD_NONCE, "The nonce must be from 1 to n - 1")
            try:
                return (yield from sign_and_check(nonce))
            except RefusedError as error:
                if error.outcome is Outcome.BAD_NONCE:
                    error.args = ("That nonce gives a signature with a zero in it: take another",)
                raise
        fresh = b"" if deterministic else secrets.token_bytes(_FRESH_BYTES)
        for candidate in islice(nonces(curve.n, key, digest, hash_name, fresh), _ATTEMPTS):
            try:
                return (yield from (sign_and_check if deterministic else sign)(candidate))
            except RefusedError as error:
                if error.outcome is not Outcome.BAD_NONCE:
                    raise
        raise DeviceError(f"The core refused {_ATTEMPTS} nonces in a row")

    def _check(
        self, curve: Curve, key: int, nonce: int, digest: int, signature: list[int], echo: int
    ) -> None:
        """Raises `DeviceError` if a number was damaged on its way to the core or back.

        A damaged nonce gives a valid signature, so r is computed again, through the operand slot
        KEY. A stuck bit would damage SIGN's digest and VERIFY's alike, so `echo` is SIGN's digest,
        read back. The C driver makes the same check.
        """
        cycles, setup = self.cycles, self._curve_setup(curve)
        (r, s, *_), self.check_cycles, self._latest.results = signature, 0, None
        try:
            confirm(echo == digest or Slot.DIGEST in self._device.secret_slots)
            with withholding():
                point = self._checked_public_key(curve, key)
                confirm(self.public_key(curve, nonce).x % curve.n == r)
                self.check_cycles += self.cycles
                confirm(max(*point, s) < 1 << setup.size)
                numbers = {**point._asdict(), "digest": digest, "r": r, "s": s}
                self._operate(setup, Command.VERIFY.definition, **numbers)
                self.check_cycles += self.cycles
        except BaseException:
            self._forget()  # the curve or the checked key may be what was damaged
            self._checked_key = None
            self._erase_signature()
            raise
        self.cycles = cycles

    def _checked_public_key(self, curve: Curve, key: int) -> Point:
        """Returns the public key, computed through two operand slots to expose a faulty bit.

        With the private key as its nonce, SIGN gives the public key's x modulo n as r. That
        signature is made with a random key, so its s tells nothing.
        """
        fingerprint = sha512(key.to_bytes(curve.bits // 8 + 1)).digest()
        if self._checked_key is not None and self._checked_key[:2] == (curve, fingerprint):
            return self._checked_key[2]
        numbers = {"nonce": key, "key": 1 + secrets.randbelow(curve.n - 1), "digest": 0}
        with self._meter.setup():
            confirm(self._refuses_key_zero(curve))
            point = self.public_key(curve, key)
            self.check_cycles += self.cycles
            try:
                x, _ = self._operate(self._curve_setup(curve), Command.SIGN.definition, **numbers)
            except RefusedError as error:
                if error.outcome is not Outcome.BAD_NONCE:
                    raise
                x = 0
            self.check_cycles += self.cycles
        confirm(point.x % curve.n == x)
        self._checked_key = curve, fingerprint, point
        return point

    def _refuses_key_zero(self, curve: Curve) -> bool:
        """Returns False if a bit flips in the operand slot KEY, even if it flips in NONCE too."""
        try:
            self._operate(self._curve_setup(curve), Command.PUBLIC_KEY.definition, key=0)
        except RefusedError as error:
            if error.outcome is not Outcome.BAD_SCALAR:
                raise
            self.check_cycles += self.cycles
            return True
        return False


def _truncated(curve: Curve, digest: bytes) -> int:
    if not isinstance(digest, bytes | bytearray):
        raise TypeError(f"The digest must be bytes, not {type(digest).__name__}")
    return leftmost_bits(digest, curve.n)
