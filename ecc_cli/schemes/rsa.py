"""RSA, with PKCS#1 v1.5 or PSS."""

from argparse import ArgumentParser, Namespace
from typing import BinaryIO

from ecc_core import Command
from ecc_soc import Pss
from ecc_soc.driver.rsa import check_key, signature_bytes

from .. import options
from ..files.cores import find_core
from ..files.kinds import MAX_RSA_BITS, RsaKey
from ..files.messages import DEFAULT_HASH, digest_of, find_hash
from .report import Report, Verdict, malformed

PRESET = "rsa"
_OWN_OPTIONS = ("padding", "salt_bytes", "blind")


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--padding",
        type=str.lower,
        choices=("pkcs1", "pss"),
        help="of an RSA signature (default: sign with PKCS#1 v1.5, and verify either)",
    )
    parser.add_argument(
        "--salt-bytes",
        type=options.integer_from(0, MAX_RSA_BITS // 8),
        metavar="N",
        help="PSS's salt (default: sign with the digest's length, and verify any)",
    )


def refuse_options(arguments: Namespace) -> None:
    """For a key that is not RSA's."""
    for name in _OWN_OPTIONS:
        if getattr(arguments, name, None) is not None:
            raise ValueError(f"--{name.replace('_', '-')} is only for RSA keys: leave it out")


def choose_core(arguments: Namespace) -> None:
    """The preset `rsa` takes the place of `default`."""
    if arguments.core.name == "default":
        arguments.core = find_core(PRESET)
    if Command.MODEXP not in arguments.core.configuration.microcode.commands:
        raise ValueError(f"The {arguments.core.name} core has no modular powers: leave out --core")


def sign(arguments: Namespace, key: RsaKey, message: BinaryIO) -> tuple[bytes, Report]:
    report, (pss, *_) = _checked(arguments, key)
    _check_private(key)
    digest, blind = digest_of(message, report["hash"]), bool(arguments.blind)
    with options.accelerator(arguments) as device:
        signature = device.rsa_sign(key, digest, hash_name=report["hash"], pss=pss, blind=blind)
    report |= {"padding": _name(pss)} | options.cycle_counts(device) | {"table_cycles": 0}
    return signature, report


def verify(arguments: Namespace, key: RsaKey, message: BinaryIO, signature: bytes) -> Verdict:
    report, paddings = _checked(arguments, key)
    if len(signature) != signature_bytes(key):
        return malformed(report, f"it has {len(signature)} bytes, not {signature_bytes(key)}")
    if int.from_bytes(signature) >= key.n:
        return malformed(report, "it is not below the modulus")
    digest = digest_of(message, report["hash"])
    with options.accelerator(arguments) as device:
        for pss in paddings:
            if device.rsa_verify(key, digest, signature, hash_name=report["hash"], pss=pss):
                report |= {"padding": _name(pss)}
                return Verdict(True, report | options.cycle_counts(device))
    return Verdict(False, report | options.cycle_counts(device))


def _name(pss: Pss | None) -> str:
    return "pss" if pss else "pkcs1"


def _checked(arguments: Namespace, key: RsaKey) -> tuple[Report, list[Pss | None]]:
    """The report's start, and the paddings that are allowed, with the default first."""
    if arguments.format == "der":
        raise ValueError("An RSA signature has no DER form: leave out --format")
    choose_core(arguments)
    check_key(key, options.max_bits(arguments))
    hash_name, pss = arguments.hash, Pss(salt_bytes=arguments.salt_bytes)
    if key.pss_limits:
        hash_name, pss = _within_limits(key, hash_name, pss)
    needs_pss = key.pss_only or pss.salt_bytes is not None
    if arguments.padding == "pkcs1" and needs_pss:
        cause = "This key" if key.pss_only else "--salt-bytes"
        raise ValueError(f"{cause} is only for PSS: leave out --padding pkcs1")
    paddings = {"pkcs1": [None], "pss": [pss], None: [pss] if needs_pss else [None, pss]}
    report = {"algorithm": "RSA", "bits": key.n.bit_length(), "hash": hash_name or DEFAULT_HASH}
    return report, paddings[arguments.padding]


def _within_limits(key: RsaKey, hash_name: str | None, pss: Pss) -> tuple[str, Pss]:
    """An RSASSA-PSS key may name its two hashes and its salt's length."""
    assert key.pss_limits is not None
    mask, length = key.pss_limits["mask_gen_algorithm"], key.pss_limits["salt_length"]
    own = find_hash(key.pss_limits["hash_algorithm"]["algorithm"])
    mask_hash = mask["algorithm"] == "mgf1" and find_hash(mask["parameters"]["algorithm"])
    if not own or not mask_hash:
        raise ValueError("This key's PSS parameters name a hash or a mask that is not supported")
    if hash_name not in (None, own):
        raise ValueError(f"This key is only for {own}: leave out --hash")
    if pss.salt_bytes is not None and pss.salt_bytes < length:
        raise ValueError(f"This key needs a salt of at least {length} bytes")
    return own, Pss(salt_bytes=pss.salt_bytes or length, mask_hash=mask_hash)


def _check_private(key: RsaKey) -> None:
    """The core would refuse to release the signature, but could not say why."""
    if key.p and key.q and key.dp and key.dq and key.q_inverse:
        pairs = ((key.e * key.dp, key.p - 1), (key.e * key.dq, key.q - 1))
        if any((a - 1) % b for a, b in (*pairs, (key.q * key.q_inverse, key.p))):
            raise ValueError("The RSA key is damaged: its private numbers do not agree")
