"""What the bus sees of a peripheral's cores: their sizes, slots and curves, taken together."""

from dataclasses import dataclass

from ..abi import Slot, slot_name
from ..abi.commands import Command
from ..abi.sets import CommandSet
from ..compiler.interface import find_slots
from .configuration import Configuration
from .one_curve import OneCurve

_LOADS = (Command.LOAD_CURVE, Command.LOAD_25519)


@dataclass(frozen=True)
class Outline:
    """The outline of one core, or of all those behind a queue.

    The fields mean what their namesakes in `Configuration` and `Microcode` do.
    """

    max_bits: int
    curve_limit: int
    command_sets: tuple[CommandSet, ...]
    fixed_curve: OneCurve | None
    keeps_both_curves: bool
    slots: int
    secret_slots: frozenset[int]
    result_slots: frozenset[int]
    erased_slots: frozenset[int]
    """The operand slots that every command erases, of secrets and of earlier results."""
    uses_entropy: bool


def outline(configuration: Configuration) -> Outline:
    """Returns the outline. Raises `ValueError` for cores whose programs cannot share a queue."""
    kinds, used = configuration.kinds, find_slots(configuration.definitions.values())
    codes = [kind.microcode for kind in kinds]
    secrets = frozenset().union(*(each.secret_slots for each in codes))
    results = frozenset().union(*(each.result_slots for each in codes))
    curves = {kind.fixed_curve for kind in kinds}
    keeps_both = configuration.keeps_both_curves
    if configuration.has_queue:
        for slot in secrets & {Slot.N, Slot.GY}:
            raise ValueError(f"A queue names a curve by {slot_name(slot)}, so that takes no secret")
        if sum(each.uses_entropy for each in codes) > 1:
            raise ValueError("Only one kind of core behind a queue can take random numbers")
        results -= used.inputs
        with_both = (kind for kind in kinds if all(map(kind.supports, _LOADS)))
        keeps_both = all(map(configuration.supports, _LOADS))
        keeps_both &= all(kind.keeps_both_curves for kind in with_both)
    return Outline(
        max_bits=max(kind.max_bits for kind in kinds),
        curve_limit=max(kind.curve_limit for kind in kinds),
        command_sets=tuple(dict.fromkeys(each for kind in kinds for each in kind.command_sets)),
        fixed_curve=curves.pop() if len(curves) == 1 else None,
        keeps_both_curves=keeps_both,
        slots=max(each.slots for each in codes),
        secret_slots=secrets,
        result_slots=results,
        erased_slots=secrets | used.outputs,
        uses_entropy=any(each.uses_entropy for each in codes),
    )
