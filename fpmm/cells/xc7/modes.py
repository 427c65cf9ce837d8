"""The DSP48E1's mode pins: how they get their values in a bitstream, and the check that they did.

No wire of the fabric reaches INMODE, ALUMODE[3:2], OPMODE[6] or CARRYINSEL[2]. Bits of the DSP
tile tie each high or low. nextpnr sets those bits for CARRYINSEL[2] alone, and the block then
ignores its factor A (pull request 159 of openXC7/nextpnr-xilinx). But it also sets them for any pin
that is listed in a cell's attributes `DSP_GND_PINS` and `DSP_VCC_PINS`, so we list the others.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ...support.errors import ToolError

_LISTED = {"INMODE": range(5), "ALUMODE": range(2, 4), "OPMODE": range(6, 7)}
_TIED = {**_LISTED, "CARRYINSEL": range(2, 3)}
_WIRED = {"ALUMODE": range(2), "OPMODE": range(6), "CARRYINSEL": range(2)}
_LEVELS = {"0": "GND", "1": "VCC"}
_BLOCK = re.compile(r"^(DSP_[LR]_\w+)\.DSP48\.(DSP_[01])\.", re.MULTILINE)

Modes = Mapping[str, Sequence[int | str]]
"""The bits on each bus, lowest first, as in Yosys's JSON: "0", "1", or the number of a net."""


def _levels(modes: Modes, buses: Mapping[str, range]) -> dict[str, str]:
    """Returns GND or VCC for each of the pins. One that is unconnected or undefined is low."""
    levels = {}
    for bus, places in buses.items():
        for place in places:
            bit = modes[bus][place] if place < len(modes.get(bus, ())) else "0"
            if isinstance(bit, int):
                raise ToolError(f"A DSP block's {bus}[{place}] varies, which nextpnr cannot route")
            levels[f"{bus}{place}"] = _LEVELS.get(bit, "GND")
    return levels


def tie_attributes(modes: Modes) -> dict[str, str]:
    """Returns the attributes that make nextpnr tie a DSP48E1's mode pins."""
    levels = _levels(modes, _LISTED)
    return {
        f"DSP_{level}_PINS": " ".join(pin for pin in levels if levels[pin] == level)
        for level in _LEVELS.values()
        if level in levels.values()
    }


def check_modes(dsps: Mapping[str, Any], fasm: str, wired: Collection[tuple[str, str]]) -> None:
    """Raises `ToolError` unless the routed design drives every mode pin of every DSP block.

    `dsps` are the netlist's blocks by name, and `wired` the cells and pins that a wire reaches.
    The FASM names a block by its site, so its ties are compared with those of all blocks at once.
    """
    for name in dsps:
        pins = (f"{bus}{place}" for bus, places in _WIRED.items() for place in places)
        if loose := [pin for pin in pins if (name, pin) not in wired]:
            raise _refusal(f"routed nothing to {', '.join(loose)} of the DSP block {name}")
    features, found = set(fasm.split()), Counter()
    for tile, block in sorted(set(_BLOCK.findall(fasm))):
        ties = {
            pin: [
                x for x in _LEVELS.values() if f"{tile}.{block}_{pin}.DSP_{x}_{tile[4]}" in features
            ]
            for pin in _levels({}, _TIED)
        }
        if loose := [pin for pin, levels in ties.items() if len(levels) != 1]:
            raise _refusal(f"did not tie {', '.join(loose)} of {tile}.{block} to one level")
        found[tuple(level for (level,) in ties.values())] += 1
    wanted = Counter(tuple(_levels(cell["connections"], _TIED).values()) for cell in dsps.values())
    if found != wanted:
        raise _refusal("tied the DSP blocks' mode pins to other levels than the netlist's")


def without_inverters(fasm: str) -> str:
    """Returns FASM in which no tied mode pin has its inverter on, as in Vivado's bitstreams.

    nextpnr turns it on for each pin that is low, having meant to route a high level there.
    """
    features = set(fasm.split())
    wanted = (
        f"{tile}.DSP48.{block}.ZIS_{bus}_INVERTED[{place}]"
        for tile, block in sorted(set(_BLOCK.findall(fasm)))
        for bus, places in _LISTED.items()
        for place in places
    )
    return "\n".join([*fasm.splitlines(), *(each for each in wanted if each not in features), ""])


def _refusal(fault: str) -> ToolError:
    return ToolError(f"nextpnr {fault}. The design would multiply wrongly, so it is refused")
