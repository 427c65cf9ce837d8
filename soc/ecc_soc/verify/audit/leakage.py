"""Welch's t-test between one fixed secret and random ones, on the toggles in each cycle."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, log2
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from ecc_core import Command, Configuration
from fpmm.flow import ToolError

from ...gateware.peripheral import Peripheral
from .batches import Batch, Spread, Subject, Sums, adder, split
from .harness.routines import name_cycles
from .harness.session import Bench, Call, OneCopy
from .harness.snapshots import Snapshots
from .workloads.base import Workload

_FALSE_ALARMS = 1e-5  # for a whole trace; 4.5, the usual threshold, allows that for one sample
_BATCH = 20  # traces in each lane
_LANES, _WORTH_LANES = 8, 400  # and the traces from which compiling them saves time
_WORTH_A_MODEL = 60  # traces, from which compiling `OneCopy` saves time. It gives the same t
_CERTAIN = 1e3  # the t of a cycle whose count differs between the classes, and never within one
_LUCK_BITS = 20  # an audit fails once in 2 to this power, because every try was a long one


@dataclass(frozen=True)
class Leakage:
    """The leakage audit's result: Welch's `t`, and the running routine, for each cycle."""

    t: NDArray[np.float64]
    routines: NDArray[np.str_]
    parts: Mapping[str, NDArray[np.bool_]]
    """The parts that countermeasures are meant to hide, and which cycles belong to each."""
    threshold: float

    @property
    def protected(self) -> NDArray[np.bool_]:
        return np.logical_or.reduce([*self.parts.values()])

    @property
    def max_t(self) -> dict[str, float]:
        """The largest |t| in each part."""
        return {name: float(np.abs(self.t[on]).max(initial=0)) for name, on in self.parts.items()}

    @property
    def leaks(self) -> dict[str, bool]:
        return {name: t > self.threshold for name, t in self.max_t.items()}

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
    spread: Spread | None = None,
) -> Leakage:
    """Runs the fixed-against-random t-test on `traces` traces of the workload.

    Only sums are kept, so the memory needed does not grow with `traces`.
    """
    workload.check(configuration)
    with adder(spread or Spread()) as add_up:
        top = OneCopy if configuration.hardened and traces >= _WORTH_A_MODEL else Peripheral
        subject = Subject.of(configuration, workload, seed, top)
        with subject.bench("routines") as bench:
            fixed, names = _first_trace(_Tracer(bench, workload), configuration)
        if traces >= _WORTH_LANES:
            subject = subject.in_lanes(_LANES)
        work = partial(_trace, fixed, [len(call) for call in names])
        sums = add_up(subject, work, split("traces", traces, _BATCH * subject.lanes), progress)
    routines = np.concatenate(names)
    t = welch(sums, counts=((traces + 1) // 2, traces // 2))
    return Leakage(t, routines, workload.parts(routines), _threshold(len(routines), traces))


def welch(sums: Sums, counts: tuple[int, int]) -> NDArray[np.float64]:
    """Returns Welch's t for each cycle, from each class's sums of traces and of their squares."""
    n, firsts, seconds = np.array(counts)[:, None], sums[:, 0], sums[:, 1]
    means = firsts / n
    variances = np.maximum(seconds - firsts * means, 0) / (n - 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = (means[0] - means[1]) / np.sqrt((variances / n).sum(axis=0))
    return np.nan_to_num(t, nan=0, posinf=_CERTAIN, neginf=-_CERTAIN)


class _Tracer:
    """Starts every trace from the same state, except for the RAMs in `Workload.carried`."""

    def __init__(self, bench: Bench, workload: Workload) -> None:
        workload.load(bench)
        if "drbg" in bench.device.features:
            bench.run(Call(Command.RANDOM))  # it spends the noise, so that each trace gets its own
        self.bench, self._workload = bench, workload
        simulation, chance = bench.simulation, workload.retry_chance
        self._all = Snapshots(simulation)
        self._loaded = self._all.take()
        self.carried = workload.carried(bench)
        self._store = Snapshots(simulation, self.carried)
        self.tries = ceil(_LUCK_BITS / -log2(chance)) if chance else 1

    def calls(self, secret: int) -> Iterator[None]:
        """Starts each call of a trace in turn, for the caller to watch and to finish."""
        store = self._store.take()
        self._all.restore(self._loaded)
        self._store.restore(store)
        for call in self._workload.trace(self.bench, random.Random(secret)):
            self.bench.start(call)
            yield

    def toggles(self, secrets: Sequence[int], lengths: Sequence[int]) -> list[tuple[Sums, bool]]:
        """Runs a trace in each lane. Returns its toggles, and whether it overran `lengths`."""
        lanes, runs = self.bench.lanes, [self.calls(secret) for secret in secrets]
        pieces, is_long = [], [False] * len(runs)
        for length in lengths:
            for lane, run in enumerate(runs):
                with lanes.visit(lane):
                    next(run)
            pieces.append(np.frombuffer(lanes.count_toggles(length), np.int16).reshape(-1, length))
            for lane in range(len(runs)):
                with lanes.visit(lane):
                    is_long[lane] |= self.bench.busy
                    self.bench.finish()
        return list(zip(np.hstack(pieces).astype(np.int64), is_long, strict=False))


def _first_trace(tracer: _Tracer, configuration: Configuration) -> tuple[int, list[list[str]]]:
    """Returns a secret that needs no retry, and the routine in each cycle of each of its calls."""
    bench = tracer.bench
    secrets = [bench.rng.getrandbits(64) for _ in range(tracer.tries)]
    cycles = {s: sum(bench.finish() for _ in tracer.calls(s)) for s in secrets * (tracer.tries > 1)}
    fixed = min(secrets, key=lambda secret: cycles.get(secret, 0))
    for _ in range(tracer.tries):
        taken, names = 0, []
        for _ in tracer.calls(fixed):
            names.append(list(name_cycles(bench, configuration)))
            taken += bench.finish()
        if taken <= cycles.get(fixed, taken):
            return fixed, names
    raise ToolError("The command's time varies, so its traces cannot be compared")


def _trace(
    fixed: int,
    lengths: Sequence[int],
    bench: Bench,
    workload: Workload,
    batch: Batch,
    check: Callable[[], None],
) -> Sums:
    """Sums a batch of traces, fixed and random by turns. A trace with a retry is drawn again."""
    tracer, sums = _Tracer(bench, workload), np.zeros((2, 2, sum(lengths)), np.int64)
    lanes, rng = bench.lanes, bench.rng
    lanes.fill()
    if lanes.count > 1 and tracer.carried:  # or the lanes' first traces would take over the same
        tracer.toggles([rng.getrandbits(64) for _ in range(lanes.count)], lengths)
    waiting = [(number % 2, 1) for number in range(batch.first, batch.first + batch.size)]
    while waiting:
        check()
        taken, waiting = waiting[: lanes.count], waiting[lanes.count :]
        secrets = [rng.getrandbits(64) if is_random else fixed for is_random, _ in taken]
        traces = tracer.toggles(secrets, lengths)
        for (is_random, tries), (trace, is_long) in zip(taken, traces, strict=True):
            if is_long and workload.retry_chance and tries < 2 * tracer.tries:
                waiting.insert(0, (is_random, tries + 1))
            else:
                sums[is_random] += trace, trace * trace
    return sums


def _threshold(samples: int, traces: int) -> float:
    """Returns the |t| above which a cycle counts as leaking.

    It applies Bonferroni's correction for `samples` cycles, and then widens the normal tail to
    Student's by the Cornish–Fisher series.
    """
    z, freedom = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / samples), traces / 2 - 1
    return z + (z**3 + z) / 4 / freedom + (5 * z**5 + 16 * z**3 + 3 * z) / 96 / freedom**2
