"""Prints the manual's page on the register map."""

from collections.abc import Iterable

from ecc_core.abi import MIN_BITS, Outcome, Slot, describe
from ecc_core.commands import Command

from . import registers
from .registers import REGISTERS, Field, slot_access, slot_address


def _table(header: str, rows: Iterable[Iterable[str]]) -> str:
    lines = [header.split(", "), ["---"] * len(header.split(", ")), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _bits(field: Field) -> str:
    return f"{field.low + field.width - 1}:{field.low}" if field.width > 1 else str(field.low)


def page() -> str:
    fields = (
        (
            f"`{register.address:#06x}`",
            register.name + f".{field.name}" * (field.name != "value"),
            _bits(field),
            register.access,
            field.meaning,
        )
        for register in REGISTERS
        for field in register.fields
    )
    slots = ((f"`{slot_address(s):#06x}`", s.name, slot_access(s), describe(s)) for s in Slot)
    commands = ((str(c.value), c.name, describe(c)) for c in Command)
    outcomes = ((f"`{o.value:#04x}`", o.name, describe(o)) for o in Outcome)
    locked = " or ".join(register.name for register in REGISTERS if register.locked_while_busy)
    return f"""# Register map

<!-- Made by `uv run python -m ecc_soc.manual > docs/registers.md`. Edit the source, not this. -->

The peripheral is a classic Wishbone slave with 32-bit data and byte lanes. It takes \
{(1 << registers.ADDRESS_BITS) // 1024} KiB. Addresses here count bytes; `adr` counts words. \
Every access is acknowledged in its sixth cycle.

## Registers

{_table("Address, Name, Bits, Access, Meaning", fields)}

Write 1 to clear an RW1C bit.

## Operand window

A number starts at its slot's address, least significant word first. The core reads and writes \
⌈SIZE / 32⌉ words of it, and ignores the rest. SIZE is from {MIN_BITS} to MAX_BITS, and \
only the commands that load parameters read it. Numbers are plain integers, \
not in Montgomery form. In a core with \
another program, any slot that it loads as a secret is write-only too, and any that it stores is \
read-only.

{_table("Address, Slot, Access, Holds", slots)}

## Commands

{_table("Code, Command, Does", commands)}

1. After a reset, wait until STATUS.busy is 0.
2. Write SIZE, P, A, B, N, GX and GY. Write LOAD_CURVE to COMMAND.
3. Wait until STATUS.busy is 0, or for the interrupt. Go on only if STATUS.outcome is SUCCESS.
4. Write X, Y and KEY. Write MULTIPLY to COMMAND, and wait and check as before.
5. Read RESULT_X and RESULT_Y, and then STATUS again: a hardened core can withdraw its SUCCESS.
6. Go back to step 4 for the next command. While STATUS.needs_entropy is 1, first write ENTROPY.

The core cannot tell whether p and n are prime, or whether n is the group's order: the host \
vouches for the curve. A failed LOAD_CURVE leaves no curve loaded. After any error the core \
takes the next command without a reset.

## Outcomes

{_table("Code, Outcome, Meaning", outcomes)}

## Refused accesses

These change nothing, read as zero, and set EVENTS.refused:

- an address that is not mapped, or a word beyond the end of a slot's RAM;
- a read of a write-only slot, or a write to anything read-only;
- a write to a register without all four byte lanes;
- while busy, any access to the window, and a write to {locked}.
"""


if __name__ == "__main__":
    print(page(), end="")
