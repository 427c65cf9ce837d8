"""Many cores behind one queue: their jobs a second, on each part of the ECP5 family."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from functools import cache
from typing import Any

from ecc_core import Configuration
from fpmm.cells import ECP5, Family

from . import cores, throughput

LARGEST = "LFE5U-85F"
PARTS = {
    LARGEST: ("P-256+x8", "fast+x4", "P-256+x1"),
    "LFE5U-45F": ("P-256+x3", "P-256+x1"),
    "LFE5U-25F": ("P-256+x1",),
}
"""The designs that are routed on each part, up to about the most cores that it holds."""
NAMES = tuple(dict.fromkeys(name for names in PARTS.values() for name in names))
SEEDS = range(1, 2)
"""A full chip takes half an hour to route, so each design is routed once."""

Figures = dict[str, Any]


def on_part(part: str) -> Family:
    """Returns the ECP5 family, with a router that times designs on that part."""
    router = ECP5.require_router()
    size = f"--{part.removeprefix('LFE5U-').removesuffix('F')}k"
    return replace(ECP5, router=replace(router, device=(size, *router.device[1:])))


def route(
    name: str, submit: Callable[..., Future[Figures]], *, routes: bool
) -> Callable[[], Figures]:
    """Queues a design for the tools. Returns a function that waits for its figures, by part."""
    make = cores.peripheral(cores.find(name))
    parts = [part for part, names in PARTS.items() if name in names] or [LARGEST]
    running = {part: submit(make, on_part(part), SEEDS if routes else ()) for part in parts}
    return lambda: {part: future.result() for part, future in running.items()}


def count_cycles(core: Configuration) -> Figures:
    """Returns the cycles for each job of a batch, on all the cores and on one of them alone."""
    return {
        "cores": len(core.each_core),
        "cycles_a_job": throughput.measure(core),
        "alone": _alone(core.each_core[0]),
    }


@cache
def _alone(core: Configuration) -> dict[str, int]:
    return throughput.measure(core, jobs=throughput.JOBS // 4)


def with_rates(queues: Mapping[str, Figures]) -> Figures:
    """Returns the figures with each design's `efficiency`, and its `jobs_a_second` on each part."""
    rated = {}
    for name, queue in queues.items():
        cycles = queue["cycles_a_job"]
        share = {k: round(queue["alone"][k] / queue["cores"] / n, 3) for k, n in cycles.items()}
        rates = {
            part: {kind: round(1e6 * area["fmax_mhz"] / n) for kind, n in cycles.items()}
            for part, area in queue.get("parts", {}).items()
            if "fmax_mhz" in area
        }
        rated[name] = queue | {"efficiency": share, "jobs_a_second": rates}
    return rated
