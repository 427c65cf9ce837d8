"""Runs a stream of plans: side by side through a job queue, or in turn on a single core."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ecc_core.abi import Outcome
from ecc_core.abi.commands import BUILT_IN
from ecc_core.abi.jobs import JOB_COMMANDS, result_slots

from .job_queue import Job, JobQueue
from .plans import Operation, Plan, Progress, Setup
from .session import Session, exclusive, name_of
from .transports.bus import DeviceError

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Failure:
    """The result of a bad job in a batch, which is false. A single call would raise `error`."""

    error: ValueError | TypeError

    def __bool__(self) -> bool:
        return False


@dataclass(eq=False)
class _Task(Generic[_Result]):
    """One of the user's jobs. `job` is its present operation, as the queue has it or will."""

    progress: Progress[_Result | Failure]
    job: Job | None = None
    is_submitted: bool = False


class Streaming(Session):
    """Runs many plans. Other calls, threads and batches may come between any two results."""

    def _stream(
        self, setup: Setup, make: Callable[..., Plan[_Result]], jobs: Iterable[Any]
    ) -> Iterator[_Result | Failure]:
        """Loads `setup`, and returns the results of `make(*job)` for each job, in order."""
        plans = (_guarded(make, job) for job in jobs)
        with self._lock:
            self._ensure(setup)
            self.cycles = 0
        return self._side_by_side(self._queue, plans) if self._queue else self._in_turn(plans)

    def _in_turn(self, plans: Iterator[Plan[_Result]]) -> Iterator[_Result]:
        start = None
        for plan in plans:
            with self._lock:
                start = self._device.elapsed if start is None else start
                result = self._follow(plan)
                self.cycles = self._device.elapsed - start
            yield result

    def _side_by_side(self, queue: JobQueue, plans: Iterator[Plan[Any]]) -> Iterator[Any]:
        """Each round submits one group of jobs, and takes the results of the group before."""
        tasks: deque[_Task[Any]] = deque()
        start, interruption, has_more = None, None, True
        try:
            while has_more or tasks:
                while has_more and len(tasks) < queue.entries and not queue.is_enough(_new(tasks)):
                    try:
                        has_more = (plan := next(plans, None)) is not None
                    except Exception as error:  # of the user's iterable, after its earlier jobs
                        has_more, interruption = False, error
                    else:
                        if plan is not None:
                            start = self._read_clock(queue) if start is None else start
                            tasks.append(self._begin(plan))
                self._exchange(queue, tasks)
                cycles = queue.cycles - start if start is not None else 0
                while tasks and tasks[0].job is None:
                    self.cycles = cycles
                    yield tasks.popleft().progress.result
        finally:
            self._abandon(queue, tasks)
        if interruption:
            raise interruption

    @exclusive
    def _read_clock(self, queue: JobQueue) -> int:
        with self._using_queue(), self._meter.setup():
            return queue.read_clock()

    @exclusive
    def _begin(self, plan: Plan[Any]) -> _Task[Any]:
        self._advance(task := _Task(Progress(plan)))
        return task

    @exclusive
    def _exchange(self, queue: JobQueue, tasks: deque[_Task[Any]]) -> None:
        awaited = [task for task in tasks if task.is_submitted]
        new = [task for task in tasks if task.job and not task.is_submitted]
        if new and (operation := new[0].progress.operation):
            self._ensure(operation.setup)  # another call may have loaded another curve
        with self._using_queue():
            queue.exchange(_new(tasks), [task.job for task in awaited if task.job])
        for task in new:
            task.is_submitted = True
        for task in awaited:
            task.progress.answer(lambda operation, job=task.job: self._conclude(operation, job))
            self._advance(task)

    def _advance(self, task: _Task[Any]) -> None:
        """Gives the task its next job. What no job can do is run as a command meanwhile."""
        task.job, task.is_submitted = None, False
        while operation := task.progress.operation:
            setup, record = operation.setup, operation.record
            wanted = [*record.outputs.values()]
            if record.code in JOB_COMMANDS and {*wanted} <= {*result_slots(BUILT_IN[record.code])}:
                numbers = record.place(**operation.operands)
                task.job = Job(record.code, name_of(setup), setup.size, numbers, wanted)
                return
            task.progress.answer(self._carry_out)

    def _conclude(self, operation: Operation, job: Job | None) -> list[int]:
        assert job is not None
        assert job.outcome is not None
        # The curve has gone, or an earlier host has left half a job in front of this one.
        if job.outcome in (Outcome.NO_CURVE, Outcome.BAD_SIZE):
            return self._carry_out(operation)
        self._judge(job.outcome, job.command, job.numbers)
        return job.results

    def _abandon(self, queue: JobQueue, tasks: deque[_Task[Any]]) -> None:
        """Erases a batch's results from the queue, even if its user has stopped early."""
        with self._lock:
            if self._calls:  # the garbage collector has broken into a call, which has the bus
                return
            with suppress(DeviceError, RuntimeError), self._using_queue():  # the bus may be closed
                queue.drain([task.job for task in tasks if task.job and task.is_submitted])

    @contextmanager
    def _using_queue(self) -> Iterator[None]:
        """After any error, nobody knows which jobs the queue has, so it is emptied."""
        try:
            yield
        except BaseException:
            with suppress(DeviceError):
                self.abort()
            raise


def _new(tasks: Iterable[_Task[Any]]) -> list[Job]:
    return [task.job for task in tasks if task.job and not task.is_submitted]


def _guarded(make: Callable[..., Plan[_Result]], job: Any) -> Plan[_Result | Failure]:
    """The plan of one job, in which a bad argument or a refusal is a `Failure`."""
    try:
        return (yield from make(*job))
    except (ValueError, TypeError) as error:
        return Failure(error.with_traceback(None))  # whose frames would keep a key
