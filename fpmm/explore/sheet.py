"""The results as a table: records for JSON, and the CSV. The CSV is never read back."""

import csv
from collections.abc import Iterable, Sequence
from io import StringIO
from typing import Any

from ..flow.synthesis import RESOURCES
from ..multipliers import catalog
from .codec import VERSION
from .ranking import AREAS, GOALS, Limits, Metric, front
from .records import Row, Settings

Record = dict[str, Any]
_TOOLS = ("fpmm", "amaranth", "yosys", "nextpnr")
_NOT_IN_CSV = ("tools", "prime_only")  # a design's name has its prime


def ordered(rows: Iterable[Row]) -> list[Row]:
    """Returns the rows in the catalog's order, which gives each design its number."""
    places = {name: place for place, name in enumerate(catalog.DESIGNS)}

    def key(row: Row) -> tuple[object, ...]:
        name, options = row.point.multiplier, row.point.options
        padded = [(option, f"{value:>8}") for option, value in sorted(options.items())]
        width = f"{options.get('word_bits', 0):>8}"
        return places[name], width, len(options), padded

    return sorted(rows, key=key)


def records(rows: Sequence[Row], settings: Settings, limits: Limits) -> list[Record]:
    """Returns a record for each row.

    A design for one modulus is on the Pareto fronts only if the limits admit that modulus.
    """
    metrics = [Metric(goal, routed) for routed in (False, True) for goal in GOALS]
    fronts = {
        f"pareto_{goal}_{area}": front(rows, Metric(goal, settings.route), area, limits)
        for goal in GOALS
        for area in AREAS
    }
    return [
        {
            "number": number,
            "design": row.point.name,
            "multiplier": row.point.multiplier,
            "mersenne_only": row.mersenne,
            "prime_only": row.prime,
            "status": row.status.value,
            "reason": row.reason,
            **{area: getattr(row, area) for area in RESOURCES},
            "interval_cycles": _rounded(row.interval_cycles),
            "fmax_mhz": row.fmax_mhz,
            **{metric.column: _rounded(metric.of(row)) for metric in metrics},
            **{column: row in members for column, members in fronts.items()},
            "products_checked": row.products_checked,
            "source": row.source,
            "tools": dict(row.tools),
        }
        for number, row in enumerate(rows, start=1)
    ]


def to_csv(table: Sequence[Record], settings: Settings) -> bytes:
    """Returns the CSV file.

    Every line has the settings, so that it keeps its meaning when copied.
    """
    lines = [_line(record, settings) for record in table]
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(lines[0])
    writer.writerows(map(_cell, line.values()) for line in lines)
    return text.getvalue().encode()


def _line(record: Record, settings: Settings) -> Record:
    return {
        **{key: value for key, value in record.items() if key not in _NOT_IN_CSV},
        "bits": settings.bits,
        "family": settings.family,
        "routed": settings.route,
        "simulation_seed": settings.seed,
        "placer_seed": settings.seed if settings.route else None,
        **{f"{tool}_version": record["tools"].get(tool) for tool in _TOOLS},
        "format_version": VERSION,
    }


def _rounded(value: float | None) -> float | None:
    if value is None:
        return None
    return int(value) if value == int(value) else float(f"{value:.5g}")


def _cell(value: object) -> object:
    """Returns a value for the CSV, escaped so that no spreadsheet splits it or reads a formula."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, str):
        return value
    text = "".join(c if c.isprintable() else " " for c in value).replace(";", ",").strip()
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
