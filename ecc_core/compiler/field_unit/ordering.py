"""Orders a block for the field unit, and fits the sequencer's own instructions in between."""

from collections import defaultdict

from ...isa.encoding import Op
from ...isa.kernels import product_hop
from ...isa.machine import Machine
from ..graph import Block, Node
from ..schedule import order_nodes
from .timeline import Timeline

_EXCHANGE_CYCLES = 24  # roughly, for an IMPORT or an EXPORT once the unit is idle


def schedule(block: Block, machine: Machine) -> list[Node]:
    """Returns a block's instructions in a fast order.

    An instruction of the sequencer's own comes as late as it can. So kernels are long, and the
    sequencer works while the kernel before runs.
    """
    operations = [node for node in block.nodes if _is_operation(node)]
    for node in operations:
        node.after += [each for each in _awaited(node) if each not in node.predecessors]
    order: dict[Node, None] = {}
    for node in (*order_nodes(operations, machine, block, FieldClock), *block.nodes):
        pending = [node]
        while pending:
            missing = [each for each in pending[-1].predecessors if each not in order]
            if missing:
                pending += sorted(missing, key=lambda each: -each.position)
            else:
                order.setdefault(pending.pop())
    return list(order)


def _is_operation(node: Node) -> bool:
    return bool(node.sums) or node.op is Op.IMPORT


def _awaited(node: Node) -> list[Node]:
    """Returns the operations that must precede a node, directly or by the sequencer's own."""
    found, pending, seen = [], [node], set()
    while pending:
        for earlier in pending.pop().predecessors:
            if earlier not in seen:
                seen.add(earlier)
                (found if _is_operation(earlier) else pending).append(earlier)
    return found


class FieldClock:
    """The `Clock` of the field unit's operations."""

    def __init__(self, nodes: list[Node], machine: Machine) -> None:
        assert machine.field is not None
        self._plan = machine.field
        self.units, self.hop = 1, product_hop(self._plan)
        self.occupancy = [1 + len(node.operands) for node in nodes]
        self._banks = [node.multiplier for node in nodes]
        keys: dict[object, int] = defaultdict(lambda: len(keys))

        def key(node: Node) -> int:
            return keys[node.assignment or node]

        self._operations = [
            (
                node.op,
                key(node),
                *[[key(s.source) for s in each] for each in (*node.sums, [], [])][:2],
            )
            for node in nodes
        ]
        self._keys = len(keys)
        old = {source.assignment for node in nodes for source in node.operands if not source.op}
        self._carries = any(node.assignment in old for node in nodes)

    def run(self, order: list[int]) -> tuple[float, list[int | None]]:
        """Returns the cycles of a pass, and each result's bank.

        A block that reads what it writes is timed as a loop.
        """
        line, before = Timeline(self._plan, [0] * self._keys), 0
        for _ in range(1 + self._carries):
            before = max(line.now, line.free)
            for number in order:
                op, target, first, second = self._operations[number]
                if op is Op.MULTIPLY:
                    line.multiply(first, second, target)
                    continue
                line.add(first, target)
                if op in (Op.IMPORT, Op.EXPORT):
                    line.now = max(line.ready) + _EXCHANGE_CYCLES
        end = max(line.now, line.free) if self._carries else max(line.ready, default=0)
        return end - before, self._banks
