"""The kinds of case in files of test vectors, and how each is checked on the core."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ecc_core.abi import Outcome
from ecc_core.commands import Command
from ecc_core.curves import Curve
from ecc_core.curves.named import find
from ecc_soc import Accelerator, RefusedError

from .files.messages import find_hash
from .files.vectors import Case
from .rsa_answers import is_rsa, rsa_run

Run = Callable[[Accelerator], str | None]
"""Returns what was wrong, or None."""


@dataclass(frozen=True)
class Check:
    """One case, ready to run on a core that takes `bits` bits."""

    name: str
    bits: int
    run: Run


class SkipError(Exception):
    """Why some cases cannot be run."""


def check_for(case: Case) -> Check:
    """Reads every number now, so that a bad file is refused before the core starts."""
    names = case.values.keys()
    if is_rsa(case):
        bits = case.number("n").bit_length()
        return Check(f"RSA-{bits}", bits, rsa_run(case, _hash_name(case.text("SHAAlg"))))
    if names & {"dIUT", "QCAVSx", "ZIUT"}:
        prepare = _shared_secret
    elif names <= {"k", "x", "y"}:
        prepare = _multiple
    elif "Msg" in names and names & {"Qx", "Qy", "R"}:
        prepare = _signing if names & {"d", "k"} else _verification
    else:
        raise SkipError("they are of no kind that is known")
    curve = find(case.section.partition(",")[0])
    if curve is None:
        raise SkipError(f"no prime curve is called {case.section.partition(',')[0]!a}")
    return Check(curve.name, curve.bits, prepare(case, curve))


def _pair(case: Case, prefix: str) -> tuple[int, int]:
    return case.number(f"{prefix}x"), case.number(f"{prefix}y")


def _hash_name(name: str) -> str:
    if known := find_hash(name):
        return known
    raise SkipError(f"no hash is called {name!a}")


def _digest(case: Case) -> bytes:
    return hashlib.new(_hash_name(case.section.partition(",")[2]), case.octets("Msg")).digest()


def _multiple(case: Case, curve: Curve) -> Run:
    scalar, point = case.number("k", 10), _pair(case, "")
    return lambda device: None if device.multiply(curve, scalar) == point else "k*G differs"


def _shared_secret(case: Case, curve: Curve) -> Run:
    key, public = case.number("dIUT"), _pair(case, "QIUT")
    peer, secret = _pair(case, "QCAVS"), case.number("ZIUT")

    def run(device: Accelerator) -> str | None:
        if device.multiply(curve, key) != public:
            return "the public key differs"
        if device.multiply(curve, key, peer).x != secret:
            return "the shared secret differs"
        return None

    return run


def _signing(case: Case, curve: Curve) -> Run:
    key, nonce, r, s = map(case.number, ("d", "k", "R", "S"))
    public, digest = _pair(case, "Q"), _digest(case)

    def run(device: Accelerator) -> str | None:
        if device.supports(Command.BUILD_TABLE):
            device.build_table(curve)
        if device.public_key(curve, key) != public:
            return "the public key differs"
        if device.ecdsa_sign(curve, key, digest, nonce=nonce) != (r, s):
            return "the signature differs"
        return None

    return run


def _verification(case: Case, curve: Curve) -> Run:
    verdict = case.text("Result")[:1].upper()
    if verdict not in ("P", "F"):
        raise case.malformed("Result", "P or F")
    signature = case.number("R"), case.number("S")
    accepts = partial(_accepts, curve, _pair(case, "Q"), _digest(case), signature)
    fault = "a valid signature was refused" if verdict == "P" else "a bad signature was accepted"
    return lambda device: None if accepts(device) == (verdict == "P") else fault


def _accepts(
    curve: Curve,
    public: tuple[int, int],
    digest: bytes,
    signature: tuple[int, int],
    device: Accelerator,
) -> bool:
    """These files count a bad public key as a signature that fails."""
    try:
        return curve.contains(public) and device.ecdsa_verify(curve, public, digest, signature)
    except RefusedError as error:
        if error.outcome is not Outcome.NOT_IN_SUBGROUP:
            raise
        return False
