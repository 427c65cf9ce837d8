"""What the driver loads when its caller changes between curves."""

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ecc_core import Command, curves
from ecc_soc import Accelerator, registers
from ecc_soc.simulation import simulate_bus
from tests.support.curves import reference

CURVE, SEED = curves.by_name("secp128r1"), bytes(range(32))
LOADS = (Command.LOAD_CURVE, Command.LOAD_25519)


def recording(bus):
    """Returns the list that collects the loads which the bus starts."""
    loads, write = [], bus.write

    def record(address, value):
        if address == registers.COMMAND.address and value in LOADS:
            loads.append(value)
        write(address, value)

    bus.write = record
    return loads


def both(device):
    """Returns the cycles of an operation on each curve."""
    assert device.public_key(CURVE, 77) == reference(CURVE, 77)
    first = device.cycles
    signature = Ed25519PrivateKey.from_private_bytes(SEED).sign(b"text")
    assert device.ed25519_sign(SEED, b"text") == signature
    return first, device.cycles


@pytest.mark.parametrize(("core", "rounds"), [("fast", 1), ("default", 3)])
def test_each_curve_is_loaded_once_if_the_core_keeps_both(core, rounds):
    with simulate_bus(core) as bus:
        loads, device = recording(bus), Accelerator(bus)
        for _ in range(3):
            both(device)
    assert loads == [*LOADS] * rounds


def test_the_tables_stay_and_an_unseen_abort_is_made_good():
    with simulate_bus("fast") as bus:
        loads, device = recording(bus), Accelerator(bus)
        without_table, _ = both(device)
        device.build_table(CURVE)
        assert both(device)[0] < both(device)[0] < without_table // 2  # by the change of size
        Accelerator(bus).abort()
        both(device)
    assert loads == [*LOADS] * 2
