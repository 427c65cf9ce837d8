"""Finds which variables need registers at the same time."""

from collections import defaultdict

from .graph import Block, Home
from .paths import Paths, Place

Occupancy = dict[Block, list[set[Home]]]
"""For each block that a command can reach, the homes in use there, once for each way there."""


def find_occupancy(paths: Paths) -> Occupancy:
    """The homes in use in each block. One is in use from a write to the last read of it."""
    reads, writes = {}, {}
    for block in {block for _, block in paths.successors}:
        writes[block] = {node.home for node in block.nodes if node.home}
        early, late = (
            {old.home for node in nodes if node for old in node.operands if old.op is None}
            for nodes in (block.nodes, [block.last])
        )
        reads[block] = early | (late - writes[block])

    live: dict[Place, set[Home]] = defaultdict(set)  # on leaving
    size = -1
    while size != (size := sum(map(len, live.values()))):
        for place, following in reversed(paths.successors.items()):
            for later in following:
                replaced = {home for home in writes[later[1]] if not home.partial}
                live[place] |= reads[later[1]] | (live[later] - replaced)

    # No write ends the life of a table, so it counts only from the first.
    def begun(block: Block, before: frozenset[Home]) -> frozenset[Home]:
        return before.union(home for home in writes[block] if home.partial)

    occupied = defaultdict(list)
    for place, started in paths.solve(frozenset(), begun, frozenset.union).items():
        block = place[1]
        waiting = {home for home in live[place] if not home.partial or home in started}
        occupied[block].append(reads[block] | writes[block] | waiting)
    return dict(occupied)
