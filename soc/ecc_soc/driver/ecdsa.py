"""ECDSA on digests. The driver derives the nonce; the core does all the arithmetic."""

from itertools import islice

from ecc_core.abi import Outcome
from ecc_core.commands import Command
from ecc_core.curves import Curve, Point

from .bus import DeviceError
from .nonces import leftmost_bits, nonces
from .session import RefusedError
from .verdict import accepted
from .weierstrass import Weierstrass, check_integers, check_point, check_scalar

_ATTEMPTS = 64  # even on the smallest curves, most nonces are good


class Ecdsa(Weierstrass):
    """The ECDSA operations. A signature is the pair (r, s). A digest may have any length."""

    def ecdsa_sign(
        self,
        curve: Curve,
        private_key: int,
        digest: bytes,
        *,
        hash_name: str = "sha256",
        nonce: int | None = None,
    ) -> tuple[int, int]:
        """Signs with the nonce of RFC 6979, for which `hash_name` is hashlib's name of the hash.

        `nonce` is for known-answer tests: one that is known, biased or used twice reveals the key.
        """
        setup = self._curve_setup(curve)
        check_scalar(curve, private_key)
        numbers = {"key": private_key, "digest": _truncated(curve, digest)}

        def sign(nonce: int) -> tuple[int, int]:
            r, s = self._operate(setup, Command.SIGN.definition, nonce=nonce, **numbers)
            return r, s

        if nonce is not None:
            check_integers(nonce)
            return sign(nonce)
        for candidate in islice(nonces(curve.n, private_key, digest, hash_name), _ATTEMPTS):
            try:
                return sign(candidate)
            except RefusedError as error:
                if error.outcome is not Outcome.BAD_NONCE:
                    raise
        raise DeviceError(f"The core refused {_ATTEMPTS} nonces in a row")

    def ecdsa_verify(
        self, curve: Curve, public_key: tuple[int, int], digest: bytes, signature: tuple[int, int]
    ) -> bool:
        """Whether the signature is valid. A bad public key raises `ValueError`."""
        setup = self._curve_setup(curve)
        point, (r, s) = Point(*public_key), signature
        check_point(curve, point)
        check_integers(r, s)
        numbers = {**point._asdict(), "digest": _truncated(curve, digest), "r": r, "s": s}
        if not all(0 <= value < 1 << setup.size for value in (r, s)):
            self.cycles = 0  # no slot could hold it
            return False
        return accepted(lambda: self._operate(setup, Command.VERIFY.definition, **numbers))


def _truncated(curve: Curve, digest: bytes) -> int:
    if not isinstance(digest, bytes | bytearray):
        raise TypeError(f"The digest must be bytes, not {type(digest).__name__}")
    return leftmost_bits(digest, curve.n)
