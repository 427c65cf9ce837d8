"""Follows secrets through the bits of the microcode. It trusts nothing that the compiler says.

An operand slot is secret in a command if the command's record says so, or if it is always secret.
The key store's commands run on the private window, which the bus cannot read.
There every operand slot is secret but a command's stated inputs, and so is every result.
Every path is taken, whatever its conditions, but for loops over a table, which are counted out.
A routine is followed once for each way to reach it. At a wide size, a flag that no command can have
left set there is known to be clear.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ecc_core.abi import SECRET_SLOTS, Outcome
from ecc_core.abi.internal import InternalDefinition
from ecc_core.isa.encoding import (
    ABORT_ENTRY,
    CONSTANT_SLOT,
    FAILURE_ENTRY,
    FLAG_TESTS,
    FLAGS,
    POOL_SLOT,
    RECODER_TESTS,
    REFUSE_ENTRY,
    RESET_ENTRY,
    SUCCESS_ENTRY,
    TAKING,
    Constant,
    Index,
    Op,
    Recoder,
    Size,
    Step,
    Target,
    Test,
    decode,
)
from ecc_core.isa.machine import Machine, Microcode

from .hazards import find_hazards
from .kernels import PAGES, SUM, Kernels

Cell = int | str
"""A register, by number, or another thing that can hold a secret."""

_MODULUS, _SIGN, _OVERFLOW = "the modulus", "the flags", "the overflow flag"
_INVERTER, _RECODERS = "the inverter", "the recoders"
_ANY_FLAGS = (1 << FLAGS) - 1


@dataclass
class Findings:
    """What the audit of the microcode found.

    `leaks` make the time or a later command depend on a secret. `errors` are the outcomes that
    a secret can cause, which is stated behaviour.
    """

    leaks: set[str] = field(default_factory=set)
    errors: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Place:
    address: int
    stack: tuple[int, ...] = ()
    entry: int = 0
    partial: bool = False
    """The size is less than the one that was taken."""
    wide: bool = False
    taken_wide: bool = False
    flags: int = _ANY_FLAGS
    """A mask of the program's flags that may be set."""


def follow_secrets(machine: Machine, microcode: Microcode) -> Findings:
    """Audits every command, an abort and a reset."""
    exploration = _Exploration(machine, microcode)
    private = (r for r in microcode.definitions.values() if isinstance(r, InternalDefinition))
    private_results = {slot for record in private for slot in record.outputs.values()}

    def every_command(**start: Any) -> None:
        for code, record in microcode.definitions.items():
            hidden = {*SECRET_SLOTS, *record.secrets.values()}
            if isinstance(record, InternalDefinition):
                hidden |= private_results | set(range(POOL_SLOT)).difference(record.inputs.values())
            else:
                for slot in hidden - microcode.secret_slots:
                    leak = f"the bus can read {record.name}'s secret in operand slot {slot}"
                    exploration.findings.leaks.add(leak)
            place = _Place(REFUSE_ENTRY + code, **start)
            exploration.run(place, frozenset({_OVERFLOW}), hidden, record.outputs.values())

    every_command()
    tried = None
    while machine.has_two_widths and tried != (tried := exploration.wide_flags):
        every_command(wide=True, taken_wide=True, flags=tried)
    # These can come at any moment. A reset restores the size by itself.
    for wide in exploration.widths:
        for start in (_Place(ABORT_ENTRY, partial=exploration.resizes), _Place(RESET_ENTRY)):
            exploration.run(
                replace(start, wide=wide, taken_wide=wide), frozenset(exploration.ever_secret)
            )
    if tried not in (None, exploration.wide_flags):
        exploration.findings.leaks.add("an abort or a reset leaves flags set at a wide size")
    if machine.field:
        kernels, paths = exploration.kernels, exploration.paths
        abort = _Place(ABORT_ENTRY, partial=exploration.resizes)
        exploration.findings.leaks |= find_hazards(machine.field, microcode, kernels, paths, abort)
    return exploration.findings


