"""Tries every address on two simulated copies that differ only in their secrets."""

from ecc_core import Command, Configuration
from ecc_core.abi import SECRET_SLOTS

from .. import registers
from ..driver.device import Device
from ..driver.simulated_bus import SimulatedBus
from .session import compiled

_ACCESS_CYCLES = 6


def find_readable_secrets(configuration: Configuration) -> list[str]:
    """The reads that show a secret, in any cycle, whether or not they are acknowledged."""
    slots = configuration.microcode.secret_slots | set(SECRET_SLOTS)
    first, second = (_scan(configuration, slots, fill) for fill in (0, 1))
    shown = [address for address in first if first[address] != second[address]]
    return [f"a read of {address:#06x} shows a secret" for address in shown[:1]]


def _scan(configuration: Configuration, slots: frozenset[int], fill: int) -> dict[int, list[int]]:
    seen = {}
    with compiled(configuration) as simulation:
        device = Device(SimulatedBus(simulation))
        for slot in slots:
            bits = min(configuration.max_bits, 8 * registers.slot_bytes(slot))
            device.write_slot(slot, fill * ((1 << bits) - 1), bits)
        idle = simulation.snapshot()
        device.bus.write(registers.COMMAND.address, Command.WIPE)
        busy = simulation.snapshot()
        for address in range(0, 1 << registers.ADDRESS_BITS, registers.WORD_BYTES):
            seen[address] = []
        for state in (idle, busy):
            for number, address in enumerate(seen):
                if number % 16 == 0:  # the command would end, and erase the secrets
                    simulation.restore(state)
                word = address // registers.WORD_BYTES
                for _ in range(_ACCESS_CYCLES):
                    simulation.step(bus__cyc=1, bus__stb=1, bus__we=0, bus__adr=word)
                    seen[address].append(simulation.get("bus__dat_r"))
    return seen
