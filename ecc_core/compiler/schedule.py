"""Orders a block's instructions, and shares its products among the multipliers.

The gateware interlocks, so every order that respects the graph is right. This only makes it fast.
"""

import random

from ..isa import Op
from ..machine import Machine
from ..pipeline import ADDER_CYCLES, FETCH_CYCLES, OPERAND_CYCLES, STALL_CYCLES
from .graph import Node

_TRIES_PER_PRODUCT = 25
_STRETCH = 160  # the most instructions that are ordered together: the search is quadratic
_STREAMED = (Op.ADD, Op.COMPARE, Op.SELECT, Op.MOVE)


def schedule(nodes: list[Node], machine: Machine) -> list[Node]:
    """The block's order. A long one is cut into stretches, which share the effort of one."""
    if len(nodes) <= _STRETCH:
        return _search(nodes, machine, 1)
    order = _by_demand(nodes)
    stretches = (order[start : start + _STRETCH] for start in range(0, len(order), _STRETCH))
    return [node for part in stretches for node in _search(part, machine, _STRETCH / len(nodes))]


def _by_demand(nodes: list[Node]) -> list[Node]:
    """A right order in which each value is made shortly before its first use."""
    used = {operand for node in nodes for operand in node.operands}
    done: dict[Node, None] = {}
    pending = [node for node in reversed(nodes) if node not in used]
    while pending:
        missing = [node for node in pending[-1].predecessors if node not in done]
        if missing:
            pending += sorted(missing, key=lambda node: -node.position)
        else:
            done[pending.pop()] = None
    return list(done)


def _search(nodes: list[Node], machine: Machine, effort: float) -> list[Node]:
    """List scheduling by critical path, then a seeded search over the priorities."""
    scheduler = _Scheduler(nodes, machine)
    urgency = [length / 2 for length in scheduler.path_lengths()]
    cost, best = scheduler.run(urgency)
    products = [number for number, node in enumerate(nodes) if node.op is Op.MULTIPLY]
    rng = random.Random(0)
    for _ in range(int(effort * _TRIES_PER_PRODUCT * len(products))):
        trial = list(urgency)
        for _ in range(1 + int(3 * rng.random())):
            pool = products if rng.random() < 0.6 else range(len(nodes))
            change = (2 * rng.random() - 1) * machine.timing.interval
            trial[pool[int(rng.random() * len(pool))]] += change
        trial_cost, order = scheduler.run(trial)
        if trial_cost <= cost:
            cost, best, urgency = trial_cost, order, trial
    for number, multiplier in best:
        nodes[number].multiplier = multiplier
    return [nodes[number] for number, _ in best]


class _Scheduler:
    def __init__(self, nodes: list[Node], machine: Machine) -> None:
        self._nodes = nodes
        self._machine = machine
        words = machine.tuned_words
        number = {node: index for index, node in enumerate(nodes)}
        self._blockers = [0] * len(nodes)
        self._successors: list[list[tuple[int, bool]]] = [[] for _ in nodes]
        for index, node in enumerate(nodes):
            for earlier in node.predecessors:
                if earlier in number:  # and not in an earlier stretch
                    self._blockers[index] += 1
                    self._successors[number[earlier]].append((index, earlier in node.operands))
        self._is_product = [node.op is Op.MULTIPLY for node in nodes]
        self._occupancy = [
            max(words, ADDER_CYCLES)
            if node.op in _STREAMED
            else max(FETCH_CYCLES, words * (node.op is Op.MULTIPLY))
            for node in nodes
        ]
        self._hop = OPERAND_CYCLES + machine.timing.port_latency - words + STALL_CYCLES

    def path_lengths(self) -> list[float]:
        """The cycles from each instruction to the block's end, given multipliers without limit."""
        lengths: dict[int, float] = {}

        def length(index: int) -> float:
            if index not in lengths:
                own = self._hop if self._is_product[index] else self._occupancy[index]
                later = (length(successor) for successor, _ in self._successors[index])
                lengths[index] = own + max(later, default=0)
            return lengths[index]

        return [length(index) for index in reversed(range(len(self._nodes)))][::-1]

    def run(self, urgency: list[float]) -> tuple[float, list[tuple[int, int | None]]]:
        """The cycles that the block takes, and its order as (instruction, multiplier)."""
        machine = self._machine
        blockers = list(self._blockers)
        ready = [0.0] * len(blockers)
        candidates = [index for index, count in enumerate(blockers) if count == 0]
        free = [0.0] * machine.multipliers
        finishes = [[0.0] * machine.capacity for _ in free]
        order: list[tuple[int, int | None]] = []
        now = end = 0.0
        while candidates:
            soonest = min(free)
            index = min(
                candidates,
                key=lambda i: max(now, ready[i], soonest * self._is_product[i]) - urgency[i],
            )
            candidates.remove(index)
            now = result = max(now, ready[index])
            multiplier = self._nodes[index].multiplier
            if self._is_product[index]:
                multiplier = free.index(soonest) if multiplier is None else multiplier
                now = max(now, finishes[multiplier][-machine.capacity])
                start = max(now, free[multiplier])
                free[multiplier] = start + machine.timing.interval
                result = start + self._hop
                finishes[multiplier].append(result + machine.tuned_words)
            now += self._occupancy[index]
            end = max(end, now, result)
            order.append((index, multiplier))
            for successor, uses_result in self._successors[index]:
                if uses_result:
                    ready[successor] = max(ready[successor], result)
                blockers[successor] -= 1
                if blockers[successor] == 0:
                    candidates.append(successor)
        return end, order
