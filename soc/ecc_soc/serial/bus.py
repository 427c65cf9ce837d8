"""The driver on a board, through the bridge on its serial port."""

import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from ..driver.transports.batch import BatchBus, LostError, Read, Step, UnmetError, Wait, Write
from ..driver.transports.bus import DeviceError
from ..driver.transports.meter import Meter
from ..registers import WORD_BYTES
from . import frames, link, packing
from .ports import open_port

_LONGEST_WAIT = 1 << 32  # cycles: more than CYCLES can count
_SHORTEST_WAIT = 2  # seconds


class SerialBus(BatchBus):
    """A `Bus` on a serial line, which also takes whole batches.

    A write is made exactly once, or raises `DeviceError`. The bus can be used again after that.

    Attributes
    ----------
    link : Link
        The connection, with the board's clock, the line's rate and the count of retries.
    meter : Meter
        What has crossed the line.
    """

    words = frames.BATCH_WORDS

    def __init__(self, port: link.Port) -> None:
        self.meter = Meter()
        self.link = link.Link(port, self.meter)
        self._limit = frames.BATCH_WORDS  # it shrinks on a noisy line
        self.link.open()

    def read(self, address: int) -> int:
        packing.check(Read(address))
        return self._opened().exchange({"address": address // WORD_BYTES})["data"]

    def write(self, address: int, value: int) -> None:
        packing.check(Write(address, [value]))
        self._opened().exchange({"address": address // WORD_BYTES, "write": 1, "data": value})

    def idle(self, cycles: int) -> None:
        time.sleep(cycles / self.link.clock_hz)

    def transfer(self, steps: Sequence[Step]) -> list[list[int]]:
        """Makes the steps in as few round trips as the bridge and the line allow."""
        for step in steps:
            packing.check(step)
        self._opened()
        queue = deque(piece for step in steps for piece in packing.pieces(step))
        words: list[int] = []
        failures, since = 0, time.monotonic()
        while queue:
            batch, started = packing.take(queue, self._limit), time.monotonic()
            made, halted = self._send(batch, words)
            queue.extendleft(reversed(batch[made:]))
            failures = 0 if made or halted else failures + 1
            if failures == link.ATTEMPTS:
                raise self.link.give_up()
            since = started if made else since
            if halted and self._is_over(halted, since):
                raise UnmetError(halted)
        return packing.by_read(steps, words)

    def _send(self, batch: list[Step], words: list[int]) -> tuple[int, Wait | None]:
        """Sends one batch, and appends what it read to `words`.

        Returns the number of steps that need no repeating, and the `Wait` that halted the batch, if
        any.
        """
        encoded = [word for step in batch for word in packing.encode(step)]
        reads = [step.count for step in batch if isinstance(step, Read)]
        waits = any(isinstance(step, Wait) and step.cycles for step in batch)
        made, received = self.link.batch(encoded, sum(reads), waits=waits)
        if received is None:
            self._limit = max(packing.LEAST_WORDS, max(len(encoded), sum(reads)) // 2)
        else:
            self._limit = min(frames.BATCH_WORDS, self._limit + self._limit // 4 + 1)
        if made is None:
            return 0, None
        halted = batch[made] if made < len(batch) else None
        if halted is not None and not isinstance(halted, Wait):
            raise DeviceError("The bridge has stopped in the middle of a batch")
        read = [step.count for step in batch[:made] if isinstance(step, Read)]
        if received is not None or not read:
            words += (received or [])[: sum(read)]  # a read that was not made gives zeros
            return made, halted
        if not isinstance(batch[made - 1], Read):
            raise LostError
        return made - len(read), None

    def _is_over(self, wait: Wait, since: float) -> bool:
        """Returns whether a wait has timed out, by the host's clock and the board's frequency."""
        seconds, clock_hz = time.monotonic() - since, self.link.clock_hz
        if wait.progress is not None:
            wait.progress(int(seconds * clock_hz))
        limit = max(_SHORTEST_WAIT, min(wait.cycles, _LONGEST_WAIT) / clock_hz)
        return not wait.cycles or seconds > limit

    def _opened(self) -> link.Link:
        if not self.link.is_open:
            self.link.open()
        return self.link


@contextmanager
def open_bus(port: str | os.PathLike[str]) -> Iterator[SerialBus]:
    with open_port(port, frames.BAUD, timeout=link.REPLY_SECONDS, write_timeout=2) as line:
        bus = SerialBus(line)
        with closing(bus.link):
            yield bus
