"""The self-test's checks of the operations whose keys come from the host."""

from collections.abc import Iterator
from functools import partial

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa, utils, x25519

from ecc_core import Command, Outcome
from ecc_core.curves import P384, P521, Curve, Point

from ...driver.accelerator import Accelerator
from ...driver.protocols.rsa import RsaKey
from ...references import REFERENCES, first_taken
from .check import (
    DIGEST,
    ECDSA,
    MESSAGE,
    Check,
    ends_in,
    fixed_bytes,
    is_low_and_recoverable,
    is_signed,
)

_RSA_BITS = 1024  # quick on a simulated board


def operation_checks(device: Accelerator) -> Iterator[Check]:
    """Yields the checks of whole protocols. RSA comes between curves, to test the changeover."""
    first, larger = [], []
    if curve := first_taken(device):
        first = list(_weierstrass(device, curve, thorough=True))
        others = (each for each in (P384, P521) if each != curve and device.takes(each))
        larger = [_weierstrass(device, each, thorough=False) for each in others]
    for group in (first, _rsa(device), *larger, _curve25519(device)):
        yield from group


def _point(key: ec.EllipticCurvePrivateKey) -> Point:
    numbers = key.public_key().public_numbers()
    return Point(numbers.x, numbers.y)


def _weierstrass(device: Accelerator, curve: Curve, *, thorough: bool) -> Iterator[Check]:
    reference, name = REFERENCES[curve], curve.name
    scalar, other = (int.from_bytes(fixed_bytes(name, 80)) % curve.n for name in ("own", "peer"))
    own, peer = (ec.derive_private_key(number, reference) for number in (scalar, other))

    def agrees() -> bool:
        return device.ecdh(curve, scalar, _point(peer)) == own.exchange(
            ec.ECDH(), peer.public_key()
        )

    def refuses_point() -> bool:
        device.load_curve(curve)
        point = {"x": curve.gx, "y": curve.gy ^ 1}  # `multiply` would not pass it on to the core
        multiply = partial(device.run, Command.MULTIPLY, curve.bits, **point, key=scalar)
        return ends_in(Outcome.BAD_POINT, multiply)

    def derives() -> bool:
        return device.public_key(curve, scalar) == _point(own)

    def signs() -> bool:
        signature = utils.encode_dss_signature(*device.ecdsa_sign(curve, scalar, DIGEST))
        return is_signed(own.public_key(), signature)

    def verifies() -> bool:
        r, s = utils.decode_dss_signature(own.sign(MESSAGE, ECDSA))
        verdicts = [device.ecdsa_verify(curve, _point(own), DIGEST, (r, n)) for n in (s ^ 1, s)]
        return verdicts == [False, True]

    def signs_with_low_s() -> bool:
        """Signs with a nonce and with its negative, one of which would give a high s."""
        sign = partial(device.ecdsa_sign_recoverable, curve, scalar, DIGEST, low_s=True)
        return all(
            is_low_and_recoverable(curve, own, *sign(nonce=k)) for k in (other, curve.n - other)
        )

    def checks_curve() -> bool:
        device.check_curve(curve)
        cycles = device.cycles
        numbers = {name: getattr(curve, name) for name in Command.LOAD_CURVE.definition.inputs}
        load = partial(device.run, Command.LOAD_CURVE, curve.bits, **numbers | {"n": curve.p})
        refusal = Outcome.OTHER_CURVE if "one_curve" in device.features else Outcome.WRONG_ORDER
        is_refused, device.cycles = ends_in(refusal, load), cycles
        return is_refused

    def signs_by_table() -> bool:
        device.build_table(curve)
        return derives() and signs()

    def verifies_by_table() -> bool:
        device.build_table(curve, public_key=_point(own))
        return verifies()

    yield Check(f"{name} ECDH", Command.MULTIPLY, agrees)
    if thorough:  # the larger curves run the same microcode, and only test its widths
        yield Check(f"{name} refusal of a bad point", Command.MULTIPLY, refuses_point)
        yield Check(f"{name} public key", Command.PUBLIC_KEY, derives)
        yield Check(f"{name} ECDSA signing", Command.SIGN, signs)
        yield Check(f"{name} ECDSA verification", Command.VERIFY, verifies)
        yield Check(f"{name} low s and recovery id", Command.SIGN_RECOVERABLE, signs_with_low_s)
        yield Check(f"{name} check of the curve", Command.CHECK_CURVE, checks_curve)
        yield Check(f"{name} ECDSA signing by the table", Command.BUILD_TABLE, signs_by_table)
        yield Check(f"{name} ECDSA under a known key", Command.BUILD_KEY_TABLE, verifies_by_table)


