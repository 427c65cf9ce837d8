"""Prints the manual's page on the register map."""

from collections.abc import Iterable, Mapping

from ecc_core.abi import (
    EXTRA_SLOT_BITS,
    MAX_SLOTS,
    MIN_BITS,
    RESULT_SLOTS,
    SECRET_SLOTS,
    Outcome,
    Slot,
    describe,
    slot_name,
)
from ecc_core.abi.commands import Command
from ecc_core.abi.jobs import JOB_COMMANDS, operand_slots, result_slots
from ecc_soc import registers
from ecc_soc.registers import REGISTERS, Field, Register, slot_address


def _table(header: str, rows: Iterable[Iterable[str]]) -> str:
    lines = [header.split(", "), ["---"] * len(header.split(", ")), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _bits(field: Field) -> str:
    return f"{field.low + field.width - 1}:{field.low}" if field.width > 1 else str(field.low)


def _access(slot: Slot) -> str:
    return "W" if slot in SECRET_SLOTS else "R" if slot in RESULT_SLOTS else "RW"


def _operands(slots: Mapping[str, int]) -> list[str]:
    """Names each operand by its slot, as in "u in X", or just "X" if the two names are alike."""
    names = ((name, slot_name(slot)) for name, slot in slots.items())
    return [slot if name.upper() == slot else f"{name} in {slot}" for name, slot in names]


def _command(command: Command) -> tuple[str, ...]:
    """Returns a command's row in the table of commands."""
    record = command.definition
    needs = Command(record.needs).name if record.needs else "SIZE" * record.takes_size
    inputs = [*_operands(record.inputs), *(f"**{name}**" for name in _operands(record.secrets))]
    operands = (", ".join(inputs), ", ".join(_operands(record.outputs)))
    errors = ", ".join(error.name for error in sorted(record.errors))
    return (str(record.code), record.name, record.summary, needs, *operands, errors)


def _job(command: Command) -> tuple[str, ...]:
    orders = operand_slots(command.definition), result_slots(command.definition)
    return command.name, *(", ".join(map(slot_name, slots)) for slots in orders)


def _addresses(register: Register) -> str:
    last = register.address + registers.WORD_BYTES * (register.words - 1)
    return f"`{register.address:#06x}`" + f" to `{last:#06x}`" * (register.words > 1)


def _registers(entries: Iterable[Register]) -> str:
    fields = (
        (
            _addresses(register),
            register.name + f".{field.name}" * (field.name != "value"),
            _bits(field),
            register.access,
            field.meaning,
        )
        for register in entries
        for field in register.fields
    )
    return _table("Address, Name, Bits, Access, Meaning", fields)


def page() -> str:
    """Returns the text of docs/reference/registers.md."""
    slots = ((f"`{slot_address(s):#06x}`", s.name, _access(s), describe(s)) for s in Slot)
    commands = map(_command, Command)
    outcomes = ((f"`{o.value:#04x}`", o.name, describe(o)) for o in Outcome)
    header = ((field.name, _bits(field), field.meaning) for field in registers.RESULT_HEADER.fields)
    settings = (*REGISTERS, *registers.KEY_REGISTERS, *registers.QUEUE_REGISTERS)
    locked = ", ".join(register.name for register in settings if register.locked_while_busy)
    return f"""# Register map

<!-- Made by `uv run python -m tools.registers_page > docs/reference/registers.md`. -->

The peripheral takes {(1 << registers.ADDRESS_BITS) // 1024} KiB on [any bus](../guides/buses.md). \
Addresses here count bytes, and data has 32 bits.

## Registers

{_registers(REGISTERS)}

Write 1 to clear an RW1C bit. The map only grows, so VERSION stays {registers.MAP_VERSION}, and \
FEATURES tells what a core has.

## Key registers

Only a core with FEATURES.drbg has these.
[The vault](../guides/vault.md#over-the-bus) says how to use them.

{_registers(registers.KEY_REGISTERS)}

## Hash registers

Only a core with FEATURES.sha2 has these.
[Hashing](../guides/hashing.md#over-the-bus) says how to use them.

{_registers(registers.HASH_REGISTERS)}

## Queue registers

Only a peripheral with FEATURES.queue has these.
[Many cores](../guides/many-cores.md#over-the-bus) says how to use them.

{_registers(registers.QUEUE_REGISTERS)}

Each result starts with this header:

{_table("Field, Bits, Meaning", header)}

These commands can be jobs. A job has its operands in this order, and its result these numbers:

{_table("Command, Operands, Results", map(_job, JOB_COMMANDS))}

## Operand window

A number starts at its slot's address, least significant word first. The core reads and writes \
⌈SIZE / 32⌉ words of it, and ignores the rest. SIZE is from {MIN_BITS} to MAX_BITS, and \
only the commands that load parameters read it. Numbers are plain integers, \
not in Montgomery form.

A slot that any of a core's commands takes as a secret is write-only, and every command erases \
it. So in a core with RSA, such as `full`, write P, X and Y anew for each command. A slot that a \
command stores is read-only, unless another takes it as an operand. SECRET_SLOTS and RESULT_SLOTS \
say which slots these are.

{_table("Address, Slot, Access, Holds", slots)}

A user's commands may also have the operand slots {len(Slot)} to {MAX_SLOTS - 1}. They hold \
{EXTRA_SLOT_BITS} bits each, and slot s starts at `{registers.EXTRA_BASE:#06x}` + \
`{registers.EXTRA_SLOT_BYTES:#x}` × (s − {len(Slot)}).

## Commands

Secret inputs are in bold. A command that needs SIZE unloads whatever was loaded.

{_table("Code, Command, Does, Needs, Inputs, Results, Errors", commands)}

To multiply a point:

1. After a reset, wait until STATUS.busy is 0.
2. Write SIZE, P, A, B, N, GX and GY. Write LOAD_CURVE to COMMAND.
3. Wait until STATUS.busy is 0, or for the interrupt. Go on only if STATUS.outcome is SUCCESS.
4. Write X, Y and KEY. Write MULTIPLY to COMMAND, and wait and check as before.
5. Read RESULT_X and RESULT_Y, and then STATUS again: a hardened core can withdraw its SUCCESS.
6. Go back to step 4 for the next command. While STATUS.needs_entropy is 1, first write ENTROPY.

After step 3, run CHECK_CURVE on any curve that is not a well-known one: only that command \
tests that p and n are prime, and that n is the generator's order. A failed load or check leaves \
no curve loaded. After any error the core takes the next command without a reset.

## Outcomes

Besides its own errors, any command can end in SUCCESS, ABORTED or FAULT. On a core with a key \
store, the host's own numbers [give another error](../guides/vault.md#over-the-bus) in place of \
FAULT.

{_table("Code, Outcome, Meaning", outcomes)}

## Refused accesses

These change nothing, read as zero, and set EVENTS.refused:

- an address that is not mapped, or a word beyond the end of a slot's RAM;
- a read of a write-only slot, or a write to anything read-only;
- a write to a register without all four byte lanes;
- while busy or just after ABORT, any access to the window, and a write to any of {locked};
- a read of HASH_DIGEST unless HASH_STATUS.done is 1;
- a write to JOB_DATA or JOB while QUEUE_STATUS.room is 0, or of more words than any job has;
- ACKNOWLEDGE with no result, or a read of RESULTS beyond the last.

A refused write to a hash register also [spoils the hash](../guides/hashing.md#over-the-bus).
"""


if __name__ == "__main__":
    print(page(), end="")
