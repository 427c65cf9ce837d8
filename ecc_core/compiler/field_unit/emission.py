"""Writes the kernels, with the waits that make them right on every path through the program."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fpmm.multipliers.solinas.array import GAP
from fpmm.multipliers.solinas.plan import Plan

from ...isa.encoding import REGISTERS, Index, Op, Test, encode
from ...isa.kernels import MAX_WAIT, QUEUE_WORDS, Gate, encode_kernel_word, product_hop
from ..graph import Block, Node, Summand
from ..paths import Paths
from .timeline import Timeline

_Word = tuple[int, dict[str, Any]]  # a cycle, and the word's fields
_PAGES, _NOWHERE = range(-1, 0), range(0)
_READ_AHEAD = 4  # a block ends this long before the multiplier is free, for the next one's reads


class _Ready(dict[int, int]):
    """The cycle from which each register may be read. A key is a range, to cover whole tables."""

    def __getitem__(self, registers: Any) -> int:
        return max((self.get(number, 0) for number in registers), default=0)

    def __setitem__(self, registers: Any, cycle: int) -> None:
        self.update(dict.fromkeys(registers, cycle))


@dataclass
class _Backlog:
    """What earlier kernels have under way at a block's start, in cycles from then."""

    free: int = 0
    ready: dict[int, int] = field(default_factory=dict)

    def join(self, other: "_Backlog") -> "_Backlog":
        later = {number: max(t, self.ready.get(number, 0)) for number, t in other.ready.items()}
        return _Backlog(max(self.free, other.free), self.ready | later)


@dataclass
class _Kernel:
    start: int
    words: list[_Word] = field(default_factory=list)
    end: int = 0
    test: Test = Test.ALWAYS


class Kernels:
    """The field unit's ROM.

    Attributes
    ----------
    words : list of int
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.words: list[int] = []
        self._addresses: dict[tuple[int, ...], int] = {}

    def emit(
        self, paths: Paths, orders: Mapping[Block, list[Node]]
    ) -> dict[Block, list[Node | int]]:
        """Returns each block's code for the sequencer, in which RUNs stand for the operations."""
        backlogs = {block: _Backlog() for block in orders}
        following: dict[Block, set[Block]] = {block: set() for block in orders}
        for (_, block), places in paths.successors.items():
            following[block].update(later for _, later in places)
        layouts, stale = {}, set(orders)
        busy = {block for block, order in orders.items() if any(node.sums for node in order)}
        while stale:
            for block in (block for block in orders if block in stale):
                stale.remove(block)
                loops = [orders[loop] for loop in _loops_after(block, following, busy)]
                layouts[block], left = self._lay_out(orders[block], backlogs[block], loops)
                for later in following[block]:
                    if (joined := backlogs[later].join(left)) != backlogs[later]:
                        backlogs[later] = joined
                        stale.add(later)
        return {
            block: [
                self._run(item) if isinstance(item, _Kernel) else item for item in layouts[block]
            ]
            for block in orders
        }

    def zeroing(self, registers: Iterable[int]) -> list[int]:
        """Returns the code that zeroes those of the registers that are this unit's, if any are.

        It also flushes the unit, and may follow any kernel.
        """
        if not (targets := sorted(number for number in registers if number >= REGISTERS)):
            return []
        line = Timeline(self._plan, _Ready())
        line.now = product_hop(self._plan)
        kernel = _Kernel(0)
        for turn in range(max(QUEUE_WORDS, len(targets))):
            word = {"first": 1, "write": 1, "target": targets[turn % len(targets)] - REGISTERS}
            kernel.words.append((line.add([], _NOWHERE), word))
        start, _ = line.multiply([], [], _NOWHERE)
        kernel.words.append((start, {"first": 1, "multiply": 1, "target": targets[0] - REGISTERS}))
        kernel.end = start + product_hop(self._plan)
        return [self._run(kernel)]

    def _lay_out(
        self, order: list[Node], backlog: _Backlog, loops: Sequence[list[Node]] = ()
    ) -> tuple[list[Node | int | _Kernel], _Backlog]:
        """Groups a block's operations into kernels. Returns its code and its backlog.

        A loop is laid out for the worst backlog that reaches it. So the block ends late enough
        not to slow each pass of the `loops` that may come next.
        """
        line = Timeline(self._plan, _Ready(backlog.ready), backlog.free)
        code: list[Node | int | _Kernel] = []
        kernel: _Kernel | None = None  # the last one since the unit was idle
        for node in order:
            if node.sums:
                words, test = _place(line, node), node.fields.get("test", Test.ALWAYS)
                if kernel is None:
                    code.append(kernel := _Kernel(0))
                elif code[-1] is not kernel or len({test, kernel.test} - {Test.ALWAYS}) > 1:
                    kernel.end = words[0][0]
                    code.append(kernel := _Kernel(kernel.end))
                kernel.words += words
                kernel.end = line.now
                kernel.test = kernel.test if test is Test.ALWAYS else test
            if node.op is Op.IMPORT:
                assert node.a is not None
                code.append(encode(Op.IMPORT, a=node.a.number, immediate=node.number - REGISTERS))
            elif node.op is Op.EXPORT or not node.sums:
                code.append(node)
            if node.op in (Op.IMPORT, Op.EXPORT):  # these wait until the unit is idle
                line, kernel = Timeline(self._plan, _Ready()), None
        if kernel is None:
            return code, _left(line, 0)
        end = max(line.now, line.free - _READ_AHEAD)
        kernel.end = end + end % 2
        for loop in loops:
            own = self._lay_out(loop, _Backlog())[1]
            while self._cycles(loop, own.join(_left(line, kernel.end))) > self._cycles(loop, own):
                kernel.end += 2
        return code, _left(line, kernel.end)

    def _cycles(self, order: list[Node], backlog: _Backlog) -> int:
        """Returns the cycles of a block's kernels."""
        code, _ = self._lay_out(order, backlog)
        return sum(item.end - item.start for item in code if isinstance(item, _Kernel))

    def _run(self, kernel: _Kernel) -> int:
        """Adds a kernel to the ROM, unless it is there already, and returns its RUN."""
        fields = list(_with_waits(kernel))
        fields[-1] |= {"last": 1}
        words = tuple(encode_kernel_word(**each) for each in fields)
        if words not in self._addresses:
            self._addresses[words] = len(self.words)
            self.words += words
        return encode(Op.RUN, immediate=self._addresses[words], test=kernel.test)


