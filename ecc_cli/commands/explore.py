"""Measure many multipliers at one size, plot their trade-offs, and recommend one."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import asdict
from pathlib import Path

from fpmm.cells.family import FAMILIES, synthesisable
from fpmm.explore import Exploration, Status, explore
from fpmm.explore.codec import VERSION
from fpmm.explore.ranking import GOALS, Metric
from fpmm.explore.sweep import DEFAULT_JOBS, MAX_AREA, MAX_JOBS, MAX_SECONDS, MAX_SEED
from fpmm.multipliers import catalog

from ..exploration import generate_command, nothing_fits, overview, recommendation
from ..options import integer_from
from ..result import Result


def configure(parser: ArgumentParser) -> None:
    add, count = parser.add_argument, integer_from(0, MAX_AREA)
    add("--bits", required=True, type=int, metavar="N", help="the width of the modulus")
    add("--family", required=True, choices=synthesisable(), help="the FPGA family")
    add(
        "--out",
        required=True,
        type=Path,
        metavar="DIR",
        help="the directory for the results; an earlier sweep there is resumed",
    )
    add(
        "--multiplier",
        action="append",
        choices=catalog.DESIGNS,
        help="a design to measure; repeatable (default: all)",
    )
    add(
        "--route",
        action=BooleanOptionalAction,
        help="place and route, and compare in time, not cycles "
        "(default: only for xc7, if its router is installed)",
    )
    add(
        "--seed",
        type=integer_from(0, MAX_SEED),
        default=1,
        metavar="N",
        help="the seed of the placer and of the test products (default: 1)",
    )
    add = parser.add_argument_group("the recommendation").add_argument
    add("--goal", choices=GOALS, default="latency", help="what to optimise (default: latency)")
    add("--max-dsp", type=count, metavar="N", help="the most DSP blocks")
    add("--max-lut", type=count, metavar="N", help="the most LUTs")
    add("--mersenne", action="store_true", help="allow designs that work modulo 2^n - 1 only")
    add(
        "--prime",
        metavar="P",
        help="allow designs for this modulus only, such as P-256 or 2^255-19",
    )
    add = parser.add_argument_group("running").add_argument
    add(
        "--jobs",
        type=integer_from(1, MAX_JOBS),
        metavar="N",
        help=f"designs at once (default: one a CPU, up to {DEFAULT_JOBS}; on a cluster, all)",
    )
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster: tcp://HOST:PORT")
    add(
        "--timeout",
        type=integer_from(1, MAX_SECONDS),
        default=3600,
        metavar="SECONDS",
        help="the time limit for each design (default: 3600)",
    )


def run(arguments: Namespace) -> Result:
    found = explore(
        arguments.out,
        bits=arguments.bits,
        family=arguments.family,
        multipliers=arguments.multiplier or (),
        route=arguments.route,
        seed=arguments.seed,
        goal=arguments.goal,
        max_dsp=arguments.max_dsp,
        max_lut=arguments.max_lut,
        mersenne=arguments.mersenne,
        prime=arguments.prime,
        jobs=arguments.jobs,
        timeout=arguments.timeout,
        scheduler=arguments.scheduler,
        progress=True,
    )
    return _result(found, Metric(arguments.goal, found.settings.route), arguments.out)


def _result(found: Exploration, metric: Metric, directory: Path) -> Result:
    settings, best, limits = found.settings, found.recommended, found.limits
    if best is None:
        record, command, verdict = None, None, nothing_fits(found.rows, limits)
    else:
        record = found.table[found.rows.index(best)]
        command = generate_command(best, settings, directory)
        verdict = recommendation(record, metric, settings.bits)
    estimate = FAMILIES[settings.family].require_router().estimate if settings.route else ""
    data = {
        "format_version": VERSION,
        **asdict(settings),
        "tools": found.tools,
        "compared_in": "time" if settings.route else "cycles",
        "estimate": estimate or None,
        "goal": metric.goal,
        "limits": asdict(limits),
        "measured": found.measured,
        "reused": len(found.rows) - found.measured,
        "designs": found.table,
        "recommended": record,
        "command": command,
        "verdict": verdict,
        "warnings": found.warnings,
        "files": {kind: str(path) for kind, path in found.files.items()},
    }
    paragraphs = [
        [
            overview(found.table, settings.route),
            *[f"The rates are estimates: {estimate}."] * bool(estimate),
        ],
        [f"Wrote {path}" for path in found.files.values()],
        [f"Warning: {warning}" for warning in found.warnings],
        [verdict, command] if command else [verdict],
    ]
    text = "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
    right = all(row.status != Status.WRONG for row in found.rows)
    return Result(data, text, passed=best is not None and right)
