"""Turns a key file and a signature file into what the boot ROM takes."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import ecc_soc
from ecc_soc.keys import EcKey, Ed25519Key
from ecc_soc.keys.digests import DEFAULT_HASH, find_hash
from ecc_soc.keys.schemes.ecdsa import decode_ecdsa
from ecc_soc.riscv import BootKey
from ecc_soc.riscv.key import DIGEST_BYTES
from ecc_soc.riscv.layout import MAX_VERSION

from . import options


def add_options(parser: ArgumentParser, *, required: bool) -> None:
    """Adds the boot ROM's `--key`, `--hash` and `--min-version`, and `--passphrase-file`."""
    parser.add_argument(
        "--key",
        required=required,
        type=Path,
        metavar="FILE",
        help="the ECDSA or Ed25519 public key that the boot ROM trusts",
    )
    parser.add_argument(
        "--hash",
        type=lambda name: find_hash(name) or name,
        choices=DIGEST_BYTES,
        help="the boot ROM's hash for ECDSA (default: sha256)",
    )
    parser.add_argument(
        "--min-version",
        type=options.integer_from(0, MAX_VERSION),
        default=0,
        metavar="N",
        help="the boot ROM refuses an image whose stamped version is lower (default: 0)",
    )
    options.add_passphrase(parser)


def read_signing_key(arguments: Namespace) -> EcKey | Ed25519Key:
    """Reads `--key`, and refuses one that the boot ROM cannot use."""
    key = arguments.passphrase.load_key(arguments.key, private=False)
    if not isinstance(key, EcKey | Ed25519Key):
        raise ValueError(f"The boot ROM takes ECDSA and Ed25519 keys, not {key.name}")
    if isinstance(key, Ed25519Key) and arguments.hash not in (None, "sha512"):
        raise ValueError("Ed25519 has its own hash, so it takes no --hash")
    return key


def boot_key(key: EcKey | Ed25519Key, hash_name: str | None) -> BootKey:
    """Returns the key for the ROM. If its file has no public part, a simulated core derives it."""
    if isinstance(key, Ed25519Key):
        public = key.public
        if public is None:
            with ecc_soc.simulate() as device:
                public = device.ed25519_public_key(key.private or b"")
        return BootKey.ed25519(public)
    point = key.point
    if point is None:
        with ecc_soc.simulate() as device:
            point = device.public_key(key.curve, key.scalar or 0)
    return BootKey.ecdsa(key.curve, point, hash_name or DEFAULT_HASH)


def rom_signature(key: EcKey | Ed25519Key, encoded: bytes, size: int) -> bytes:
    """Returns a signature as two halves of `size` bytes, or no bytes if it is malformed."""
    if isinstance(key, Ed25519Key):
        return encoded if len(encoded) == 2 * size else b""
    pair = decode_ecdsa(key.curve, encoded, None)
    if pair is None or not all(0 <= half < 1 << 8 * size for half in pair):
        return b""
    return b"".join(half.to_bytes(size, "big") for half in pair)
