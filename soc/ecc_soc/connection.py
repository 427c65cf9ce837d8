"""Opens a real core: a board on a serial port, or a UIO device under Linux."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .driver.accelerator import Accelerator
from .driver.transports.bus import DeviceError
from .driver.transports.uio import UioBus, is_uio, open_uio
from .serial.bus import SerialBus, open_bus


@contextmanager
def open_device(port: str | os.PathLike[str]) -> Iterator[tuple[SerialBus | UioBus, Accelerator]]:
    """Yields the bus and its `Accelerator`. It erases the core afterwards, which outlives us."""
    with (open_uio if is_uio(port) else open_bus)(port) as bus:
        accelerator = Accelerator(bus)
        try:
            if isinstance(bus, UioBus):
                accelerator.abort()  # the last process may have died in its turn
            yield bus, accelerator
        except BaseException:
            with suppress(DeviceError):
                accelerator.abort()
            raise
        accelerator.abort()


@contextmanager
def connect(port: str | os.PathLike[str]) -> Iterator[Accelerator]:
    """Yields an `Accelerator` on the board at a serial port, such as /dev/ttyUSB0 or COM3.

    `port` may also be one of pyserial's URLs, such as socket://HOST:PORT, or a UIO device, such as
    /dev/uio0, for which it waits its turn. Keys cross a line in the clear. The core is erased when
    the block ends, but for its store.
    """
    with open_device(port) as (_, accelerator):
        yield accelerator
