"""Sends an image to a board that has the system's bitstream."""

import time
from collections.abc import Callable

import serial

from ..driver.bus import DeviceError
from ..driver.serial_bus import cannot_open
from . import layout
from .key import frame

_VERDICTS = {b"boot: verified\n": True, b"boot: refused: ": False}
_VERDICT_SECONDS = 30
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
    The board must have been reset since its last image.
    """
    sent, output, booted = frame(image, signature), b"", None
    try:
        line = serial.Serial(
            port,
            layout.BAUD,
            timeout=_QUIET_SECONDS,
            write_timeout=_VERDICT_SECONDS,
            exclusive=True,
        )
    except OSError as error:
        raise cannot_open(port, error) from error
    with line:
        line.reset_input_buffer()  # it may hold the verdict on an earlier image
        line.write(sent)
        start = time.monotonic()
        while time.monotonic() - start < (_VERDICT_SECONDS if booted is None else _LISTEN_SECONDS):
            received = line.read(max(1, line.in_waiting))
            if booted is not None and not received:
                break
            output += received
            show(received)
            found = sorted((output.find(text), said) for text, said in _VERDICTS.items())
            booted = next((said for place, said in found if place >= 0), None)
    if booted is None:
        raise DeviceError("No verdict came: reset the board, and check that it has the soc top")
    return booted, output
