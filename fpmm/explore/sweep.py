"""A whole sweep: it measures what is not yet stored, ranks it, and writes the CSV and plots."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..cells.family import Family, find_target
from ..flow import runners
from ..flow.runners import MAX_JOBS
from ..multipliers.solinas.plan import MAX_BITS
from ..multipliers.solinas.primes import choose_prime, spell
from ..support.arguments import check_integer
from ..support.extras import MissingExtra, require
from ..support.progress import progress_bar
from . import grid, sheet
from .ranking import GOALS, Limits, Metric, recommend
from .records import Row, Settings, Status, library_digest, tool_versions
from .store import Store, open_store, was_routed
from .worker import run_job

MAX_SEED, MAX_SECONDS, MAX_AREA = 2**31 - 1, 10**7, 10**9
DEFAULT_JOBS = 4


@dataclass(frozen=True)
class Exploration:
    """The outcome of `explore`, for the multipliers that it was asked about.

    Attributes
    ----------
    settings : Settings
        The size, family, seed and choice of routing.
    tools : dict
        The versions that are installed now. Each row has its own versions.
    rows : list of Row
        One for each design.
    table : list of dict
        The same rows with their numbers, rates and Pareto fronts, keyed as in the CSV.
    recommended : Row or None
        The best for the goal within the limits.
    measured : int
        How many rows this call measured. The others were stored.
    warnings : list of str
        About rows that are wrong, missing, or from other versions, and about missing plots.
    files : dict of Path
        `results`, `csv`, and with the extra `plot` the plots `latency` and `throughput`. They
        cover every stored row of a known multiplier.
    limits : Limits
        The area and the moduli that a recommendation was allowed.
    """

    settings: Settings
    tools: dict[str, str]
    rows: list[Row]
    table: list[sheet.Record]
    recommended: Row | None
    measured: int
    warnings: list[str]
    files: dict[str, Path]
    limits: Limits


def explore(
    directory: str | os.PathLike[str],
    *,
    bits: int,
    family: str,
    multipliers: Iterable[str] = (),
    route: bool | None = None,
    seed: int = 1,
    goal: str = "latency",
    max_dsp: int | None = None,
    max_lut: int | None = None,
    mersenne: bool = False,
    prime: int | str | None = None,
    jobs: int | None = None,
    timeout: int = 3600,
    scheduler: str | None = None,
    progress: bool = False,
) -> Exploration:
    """Measures a grid of multipliers, resuming the sweep in `directory`, and recommends one.

    The arguments are the options of `fpmm explore`; `progress` reports on standard error.
    With `route=None`, a new sweep on this machine routes if the family's router is on the path.
    Raises `ValueError` for bad arguments or a directory that holds another sweep, and
    `fpmm.flow.ToolError` if the cluster fails. A design that fails is a row, not an exception.
    """
    check_integer("Seed", seed, 0, MAX_SEED)
    check_integer("Timeout", timeout, 1, MAX_SECONDS)
    if jobs is not None:
        check_integer("Jobs", jobs, 1, MAX_JOBS)
    for name, most in (("max_dsp", max_dsp), ("max_lut", max_lut)):
        if most is not None:
            check_integer(name, most, 0, MAX_AREA)
    target = find_target(family)
    if route is None:
        route = _routes_unasked(target, Path(directory), is_local=scheduler is None)
    settings = Settings(bits, target.name, bool(route), seed)
    metric, tools = Metric(goal, settings.route), tool_versions(settings)
    limits = _limits(max_dsp, max_lut, bits, mersenne=mersenne, prime=prime)
    fixed = limits.prime or (spell((1 << bits) - 1) if mersenne and 0 < bits <= MAX_BITS else None)
    points = grid.points(bits, target, multipliers, fixed)
    work = partial(run_job, settings=settings, timeout=timeout)
    if scheduler is None:
        runner = runners.local(work, jobs=jobs or min(DEFAULT_JOBS, os.cpu_count() or 1))
    else:
        runner = runners.cluster(scheduler, work, jobs=jobs)
    with runner as run, open_store(Path(directory), settings) as store:
        measured = _complete(store, points, run, limits, progress=progress)
        stored, names = sheet.ordered(store.rows.values()), {point.name for point in points}
        rows = [row for row in stored if row.point.name in names]
        best = recommend(rows, metric, limits)
        files = {"results": store.path, "csv": _write_csv(store, limits)}
        warnings = _warnings(rows, tools) + [
            f"This fpmm has no multiplier {name!r:.40}: its rows are kept only in {store.path.name}"
            for name in store.unknown_multipliers
        ]
        try:
            files |= _write_plots(store, goal, best, limits)
        except MissingExtra as error:
            warnings.append(f"No plots were drawn: {error}")
    table = [r for r in sheet.records(stored, settings, limits) if r["design"] in names]
    return Exploration(settings, tools, rows, table, best, measured, warnings, files, limits)


def _routes_unasked(family: Family, directory: Path, *, is_local: bool) -> bool:
    """Returns whether to route unasked, for which YoWASP's routers are too slow.

    A sweep that is resumed goes on as it began, and a cluster's workers may lack the router.
    """
    router = family.router
    if router is None or not router.is_on_path:
        return False
    earlier = was_routed(directory)
    return is_local and router.is_installed() if earlier is None else earlier


def _limits(
    max_dsp: int | None, max_lut: int | None, bits: int, *, mersenne: bool, prime: int | str | None
) -> Limits:
    """Returns the limits, with the prime as the grid spells it."""
    if prime is None:
        return Limits(max_dsp, max_lut, mersenne)
    number = choose_prime(prime, bits)
    is_mersenne = number == (1 << bits) - 1
    if mersenne and not is_mersenne:
        raise ValueError(f"The modulus cannot be both 2^{bits}-1 and {spell(number)}")
    return Limits(max_dsp, max_lut, is_mersenne, spell(number))


def _complete(
    store: Store,
    points: Sequence[grid.Point],
    run: runners.Runner,
    limits: Limits,
    *,
    progress: bool,
) -> int:
    """Measures the designs that are not stored, updating the CSV after each. Returns how many."""
    settled = {name for name, row in store.rows.items() if row.status != Status.ERROR}
    missing = [point for point in points if point.name not in settled]
    stored = len(points) - len(missing)

    def say(text: str) -> None:
        if progress:
            print(text, file=sys.stderr, flush=True)

    say(f"Designs: {stored} stored, {len(missing)} to measure")
    if not missing:
        return 0
    with progress_bar("Designs", len(points)) if progress else nullcontext(lambda _: None) as show:
        show(stored)
        for done, row in enumerate(run(missing), start=stored + 1):
            store.add(row)
            _write_csv(store, limits)
            say(f"{done}/{len(points)} {row.point.name}: {row.reason or row.status}")
            show(done)
    return len(missing)


def _write_csv(store: Store, limits: Limits) -> Path:
    table = sheet.records(sheet.ordered(store.rows.values()), store.settings, limits)
    return store.publish("results.csv", sheet.to_csv(table, store.settings))


def _write_plots(store: Store, goal: str, chosen: Row | None, limits: Limits) -> dict[str, Path]:
    """Writes a plot for each goal, and returns their paths. The plot of `goal` marks `chosen`."""
    require("matplotlib", extra="plot")
    from .plots import draw, to_png  # matplotlib is slow to import

    rows, paths = sheet.ordered(store.rows.values()), {}
    for name in GOALS:
        star = chosen if name == goal else None
        figure = draw(rows, store.settings, name, limits=limits, chosen=star)
        paths[name] = store.publish(f"{name}.png", to_png(figure))
    return paths


def _warnings(rows: Sequence[Row], tools: dict[str, str]) -> list[str]:
    source, afresh = library_digest(), "(another directory measures afresh)"
    others = [row.tools.items() - tools.items() for row in rows]
    versions = ", ".join(sorted({" ".join(pair) for pairs in others for pair in pairs}))
    groups = {
        "Gave wrong products": [row.status == Status.WRONG for row in rows],
        "Not measured, which the next run tries again": [
            row.status == Status.ERROR for row in rows
        ],
        f"Measured with {versions} {afresh}": list(map(bool, others)),
        f"Measured with other fpmm source code {afresh}": [
            row.source not in ("", source) and row.tools.get("fpmm") in (None, tools["fpmm"])
            for row in rows
        ],
    }
    return [f"{text}: {sum(of)} of {len(rows)} designs" for text, of in groups.items() if any(of)]