class _Exploration:
    def __init__(self, machine: Machine, microcode: Microcode) -> None:
        self._entries = machine.table_entries
        self._digit = [f"bit {n} of the digit" for n in range(machine.window_bits)]
        self._microcode = microcode
        self._hidden: Collection[int] = ()
        self._outputs: Collection[int] = ()
        self.widths = (False, True) if machine.has_two_widths else (False,)
        self.resizes = microcode.uses(Op.SIZE, Size.WHOLE)
        self.findings = Findings()
        self.ever_secret: set[Cell] = set()
        self.wide_flags = 0
        self.kernels = Kernels(machine, microcode.kernels)
        self.paths: dict[_Place, set[_Place]] = defaultdict(set)

    def run(
        self,
        start: _Place,
        secret: frozenset[Cell],
        hidden: Collection[int] = (),
        outputs: Collection[int] = (),
    ) -> None:
        self._hidden, self._outputs = hidden, outputs
        known = {start: secret}
        pending = list(known)
        while pending:
            place = pending.pop()
            after = set(known[place])
            self.paths[place].update(successors := self._step(place, after))
            for following in successors:
                if following not in known or not after <= known[following]:
                    known[following] = known.get(following, frozenset()) | after
                    pending.append(following)
            self.ever_secret |= after

    def _step(self, place: _Place, secret: set[Cell]) -> list[_Place]:
        """Applies one instruction to the set `secret`, and returns the states that can follow."""
        i = decode(self._microcode.words[place.address])
        where = f"{self._microcode.labels[place.address]}, at {place.address}"
        entry = 0 if i["op"] is Op.SEEK else place.entry + (i["step"] is Step.ENTRY)
        onward = replace(place, address=place.address + 1, entry=entry % self._entries)
        tested = not secret.isdisjoint(self._tested(i["test"]))
        if tested and i["op"] in (Op.JUMP, Op.CALL, Op.RETURN):
            self.findings.leaks.add(f"a branch depends on a secret ({where})")
        unless = [onward] * (i["test"] is not Test.ALWAYS or i["invert"])
        known = {Test.ENTRY_ZERO: place.entry == 0, Test.WIDE: place.wide}
        if i["test"] in FLAG_TESTS and not place.flags >> FLAG_TESTS.index(i["test"]) & 1:
            known[i["test"]] = False
        if i["test"] in known and i["op"] not in (Op.SELECT, Op.RUN):
            if known[i["test"]] == i["invert"]:
                return [onward]
            unless = []
        match i["op"]:
            case Op.JUMP:
                return [replace(onward, address=i["immediate"]), *unless]
            case Op.CALL:
                return [
                    replace(onward, address=i["immediate"], stack=(*place.stack, onward.address)),
                    *unless,
                ]
            case Op.RETURN:
                return [replace(onward, address=place.stack[-1], stack=place.stack[:-1]), *unless]
            case Op.HALT:
                succeeds = i["immediate"] == Outcome.SUCCESS
                if tested and succeeds:
                    self.findings.leaks.add(f"an early success depends on a secret ({where})")
                elif tested:
                    self.findings.errors.add(Outcome(i["immediate"]).name)
                ending = SUCCESS_ENTRY if succeeds else FAILURE_ENTRY
                return [replace(place, address=ending, stack=(), entry=0), *unless]
            case Op.FLAG if len(self.widths) > 1:
                value, mask = divmod(i["immediate"], 1 << FLAGS)
                return [replace(onward, flags=place.flags & ~mask | mask * value)]
            case Op.END:
                self.wide_flags |= place.flags * place.wide
                for cell in secret - {_OVERFLOW}:
                    name = f"register {cell}" if isinstance(cell, int) else cell
                    self.findings.leaks.add(f"a secret outlives its command in {name}")
                return []
            case Op.STORE if i["immediate"] not in self._outputs:
                self.findings.leaks.add(f"a number is stored outside the results ({where})")
            case _:
                self._flow(i, place, secret, tested)
        if i["op"] is Op.SIZE:
            size = Size(i["immediate"])
            is_new = size in (*TAKING, Size.SWAP)
            if is_new and secret - {_OVERFLOW}:
                self.findings.leaks.add(f"the size changes under a secret ({where})")
            widths = (False,) if size in (Size.NARROW, Size.TAKE_NARROW, Size.SWAP) else self.widths
            if is_new:
                return [replace(onward, partial=False, wide=w, taken_wide=w) for w in widths]
            if size is Size.WHOLE or not place.taken_wide:
                widths = (place.taken_wide,)
            partial = size is not Size.WHOLE
            return [replace(onward, partial=partial, wide=wide) for wide in widths]
        if i["op"] is Op.SEEK and i["immediate"] == Target.WORDS.value:
            return [replace(onward, entry=entry) for entry in range(self._entries)]
        return [onward]

    def _tested(self, test: Test) -> list[Cell]:
        cells: dict[Test, list[Cell]] = {
            Test.NEGATIVE: [_SIGN],
            Test.ZERO: [_SIGN],
            Test.OVERFLOW: [_OVERFLOW],
            Test.BIT: [self._digit[0]],
            Test.DIGIT_POSITIVE: [self._digit[-1]],
            **{each: [_RECODERS] for each in RECODER_TESTS},
        }
        return cells.get(test, [])

    def _flow(self, i: dict[str, Any], place: _Place, secret: set[Cell], tested: bool) -> None:
        def reach(cells: Sequence[Cell]) -> list[Cell]:
            """Adds the upper parts of wide registers to `cells`, unless the size is partial."""
            if place.partial or not self.resizes:
                return [*cells]
            wide = (n for n in cells if isinstance(n, int) and self._microcode.is_wide(n))
            return [*cells, *(f"register {n}'s upper part" for n in wide)]

        def assign(targets: list[Cell], *sources: Cell, also: bool = False) -> None:
            tainted = also or not secret.isdisjoint(reach(sources))
            (secret.update if tainted else secret.difference_update)(reach(targets))

        d, a, b, entry = i["d"], i["a"], i["b"], place.entry
        match i["op"]:
            case Op.MULTIPLY:
                assign([d], a, b, _MODULUS)
            case Op.ADD | Op.COMPARE:
                sources = [a] * bool(i["scale"]) + [b] * i["use_b"]
                sources += [_MODULUS] * (i["constant"] is Constant.BIAS)
                sources += [_INVERTER] * (i["constant"] is Constant.INVERSE)
                assign([d] + [_SIGN] * (i["op"] is Op.COMPARE), *sources)
                if i["constant"] is Constant.INVERSE and not place.partial:
                    assign([_INVERTER])
            case Op.INVERT:
                assign([_INVERTER], a, b, _INVERTER)
            case Op.START_PRODUCT:
                assign([_INVERTER], a, b, _MODULUS, _INVERTER)
            case Op.RUN:
                digit = not secret.isdisjoint(self._digit)
                self.kernels.follow(i["immediate"], secret, entry=entry, test=tested, digit=digit)
            case Op.IMPORT:
                target = self.kernels.register(i["immediate"])
                assign([target], a, *[PAGES] * (target == PAGES))
                assign([SUM])
            case Op.EXPORT:
                assign([d], SUM)
            case Op.SELECT:
                assign([d], a, b, also=tested)
            case Op.MOVE if i["paged"]:
                index = self._digit if i["index"] is Index.DIGIT else []
                if i["index_d"]:  # no erasure reaches a page, so nothing ever clears this
                    assign([PAGES], PAGES, a, *index)
                else:
                    assign([d], PAGES, *index)
            case Op.MOVE if i["index"] is Index.DIGIT:
                table = [(d if i["index_d"] else a) | n for n in range(self._entries)]
                assign([*table] if i["index_d"] else [d], a, *table, *self._digit)
            case Op.MOVE:
                offsets = {Index.ENTRY: entry, Index.REVERSED_ENTRY: self._entries - 1 - entry}
                offset = offsets.get(i["index"], 0)
                assign([d | offset * i["index_d"]], a | offset * (not i["index_d"]))
            case Op.BIT:
                for later, earlier in zip(
                    self._digit[::-1], [*self._digit[-2::-1], a], strict=True
                ):
                    assign([later], earlier)
                if i["recoder"] is not Recoder.NONE:
                    assign([_RECODERS], _RECODERS, a)
            case Op.DIGIT:
                assign([*self._digit], _RECODERS)
            case Op.SEEK:
                assign([*self._digit, _RECODERS])
            case Op.LOAD:
                is_random = POOL_SLOT <= i["immediate"] < CONSTANT_SLOT
                assign([d, _OVERFLOW], also=is_random or i["immediate"] in self._hidden)
            case Op.MODULUS:
                assign([_MODULUS], a)
            case Op.SIZE:
                assign([_OVERFLOW])
            case Op.STEP | Op.FLAG | Op.STORE | Op.CLEAR | Op.EXTEND | Op.MARK | Op.PAGE:
                pass
            case op:
                raise NotImplementedError(f"The audit has no rule for {op}")
