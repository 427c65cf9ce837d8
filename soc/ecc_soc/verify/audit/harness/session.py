"""A simulated core that an audit can stop, look into and disturb."""

import random
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial

from ecc_core import Command, Configuration, Outcome
from ecc_core.key_manager.isa import SECRET_BYTES
from ecc_core.key_manager.places import Places
from fpmm.flow import ToolError
from fpmm.sim.compiled import CompiledSimulation, State
from fpmm.sim.lanes import OneLane
from fpmm.support.words import count_words

from .... import registers
from ....driver.accelerator import Accelerator
from ....driver.device import Device
from ....driver.transports.batch import Read, transfer
from ....driver.transports.simulated_bus import SimulatedBus
from ....gateware.block import RegisterBlock
from ....gateware.peripheral import Peripheral
from ....simulation import open_simulation

STORE, ROM = "key_manager machine memories store cells", "key_manager machine sequencer rom cells"
"""The key store's RAM and the key manager's ROM, in a register block."""

_EMPTYING_CYCLES = 4 * registers.HASH_QUEUE_WORDS  # after a reset, until a hash may start
_HASHING_CYCLES = 1200  # more than the engine needs for two blocks


class OneCopy(Peripheral):
    """A hardened peripheral without its lockstep twin, which would only double every toggle.

    Its block keeps the registers for the comparison, since secrets pass through those too.
    """

    _hardened_block = staticmethod(partial(RegisterBlock, paired=True))


@contextmanager
def compiled(
    configuration: Configuration, top: type[Peripheral] = Peripheral
) -> Iterator[CompiledSimulation]:
    with closing(open_simulation(configuration, top=top)) as simulation:
        if not isinstance(simulation, CompiledSimulation):
            raise ToolError("Looking into a simulated core needs a C++ compiler")
        yield simulation


def block_signal(simulation: CompiledSimulation, name: str, copy: str = "primary") -> State:
    """Finds a signal or RAM in the register block. A hardened core also has the `copy` "shadow"."""
    return simulation.state.get(f"block {name}") or simulation.state[f"block {copy} {name}"]


def each_copy(simulation: CompiledSimulation, name: str) -> list[State]:
    """Finds a signal or RAM in each register block: one, or the two of a hardened core."""
    paths = (f"block {copy}{name}" for copy in ("", "primary ", "shadow "))
    found = [simulation.state[path] for path in paths if path in simulation.state]
    if not found:
        raise ToolError(f"The design lacks {name!r}, which the audit looks for")
    return found


def core_signal(simulation: CompiledSimulation, name: str) -> State:
    """Finds a signal or RAM in the core, or in the primary core of a lockstep pair."""
    return block_signal(simulation, f"core {name}")


def issued_routines(
    simulation: CompiledSimulation, labels: tuple[str, ...]
) -> Iterator[str | None]:
    """Runs the command to its end. Yields, for each cycle, the routine that issues, or None."""
    names = ("busy", "issue", "read_address")
    busy, issue, following = (core_signal(simulation, f"sequencer {name}") for name in names)
    while busy.read():
        yield labels[following.read() - 1] if issue.read() else None
        simulation.step()


@dataclass(frozen=True)
class Call:
    """A command and its operands by name. UNWRAP_KEY with none takes the last WRAP_KEY's results.

    Attributes
    ----------
    wanted : int or None
        The host accepts only this result.
    outcome : Outcome
        The outcome if no fault is injected.
    options : mapping
        The fields of KEY_OPTIONS.
    size : int or None
        What to write to SIZE.
    spared : bool
        The call only prepares for a later one, so the fault audit leaves it alone.
    """

    command: Command
    numbers: Mapping[str, int] = field(default_factory=dict)
    wanted: int | None = None
    outcome: Outcome = Outcome.SUCCESS
    options: Mapping[str, int] = field(default_factory=dict)
    size: int | None = None
    spared: bool = False


