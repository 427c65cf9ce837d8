"""The text that `fpmm explore` prints: its table, its verdict and the next command."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fpmm.explore import Row, Settings, Status
from fpmm.explore.ranking import GOALS, Limits, Metric
from fpmm.explore.sheet import Record

from .tables import figure, table


def generate_command(row: Row, settings: Settings, directory: Path) -> str:
    """Returns the command that writes a design's Verilog, in a folder that no other design has."""
    options = sorted(row.point.options.items())
    flags = [word for key, value in options for word in (f"--{key.replace('_', '-')}", str(value))]
    folder = directory / row.point.name.replace(" ", "_").replace("=", "-")
    target = ["--bits", str(settings.bits), "--family", settings.family]
    out = f"./{folder}" if str(folder).startswith("-") else str(folder)
    design = ["--multiplier", row.point.multiplier, *flags]
    return shlex.join(["fpmm", "generate", *design, *target, "--out", out])


def overview(records: Sequence[Record], routed: bool) -> str:
    """Returns the table of all the designs, and a note on how they are compared."""
    metrics = [Metric(goal, routed) for goal in GOALS]
    columns = {"#": "number", "Design": "design", "DSP": "dsp", "LUT": "lut", "FF": "ff"}
    columns |= {"BRAM": "bram"} | ({"MHz": "fmax_mhz"} if routed else {})
    columns |= {f"{m.goal.capitalize()} ({m.unit})": m.column for m in metrics}
    lines = ([*(record[key] for key in columns.values()), _remark(record)] for record in records)
    basis = (
        "Compared in time, at each design's routed clock rate."
        if routed
        else "Compared in cycles: nothing was routed, and the designs' clock rates differ."
    )
    return f"{table([*columns, 'Remark'], lines)}\n\nLatency is port to port. {basis}"


def _remark(record: Record) -> str:
    failure = f"{record['status']}: {record['reason']}" if record["status"] != Status.OK else ""
    modulus = "Mersenne" if record["mersenne_only"] else record["prime_only"]
    return ", ".join(filter(None, [modulus and f"{modulus} only", failure]))


def recommendation(record: Record, metric: Metric, bits: int) -> str:
    """Returns the sentence that recommends a design."""
    modulus = f"2^{bits} - 1" if record["mersenne_only"] else record["prime_only"]
    only = f" It works modulo {modulus} only." if modulus else ""
    return (
        f"Recommended for {metric.goal}: {record['design']}, with {record['dsp']} DSP, "
        f"{figure(record['lut'])} LUT and {figure(record[metric.column])} {metric.unit}.{only}"
    )


def nothing_fits(rows: Sequence[Row], limits: Limits) -> str:
    """Returns the message that no design fits the limits, naming the nearest ones."""
    bounds = (("DSP", limits.max_dsp), ("LUT", limits.max_lut))
    within = " and ".join(f"{most:,} {name}" for name, most in bounds if most is not None)
    sentences = [f"No design fits within {within}." if within else "No design fits."]
    if usable := list(filter(limits.of_any_area.allow, rows)):
        nearest = {
            "DSP": min(usable, key=lambda row: (row.dsp, row.lut)),
            "LUT": min(usable, key=lambda row: (row.lut, row.dsp)),
        }
        sentences += [
            f"Fewest {name}: {row.point.name} ({row.dsp} DSP, {figure(row.lut)} LUT)."
            for name, most in bounds
            if most is not None and (row := nearest[name])
        ]
    if any(map(replace(limits, mersenne=True).allow, rows)):
        sentences.append("A design for the modulus 2^n - 1 alone would: --mersenne allows it.")
    sentences += [
        f"A design for the modulus {prime} alone would: --prime {prime} allows it."
        for prime in sorted({row.prime for row in rows if row.prime})
        if any(map(replace(limits, prime=prime).allow, rows))
    ]
    return " ".join(sentences)
