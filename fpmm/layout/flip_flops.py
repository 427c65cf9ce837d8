"""The flip-flops of a placed ECP5 design, as nextpnr writes them in JSON, and where each may go."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

Cell = dict[str, Any]
Tile = tuple[int, int]

SITES = 8
"""The flip-flops in a tile. They share a clock and a reset, and each two share an enable."""

_BEL = re.compile(r"X(\d+)/Y(\d+)/SLICE([A-D])\.(K|FF)([01])")
_SLICES = "ABCD"


def site_of(cell: Cell) -> tuple[Tile, int] | None:
    """Returns the tile of a placed LUT or flip-flop, and its place in that tile."""
    if not (found := _BEL.fullmatch(cell["attributes"]["NEXTPNR_BEL"])):
        return None
    return (int(found[1]), int(found[2])), 2 * _SLICES.index(found[3]) + int(found[5])


def distance(one: Tile, other: Tile) -> int:
    """Returns the steps from one tile to another."""
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


@dataclass(eq=False)
class FlipFlop:
    """A flip-flop. `tile` is where it is, or where it last was.

    Those of a tile must have the same `control`, and those of a slice the same `enable`.
    """

    cell: Cell
    tile: Tile
    control: tuple[Any, ...]
    enable: tuple[Any, ...]

    @classmethod
    def of(cls, cell: Cell, tile: Tile) -> "FlipFlop":
        """Reads a placed TRELLIS_FF."""
        nets = {port: tuple(cell["connections"].get(port, ())) for port in ("CLK", "LSR", "CE")}
        modes = cell["parameters"]
        is_async = modes.get("SRMODE") == "ASYNC"
        muxes = (modes.get(f"{port}MUX", port) for port in ("CLK", "LSR"))
        control = nets["LSR"], nets["CLK"], *muxes, is_async
        return cls(cell, tile, control, (nets["CE"], modes["CEMUX"].strip(), modes.get("GSR")))

    @property
    def has_reset(self) -> bool:
        """Its reset input is in use."""
        return bool(self.control[0])

    @property
    def is_paired(self) -> bool:
        """It takes its data straight from the LUT beside it, and not by a wire."""
        return self.cell["parameters"]["SD"].strip() == "1"


class Floor:
    """The logic tiles that a placed design uses, with the flip-flops that each holds."""

    def __init__(self, cells: dict[str, Cell]) -> None:
        self.tiles: dict[Tile, dict[int, FlipFlop]] = defaultdict(dict)
        self._no_wire: set[tuple[Tile, int]] = set()  # a wide multiplexer takes the site's input
        for cell in cells.values():
            if site := site_of(cell):
                held = self.tiles[site[0]]
                if cell["type"] == "TRELLIS_FF":
                    held[site[1]] = FlipFlop.of(cell, site[0])
                elif cell["connections"].get("M"):
                    self._no_wire.add(site)
        self.tiles = dict(sorted(self.tiles.items()))
        self._reach = sum(map(max, zip(*self.tiles, strict=True)))

    def around(self, centre: Tile, radius: int | None = None) -> Iterator[Tile]:
        """Yields the tiles within `radius` of one, or else all tiles, with the nearest first."""
        for steps in count():
            if steps > (self._reach if radius is None else radius):
                return
            for dx in range(-steps, steps + 1):
                for dy in sorted({steps - abs(dx), abs(dx) - steps}):
                    if (tile := (centre[0] + dx, centre[1] + dy)) in self.tiles:
                        yield tile

    def free_site(self, flip_flop: FlipFlop, tile: Tile) -> int | None:
        """Returns a place in the tile that may take the flip-flop, beside another if it can."""
        held = self.tiles[tile]
        if any(other.control != flip_flop.control for other in held.values()):
            return None
        sites = (n for n in range(SITES) if n not in held and (tile, n) not in self._no_wire)
        fitting = (n for n in sites if held.get(n ^ 1, flip_flop).enable == flip_flop.enable)
        return max(fitting, key=lambda site: site ^ 1 in held, default=None)

    def lift(self, flip_flop: FlipFlop) -> int:
        """Takes a flip-flop off the floor, if it is on it. Returns the place that it last had."""
        held = self.tiles[flip_flop.tile]
        _, site = site_of(flip_flop.cell) or ((), 0)
        if held.get(site) is flip_flop:
            del held[site]
        return site

    def move(self, flip_flop: FlipFlop, tile: Tile, site: int) -> None:
        """Puts a flip-flop in a free place. It then takes its data by a wire."""
        self.lift(flip_flop)
        cell = flip_flop.cell
        if flip_flop.is_paired:
            cell["parameters"]["SD"] = "0 "
            rename_port(cell, "DI", "M")
        bel = f"X{tile[0]}/Y{tile[1]}/SLICE{_SLICES[site // 2]}.FF{site % 2}"
        cell["attributes"]["NEXTPNR_BEL"] = bel
        self.tiles[tile][site], flip_flop.tile = flip_flop, tile


def rename_port(cell: Cell, old: str, new: str) -> None:
    """Connects a cell's port `new` to the net of its port `old`, and removes the latter."""
    for table in (cell["connections"], cell["port_directions"]):
        table[new] = table.pop(old)
