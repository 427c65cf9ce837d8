"""Registers, selectors and delay lines."""

from collections.abc import Iterable

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from .secrecy import Secrecy, declare_ram


def register(m: Module, value: Value, name: str, *, width: int | None = None) -> Signal:
    """Returns a register with no reset: `value` one cycle later, cut to `width` bits."""
    result = Signal(len(value) if width is None else width, name=name, reset_less=True)
    m.d.sync += result.eq(value)
    return result


def one_of(choices: Iterable[tuple[Value, Value]]) -> Value:
    """Returns the value whose select bit is high, or zero. At most one may be high."""
    result: Value = Const(0)
    for select, value in choices:
        result |= Mux(select, value, 0)
    return result


def is_among(value: Value, numbers: Iterable[int]) -> Value:
    """Returns whether a value of a few bits is one of `numbers`.

    It is a truth table, which synthesis maps to fewer levels of LUTs than a list of comparisons.
    """
    table = sum(1 << number for number in set(numbers))
    return Const(table, 1 << len(value)).bit_select(value, 1)


def distributed_ram(
    m: Module,
    name: str,
    *,
    write: Value,
    address: Value,
    data: Value,
    read: Value,
    insist: bool = False,
    secrecy: Secrecy | None = None,
    public_top_bits: int = 0,
) -> Value:
    """Adds a small RAM that spans `address`. Returns the word at `read`, in the same cycle.

    If a register follows it, synthesis may choose a slower block RAM, unless told to `insist`.
    `secrecy` and `public_top_bits` are as for `declare_ram`.
    """
    cells = memory.Memory(
        shape=len(data),
        depth=1 << len(address),
        init=[],
        attrs={"ram_style": "distributed"} if insist else {},
    )
    if secrecy is not None:
        declare_ram(cells, secrecy, public_top_bits=public_top_bits)
    m.submodules[name] = cells
    write_port, read_port = cells.write_port(), cells.read_port(domain="comb")
    m.d.comb += [
        write_port.en.eq(write),
        write_port.addr.eq(address),
        write_port.data.eq(data),
        read_port.addr.eq(read),
    ]
    return read_port.data


class Taps:
    """A shift register that grows on demand: `taps[n]` is the value `n` cycles ago.

    Flags that make something happen need `reset=True`, so that none survives a reset.
    """

    def __init__(self, m: Module, value: Value, name: str, *, reset: bool = False) -> None:
        # A tap may first be asked for inside `m.If`, so the stages have a module of their own.
        m.submodules[f"{name}_taps"] = self._shift = Module()
        self._name = name
        self._reset = reset
        self._stages = [value]

    def __getitem__(self, cycles: int) -> Value:
        if cycles < 0:
            raise ValueError(f"Delay of {self._name} must not be negative, not {cycles!r}")
        while len(self._stages) <= cycles:
            last = self._stages[-1]
            name = f"{self._name}_{len(self._stages)}"
            stage = Signal(len(last), name=name, reset_less=not self._reset)
            self._shift.d.sync += stage.eq(last)
            self._stages.append(stage)
        return self._stages[cycles]


class Tally:
    """Counts from 0 to `most` in unary, so that `any` and `full` come straight from registers."""

    def __init__(self, m: Module, name: str, *, most: int, up: Value, down: Value) -> None:
        level = Signal(most, name=name)
        # As gates, so that synthesis makes no clock enable, which is slower to reach.
        kept = level & (up | ~down).replicate(most)
        m.d.sync += level.eq(level[1:] | kept | (Cat(1, level[:-1]) & (up & ~down).replicate(most)))
        self.level, self.any, self.full = level, level[0], level[-1]


class VariableDelay(wiring.Component):
    """A delay line in distributed RAM, whose length can change.

    Members
    -------
    i : In(width)
        A word in every cycle.
    o : Out(width)
        `i`, `cycles` later.
    cycles : In
        From 1 to `longest`. A new value takes effect one cycle later.
    """

    i: Signal
    o: Signal
    cycles: Signal

    def __init__(self, *, width: int, longest: int) -> None:
        self._longest = longest
        super().__init__({"i": In(width), "o": Out(width), "cycles": In(range(longest + 1))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        head = Signal(ceil_log2(max(2, self._longest - 1)))
        m.d.sync += head.eq(head + 1)
        tail = register(m, head + 2 - self.cycles, "tail", width=len(head))
        stored = distributed_ram(m, "ring", write=Const(1), address=head, data=self.i, read=tail)
        direct = register(m, self.cycles == 1, "direct")
        m.d.comb += self.o.eq(register(m, Mux(direct, self.i, stored), "delayed"))
        return m
