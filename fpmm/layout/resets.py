"""Lets nextpnr place a full ECP5 without regard to resets, and then sorts them into tiles.

The flip-flops of a tile share one reset. nextpnr ignores that rule until it makes its placement
legal, and on a full chip it then searches for ever for tiles that no other reset has taken.
"""

from collections import defaultdict

from ..support.errors import ToolError
from .flip_flops import Cell, FlipFlop, Floor, Tile, distance, rename_port

_ASIDE = "LATER_LSR"  # a port that nextpnr keeps near its driver, and has no rule for
_GATHER = 3  # how far a flip-flop goes to share a tile with others of its reset
_STEP = 2  # how far one that must leave goes, before it displaces another in turn


def set_resets_aside(cells: dict[str, Cell]) -> None:
    """Hides the synchronous resets of a netlist's flip-flops from nextpnr's packer and placer."""
    for cell in (cell for cell in cells.values() if cell["type"] == "TRELLIS_FF"):
        modes, (net,) = cell["parameters"], cell["connections"].get("LSR", ["0"])
        is_plain = modes.get("SRMODE") != "ASYNC" and modes.get("LSRMUX", "LSR") == "LSR"
        if is_plain and isinstance(net, int):
            rename_port(cell, "LSR", _ASIDE)


def restore_resets(cells: dict[str, Cell]) -> None:
    """Gives a placed design its resets back, and moves flip-flops until each tile has one."""
    for cell in cells.values():
        if _ASIDE in cell["connections"]:
            rename_port(cell, _ASIDE, "LSR")
    floor, groups = Floor(cells), defaultdict(list)
    for flip_flop in (each for held in floor.tiles.values() for each in held.values()):
        if flip_flop.has_reset:
            groups[flip_flop.control].append(flip_flop)
    taken: set[Tile] = set()
    displaced: list[FlipFlop] = []
    for group in sorted(groups.values(), key=len):
        displaced += _gather(floor, group, taken)
    for flip_flop in displaced:
        _resettle(floor, flip_flop)


def _gather(floor: Floor, group: list[FlipFlop], taken: set[Tile]) -> list[FlipFlop]:
    """Fills tiles with flip-flops of one reset. Returns those without a reset that had to leave."""
    waiting: dict[Tile, list[FlipFlop]] = defaultdict(list)
    for flip_flop in group:
        waiting[flip_flop.tile].append(flip_flop)
    displaced, control = [], group[0].control

    def cost(tile: Tile) -> int:
        held = floor.tiles[tile].values()
        return sum(
            (1 + 2 * each.is_paired) * (-1 if each.control == control else 1) for each in held
        )

    while waiting:
        start = max(waiting, key=lambda tile: len(waiting[tile]))
        free = (tile for tile in floor.around(start) if tile not in taken)
        if (nearest := next(free, None)) is None:
            raise ToolError("The design cannot be placed: it has too many different resets")
        near = (tile for tile in floor.around(start, distance(start, nearest) + 1))
        taken.add(tile := min((tile for tile in near if tile not in taken), key=cost))
        for other in list(floor.tiles[tile].values()):
            if other.control != control:
                floor.lift(other)
                displaced += [] if other.has_reset else [other]
        for source in dict.fromkeys([tile, start, *floor.around(tile, _GATHER)]):
            if left := [each for each in waiting.pop(source, []) if not _admit(floor, each, tile)]:
                waiting[source] = left
    return displaced


def _admit(floor: Floor, flip_flop: FlipFlop, tile: Tile) -> bool:
    """Moves a flip-flop into the tile if that has room. Returns whether it is now there."""
    if flip_flop in floor.tiles[tile].values():
        return True
    if (site := floor.free_site(flip_flop, tile)) is not None:
        floor.move(flip_flop, tile, site)
    return site is not None


def _resettle(floor: Floor, flip_flop: FlipFlop) -> None:
    """Finds a place for a flip-flop. If the nearest is far, several others each move a little."""
    room = (t for t in floor.around(flip_flop.tile) if floor.free_site(flip_flop, t) is not None)
    if (goal := next(room, None)) is None:
        raise ToolError("The design cannot be placed: no tile has room for all its flip-flops")
    while (way := distance(flip_flop.tile, goal)) > _STEP:
        alike = (
            other
            for tile in floor.around(flip_flop.tile, _STEP)
            for other in floor.tiles[tile].values()
            if (other.control, other.enable) == (flip_flop.control, flip_flop.enable)
            and not other.is_paired
            and distance(tile, goal) < way
        )
        if (other := min(alike, key=lambda each: distance(each.tile, goal), default=None)) is None:
            break
        floor.move(flip_flop, other.tile, floor.lift(other))
        flip_flop = other
    _admit(floor, flip_flop, goal)
