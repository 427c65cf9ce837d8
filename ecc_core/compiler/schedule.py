"""Orders a block's instructions, and shares its products among the multipliers.

The gateware interlocks, so every order that respects the dependencies is correct. The schedule
affects only speed.
"""

import random
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

from ..isa.encoding import PRODUCT_REGISTERS, Op
from ..isa.machine import Machine
from .graph import Block, Node
from .timing import Clock

_TRIES_PER_PRODUCT = 40
_REACH = 8  # how far one try moves an instruction
_HEAT = 0.4  # how much slower an early try may be, as a share of one product
_STRETCH = 160  # the most instructions that are ordered together: the search is quadratic
_LOOP_EFFORT = 5  # for a block that is a loop by itself
_LONG_EFFORT = 0.1  # of one stretch's full search, for all of a longer block
_MOST_WAITING = PRODUCT_REGISTERS * 3 // 4  # products in one bank; variables need the rest

_Timing = Callable[[list[Node], Machine], Any]


def schedule(block: Block, machine: Machine) -> list[Node]:
    """Returns a block's instructions in a fast order."""
    return order_nodes(block.nodes, machine, block, Clock)


def order_nodes(nodes: list[Node], machine: Machine, block: Block, timing: _Timing) -> list[Node]:
    """Orders some of a block's instructions, by a `Clock` or its like. Many go in pieces."""
    is_loop = block.last is not None and block.last.target is block
    if len(nodes) <= _STRETCH:
        return _search(nodes, machine, timing, _LOOP_EFFORT if is_loop else 1)
    order = _by_demand(nodes)
    stretches = (order[start : start + _STRETCH] for start in range(0, len(order), _STRETCH))
    effort = _LONG_EFFORT * _STRETCH / len(nodes)
    return [node for part in stretches for node in _search(part, machine, timing, effort)]


def _by_demand(nodes: list[Node]) -> list[Node]:
    """Returns a valid order in which each value is made shortly before its first use."""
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


def _search(nodes: list[Node], machine: Machine, timing: _Timing, effort: float) -> list[Node]:
    """Returns an order from list scheduling by critical path, improved by seeded annealing."""
    clock, number = timing(nodes, machine), {node: index for index, node in enumerate(nodes)}
    earlier = [{number[n] for n in node.predecessors if n in number} for node in nodes]
    later: list[set[int]] = [set() for _ in nodes]
    for index, others in enumerate(earlier):
        for other in others:
            later[other].add(index)
    order = _by_critical_path(nodes, machine, clock, earlier, later)
    cost, multipliers = clock.run(order)
    products = sum(node.op is Op.MULTIPLY for node in nodes)
    floor = products * machine.timing.interval / clock.units
    rng = random.Random(0)
    best, tries = (cost, order, multipliers), int(effort * _TRIES_PER_PRODUCT * products)
    for left in range(tries * (products > 2), 0, -1):
        if cost <= floor:
            break
        trial = order
        for _ in range(1 + (rng.random() < 0.3)):
            place, reach = int(rng.random() * len(order)), 1 + int(rng.random() * _REACH)
            if rng.random() < 0.5:
                trial = _moved_on(trial, place, reach, later)
            else:
                trial = _moved_on(trial[::-1], place, reach, earlier)[::-1]
        leeway = _HEAT * machine.timing.interval * rng.random() * left / tries
        if trial != order and (result := clock.run(trial))[0] <= cost + leeway:
            order, (cost, multipliers) = trial, result
            if cost < best[0]:
                best = cost, order, multipliers
    chosen = {nodes[index]: best[2][index] for index in best[1]}
    if _waiting(chosen) > _MOST_WAITING:
        chosen = min(chosen, _frugal(nodes, machine), key=_waiting)
    for node, multiplier in chosen.items():
        node.multiplier = multiplier
    return list(chosen)


def _moved_on(order: list[int], place: int, reach: int, followers: list[set[int]]) -> list[int]:
    """Returns `order` with one instruction, and its dependants, up to `reach` places later."""
    moved, passed, pushed = [order[place]], [], set(followers[order[place]])
    for index in order[place + 1 : place + 1 + reach]:
        if index in pushed:
            moved.append(index)
            pushed |= followers[index]
        else:
            passed.append(index)
    return order[:place] + passed + moved + order[place + 1 + reach :]


def _by_critical_path(
    nodes: list[Node],
    machine: Machine,
    clock: Clock,
    earlier: list[set[int]],
    later: list[set[int]],
) -> list[int]:
    """Returns a list schedule that prefers early starts and long paths to the block's end."""
    is_product = [node.op is Op.MULTIPLY for node in nodes]

    @cache
    def way(index: int) -> float:
        own = clock.hop if is_product[index] else clock.occupancy[index]
        return own + max(map(way, later[index]), default=0)

    leads = [way(index) / 2 for index in reversed(range(len(nodes)))][::-1]
    blockers, ready = [len(others) for others in earlier], [0.0] * len(nodes)
    candidates = [index for index, count in enumerate(blockers) if count == 0]
    free, order, now = [0.0] * clock.units, [], 0.0
    while candidates:
        soonest = min(free)
        index = min(
            candidates, key=lambda i: max(now, ready[i], soonest * is_product[i]) - leads[i]
        )
        candidates.remove(index)
        order.append(index)
        now = result = max(now, ready[index])
        if is_product[index]:
            start = max(now, soonest)
            free[free.index(soonest)], result = start + machine.timing.interval, start + clock.hop
        now += clock.occupancy[index]
        for successor in sorted(later[index]):
            ready[successor] = max(ready[successor], result)
            blockers[successor] -= 1
            if blockers[successor] == 0:
                candidates.append(successor)
    return order


def _frugal(nodes: list[Node], machine: Machine) -> dict[Node, int | None]:
    """Returns a slower order that needs few registers, with each instruction's multiplier."""
    chosen = {node: node.multiplier for node in _by_demand(nodes)}
    free = [node for node in chosen if node.op is Op.MULTIPLY and node.multiplier is None]
    return chosen | {node: turn % machine.multipliers for turn, node in enumerate(free)}


def _waiting(order: dict[Node, int | None]) -> int:
    """Returns the most products that are live in one multiplier's bank at a time."""
    last_use = {operand: node for node in order for operand in node.operands}
    banks, most = Counter(), 0
    for node, multiplier in order.items():
        banks.subtract(order[x] for x in set(node.operands) if x in order and last_use[x] is node)
        if multiplier is not None:
            banks[multiplier] += 1
            most = max(most, banks[multiplier])
    return most
