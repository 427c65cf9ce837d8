"""Measure our designs, and print them beside the five papers' figures."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import ecc_soc
from ecc_core import PRESETS, Configuration, curves
from fpmm.cells import XC7
from fpmm.flow import ToolError, synthesise
from fpmm.hdl.elaboration import Design
from fpmm.multipliers import catalog
from fpmm.sim.check import check
from fpmm.sim.toggles import toggles_per_product
from fpmm.support.progress import progress_bar

from ..published import PAPERS, Paper, Row
from ..result import Result
from ..tables import figure, table

_Measured = tuple[dict[str, Any], Callable[[], Design]]
"""A row's figures from simulation, and the maker of its design for xc7."""
_VECTORS = 64
_COLUMNS = {
    "cycles": "Cycles",
    "eight_products": "8 products",
    "dsp": "DSP",
    "lut": "LUT",
    "mhz": "MHz",
}


def configure(parser: ArgumentParser) -> None:
    designs = dict.fromkeys(row.design for paper in PAPERS for row in paper.rows)
    parser.add_argument(
        "--only",
        choices=designs,
        action="append",
        help="a design to measure; repeatable (default: all, in 20 minutes and the routes)",
    )
    parser.add_argument("--cycles-only", action="store_true", help="do not synthesise")
    parser.add_argument(
        "--route",
        action=BooleanOptionalAction,
        help="place and route each design that is synthesised (default: if the router is there)",
    )


def run(arguments: Namespace) -> Result:
    router = XC7.require_router()
    if arguments.route:
        if arguments.cycles_only:
            raise ValueError("--route needs synthesis, which --cycles-only leaves out")
        router.find()
    route = arguments.route is not False and not arguments.cycles_only and router.is_installed()
    plan = [
        (paper, row)
        for paper in PAPERS
        for row in paper.rows
        if row.design in (arguments.only or [row.design])
    ]
    rows = []
    with progress_bar("Designs", len(plan)) as progress:
        for paper, row in plan:
            ours, make = (_core if row.design in PRESETS else _multiplier)(row)
            if row.dsp is not None and not arguments.cycles_only:
                ours |= _implement(make, route=route)
            theirs = {key: getattr(row, key) for key in (*_COLUMNS, "milliwatts")}
            theirs = {key: value for key, value in theirs.items() if value is not None}
            entry = {"paper": paper.authors, "design": row.design, "options": row.options}
            rows.append(entry | {"clocks": paper.clocks, "published": theirs, "measured": ours})
            progress(len(rows))
    sections = [
        f"{paper.authors} ({paper.device})\n\n{_table(own)}{_clock_notes(paper, own)}"
        for paper in PAPERS
        if (own := [row for row in rows if row["paper"] == paper.authors])
    ]
    legend = "Each cell is ours / the paper's. Ours are from RTL simulation and from Yosys for xc7."
    if route:
        legend += (
            f" Our MHz are from nextpnr on an Artix-7 {router.device[0]}, with one seed. "
            f"They are estimates: {router.estimate}."
        )
    elif arguments.route is None and not arguments.cycles_only:
        legend += f" Install {router.tool} for clock rates."
    right = not any(row["measured"]["wrong"] for row in rows)
    sections += [legend] if right else [legend, "Some results were WRONG."]
    return Result(
        {"rows": rows, "estimate": router.estimate if route else None},
        "\n\n".join(sections),
        passed=right,
    )


def _implement(make: Callable[[], Design], *, route: bool) -> dict[str, Any]:
    """Returns a design's area and clock rate. A failed route is noted, and costs no other row."""
    try:
        report = synthesise(make, XC7, route=route)
    except ToolError as error:
        if not route:
            raise
        return _implement(make, route=False) | {"not_routed": str(error)}
    return {"dsp": report.dsp, "lut": report.lut} | ({"mhz": report.fmax_mhz} if route else {})


def _clock_notes(paper: Paper, rows: list[dict[str, Any]]) -> str:
    """Returns the lines below a paper's table, if any of its designs was to be routed."""
    measured = [row["measured"] for row in rows]
    notes = [f"Not routed: {ours['not_routed']}" for ours in measured if "not_routed" in ours]
    if any("mhz" in ours for ours in measured):
        notes.insert(0, f"The paper's MHz are for {paper.clocks}.")
    return "".join(f"\n\n{note}" for note in notes)


def _multiplier(row: Row) -> _Measured:
    make = partial(catalog.make, row.design, **row.options)
    verdict = check(make, vectors=_VECTORS)
    ours: dict[str, Any] = {"cycles": verdict.latency, "wrong": verdict.wrong}
    if row.eight_products:
        ours["eight_products"] = verdict.eight_products
    if row.design.startswith("mersenne"):
        ours["toggles_proxy"] = toggles_per_product(make())
    return ours, partial(make, family=XC7)


def _core(row: Row) -> _Measured:
    """Measures k·P on a core. Every other bit of k is set, as the paper's figures are averages."""
    core, curve = _leaky(row.design), curves.by_name(row.options["curve"])
    scalar = int("10" * curve.bits, 2) >> curve.bits
    with ecc_soc.simulate(core) as device:
        result = device.multiply(curve, scalar)
        ours: dict[str, Any] = {"cycles": device.cycles}
        opposite = device.multiply(curve, curve.n - scalar)
    ours["wrong"] = int(opposite != (result.x, curve.p - result.y))
    return ours, partial(ecc_soc.Peripheral, core, family=XC7)


@cache
def _leaky(preset: str) -> Configuration:
    return replace(PRESETS[preset], method="double-and-add")


def _table(rows: list[dict[str, Any]]) -> str:
    keys = [key for key in _COLUMNS if any(key in row["measured"] for row in rows)]
    power = any("toggles_proxy" in row["measured"] for row in rows)
    lines = []
    for row in rows:
        ours, theirs = row["measured"], row["published"]
        options = [f"{k} {v}" for k, v in row["options"].items() if k != "backpressure"]
        line = [row["design"], ", ".join(options).replace("_", " ")]
        line += [f"{figure(ours[k])} / {figure(theirs.get(k))}" if k in ours else "" for k in keys]
        lines.append(line + [ours.get("toggles_proxy"), theirs.get("milliwatts")] * power)
    header = ["Design", "Options", *(_COLUMNS[key] for key in keys)]
    return table(header + ["Toggles a product (power proxy)", "Paper's mW"] * power, lines)
