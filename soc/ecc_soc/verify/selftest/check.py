"""What the self-test's checks share."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from ecc_core import Command, Outcome
from ecc_core.curves import Curve

from ...driver.session import RefusedError

MESSAGE = b"fpmm selftest"
DIGEST = hashlib.sha256(MESSAGE).digest()
ECDSA = ec.ECDSA(hashes.SHA256())


@dataclass(frozen=True)
class Check:
    """One line of the self-test."""

    name: str
    command: Command | None
    """The check is run only on a core that has this command."""
    passes: Callable[[], bool | None]
    """Runs the check. A result of None leaves the check out of the report."""
    has_cycles: bool = True


def fixed_bytes(name: str, length: int) -> bytes:
    """Returns bytes that depend only on `name`, to stand for a key."""
    return hashlib.shake_256(name.encode()).digest(length)


def is_signed(public_key: ec.EllipticCurvePublicKey, signature: bytes) -> bool:
    """Whether `cryptography` accepts `signature` as the key's signature of `MESSAGE`."""
    try:
        public_key.verify(signature, MESSAGE, ECDSA)
    except InvalidSignature:
        return False
    return True


def is_low_and_recoverable(
    curve: Curve, key: ec.EllipticCurvePrivateKey, r: int, s: int, recovery_id: int
) -> bool:
    """Whether (r, s) is a key's signature of `MESSAGE`, with a low s and the right id."""
    if not is_signed(key.public_key(), utils.encode_dss_signature(r, s)):
        return False
    digest = int.from_bytes(DIGEST) >> max(0, 8 * len(DIGEST) - curve.n.bit_length())
    total = digest + r * key.private_numbers().private_value
    nonce = ec.derive_private_key(total * pow(s, -1, curve.n) % curve.n, key.curve)
    point = nonce.public_key().public_numbers()
    return 2 * s < curve.n and recovery_id == (point.y & 1) + 2 * (point.x >= curve.n)


def ends_in(outcome: Outcome, operation: Callable[[], object]) -> bool:
    """Whether the core refuses the operation with the given outcome."""
    try:
        operation()
    except RefusedError as error:
        return error.outcome is outcome
    return False
