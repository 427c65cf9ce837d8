"""Sweeps of the explorer with invented figures, so that a test need not measure anything."""

import csv

from fpmm.explore import Point, Row, Settings, Status
from fpmm.explore.records import tool_versions
from fpmm.explore.store import open_store

NARROW, MIDDLE, WIDE = (Point("iddmm", {"word_bits": width}) for width in (16, 32, 64))
BOOTH = Point("mersenne-booth")


def settings(bits=64, family="ecp5", route=False):
    return Settings(bits, family, route, 1)


def invented_rows(route=False):
    """Figures chosen so that each goal and limit has another winner."""
    figures = [
        (NARROW, 100, 20, 2, 300, 200),
        (MIDDLE, 60, 50, 8, 900, 150),
        (WIDE, 50, 60, 32, 800, 50),
        (BOOTH, 10, 10, 0, 100, 100),
    ]
    tools = tool_versions(settings(route=route))
    return [
        Row(point, Status.OK, "", point is BOOTH, 1, *rest, 0, 0, mhz if route else None, "", tools)
        for point, *rest, mhz in figures
    ]


def invent(directory, *changed, route=False):
    """Stores the invented rows and then `changed`. Gives the arguments that resume the sweep."""
    with open_store(directory, settings(route=route)) as store:
        for row in [*invented_rows(route), *changed]:
            store.add(row)
    multipliers = ["iddmm", "mersenne-booth"]
    return {"bits": 64, "family": "ecp5", "multipliers": multipliers, "route": route}


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return {row["design"]: row for row in csv.DictReader(file)}
