"""Checks a core's synthesised netlist: every word of its ROMs, and then the known answers."""

import random
import re

from ecc_core import Configuration
from ecc_core.abi import WINDOW_WORD_BITS
from ecc_core.config.configuration import for_cell
from ecc_core.config.presets import Cores, resolve
from fpmm.cells import PORTABLE, Family
from fpmm.netlist import Netlist, NetlistError, check_roms, rom_contents
from fpmm.sim import Simulation

from ... import registers
from ...driver.transports.batch import Write, transfer
from ...driver.transports.bus import DeviceError
from ...driver.transports.simulated_bus import SimulatedBus
from ...gateware.peripheral import Peripheral
from .answers import known_answers
from .steps import POOL_WORD, Expect

_POLL_CYCLES = 64


def check_netlist(
    netlist: Netlist,
    core: Cores = "default",
    family: Family = PORTABLE,
    *,
    core_clock: bool = False,
) -> list[str]:
    """Compares a netlist with its core, and lists the checks made. Raises `NetlistError`.

    The netlist is of a `Peripheral` on Wishbone, or of its exported Verilog, with these arguments.
    """
    configuration = resolve(core)
    roms = rom_contents(Peripheral(configuration, family=family, core_clock=core_clock))
    check_roms(netlist, roms)
    answers = check_answers(netlist.simulate(_port_name), for_cell(configuration, family.mac))
    return [*(f"the ROM {path}" for path in roms), *answers]


def check_answers(simulation: Simulation, core: Configuration) -> list[str]:
    """Runs the known answers on a simulated peripheral, and names them. Raises `NetlistError`."""
    master, answers = _Master(simulation, core), known_answers(core)
    for answer in answers:
        try:
            for step in answer.steps:
                master.perform(step)
        except DeviceError as error:
            raise NetlistError(f"The netlist fails on {answer.name}: {error}") from error
    return [answer.name for answer in answers]


def _port_name(name: str) -> str:
    """A `Peripheral`'s name for a port, which may be one of the exported Verilog's."""
    return re.sub("^entropy_+", "entropy__", re.sub("^wb_", "bus__", name))


class _Master:
    """Resets a simulated peripheral, makes accesses to it, and gives it random numbers."""

    def __init__(self, simulation: Simulation, core: Configuration) -> None:
        self._simulation, self._bus = simulation, SimulatedBus(simulation)
        self._noise = random.Random(0) if core.has_drbg else None
        simulation.reset()

    def perform(self, step: Write | Expect) -> None:
        if isinstance(step, Write):
            transfer(self._bus, [step])
            return
        deadline = self._simulation.cycles + step.cycles
        while (word := self._bus.read(step.address)) & step.mask != step.value:
            if self._simulation.cycles > deadline:
                raise DeviceError(
                    f"the word at {step.address:#x} is {word:#x}, "
                    f"and its bits {step.mask:#x} should be {step.value:#x}"
                )
            if self._noise:
                noise = self._noise.getrandbits(WINDOW_WORD_BITS)
                self._simulation.step(entropy__valid=1, entropy__payload=noise)
                self._simulation.step(_POLL_CYCLES // 2, entropy__valid=0)
            elif step.mask == 1 << registers.NEEDS_ENTROPY.low and not step.value:
                self._bus.write(registers.ENTROPY.address, POOL_WORD)
            else:
                self._bus.idle(_POLL_CYCLES)
