"""Reduces a netlist to the nodes that its outputs depend on, with one clock and no reset."""

from collections.abc import Iterable
from itertools import groupby, pairwise
from typing import Any

from ..refusal import NotProvedError, Place
from .netlist import Netlist
from .nodes import ARITHMETIC, OPERATORS, Node, Wire, constant, runs


class Circuit:
    """A design as a list of nodes, in which an operator comes after its inputs.

    Attributes
    ----------
    nodes : list of Node
        The first stands for the constants.
    inputs : dict
        The node of each input port but the clock and the reset, which is held low.
    outputs : dict
        The wire of each output port.
    """

    def __init__(self, netlist: Netlist) -> None:
        self._netlist = netlist
        self._made: dict[tuple, Wire] = {}
        self._lowered: dict[int, Wire] = {}
        self._nets = {0: 0, 1: 1}
        self._stores: list[tuple[Node, int]] = []
        self.nodes = [Node("constants", 2, "")]
        self.inputs: dict[str, int] = {}
        top = netlist.cells[0]
        self._clock = top.ports_i.get("clk", (None,))[0]
        for name, (start, width) in top.ports_i.items():
            if name == "clk":
                continue
            wire = constant(0, width)
            if name != "rst":
                self.inputs[name] = len(self.nodes)
                wire = self._add(Node("input", width, name))
            self._nets.update(zip(range(start, start + width), wire, strict=True))
        self.outputs = {name: self._wire(nets) for name, nets in top.ports_o.items()}
        for node, index in self._stores:  # which grows meanwhile
            node.inputs = self._stored(index)
        self._mark_used()

    def _mark_used(self) -> None:
        def use(wires: Iterable[Wire]) -> None:
            for index, start, length, _ in (run for wire in wires for run in runs(wire)):
                self.nodes[index].used = max(self.nodes[index].used, start + length)

        use(self.outputs.values())
        use(wire for node in self.nodes if node.kind not in ARITHMETIC for wire in node.inputs)
        for node in reversed(self.nodes):
            if node.kind in ARITHMETIC:
                use(wire[: node.used] for wire in node.inputs)

    def _add(self, node: Node) -> Wire:
        self.nodes.append(node)
        return tuple(len(self.nodes) - 1 << 16 | bit for bit in range(node.width))

    def _wire(self, nets: Iterable[int]) -> Wire:
        return tuple(self._nets[net] if net in self._nets else self._net(net) for net in nets)

    def _net(self, net: int) -> int:
        index, bit = net >> 16, net & 0xFFFF
        cell = self._netlist.cells[index]
        # These two are lowered in parts, since one part may feed another.
        if type(cell).__name__ == "AssignmentList":
            start, wire = self._assigned(index, bit)
        elif type(cell).__name__ == "PriorityMatch":
            start, wire = bit, self._chosen(index, bit)
        else:
            start, wire = 0, self._cell(index)
        self._nets.update({index << 16 | start + at: each for at, each in enumerate(wire)})
        return self._nets[net]

    def _operate(self, index: int, kind: str, width: int, *inputs: Wire) -> Wire:
        if kind == "m" and (inputs[0][0] < 2 or inputs[1] == inputs[2]):
            return inputs[1] if inputs[0] == (1,) else inputs[2]
        if kind == "==" and inputs[0] == inputs[1]:
            return (1,)
        if kind == "==" and inputs[1] == (1,):
            return inputs[0]
        for neutral in {"&": [(1,)], "|": [(0,)]}.get(kind, []):
            if neutral in inputs:
                return inputs[1 - inputs.index(neutral)]
        if kind not in OPERATORS:
            raise self._unknown(index, f"The operator {kind}")
        if (key := (kind, *inputs)) not in self._made:
            self._made[key] = self._add(Node(kind, width, self._netlist.name(index), [*inputs]))
        return self._made[key]

    def _cell(self, index: int) -> Wire:
        cell = self._netlist.cells[index]
        match type(cell).__name__:
            case "Operator":
                kind, inputs = cell.operator, [self._wire(nets) for nets in cell.inputs]
                if kind in ("b", "r|", "r&"):
                    inputs.append(constant(-(kind == "r&"), len(inputs[0])))
                    kind = "==" if kind == "r&" else "!="
                elif kind == "-" and len(inputs) == 1:
                    inputs.insert(0, constant(0, cell.width))
                return self._operate(index, kind, cell.width, *inputs)
            case "Part":
                value, offset = self._wire(cell.value), self._wire(cell.offset)
                value += (value[-1:] if cell.value_signed else (0,)) * (cell.width - len(value))
                if cell.stride != 1:
                    offset += constant(0, cell.stride.bit_length())
                    stride = constant(cell.stride, len(offset))
                    offset = self._operate(index, "*", len(offset), offset, stride)
                kind = "s>>" if cell.value_signed else "u>>"
                return self._operate(index, kind, len(value), value, offset)[: cell.width]
            case "Matches":
                value, hit = self._wire(cell.value), (0,)
                for pattern in cell.patterns:
                    fixed = [(at, int(c)) for at, c in enumerate(reversed(pattern)) if c != "-"]
                    sides = tuple(value[at] for at, _ in fixed), tuple(bit for _, bit in fixed)
                    hit = self._operate(index, "|", 1, hit, self._operate(index, "==", 1, *sides))
                return hit
            case "FlipFlop":
                return self._store(index, "register", len(cell.data), (cell.init,))
            case "SyncReadPort":
                return self._store(index, "register", cell.width, (0,))
            case "AsyncReadPort":
                return self._read(index, self._wire(cell.addr), (0,))
            case "Top":
                raise NotProvedError("A clock that is used as data is beyond the method")
            case "Instance":
                raise self._unknown(index, f"The primitive {cell.type}, which has no model,")
        raise self._unknown(index, f"A cell of the kind {type(cell).__name__}")

    def _assigned(self, index: int, bit: int) -> tuple[int, Wire]:
        """Returns the start and wire of the bit range around `bit` that no assignment splits."""
        cell = self._netlist.cells[index]
        spans = [(each.start, each.start + len(each.value)) for each in cell.assignments]
        ends = {0, len(cell.default), *(min(end, len(cell.default)) for s in spans for end in s)}
        start, stop = next(pair for pair in pairwise(sorted(ends)) if bit < pair[1])
        wire = self._wire(cell.default[start:stop])
        for each, (low, high) in zip(cell.assignments, spans, strict=True):
            if low <= start < high:
                value = self._wire(each.value[start - low : stop - low])
                wire = self._operate(index, "m", len(wire), self._wire([each.cond]), value, wire)
        return start, wire

    def _chosen(self, index: int, bit: int) -> Wire:
        cell = self._netlist.cells[index]
        still = self._wire([cell.en])
        for earlier in self._wire(cell.inputs[:bit]):
            still = self._operate(index, "m", 1, (earlier,), (0,), still)
        return self._operate(index, "&", 1, still, self._wire([cell.inputs[bit]]))

    def _store(self, index: int, kind: str, width: int, initial: tuple[int, ...]) -> Wire:
        if index not in self._lowered:
            initial = tuple(value % (1 << width) for value in initial)
            node = Node(kind, width, self._netlist.name(index), initial=initial)
            self._lowered[index] = self._add(node)
            self._stores.append((node, index))
        return self._lowered[index]

    def _read(self, index: int, address: Wire, undefined: Wire) -> Wire:
        source = self._netlist.cells[index].memory
        memory = self._netlist.cells[source]
        number = self._store(source, "memory", memory.width, memory.init)[0] >> 16
        name = self._netlist.name(source)
        return self._add(Node("read", memory.width, name, [address, undefined], memory=number))

    def _stored(self, index: int) -> list[Wire]:
        """Returns the wires that a register or a memory samples at the clock's edge."""
        cell = self._netlist.cells[index]
        if type(cell).__name__ == "Memory":
            ports = self._write_ports(index)
            return [wire for port in ports for wire in self._written(port, alone=len(ports) == 1)]
        self._check_clock(index)
        if type(cell).__name__ == "FlipFlop":
            return [self._wire(cell.data)]
        address, clash, passed = self._wire(cell.addr), (0,), []
        for port in self._write_ports(cell.memory):
            enable, target, word = self._written(port, alone=True)
            same = self._operate(
                index, "&", 1, enable, self._operate(index, "==", 1, address, target)
            )
            if port in cell.transparent_for:
                passed.append((same, word))
            elif "no_rw_check" in self._netlist.cells[cell.memory].attributes:
                clash = self._operate(index, "|", 1, clash, same)
        word = self._read(index, address, clash)
        for same, written in passed:
            word = self._operate(index, "m", cell.width, same, written, word)
        enable = self._wire([cell.en])
        return [self._operate(index, "m", cell.width, enable, word, self._lowered[index])]

    def _write_ports(self, memory: int) -> list[int]:
        return [
            index
            for index, cell in enumerate(self._netlist.cells)
            if type(cell).__name__ == "SyncWritePort" and cell.memory == memory
        ]

    def _written(self, index: int, *, alone: bool) -> list[Wire]:
        """Returns a write port's enable, address and word.

        A disabled lane is written back as it was.
        """
        self._check_clock(index)
        cell = self._netlist.cells[index]
        address, data, enables = (self._wire(nets) for nets in (cell.addr, cell.data, cell.en))
        if len(set(enables)) == 1:
            return [enables[:1], address, data]
        if not alone:
            raise self._unknown(index, "A memory with lanes and several write ports")
        old, word, enabled = self._read(index, address, (0,)), (), (0,)
        for enable, group in groupby(enables):
            lane = slice(len(word), len(word) + len([*group]))
            word += self._operate(index, "m", len(old[lane]), (enable,), data[lane], old[lane])
            enabled = self._operate(index, "|", 1, enabled, (enable,))
        return [enabled, address, word]

    def _check_clock(self, index: int) -> None:
        cell: Any = self._netlist.cells[index]
        if (cell.clk, cell.clk_edge, getattr(cell, "arst", 0)) != (self._clock, "pos", 0):
            raise self._unknown(index, "A second clock, a falling edge or an asynchronous reset")

    def _unknown(self, index: int, subject: str) -> NotProvedError:
        return NotProvedError(f"{subject} is beyond the method", Place(self._netlist.name(index)))
