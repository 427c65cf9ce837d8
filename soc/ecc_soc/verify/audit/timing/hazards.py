"""Checks the kernels' timing on every path, since the field unit has no interlock.

Each kernel is taken to follow the one before at once. The proof `field-unit` shows that it can
only be later by an even number of cycles, or else finds the unit idle, and neither adds a hazard.
A hazard would move numbers in ways that the search for secrets does not know.
"""

from collections.abc import Collection, Hashable, Mapping
from types import SimpleNamespace
from typing import NamedTuple, Protocol, TypeVar

from ecc_core.isa.encoding import Op, decode
from ecc_core.isa.kernels import Gate, forwarding, product_hop, sum_hop
from ecc_core.isa.machine import Microcode
from fpmm.multipliers.solinas.array import GAP
from fpmm.multipliers.solinas.plan import Plan
from fpmm.multipliers.solinas.sums import WEIGHT

from .kernels import Kernels


class _Place(Hashable, Protocol):
    @property
    def address(self) -> int: ...
    @property
    def entry(self) -> int: ...


Place = TypeVar("Place", bound=_Place)


class _Result(NamedTuple):
    registers: frozenset[str]
    ready: int  # the first cycle in which its registers hold it
    is_product: bool


class _Backlog(NamedTuple):
    """What the unit has under way, in cycles from the next kernel's start."""

    free: int = 0
    results: tuple[_Result, ...] = ()


def find_hazards(
    plan: Plan,
    microcode: Microcode,
    kernels: Kernels,
    paths: Mapping[Place, Collection[Place]],
    abort: Place,
) -> set[str]:
    """Describes each hazard. `paths` gives the places that can follow each, besides `abort`."""
    timing = _Timing(plan, kernels)
    seen = {(place, _Backlog()) for place in paths}
    pending = list(seen)
    while pending:
        place, backlog = pending.pop()
        i = decode(microcode.words[place.address])
        if i["op"] is Op.RUN:
            backlog = timing.run(i["immediate"], place.entry, backlog)
        elif i["op"] in (Op.IMPORT, Op.EXPORT, Op.END):
            backlog = _Backlog()
        fresh = {(following, backlog) for following in (*paths[place], abort)} - seen
        seen |= fresh
        pending += fresh
    return timing.hazards


class _Timing:
    def __init__(self, plan: Plan, kernels: Kernels) -> None:
        self._plan, self._kernels = plan, kernels
        self._known: dict[tuple[int, int, _Backlog], _Backlog] = {}
        self.hazards: set[str] = set()

    def run(self, address: int, entry: int, before: _Backlog) -> _Backlog:
        """Checks a kernel, and returns what it leaves under way."""
        if (key := (address, entry, before)) not in self._known:
            self._check_sums(self._kernels.at(address))
            self._known[key] = self._check_results(self._kernels.at(address), entry, before)
        return self._known[key]

    def _check_sums(self, words: list[SimpleNamespace]) -> None:
        for skipped in (Gate.IF, Gate.UNLESS):
            weight = None
            for word in words:
                weight = 0 if word.first else weight
                if word.gate is not Gate.NEVER or word.write or word.multiply:
                    self._check(weight is not None, word, "uses the sum of an earlier kernel")
                if weight is not None and word.gate not in (Gate.NEVER, skipped):
                    weight += 1 + word.double
                    self._check(weight <= WEIGHT, word, "has too large a sum")

    def _check_results(
        self, words: list[SimpleNamespace], entry: int, before: _Backlog
    ) -> _Backlog:
        plan, forwarded, (free, results) = self._plan, forwarding(self._plan), before
        end, product, start = words[-1].cycle + 1 + words[-1].wait, None, 0
        for word in words:
            results = tuple(result for result in results if result.ready > word.cycle)
            if word.gate is not Gate.NEVER:
                sources = self._kernels.reached(word, entry, target=False)
                # A product's second factor may be the old value of its own target.
                earlier = (r for r in results if r is not product or word.cycle > start + GAP)
                late = (r for r in earlier if r.ready - r.is_product * forwarded > word.cycle)
                has_all = all(result.registers.isdisjoint(sources) for result in late)
                self._check(has_all, word, "reads a register too soon")
            if word.multiply:
                self._check(free <= word.cycle, word, "starts a product too soon")
                self._check(word.cycle + GAP < end, word, "lacks a product's second factor")
                free = word.cycle + max(plan.interval, GAP + 1)
            for is_product in [False] * word.write + [True] * word.multiply:
                targets = frozenset(self._kernels.reached(word, entry, target=True))
                ready = word.cycle + (product_hop if is_product else sum_hop)(plan)
                for other in results:
                    in_order = other.ready < ready or other.registers.isdisjoint(targets)
                    self._check(in_order, word, "overtakes an earlier result")
                    meets = other.is_product != is_product and (other.ready - ready) % 2 == 0
                    self._check(not meets, word, "may want the write port with another")
                results += (_Result(targets, ready, is_product),)
            if word.multiply:
                product, start = results[-1], word.cycle
        left = (result._replace(ready=result.ready - end) for result in results)
        return _Backlog(max(0, free - end), tuple(result for result in left if result.ready > 0))

    def _check(self, holds: bool, word: SimpleNamespace, fault: str) -> None:
        if not holds:
            self.hazards.add(f"the kernel word at {word.address} {fault}")
