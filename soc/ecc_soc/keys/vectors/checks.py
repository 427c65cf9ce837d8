"""The kinds of case in files of test vectors, and how each is checked on the core."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ecc_core.abi import Outcome
from ecc_core.commands import Command
from ecc_core.curves import Curve
from ecc_core.curves.named import find

from ...driver.accelerator import Accelerator
from ...driver.session import RefusedError
from ..digests import find_hash
from .cases import Case
from .rsa import is_rsa, rsa_run

Run = Callable[[Accelerator], str | None]
"""Returns what was wrong, or None."""


@dataclass(frozen=True)
class Need:
    """What a case asks of a core: a command, on the curve or modulus `name`, of `bits` bits."""

    name: str
    bits: int
    command: Command

    def unmet(self, device: Accelerator) -> str | None:
        """Returns why this core cannot run such a case, or None if it can."""
        if not device.supports(self.command):
            return f"this core has no command {self.command.name}"
        limit = device.max_bits if self.command == Command.MODEXP_PUBLIC else device.curve_bits
        return f"{self.name} is too large for this core" if self.bits > limit else None


@dataclass(frozen=True)
class Check:
    """One case, ready to run on a core that meets its need."""

    need: Need
    run: Run


class SkipError(Exception):
    """A case that no core can run. The message says why."""


def check_for(case: Case) -> Check:
    """Returns the check of a case. It reads every number, so a malformed one is refused here."""
    names = case.values.keys()
    if is_rsa(case):
        bits = case.number("n").bit_length()
        need = Need(f"RSA-{bits}", bits, Command.MODEXP_PUBLIC)
        return Check(need, rsa_run(case, _hash_name(case.text("SHAAlg"))))
    if names & {"dIUT", "QCAVSx", "ZIUT"}:
        prepare, command = _shared_secret, Command.MULTIPLY
    elif names <= {"k", "x", "y"}:
        prepare, command = _multiple, Command.MULTIPLY
    elif "Msg" in names and names & {"Qx", "Qy", "R"}:
        signs = names & {"d", "k"}
        prepare, command = (_signing, Command.SIGN) if signs else (_verification, Command.VERIFY)
    else:
        raise SkipError("they are of no kind that is known")
    curve = find(case.section.partition(",")[0])
    if curve is None:
        raise SkipError(f"no prime curve is called {case.section.partition(',')[0]!a}")
    return Check(Need(curve.name, curve.bits, command), prepare(case, curve))


def _pair(case: Case, prefix: str) -> tuple[int, int]:
    return case.number(f"{prefix}x"), case.number(f"{prefix}y")


def _hash_name(name: str) -> str:
    if known := find_hash(name):
        return known
    raise SkipError(f"no hash is called {name[:40]!a}")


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
