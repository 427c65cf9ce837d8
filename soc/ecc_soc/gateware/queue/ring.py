"""The ring that leads from the mover through every core and back, and a core's station on it.

Each hop is from one register to the next, and has few wires, so a core can lie anywhere on the
chip. Even the reset goes this way. Only a message's `data` can be secret.
"""

from typing import Any

from amaranth import Cat, ClockDomain, ClockSignal, DomainRenamer, Module, Mux, Signal
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2, exact_log2

from ecc_core import Outcome
from ecc_core.gateware import Core
from fpmm.cells import Family
from fpmm.hdl.secrecy import Secrecy, declare_ram

from ...registers import WORD_BYTES
from ..port import WORD_BITS
from .shape import QueueShape

HOP_CYCLES = 2
LANE_BITS = exact_log2(WORD_BYTES)


class Op(enum.Enum, shape=3):
    """What a message does. All but IDLE and SELECT concern only the selected stations."""

    IDLE = 0
    """Each station whose core is idle sets its own bit of `argument`."""
    SELECT = 1
    """Selects the stations whose bits are set in `argument`."""
    SIZE = 2
    """Sets the core's size to `argument`."""
    START = 3
    """Starts the command `argument`."""
    WRITE = 4
    """Writes `data` to the byte of the window that `argument` addresses."""
    POINT = 5
    """Only addresses a word. Two of these must come just before the word's four READs."""
    READ = 6
    """Puts the addressed byte in `data`. A word is erased with its last byte."""
    OUTCOME = 7
    """Puts the core's outcome in `argument`, but a SUCCESS replaces only NONE."""


def message_layout(shape: QueueShape) -> data.StructLayout:
    """Returns the layout of what passes each point of the ring in one cycle."""
    address_bits = LANE_BITS + ceil_log2(shape.window.depth)
    bits = max(8, address_bits, shape.count, shape.outline.max_bits.bit_length())
    return data.StructLayout({"reset": 1, "op": Op, "argument": bits, "data": 8})


class Station(wiring.Component):
    """One core, with an operand window of its own that only the ring can reach.

    Members
    -------
    i : In(message)
        From the station before.
    o : Out(message)
        The same message, or the answer to it, `HOP_CYCLES` later.
    """

    i: Any
    o: Any

    # Set by `elaborate`.
    message: Any
    selected: Signal

    def __init__(self, shape: QueueShape, index: int, family: Family) -> None:
        self._shape, self._index = shape, index
        self.core = Core(shape.cores[index], family=family)
        depth = self.core.window_signature.depth
        self.ram = family.ram(width=WORD_BITS, depth=depth, lanes=WORD_BYTES)
        declare_ram(self.ram, Secrecy.ERASED)
        super().__init__({"i": In(message_layout(shape)), "o": Out(message_layout(shape))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core, index = self.core, self._index
        message: Any = Signal(self.i.shape(), reset_less=True)
        self.message = message
        passed: Any = Signal(self.i.shape(), reset_less=True)
        self.selected = selected = Signal(name="selected", reset_less=True)
        size = Signal(len(message.argument), reset_less=True)
        domain: Any = ClockDomain("station", local=True)
        m.domains += domain
        m.submodules.core = DomainRenamer("station")(core)
        m.d.comb += [domain.clk.eq(ClockSignal()), domain.rst.eq(message.reset)]
        m.d.comb += [self.o.eq(passed), core.size.eq(size), core.command.eq(message.argument)]
        m.d.comb += core.start.eq(selected & (message.op == Op.START))
        m.d.sync += [message.eq(self.i), passed.eq(message)]
        with m.If(message.op == Op.IDLE):
            m.d.sync += passed.argument[index].eq(~core.busy)
        with m.If(message.op == Op.SELECT):
            m.d.sync += selected.eq(message.argument[index])
        with m.If(selected & (message.op == Op.SIZE)):
            m.d.sync += size.eq(message.argument)
        is_news = (core.outcome != Outcome.SUCCESS) | (message.argument == Outcome.NONE)
        with m.If(selected & (message.op == Op.OUTCOME) & is_news):
            m.d.sync += passed.argument.eq(core.outcome)
        self._serve_window(m, passed.data)
        return m

    def _serve_window(self, m: Module, answer: Signal) -> None:
        """The ring addresses the widest core's window. Words that this core lacks are skipped."""
        m.submodules.window = ram = self.ram
        message, window, busy = self.message, self.core.window, self.core.busy
        own, widest = self.core.window_signature, self._shape.window
        lane, place = message.argument[:LANE_BITS], message.argument[LANE_BITS:]
        word, slot = place[: widest.word_index_bits], place[widest.word_index_bits :]
        address = Cat(word[: own.word_index_bits], slot)
        is_ours = self.selected & ~word[own.word_index_bits :].any()
        if own.slots < widest.slots:
            is_ours &= slot < own.slots
        writes, reads = (is_ours & (message.op == op) for op in (Op.WRITE, Op.READ))
        lanes = Mux(writes, 1 << lane, (reads & lane.all()).replicate(WORD_BYTES))
        byte = Mux(message.op == Op.WRITE, message.data, 0)
        m.d.comb += [
            ram.read_address.eq(Mux(busy, window.read_address, address)),
            ram.write_address.eq(Mux(busy, window.write_address, address)),
            ram.write_data.eq(Mux(busy, window.write_data, byte.replicate(WORD_BYTES))),
            ram.write_enable.eq(Mux(busy, window.write_enable.replicate(WORD_BYTES), lanes)),
            window.read_data.eq(ram.read_data),
        ]
        with m.If(reads):
            m.d.sync += answer.eq(ram.read_data.word_select(lane, 8))
