"""The measurement of one design: simulation, then synthesis and routing."""

import re
from contextlib import closing
from dataclasses import replace
from functools import partial

from filelock import FileLock

from ..cells import FAMILIES, PORTABLE, Family
from ..cells.mac import portable_cell
from ..flow.nextpnr import nextpnr
from ..flow.synthesis import RESOURCES, count_resources, read_cells, synthesise
from ..flow.tools import ToolError, yowasp
from ..multipliers.interface import Multiplier, unbuilt
from ..sim.cache import writable_directory
from ..sim.check import Bench, check
from ..sim.choose import simulate
from ..support.cleanup import scratch_directory
from .grid import Point
from .records import Row, Settings, Status, library_digest, tool_versions

PRODUCTS = 200
_UTILISATION = re.compile(r"^Info:\s+(\w+):\s+(\d+)/\s*(\d+)\s+\d+%", re.MULTILINE)
_COMPLAINT = re.compile(r"^ERROR: (.+)", re.MULTILINE)


def measure(point: Point, settings: Settings) -> Row:
    """Measures a design, and returns its row. A failure is the row's status, not an exception."""
    row = Row(point, Status.OK, source=library_digest(), tools=tool_versions(settings))
    try:
        unit = unbuilt(point.make(settings.bits, FAMILIES[settings.family]))
    except ValueError as error:
        return replace(row, status=Status.UNSUPPORTED, reason=str(error))
    row = replace(row, mersenne=unit.fixed_modulus == (1 << settings.bits) - 1)
    try:
        _prepare_tools(settings)
        row = _simulate(row, settings)
        return _implement(row, settings) if row.status == Status.OK else row
    except (ToolError, OSError) as error:
        return replace(row, status=Status.ERROR, reason=str(error))


def simulated(family: Family) -> Family:
    """Returns a family of portable cells that gives the same cycle counts as `family`."""
    return replace(PORTABLE, mac=portable_cell(family.digit_bits))


def _prepare_tools(settings: Settings) -> None:
    """Runs each tool once, under a lock: YoWASP's first run fills its cache, and takes no lock."""
    with FileLock(writable_directory() / "tools.lock"), scratch_directory() as directory:
        yowasp("yosys", ["-V"], directory)
        if settings.route:
            nextpnr(FAMILIES[settings.family].require_router(), ["-V"], directory)


def _simulate(row: Row, settings: Settings) -> Row:
    make = partial(row.point.make, settings.bits, simulated(FAMILIES[settings.family]))
    verdict = check(make, vectors=PRODUCTS, seed=settings.seed)
    row = replace(row, products_checked=verdict.checked)
    if verdict.wrong:
        reason = f"{verdict.wrong} of {verdict.checked} products were wrong in simulation"
        return replace(row, status=Status.WRONG, reason=reason)
    unit = unbuilt(make())
    latency = verdict.latency if unit.counts_transfer else _port_latency(unit)
    return replace(row, latency_cycles=latency, interval_cycles=verdict.interval)


def _port_latency(unit: Multiplier) -> int:
    """Returns the simulated cycles from first word in to last word out, for one product."""
    with closing(simulate(lambda: unit)) as simulation:
        bench = Bench(unit, simulation)
        bench.load(unit.fixed_modulus or (1 << unit.bits) - 1)
        _, exchange = bench.multiply([(1, 1)])
        return exchange.received_at[-1] - exchange.sent_at[0] + 1


def _implement(row: Row, settings: Settings) -> Row:
    family = FAMILIES[settings.family]
    make = partial(row.point.make, settings.bits, family)
    with scratch_directory() as directory:
        try:
            report = synthesise(
                make, family, route=settings.route, seed=settings.seed, directory=directory
            )
        except ToolError:
            log = directory / "nextpnr.log"
            failure = routing_failure(log.read_text(errors="replace")) if log.exists() else None
            if failure is None:
                raise
            area = count_resources(read_cells(directory), family)
            return replace(row, status=failure[0], reason=failure[1], **area)
    area = {resource: getattr(report, resource) for resource in RESOURCES}
    return replace(row, fmax_mhz=report.fmax_mhz, **area)


def routing_failure(log: str) -> tuple[Status, str] | None:
    """Returns the status and the reason for nextpnr's failure, or None if its log gives none."""
    shortages = [
        f"{used} {cell} where the device has {available}"
        for cell, used, available in _UTILISATION.findall(log)
        if int(used) > int(available)
    ]
    if shortages:
        return Status.NO_FIT, f"Needs {', and '.join(shortages)}"
    complaint = _COMPLAINT.search(log)
    return (Status.NO_ROUTE, f"nextpnr: {complaint[1]}") if complaint else None
