"""The hash engine's queue, with pushes and pops in every phase to each other."""

import random
from collections import deque
from contextlib import closing

from ecc_soc.gateware.erasing_queue import ErasingQueue
from fpmm.cells import PORTABLE
from fpmm.sim import simulate

DEPTH = 4


def test_entries_leave_in_order_and_leave_nothing_behind():
    rng, expected, pause = random.Random(0), deque(), 0
    with closing(simulate(lambda: ErasingQueue(width=8, depth=DEPTH, ram=PORTABLE.ram))) as queue:
        queue.step(4 * DEPTH + 4, o__ready=1)
        for cycle in range(20_000):
            if cycle % 200 == 0:
                pushing, popping = rng.random(), rng.random()
            push = not pause and not queue.get("full") and rng.random() < pushing
            pop, entry = rng.random() < popping, rng.randrange(1, 256)
            if pop and queue.get("o__valid"):
                assert queue.get("o__payload") == expected.popleft()
            expected += [entry] * push
            pause = 2 if push else max(pause - 1, 0)
            queue.step(push=push, entry=entry, o__ready=pop)
            assert queue.get("room") == DEPTH - len(expected)
        queue.step(4 * DEPTH + 4, push=0, o__ready=1)
        assert not any(map(queue.state["ram cells"].read, range(DEPTH)))
