"""The times that the README leads with: of `fast`, and of the cores for one curve."""

from typing import Any

FAST, FAST_RSA, BASELINE, WIDE = "fast", "fast-rsa", "baseline", "P-256+wide"

ELSEWHERE = {"xc7": ("xc7", "default", "P-256"), "nexus": (FAST, "P-256"), "ice40": ("small",)}
"""The cores whose clock rates are published for each family besides the ECP5."""

# Each key's label, its core, and its entry in that core's `time_ms`.
TIMES = {
    "mul_ms": ("k*P or ECDH, P-256", FAST, "P-256"),
    "p384_ms": ("k*P on P-384", FAST, "P-384"),
    "p521_ms": ("k*P on P-521", FAST, "P-521"),
    "sign_ms": ("ECDSA P-256 signing, with the table", FAST, "sign"),
    "verify_ms": ("ECDSA P-256 verifying, with the table", FAST, "verify_with_table"),
    "verify_without_table_ms": ("ECDSA P-256 verifying, no table", FAST, "verify"),
    "verify_known_ms": ("ECDSA P-256 verifying, known key", FAST, "verify_known"),
    "x25519_ms": ("X25519", FAST, "x25519"),
    "ed25519_sign_ms": ("Ed25519 signing, with the table", FAST, "ed25519_sign"),
    "ed25519_verify_ms": ("Ed25519 verifying", FAST, "ed25519_verify"),
    "ed25519_verify_known_ms": ("Ed25519 verifying, known key", FAST, "ed25519_verify_known"),
    "rsa2048_sign_ms": (f"RSA-2048 signing, on {FAST_RSA}", FAST_RSA, "RSA-2048 sign"),
}

ONE_CURVE = {
    **{key: "P-256" for key, (label, *_) in TIMES.items() if "P-256" in label},
    **{key: "Curve25519" for key in TIMES if "25519" in key},
    "p384_ms": "P-384",
}
"""The core that is built for an operation's curve, by the operation's key in `TIMES`."""


def headline(cores: dict[str, Any]) -> dict[str, float | None]:
    """Returns `fast`'s clock rate and the milliseconds of `TIMES`, or None where unrouted.

    Those of the cores of `ONE_CURVE` have keys that start with "one_curve_".
    """

    def time(core: str, key: str) -> float | None:
        return cores.get(core, {}).get("time_ms", {}).get(TIMES[key][2])

    return {
        "mhz": cores.get(FAST, {}).get("ecp5", {}).get("fmax_mhz"),
        **{key: time(core, key) for key, (_, core, _) in TIMES.items()},
        **{f"one_curve_{key}": time(core, key) for key, core in ONE_CURVE.items()},
    }
