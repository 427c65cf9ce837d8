"""The code that every command, error, abort and reset ends with."""

from collections.abc import Callable, Iterable

from ..isa.encoding import (
    ADDER_REGISTERS,
    PRODUCT_REGISTERS,
    Constant,
    Index,
    Op,
    Step,
    Test,
    encode,
)
from ..isa.machine import Machine

_SUMS_IN_A_PRODUCT = 4


def clear(slots: Iterable[int]) -> list[int]:
    """Returns the instructions that zero the given operand slots."""
    return [encode(Op.CLEAR, immediate=slot) for slot in sorted(slots)]


def erasure(
    machine: Machine,
    working: set[int],
    zero: int,
    is_wide: Callable[[int], bool],
    address: int,
    kernels: list[int],
) -> list[int]:
    """Returns the instructions that zero the `working` registers, for the ROM at `address`.

    `zero` is one of those registers. The modulus 1 and products of zeros push all earlier values
    out of the multipliers. At a wide size the narrow registers have not been used, and are skipped.
    `kernels` erase a field unit meanwhile, once the digit that they would latch is no secret.
    """
    code = [
        encode(Op.SEEK),
        *kernels,
        encode(Op.ADD, d=zero, constant=Constant.ONE),
        encode(Op.MODULUS, a=zero),
        encode(Op.COMPARE, d=zero),
    ]
    wide = set(filter(is_wide, working))
    code += _zeroes(machine, wide, zero, address + len(code))
    if narrow := working - wide:
        start = address + len(code) + 1
        rest = _zeroes(machine, narrow, zero, start)
        code += [encode(Op.JUMP, test=Test.WIDE, immediate=start + len(rest)), *rest]
    return code


def _zeroes(machine: Machine, registers: set[int], zero: int, address: int) -> list[int]:
    """A core with pages spends RAM on speed, so it has no loop, and sums run between products."""
    sums = {number for number in registers if number < ADDER_REGISTERS}
    by_turns = sorted(registers - sums, key=lambda number: (number % PRODUCT_REGISTERS, number))
    code = [encode(Op.MULTIPLY, d=d, a=zero, b=zero) for d in by_turns]
    if machine.pages:
        singles = [encode(Op.ADD, d=d, a=zero) for d in sorted(sums)]
        for place in range(len(code), 0, -1):
            code[place:place], singles = singles[:_SUMS_IN_A_PRODUCT], singles[_SUMS_IN_A_PRODUCT:]
        return code + singles
    entries = machine.table_entries
    runs = [n for n in range(0, ADDER_REGISTERS, entries) if sums >= set(range(n, n + entries))]
    if runs:
        loop = address + len(code)
        code += [encode(Op.MOVE, d=first, a=zero, index=Index.ENTRY, index_d=1) for first in runs]
        code += [
            encode(Op.STEP, step=Step.ENTRY),
            encode(Op.JUMP, test=Test.ENTRY_ZERO, invert=1, immediate=loop),
        ]
    return code + [encode(Op.ADD, d=d, a=zero) for d in sorted(sums) if d - d % entries not in runs]
