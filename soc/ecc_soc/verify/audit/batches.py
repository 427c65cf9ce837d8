"""Spreads an audit over cores or a cluster, and keeps its progress in case it is interrupted.

An audit is a sum of integers over batches, and each batch has a seed of its own. So the answer is
the same wherever the batches run, and in whatever order they end.
"""

import hashlib
import logging
import os
import random
import threading
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ecc_core import Configuration
from fpmm.flow import ToolError, runners
from fpmm.sim.cache import writable_directory
from fpmm.sim.compiled import CompiledSimulation
from fpmm.sim.lanes import Lanes
from fpmm.support.files import write_whole

from ...gateware.peripheral import Peripheral
from ...simulation import lanes_library, source_digest
from .harness.session import Bench, compiled
from .workloads.base import Workload

_VERSION = 1  # of the file of progress
_log = logging.getLogger("fpmm.audit")

Sums = NDArray[np.int64]
Progress = Callable[[int], None]


@dataclass(frozen=True)
class Batch:
    """`size` traces, or faults of the group `name`, counted from the number `first`."""

    name: str
    first: int
    size: int


@dataclass(frozen=True)
class Spread:
    """Where batches run: `jobs` at once, here or on the Dask cluster at `scheduler`."""

    jobs: int | None = None
    scheduler: str | None = None


Work = Callable[[Bench, Workload, Batch, Callable[[], None]], Sums]
"""A function that runs a batch on a fresh core. It often calls its last argument, to be stopped."""


def split(name: str, count: int, most: int) -> list[Batch]:
    return [Batch(name, first, min(most, count - first)) for first in range(0, count, most)]


@dataclass(frozen=True)
class Subject:
    """The core and workload under audit, and how many `lanes` each bench has.

    The libraries are the compiled simulators, if they are local.
    """

    configuration: Configuration
    top: type[Peripheral]
    workload: Workload
    seed: int
    source: str
    library: Path | None
    lanes: int = 1
    lanes_library: Path | None = None

    @classmethod
    def of(
        cls,
        configuration: Configuration,
        workload: Workload,
        seed: int,
        top: type[Peripheral] = Peripheral,
    ) -> "Subject":
        with compiled(configuration, top) as simulation:
            return cls(configuration, top, workload, seed, source_digest(), simulation.library)

    def in_lanes(self, count: int) -> "Subject":
        """Returns the subject with `count` lanes, or as it is if only CXXRTL can simulate it."""
        library = lanes_library(self.configuration, self.top)
        return replace(self, lanes=count, lanes_library=library) if library else self

    @contextmanager
    def bench(self, purpose: object) -> Iterator[Bench]:
        """Yields a fresh core, whose random numbers depend only on the seed and on `purpose`."""
        if self.library is None and self.source != source_digest():
            raise ToolError("A worker has another version of fpmm-ecc")
        here = self.library and closing(CompiledSimulation(self.library))
        with here or compiled(self.configuration, self.top) as simulation:
            bench = Bench(simulation, self.workload.bits, random.Random(f"{self.seed} {purpose}"))
            if self.lanes > 1:
                library = self.lanes_library or lanes_library(self.configuration, self.top)
                assert library is not None
                bench.lanes = Lanes(simulation, library, self.lanes)
            with closing(bench.lanes):
                yield bench


@contextmanager
def adder(spread: Spread) -> Iterator[Callable[[Subject, Work, Sequence[Batch], Progress], Sums]]:
    """Yields a function that runs batches and totals their sums. Connects to any cluster first."""
    if spread.scheduler is None:
        runner = runners.local(_do, jobs=spread.jobs or _cores())
    else:
        runner = runners.cluster(spread.scheduler, _do, jobs=spread.jobs)
    with runner as run:
        yield partial(_add_up, run, spread.scheduler is not None)


def _add_up(
    run: runners.Runner,
    is_remote: bool,
    subject: Subject,
    work: Work,
    batches: Sequence[Batch],
    progress: Progress,
) -> Sums:
    model = subject.library.read_bytes() if subject.library else b""
    identity = f"{subject.source} {subject.workload} {subject.seed} {batches}".encode() + model
    path = writable_directory() / f"audit-{hashlib.sha256(identity).hexdigest()[:32]}.npz"
    done, total = _resume(path, len(batches))
    sizes, numbers = np.array([b.size for b in batches]), {b: n for n, b in enumerate(batches)}
    if done.any():
        _log.info("Resuming, with %d of %d done", sizes[done].sum(), sizes.sum())
    if is_remote:  # a copy of a configuration has none of the hardware that it has made
        subject = replace(
            subject, configuration=replace(subject.configuration), library=None, lanes_library=None
        )
    for batch, sums in run([(subject, work, batch) for batch in compress(batches, ~done)]):
        done[numbers[batch]], total = True, total + sums
        np.savez(content := BytesIO(), version=_VERSION, done=done, total=total)
        write_whole(path, content.getvalue())
        progress(int(sizes[done].sum()))
    path.unlink(missing_ok=True)
    return total


def _resume(path: Path, batches: int) -> tuple[NDArray[np.bool_], Sums]:
    """Reads an interrupted audit's file. Returns which batches are done, and their total."""
    try:
        with path.open("rb") as file, np.load(file) as saved:
            if saved["version"] == _VERSION and saved["done"].shape == (batches,):
                return saved["done"], saved["total"]
    except FileNotFoundError:
        pass
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        _log.warning("Starting afresh, since %s is damaged", path)
    return np.zeros(batches, np.bool_), np.zeros((), np.int64)


def _do(
    job: tuple[Subject, Work, Batch], stop: threading.Event | None = None
) -> tuple[Batch, Sums]:
    def check() -> None:
        if stop and stop.is_set():
            raise CancelledError

    subject, work, batch = job
    with subject.bench(batch) as bench:
        return batch, work(bench, subject.workload, batch, check)


def _cores() -> int:
    """Returns the number of CPU cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
