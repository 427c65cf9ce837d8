"""The kinds of case in files of test vectors, and how each is checked on the core."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass

from ecc_core.abi import MIN_BITS, Outcome
from ecc_core.abi.commands import Command
from ecc_core.curves import Curve
from ecc_core.curves.named import find

from ...driver.accelerator import Accelerator
from ...driver.advice import other_curve, presets_with
from ...driver.session import RefusedError
from .cases import Case, SkipError
from .rsa import is_rsa, rsa_run

Run = Callable[[Accelerator], str | None]
"""Returns what was wrong, or None."""

_COUNTERS = {"COUNT", "N"}
_BINARY_CURVE = re.compile(r"[KB]-\d{3}|sect\d{3}[kr]\d", re.IGNORECASE)


@dataclass(frozen=True)
class Need:
    """What a test vector needs: a command, on the curve or modulus `name` of `bits` bits."""

    name: str
    bits: int
    command: Command
    curve: Curve | None = None

    def unmet(self, device: Accelerator) -> str | None:
        """Returns why a core cannot run test vectors with this need, or None if the core can."""
        limit = device.max_bits if self.command == Command.MODEXP_PUBLIC else device.curve_bits
        if self.curve and "one_curve" in device.features and not device.takes(self.curve):
            return other_curve(device.only_curve, self.curve)
        if not device.supports(self.command):
            reason = f"this core has no command {self.command.name}"
        elif self.bits > limit:
            reason = f"{self.name} is too large for this core"
        else:
            return None
        return f"{reason}: {presets_with(self.command, self.bits)}"


@dataclass(frozen=True)
class Check:
    """One test vector, prepared: what a core must have to run it, and the function that does."""

    need: Need
    run: Run


def check_for(case: Case) -> Check:
    """Returns the `Check` that runs a test vector. A malformed number raises `ValueError` here."""
    names = case.values.keys() - _COUNTERS
    _skip_other_algorithms(case)
    if _is_request(case):
        raise SkipError("they are from a request file, which has no answers")
    if is_rsa(case):
        bits = case.number("n").bit_length()
        return Check(Need(f"RSA-{bits}", bits, Command.MODEXP_PUBLIC), rsa_run(case))
    if names & {"dIUT", "QCAVSx", "ZIUT"}:
        prepare, command = _shared_secret, Command.MULTIPLY
    elif names <= {"k", "x", "y"}:
        prepare, command = _multiple, Command.MULTIPLY
    elif "Msg" in names and names & {"Qx", "Qy", "R"}:
        signs = names & {"d", "k"}
        prepare, command = (_signing, Command.SIGN) if signs else (_verification, Command.VERIFY)
    elif names & {"Qx", "Qy"} and names <= {"d", "Qx", "Qy"}:
        prepare, command = _key_pair, Command.MULTIPLY
    elif names & {"Qx", "Qy"} and names <= {"Qx", "Qy", "Result"}:
        prepare, command = _validation, Command.MULTIPLY
    else:
        raise SkipError("they are of no kind that is known")
    curve = _curve(case)
    return Check(Need(curve.name, curve.bits, command, curve), prepare(case, curve))


def _skip_other_algorithms(case: Case) -> None:
    """Raises `SkipError` for a case of DSA, or of an RSA test other than signatures."""
    if is_rsa(case) or not case.section.lower().startswith(("mod", "table for m-r")):
        return
    if "L=" in case.section or case.values.keys() & {"P", "G", "X", "Y", "Msg", "N"}:
        raise SkipError("they are for DSA, which is not offered")
    if case.is_titled("RSASP|RSADP"):
        raise SkipError("they test RSA's bare primitives, and only its signatures are run")
    if case.is_titled("KeyGen"):
        raise SkipError("they test the generation of RSA keys, which is not offered")


def _is_request(case: Case) -> bool:
    """Returns whether a case is from a request file, which has questions but no answers.

    A request for verdicts has the same names as a file of generated signatures. NIST's SigGen.txt
    is titled SigVer by mistake, and is known by its nonces.
    """
    names = case.values.keys() - _COUNTERS
    unanswered = not names & {"Result", "k"} and case.is_titled("SigVer|PKV")
    questions = (set(), {"Msg"}, {"SHAAlg", "Msg"}, {"QCAVSx", "QCAVSy"})
    return unanswered or names in questions or "?" in case.values.values()


def _curve(case: Case) -> Curve:
    name = case.section.partition(",")[0].strip()
    if curve := find(name):
        return curve
    if _BINARY_CURVE.fullmatch(name):
        raise SkipError(f"{name} is a binary curve, and only prime curves are offered")
    raise SkipError(f"no prime curve is called {name!a}")


def _pair(case: Case, prefix: str) -> tuple[int, int]:
    return case.number(f"{prefix}x"), case.number(f"{prefix}y")


def _digests(case: Case) -> list[bytes]:
    """Returns a case's digest, or two candidates if its `Msg` may itself be the digest.

    A heading with no hash is from FIPS 186-2, which has only SHA-1.
    """
    message = case.octets("Msg")
    if case.is_titled("Component"):
        return [message]
    hashed = hashlib.new(
        case.hash_name(case.section.partition(",")[2] or "SHA-1"), message
    ).digest()
    return [hashed, message] if len(message) == len(hashed) and not case.title else [hashed]


def _key_pair(case: Case, curve: Curve) -> Run:
    key, public = case.number("d"), _pair(case, "Q")
    fault = "the public key differs"
    return lambda device: None if device.multiply(curve, key) == public else fault


def _validation(case: Case, curve: Curve) -> Run:
    (x, y), is_valid, size = _pair(case, "Q"), case.is_valid(), max(MIN_BITS, curve.bits)

    def accepts(device: Accelerator) -> bool:
        """Runs the bare MULTIPLY, since `multiply` would keep a bad point from the core."""
        if max(x, y) >> size:
            return False  # no operand slot could hold it
        device.load_curve(curve)
        return _unless_refused(lambda: bool(device.run(Command.MULTIPLY, size, x=x, y=y, key=1)))

    fault = "a valid public key was refused" if is_valid else "a bad public key was accepted"
    return lambda device: None if accepts(device) == is_valid else fault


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
    public, digests = _pair(case, "Q"), _digests(case)

    def run(device: Accelerator) -> str | None:
        if device.supports(Command.BUILD_TABLE):
            device.build_table(curve)
        if device.public_key(curve, key) != public:
            return "the public key differs"
        if (r, s) not in (device.ecdsa_sign(curve, key, each, nonce=nonce) for each in digests):
            return "the signature differs"
        return None

    return run


def _verification(case: Case, curve: Curve) -> Run:
    is_valid, public, digests = case.is_valid(), _pair(case, "Q"), _digests(case)
    signature = case.number("R"), case.number("S")

    def accepts(device: Accelerator) -> bool:
        """Verifies the signature. NIST's files count a bad public key as a bad signature."""
        verdicts = (device.ecdsa_verify(curve, public, each, signature) for each in digests)
        return curve.contains(public) and _unless_refused(lambda: any(verdicts))

    fault = "a valid signature was refused" if is_valid else "a bad signature was accepted"
    return lambda device: None if accepts(device) == is_valid else fault


def _unless_refused(verdict: Callable[[], bool]) -> bool:
    """Returns what `verdict` returns, or False if the core refuses the public key."""
    try:
        return verdict()
    except RefusedError as error:
        if error.outcome not in (Outcome.BAD_POINT, Outcome.NOT_IN_SUBGROUP):
            raise
        return False
