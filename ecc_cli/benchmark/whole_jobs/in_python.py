"""The jobs through the Python driver: on a bus, and over a serial line."""

import hashlib
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from cryptography.hazmat.primitives.asymmetric import utils

from ecc_core import Command, Configuration
from ecc_soc import Accelerator, RsaKey, registers, simulate_bus
from ecc_soc.driver.transports.simulated_bus import SimulatedBus
from ecc_soc.serial.bus import SerialBus
from ecc_soc.serial.frames import BAUD
from ecc_soc.serial.link import REPLY_SECONDS
from ecc_soc.serial.simulated_board import SimulatedLine, simulated_board

from .jobs import RSA, Job, Step

LINE_CLOCK_HZ = 120_000_000
_REPEATS = 3  # of which the quickest counts
_POLL_CYCLES = 512


def on_bus(core: Configuration, jobs: Sequence[Job]) -> dict[Job, dict[str, float]]:
    """Returns each job's cycles on the core, and the milliseconds that the host adds to them."""
    figures = {}
    with simulate_bus(core) as simulated:
        device = Accelerator(bus := _InstantBus(simulated))
        for job in jobs:
            run, times = _prepared(device, job), []
            for _ in range(_REPEATS):
                bus.core_cycles = bus.seconds = 0
                times.append(run() - bus.seconds)
            figures[job] = {"core_cycles": bus.core_cycles, "python_ms": round(1e3 * min(times), 2)}
    return figures


def on_line(core: Configuration, jobs: Sequence[Job]) -> dict[Job, dict[str, float]]:
    """Returns each job's round trips, and its time on a board that runs at `LINE_CLOCK_HZ`."""
    figures = {}
    with simulated_board(core, clock_hz=LINE_CLOCK_HZ) as line:
        device = Accelerator(bus := SerialBus(_Port(line)))

        def counts() -> tuple[int, int]:
            return line.simulation.cycles, bus.meter.round_trips + bus.meter.setup_round_trips

        for job in jobs:
            run, before = _prepared(device, job), counts()
            run()
            cycles, trips = (now - then for now, then in zip(counts(), before, strict=True))
            milliseconds = round(1e3 * cycles / LINE_CLOCK_HZ, 2)
            figures[job] = {"serial_ms": milliseconds, "round_trips": trips}
    return figures


def _prepared(device: Accelerator, job: Job) -> Callable[[], float]:
    """Builds a job's tables and runs it once. Returns a function that runs it, for its seconds."""
    calls = [_call(device, step) for step in job.steps]

    def run() -> float:
        started = time.perf_counter()
        results = [call() for call in calls]
        seconds = time.perf_counter() - started
        for step, result in zip(job.steps, results, strict=True):
            step.check(result)
        return seconds

    device.abort()
    for step in job.steps:
        _build_tables(device, step)
    run()
    return run


def _build_tables(device: Accelerator, step: Step) -> None:
    if step.kind == "Ed25519":
        device.ed25519_build_table(step.public_key.public_bytes_raw() if step.known else None)
    elif step.curve and step.action != "ecdh" and device.supports(Command.BUILD_TABLE):
        point = step.public_key.public_numbers()
        device.build_table(step.curve, (point.x, point.y) if step.known else None)


def _call(device: Accelerator, step: Step) -> Callable[[], Any]:
    """Returns a function that takes the step, with its keys already in the driver's form."""

    def digest() -> bytes:
        return hashlib.sha256(step.message).digest()

    if step.kind == RSA:
        k = step.key.private_numbers()
        key = RsaKey(k.public_numbers.n, k.public_numbers.e, k.d, k.p, k.q, k.dmp1, k.dmq1, k.iqmp)
        if step.action == "sign":
            return lambda: device.rsa_sign(key, digest())
        return lambda: device.rsa_verify(key, digest(), step.answer)
    if (curve := step.curve) is None:
        private, public = step.key.private_bytes_raw(), step.public_key.public_bytes_raw()
        return {
            "ecdh": partial(device.x25519, private, public),
            "sign": partial(device.ed25519_sign, private, step.message),
            "verify": partial(device.ed25519_verify, public, step.message, step.answer),
        }[step.action]
    scalar, numbers = step.key.private_numbers().private_value, step.public_key.public_numbers()
    point = numbers.x, numbers.y
    if step.action == "ecdh":
        return partial(device.ecdh, curve, scalar, point)
    if step.action == "sign":
        return lambda: utils.encode_dss_signature(*device.ecdsa_sign(curve, scalar, digest()))
    signature = utils.decode_dss_signature(step.answer)
    return lambda: device.ecdsa_verify(curve, point, digest(), signature)


class _InstantBus:
    """A bus on which a command has ended by the next access, so that the driver never waits.

    `seconds` is the time spent in the simulator, and `core_cycles` the sum of the commands' cycles.
    """

    def __init__(self, bus: SimulatedBus) -> None:
        self._bus = bus
        self.seconds: float = 0
        self.core_cycles = 0

    def read(self, address: int) -> int:
        started = time.perf_counter()
        word = self._bus.read(address)
        self.seconds += time.perf_counter() - started
        return word

    def write(self, address: int, value: int) -> None:
        started, bus = time.perf_counter(), self._bus
        bus.write(address, value)
        if address == registers.COMMAND.address:
            while registers.BUSY.of(bus.read(registers.STATUS.address)):
                bus.idle(_POLL_CYCLES)
            self.core_cycles += bus.read(registers.CYCLES.address)
        self.seconds += time.perf_counter() - started

    def idle(self, cycles: int) -> None:
        self._bus.idle(cycles)


class _Port:
    """A serial port on a simulated line, whose host answers in no simulated time."""

    def __init__(self, line: SimulatedLine) -> None:
        self._line, self._received = line, b""
        self.baudrate: int = BAUD
        self.stopbits: float = 1

    def write(self, data: bytes, /) -> None:
        self._line.baud, self._line.stop_bits = self.baudrate, int(self.stopbits)
        self._received += self._line.send(data)

    def read(self, size: int, /) -> bytes:
        simulation = self._line.simulation
        end = simulation.cycles + REPLY_SECONDS * LINE_CLOCK_HZ
        while len(self._received) < size and simulation.cycles < end:
            self._received += self._line.rest(1)
        taken, self._received = self._received[:size], self._received[size:]
        return taken
