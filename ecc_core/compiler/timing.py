"""An estimate of the cycles that a block's instructions take, in a given order."""

from ..isa.encoding import SUMS, Index, Op, Test
from ..isa.machine import Machine
from ..isa.pipeline import (
    ADDER_CYCLES,
    FETCH_CYCLES,
    JUMP_CYCLES,
    OPERAND_CYCLES,
    PICK_CYCLES,
    STALL_CYCLES,
)
from .graph import Assignment, Node

_PLAIN, _PRODUCT, _SUM, _AFTER_SUMS, _BIT, _AFTER_BITS = range(6)


class Clock:
    """A timing model of the core's interlock. Instructions are given by their indices.

    Attributes
    ----------
    units : int
        The multipliers.
    hop : float
        From a product's start until an instruction that uses it can issue.
    occupancy : list of int
        The cycles from each instruction's issue to the next, if nothing stalls.
    """

    def __init__(self, nodes: list[Node], machine: Machine) -> None:
        self._machine = machine
        self.units, words = machine.multipliers, machine.tuned_words
        self.hop = OPERAND_CYCLES + machine.timing.port_latency - words + STALL_CYCLES
        self.occupancy = [
            max(words, ADDER_CYCLES)
            if node.op in SUMS
            else max(FETCH_CYCLES, words * (node.op in (Op.MULTIPLY, Op.INVERT)))
            for node in nodes
        ]
        self._sums_whole = words + ADDER_CYCLES + STALL_CYCLES
        self._kinds = list(map(_kind, nodes))
        self._pinned = [node.multiplier for node in nodes]
        products = {node: n for n, node in enumerate(nodes) if node.op is Op.MULTIPLY}
        carried: dict[Assignment | None, int] = {
            node.assignment: n for node, n in products.items() if node.assignment
        }
        self._carries = bool(carried)
        # The products that each waits for, which may be those of the round before.
        sources = (
            [products.get(old) if old.op else carried.get(old.assignment) for old in node.operands]
            for node in nodes
        )
        self._awaited = [[n for n in numbers if n is not None] for numbers in sources]

    def run(self, order: list[int]) -> tuple[float, list[int | None]]:
        """Returns the cycles of a pass through the block, and each product's multiplier.

        The block is timed as a loop, so a product that goes straight to a variable may still be
        under way in the next pass.
        """
        machine, kinds, occupancy, awaited = (
            self._machine,
            self._kinds,
            self.occupancy,
            self._awaited,
        )
        interval, hop, capacity = machine.timing.interval, self.hop, machine.capacity
        chosen, ready = list(self._pinned), [0.0] * len(kinds)
        free = [0.0] * machine.multipliers
        finishes = [[0.0] * capacity for _ in free]
        now = sums = bits = cost = 0.0
        for _ in range(1 + self._carries):
            before = [now, *free]
            for number in order:
                for source in awaited[number]:
                    if ready[source] > now:
                        now = ready[source]
                kind = kinds[number]
                if kind == _PRODUCT:
                    if (unit := chosen[number]) is None:
                        unit = chosen[number] = free.index(min(free))
                    now = max(now, finishes[unit][-capacity])
                    start = max(now, free[unit])
                    free[unit], ready[number] = start + interval, start + hop
                    finishes[unit].append(start + hop + machine.tuned_words)
                elif kind != _PLAIN:
                    if kind != _SUM:
                        now = max(now, bits if kind == _AFTER_BITS else sums)
                    if kind == _BIT:
                        bits = now + OPERAND_CYCLES + PICK_CYCLES + 1 + STALL_CYCLES
                    else:
                        sums = now + self._sums_whole
                now += occupancy[number]
            now += JUMP_CYCLES
            cost = max(late - early for late, early in zip([now, *free], before, strict=True))
        return cost, chosen


def _kind(node: Node) -> int:
    test = node.fields.get("test")
    if node.op is Op.MULTIPLY:
        return _PRODUCT
    if node.op is Op.BIT:
        return _BIT
    if test in (Test.NEGATIVE, Test.ZERO):
        return _AFTER_SUMS
    if test in (Test.BIT, Test.DIGIT_POSITIVE) or node.fields.get("index") is Index.DIGIT:
        return _AFTER_BITS
    return _SUM if node.op in SUMS else _PLAIN
