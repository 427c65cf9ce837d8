"""The jobs, with keys and right answers from `cryptography`."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa, x25519

from ecc_core import Command, Configuration, curves
from ecc_soc import DeviceError
from ecc_soc.references import REFERENCES

SHORT, LONG = 100, 10_007
"""The bytes of a message. Neither fills a whole number of a hash's blocks."""

RSA, RSA_BITS = "RSA-2048", 2048
_CURVES = {curve.name: reference for curve, reference in REFERENCES.items()}


@cache
def _key(kind: str, owner: int) -> Any:
    if kind == RSA:
        return rsa.generate_private_key(65537, RSA_BITS)
    if kind in _CURVES:
        return ec.derive_private_key(curves.by_name(kind).n // (3 + owner), _CURVES[kind])
    maker = ed25519.Ed25519PrivateKey if kind == "Ed25519" else x25519.X25519PrivateKey
    return maker.from_private_bytes(bytes(range(owner, owner + 32)))


@dataclass(frozen=True)
class Step:
    """One operation with a key of some `kind`: a curve's name, X25519, Ed25519 or `RSA`.

    ECDSA and RSA hash the message by SHA-256. A verification's key may be `known`: it has a table.
    """

    action: Literal["ecdh", "sign", "verify"]
    kind: str
    message_bytes: int = SHORT
    known: bool = False

    @property
    def curve(self) -> curves.Curve | None:
        """The Weierstrass curve, if the step is on one."""
        return curves.by_name(self.kind) if self.kind in _CURVES else None

    @property
    def key(self) -> Any:
        """The private key."""
        return _key(self.kind, 0)

    @property
    def public_key(self) -> Any:
        """The peer's key in an exchange, and else the signer's."""
        return _key(self.kind, int(self.action == "ecdh")).public_key()

    @cached_property
    def message(self) -> bytes:
        """The bytes 0, 1, 2 and so on, which `whole_jobs.c` makes for itself."""
        return bytes(index % 256 for index in range(self.message_bytes))

    @cached_property
    def answer(self) -> bytes:
        """The shared secret, or a valid signature. ECDSA's is in DER."""
        if self.action == "ecdh":
            return self.key.exchange(*[ec.ECDH()] * bool(self.curve), self.public_key)
        return self.key.sign(self.message, *self._scheme)

    def check(self, result: bytes | bool) -> None:
        """Raises `DeviceError` unless a secret, a signature or a verdict is right."""
        if self.action == "sign":
            with suppress(InvalidSignature):
                return self.public_key.verify(result, self.message, *self._scheme)
        elif result == (self.answer if self.action == "ecdh" else True):
            return None
        raise DeviceError(f"The result of {self.action} with {self.kind} is wrong")

    def suits(self, core: Configuration) -> bool:
        """Returns whether a core can take the step."""
        if self.known and not core.machine.pages:
            return False
        if curve := self.curve:
            fits = core.supports(Command.LOAD_CURVE) and curve.bits <= core.curve_limit
            return fits and core.fixed_curve in (None, curve)
        if self.kind == RSA:
            return core.supports(Command.RSA_SIGN_CRT) and core.max_bits >= RSA_BITS
        return core.supports(Command.LOAD_25519)

    @property
    def _scheme(self) -> tuple[Any, ...]:
        if self.kind == RSA:
            return padding.PKCS1v15(), hashes.SHA256()
        return (ec.ECDSA(hashes.SHA256()),) if self.curve else ()


@dataclass(frozen=True)
class Job:
    """Steps that a program repeats. The tables for signing and verifying are built once."""

    name: str
    steps: tuple[Step, ...]

    def suits(self, core: Configuration) -> bool:
        """Returns whether a core can take every step."""
        return all(step.suits(core) for step in self.steps)


def _job(name: str, *steps: Step) -> Job:
    return Job(name, steps)


JOBS = (
    _job("ECDH, P-256", Step("ecdh", "P-256")),
    _job("Sign, P-256", Step("sign", "P-256")),
    _job("Verify, P-256", Step("verify", "P-256")),
    _job("Verify, P-256, known key", Step("verify", "P-256", known=True)),
    _job(f"Verify {LONG:,} bytes, P-256", Step("verify", "P-256", LONG)),
    _job("X25519", Step("ecdh", "X25519")),
    _job("Sign, Ed25519", Step("sign", "Ed25519")),
    _job("Verify, Ed25519", Step("verify", "Ed25519")),
    _job("Verify, Ed25519, known key", Step("verify", "Ed25519", known=True)),
    _job(f"Sign {LONG:,} bytes, Ed25519", Step("sign", "Ed25519", LONG)),
    _job("Sign, secp256k1", Step("sign", "secp256k1")),
    _job("Sign, P-224", Step("sign", "P-224")),
    _job("ECDH, P-384", Step("ecdh", "P-384")),
    _job("Sign, P-521", Step("sign", "P-521")),
    _job("Verify, P-521", Step("verify", "P-521")),
    _job(f"Sign, {RSA}", Step("sign", RSA)),
    _job(f"Verify, {RSA}", Step("verify", RSA)),
    _job("Sign, P-256 and Ed25519 in turn", Step("sign", "P-256"), Step("sign", "Ed25519")),
    _job("Verify, P-256 and Ed25519 in turn", Step("verify", "P-256"), Step("verify", "Ed25519")),
    _job("ECDH, P-256 and P-384 in turn", Step("ecdh", "P-256"), Step("ecdh", "P-384")),
)
