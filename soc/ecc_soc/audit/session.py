"""A simulated core that an audit can stop, look into and disturb."""

import random
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass

from ecc_core import Command, Configuration, Outcome
from fpmm.flow import ToolError
from fpmm.sim.compiled import CompiledSimulation, State

from .. import registers
from ..driver.accelerator import Accelerator
from ..driver.device import Device
from ..driver.simulated import open_simulation
from ..driver.simulated_bus import SimulatedBus


@contextmanager
def compiled(configuration: Configuration) -> Iterator[CompiledSimulation]:
    with closing(open_simulation(configuration)) as simulation:
        if not isinstance(simulation, CompiledSimulation):
            raise ToolError("Looking into a simulated core needs a C++ compiler")
        yield simulation


def block_signal(simulation: CompiledSimulation, name: str, copy: str = "primary") -> State:
    """A signal or a RAM of the register block. A hardened core has the `copy` "shadow" too."""
    return simulation.state.get(f"block {name}") or simulation.state[f"block {copy} {name}"]


def core_signal(simulation: CompiledSimulation, name: str) -> State:
    """A signal or a RAM of the core, or of the first core if there are two."""
    return block_signal(simulation, f"core {name}")


def issued_routines(
    simulation: CompiledSimulation, labels: tuple[str, ...]
) -> Iterator[str | None]:
    """Runs the command to its end. In each cycle, the routine that issues an instruction."""
    names = ("busy", "issue", "read_address")
    busy, issue, following = (core_signal(simulation, f"sequencer {name}") for name in names)
    while busy.read():
        yield labels[following.read() - 1] if issue.read() else None
        simulation.step()


@dataclass(frozen=True)
class Call:
    """A command and its operands by name. With `wanted`, the host accepts only that result."""

    command: Command
    numbers: Mapping[str, int]
    wanted: int | None = None


class Bench:
    """A runner of calls of `bits` bits. Its entropy comes from `rng`, so an audit can be rerun."""

    def __init__(self, simulation: CompiledSimulation, bits: int, rng: random.Random) -> None:
        self.simulation = simulation
        self.bus = SimulatedBus(simulation)
        self.device = Device(self.bus)
        self.accelerator = Accelerator(self.bus)
        self.rng = rng
        self._bits = bits
        self._outputs: Iterable[int] = ()

    def start(self, call: Call) -> None:
        self._outputs = call.command.definition.outputs.values()
        self.device.fill_pool(self.rng.getrandbits)
        for slot, value in call.command.definition.place(**call.numbers).items():
            self.device.write_slot(slot, value, self._bits)
        self.bus.write(registers.COMMAND.address, call.command)

    def finish(self) -> None:
        if registers.OUTCOME.of(self.device.wait()) != Outcome.SUCCESS:
            raise ToolError("A command failed, though nothing disturbed it")

    def results(self) -> list[int]:
        return [self.device.read_slot(slot, self._bits) for slot in self._outputs]

    def run(self, call: Call) -> list[int]:
        self.start(call)
        self.finish()
        return self.results()
