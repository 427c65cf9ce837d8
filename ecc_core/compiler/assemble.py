"""Turns a recorded program into microcode: its checks, schedule, registers and layout."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..abi import Outcome
from ..abi.sets import BuiltInSet, CommandSet
from ..isa.encoding import REGISTERS, Op, Size, Test, encode
from ..isa.machine import Machine, Microcode
from .allocate import Registers
from .borrowing import check_borrowing, uses_loaded_curve
from .erasure import clear
from .errors import CompileError, refusal
from .field_unit import ordering
from .field_unit.back_end import split_units
from .field_unit.emission import Kernels
from .flow import Entry
from .forms import resolve_constants
from .graph import Assignment, Block
from .guards import drop_needless_guards
from .interface import define, find_slots
from .liveness import find_occupancy
from .paths import Paths
from .residence import Resident
from .rom import Rom, check_length
from .schedule import schedule
from .state import State, check_state


def assemble(
    machine: Machine,
    blocks: list[Block],
    commands: Mapping[int, Entry],
    guards: Mapping[CommandSet, Test],
    flags: int,
    residents: Sequence[Resident] = (),
    field_one: Assignment | None = None,
) -> Microcode:
    """Returns the microcode of `commands`, without any code that no command reaches.

    `guards` has a flag for each user's set that shares the core with other sets. The flag is set
    for as long as the size is the one that the user's set took. `field_one` holds 1 in the field
    unit, on a core that has one.
    """
    if not commands:
        raise CompileError("A program must have a command")
    check_borrowing(machine, blocks, commands.values())
    paths = Paths(blocks, (entry.start for entry in commands.values()))
    drop_needless_guards(paths, resolve_constants(paths))
    states = check_state(paths)
    blocks = [block for block in blocks if block in states]
    check_length(sum(len(block.instructions) for block in blocks))
    reach = {code: paths.reached_from(entry.start) for code, entry in commands.items()}
    definitions = {c: define(machine, c, entry, reach[c]) for c, entry in commands.items()}
    slots = find_slots(definitions.values())

    if machine.field:
        split_units(paths, blocks, field_one)
    order = ordering.schedule if machine.field else schedule
    orders = {block: order(block, machine) for block in blocks}
    wide = set(blocks)
    if machine.has_two_widths:
        wide = {block for c, entry in commands.items() if entry.owner.wide for block in reach[c]}
        for node in (node for block in wide for node in block.nodes if node.op is Op.INVERT):
            raise refusal("A wide command must not use the inverter: give it a Field", node.origin)
    unguarded = [
        assignment
        for assignment in _assignments(blocks)
        if assignment.kept and assignment.owner is None
    ]
    occupied = find_occupancy(paths)
    in_wide_code = set().union(*(assignments for block in wide for assignments in occupied[block]))
    registers = Registers(occupied, machine.pages, (each.name for each in residents))
    registers.place(
        {block: order for block, order in orders.items() if block in wide},
        [assignment for assignment in _assignments(blocks) if assignment in in_wide_code]
        + unguarded,
    )
    (zero,) = registers.reserve(None, 1)
    for multiplier in range(machine.multipliers):
        registers.reserve(multiplier, machine.flush_products)
    extent = registers.extent()
    registers.place(
        {b: order for b, order in orders.items() if b not in wide}, _assignments(blocks)
    )
    sums, products = registers.banks(extent)

    unset = {(each.number or 0) + n for each in unguarded for n in range(each.size)}
    rom = Rom(max(commands), sorted(number for number in unset if number < REGISTERS))
    kernels = Kernels(machine.field) if machine.field else None
    code = kernels.emit(paths, orders) if kernels else orders
    field_erasure, field_reset = (
        kernels.zeroing(numbers) if kernels else [] for numbers in (registers.working, unset)
    )
    openings = {
        entry.start: _opening(machine, entry, reach[c], states, guards)
        + clear(slots.outputs - set(definitions[c].inputs.values()))
        for c, entry in commands.items()
    }
    for resident in residents:
        users = (
            entry.start
            for code, entry in commands.items()
            if definitions[code].needs == resident.load
            and (isinstance(entry.owner, BuiltInSet) or uses_loaded_curve(reach[code]))
        )
        rom.add_resident(resident, residents, users, reach[resident.load])
    for block in blocks:
        rom.add_block(block, [*openings.get(block, ()), *code[block]])
    microcode = Microcode(
        words=(),
        labels=(),
        definitions={int(code): record for code, record in definitions.items()},
        sums=sums,
        products=products,
        call_depth=max(paths.call_depth, machine.has_two_widths),
        flags=flags,
        slots=slots.count,
        secret_slots=slots.secrets,
        result_slots=slots.outputs - slots.inputs,
        uses_entropy=any(n.op is Op.CLEAR for block in blocks for n in block.nodes),
        kernels=tuple(kernels.words) if kernels else (),
    )
    halves = any(block.last and block.last.resizes(Size.HALF) for block in blocks)
    inverts = any(n.op in (Op.INVERT, Op.START_PRODUCT) for block in blocks for n in block.nodes)
    rom.add_endings(
        machine,
        microcode,
        slots,
        {number for number in registers.working if number < REGISTERS},
        zero,
        halves=halves,
        inverts=inverts,
        field_erasure=field_erasure,
        field_reset=field_reset,
    )
    starts = {int(code): entry.start for code, entry in commands.items()}
    return replace(microcode, words=rom.finish(starts), labels=tuple(rom.labels))


def _assignments(blocks: Iterable[Block]) -> list[Assignment]:
    nodes = (node for block in blocks for node in block.instructions)
    return list(
        dict.fromkeys(
            n.assignment for node in nodes for n in (node, *node.operands) if n.assignment
        )
    )


def _opening(
    machine: Machine,
    entry: Entry,
    blocks: list[Block],
    states: Mapping[Block, State],
    guards: Mapping[CommandSet, Test],
) -> list[int]:
    """Returns the checks that keep a user's command from running at another set's size."""
    if isinstance(entry.owner, BuiltInSet):
        return []
    unsized = [block for block in blocks if not states[block].sized]
    knows_size = uses_loaded_curve(blocks) or any(b.last and b.last.takes_size for b in blocks)
    if entry.owner in guards and not knows_size:
        return [encode(Op.HALT, test=guards[entry.owner], invert=1, immediate=Outcome.NO_CURVE)]
    works = any(node.op is not Op.FLAG for block in unsized for node in block.nodes)
    if machine.has_two_widths and not entry.owner.wide and works:
        return [encode(Op.HALT, test=Test.WIDE, immediate=Outcome.NO_CURVE)]
    return []
