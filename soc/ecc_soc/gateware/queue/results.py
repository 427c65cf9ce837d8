"""The results that wait for the host, each a header and then its numbers."""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from fpmm.cells.ram import Ram
from fpmm.hdl.pipeline import distributed_ram, register
from fpmm.hdl.secrecy import Secrecy, declare_ram

from ..port import WORD_BITS
from .entries import Entries
from .shape import QueueShape


class Results(wiring.Component):
    """A ring of words, in which a job's result gets its place when the job is given to a core.

    The RAM holds the longest result for every entry, so no core ever waits for the host. A result
    is erased once it is acknowledged, and the whole RAM is after a reset. The events and pointers
    are those of `entries`: `take` reserves a place, and `finish` writes its `header`.

    Members
    -------
    length : In
        The words of the numbers, with `take`.
    open : In
        A pulse before the first word of the entry `finishing`. Only if not `erasing`.
    store : In
        `word` is that result's next. On every second cycle at most.
    word, header : In(32)
        What to write.
    index : In
        The word to read, counted from the oldest result's header.
    read_data : Out(32)
        That word, three cycles later. It may be secret unless `index` was below `readable`.
    readable : Out
        The words of all the results that the host may read.
    erasing : Out
        Some words have yet to be erased.
    """

    length: Signal
    open: Signal
    store: Signal
    word: Signal
    header: Signal
    index: Signal
    read_data: Signal
    readable: Signal
    erasing: Signal

    def __init__(self, shape: QueueShape, entries: Entries, ram: type[Ram]) -> None:
        self._entries, bits = entries, ceil_log2(shape.entries * shape.result_words)
        self.ram = declare_ram(ram(width=WORD_BITS, depth=1 << bits), Secrecy.ERASED)
        # The first word that is not erased, and the first that is not acknowledged.
        self.erased, self.base = Signal(bits + 1, init=1 << bits), Signal(bits + 1)
        super().__init__(
            {
                **{"length": In(range(shape.result_words)), "open": In(1), "store": In(1)},
                **{"word": In(WORD_BITS), "header": In(WORD_BITS), "index": In(bits)},
                **{"read_data": Out(WORD_BITS), "readable": Out(bits + 1), "erasing": Out(1)},
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = self.ram
        entries, erased, base = self._entries, self.erased, self.base
        free, end, place = (Signal.like(base, name=name) for name in ("free", "end", "place"))
        following = register(m, free + self.length + 1, "following", width=len(free))

        def kept(name: str, value: Signal, entry: Value) -> Signal:
            """Returns what `value` was when the job in `entry` was taken."""
            ports = {"write": entries.take, "address": entries.next[:-1], "data": value}
            word = distributed_ram(m, f"{name}s", **ports, read=entry, secrecy=Secrecy.PUBLIC)
            return register(m, word, name)

        start = kept("start", free, entries.finishing)
        ready_end = kept("ready_end", following, entries.ready[:-1])
        head_end = kept("head_end", following, entries.head[:-1])
        for pointer, event, value in (
            (free, entries.take, following),
            (end, entries.publish, ready_end),
            (base, entries.acknowledge, head_end),
            (place, self.open | self.store, Mux(self.open, start, place) + 1),
            (erased, self.erasing & ~self.store & ~entries.finish, erased + 1),
        ):
            with m.If(event):
                m.d.sync += pointer.eq(value)
        m.d.comb += [self.erasing.eq(erased != base), self.read_data.eq(ram.read_data)]
        m.d.sync += [
            self.readable.eq(end - base),
            ram.read_address.eq(base + self.index),
            ram.write_enable.eq(self.store | entries.finish | self.erasing),
            ram.write_address.eq(Mux(self.store, place, Mux(entries.finish, start, erased))),
            ram.write_data.eq(Mux(self.store, self.word, Mux(entries.finish, self.header, 0))),
        ]
        return m
