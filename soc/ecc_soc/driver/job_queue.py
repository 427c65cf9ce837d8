"""Access to a peripheral's job queue: jobs go in, and their results come back in that order."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from ecc_core.abi import WINDOW_WORD_BITS, Outcome
from ecc_core.abi.commands import BUILT_IN
from ecc_core.abi.jobs import result_slots
from fpmm.support.words import count_words, join, split

from .. import registers
from ..registers import JOB, QUEUE_STATUS, RESULT_HEADER, RESULTS, WORD_BYTES
from .device import Device, known_outcome
from .transports.batch import BatchBus, Read, Step, Wait, Write, transfer
from .transports.bus import DeviceError

_TAGS = 1 << 16
_ROUND_WORDS, _JOB_WORDS = 8, 5  # of a batch's, beyond the jobs' operands
_DISTURBED = "The queue has lost jobs: it was reset, or something else uses it"


@dataclass(eq=False)
class Job:
    """A command on the curve called `curve`, with `numbers` of `size` bits by operand slot.

    Once it has ended it has an `outcome`, and the `results` of the slots `wanted`. One that an
    abort has cut short has the outcome ABORTED.
    """

    command: int
    curve: int
    size: int
    numbers: Mapping[int, int] = field(repr=False)
    wanted: Sequence[int]
    tag: int = 0
    outcome: Outcome | None = None
    results: list[int] = field(default_factory=list, repr=False)

    @property
    def words(self) -> int:
        """The words in each of its numbers."""
        return count_words(self.size, WINDOW_WORD_BITS)

    @property
    def outputs(self) -> list[int]:
        """The slots whose numbers its result has."""
        return result_slots(BUILT_IN[self.command])


class JobQueue:
    """The queue of a peripheral with FEATURES.queue, which several batches may share.

    A result is acknowledged only in a later transfer, so a lost reply can be read again.

    Attributes
    ----------
    cores, entries, any_bits : int
        The fields of QUEUE_SHAPE.
    fixed_curves : set of int
        The names in FIXED_CURVES.
    is_stale : bool
        An earlier host has left jobs in the queue.
    cycles : int
        CLOCK as it was last read, without its wrapping round.
    """

    def __init__(self, device: Device) -> None:
        self._device, self._tags, self.cycles = device, count(), 0
        self._unread: deque[Job] = deque()
        self._unacknowledged = 0
        names = Read(registers.FIXED_CURVES.address, registers.FIXED_CURVES.words)
        (shape, status), curves = transfer(
            device.bus, [Read(registers.QUEUE_SHAPE.address, 2), names]
        )
        self.cores, self.entries, self.any_bits = registers.QUEUE_SHAPE.unpack(shape).values()
        self.fixed_curves = set(curves) - {0}
        self.is_stale = QUEUE_STATUS.unpack(status)["room"] != self.entries

    def is_enough(self, jobs: Sequence[Job]) -> bool:
        """Returns whether one exchange should take no more than these jobs.

        That is half the queue, so that the cores have the other half to work on meanwhile.
        """
        bus, sizes = self._device.bus, [len(job.numbers) * job.words + _JOB_WORDS for job in jobs]
        words = _ROUND_WORDS + sum(sizes) + max(sizes, default=0)
        return len(jobs) >= self.entries // 2 or (isinstance(bus, BatchBus) and words > bus.words)

    def read_clock(self) -> int:
        """Returns `cycles`, once no command is running and no erasure."""
        self._transfer([self._device.idling()], [])
        return self.cycles

    def exchange(self, new: Sequence[Job], awaited: Sequence[Job] = ()) -> None:
        """Submits the `new` jobs, and waits until the `awaited` ones, from before, have ended."""
        while len(self._unread) + len(new) > self.entries:
            self._round([], 1)
        due = max(
            (self._unread.index(job) + 1 for job in awaited if job.outcome is None), default=0
        )
        if new:
            due -= self._round(new, due)
        while due:
            due -= self._round([], due)

    def drain(self, jobs: Sequence[Job] | None = None) -> None:
        """Waits for those jobs, by default for all, and erases their results from the queue."""
        self.exchange([], [*self._unread] if jobs is None else jobs)
        if self._unacknowledged:
            self._round([], 0)

    def forget(self) -> None:
        """Ends every job as ABORTED, since an abort empties the queue."""
        for job in self._unread:
            job.outcome = Outcome.ABORTED
        self._unread, self._unacknowledged = deque(), 0

    def _round(self, new: Sequence[Job], most: int) -> int:
        """Makes one transfer. It reads `most` results, or as many as RESULTS shows, and says so."""
        steps: list[Step] = []
        if self._unacknowledged:
            steps.append(
                Write(registers.ACKNOWLEDGE.address, [0] * self._unacknowledged, fixed=True)
            )
        reads, offset = [], 0
        for job in list(self._unread)[:most]:
            numbers = max((job.outputs.index(slot) + 1 for slot in job.wanted), default=0)
            if offset + (words := 1 + numbers * job.words) > RESULTS.words:
                break
            reads.append(Read(RESULTS.address + WORD_BYTES * offset, words))
            offset += 1 + len(job.outputs) * job.words
        for job in new:
            job.tag = next(self._tags) % _TAGS
            steps.append(submission(job))
        if reads:
            limit = sum(self._device.time_limit(job.command, job.size) for job in self._unread)
            ready = Wait(QUEUE_STATUS.address, 1 << registers.QUEUE_READY.low, limit, high=True)
            level = registers.QUEUE_LEVEL.address
            steps += [Write(level, [len(reads)]), ready, Write(level, [0])]
        self._unread += new
        self._unacknowledged = 0
        for words in self._transfer(steps, reads):
            _take(self._unread[0], words)
            self._unread.popleft()
            self._unacknowledged += 1
        return len(reads)

    def _transfer(self, steps: Sequence[Step], reads: Sequence[Read]) -> list[list[int]]:
        """Makes the steps and the reads, and checks that the queue has just the jobs it should."""
        *words, (status, clock) = transfer(
            self._device.bus, [*steps, *reads, Read(QUEUE_STATUS.address, 2)]
        )
        self.cycles += (clock - self.cycles) % (1 << WINDOW_WORD_BITS)
        state, held = QUEUE_STATUS.unpack(status), len(self._unread) + self._unacknowledged
        if state["room"] != self.entries - held or state["results"] < len(reads):
            raise DeviceError(_DISTURBED)
        return words


def submission(job: Job) -> Write:
    """Returns the one write of a job, which ends at the register JOB."""
    numbers = (job.numbers[slot] for slot in sorted(job.numbers))
    words = [word for number in numbers for word in split(number, WINDOW_WORD_BITS, job.words)]
    words += [job.curve, JOB.pack(command=job.command, words=job.words, tag=job.tag)]
    return Write(JOB.address - WORD_BYTES * (len(words) - 1), words)


def _take(job: Job, words: Sequence[int]) -> None:
    header = RESULT_HEADER.unpack(words[0])
    if header["tag"] != job.tag:
        raise DeviceError(_DISTURBED)
    starts = (1 + job.outputs.index(slot) * job.words for slot in job.wanted)
    job.results = [join(words[start : start + job.words], WINDOW_WORD_BITS) for start in starts]
    job.outcome = known_outcome(header["outcome"])