def _curve25519(device: Accelerator) -> Iterator[Check]:
    secret = fixed_bytes("own", 32)
    peer = x25519.X25519PrivateKey.from_private_bytes(fixed_bytes("peer", 32)).public_key()
    signer = ed25519.Ed25519PrivateKey.from_private_bytes(secret)
    public, signature = signer.public_key().public_bytes_raw(), signer.sign(MESSAGE)

    def agrees() -> bool:
        expected = x25519.X25519PrivateKey.from_private_bytes(secret).exchange(peer)
        return device.x25519(secret, peer.public_bytes_raw()) == expected

    def signs() -> bool:
        return device.ed25519_sign(secret, MESSAGE) == signature

    def verifies() -> bool:
        verdicts = [device.ed25519_verify(public, text, signature) for text in (b"", MESSAGE)]
        return verdicts == [False, True]

    def derives() -> bool:
        return device.ed25519_public_key(secret) == public

    def verifies_by_table() -> bool:
        device.ed25519_build_table(public_key=public)
        return verifies()

    yield Check("X25519", Command.X25519, agrees)
    yield Check("Ed25519 public key", Command.ED25519_POINT, derives)
    yield Check("Ed25519 signing", Command.ED25519_SIGN, signs)
    yield Check("Ed25519 verification", Command.ED25519_VERIFY, verifies)
    yield Check("Ed25519 under a known key", Command.ED25519_KEY_TABLE, verifies_by_table)


def _rsa(device: Accelerator) -> Iterator[Check]:
    if device.max_bits < _RSA_BITS or not device.supports(Command.LOAD_MODULUS):
        return
    own = rsa.generate_private_key(65537, _RSA_BITS)
    parts, public = own.private_numbers(), own.public_key().public_numbers()
    key = RsaKey(public.n, public.e, parts.d, parts.p, parts.q, parts.dmp1, parts.dmq1, parts.iqmp)
    signature = own.sign(MESSAGE, padding.PKCS1v15(), hashes.SHA256())

    def powers() -> bool:
        base = int.from_bytes(DIGEST)
        return device.modexp(base, parts.d, key.n) == pow(base, parts.d, key.n)

    def powers_blinded() -> bool:
        modulus, base = parts.p, int.from_bytes(DIGEST)
        power = device.modexp(base, parts.dmp1, modulus, order=modulus - 1)
        return power == pow(base, parts.dmp1, modulus)

    def signs(key: RsaKey = key) -> bool:
        return device.rsa_sign(key, DIGEST) == signature

    def verifies() -> bool:
        verdicts = [device.rsa_verify(key, digest, signature) for digest in (bytes(32), DIGEST)]
        return verdicts == [False, True]

    yield Check(f"A modular power of {_RSA_BITS} bits", Command.MODEXP, powers)
    yield Check(f"RSA-{_RSA_BITS} signing", Command.RSA_SIGN_CRT, signs)
    whole = partial(signs, RsaKey(key.n, key.e, key.d))
    yield Check(f"RSA-{_RSA_BITS} signing without the CRT", Command.RSA_SIGN, whole)
    yield Check("A modular power with a blinded exponent", Command.MODEXP_BLINDED, powers_blinded)
    yield Check(f"RSA-{_RSA_BITS} verification", Command.MODEXP_PUBLIC, verifies)
