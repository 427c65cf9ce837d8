"""Area and logic delay from Yosys, and the clock rate from nextpnr."""

import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from pathlib import Path

from ..cells.family import Family, find_target
from ..hdl.elaboration import Design, to_rtlil
from ..support.cleanup import scratch_directory
from .harness import Harness
from .routing import place_and_route
from .tools import FIRST_RUN, ToolError, yosys

_log = logging.getLogger(__name__)
RESOURCE_NAMES = {"dsp": "DSP", "lut": "LUT", "ff": "flip-flops", "bram": "block RAM"}
RESOURCES = tuple(RESOURCE_NAMES)
COUNT_CELLS = "tee -q -o area.json stat -json"
NETLIST = "top.json"
ROUTE_OPTIONS = ("--freq", "200", "--timing-allow-fail")


@dataclass(frozen=True)
class Report:
    """A design's area, and its speed as far as that was measured.

    `lut` includes LUT RAM and shift registers. `bram` is in blocks of 18 kbit, rounded up.
    `logic_ns`, for xc7 only, is the longest path through cells, from a clock edge or an input
    to a setup time or an output. It leaves out all wires, so it gives no clock rate.
    `estimate` says why `fmax_mhz` is only an estimate, and is None if it is not one.
    """

    dsp: int
    lut: int
    ff: int
    bram: int
    fmax_mhz: float | None = None
    logic_ns: float | None = None
    estimate: str | None = None


def synthesise(
    make: Callable[[], Design],
    family: str | Family,
    *,
    route: bool = False,
    seed: int = 1,
    directory: Path | None = None,
) -> Report:
    """Returns the area of the design alone and, if `route`, its clock rate with registered ports.

    The tools' netlists and logs are kept only if a `directory` is given.
    """
    family = find_target(family)
    delays = family.require_synthesis().delays
    if route:
        family.require_router().find()
    with scratch_directory() as scratch:
        directory = directory or scratch
        _log.info("Synthesising for %s (%s)", family.name, FIRST_RUN)
        _run_yosys(make(), family, [COUNT_CELLS, *_timing_script(delays)], directory)
        area = count_resources(read_cells(directory), family)
        delay = logic_delay((directory / "sta.txt").read_text()) if delays else None
        fmax = None
        if route:
            synthesise_in_harness(make(), family, directory)
            fmax = route_netlist(family, seed, directory)
    estimate = (family.require_router().estimate or None) if route else None
    return Report(**area, fmax_mhz=fmax, logic_ns=delay, estimate=estimate)


def read_cells(directory: Path) -> dict[str, int]:
    """Returns the count of each primitive, after Yosys has run `COUNT_CELLS` in `directory`."""
    return json.loads((directory / "area.json").read_text())["design"]["num_cells_by_type"]


def count_resources(cells: dict[str, int], family: Family) -> dict[str, int]:
    """Returns the DSP blocks, LUTs, flip-flops and block RAMs that a family's primitives use."""
    return {name: ceil(amount) for name, amount in exact_resources(cells, family).items()}


def exact_resources(cells: dict[str, int], family: Family) -> dict[str, Fraction]:
    """Returns the same before rounding up, since a small block RAM is a fraction of 18 kbit."""
    costs = family.require_synthesis().costs
    area: dict[str, Fraction] = dict.fromkeys(RESOURCES, Fraction())
    for name, count in cells.items():
        cost = next((c for pattern, c in costs.items() if re.fullmatch(pattern, name)), None)
        if cost is not None:
            area[cost[0]] += cost[1] * count
        elif name != "$scopeinfo":
            raise ToolError(f"Yosys used {name}, whose area is not known")
    return area


def logic_delay(log: str) -> float | None:
    """Returns the longest path, in nanoseconds, from a log of Yosys's `sta`.

    Returns None if `sta` left out a cell, or found no path.
    """
    if untimed := re.findall(r"'(\S+)' (?:has no timing arcs|not recognised|is not a black)", log):
        _log.warning("Warning: Yosys has no delays for %s", ", ".join(sorted(set(untimed))))
        return None
    latest = re.search(r"Latest arrival time in 'top' is (\d+)", log)
    return int(latest[1]) / 1000 if latest else None


def _timing_script(delays: str | None) -> list[str]:
    """Returns the Yosys commands that measure logic delay with the library `delays`.

    Synthesis strips the delays from carry chains, flip-flops and LUT RAM, and `sta` would then skip
    every path through them. So the library is read afresh.
    """
    if delays is None:
        return []
    return [
        "delete =A:blackbox =A:whitebox t:$scopeinfo",
        f"read_verilog -lib -specify {delays}",
        "tee -q -o sta.txt sta",
    ]


def _run_yosys(design: Design, family: Family, then: list[str], directory: Path) -> None:
    (directory / "top.il").write_text(to_rtlil(design))
    yosys(["read_rtlil top.il", f"{family.require_synthesis().command} -top top", *then], directory)


def synthesise_in_harness(design: Design, family: Family, directory: Path) -> None:
    """Writes the file `NETLIST` in `directory`: the design between registers, ready to route."""
    script = [*family.require_router().pads, f"write_json {NETLIST}"]
    _run_yosys(Harness(design), family, script, directory)


def route_netlist(family: Family, seed: int, directory: Path) -> float:
    """Routes the file `NETLIST` in `directory`, which it may alter, and returns its MHz."""
    router = family.require_router()
    options = [*router.prepare(directory), *router.without_board(directory)]
    options += ["--json", NETLIST, *router.report_options(), *ROUTE_OPTIONS]
    _log.info("Placing and routing with seed %d", seed)
    place_and_route(router, [*options, "--seed", str(seed)], directory, log="nextpnr.log")
    clocks = router.read_timing(directory)["fmax"]
    return round(min(clock["achieved"] for clock in clocks.values()), 1)
