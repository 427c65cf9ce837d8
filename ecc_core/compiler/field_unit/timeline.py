"""The field unit's exact timing, by which operations are both ordered and laid out."""

from collections.abc import Sequence
from typing import Any

from fpmm.multipliers.solinas.array import GAP
from fpmm.multipliers.solinas.plan import Plan

from ...isa.kernels import forwarding, product_hop, sum_hop, sum_parity


class Timeline:
    """Places operations one after the other, each as early as it can go.

    A sum is a sequence of keys, one for each register that it reads.

    Attributes
    ----------
    now : int
        The first cycle in which the read port is free.
    free : int
        The first cycle in which a product may start.
    ready : mapping of key to int
        The first cycle in which each register may be read.
    """

    def __init__(self, plan: Plan, ready: Any, free: int = 0) -> None:
        self._interval, self._parity = plan.interval, sum_parity(plan)
        self._sum_hop, self._product_hop = sum_hop(plan), product_hop(plan) - forwarding(plan)
        self._forwarding = forwarding(plan)
        self.now, self.free, self.ready = 0, free, ready

    def add(self, sources: Sequence[Any], target: Any) -> int:
        """Places a sum, and returns the cycle of its last read."""
        overtakes = self.ready[target] + self._forwarding - self._sum_hop
        last = max(self.now + len(sources) - 1, self.now, self._soonest(sources), overtakes + 1)
        last += (last + self._parity) % 2
        self.now, self.ready[target] = last + 1, last + self._sum_hop
        return last

    def multiply(self, b: Sequence[Any], a: Sequence[Any], target: Any) -> tuple[int, bool]:
        """Places a product, which is a square if `a` is empty.

        Returns the cycle of its start, and whether `a` is read first.
        """
        has_b, has_a = self._soonest(b), self._soonest(a)
        start, swaps = max(self.now + len(b) - 1, self.now, has_b, has_a - GAP), False
        if a and len(b) <= GAP:
            other = max(self.now + len(a) - 1, has_a, has_b - GAP)
            start, swaps = min((start, False), (other, True))
        start = max(start, self.free)
        start += start % 2
        self.now, self.free = start + GAP + 1, start + self._interval
        self.ready[target] = start + self._product_hop
        return start, swaps

    def _soonest(self, sources: Sequence[Any]) -> int:
        """Returns the first cycle by which all can have been read, one in each cycle."""
        ready = self.ready
        if len(sources) == 1:
            return ready[sources[0]]
        last = -1
        for cycle in sorted([ready[source] for source in sources]):
            last = cycle if cycle > last else last + 1
        return last
