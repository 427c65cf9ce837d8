"""The rules on which cores can stand behind one job queue."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..abi.commands import Definition
from ..abi.jobs import JOB_COMMANDS, MAX_CORES, MAX_FIXED_CURVES, curve_name
from ..curves import Curve

_UNSOUND = {
    "key_slots": "a key store: its rules hold for one core, and jobs would go round them",
    "drbg": "a random generator: it must see every command, and jobs would go round it",
    "hardened": "hardened cores: a fault in the queue could change a result after both copies "
    "of a core had agreed on it",
}


def check(cores: Sequence[Any]) -> None:
    """Raises `ValueError` unless these configurations, one for each core, can share a queue."""
    if len(cores) > MAX_CORES:
        raise ValueError(f"A queue takes at most {MAX_CORES} cores, not {len(cores)}")
    for name, reason in _UNSOUND.items():
        if any(getattr(core, name) for core in cores):
            raise ValueError(f"A queue cannot have {reason}")
    if not any(core.supports(command) for core in cores for command in JOB_COMMANDS):
        raise ValueError("A queue's jobs are on curves, so it needs a core that has curves")
    curves = {core.curve for core in cores if isinstance(core.curve, Curve)}
    if len(curves) > MAX_FIXED_CURVES:
        raise ValueError(f"A queue's cores can be built for {MAX_FIXED_CURVES} curves at most")
    if len({curve_name(curve.n, curve.gy) for curve in curves} - {0}) < len(curves):
        raise ValueError("A queue tells curves apart by n XOR gy, whose low words must differ")


def merged(by_core: Iterable[Mapping[int, Definition]]) -> dict[int, Definition]:
    """Returns all the cores' commands. Raises `ValueError` if a code has two meanings."""
    commands: dict[int, Definition] = {}
    for code, record in (item for each in by_core for item in each.items()):
        if vars(commands.setdefault(code, record)) != vars(record):
            raise ValueError(f"The command {code} must be the same on every core that has it")
    return commands
