"""A netlist's combinational cells as statements, each after those that it needs."""

from collections.abc import Iterable, Sequence
from typing import Any

from ...hdl.elaboration import nir
from .limbs import LIMB_BITS, ONE, ZERO, Limbs, chosen
from .operators import Result, UntranslatableError, matches, operate, overwritten, shift, window
from .storage import CHUNK_BITS, Place, Storage, outputs


def words(place: Place, row: str = "", array: str = "s") -> list[str]:
    """Returns assignable C++ expressions for the limbs of a `Place`, or of one of its rows."""
    start = f"{row} * {place.chunks} + " if row else ""
    return [
        f"{'LONG' if place.width - first > CHUNK_BITS else 'SHORT'}"
        f"({array}, {start}{place.start + first // CHUNK_BITS})"
        for first in range(0, place.width, LIMB_BITS)
    ]


class Logic(Limbs):
    """Statements that compute nets from the registers, the RAMs and the inputs."""

    def __init__(self, netlist: Any, storage: Storage) -> None:
        super().__init__()
        self._cells = netlist.cells
        self._rams = storage.rams
        self._done = {0, *storage.registers}
        for nets, place in storage.held.items():
            self.bind(nets, (f"u64({word})" for word in words(place)))

    def compute(self, nets: Iterable[int]) -> None:
        """Adds the statements that compute `nets`, depth first, so that each is near its use."""
        pending, entered = self._missing(nets), set()
        while pending:
            index = pending[-1]
            if index in self._done:
                pending.pop()
            elif index in entered:
                expressions, size = self._evaluate(cell := self._cells[index])
                nets = outputs(index, len(cell.output_nets(index)))
                self.bind(nets, [self.let(each) for each in expressions] if nets else (), size)
                self._done.add(index)
            else:
                entered.add(index)
                missing = self._missing(self._cells[index].input_nets())
                if entered.intersection(missing):
                    raise UntranslatableError("A signal that depends on its own other bits")
                pending += missing

    def _missing(self, nets: Iterable[Any]) -> list[int]:
        return sorted({net.cell for net in nets if net.is_cell} - self._done, reverse=True)

    def read(self, ram: int, address: Sequence[int]) -> list[str]:
        """Returns a row of a RAM, or zero beyond its end."""
        row, exists = self.row(ram, address)
        return [chosen(exists, f"u64({word})", ZERO) for word in words(self._rams[ram], row)]

    def row(self, ram: int, address: Sequence[int]) -> tuple[str, str]:
        """Returns a row that is in a RAM, and whether it is the one that is addressed."""
        depth, row = self._rams[ram].depth, self.let(self.gather(address))
        if depth == 1 << len(address):
            return row, ONE
        exists = self.let(f"{row} < {depth}")
        return self.let(chosen(exists, row, ZERO)), exists

    def _evaluate(self, cell: Any) -> Result:
        match cell:
            case nir.Operator():
                return operate(self, cell.operator, cell.inputs)
            case nir.Part():
                end = ((1 << len(cell.offset)) - 1) * cell.stride + cell.width
                if cell.value_signed and end > len(cell.value):  # the simulators differ on that
                    raise UntranslatableError("A selection beyond the end of a signed value")
                position = f"{shift(self, cell.offset)} * {cell.stride}"
                return window(self, cell.value, position, cell.width, signed=False)
            case nir.Matches():
                tests = [matches(self, cell.value, pattern) for pattern in cell.patterns]
                return [f"({') | ('.join(tests)})" if len(tests) > 1 else (*tests, ZERO)[0]], 1
            case nir.PriorityMatch():
                return self._first_of(self.gather([cell.en]), self.split(cell.inputs, 1)), 1
            case nir.AssignmentList():
                firsts = range(0, len(cell.default), LIMB_BITS)
                return [self._assigned(cell, first) for first in firsts], LIMB_BITS
            case _:
                return self.read(cell.memory, cell.addr), LIMB_BITS

    def _first_of(self, open_: str, cases: Sequence[str]) -> list[str]:
        taken = []
        for case in cases:
            if taken:
                open_ = self.let(f"{open_} ^ {taken[-1]}")
            taken.append(self.let(case if open_ == ONE else f"{open_} & {case}"))
        return taken

    def _assigned(self, cell: Any, first: int) -> str:
        """Returns a signal's limb from the bit `first`, after all assignments to the signal."""
        default = cell.default[first : first + LIMB_BITS]
        limb, width = self.gather(default), len(default)
        for each in cell.assignments:
            low, high = max(each.start, first), min(each.start + len(each.value), first + width)
            if low < high:
                nets = [*[0] * (low - first), *each.value[low - each.start : high - each.start]]
                mask = (1 << high - first) - (1 << low - first)
                limb = self.let(limb)
                new = overwritten(limb, self.gather(nets), mask, width)
                limb = chosen(self.gather([each.cond]), new, limb)
        return limb
