"""Follows secrets through the netlist, bit by bit, whatever the values on it.

Every RAM that can hold a secret is a source. The search stops at two gates. One lets a condition
steer a branch, and `microcode` shows that only public ones and stated errors get there. The other
lets the operand window reach the bus, and `readback` tries it with every address.

In a hardened core it also stops at the comparison of the two lanes. They are the same circuit on
the same inputs, so whatever the secret, they differ only after a fault.
"""

import json
import re
import tempfile
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

from fpmm.flow.tools import yosys
from fpmm.rtl import Design, to_rtlil

_SOURCES = re.compile(r"registers\.bank\d|\bwindow\.|\bpool\.")
_GATES = re.compile(r"(^|\.)(sequencer\.taken|from_slot)$|^block\.fault$")
_CONTROL = re.compile(r"(^|\.)core\.(sequencer\.(read_address|stall|issue)|public_test)$")
_BITWISE = ("$not", "$pos", "$and", "$or", "$xor", "$xnor", "$mux", "$pmux", "$dff")

Edge = tuple[Hashable, Hashable]


def find_leaks(design: Design) -> list[str]:
    """The output ports, and the sequencer's signals, that a secret can reach, and by what way."""
    module = _netlist(design)
    nets = {name: net["bits"] for name, net in module["netnames"].items() if name[0] != "$"}
    gates = {bit for name, bits in nets.items() if _GATES.search(name) for bit in bits}
    watched = [name for name in nets if _CONTROL.search(name)]
    fanout: dict[Hashable, list[Hashable]] = defaultdict(list)
    for name, cell in module["cells"].items():
        for source, target in _edges(name, cell):
            if target not in gates:
                fanout[source].append(target)
    sources = [node for node in fanout if isinstance(node, tuple) and _SOURCES.search(node[0])]
    if not (sources and gates and len(watched) >= 4):
        raise ValueError("The design lacks the RAMs and signals that the audit looks for")

    came_from: dict[Any, Any] = dict.fromkeys(sources)
    pending = deque(came_from)
    while pending:
        node = pending.popleft()
        for target in fanout[node]:
            if target not in came_from:
                came_from[target] = node
                pending.append(target)

    names = {bit: name for name, bits in sorted(nets.items()) for bit in bits}
    watched += [name for name, port in module["ports"].items() if port["direction"] == "output"]
    leaks = []
    for name in watched:
        if node := next((bit for bit in nets[name] if bit in came_from), None):
            way = []
            while node := came_from[node]:
                way += [names[node]] if node in names else []
            leaks.append(f"a secret reaches {name}, by {' > '.join(dict.fromkeys(way[::-1]))}")
    return leaks


def _netlist(design: Design) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        (directory / "top.il").write_text(to_rtlil(design))
        script = "read_rtlil top.il; hierarchy -top top; proc; flatten; opt_clean"
        yosys([script, "write_json top.json"], directory)
        return json.loads((directory / "top.json").read_text())["modules"]["top"]


def _edges(name: str, cell: dict[str, Any]) -> Iterator[Edge]:
    """Every input of a cell affects every output, unless the cell is known to work bit by bit.
    A RAM has a node for each column."""
    kind, ports = cell["type"], cell["connections"]
    inputs = {p: bits for p, bits in ports.items() if cell["port_directions"][p] == "input"}
    outputs: list[Hashable] = [bit for p, bits in ports.items() if p not in inputs for bit in bits]
    if "MEMID" in cell["parameters"]:
        columns = [(cell["parameters"]["MEMID"], n) for n in range(len(ports["DATA"]))]
        if "DATA" in inputs:
            outputs = [*columns]
            yield from zip(inputs.pop("DATA"), outputs, strict=True)
        else:
            yield from zip(columns, outputs, strict=True)
    elif kind in _BITWISE:
        for port in inputs.keys() & {"A", "B", "D"}:
            if len(inputs[port]) % len(outputs) == 0:
                bits = inputs.pop(port)
                yield from ((bit, outputs[n % len(outputs)]) for n, bit in enumerate(bits))
    # Constant bits are strings, and are nobody's output.
    hub = f"cell {name}"
    yield from ((bit, hub) for bits in inputs.values() for bit in bits)
    yield from ((hub, output) for output in outputs)
