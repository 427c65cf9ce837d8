"""The steps of the second back end, as the assembler calls them."""

from collections.abc import Sequence

from ..graph import FIELD_BANK, Assignment, Block
from ..paths import Paths
from .lowering import lower
from .partition import find_constants, partition
from .scalars import use_inverter


def split_units(paths: Paths, blocks: Sequence[Block], one: Assignment | None) -> None:
    """Rewrites the blocks for the field unit and the inverter.

    `one` is the field unit's variable that holds 1, or None if the program has no `FixedField`.
    """
    if one is not None:
        constants = find_constants(blocks)
        in_field = partition(blocks, constants)
        for variable in (each for each in in_field if isinstance(each, Assignment)):
            variable.multiplier = FIELD_BANK
        for block in blocks:
            lower(block, in_field, constants, one)
    use_inverter(paths)
