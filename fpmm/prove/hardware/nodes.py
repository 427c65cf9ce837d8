"""The few kinds of node that a netlist is reduced to, and the wires between them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

Wire = tuple[int, ...]
"""Nets, least significant first: 0, 1, or a node's index times 2^16 plus one of its bits."""

# Each operator in Python. x, y and z are its inputs, M is all ones and S is x's sign bit.
_SIGNED = {"x": "(({x} ^ {S}) - {S})", "y": "(({y} ^ {S}) - {S})"}
_ORDERS = ("<", ">", "<=", ">=")
OPERATORS = {
    "m": "{y} if {x} else {z}",
    "~": "{x} ^ {M}",
    **{sign: f"{{x}} {sign} {{y}}" for sign in "&|^"},
    **{sign: f"({{x}} {sign} {{y}}) & {{M}}" for sign in "+-*"},
    "<<": "({x} << min({y}, ({M}).bit_length())) & {M}",
    "u>>": "{x} >> {y}",
    "s>>": f"({_SIGNED['x']} >> {{y}}) & {{M}}",
    "r^": "({x}).bit_count() & 1",
    **{sign: f"1 if {{x}} {sign} {{y}} else 0" for sign in ("==", "!=")},
    **{f"u{sign}": f"1 if {{x}} {sign} {{y}} else 0" for sign in _ORDERS},
    **{f"s{sign}": f"1 if {_SIGNED['x']} {sign} {_SIGNED['y']} else 0" for sign in _ORDERS},
    "u//": "{x} // {y} if {y} else 0",
    "u%": "{x} % {y} if {y} else 0",
}
ARITHMETIC = ("+", "-", "*")
"""The operators whose low bits depend on their inputs' low bits alone."""


@dataclass
class Node:
    """An `input`, a `register`, a `memory`, a `read` of one, or one of `OPERATORS`.

    A register's one input is its next value. A memory has an enable, an address and a word for
    each write port. A read has its address, and a bit that is high if the word is undefined.
    """

    kind: str
    width: int
    name: str
    inputs: list[Wire] = field(default_factory=list)
    initial: tuple[int, ...] = ()
    """A register's value at power-on, or each of a memory's words."""
    memory: int = 0
    """For a `read` node, the memory node that it reads."""
    used: int = 0
    """How many of its low bits reach an output, a store, or any operator but `ARITHMETIC`."""

    def expression(self, *inputs: str) -> str:
        """Returns the Python expression of an operator, given the expression of each input."""
        sign = 1 << max(0, len(self.inputs[0]) - 1)
        names = dict(zip("xyz", inputs, strict=False))
        return OPERATORS[self.kind].format(**names, M=ones(self.width), S=sign)


def ones(width: int) -> int:
    """Returns the number whose `width` low bits are set."""
    return (1 << width) - 1


def constant(value: int, width: int) -> Wire:
    """Returns a wire that always carries `value`."""
    return tuple(value >> bit & 1 for bit in range(width))


def runs(wire: Wire) -> Iterator[tuple[int, int, int, int]]:
    """Yields each run of neighbouring bits of one node as (node, first bit, length, position)."""
    live = ((position, net) for position, net in enumerate(wire) if net > 1)
    for _, group in groupby(enumerate(live), lambda e: (e[1][0] - e[0], e[1][1] - e[0])):
        (_, (position, net)), *others = group
        yield net >> 16, net & 0xFFFF, 1 + len(others), position


def fixed_bits(wire: Wire) -> int:
    """Returns the bits of a wire that are tied high."""
    return sum(1 << position for position, net in enumerate(wire) if net == 1)
