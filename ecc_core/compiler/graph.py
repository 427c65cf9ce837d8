"""Straight-line code as a graph of instructions."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..isa.encoding import MAX_MULTIPLIERS, TAKING, Op, Size
from ..isa.kernels import Gate
from .errors import origin, refusal

SHARED = "several sets"
FIELD_BANK = MAX_MULTIPLIERS
"""The field unit's registers count as the bank of a multiplier with this number."""


@dataclass(eq=False)
class Assignment:
    """The register assignment of a variable or a table. The allocator fills in `number`."""

    name: str
    multiplier: int | None = None
    size: int = 1
    kept: bool = False
    public: bool = False
    owner: str | None = None
    """The built-in set that owns the registers, or `SHARED`. None for a user's set."""
    number: int | None = None
    partial: bool = False
    """A write may leave some of its old value."""
    form: "Form | None" = None
    """The form of every value in these registers, if it is declared."""
    paged: bool = False
    """The registers are a table of each page, and `number` is its place in a page."""


@dataclass(frozen=True)
class Form:
    """A representation of x as x·R^`power`, in the field whose Montgomery 1 is in `one`."""

    power: int
    one: Assignment | None = None


class Summand(NamedTuple):
    """A term of a sum in the field unit: ±1 or ±2 times a value."""

    source: "Node"
    factor: int
    gate: Gate = Gate.ALWAYS


@dataclass(eq=False)
class Node:
    """An instruction or, if it has no `op`, a register's value at the start of the block."""

    op: Op | None
    a: "Node | None" = None
    b: "Node | None" = None
    fields: dict[str, Any] = field(default_factory=dict)
    bound: float = 0
    """The result is below this many times p."""
    secret: bool = False
    revealed: bool = False
    """The program vouches that the result is no secret."""
    assignment: Assignment | None = None
    register: int | None = None
    """The register of a temporary result, which is no variable's value."""
    multiplier: int | None = None
    target: "Block | None" = None
    after: list["Node"] = field(default_factory=list)
    """Instructions that must come first, though no operand comes from them."""
    tested: "Node | None" = None
    """The instruction that computed the condition which this one tests."""
    like: list["Node"] = field(default_factory=list)
    """If given, this is the number 1 in the form of those values."""
    inverse_of: "Node | None" = None
    """If given, the result is R² divided by that value."""
    modulus: Assignment | None = None
    """If given, the result is right only while that variable is the modulus."""
    form: Form | None = None
    """The result's form, if it does not follow from the operands."""
    sums: tuple[list[Summand], ...] = ()
    """The operands of an operation of the field unit, which has these in place of `a` and `b`."""
    position: int = -1
    origin: str = field(default_factory=origin)

    @property
    def operands(self) -> list["Node"]:
        """The values that the instruction reads."""
        if self.sums:
            return [summand.source for each in self.sums for summand in each]
        return [node for node in (self.a, self.b) if node is not None]

    @property
    def number(self) -> int:
        """The register that the allocator has given the value, or 0 if it needs none."""
        return (self.assignment.number if self.assignment else self.register) or 0

    @property
    def predecessors(self) -> list["Node"]:
        """The instructions that must come before this one."""
        return [node for node in self.operands if node.op is not None] + self.after

    def resizes(self, *sizes: Size) -> bool:
        """Returns whether the instruction changes the size to one of `sizes`."""
        return self.op is Op.SIZE and Size(self.fields["immediate"]) in sizes

    @property
    def takes_size(self) -> bool:
        """Whether the instruction takes the host's size."""
        return self.resizes(*TAKING)


def ancestors(nodes: Iterable[Node], *, data_only: bool = False) -> set[Node]:
    """Returns `nodes` and every instruction that must come before one of them."""
    found, pending = set(), list(nodes)
    while pending:
        node = pending.pop()
        if node not in found:
            found.add(node)
            pending += node.operands if data_only else node.predecessors
    return found