def _left(line: Timeline, end: int) -> _Backlog:
    """Returns what is still under way if a block ends in that cycle."""
    ready = {number: cycle - end for number, cycle in line.ready.items() if cycle > end}
    return _Backlog(max(0, line.free - end), ready)


def _loops_after(
    block: Block, following: Mapping[Block, set[Block]], busy: set[Block]
) -> list[Block]:
    """Returns the loops of one `busy` block that can follow `block` with no `busy` one between."""
    seen, pending = {block}, [block]
    while pending:
        new = following[pending.pop()] - seen
        seen |= new
        pending += new - busy
    return [later for later in seen & busy - {block} if later in following[later]]


def _with_waits(kernel: _Kernel) -> Iterator[dict[str, Any]]:
    """Yields the kernel's words with their waits, and empty words where those are too long."""
    words = kernel.words
    if words[0][0] > kernel.start:
        words = [(kernel.start, {}), *words]
    following = [cycle for cycle, _ in words[1:]] + [kernel.end]
    for (start, fields), end in zip(words, following, strict=True):
        for cycle in range(start, end, MAX_WAIT + 1):
            yield (fields if cycle == start else {}) | {"wait": min(MAX_WAIT, end - cycle - 1)}


def _registers(value: Node) -> range:
    """Returns the registers that a value may be in. All the pages count as one."""
    if value.assignment and value.assignment.paged:
        return _PAGES
    return range(value.number, value.number + (value.assignment.size if value.assignment else 1))


def _number(value: Node) -> int:
    return value.number - (0 if _registers(value) is _PAGES else REGISTERS)


def _place(line: Timeline, node: Node) -> list[_Word]:
    """Places an operation on the timeline, and returns its words."""
    sums = [sorted(each, key=lambda s: line.ready[_registers(s.source)]) for each in node.sums]
    first, second = ([_registers(s.source) for s in each] for each in [*sums, []][:2])
    if node.op is Op.EXPORT:
        return _reads(sums[0], line.add(first, _NOWHERE), {})
    ending: dict[str, Any] = {"target": _number(node)}
    if node.op is Op.MULTIPLY:
        start, swaps = line.multiply(first, second, _registers(node))
        b, *others = sums[::-1] if swaps else sums
        words = _reads(b, start, ending | {"multiply": 1})
        return words + [word for a in others for word in _reads(a, start + GAP, {})]
    ending |= {
        "write": 1,
        "index": node.fields.get("index", Index.NONE),
        "index_target": node.fields.get("index_d", 0),
        "paged": node.fields.get("paged", 0),
    }
    return _reads(sums[0], line.add(first, _registers(node)), ending)


def _reads(summands: list[Summand], last: int, ending: dict[str, Any]) -> list[_Word]:
    """Returns the words of a sum that ends in the cycle `last`, with `ending` in the last word."""
    words = [
        {"source": _number(source), "gate": gate, "double": abs(factor) == 2, "negate": factor < 0}
        for source, factor, gate in summands
    ] or [{"gate": Gate.NEVER}]
    words[0] |= {"first": 1}
    words[-1] |= ending
    return list(enumerate(words, start=last + 1 - len(words)))
