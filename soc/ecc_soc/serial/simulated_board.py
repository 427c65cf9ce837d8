"""A simulated board: the bridge's RTL behind a serial line, served on a pseudo-terminal."""

import os
import secrets
import select
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import NoReturn

from ecc_core.config.presets import Cores, resolve
from fpmm import sim
from fpmm.flow import ToolError
from fpmm.sim.build import find_compiler
from fpmm.support.words import join

from ..simulation import cache_key, secret_inputs
from .frames import BATCH_WORDS, BAUD, MIN_DIVISOR, WORD_BITS, frame_bytes, wait_cycles
from .gateware.bridge import BridgedPeripheral

CLOCK_HZ = MIN_DIVISOR * BAUD
# How long the clock runs on after the last byte, in byte times: for a wait, and the longest reply.
_AWAKE_BYTES = wait_cycles(CLOCK_HZ // 1000) // (10 * MIN_DIVISOR) + 2 * frame_bytes(BATCH_WORDS)


class SimulatedLine:
    """The host's UART, on the pins `rx` and `tx` of a design that was made for `clock_hz`.

    Attributes
    ----------
    baud, stop_bits
        The host's setting, which may change between two bytes.
    noise : (int) -> int, or None
        The source on the design's `entropy` port, which is asked for so many random bits.
    """

    def __init__(self, simulation: sim.Simulation, clock_hz: float = CLOCK_HZ) -> None:
        self.simulation, self.clock_hz = simulation, clock_hz
        self.baud: float = BAUD
        self.stop_bits = 1
        self.noise: Callable[[int], int] | None = None
        self._due = 0.0  # cycles
        self._samples, self._middle = (1, 0) if clock_hz == CLOCK_HZ else (4, 1)
        self._levels: list[int] = []
        simulation.step(rx=1)
        simulation.reset()

    def send(self, data: bytes) -> bytes:
        """Sends bytes to the design, and returns the bytes that the design has sent meanwhile."""
        return self._run([level for byte in data for level in self._serialise(byte)])

    def rest(self, byte_times: int) -> bytes:
        return self._run([1] * 10 * byte_times)

    def _serialise(self, byte: int) -> list[int]:
        return [0, *(byte >> index & 1 for index in range(8)), *[1] * self.stop_bits]

    def _run(self, levels: list[int]) -> bytes:
        """Drives `rx` with one level for each bit time, and returns the bytes decoded from `tx`.

        At `CLOCK_HZ` both ends' bits are equally long, so one sample of each bit is enough.
        """
        received, heard, samples = bytearray(), self._levels, self._samples
        period, whole = self.clock_hz / self.baud / samples, 9 * samples + self._middle + 1
        for level in (level for level in levels for _ in range(samples)):
            cycles, self._due = divmod(self._due + period, 1)
            self.simulation.step(int(cycles), rx=level, **self._noise_inputs())
            if not (sample := self.simulation.get("tx")) or heard:
                heard.append(sample)
            if len(heard) == whole:
                if sample:
                    received.append(join(heard[self._middle :: samples][1:-1], 1))
                heard.clear()
        return bytes(received)

    def _noise_inputs(self) -> dict[str, int]:
        """Returns the inputs that offer a new random word on the design's `entropy` port."""
        if self.noise is None:
            return {}
        return {"entropy__valid": 1, "entropy__payload": self.noise(WORD_BITS)}


@contextmanager
def simulated_board(
    core: Cores, *, device_secret: bytes | None = None, clock_hz: int = CLOCK_HZ
) -> Iterator[SimulatedLine]:
    """Yields the line to a simulated board. Noise and `device_secret` are as in `simulate_bus`."""
    configuration = resolve(core)
    inputs = secret_inputs(configuration, device_secret)
    if find_compiler() is None:
        raise ToolError("A simulated board needs a C++ compiler, to answer in time")
    key = (known := cache_key(configuration)) and f"board at {clock_hz} {known}"
    make = partial(BridgedPeripheral, core, clock_hz=clock_hz)
    with closing(sim.simulate(make, key=key)) as simulation:
        if inputs:
            simulation.step(1, **inputs)
        line = SimulatedLine(simulation, clock_hz)
        line.noise = secrets.randbits if configuration.has_drbg else None
        yield line


@contextmanager
def pseudo_terminal() -> Iterator[tuple[int, str]]:
    """Yields a new pseudo-terminal: the descriptor of the board's end, and the host's path."""
    if not hasattr(os, "openpty"):
        raise ToolError("This system has no pseudo-terminals")
    import tty  # only where there are terminals

    board, host = os.openpty()  # the host's end stays open, so that hosts can come and go
    try:
        tty.setraw(host)
        os.set_blocking(board, False)
        yield board, os.ttyname(host)
    finally:
        os.close(board)
        os.close(host)


def serve(line: SimulatedLine, descriptor: int) -> NoReturn:
    awake = 0
    while True:
        if select.select([descriptor], [], [], 0 if awake else None)[0]:
            reply, awake = line.send(os.read(descriptor, 256)), _AWAKE_BYTES
        else:
            reply, awake = line.rest(1), awake - 1
        if reply:
            with suppress(BlockingIOError):  # as on a wire, what nobody reads is lost
                os.write(descriptor, reply)
