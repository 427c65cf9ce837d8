"""Measure many multipliers at one size, plot their trade-offs, and recommend one."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path

from fpmm import catalog
from fpmm.cells.family import FAMILIES, synthesisable

from ..explorer import grid, runners, sheet, summary, sweep
from ..explorer.ranking import GOALS, Limits, Metric, recommend
from ..explorer.records import Settings, Status, tool_versions
from ..explorer.store import VERSION, Store, open_store
from ..options import integer_from
from ..result import Result

_DEFAULT_JOBS = 4


def configure(parser: ArgumentParser) -> None:
    add, count = parser.add_argument, integer_from(0, 10**9)
    add("--bits", required=True, type=int, metavar="N", help="the width of the modulus")
    add("--family", required=True, choices=synthesisable())
    add("--out", required=True, type=Path, metavar="DIR", help="a sweep that is there is resumed")
    add("--multiplier", action="append", choices=catalog.DESIGNS, help="repeatable; default: all")
    add("--route", action="store_true", help="place and route, and compare in time, not cycles")
    add(
        "--seed",
        type=integer_from(0, 2**31 - 1),
        default=1,
        metavar="N",
        help="of the placer and of the test products (default: 1)",
    )
    add = parser.add_argument_group("the recommendation").add_argument
    add("--goal", choices=GOALS, default="latency", help="default: latency")
    add("--max-dsp", type=count, metavar="N", help="the most DSP blocks")
    add("--max-lut", type=count, metavar="N", help="the most LUTs")
    add("--mersenne", action="store_true", help="allow designs that work modulo 2^n - 1 only")
    add = parser.add_argument_group("running").add_argument
    add(
        "--jobs",
        type=integer_from(1, 1024),
        metavar="N",
        help=f"designs at once (default: one a core, up to {_DEFAULT_JOBS}; on a cluster, all)",
    )
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster: tcp://HOST:PORT")
    add(
        "--timeout",
        type=integer_from(1, 10**7),
        default=3600,
        metavar="SECONDS",
        help="for each design (default: 3600)",
    )


def run(arguments: Namespace) -> Result:
    bits, family, route = arguments.bits, arguments.family, arguments.route
    if route:
        FAMILIES[family].require_router()
    points = grid.points(bits, FAMILIES[family], arguments.multiplier or ())
    settings = Settings(bits, family, route, arguments.seed, tool_versions(family, route))
    with _runner(arguments, settings) as runner, open_store(arguments.out, settings) as store:
        measured = sweep.complete(store, points, runner, mersenne=arguments.mersenne)
        return _conclude(arguments, store, {point.name for point in points}, measured)


def _runner(arguments: Namespace, settings: Settings) -> AbstractContextManager[runners.Runner]:
    jobs, timeout = arguments.jobs, arguments.timeout
    if arguments.scheduler is not None:
        return runners.cluster(arguments.scheduler, settings, jobs=jobs, timeout=timeout)
    jobs = jobs or min(_DEFAULT_JOBS, os.cpu_count() or 1)
    return runners.local(settings, jobs=jobs, timeout=timeout)


def _conclude(arguments: Namespace, store: Store, names: set[str], measured: int) -> Result:
    """The files show all that is stored; the answer is about the designs in `names`."""
    settings, mersenne = store.settings, arguments.mersenne
    metric = Metric(arguments.goal, settings.route)
    limits = Limits(arguments.max_dsp, arguments.max_lut, mersenne)
    stored = sheet.ordered(store.rows.values())
    rows = [row for row in stored if row.point.name in names]
    table = [r for r in sheet.records(stored, settings, mersenne=mersenne) if r["design"] in names]
    best = recommend(rows, metric, limits)
    files = {"results": store.path, "csv": sweep.write_csv(store, mersenne=mersenne)}
    files |= sweep.write_plots(store, metric.goal, best, mersenne=mersenne)

    if best is None:
        record, command, verdict = None, None, summary.nothing_fits(rows, limits)
    else:
        record = table[rows.index(best)]
        command = summary.generate_command(best, settings, arguments.out)
        verdict = summary.recommendation(record, metric, settings.bits)
    warnings = summary.warnings(rows)
    data = {
        "format_version": VERSION,
        **asdict(settings),
        "compared_in": "time" if settings.route else "cycles",
        "goal": metric.goal,
        "limits": asdict(limits),
        "measured": measured,
        "reused": len(rows) - measured,
        "designs": table,
        "recommended": record,
        "command": command,
        "verdict": verdict,
        "warnings": warnings,
        "files": {kind: str(path) for kind, path in files.items()},
    }
    paragraphs = [
        [summary.overview(table, settings.route)],
        [f"Wrote {path}" for path in files.values()],
        [f"Warning: {warning}" for warning in warnings],
        [verdict, command] if command else [verdict],
    ]
    text = "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
    right = all(row.status != Status.WRONG for row in rows)
    return Result(data, text, passed=best is not None and right)
