"""The options that can follow a base's name, as in `fast+rsa`."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .. import multipliers
from ..abi import MAX_MODULUS_BITS
from .configuration import Configuration

KEY_SLOTS = 8
WIDE_ROWS = 2
MANY = "xN"
"""How the option for N cores is listed."""

_MANY = re.compile(r"x([0-9]{1,9})")
_DENSE_ROWS = 5  # from so many rows of DSP blocks, the usual cores crowd an LFE5U-85F


@dataclass(frozen=True)
class Option:
    """What an option is for, and a function that gives the parameters which it changes."""

    purpose: str
    changes: Callable[[Configuration], dict[str, Any]]


def _with_set(core: Configuration, name: str) -> dict[str, Any]:
    return {"sets": tuple(dict.fromkeys((*core.set_names, name)))}


def _rsa(core: Configuration) -> dict[str, Any]:
    """The curves keep their sizes, so that only RSA's registers grow."""
    changes = _with_set(core, "rsa")
    if "rsa" in core.set_names:
        return changes
    changes |= {"max_bits": MAX_MODULUS_BITS, "curve_bits": core.curve_limit}
    if core.multiplier is multipliers.single_slot_fpmm:
        changes["multiplier"] = multipliers.wide_fpmm
    return changes


OPTIONS = {
    "curve25519": Option("X25519 and Ed25519", lambda core: _with_set(core, "curve25519")),
    "rsa": Option("RSA and modular powers of up to 4096 bits, beside the curves", _rsa),
    "kummer": Option("The ladder on a Kummer surface", lambda core: _with_set(core, "kummer")),
    "sha2": Option("SHA-2 and HMAC in hardware", lambda _: {"sha2": True}),
    "drbg": Option(
        "A random generator, and sha2. It needs a noise source", lambda _: {"drbg": True}
    ),
    "keys": Option(
        f"A store for {KEY_SLOTS} keys that stay on the chip, and drbg",
        lambda _: {"key_slots": KEY_SLOTS},
    ),
    "wide": Option(
        "More DSP blocks for a core of one curve, which shorten each product",
        lambda _: {"rows": WIDE_ROWS},
    ),
    "hardened": Option(
        "Blinding, and two copies in lockstep. It has no tables, which could not be blinded",
        lambda core: {"hardened": True, "large_tables": False, "sets": core.set_names},
    ),
}


def with_options(core: Configuration, names: Iterable[str]) -> Configuration:
    """Returns the core with those options. Their order does not matter."""
    names = set(names)
    counts = {name: int(found[1]) for name in names if (found := _MANY.fullmatch(name))}
    for name in sorted(names - OPTIONS.keys() - counts.keys()):
        known = f"{', '.join(OPTIONS)}, or {MANY} with a number for N"
        raise ValueError(f"An option must be one of {known}, not {name!r}")
    if len(counts) > 1:
        raise ValueError(f"Give one number of cores, not {' and '.join(sorted(counts))}")
    for name in (name for name in OPTIONS if name in names):
        core = replace(core, **OPTIONS[name].changes(core))
    return behind_one_queue([replace(core, cores=counts.popitem()[1])]) if counts else core


def behind_one_queue(groups: Sequence[Configuration]) -> Configuration:
    """Returns the peripheral that has all those cores. Many cores for one curve become `dense`."""
    first, *others = parts = [part for group in groups for part in (group, *group.beside)]
    is_crowded = sum(part.rows * (part.cores or 1) for part in parts) >= _DENSE_ROWS

    def placed(part: Configuration, **changes: Any) -> Configuration:
        return replace(part, dense=part.dense or (is_crowded and bool(part.curve)), **changes)

    beside = tuple(placed(part, beside=(), sha2=False) for part in others)
    sha2 = any(part.sha2 for part in parts)
    return placed(first, cores=first.cores or 1, beside=beside, sha2=sha2)
