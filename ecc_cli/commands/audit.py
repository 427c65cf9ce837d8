"""Check a core for timing leaks, leakage in its toggles, and faults that go unnoticed."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ecc_soc.verify.audit.batches import Spread
from ecc_soc.verify.audit.faults import KINDS, audit_faults
from ecc_soc.verify.audit.leakage import audit_leakage
from ecc_soc.verify.audit.timing import audit_timing
from ecc_soc.verify.audit.workloads.stored import CREATIONS, SEEDING, WRAP
from fpmm.cells import FAMILIES
from fpmm.flow.runners import MAX_JOBS
from fpmm.support.extras import require
from fpmm.support.progress import progress_bar

from ..audited_work import choose_workload
from ..files.disk import own_file
from ..options import add_core, add_family, add_method, configuration, integer_from, output_path
from ..result import Result
from ..tables import table


def configure(parser: ArgumentParser) -> None:
    parts = parser.add_subparsers(metavar="PART", required=True)
    subparsers = {}
    for audit in (_timing, _leakage, _faults):
        name = audit.__name__.lstrip("_")
        subparsers[name] = sub = parts.add_parser(name, help=audit.__doc__, allow_abbrev=False)
        sub.set_defaults(audit=audit)
        add_core(sub)
        sub.add_argument("--json", action="store_true", help="print one JSON object")
        add_method(sub)
    add_family(subparsers["timing"])
    _add_common(subparsers["leakage"], "--traces", least=20)
    _add_common(subparsers["faults"], "--runs", least=1)
    add = subparsers["leakage"].add_argument
    add(
        "--sign",
        action="store_true",
        help="trace whole signatures, not only the scalar multiplication",
    )
    stored = subparsers["leakage"].add_mutually_exclusive_group().add_argument
    stored(
        "--deterministic", action="store_true", help="trace a stored key's deterministic signatures"
    )
    stored("--create", dest="operation", choices=CREATIONS, help="trace a stored key's creation")
    for name, what in (
        (WRAP, "a stored key's wrapping"),
        (SEEDING, "the generator's first seeding"),
    ):
        stored(
            f"--{name}", dest="operation", action="store_const", const=name, help=f"trace {what}"
        )
    add(
        "--zero-masks",
        action="store_true",
        help="force a key store's masks to zero, to see that the audit then fails",
    )
    add(
        "--plot",
        type=output_path,
        metavar="FILE",
        help="the PNG to write (default: leakage-CORE.png)",
    )
    subparsers["faults"].add_argument(
        "--only",
        action="append",
        metavar="GROUP",
        help="a group of commands, such as sign; repeatable (default: all)",
    )


def _add_common(parser: ArgumentParser, count: str, *, least: int) -> None:
    add = parser.add_argument
    add(
        count,
        type=integer_from(least, 10**6),
        default=2000,
        metavar="N",
        help=f"the number of {count[2:]} (default: 2000)",
    )
    add(
        "--curve",
        metavar="NAME|FILE",
        help="a curve, X25519 or Ed25519 (default: P-256, or the core's own)",
    )
    add("--rsa", action="store_true", help="audit RSA, although the core also has curves")
    add("--blind", action="store_true", help="audit RSA, with a blinded base")
    add(
        "--bus-key",
        action="store_true",
        help="audit keys written over the bus, although the core has a key store",
    )
    add(
        "--seed",
        type=integer_from(0, 2**64),
        default=0,
        metavar="N",
        help="the random seed (default: 0)",
    )
    add(
        "--jobs",
        type=integer_from(1, MAX_JOBS),
        metavar="N",
        help="batches at once (default: one for each CPU core; on a cluster, all)",
    )
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster: tcp://HOST:PORT")


def run(arguments: Namespace) -> Result:
    return arguments.audit(arguments)


def _timing(arguments: Namespace) -> Result:
    """follow every secret through the microcode and the netlist"""
    report = audit_timing(configuration(arguments), family=FAMILIES[arguments.family])
    lines = [
        f"{part}: {finding}"
        for part in ("microcode", "gateware", "readback")
        for finding in getattr(report, part) or ["no leak"]
    ]
    lines.append(f"errors that a secret can cause: {', '.join(report.stated_errors) or 'none'}")
    lines.append(f"constant time: {'yes' if report.constant_time else 'NO'}")
    data = asdict(report) | {"family": arguments.family}
    return Result(data, "\n".join(lines), passed=report.constant_time)


def _leakage(arguments: Namespace) -> Result:
    """compare a fixed secret with random ones, by a t-test on simulated bit toggles"""
    require("matplotlib", extra="audit")
    from ..leakage_plot import MARK, draw

    workload, traces = choose_workload(arguments), arguments.traces
    name = Path(arguments.core.name).stem
    path = arguments.plot or Path(f"leakage-{name}.png")
    with own_file(path, MARK.encode()) as plot:
        with progress_bar("Traces", traces) as progress:
            leakage = audit_leakage(
                configuration(arguments),
                workload,
                traces=traces,
                seed=arguments.seed,
                progress=progress,
                spread=Spread(arguments.jobs, arguments.scheduler),
            )
        title = f"{name}: {traces:,} simulated traces of {workload.name}"
        plot.write_bytes(draw(leakage, title))
    routines, leaks = leakage.by_routine(), leakage.leaks
    data: dict[str, Any] = {f"{part.replace(' ', '_')}_leaks": leaks[part] for part in leaks}
    max_t = {part: round(t, 1) for part, t in leakage.max_t.items()}
    data |= {"max_t": max_t, "threshold": round(leakage.threshold, 2), "traces": traces}
    data |= {"routines": routines, "plot": str(path)}
    rows = ([routine, *figures.values()] for routine, figures in routines.items())
    lines = [
        table(["Routine", "Cycles", "Leaking cycles", "Largest t"], rows),
        f"\nThe threshold is {data['threshold']}. Toggles are a model, not a power measurement.",
        *(
            f"The {part} {'LEAKS' if leaks[part] else 'shows no leak'}: its largest t is {t}."
            for part, t in max_t.items()
        ),
        f"Plot: {path}",
    ]
    return Result(data, "\n".join(lines), passed=not any(leaks.values()))


def _faults(arguments: Namespace) -> Result:
    """flip one stored bit in each of many signatures, verifications and other commands"""
    workload, runs, only = choose_workload(arguments), arguments.runs, arguments.only or ()
    groups = [name for name in workload.disturbed if name in only or not only]
    with progress_bar("Faults", len(groups) * runs) as progress:
        counts = audit_faults(
            configuration(arguments),
            workload,
            runs=runs,
            seed=arguments.seed,
            progress=progress,
            only=only,
            spread=Spread(arguments.jobs, arguments.scheduler),
        )
    totals = {kind: sum(count[kind] for count in counts.values()) for kind in KINDS}
    text = table(["Command", *KINDS], ([name, *counts[name].values()] for name in groups))
    return Result(totals | counts, text, passed=not totals["wrong"] and not totals["hung"])
