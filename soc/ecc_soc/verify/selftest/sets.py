"""The self-test's checks that come from the command sets' records."""

from collections.abc import Iterable, Iterator
from functools import partial

from ecc_core import Outcome
from ecc_core.abi.sets import CommandSet, KnownAnswer
from ecc_core.programs.catalog import SETS

from ...curve_id import AnyCurve
from ...driver.accelerator import Accelerator
from .check import Check, ends_in


def set_checks(
    device: Accelerator, own: Iterable[CommandSet], curve: AnyCurve | None
) -> Iterator[Check]:
    """Yields the known answers of each built-in set that the core announces, and of `own`.

    `curve` is the one that the core is built for, if any.
    """
    for each in (*(SETS[name] for name in SETS if name in device.features), *own):
        bits = device.max_bits if each.wide else device.curve_bits
        for answer in each.answers(bits, "hardened" in device.features, curve):
            name = answer.name[:1].upper() + answer.name[1:]
            yield Check(name, None, partial(_is_given, device, answer))


def _is_given(device: Accelerator, answer: KnownAnswer) -> bool:
    for run in answer.runs:
        command = partial(device.run, run.command, run.size, **run.operands)
        if run.outcome is not Outcome.SUCCESS:
            is_right = ends_in(run.outcome, command)
        else:
            is_right = run.results.items() <= command().items()
        if not is_right:
            return False
    return True
