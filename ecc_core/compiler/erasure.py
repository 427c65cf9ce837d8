"""The code that every command, error, abort and reset ends with."""

from collections.abc import Iterable
from itertools import count

from ..isa import (
    ADDER_REGISTERS,
    Constant,
    Index,
    Machine,
    Op,
    Step,
    Test,
    encode,
    product_register,
)
from .allocate import Registers


def clear(slots: Iterable[int]) -> list[int]:
    return [encode(Op.CLEAR, immediate=slot) for slot in sorted(slots)]


def erasure(
    machine: Machine, registers: Registers, secret_slots: Iterable[int], address: int
) -> list[int]:
    """Zeroes the working registers and the secret slots, and ends. It is to stand at `address`.

    The modulus 1 and products of zeros push all earlier values out of the multipliers.
    """
    zero = next(number for number in count() if number not in registers.kept)
    registers.working.add(zero)
    code = [
        encode(Op.ADD, d=zero, constant=Constant.ONE),
        encode(Op.MODULUS, a=zero),
        encode(Op.COMPARE, d=zero),
        encode(Op.SEEK),
    ]

    banks = []
    for multiplier in range(machine.multipliers):
        numbers = range(product_register(multiplier, 0), product_register(multiplier + 1, 0))
        banks.append([number for number in numbers if number not in registers.kept])
        registers.working.update(banks[-1][: machine.flush_products])
    for numbers in zip(*banks, strict=False):
        code += [
            encode(Op.MULTIPLY, d=d, a=zero, b=zero) for d in numbers if d in registers.working
        ]

    sums = {number for number in registers.working if number < ADDER_REGISTERS}
    entries = machine.table_entries
    runs = [n for n in range(0, max(sums), entries) if sums.issuperset(range(n, n + entries))]
    loop = address + len(code)
    code += [encode(Op.MOVE, d=first, a=zero, index=Index.ENTRY, index_d=1) for first in runs]
    code += [
        encode(Op.STEP, step=Step.ENTRY),
        encode(Op.JUMP, test=Test.ENTRY_ZERO, invert=1, immediate=loop),
    ]
    code += [encode(Op.ADD, d=d, a=zero) for d in sorted(sums) if d - d % entries not in runs]
    return [*code, *clear(secret_slots), encode(Op.END)]
