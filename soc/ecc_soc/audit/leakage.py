"""Welch's t-test between one fixed secret and random ones, on the toggles in each cycle."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from ecc_core import Configuration
from fpmm.flow import ToolError

from .session import Bench, Call, compiled, issued_routines
from .workloads import Workload

_FALSE_ALARMS = 1e-5  # for a whole trace; 4.5, the usual threshold, allows that for one sample
_BATCH = 20


@dataclass(frozen=True)
class Leakage:
    """`t`, `routines` and `protected` have an entry for each cycle."""

    t: NDArray[np.float64]
    routines: NDArray[np.str_]
    protected: NDArray[np.bool_]
    """Whether the cycle belongs to the part that blinding is meant to hide."""
    threshold: float

    @property
    def protected_part_leaks(self) -> bool:
        return bool((np.abs(self.t[self.protected]) > self.threshold).any())

    def by_routine(self) -> dict[str, dict[str, float]]:
        return {
            str(name): {
                "cycles": len(part := np.abs(self.t[self.routines == name])),
                "leaking_cycles": int((part > self.threshold).sum()),
                "max_t": round(float(part.max()), 1),
            }
            for name in dict.fromkeys(self.routines)
        }


def audit_leakage(
    configuration: Configuration,
    workload: Workload,
    *,
    traces: int,
    seed: int,
    progress: Callable[[int], None],
) -> Leakage:
    """Every trace starts from the same state. Memory holds one batch of them."""
    try:
        from scalib.metrics import Ttest
    except ImportError:
        raise ToolError("This audit needs SCALib: install fpmm-ecc[audit]") from None
    workload.check(configuration)
    rng = random.Random(seed)
    fixed = workload.secret_call(rng)
    with compiled(configuration) as simulation:
        bench = Bench(simulation, workload.bits, rng)
        workload.load(bench)
        loaded = simulation.snapshot()

        def start(call: Call) -> None:
            simulation.restore(loaded)
            bench.start(call)

        start(fixed)
        routines = _routines(bench, configuration.microcode.labels)
        test = Ttest(d=1)
        for first in range(0, traces, _BATCH):
            is_random = np.arange(first, min(first + _BATCH, traces), dtype=np.uint16) % 2
            batch = np.empty((len(is_random), len(routines)), dtype=np.int16)
            for row, kind in zip(batch, is_random, strict=True):
                start(workload.secret_call(rng) if kind else fixed)
                row[:] = np.frombuffer(simulation.count_toggles(len(routines)), dtype=np.int16)
                bench.finish()
            test.fit_u(batch, is_random)
            progress(first + len(batch))
    # A cycle whose count never varies gives 0/0.
    t = np.nan_to_num(test.get_ttest()[0], nan=0, posinf=1e3, neginf=-1e3)
    protected = np.isin(routines, workload.protected_routines)
    return Leakage(t, routines, protected, _threshold(len(routines), traces))


def _threshold(samples: int, traces: int) -> float:
    """Bonferroni's correction, and then Student's wider tail by the Cornish–Fisher series."""
    z, freedom = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / samples), traces / 2 - 1
    return z + (z**3 + z) / 4 / freedom + (5 * z**5 + 16 * z**3 + 3 * z) / 96 / freedom**2


def _routines(bench: Bench, labels: tuple[str, ...]) -> NDArray[np.str_]:
    """For each cycle of the running command, the routine of the instruction that issued last."""
    issued = issued_routines(bench.simulation, labels)
    latest = accumulate(issued, lambda last, routine: routine or last, initial=labels[0])
    return np.array(list(latest)[1:])
