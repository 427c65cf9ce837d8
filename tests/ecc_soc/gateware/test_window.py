"""The operand window works alone, with no core and no register block."""

from contextlib import closing

import pytest

from ecc_core import Configuration, Slot
from ecc_core.config.outline import outline
from ecc_core.window import WindowSignature
from ecc_soc.gateware.window import OperandWindow
from ecc_soc.registers import WORD_BYTES, slot_address
from fpmm.cells import PORTABLE
from fpmm.sim.interpreted import InterpretedSimulation

TINY = Configuration(max_bits=64, multipliers=1, window_bits=2, fast_ecdsa=False)
SIGNATURE = WindowSignature(max_bits=TINY.max_bits, slots=TINY.microcode.slots)
REFUSED = (0, 0)


@pytest.fixture
def window():
    unit = OperandWindow(SIGNATURE, outline(TINY), ram=PORTABLE.ram)
    with closing(InterpretedSimulation(unit)) as simulation:
        yield simulation


def access(window, slot, word=None):
    """Reads or writes a slot's first word. Returns whether that was allowed, and the word read."""
    address = slot_address(slot) // WORD_BYTES
    window.step(bus__accepted=1, bus__address=address, bus__write=word is not None, bus__lanes=15)
    allowed = window.get("bus__allowed")
    window.step(2, bus__accepted=0, bus__write_data=word or 0)
    return allowed, window.get("bus__read_data")


def test_a_key_goes_to_the_core_and_a_result_to_the_bus(window):
    assert access(window, Slot.KEY, 0xC0FFEE) == (1, 0)
    window.step(2, locked=1, lent=1, core__read_address=Slot.KEY << SIGNATURE.word_index_bits)
    assert (window.get("core__read_data"), window.get("bus__read_data")) == (0xC0FFEE, 0)
    result = Slot.RESULT_X << SIGNATURE.word_index_bits
    window.step(core__write_address=result, core__write_data=7, core__write_enable=1)
    window.step(core__write_enable=0, locked=0, lent=0)
    assert access(window, Slot.RESULT_X, 9) == access(window, Slot.KEY) == REFUSED
    assert access(window, Slot.RESULT_X) == (1, 7)


def test_the_lock_refuses_the_bus(window):
    assert access(window, Slot.X, 5) == (1, 0)
    window.step(locked=1)
    assert access(window, Slot.X, 6) == access(window, Slot.X) == REFUSED
    window.step(locked=0)
    assert access(window, Slot.X) == (1, 5)
