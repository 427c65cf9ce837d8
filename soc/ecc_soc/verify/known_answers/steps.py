"""The bus accesses of which a known answer is made."""

from collections.abc import Sequence
from dataclasses import dataclass

from ecc_core import Configuration
from ecc_core.abi import WINDOW_WORD_BITS
from ecc_core.abi.sets import Run
from fpmm.support.words import count_words, split

from ... import registers
from ...driver.transports.batch import Write

POOL_WORD = 0x6B8B_4567
"""Every word of an entropy pool is this, so that a result which depends on the pool is known."""
WORD_MASK = (1 << WINDOW_WORD_BITS) - 1
FIXED_CYCLES = 100_000
"""More than an erasure or a hash takes, or the noise that a random generator needs to start."""

_PRODUCTS_PER_BIT = 100  # several times what the slowest known answer needs


@dataclass(frozen=True)
class Expect:
    """Reads `address` until its bits in `mask` are `value`. It fails once `cycles` have passed."""

    address: int
    value: int
    mask: int = WORD_MASK
    cycles: int = 0


Step = Write | Expect


@dataclass(frozen=True)
class Answer:
    """One known answer: what it checks, and its accesses in order."""

    name: str
    steps: Sequence[Step]


def until(register: registers.Register, field: registers.Field, value: int, cycles: int) -> Expect:
    """Waits until a field of a register holds `value`."""
    mask = (1 << field.width) - 1
    return Expect(register.address, value << field.low, mask << field.low, cycles)


def expect_number(address: int, value: int, bits: int) -> list[Step]:
    """Checks a number of `bits` bits, whose least significant word is at `address`."""
    words = enumerate(_words(value, bits))
    return [Expect(address + registers.WORD_BYTES * index, word) for index, word in words]


def time_limit(core: Configuration, size: int, products: int | None = None) -> int:
    """Returns the cycles for that many products, or by default enough for any built-in command."""
    products = _PRODUCTS_PER_BIT * size if products is None else products
    return FIXED_CYCLES + products * core.product_cycles(size)


def run_command(core: Configuration, run: Run, *, products: int | None = None) -> list[Step]:
    """Returns the accesses that run a command, and check its outcome and its results.

    It is given the time of that many `products`, or by default enough for any built-in command.
    """
    record, size = run.command, run.size
    cycles = time_limit(core, size, products)
    steps: list[Step] = [Write(registers.SIZE.address, [size])]
    for slot, value in record.place(**run.operands).items():
        steps.append(Write(registers.slot_address(slot), _words(value, size)))
    if core.microcode.uses_entropy and not core.has_drbg:
        steps.append(until(registers.STATUS, registers.NEEDS_ENTROPY, 0, FIXED_CYCLES))
    steps += [
        Write(registers.COMMAND.address, [record.code]),
        until(registers.STATUS, registers.BUSY, 0, cycles),
        until(registers.STATUS, registers.OUTCOME, run.outcome, 0),
    ]
    for name, value in run.results.items():
        steps += expect_number(registers.slot_address(record.outputs[name]), value, size)
    return steps


def _words(value: int, bits: int) -> list[int]:
    return split(value, WINDOW_WORD_BITS, count_words(bits, WINDOW_WORD_BITS))
