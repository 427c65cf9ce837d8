"""ECDSA."""

import logging
from argparse import Namespace
from typing import BinaryIO

from ecc_core.commands import Command
from ecc_soc.driver.weierstrass import check_size

from .. import options
from ..files.kinds import EcKey
from ..files.messages import DEFAULT_HASH, digest_of
from ..files.signatures import decode_ecdsa, encode_ecdsa
from .report import Report, Verdict, malformed

_FORMS = {"der": "strict DER", "raw": "r and s, each as wide as the order"}
_log = logging.getLogger(__name__)


def sign(arguments: Namespace, key: EcKey, message: BinaryIO) -> tuple[bytes, Report]:
    curve, report = key.curve, _checked(arguments, key)
    digest = digest_of(message, report["hash"])
    assert key.scalar is not None
    with options.accelerator(arguments) as device:
        if device.supports(Command.BUILD_TABLE):
            device.build_table(curve)
        signature = device.ecdsa_sign(curve, key.scalar, digest, hash_name=report["hash"])
    report |= options.cycle_counts(device) | {"table_cycles": device.table_cycles}
    return encode_ecdsa(curve, signature, arguments.format or "der"), report


def verify(arguments: Namespace, key: EcKey, message: BinaryIO, signature: bytes) -> Verdict:
    curve, report = key.curve, _checked(arguments, key)
    pair = decode_ecdsa(curve, signature, arguments.format)
    if pair is None:
        wanted = _FORMS.get(arguments.format) or ", nor ".join(_FORMS.values())
        return malformed(report, f"it is not {wanted}")
    digest = digest_of(message, report["hash"])
    with options.accelerator(arguments) as device:
        point = key.point or device.public_key(curve, key.scalar or 0)
        valid = device.ecdsa_verify(curve, point, digest, pair)
    return Verdict(valid, report | options.cycle_counts(device))


def _checked(arguments: Namespace, key: EcKey) -> Report:
    check_size(key.curve, options.max_bits(arguments))
    if key.name == "SM2":
        _log.warning("Warning: this is ECDSA. With such a key, OpenSSL 3 uses SM2's own signatures")
    return {"algorithm": "ECDSA", "curve": key.name, "hash": arguments.hash or DEFAULT_HASH}
