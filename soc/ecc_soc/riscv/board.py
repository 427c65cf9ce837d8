"""Sends an image to a board that has the system's bitstream."""

import time
from collections.abc import Callable
from typing import Any

import serial

from ..driver.transports.bus import DeviceError
from ..serial.ports import open_port
from . import layout
from .images import frame

_VERDICTS = {b"boot: verified\n": True, b"boot: refused: ": False}
_ATTEMPTS = 3
_VERDICT_SECONDS = 10  # for each attempt, after the image has crossed the line
_WRITE_SECONDS = 30
_QUIET_SECONDS = 2
_LISTEN_SECONDS = 60


def boot_board(
    port: str,
    image: bytes,
    signature: bytes,
    *,
    show: Callable[[bytes], object] = lambda output: None,
) -> tuple[bool, bytes]:
    """Sends a signed image to the board on `port`.

    Returns whether its ROM says that it booted, and what it writes until it falls silent.
    The board must have been reset since its last image. Opening the port may reset it, and make
    it miss the image's start, so an image that gets no verdict is sent again.
    """
    sent, output = frame(image, signature), bytearray()

    def hear(line: Any) -> bool:
        received = line.read(max(1, line.in_waiting))
        output.extend(received)
        show(received)
        return bool(received)

    def attempt(line: Any) -> bool | None:
        """Sends the image once, and returns whether it booted, or None if no verdict came.

        A ROM that greets and then falls silent has just been reset, and has missed the image.
        """
        before = len(output)
        crossed = time.monotonic() + 10 * len(sent) / layout.BAUD
        line.write(sent)
        while (booted := _verdict(output)) is None:
            is_waiting = not hear(line) and len(output) > before
            if time.monotonic() > crossed + (0 if is_waiting else _VERDICT_SECONDS):
                return _verdict(output)
        return booted

    with open_port(port, layout.BAUD, timeout=_QUIET_SECONDS, write_timeout=_WRITE_SECONDS) as line:
        try:
            line.reset_input_buffer()  # it may hold the verdict on an earlier image
            verdicts = (attempt(line) for _ in range(_ATTEMPTS))
            booted = next((each for each in verdicts if each is not None), None)
            end = time.monotonic() + _LISTEN_SECONDS
            while booted is not None and time.monotonic() < end and hear(line):
                pass
        except serial.SerialException as error:
            raise DeviceError(f"The serial port failed: {error}") from error
    if booted is None:
        raise DeviceError("No verdict came: reset the board, and check that it has the soc top")
    return booted, bytes(output)


def _verdict(output: bytearray) -> bool | None:
    """Returns the ROM's first verdict in the output, since an image could print another."""
    found = sorted((output.find(text), said) for text, said in _VERDICTS.items())
    return next((said for place, said in found if place >= 0), None)
