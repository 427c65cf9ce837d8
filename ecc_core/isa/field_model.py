"""The field unit's model: kernels on Python integers. It shares no code with the RTL."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from types import SimpleNamespace

from fpmm.multipliers.solinas.array import GAP
from fpmm.multipliers.solinas.plan import Plan
from fpmm.multipliers.solinas.sums import WEIGHT

from .encoding import Index
from .kernels import Gate, decode_kernel_word, forwarding, page_start, product_hop, sum_hop


class HazardError(AssertionError):
    """A kernel would go wrong in the hardware, which has no interlock."""


class FieldModel:
    """Runs kernels modulo the prime, each as early as the hardware could, and checks their timing.

    Attributes
    ----------
    registers : dict of int to int
    total : int
        The running sum.
    cycle : int
        The cycles that all kernels so far have taken.
    """

    def __init__(self, plan: Plan, kernels: Sequence[int]) -> None:
        self._plan, self._prime = plan, plan.radix.prime
        self._words = [SimpleNamespace(**decode_kernel_word(word)) for word in kernels]
        self.registers: dict[int, int] = defaultdict(int)
        self.total = self.cycle = self._weight = self._free = 0
        self._ready: dict[int, int] = defaultdict(int)
        self._written: dict[int, int] = defaultdict(int)
        self._parity = self._all_ready = 0

    def run(self, address: int, *, holds: bool, offsets: Mapping[Index, int], page: int) -> None:
        """Runs the kernel at `address`, with the test's result and the tables' entries."""
        started = None  # the product that waits for its second factor
        skipped = (Gate.NEVER, Gate.UNLESS if holds else Gate.IF)
        while True:
            word = self._words[address]
            address += 1
            offset = offsets[word.index] + word.paged * page_start(page)
            if word.first:
                self.total = self._weight = 0
            if word.gate is not Gate.NEVER:
                source = word.source + offset * (not word.index_target)
                self._check(self._ready[source] <= self.cycle, "reads a register too soon", address)
                factor = (1 + word.double) * (word.gate not in skipped)
                self.total += (-factor if word.negate else factor) * self.registers[source]
                self._weight += factor
                self._check(self._weight <= WEIGHT, "has too large a sum", address)
            target = word.target + offset * word.index_target
            if word.write:
                self._write(target, self.total, self.cycle, address, is_product=False)
            if word.multiply:
                self._check(self._free <= self.cycle and not started, "starts too soon", address)
                self._free = self.cycle + self._plan.interval
                started = target, self.total, self.cycle
            self.cycle += 1 + word.wait
            if started and self.cycle > started[2] + GAP:
                target, factor, start = started
                self._write(target, factor * self.total, start, address, is_product=True)
                started = None
            if word.last:
                self._check(not started, "ends before a product's second factor", address)
                return

    def take(self, register: int, value: int) -> None:
        """Does an IMPORT, which keeps only the bits that the limbs reach."""
        self.drain()
        self.registers[register], self.total = value % (1 << self._plan.radix.bits), 0

    def give(self) -> int:
        """Does an EXPORT. The hardware may give another number of the same residue."""
        self.drain()
        return self.total % self._prime

    def drain(self) -> None:
        """Waits until nothing is under way."""
        self.cycle += product_hop(self._plan)

    def _write(
        self, target: int, value: int, start: int, address: int, *, is_product: bool
    ) -> None:
        ready = start + (product_hop if is_product else sum_hop)(self._plan)
        self._check(ready > self._written[target], "overtakes an earlier result", address)
        if start >= self._all_ready:
            self._parity = (ready + is_product) % 2
        self._check(self._parity == (ready + is_product) % 2, "may miss the write port", address)
        self._all_ready = max(self._all_ready, ready)
        self.registers[target], self._written[target] = value % self._prime, ready
        self._ready[target] = ready - is_product * forwarding(self._plan)

    def _check(self, holds: bool, fault: str, following: int) -> None:
        if not holds:
            raise HazardError(f"The kernel word at {following - 1} {fault}")
