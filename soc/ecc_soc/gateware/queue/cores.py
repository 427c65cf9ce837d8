"""Many cores and their job queue, which together stand in for one core."""

from amaranth import Module, Mux, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ecc_core import Command, Configuration, Outcome
from ecc_core.window import Window
from fpmm.cells import Family
from fpmm.hdl.pipeline import register

from ...registers import RESULT_HEADER
from ..port import WORD_BITS
from .dispatcher import Dispatcher
from .entries import Entries
from .host import HostQueue
from .jobs import Jobs
from .mover import Mover
from .planner import Planner
from .results import Results
from .ring import Station
from .shape import QueueShape


class QueuedCores(wiring.Component):
    """Cores on a ring, behind a queue. The register block drives it as it would one `Core`.

    ::

        host ─▶ jobs ────▶ mover ─▶ core 0 ─▶ core 1 ─▶ … ─┐
          ▲     window ◀─▶  │ ▲ ◀──────────────────────────┘
          └──── results ◀───┘ └── dispatcher ◀── planner

    A command's operands are copied from the bus's window to a core's, and its results back. An
    abort is a reset of all but `host`, whose ports the register block connects too.

    Members
    -------
    start, abort, command, size, busy, done, outcome, window, needs_entropy
        As those of `Core`. Jobs do not make it `busy`.
    entropy : In(stream)
        Random words for the first core that takes any, on which every command that needs them runs.
    """

    start: Signal
    abort: Signal
    command: Signal
    size: Signal
    busy: Signal
    done: Signal
    outcome: Signal
    window: Window
    entropy: stream.Interface
    needs_entropy: Signal

    def __init__(self, configuration: Configuration, *, family: Family) -> None:
        self.shape = shape = QueueShape(configuration)
        self.window_signature = shape.window
        self.stations = [Station(shape, index, family) for index in range(shape.count)]
        self.entries, self.jobs = Entries(shape.entries), Jobs(shape, family.ram)
        self.results = Results(shape, self.entries, family.ram)
        self.planner, self.mover = Planner(shape), Mover(shape)
        self.dispatcher = Dispatcher(shape, self.entries, self.planner, self.mover)
        self.host = HostQueue(shape, self.entries, self.jobs, self.results)
        super().__init__(
            {
                **dict.fromkeys(("start", "abort"), In(1)),
                **dict.fromkeys(("command", "size"), In(WORD_BITS)),
                **dict.fromkeys(("busy", "done", "needs_entropy"), Out(1)),
                "outcome": Out(8),
                "window": Out(shape.window),
                "entropy": In(stream.Signature(WORD_BITS)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        jobs, results, planner, mover = self.jobs, self.results, self.planner, self.mover
        dispatcher, m.submodules.host = self.dispatcher, self.host
        for name in ("entries", "jobs", "results", "planner", "mover", "dispatcher"):
            m.submodules[name] = ResetInserter(self.abort)(getattr(self, name))
        self._close_ring(m)
        self._take_commands(m)
        wiring.connect(m, jobs.operands, mover.operands)
        wiring.connect(m, wiring.flipped(self.window), mover.window)
        succeeded = register(m, mover.outcome == Outcome.SUCCESS, "succeeded")
        fields = {"outcome": mover.outcome, "length": planner.length, "tag": jobs.header.tag}
        m.d.comb += [
            jobs.tail.eq(self.entries.tail),
            jobs.entry.eq(dispatcher.entry),
            dispatcher.jobs_erasing.eq(jobs.erasing),
            dispatcher.results_erasing.eq(results.erasing),
            planner.succeeded.eq(succeeded),
            results.length.eq(planner.length),
            results.open.eq(dispatcher.open),
            results.store.eq(mover.result.valid & succeeded),
            results.word.eq(mover.result.payload),
            results.header.eq(RESULT_HEADER.pack(**fields)),
            self.host.erasing.eq(dispatcher.erasing),
        ]
        return m

    def _close_ring(self, m: Module) -> None:
        message = self.mover.o
        for index, station in enumerate(self.stations):
            m.submodules[f"core{index}"] = station  # `fpmm.layout` finds the cores by these names
            m.d.comb += station.i.eq(message)
            message = station.o
        m.d.comb += self.mover.i.eq(message)
        pairs = zip(self.stations, self.shape.cores, strict=True)
        if core := next((each.core for each, kind in pairs if kind.microcode.uses_entropy), None):
            wiring.connect(m, wiring.flipped(self.entropy), core.entropy)
            m.d.comb += self.needs_entropy.eq(core.needs_entropy)

    def _take_commands(self, m: Module) -> None:
        dispatcher, planner = self.dispatcher, self.planner
        command, is_aborted = Signal.like(planner.job.command), Signal()
        with m.If(self.start & ~self.busy):
            m.d.sync += command.eq(Mux(self.command[len(command) :].any(), 0, self.command))
        with m.If(self.abort):
            m.d.sync += is_aborted.eq(1)
        fits = register(m, self.size <= self.shape.outline.max_bits, "fits")
        size = register(m, Mux(fits, self.size, 0), "size", width=len(planner.size))
        loading = self.busy & ~dispatcher.erasing & (command == Command.LOAD_CURVE)
        m.d.sync += self.host.loading.eq(loading)
        m.d.comb += [
            dispatcher.start.eq(self.start),
            self.busy.eq(dispatcher.busy),
            self.done.eq(dispatcher.done),
            self.outcome.eq(self.mover.outcome),
            planner.job.eq(self.jobs.header),
            planner.size.eq(size),
            self.mover.size.eq(size),
        ]
        with m.If(dispatcher.erasing):
            m.d.comb += self.outcome.eq(Mux(is_aborted, Outcome.ABORTED, Outcome.NONE))
        with m.If(planner.is_command):
            m.d.comb += [planner.job.command.eq(command), planner.job.curve.eq(self.host.curve)]
