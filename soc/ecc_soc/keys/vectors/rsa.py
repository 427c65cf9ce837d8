"""Checks NIST's vectors for RSA with PKCS#1 v1.5, where a key serves the cases below it."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ...driver.accelerator import Accelerator
from ...driver.rsa import RsaKey
from .cases import Case

_OWN_NAMES = {"SHAAlg", "Msg", "S"}
_KEY_NAMES = {"n", "e", "d"}


def is_rsa(case: Case) -> bool:
    """Returns whether a case is an RSA signature."""
    return "SHAAlg" in case.values and case.values.keys() <= _OWN_NAMES | _KEY_NAMES


def with_keys(cases: Iterable[Case]) -> Iterator[Case]:
    """Gives each case its key. Only the first of a size and a hash gets d, and so is signed."""
    key, signed = {}, set()
    for case in cases:
        if is_rsa(case):
            if "n" in case.values:
                key = {name: case.values[name] for name in _KEY_NAMES & case.values.keys()}
            values, kind = key | case.values, (case.section, case.values["SHAAlg"])
            if kind in signed:
                values.pop("d", None)
            signed.add(kind)
            case = replace(case, values=values)
        yield case


def rsa_run(case: Case, hash_name: str) -> Callable[[Accelerator], str | None]:
    """Returns the function that runs an RSA case, and says what was wrong if anything was."""
    d = case.number("d") if "d" in case.values else None
    key, signature = RsaKey(case.number("n"), case.number("e"), d), case.octets("S")
    digest = hashlib.new(hash_name, case.octets("Msg")).digest()

    def run(device: Accelerator) -> str | None:
        if not device.rsa_verify(key, digest, signature, hash_name=hash_name):
            return "a valid signature was refused"
        if d is not None and device.rsa_sign(key, digest, hash_name=hash_name) != signature:
            return "the signature differs"
        return None

    return run
