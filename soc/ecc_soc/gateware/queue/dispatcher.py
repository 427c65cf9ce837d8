"""The dispatcher, which decides what the mover does next."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from fpmm.cells.ram import Ram
from fpmm.hdl.pipeline import one_of, register
from fpmm.support.words import count_words, mask

from ..port import WORD_BITS
from .entries import Entries
from .mover import Mover
from .planner import PLANNING_CYCLES, Planner
from .shape import QueueShape

SETTLING_CYCLES = Ram.latency + PLANNING_CYCLES + 2
"""From the choice of an entry until its header is read, planned, and given a core."""


@dataclass(frozen=True)
class Probes:
    """The signals inside `Dispatcher` that the proofs and the audit read."""

    states: dict[str, Value]
    running: Signal
    entry_of: list[Signal]
    fence: Signal
    is_pending: Signal
    settled: Signal
    free: Signal


class Dispatcher(wiring.Component):
    """Gives each job, in order, to the first idle core that holds its curve, and fetches results.

    A job that no core can do is sent to none, which erases its operands, and is answered at once.
    A command takes its turn among the jobs: it waits until those before it have finished, and runs
    alone. No choice depends on an operand or a result.

    It drives `entries`, `planner` and `mover`, which its parent adds to the design.

    Members
    -------
    start : In
        A command has been written. It is ignored while `busy`.
    busy : Out
        A command is waiting or running, or the erasure that follows a reset.
    done : Out
        This is the last busy cycle.
    erasing : Out
        It is that erasure.
    jobs_erasing, results_erasing : In
        That RAM has words to erase.
    entry : Out
        The entry whose header the planner must be given, unless its `is_command` is set.
    open : Out
        A pulse before that entry's result is fetched.
    """

    start: Signal
    busy: Signal
    done: Signal
    erasing: Signal
    jobs_erasing: Signal
    results_erasing: Signal
    entry: Signal
    open: Signal

    # Set by `elaborate`.
    probes: Probes

    def __init__(self, shape: QueueShape, entries: Entries, planner: Planner, mover: Mover) -> None:
        self._shape, self._entries, self._planner, self._mover = shape, entries, planner, mover
        super().__init__(
            {
                **dict.fromkeys(("start", "jobs_erasing", "results_erasing"), In(1)),
                **dict.fromkeys(("busy", "erasing"), Out(1, init=1)),
                **{"done": Out(1), "entry": Out(range(shape.entries)), "open": Out(1)},
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        entries, planner, mover, count = (
            self._entries,
            self._planner,
            self._mover,
            self._shape.count,
        )
        order, is_command = mover.order, planner.is_command
        running = Signal(count)
        is_pending, fence = Signal(), Signal.like(entries.tail)
        entry_of = [Signal.like(self.entry, name=f"entry_of{n}") for n in range(count)]
        free = register(m, _lowest(planner.cores & ~running), "free", width=count)
        finished = _lowest(running & mover.idle)
        is_fenced = is_pending & (entries.next == fence)
        waited, settled = Signal(range(SETTLING_CYCLES + 1)), Signal()
        m.d.sync += [each.eq(0) for each in (mover.go, self.open, self.done, waited, settled)]
        m.d.comb += entries.finishing.eq(self.entry)

        def settle() -> None:
            m.d.sync += [waited.eq(waited + 1), settled.eq(waited == SETTLING_CYCLES - 1)]

        with m.If(self.start & ~self.busy):
            m.d.sync += [self.busy.eq(1), is_pending.eq(1), fence.eq(entries.tail)]
        with m.If(self.done):
            m.d.sync += [self.busy.eq(0), self.erasing.eq(0)]
        with m.FSM() as fsm:
            with m.State("RESET"), m.If(mover.done):
                self._order_fetch(m, in_window=1, slots=0)
                m.next = "ERASE"
            with m.State("ERASE"), m.If(mover.done):
                m.next = "WAKE"
            with m.State("WAKE"):
                with m.If(mover.idle.all() & ~self.jobs_erasing & ~self.results_erasing):
                    m.d.sync += self.done.eq(1)
                    m.next = "CHOOSE"
            with m.State("CHOOSE"):
                m.d.sync += [self.entry.eq(entries.next), is_command.eq(is_fenced)]
                m.next = "SURVEY"
                with m.If(Mux(is_fenced, ~running.any(), entries.next != entries.tail)):
                    m.next = "PLAN"
            with m.State("PLAN"):
                settle()
                with m.If(settled):
                    m.next = "SURVEY"
                    with m.If(free.any() | ~planner.cores.any()):
                        self._order_sending(
                            m, Mux(is_command & planner.is_shared, planner.cores, free)
                        )
                        m.next = "SEND"
            with m.State("SEND"), m.If(mover.done):
                m.d.comb += entries.take.eq(~is_command)
                m.next = "RECALL"
                with m.If(~is_command & order.cores.any()):
                    m.d.sync += running.eq(running | order.cores)
                    for index, kept in enumerate(entry_of):
                        with m.If(order.cores[index]):
                            m.d.sync += kept.eq(self.entry)
                    m.next = "CHOOSE"
            with m.State("SURVEY"):
                m.d.sync += [order.cores.eq(finished), is_command.eq(0)]
                m.next = "CHOOSE"
                with m.If((running & mover.idle).any()):
                    m.next = "FIND"
            with m.State("FIND"):
                m.d.sync += self.entry.eq(one_of(zip(order.cores, entry_of, strict=True)))
                m.next = "RECALL"
            with m.State("RECALL"):
                settle()
                with m.If(settled):
                    m.next = "AWAIT"
            with m.State("AWAIT"), m.If(~(order.cores & ~mover.idle).any() & ~self.results_erasing):
                slots = planner.outputs | Mux(is_command, planner.operands, 0)
                self._order_fetch(m, in_window=is_command, slots=Mux(order.cores.any(), slots, 0))
                m.d.sync += [order.refusal.eq(planner.refusal), self.open.eq(~is_command)]
                m.next = "FETCH"
            with m.State("FETCH"), m.If(mover.done):
                m.d.comb += [entries.finish.eq(~is_command), planner.conclude.eq(is_command)]
                m.d.sync += [running.eq(running & ~order.cores), self.done.eq(is_command)]
                with m.If(is_command):
                    m.d.sync += is_pending.eq(0)
                m.next = "CHOOSE"
        states = {name: fsm.ongoing(name) for name in fsm.encoding}
        self.probes = Probes(states, running, entry_of, fence, is_pending, settled, free)
        return m

    def _order_sending(self, m: Module, cores: Value) -> None:
        """A command also takes along the results' slots that the host can write, to keep them."""
        planner, order, outline = self._planner, self._mover.order, self._shape.outline
        job, slots = planner.job, planner.operands
        m.d.sync += [self._mover.go.eq(1), order.fetches.eq(0), order.cores.eq(cores)]
        m.d.sync += [order.in_window.eq(planner.is_command), order.command.eq(job.command)]
        with m.If(planner.is_command):
            m.d.sync += order.slots.eq(slots | planner.outputs & ~mask(outline.result_slots))
            m.d.sync += order.words.eq(count_words(outline.max_bits, WORD_BITS))
        with m.Elif(planner.cores.any()):
            m.d.sync += [order.slots.eq(slots), order.words.eq(job.words)]
        with m.Else():
            m.d.sync += [order.slots.eq(job.count.any()), order.words.eq(job.count)]

    def _order_fetch(self, m: Module, *, in_window: Any, slots: Any) -> None:
        """The bus's window also gets every word that a command erases, as a core leaves it."""
        shape, order = self._shape, self._mover.order
        words = Mux(in_window, 1 << shape.window.word_index_bits, self._planner.job.words)
        m.d.sync += [self._mover.go.eq(1), order.fetches.eq(1), order.in_window.eq(in_window)]
        m.d.sync += order.slots.eq(slots | Mux(in_window, mask(shape.outline.erased_slots), 0))
        m.d.sync += order.words.eq(words)


def _lowest(bits: Value) -> Value:
    """Returns `bits` with all but the lowest one cleared."""
    return Cat(bits[index] & ~bits[:index].any() for index in range(len(bits)))