class Bench:
    """Runs calls with `bits`-bit operands on a simulated core, with repeatable entropy from `rng`.

    `longest` is the most cycles that a call has taken. `lanes` has any copies of the simulation.
    """

    def __init__(self, simulation: CompiledSimulation, bits: int, rng: random.Random) -> None:
        self.simulation = simulation
        self.lanes = OneLane(simulation)
        self.bus = SimulatedBus(simulation)
        self.device = Device(self.bus)
        self.accelerator = Accelerator(self.bus)
        self.rng = rng
        self.longest = 0
        self._bits = bits
        self._call = Call(Command.WIPE)
        self._blob: Mapping[str, int] = {}
        self._front = "core"
        if "drbg" in self.device.features:
            self.bus.noise, self._front = rng.getrandbits, "key_manager machine"
        if "sha2" in self.device.features:
            self.bus.idle(_EMPTYING_CYCLES)
        if "key_store" in self.device.features:
            self.draw_device_secret(rng)

    def draw_device_secret(self, rng: random.Random) -> None:
        self.simulation.step(0, device_secret=rng.getrandbits(8 * SECRET_BYTES))

    @property
    def places(self) -> Places:
        """The key manager's memory map."""
        words = count_words(self.device.curve_bits, 8 * registers.WORD_BYTES)
        return Places(number_bytes=words * registers.WORD_BYTES, key_slots=1)

    @property
    def busy(self) -> bool:
        """Whether a command is running. It reads the simulation's state, so no cycle passes."""
        return bool(block_signal(self.simulation, f"{self._front} sequencer busy").now[0])

    def start(self, call: Call) -> None:
        self._call = call
        self.device.fill_pool(self.rng.getrandbits)
        if call.size is not None:
            self.bus.write(registers.SIZE.address, call.size)
        if call.options:
            fields = registers.KEY_OPTIONS.fields
            word = sum(call.options.get(each.name, 0) << each.low for each in fields)
            self.bus.write(registers.KEY_OPTIONS.address, word)
        numbers = call.numbers or (self._blob if call.command is Command.UNWRAP_KEY else {})
        for slot, value in call.command.definition.place(**numbers).items():
            self.device.write_slot(slot, value, self._bits)
        self.bus.write(registers.COMMAND.address, call.command)

    def finish(self) -> int:
        """Waits for the call's end, and returns its cycles."""
        if (code := registers.OUTCOME.of(self.device.wait())) != self._call.outcome:
            name = self._call.command.name
            raise ToolError(f"{name} ended in {code:#x}, though nothing disturbed it")
        cycles = self.bus.read(registers.CYCLES.address)
        self.longest = max(self.longest, cycles)
        if self._call.command is Command.WRAP_KEY and code == Outcome.SUCCESS:
            self._blob = dict(zip(Command.WRAP_KEY.definition.outputs, self.results(), strict=True))
        return cycles

    def take_back_blob(self) -> None:
        """After UNWRAP_KEY, zeroes its operands, which depend on the key and the secret."""
        if self._call.command is Command.UNWRAP_KEY:
            for slot in Command.UNWRAP_KEY.definition.inputs.values():
                self.device.write_slot(slot, 0, self._bits)

    def results(self) -> list[int]:
        slots = self._call.command.definition.outputs.values()
        return [self.device.read_slot(slot, self._bits) for slot in slots]

    def run(self, call: Call) -> list[int]:
        self.start(call)
        self.finish()
        return self.results()

    def begin_hash(self, data: bytes) -> None:
        """Starts a SHA-256 of the host's, to go on beside a command. `data` is whole words."""
        self.bus.write(registers.HASH_START.address, registers.HASH_ALGORITHMS.index("sha256"))
        for start in range(0, len(data), registers.WORD_BYTES):
            word = int.from_bytes(data[start : start + registers.WORD_BYTES], "little")
            self.bus.write(registers.HASH_DATA.address, word)

    def end_hash(self) -> list[int]:
        """Ends the host's hash. Returns the digest's words, or zeros if there is no digest."""
        self.bus.write(registers.HASH_FINISH.address, 0)
        self.bus.idle(_HASHING_CYCLES)
        digest = registers.HASH_DIGEST
        return transfer(self.bus, [Read(digest.address, digest.words)])[0]
