"""Gives each of several cores its own run of DSP blocks on an LFE5U-85F, and the RAMs below them.

Left free, the placer packs all the cores into the middle, and then tears each one apart when it
moves the multipliers to their rows.
"""

import re
from collections import defaultdict

from .flip_flops import Cell

# The part has 13 columns of blocks. In each band a column has four multipliers, and 12 rows below
# them four RAMs.
_COLUMNS: tuple[int, ...] = (4, 13, 22, 31, 40, 49, 58, 69, 78, 87, 96, 105, 114)
_TOP, _MIDDLE, _BOTTOM = 10, 34, 58
_MULTIPLIERS, _RAMS, _RAM_ROW = (0, 1, 4, 5), (1, 2), 12
_MOST_ENABLES = 4  # of the multipliers in one block
_CORE = re.compile(r"(?:^|\.)core(\d+)\.")
_REGISTER_FILE = re.compile(r"\.field_unit\.file\.")

Region = tuple[int, tuple[int, ...]]


def pin_cores(cells: dict[str, Cell]) -> None:
    """Pins the multipliers and register files of the submodules `core0`, `core1` and so on.

    It pins nothing if there are no such cores, or if they do not fit in whole columns.
    """
    multipliers, rams = _by_core(cells, "MULT18X18D"), _by_core(cells, "DP16KD", _REGISTER_FILE)
    if not multipliers:
        return
    regions = _ring(-(-max(map(len, multipliers.values())) // len(_MULTIPLIERS)), len(multipliers))
    if len(regions) < len(multipliers) or not all(map(_can_share_blocks, multipliers.values())):
        return
    for core, (row, columns) in zip(sorted(multipliers), regions, strict=False):
        dsp = [f"X{x + n}/Y{row}/MULT18_{n}" for x in columns for n in _MULTIPLIERS]
        ebr = [f"X{x + 2 * n}/Y{row + _RAM_ROW}/EBR{n}" for x in columns for n in _RAMS]
        for cell, bel in (
            *zip(multipliers[core], dsp, strict=False),
            *zip(rams[core], ebr, strict=False),
        ):
            cell["attributes"]["BEL"] = bel


def _by_core(
    cells: dict[str, Cell], kind: str, where: re.Pattern[str] = _CORE
) -> dict[int, list[Cell]]:
    """Returns each core's cells of one kind, in the order of the numbers in their names."""
    groups = defaultdict(list)
    for name in sorted(filter(lambda name: cells[name]["type"] == kind, cells), key=_numbers):
        if (core := _CORE.search(name)) and where.search(name):
            groups[int(core[1])].append(cells[name])
    return groups


def _numbers(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", name)]


def _can_share_blocks(multipliers: list[Cell]) -> bool:
    enables = [
        {net for n in range(4) for net in cell["connections"].get(f"CE{n}", ())}
        for cell in multipliers
    ]
    blocks = (enables[at : at + len(_MULTIPLIERS)] for at in range(0, len(enables), 4))
    return all(len(set().union(*block)) <= _MOST_ENABLES for block in blocks)


def _ring(width: int, cores: int) -> list[Region]:
    """Returns regions of `width` columns, each beside the one before, clockwise from the left."""
    across = len(_COLUMNS) // width
    if across < 2:
        return []
    starts = [-(-n * (len(_COLUMNS) - width) // (across - 1)) for n in range(across)]
    left, *inner, right = runs = [_COLUMNS[start : start + width] for start in starts]
    ring = [(_MIDDLE, left), *((_TOP, run) for run in runs), (_MIDDLE, right)]
    ring += [(_BOTTOM, run) for run in reversed(runs)]
    return ring + [(_MIDDLE, run) for run in inner] * (cores > len(ring))