class Block:
    """A basic block: instructions that may be reordered, and at most one that ends it.

    An instruction that changes how others work, such as a new size or modulus, ends its block.

    Attributes
    ----------
    nodes, recorded : list of Node
        The instructions that are needed, and all that were ever added, in the program's order.
    may_fail : bool
        The block has a `require`.
    spoils_bit_index : bool
        Later code must not rely on the bit index or the digit.
    checks_curve : bool
        The block ends the command unless a curve is loaded: see `borrowing.py`.
    guards : Assignment or None
        If given, the block only checks the constants of the field with this 1: see `guards.py`.
    """

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.recorded: list[Node] = []
        self.label = ""
        self.last: Node | None = None
        self.guards: Assignment | None = None
        self.may_fail = self.spoils_bit_index = self.checks_curve = False
        self._effects: list[Node] = []
        self._writer: dict[str, Node] = {}
        self._readers: dict[str, list[Node]] = {}
        self._old_readers: dict[Assignment | None, list[Node]] = defaultdict(list)
        self._saved: dict[Assignment | None, Node] = {}

    @property
    def instructions(self) -> list[Node]:
        """The block's instructions, with the one that ends the block last."""
        return [*self.nodes, self.last] if self.last else self.nodes

    def add(self, node: Node, *, reads: Iterable[str] = (), writes: Iterable[str] = ()) -> Node:
        """Appends `node`. Two instructions keep their order if one writes what the other uses."""
        reads, writes = list(reads), list(writes)
        node.a, node.b = (self._source(operand, node) for operand in (node.a, node.b))
        earlier = (self._writer.get(name) for name in reads + writes)
        node.after += [writer for writer in earlier if writer and writer.op]
        for name in writes:
            node.after += self._readers.pop(name, [])
            self._writer[name] = node
        for name in reads:
            if name not in writes:
                self._readers.setdefault(name, []).append(node)
        node.position = len(self.recorded)
        self.nodes.append(node)
        self.recorded.append(node)
        if writes:
            self._effects.append(node)
        return node

    def writer(self, name: str) -> Node | None:
        """Returns the last instruction that wrote the named state."""
        return self._writer.get(name)

    def inherit(self, name: str) -> Node:
        """Returns a placeholder for an earlier block's instruction that wrote the named state."""
        self._writer[name] = Node(None)
        return self._writer[name]

    def copy(self, value: Node) -> Node:
        """Appends an instruction that copies a value to the adder's bank."""
        copy = Node(Op.ADD, value, fields={"scale": 1}, bound=value.bound, secret=value.secret)
        return self.add(copy)

    def write_now(self, assignment: Assignment, value: Node) -> None:
        """Writes a register after each earlier `require`, and before each later one."""
        write = Node(Op.ADD, value, fields={"scale": 1}, assignment=assignment)
        if assignment not in self._saved:
            old = Node(None, assignment=assignment)
            self._saved[assignment] = self.copy(old)  # for later uses of the old value
            write.after += self._old_readers[assignment]
        self.add(write, writes=["effects"])

    def assign(self, updates: list[tuple[Assignment, Node, str]]) -> None:
        """Leaves each value in its variable's register at the block's end, and drops dead code."""
        values = []
        for assignment, value, where in updates:
            if value.op is None:
                value = self.copy(value)
                value.origin = where
            values.append((assignment, value, where))
        live = ancestors(self._effects + [value for _, value, _ in values], data_only=True)
        self.nodes = [node for node in self.nodes if node in live]
        for node in self.nodes:
            node.after = [earlier for earlier in node.after if earlier in live]
        for assignment, value, where in values:
            readers = [node for node in self._old_readers[assignment] if node in live]
            in_its_bank = (value.op is Op.MULTIPLY) == (assignment.multiplier is not None)
            too_early = value in ancestors(node for node in readers if node is not value)
            if value.assignment is not None or too_early or not in_its_bank:
                if assignment.multiplier is not None:
                    raise refusal(
                        "A variable on a multiplier must be given a product of its own, "
                        "made after the last use of its old value",
                        where,
                    )
                value = self.copy(value)
                value.origin = where
            value.assignment, value.multiplier = assignment, assignment.multiplier
            value.after += [node for node in readers if node is not value]

    def _source(self, operand: Node | None, reader: Node) -> Node | None:
        """Returns the operand, or its saved copy if its register has since been overwritten."""
        if operand is None or operand.op is not None:
            return operand
        if operand.assignment in self._saved:
            return self._saved[operand.assignment]
        if reader not in self._old_readers[operand.assignment][-1:]:
            self._old_readers[operand.assignment].append(reader)
        return operand
