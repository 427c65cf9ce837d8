"""The driver on a board, through the bridge on its serial port."""

import errno
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol

import serial

from .. import frames
from ..registers import ADDRESS_BITS, WORD_BYTES
from .accelerator import Accelerator
from .bus import DeviceError

ATTEMPTS = 40
_REPLY_SECONDS = 0.1
_READS_PER_ATTEMPT = 4  # a port that never falls silent must not hold us for ever
_LONGEST_WAIT = 1 << 32  # cycles: more than CYCLES can count
_SEQUENCES = 1 << frames.LAYOUT["sequence"]
_ECHOED = ("address", "write", "open", "sequence")


class Port(Protocol):
    """What the bus needs of `serial.Serial`. `read` gives fewer bytes only after a timeout."""

    def read(self, size: int, /) -> bytes: ...

    def write(self, data: bytes, /) -> object: ...


class SerialBus:
    """A `Bus` that repeats each request until its own reply arrives intact.

    An access is made exactly once, or raises `DeviceError`. The bus can be used again after that.

    Attributes
    ----------
    clock_hz : int
        The board's clock, as its bitstream states it.
    retries : int
        The requests that have been sent again.
    """

    def __init__(self, port: Port) -> None:
        self.clock_hz = self.retries = 0
        self._port = port
        self._pending = b""
        self._sequence = secrets.randbelow(_SEQUENCES)  # unlike that of an earlier host's reply
        self._waiting_since: float | None = None
        self._is_open = False
        self._open()

    def read(self, address: int) -> int:
        return self._access(address, write=0, data=0)

    def write(self, address: int, value: int) -> None:
        if not 0 <= value < 1 << 8 * WORD_BYTES:
            raise ValueError("Value must fit in 32 bits")
        self._waiting_since = None
        self._access(address, write=1, data=value)

    def idle(self, cycles: int) -> None:
        # Far more cycles pass between two polls than the caller counts, so its limit is too long.
        now = time.monotonic()
        if self._waiting_since is None:
            self._waiting_since = now
        elif now - self._waiting_since > _LONGEST_WAIT / self.clock_hz:
            self._waiting_since = None
            raise DeviceError(f"The core is still busy after {_LONGEST_WAIT} cycles")
        time.sleep(cycles / self.clock_hz)

    def _open(self) -> None:
        greeting = frames.unpack(frames.GREETING, self._exchange(open=1)["data"])
        if greeting["version"] != frames.VERSION or not greeting["clock_khz"]:
            raise DeviceError(f"The board's bridge has the unknown version {greeting['version']}")
        self.clock_hz, self._is_open = 1000 * greeting["clock_khz"], True

    def _access(self, address: int, *, write: int, data: int) -> int:
        if address % WORD_BYTES or not 0 <= address < 1 << ADDRESS_BITS:
            raise ValueError(f"Address must be that of a word in the core, not {address:#x}")
        if not self._is_open:
            self._open()
        reply = self._exchange(address=address // WORD_BYTES, write=write, data=data)
        if reply["closed"]:
            self._is_open = False
            raise DeviceError("The board has been reset, and has lost what it was given")
        return reply["data"]

    def _exchange(self, **request: int) -> dict[str, int]:
        request["sequence"] = self._sequence = (self._sequence + 1) % _SEQUENCES
        frame = frames.encode(request)
        try:
            for attempt in range(ATTEMPTS):
                self.retries += attempt > 0
                self._port.write(frame)
                for reply in self._replies():
                    if all(reply[name] == request.get(name, 0) for name in _ECHOED):
                        return reply
        except OSError as error:
            self._is_open = False
            raise DeviceError(f"The serial port failed: {error}") from error
        self._is_open = False
        raise DeviceError(
            f"No intact reply came in {ATTEMPTS} attempts: "
            "check the port, the cable, and that the board has the bridge's bitstream"
        )

    def _replies(self) -> Iterator[dict[str, int]]:
        for _ in range(_READS_PER_ATTEMPT):
            wanted = frames.FRAME_BYTES - len(self._pending)
            received = self._port.read(wanted)
            self._pending = frames.last_frame(self._pending + received)
            if len(received) < wanted:
                return
            if len(self._pending) == frames.FRAME_BYTES:
                fields, self._pending = frames.decode(self._pending), b""
                if fields is not None and fields["reply"]:
                    yield fields


def cannot_open(name: str, error: OSError) -> ValueError:
    reason = os.strerror(error.errno) if error.errno else "it is absent or of another kind"
    return ValueError(f"Cannot open the serial port {name}: {reason}")


@contextmanager
def open_bus(port: str | os.PathLike[str]) -> Iterator[SerialBus]:
    name = os.fspath(port)
    try:
        line: Any = serial.Serial(
            name, frames.BAUD, timeout=_REPLY_SECONDS, write_timeout=2, exclusive=True
        )
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EBUSY):
            raise DeviceError(f"Another program is using {name}") from error
        raise cannot_open(name, error) from error
    with line:
        with suppress(ValueError, NotImplementedError, AttributeError):  # few ports can do it
            line.set_low_latency_mode(True)  # or a USB adapter holds each reply back
        yield SerialBus(line)


@contextmanager
def erasing(bus: SerialBus) -> Iterator[Accelerator]:
    """A board outlives its host, so no key or result is left there for the next."""
    accelerator = Accelerator(bus)
    try:
        yield accelerator
    except BaseException:
        with suppress(DeviceError):
            accelerator.abort()
        raise
    accelerator.abort()


@contextmanager
def connect(port: str | os.PathLike[str]) -> Iterator[Accelerator]:
    """An `Accelerator` on the board at a serial port, such as /dev/ttyUSB0 or COM3.

    Keys cross the line in the clear. The core is erased when the block ends.
    """
    with open_bus(port) as bus, erasing(bus) as accelerator:
        yield accelerator
