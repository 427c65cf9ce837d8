"""The bus of a core that Linux's UIO driver maps into this process."""

import mmap
import os
import re
import select
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from ... import registers
from ...registers import WORD_BYTES
from .meter import Meter

_SLOWEST_HZ = 10e6  # of any core, so that no time limit ends too soon
_MOST_SLEEP_SECONDS = 0.01
_UNMASK = (1).to_bytes(WORD_BYTES, sys.byteorder)
_DONE = 1 << registers.DONE.low


def is_uio(path: str | os.PathLike[str]) -> bool:
    """Returns whether `path` is a device such as /dev/uio0, or a link to one."""
    return bool(re.fullmatch(r"uio\d+", Path(os.path.realpath(path)).name))


class UioBus:
    """A `Bus` on mapped `words`, which sleeps on the UIO `descriptor` while a command runs."""

    def __init__(self, words: Any, descriptor: int) -> None:
        self._words, self._descriptor, self._has_enabled = words, descriptor, False
        self.meter = Meter()

    def read(self, address: int) -> int:
        """Returns the word at a byte address."""
        return self._words[address // WORD_BYTES]

    def write(self, address: int, value: int) -> None:
        """Writes a word at a byte address."""
        self._words[address // WORD_BYTES] = value

    def idle(self, cycles: int) -> int:
        """Sleeps until the interrupt, or else for `cycles`. Returns the cycles, at least."""
        start = time.monotonic()
        if not self._await_interrupt():
            time.sleep(cycles / _SLOWEST_HZ)
        return max(1, int((time.monotonic() - start) * _SLOWEST_HZ))

    def close(self) -> None:
        """Leaves the core's interrupt disabled."""
        if self._has_enabled:
            self.write(registers.IRQ_ENABLE.address, 0)

    def _await_interrupt(self) -> bool:
        """Returns False at once if no command is running, or if no interrupt is wired.

        The last command's event is cleared before STATUS is read, so this one's cannot be lost.
        """
        self.write(registers.EVENTS.address, _DONE)
        if not registers.BUSY.of(self.read(registers.STATUS.address)):
            return False
        self.write(registers.IRQ_ENABLE.address, _DONE)
        self._has_enabled = True
        try:
            os.write(self._descriptor, _UNMASK)  # the kernel masks it each time that it comes
        except OSError:
            return False
        if select.select([self._descriptor], [], [], _MOST_SLEEP_SECONDS)[0]:
            os.read(self._descriptor, WORD_BYTES)
        return True


@contextmanager
def open_uio(path: str | os.PathLike[str]) -> Iterator[UioBus]:
    """Yields the bus once no other process or thread has it. The C driver takes the same lock."""
    import fcntl  # Windows has none

    with ExitStack() as stack:
        try:
            descriptor = os.open(path, os.O_RDWR | os.O_SYNC)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a forked child shares it
            region = stack.enter_context(mmap.mmap(descriptor, 1 << registers.ADDRESS_BITS))
        except OSError as error:
            raise ValueError(f"Cannot open the UIO device {path}: {error.strerror}") from error
        words = stack.enter_context(memoryview(region).cast("I"))
        yield stack.enter_context(closing(UioBus(words, descriptor)))
