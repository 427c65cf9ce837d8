"""Runs many measurements at once, on this machine or on a Dask cluster."""

import logging
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice

from ..flow.tools import ToolError
from .grid import Point
from .records import Row, Settings
from .worker import run_job

Runner = Callable[[Iterable[Point]], Iterator[Row]]
"""Gives each design's row as soon as it is ready."""

CONNECT_SECONDS = 3
DEFAULT_JOBS = 4
_log = logging.getLogger(__name__)
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>[0-9]{1,5})")


@contextmanager
def local(settings: Settings, *, jobs: int | None, timeout: int) -> Iterator[Runner]:
    """A runner on this machine. By default it has a job for each core, up to `DEFAULT_JOBS`."""
    jobs = jobs or min(DEFAULT_JOBS, os.cpu_count() or 1)
    stop = threading.Event()
    with ThreadPoolExecutor(jobs) as pool:

        def submit(point: Point) -> Future[Row]:
            return pool.submit(run_job, point, settings, timeout, stop)

        try:
            yield lambda points: _as_finished(submit, points, jobs)
        finally:
            stop.set()


@contextmanager
def cluster(
    address: str, settings: Settings, *, jobs: int | None, timeout: int
) -> Iterator[Runner]:
    """A runner on a Dask cluster. Without `jobs`, the cluster is given every design at once."""
    match = _ADDRESS.fullmatch(address)
    if match is None or not 0 < int(match["port"]) < 1 << 16:
        raise ValueError(f"The scheduler must be like tcp://HOST:PORT, not {address!r}")
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError(
            "A scheduler needs Dask: pip install 'fpmm-ecc[cluster]' adds it"
        ) from error
    # These log with tracebacks what we report in a line.
    for name in ("distributed", "distributed.client", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # what answers, if anything does, may be no scheduler
        detail = str(error.__cause__ or error).rpartition(": ")[2] or "no reply in time"
        raise ValueError(f"No Dask scheduler answers at {address}: {detail}") from error

    def run(points: Iterable[Point]) -> Iterator[Row]:
        try:
            if not client.nthreads():
                _log.warning("The cluster has no workers yet: waiting for one")
            pool = client.get_executor(pure=False)
            yield from _as_finished(
                lambda point: pool.submit(run_job, point, settings, timeout), points, jobs
            )
        except CancelledError as error:
            raise ToolError(
                f"Lost the cluster at {address}. Running it again resumes the sweep"
            ) from error
        except Exception as error:
            raise ToolError(
                f"The cluster at {address} failed ({error!r:.200}). Its scheduler and workers "
                "need this fpmm-ecc installed. Running it again resumes the sweep"
            ) from error

    try:
        yield run
    finally:
        client.close()


def _as_finished(
    submit: Callable[[Point], Future[Row]], points: Iterable[Point], jobs: int | None
) -> Iterator[Row]:
    waiting = iter(points)
    running = {submit(point) for point in islice(waiting, jobs)}
    while running:
        finished, running = wait(running, return_when=FIRST_COMPLETED)
        for future in finished:
            yield future.result()
            running |= {submit(point) for point in islice(waiting, 1)}
