"""Orders a block's instructions, and shares its products among the multipliers.

The gateware interlocks, so every order that respects the graph is right. This only makes it fast.
"""

import random
from collections import Counter

from ..isa import PRODUCT_REGISTERS, Op
from ..machine import Machine
from ..pipeline import ADDER_CYCLES, FETCH_CYCLES, OPERAND_CYCLES, STALL_CYCLES
from .graph import Node

_TRIES_PER_PRODUCT = 25
_STRETCH = 160  # the most instructions that are ordered together: the search is quadratic
_LONG_EFFORT = 0.1  # of one stretch's full search, for all of a longer block
_MOST_WAITING = PRODUCT_REGISTERS * 3 // 4  # products in one bank; variables need the rest
_STREAMED = (Op.ADD, Op.COMPARE, Op.SELECT, Op.MOVE)


def schedule(nodes: list[Node], machine: Machine) -> list[Node]:
    """The block's order. A long one is cut into stretches, which share a little effort."""
    if len(nodes) <= _STRETCH:
        return _search(nodes, machine, 1)
    order = _by_demand(nodes)
    stretches = (order[start : start + _STRETCH] for start in range(0, len(order), _STRETCH))
    effort = _LONG_EFFORT * _STRETCH / len(nodes)
    return [node for part in stretches for node in _search(part, machine, effort)]


def _by_demand(nodes: list[Node]) -> list[Node]:
    """A right order in which each value is made shortly before its first use."""
    used = {operand for node in nodes for operand in node.operands}
    depth: dict[Node, int] = {}

    def deepest(node: Node) -> tuple[int, int]:
        return depth[node], -node.position

    for node in nodes:  # a write's place after a later read is no matter here
        depth[node] = 1 + max((depth.get(earlier, 0) for earlier in node.predecessors), default=0)
    done: dict[Node, None] = {}
    pending = [node for node in reversed(nodes) if node not in used]
    while pending:
        missing = [node for node in pending[-1].predecessors if node in depth and node not in done]
        if missing:
            pending += sorted(missing, key=deepest)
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
    chosen = {nodes[number]: multiplier for number, multiplier in best}
    if _waiting(chosen) > _MOST_WAITING:
        chosen = min(chosen, _frugal(nodes, machine), key=_waiting)
    for node, multiplier in chosen.items():
        node.multiplier = multiplier
    return list(chosen)


def _frugal(nodes: list[Node], machine: Machine) -> dict[Node, int | None]:
    """A slower order that needs few registers, with each instruction's multiplier."""
    chosen = {node: node.multiplier for node in _by_demand(nodes)}
    free = [node for node in chosen if node.op is Op.MULTIPLY and node.multiplier is None]
    return chosen | {node: turn % machine.multipliers for turn, node in enumerate(free)}


def _waiting(order: dict[Node, int | None]) -> int:
    """The most products that wait in one multiplier's bank at a time."""
    last_use = {operand: node for node in order for operand in node.operands}
    banks, most = Counter(), 0
    for node, multiplier in order.items():
        banks.subtract(order[x] for x in set(node.operands) if x in order and last_use[x] is node)
        if multiplier is not None:
            banks[multiplier] += 1
            most = max(most, banks[multiplier])
    return most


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
