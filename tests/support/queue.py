"""Small peripherals with a job queue, and a host that drives their registers by hand."""

from contextlib import closing, contextmanager
from dataclasses import replace

from ecc_core import Command, Configuration, Outcome
from ecc_core.abi.jobs import curve_name
from ecc_soc import Accelerator, SimulatedBus, registers
from ecc_soc.simulation import open_simulation
from fpmm.support.words import count_words, join, split
from tests.support.curves import blindable
from tests.support.one_curve import FULL_LIMBS, quick_for

ONE = Configuration(max_bits=64, multipliers=1, window_bits=2)
TRIO = replace(ONE, cores=3)
"""Three cores for any curve of up to two words."""
CURVE = blindable(40)
MIXED = [
    replace(quick_for(FULL_LIMBS), cores=2),
    Configuration(max_bits=8, multipliers=1, window_bits=2, fast_ecdsa=False),
]
"""Two cores for FULL_LIMBS, and one for any curve of 8 bits."""
UNLIKE = ("P-256", "Curve25519")


class Host:
    """`accelerator` loads curves, and the rest makes its own accesses."""

    def __init__(self, simulation):
        self.simulation, self.bus = simulation, SimulatedBus(simulation)
        self.accelerator = Accelerator(self.bus)

    def read(self, register):
        return self.bus.read(register.address)

    def write(self, register, word=0):
        self.bus.write(register.address, word)

    @property
    def status(self):
        return registers.QUEUE_STATUS.unpack(self.read(registers.QUEUE_STATUS))

    def was_refused(self):
        refused = registers.REFUSED.of(self.read(registers.EVENTS))
        self.write(registers.EVENTS, 1 << registers.REFUSED.low)
        return bool(refused)

    def submit(self, tag, command, *numbers, curve=CURVE, words=None):
        """The numbers are in the order of their slots."""
        words = count_words(curve.bits, 32) if words is None else words
        for word in (word for number in numbers for word in split(number, 32, words)):
            self.write(registers.JOB_DATA, word)
        self.write(registers.JOB_CURVE, curve_name(curve.n, curve.gy))
        self.write(registers.JOB, registers.JOB.pack(command=command, words=words, tag=tag))

    def public_key(self, tag, key, curve=CURVE):
        self.submit(tag, Command.PUBLIC_KEY, key, curve=curve)

    def wait(self, results):
        assert any(self.status["results"] >= results or self.bus.idle(200) for _ in range(5000))

    def take(self):
        """The oldest result's tag, outcome and pair of numbers. It is then acknowledged."""
        self.wait(1)
        outcome, length, tag = registers.RESULT_HEADER.unpack(self.read(registers.RESULTS)).values()
        words = [self.bus.read(registers.RESULTS.address + 4 + 4 * n) for n in range(length)]
        self.write(registers.ACKNOWLEDGE)
        return (
            tag,
            Outcome(outcome),
            (join(words[: length // 2], 32), join(words[length // 2 :], 32)),
        )


@contextmanager
def hosting(core):
    with closing(open_simulation(core)) as simulation:
        yield Host(simulation)
