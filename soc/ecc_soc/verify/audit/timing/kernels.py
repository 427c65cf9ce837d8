"""Follows secrets through the words of the field unit's kernels."""

from collections.abc import Iterator, Sequence
from functools import cache
from types import SimpleNamespace

from ecc_core.isa.encoding import Index
from ecc_core.isa.kernels import QUEUE_WORDS, Gate, decode_kernel_word, page_start
from ecc_core.isa.machine import Machine
from fpmm.multipliers.solinas.array import GAP

PAGES, SUM = "a page of tables", "the field unit's running sum"
_MULTIPLIER, _QUEUE = "the field unit's multiplier", "the field unit's queue"
_CHOICES = "the field unit's copy of a test and the digit"


class Kernels:
    """The field unit's ROM, and the registers that its words reach."""

    def __init__(self, machine: Machine, rom: Sequence[int]) -> None:
        self._rom, self._entries = rom, machine.table_entries
        self._first_paged = page_start(machine.pages - 1)
        self.at = cache(lambda address: list(self._words(address)))
        """Returns the words of the kernel at an address, each with its `address` and `cycle`."""

    def register(self, number: int) -> str:
        """Returns a register's name. All the pages count as one register."""
        return PAGES if number >= self._first_paged else f"field register {number}"

    def reached(self, word: SimpleNamespace, entry: int, *, target: bool) -> list[str]:
        """Returns the registers that a word's source, or its target, may be."""
        number = word.target if target else word.source
        if word.index_target != target:
            return [self.register(number)]
        offsets = {
            Index.NONE: [0],
            Index.DIGIT: range(self._entries),
            Index.ENTRY: [entry],
            Index.REVERSED_ENTRY: [self._entries - 1 - entry],
        }
        return [PAGES] if word.paged else [self.register(number | n) for n in offsets[word.index]]

    def follow(
        self, address: int, secret: set[int | str], *, entry: int, test: bool, digit: bool
    ) -> None:
        """Applies a kernel to the set `secret`. `test` and `digit` say whether those are secret."""

        def assign(cells: list[str], tainted: bool) -> None:
            if tainted:
                secret.update(cells)
            elif len(cells) == 1 and cells != [PAGES]:  # of several, only one is overwritten
                secret.discard(cells[0])

        words, product = self.at(address), None
        assign([_CHOICES], test or digit)
        if len(words) >= QUEUE_WORDS:
            secret.discard(_QUEUE)
        for word in words:
            gated = test and word.gate in (Gate.IF, Gate.UNLESS)
            indexed = digit and word.index is Index.DIGIT
            secret.update([_QUEUE] * (gated or indexed))
            sources = self.reached(word, entry, target=False) * (word.gate is not Gate.NEVER)
            term = gated or (indexed and not word.index_target) or not secret.isdisjoint(sources)
            assign([SUM], term or (SUM in secret and not word.first))
            targets = self.reached(word, entry, target=True)
            result = SUM in secret or (indexed and word.index_target)
            if word.write:
                assign(targets, result)
            if word.multiply:
                product = SimpleNamespace(targets=targets, tainted=result, cycle=word.cycle)
            if product and word.cycle + word.wait >= product.cycle + GAP:
                for cells in (product.targets, [_MULTIPLIER]):
                    assign(cells, product.tainted or SUM in secret)
                product = None

    def _words(self, start: int) -> Iterator[SimpleNamespace]:
        cycle = 0
        for address in range(start, len(self._rom)):
            fields = decode_kernel_word(self._rom[address])
            yield SimpleNamespace(**fields, address=address, cycle=cycle)
            if fields["last"]:
                return
            cycle += 1 + fields["wait"]
        raise ValueError(f"The kernel at {start} has no last word")
