"""The self-test: checks of a core against `cryptography`, for the commands that it has."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain

from ecc_core.abi.sets import CommandSet
from ecc_core.curves import Curve

from ...driver.accelerator import Accelerator
from ...driver.advice import built_for
from ...driver.session import RefusedError
from ...driver.transports.bus import DeviceError
from .operations import operation_checks
from .sets import set_checks
from .vault import hash_checks, store_checks


@dataclass(frozen=True)
class CheckResult:
    """How one check went: its `error`, or else the `cycles` of its last command, if it ran one."""

    name: str
    error: str | None
    cycles: int | None


def self_test(
    accelerator: Accelerator, sets: Iterable[CommandSet] = (), *, curve: Curve | None = None
) -> list[CheckResult]:
    """Checks the built-in commands that a core has, and the known answers of your own `sets`.

    It takes one free key slot at a time, and never locks one or touches a key that is stored.
    A core that is built for a custom curve cannot tell its numbers, so it needs that `curve`.
    """
    is_for_one = "one_curve" in accelerator.features
    only = (curve or accelerator.only_curve) if is_for_one else None
    if is_for_one and only is None:
        raise ValueError(f"{built_for(None)}, whose numbers it cannot tell: give that curve too")
    if curve is not None:
        accelerator.load_curve(curve)  # which names both, if it is not the core's
    from_sets = partial(set_checks, own=sets, curve=only)
    results, groups = [], (operation_checks, from_sets, hash_checks, store_checks)
    for check in chain.from_iterable(group(accelerator) for group in groups):
        if check.command is not None and not accelerator.supports(check.command):
            continue
        try:
            if (passed := check.passes()) is None:
                continue
            error = None if passed else "the answer is wrong"
        except (RefusedError, DeviceError) as failure:
            error = str(failure)
            accelerator.abort()  # if even this fails, the other checks are not worth waiting for
        cycles = accelerator.cycles if check.has_cycles and not error else None
        results.append(CheckResult(check.name, error, cycles))
    return results
