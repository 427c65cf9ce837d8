"""`--curve`: a curve's name, or a file."""

import os
from pathlib import Path

from ecc_core.curves import Curve, by_name
from ecc_core.curves.named import find
from ecc_soc.keys import load_curve

NAMES_25519 = ("x25519", "ed25519")


def find_curve(name: str) -> Curve:
    """Returns the curve that `--curve` means."""
    path = curve_file(name)
    return by_name(name) if path is None else load_curve(path)


def curve_file(name: str) -> Path | None:
    """Returns the file that `--curve` means, if any. A name wins; ./NAME is the file."""
    if not name or find(name) or name.lower() in NAMES_25519:
        return None
    return Path(name) if os.path.exists(name) or Path(name).suffix or os.sep in name else None
