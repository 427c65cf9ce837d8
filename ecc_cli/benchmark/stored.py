"""The published figures, which `figures.json` holds once for `fpmm presets` and the manual.

The file has the keys of `fpmm bench --json` that they need. `tools/update_figures.py` writes it.
"""

import json
from pathlib import Path
from typing import Any

PATH = Path(__file__).with_name("figures.json")
FORMAT = {"format": "fpmm figures", "version": 1}
SEEDS = 5
"""How many placements a clock rate is the median of, unless fewer are asked for."""
SEEDS_ELSEWHERE = 3
"""The same, for the published rates of other families than the ECP5."""
FAMILIES = ("ecp5", "xc7", "nexus", "ice40")

OPTION_SAMPLES = {
    "curve25519": ("hardened+curve25519", "x25519"),
    "rsa": ("fast+rsa", "RSA-2048 sign blinded"),
    "kummer": ("default+kummer", "cycles"),
    "sha2": ("default+sha2", "sha256"),
    "drbg": ("default+drbg", "random"),
    "keys": ("fast+keys", "stored_sign"),
    "wide": ("P-256+wide", "P-256"),
    "hardened": ("default+hardened", "P-256"),
}
"""For each option, the one core on which it is measured, and the operation that shows its speed."""


def load(path: Path = PATH) -> dict[str, Any]:
    """Returns the stored figures. Raises `ValueError` for a file of another format or version."""
    figures = json.loads(path.read_bytes())
    if not FORMAT.items() <= figures.items():
        raise ValueError(f"{path} is not version {FORMAT['version']} of the benchmark's figures")
    return figures


def cycle_counts(core: dict[str, Any]) -> dict[str, int]:
    """Returns the cycles in one core's figures: of k·P by curve, and of each other operation."""
    return core.get("cycles", {}) | core.get("operations", {})


def with_times(cores: dict[str, Any]) -> dict[str, Any]:
    """Returns the cores' figures, with `time_ms` added to each that has a clock on the ECP5."""
    timed = dict(cores)
    for name, core in cores.items():
        if clock := core.get("ecp5", {}).get("fmax_mhz"):
            times = {what: round(n / clock / 1000, 3) for what, n in cycle_counts(core).items()}
            timed[name] = core | {"time_ms": times}
    return timed
