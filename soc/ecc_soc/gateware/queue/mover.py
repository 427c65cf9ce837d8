"""The mover, which carries numbers over the ring: operands to the cores, and results back."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ecc_core.window import Window
from fpmm.hdl.pipeline import register

from ..port import WORD_BITS
from .ring import HOP_CYCLES, LANE_BITS, Op, message_layout
from .shape import QueueShape

_FIRST_PHASE = 6  # a word's phases are 6 and 7, which point at it, and then its lanes 0 to 3
_OWN_CYCLES = 4  # the mover's registers on the ring, and those that store a word


def order_layout(shape: QueueShape) -> data.StructLayout:
    """Returns the layout of one order to the mover.

    The mover moves `words` words of each of the `slots`, to the `cores` or, if it `fetches`, from
    them. The other end is the bus's window if `in_window`, and otherwise the queues. After sending,
    it starts `command`. The outcome of a fetch from no core is `refusal`.
    """
    most_words = max(1 << shape.window.word_index_bits, shape.job_words)
    fields = {"cores": shape.count, "slots": shape.outline.slots, "words": range(most_words + 1)}
    return data.StructLayout(fields | {"fetches": 1, "in_window": 1, "command": 8, "refusal": 8})


class Mover(wiring.Component):
    """Carries out one order at a time, in a time that depends on the order alone.

    A word takes six cycles. An order is done when its last message has come round, so `idle` then
    knows of the command that it started. After a reset the mover resets the cores in the same way.

    Members
    -------
    order : In(order_layout)
        What to do. It must hold from `go` until `done`.
    go : In
        A pulse that starts the order.
    done : Out
        A pulse at the end of an order, and of the cores' reset.
    size : In
        What the cores take as SIZE, with operands from the window.
    operands : In(stream of 32 bits)
        The jobs' words. One must be ready two cycles after the last was taken.
    window : Out(WindowSignature)
        The bus's operand window.
    result : Out(stream of 32 bits, always ready)
        The words that are fetched for a job.
    outcome : Out(8)
        The outcome of a fetch, from before its first word.
    idle : Out
        A bit for each core that was idle when it was last asked.
    o : Out(message), i : In(message)
        The two ends of the ring.
    """

    order: Any
    go: Signal
    done: Signal
    size: Signal
    operands: stream.Interface
    window: Window
    result: stream.Interface
    outcome: Signal
    idle: Signal
    o: Any
    i: Any

    def __init__(self, shape: QueueShape) -> None:
        self._shape, message = shape, message_layout(shape)
        super().__init__(
            {
                **{"order": In(order_layout(shape)), "go": In(1), "done": Out(1)},
                "size": In(range(shape.outline.max_bits + 1)),
                "operands": In(stream.Signature(WORD_BITS)),
                "window": Out(shape.window),
                "result": Out(stream.Signature(WORD_BITS, always_ready=True)),
                **{"outcome": Out(8), "idle": Out(shape.count)},
                **{"o": Out(message, init={"reset": 1}), "i": In(message)},
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        order, index_bits = self.order, self._shape.window.word_index_bits
        slots_left, slot = Signal.like(order.slots), Signal(range(len(order.slots)))
        word, phase = Signal.like(order.words), Signal(LANE_BITS + 1, init=_FIRST_PHASE)
        lane, points, address = phase[:LANE_BITS], phase[-1], Cat(word[:index_bits], slot)
        is_last_word = register(m, word + 1 == order.words, "is_last_word")
        source = Mux(order.in_window, self.window.read_data, self.operands.payload)
        round_trip = HOP_CYCLES * self._shape.count + _OWN_CYCLES
        waited, listens = Signal(range(round_trip + 1)), Signal()
        m.d.comb += self.window.read_address.eq(address)
        m.d.sync += [self.o.eq(0), self.done.eq(0), waited.eq(0)]

        def send(op: Any, argument: Any) -> None:
            m.d.sync += [self.o.op.eq(op), self.o.argument.eq(argument)]

        def next_slot() -> None:
            m.d.sync += [slots_left.eq(slots_left[1:]), slot.eq(slot + 1), word.eq(0)]

        with m.FSM():
            with m.State("ROUND_TRIP"):
                m.d.sync += waited.eq(waited + 1)
                with m.If(waited == round_trip):
                    m.d.sync += self.done.eq(1)
                    m.next = "IDLE"
            with m.State("IDLE"), m.If(self.go):
                send(Op.SELECT, order.cores)
                m.d.sync += [slots_left.eq(order.slots), slot.eq(0), listens.eq(1)]
                m.next = "OPEN"
            with m.State("OPEN"):
                with m.If(order.fetches):
                    send(Op.OUTCOME, order.refusal)
                with m.Elif(order.in_window):
                    send(Op.SIZE, self.size)
                m.next = "SCAN"
            with m.State("SCAN"):
                with m.If(slots_left[0]):
                    m.next = "MOVE"
                with m.Elif(slots_left.any()):
                    next_slot()
                with m.Else():
                    with m.If(~order.fetches):
                        send(Op.START, order.command)
                    m.next = "ROUND_TRIP"
            with m.State("MOVE"):
                send(
                    Mux(points, Op.POINT, Mux(order.fetches, Op.READ, Op.WRITE)), Cat(lane, address)
                )
                m.d.sync += phase.eq(phase + 1)
                with m.If(~points & ~order.fetches):
                    m.d.sync += self.o.data.eq(source.word_select(lane, 8))
                with m.If(~points & lane.all()):
                    m.d.comb += self.operands.ready.eq(~order.fetches & ~order.in_window)
                    m.d.sync += [phase.eq(_FIRST_PHASE), word.eq(word + 1)]
                    with m.If(is_last_word):
                        next_slot()
                        m.next = "SCAN"
        self._receive(m, listens)
        return m

    def _receive(self, m: Module, listens: Signal) -> None:
        """Takes what comes back. Until `listens`, words may be from before a reset."""
        back: Any = Signal(self.i.shape(), reset_less=True)
        gathered, is_whole = Signal(WORD_BITS), Signal()
        is_read = listens & (back.op == Op.READ)
        m.d.sync += [
            back.eq(self.i),
            gathered.eq(Cat(gathered[8:], Mux(is_read, back.data, 0))),
            is_whole.eq(is_read & back.argument[:LANE_BITS].all()),
            self.window.write_address.eq(back.argument[LANE_BITS:]),
        ]
        with m.If(back.op == Op.IDLE):
            m.d.sync += self.idle.eq(back.argument)
        with m.If(back.op == Op.OUTCOME):
            m.d.sync += self.outcome.eq(back.argument)
        m.d.comb += [
            self.window.write_data.eq(gathered),
            self.window.write_enable.eq(is_whole & self.order.in_window),
            self.result.payload.eq(gathered),
            self.result.valid.eq(is_whole & ~self.order.in_window),
        ]
