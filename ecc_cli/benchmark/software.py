"""The same operations in software: `openssl speed`, on one CPU core of this machine."""

import logging
import shutil
import subprocess
from typing import Any

_TESTS = ("ecdhp256", "ecdhp521", "ecdhx25519", "ecdsap256", "ed25519", "rsa2048")
# By a line's kind and its key's bits: the names of the rates that it has.
_RATES = {
    ("+F5", "256"): ("mul_ms",),
    ("+F5", "521"): ("p521_ms",),
    ("+F4", "256"): ("sign_ms", "verify_ms"),
    ("+F5", "253"): ("x25519_ms",),
    ("+F6", "253"): (None, "ed25519_sign_ms", "ed25519_verify_ms"),
    ("+F2", "2048"): ("rsa2048_sign_ms",),
}
_log = logging.getLogger(__name__)


def measure() -> dict[str, Any]:
    """Returns OpenSSL's times for the headline's operations. Without OpenSSL, it only warns."""
    if shutil.which("openssl") is None:
        _log.warning("Warning: there is no openssl, so there are no times for software")
        return {}
    version, speed = (
        subprocess.run(["openssl", *words], capture_output=True, text=True, check=False).stdout
        for words in (["version"], ["speed", "-mr", "-seconds", "1", *_TESTS])
    )
    if not (times := parse(speed)):
        _log.warning("Warning: `openssl speed` gave no times")
        return {}
    return {"version": " ".join(version.split()[:2]), "depends_on_machine": True, **times}


def parse(output: str) -> dict[str, float]:
    """Returns the milliseconds of each operation, from the output of `openssl speed -mr`."""
    rows = (line.split(":") for line in output.splitlines() if line.startswith("+F"))
    return {
        name: round(1000 / float(rate), 4)
        for kind, _, bits, *rates in rows
        for name, rate in zip(_RATES.get((kind, bits), ()), rates, strict=False)
        if name
    }
