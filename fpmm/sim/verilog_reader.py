"""Reads a Verilog module as Amaranth logic, so that a design with one needs no CXXRTL.

It knows the cells that Yosys makes of a small CPU: one clock, no latch, and RAMs that are read at
once. Undefined bits are zero.
"""

import json
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import groupby
from typing import Any

from amaranth import Cat, Const, Fragment, Module, Mux, Signal, Value
from amaranth.lib import memory

from ..flow.tools import ToolError, yosys
from ..support.cleanup import scratch_directory

_PASSES = "proc; flatten; opt -nodffe -nosdff; wreduce; memory_collect; setundef -zero -undriven"
_OPERATORS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "xor", "neg")},
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.invert,
    "shl": operator.lshift,
    "sshr": operator.rshift,
    "logic_and": lambda a, b: a.any() & b.any(),
    "logic_or": lambda a, b: a.any() | b.any(),
    "logic_not": lambda a: ~a.any(),
    **dict.fromkeys(("reduce_or", "reduce_bool"), Value.any),
    "reduce_and": Value.all,
}


def inline(fragment: Any, name: str, verilog: str) -> None:
    """Replaces each `Instance` of the module `name`, anywhere in `fragment`, by its logic."""
    for index, (part, *details) in enumerate(fragment.subfragments):
        if getattr(part, "type", None) == name:
            logic: Any = _Reader(_read(name, verilog, part.parameters), part.ports).module
            fragment.subfragments[index] = (Fragment.get(logic, None), *details)
        else:
            inline(part, name, verilog)


def _read(name: str, verilog: str, parameters: Mapping[str, int]) -> dict[str, Any]:
    settings = "".join(f" -chparam {key} {int(value)}" for key, value in parameters.items())
    with scratch_directory() as directory:
        (directory / "in.v").write_text(verilog, "utf-8")
        script = ["read_verilog -defer in.v", f"hierarchy -top {name}{settings}", _PASSES]
        yosys([*script, "opt_clean", "write_json out.json"], directory)
        return json.loads((directory / "out.json").read_bytes())["modules"][name]


class _Reader:
    """Makes `module` from Yosys's JSON, with an instance's `ports`. All clocks become `sync`."""

    def __init__(self, netlist: Mapping[str, Any], ports: Mapping[str, tuple[Any, str]]) -> None:
        self.module = m = Module()
        self._drivers: dict[int | str, tuple[Value, int]] = {
            bit: (Const(int(bit), 1), 0) for bit in "01"
        }
        for name, port in netlist["ports"].items():
            if port["direction"] == "input":
                m.d.comb += self._drive(port["bits"]).eq(ports[name][0] if name in ports else 0)
        cells = [cell for cell in netlist["cells"].values() if cell["type"] != "$scopeinfo"]
        results = [self._drive(cell["connections"][_output(cell)]) for cell in cells]
        for cell, result in zip(cells, results, strict=True):
            self._add(cell, result)
        for name, (value, direction) in ports.items():
            if direction == "o":
                m.d.comb += value.eq(self._value(netlist["ports"][name]["bits"]))

    def _drive(self, bits: Sequence[int]) -> Signal:
        signal = Signal(len(bits), name=f"net{bits[0]}", reset_less=True)
        self._drivers |= {bit: (signal, position) for position, bit in enumerate(bits)}
        return signal

    def _value(self, bits: Sequence[int | str]) -> Value:
        """Returns the Amaranth value of Yosys's `bits`.

        Neighbours in one signal become one slice.
        """
        found = enumerate(self._drivers[bit] for bit in bits)
        runs = groupby(found, key=lambda entry: (id(entry[1][0]), entry[1][1] - entry[0]))
        members = ([driver for _, driver in run] for _, run in runs)
        return Cat(run[0][0][run[0][1] : run[-1][1] + 1] for run in members)

    def _add(self, cell: Mapping[str, Any], result: Signal) -> None:
        m, kind, parameters = self.module, cell["type"].removeprefix("$"), cell["parameters"]
        pins = {name: self._value(bits) for name, bits in cell["connections"].items()}
        if kind == "dff":
            m.d.sync += result.eq(pins["D"])
        elif kind == "mux":
            m.d.comb += result.eq(Mux(pins["S"], pins["B"], pins["A"]))
        elif kind == "pmux":
            cases = [
                (bit, pins["B"].word_select(n, len(result))) for n, bit in enumerate(pins["S"])
            ]
            m.d.comb += result.eq(reduce(lambda rest, case: Mux(*case, rest), cases, pins["A"]))
        elif kind == "mem_v2" and "1" not in parameters["RD_CLK_ENABLE"] + parameters["INIT"]:
            self._add_ram(pins, *(int(parameters[n], 2) for n in ("WIDTH", "SIZE", "ABITS")))
        elif kind in _OPERATORS:
            operands = [
                pins[name].as_signed() if int(parameters[f"{name}_SIGNED"], 2) else pins[name]
                for name in "AB"
                if name in pins
            ]
            m.d.comb += result.eq(_OPERATORS[kind](*_widened(kind, operands, len(result))))
        else:
            raise ToolError(f"The Verilog has a cell {cell['type']}, which cannot be read")

    def _add_ram(self, pins: Mapping[str, Value], width: int, depth: int, bits: int) -> None:
        m, ram = self.module, memory.Memory(shape=width, depth=depth, init=[])
        m.submodules += ram
        for n in range(len(pins["WR_ADDR"]) // bits):
            write = ram.write_port(granularity=1)
            m.d.comb += [
                write.addr.eq(pins["WR_ADDR"].word_select(n, bits)),
                write.data.eq(pins["WR_DATA"].word_select(n, width)),
                write.en.eq(pins["WR_EN"].word_select(n, width)),
            ]
        for n in range(len(pins["RD_ADDR"]) // bits):
            read = ram.read_port(domain="comb")
            m.d.comb += [
                read.addr.eq(pins["RD_ADDR"].word_select(n, bits)),
                pins["RD_DATA"].word_select(n, width).eq(read.data),
            ]


def _output(cell: Mapping[str, Any]) -> str:
    return next(name for name, way in cell["port_directions"].items() if way == "output")


def _widened(kind: str, operands: Sequence[Value], width: int) -> Sequence[Value]:
    """Returns the operands, widened for a NOT: Verilog widens before it inverts, Amaranth after."""
    return [operands[0] | Const(0, width)] if kind == "not" else operands
