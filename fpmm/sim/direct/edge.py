"""Generates the C++ statements of a clock edge, module by module."""

from collections import defaultdict
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ...hdl.elaboration import nir
from .functions import Part
from .limbs import ZERO, chosen
from .logic import Logic, words
from .operators import UntranslatableError
from .storage import Place, Storage, outputs

CLOCKED = (nir.FlipFlop, nir.SyncReadPort, nir.SyncWritePort)


class Edge:
    """Writes each register's next value to the array `n`, and each RAM's to the RAM.

    A combinational cell is computed in the innermost part that holds all that need it, before the
    parts in that one. So a RAM is read before it is written, and no part needs one that sleeps.
    """

    def __init__(self, netlist: Any, storage: Storage) -> None:
        self._netlist = netlist
        self._storage = storage
        self._resets = {index: self._take_resets(index) for index in storage.registers}
        self._owned: dict[int, list[int]] = defaultdict(list)
        for index, module in sorted(self._owners().items()):
            self._owned[module].append(index)
        self.code = Logic(netlist, storage)
        self._chunks = 0
        self.whole = self._part(0)

    def _take_resets(self, index: int) -> list[Any]:
        """Removes and returns a register's resets: its last assignments of one same constant."""
        cell = self._netlist.cells[index]
        if not isinstance(cell, nir.FlipFlop) or not cell.data or not cell.data[0].is_cell:
            return []
        source = self._netlist.cells[cell.data[0].cell]
        if not isinstance(source, nir.AssignmentList):
            return []
        if tuple(cell.data) != outputs(cell.data[0].cell, len(source.default)):
            return []
        kept, resets = list(source.assignments), []
        while kept and kept[-1].value.is_const and len(kept[-1].value) == len(cell.data):
            if kept[-1].start or kept[-1].value != source.assignments[-1].value:
                break
            resets.append(kept.pop())
        own = nir.AssignmentList(
            source.module_idx, default=source.default, assignments=kept, src_loc=None
        )
        cell.data = self._netlist.add_value_cell(len(cell.data), own)
        return resets

    def _needs(self, index: int) -> set[Any]:
        resets = self._resets.get(index, ())
        return {*self._netlist.cells[index].input_nets(), *(each.cond for each in resets)}

    def _owners(self) -> dict[int, int]:
        """Returns the module in which to compute each cell that a clock edge needs."""
        cells, users = self._netlist.cells, defaultdict(set)
        for index in range(1, len(cells)):
            for source in {net.cell for net in self._needs(index) if net.is_cell}:
                if source and not isinstance(cells[source], CLOCKED):
                    users[source].add(index)
        owners = {i: cell.module_idx for i, cell in enumerate(cells) if isinstance(cell, CLOCKED)}
        try:
            for index in TopologicalSorter(users).static_order():
                if modules := {owners[user] for user in users.get(index, ()) if user in owners}:
                    if isinstance(cells[index], nir.AsyncReadPort):
                        modules.add(cells[index].module_idx)
                    owners[index] = self._around(modules)
        except CycleError:
            raise UntranslatableError("A signal that depends on its own other bits") from None
        return owners

    def _around(self, modules: set[int]) -> int:
        """Returns the innermost module that holds all `modules`.

        A module comes after its parent.
        """
        while len(modules) > 1:
            modules.remove(last := max(modules))
            modules.add(self._netlist.modules[last].parent)
        return modules.pop()

    def _part(self, module: int) -> Part:
        code, cells, owned = self.code, self._netlist.cells, self._owned[module]
        start, first_chunk = len(code.statements), self._chunks
        with code.scope():
            self._clock(index for index in owned if index in self._storage.registers)
            for index in owned:
                code.compute(cells[index].output_nets(index) or cells[index].input_nets())
            for port in (cells[i] for i in owned if isinstance(cells[i], nir.SyncWritePort)):
                self._write(port)
            parts = [self._part(inner) for inner in self._netlist.modules[module].submodules]
        return Part(range(start, len(code.statements)), range(first_chunk, self._chunks), parts)

    def _clock(self, registers: Iterable[int]) -> None:
        """Emits the registers' updates.

        Resets are rare, so each is one final branch for all its registers.
        """
        code, resets = self.code, defaultdict(list)
        for index in registers:
            cell, place = self._netlist.cells[index], self._storage.registers[index]
            code.compute(self._needs(index))
            is_port = isinstance(cell, nir.SyncReadPort)
            targets = words(place, array="n")
            code.assign(targets, self._read(cell, place) if is_port else code.split(cell.data))
            for each in self._resets[index]:
                resets[code.gather([each.cond])] += zip(
                    targets, code.split(each.value), strict=True
                )
            self._chunks += place.chunks
        for condition, pairs in resets.items():
            writes = (f"SET_IF({condition}, {word}, {limb})" for word, limb in pairs)
            code.do(f"if ({condition}) {', '.join(writes)}")

    def _read(self, port: Any, place: Place) -> list[str]:
        """Returns the value of a clocked read port after the edge."""
        code = self.code
        limbs = code.read(port.memory, port.addr)
        for writer in (self._netlist.cells[index] for index in port.transparent_for):
            code.compute(writer.input_nets())
            same = code.let(f"{code.gather(writer.addr)} == {code.gather(port.addr)}")
            parts = zip(limbs, code.split(writer.data), code.split(writer.en), strict=True)
            limbs = [f"merged({old}, {new}, -{same} & {mask})" for old, new, mask in parts]
        enable = code.gather([port.en])
        return [chosen(enable, new, old) for new, old in zip(limbs, words(place), strict=True)]

    def _write(self, port: Any) -> None:
        code, place = self.code, self._storage.rams[port.memory]
        row, exists = code.row(port.memory, port.addr)
        limbs = zip(words(place, row), code.split(port.data), code.split(port.en), strict=True)
        for word, new, mask in limbs:
            code.do(f"STORE({word}, {new}, {chosen(exists, mask, ZERO)})")
