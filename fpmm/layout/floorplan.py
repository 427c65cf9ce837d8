"""Gives each of several cores its own run of DSP blocks on an LFE5U-85F, and the nearest RAMs.

Left free, the placer packs all the cores into the middle, and then tears each one apart when it
moves the multipliers to their rows. The last RAMs then land wherever a site is left.
"""

import re
from collections import defaultdict
from itertools import zip_longest
from statistics import mean

from .flip_flops import Cell

# The part has 13 columns of blocks. In each of their rows a column has four multipliers or RAMs.
_COLUMNS: tuple[int, ...] = (4, 13, 22, 31, 40, 49, 58, 69, 78, 87, 96, 105, 114)
_TOP, _MIDDLE, _BOTTOM = 10, 34, 58
_RAM_ROWS, _RAMS_BELOW = (22, 46, 70, 82), 12
_MULTIPLIERS, _RAMS, _CENTRAL_RAMS = (0, 1, 4, 5), range(4), (1, 2)
_MOST_ENABLES = 4  # of the multipliers in one block
_SCARCE = 0.85  # the share of RAMs from which the static placer never finds the sites that are left
_SHARED, _CENTRE = -1, (46, (58,))  # the number and the region of what belongs to no core
_CORE = re.compile(r"(?:^|\.)core(\d+)\.")
_REGISTER_FILE = ".field_unit.file."  # whose RAMs lie in the order of the multipliers

Region = tuple[int, tuple[int, ...]]
"""A row of multipliers, and some of the columns."""
Site = tuple[int, int, int]
"""A RAM's row and column, and its number in that column."""


def pin_cores(cells: dict[str, Cell]) -> bool:
    """Pins the multipliers and the RAMs of the submodules `core0`, `core1` and so on.

    Returns False, and pins nothing, unless there are several and they fit in whole columns.
    """
    multipliers, rams = _by_core(cells, "MULT18X18D"), _by_core(cells, "DP16KD")
    multipliers.pop(_SHARED, None)
    if len(multipliers) < 2:
        return False
    width = -(-max(map(len, multipliers.values())) // len(_MULTIPLIERS))
    regions = dict(zip(sorted(multipliers), _ring(width, len(multipliers)), strict=False))
    free = {(row, x, n) for row in _RAM_ROWS for x in _COLUMNS for n in _RAMS}
    used = sum(map(len, rams.values()))
    if len(regions) < len(multipliers) or used > len(free):
        return False
    if used > _SCARCE * len(free):  # a core's RAMs lie far apart, and its multipliers follow them
        regions[_SHARED] = _CENTRE
    else:
        for core, region in regions.items():
            _pin_multipliers([cells[name] for name in multipliers[core]], region)
    for name, (row, x, n) in _ram_sites(rams, regions, free).items():
        cells[name]["attributes"]["BEL"] = f"X{x + 2 * n}/Y{row}/EBR{n}"
    return True


def _pin_multipliers(multipliers: list[Cell], region: Region) -> None:
    row, columns = region
    bels = (f"X{x + n}/Y{row}/MULT18_{n}" for x in columns for n in _MULTIPLIERS)
    for cell, bel in zip(multipliers * _can_share_blocks(multipliers), bels, strict=False):
        cell["attributes"]["BEL"] = bel


def _ram_sites(
    rams: dict[int, list[str]], regions: dict[int, Region], free: set[Site]
) -> dict[str, Site]:
    """A register file lies below its multipliers. The cores take other sites by turns."""
    sites: dict[str, Site] = {}
    for core, (row, columns) in regions.items():
        below = [(row + _RAMS_BELOW, x, n) for x in columns for n in _CENTRAL_RAMS]
        sites |= zip((name for name in rams[core] if _REGISTER_FILE in name), below, strict=False)
    free, taken = free - set(sites.values()), defaultdict(list)
    others = {core: [name for name in rams[core] if name not in sites] for core in regions}
    for turn in zip_longest(*([core] * len(names) for core, names in others.items())):
        for core in (core for core in turn if core is not None):
            taken[core].append(site := _nearest(free, regions[core]))
            free.remove(site)
    for core, names in others.items():
        sites |= zip(names, sorted(taken[core]), strict=True)
    return sites


def _nearest(free: set[Site], region: Region) -> Site:
    row, middle = region[0] + _RAMS_BELOW, mean(region[1]) + mean(_RAMS) * 2
    return min(free, key=lambda s: (abs(s[0] - row) + abs(s[1] + 2 * s[2] - middle), s))


def _by_core(cells: dict[str, Cell], kind: str) -> dict[int, list[str]]:
    """Returns the names of each core's cells of one kind, sorted with their numbers as numbers."""
    groups = defaultdict(list)
    names = (name for name in cells if cells[name]["type"] == kind)
    for name in sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(6), name)):
        groups[int(core[1]) if (core := _CORE.search(name)) else _SHARED].append(name)
    return groups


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
    if cores <= 4:  # each has a quarter of the chip
        margin = (len(_COLUMNS) - 2 * width) // 3
        left, right = (_COLUMNS[at : at + width] for at in (margin, len(_COLUMNS) - margin - width))
        return [(_BOTTOM, left), (_BOTTOM, right), (_TOP, right), (_TOP, left)]
    starts = [-(-n * (len(_COLUMNS) - width) // (across - 1)) for n in range(across)]
    left, *inner, right = runs = [_COLUMNS[start : start + width] for start in starts]
    ring = [(_MIDDLE, left), *((_TOP, run) for run in runs), (_MIDDLE, right)]
    ring += [(_BOTTOM, run) for run in reversed(runs)]
    return ring + [(_MIDDLE, run) for run in inner] * (cores > len(ring))
