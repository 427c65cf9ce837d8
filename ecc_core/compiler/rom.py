"""The ROM's layout: the entries, the program's blocks, and the endings that all commands share."""

from collections.abc import Iterable, Mapping, Sequence

from ..abi import Outcome
from ..isa.encoding import (
    ABORT_ENTRY,
    FAILURE_ENTRY,
    FLAGS,
    MAX_INSTRUCTIONS,
    POOL_SLOT,
    REFUSE_ENTRY,
    RESET_ENTRY,
    SUCCESS_ENTRY,
    Constant,
    Op,
    Size,
    encode,
)
from ..isa.machine import Machine, Microcode
from .erasure import clear, erasure
from .errors import CompileError
from .graph import Block, Node
from .interface import Slots
from .residence import SWAP, Resident

_Code = list[Node | int]


def check_length(length: int) -> None:
    """Refuses a program of more instructions than a ROM holds."""
    if length > MAX_INSTRUCTIONS:
        raise CompileError(
            f"A core must have at most {MAX_INSTRUCTIONS} instructions, not {length}"
        )


class Rom:
    """Lays out the ROM. `unguarded` lists the registers of users' kept variables."""

    def __init__(self, last_command: int, unguarded: list[int]) -> None:
        self._code: _Code = [0] * (REFUSE_ENTRY + last_command + 1)
        self.labels = ["entry"] * len(self._code)
        self._unguarded = unguarded
        self._addresses: dict[Block, int] = {}
        self._entries: dict[int, int] = {}
        self._extensions = [encode(Op.EXTEND, d=number) for number in unguarded]
        self._resuming: dict[Block, tuple[Resident, int]] = {}
        self._loading: dict[Block, Resident] = {}

    def add_resident(
        self,
        resident: Resident,
        residents: Sequence[Resident],
        users: Iterable[Block],
        load: Iterable[Block],
    ) -> None:
        """Appends the routine that puts a resident in use, which the blocks `users` will call.

        `load` is the blocks of the resident's loading command.
        """
        address = len(self._code)
        self._add("change of curve", resident.resumption(address, residents, self._extensions))
        self._resuming |= dict.fromkeys(users, (resident, encode(Op.CALL, immediate=address)))
        self._loading |= dict.fromkeys(load, resident)

    def add_block(self, block: Block, body: _Code) -> None:
        """Appends a block's scheduled `body`, and then the instruction that ends the block."""
        self._addresses[block] = len(self._code)
        if block in self._resuming:
            resident, call = self._resuming[block]
            self._add(block.label, resident.unless_in_use(len(self._code), call))
        if block.last and block.last.takes_size:
            body += self._extensions
            if block in self._loading:
                body += self._loading[block].unless_in_use(len(self._code) + len(body), SWAP)
        self._add(block.label, [*body, block.last] if block.last else body)

    def add_endings(
        self,
        machine: Machine,
        microcode: Microcode,
        slots: Slots,
        working: set[int],
        zero: int,
        *,
        halves: bool,
        inverts: bool,
        field_erasure: list[int],
        field_reset: list[int],
    ) -> None:
        """Appends the code that follows a reset, an abort, an error and a success.

        On a core with two widths, a reset and an abort first erase at the narrow width, and then go
        on as an error does. `field_erasure` and `field_reset` are the field unit's part in these.
        """

        def erase() -> list[int]:
            drain = [encode(Op.ADD, d=zero, constant=Constant.INVERSE)] * inverts
            start = len(self._code) + len(drain)
            return drain + erasure(machine, working, zero, microcode.is_wide, start, field_erasure)

        pool = [POOL_SLOT] if microcode.uses_entropy else []
        forget = [encode(Op.FLAG, immediate=(1 << FLAGS) - 1), *clear(pool)]
        call = []
        if machine.has_two_widths:
            call = [encode(Op.CALL, immediate=len(self._code))]
            self._add("erasure", [*erase(), encode(Op.RETURN)])
            forget += [encode(Op.SIZE, immediate=Size.NARROW.value), *call]
        restore = [encode(Op.SIZE, immediate=Size.WHOLE.value)] if halves or call else []
        unset = [encode(Op.ADD, d=number) for number in self._unguarded]
        for entry, part in {
            RESET_ENTRY: [*unset, *field_reset, *forget, encode(Op.HALT, immediate=Outcome.NONE)],
            ABORT_ENTRY: [*forget, encode(Op.HALT, immediate=Outcome.ABORTED)],
            REFUSE_ENTRY: [encode(Op.HALT, immediate=Outcome.UNKNOWN_COMMAND)],
            FAILURE_ENTRY: [*restore, *clear(slots.outputs)],  # and on into a success's ending
        }.items():
            self._entries[entry] = len(self._code)
            self._add("erasure", part)
        self._entries[SUCCESS_ENTRY] = len(self._code)
        self._add("erasure", [*(call or erase()), *clear(slots.secrets), encode(Op.END)])

    def finish(self, starts: Mapping[int, Block]) -> tuple[int, ...]:
        """Returns the ROM's words, with an entry point for each command in `starts`."""
        check_length(len(self._code))
        entries = self._entries | {REFUSE_ENTRY + c: self._addresses[b] for c, b in starts.items()}
        for entry in range(max(entries) + 1):
            self._code[entry] = encode(Op.JUMP, immediate=entries.get(entry, entries[REFUSE_ENTRY]))
        return tuple(self._encode(word) if isinstance(word, Node) else word for word in self._code)

    def _add(self, label: str, code: Iterable[Node | int]) -> None:
        self._code += code
        self.labels += [label] * (len(self._code) - len(self.labels))

    def _encode(self, node: Node) -> int:
        fields = dict(node.fields)
        for name, value in (("d", node), ("a", node.a), ("b", node.b)):
            if value is not None:
                fields[name] = value.number
        if node.target is not None:
            fields["immediate"] = self._addresses[node.target]
        assert node.op is not None
        return encode(node.op, **fields)
