"""The jobs that have been submitted: their operands, which are secret, and their headers."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from fpmm.cells.ram import Ram
from fpmm.hdl.secrecy import Secrecy, declare_ram

from ...registers import JOB
from ..erasing_queue import ErasingQueue
from ..port import WORD_BITS
from .shape import QueueShape

HEADER = data.StructLayout(
    {**{field.name: field.width for field in JOB.fields}, "count": 8, "curve": WORD_BITS}
)
"""The fields of JOB, the count of the operands' words that were written, and JOB_CURVE."""


class Jobs(wiring.Component):
    """Keeps the jobs' operands in one stream, and a header for each entry.

    A header counts the words that came before it, so a job with too few or too many spoils no
    other. A word is erased as it is taken, and all are after a reset.

    Members
    -------
    word : In(32)
        What the bus has written.
    curve : In(32)
        What JOB_CURVE holds.
    append : In
        `word` is an operand's. On every third cycle at most, and only if `takes_more`.
    overflow : In
        A word was refused for want of `takes_more`, so the job must fail.
    submit : In
        `word` is a header, for the entry `tail`.
    tail, entry : In
        Entries' indices.
    header : Out(HEADER)
        That of `entry`, two cycles later.
    operands : Out(stream of 32 bits)
        The words, in order.
    takes_more : Out
        The job that is being written is shorter than the longest.
    erasing : Out
        The erasure after a reset is not yet over.
    """

    word: Signal
    curve: Signal
    append: Signal
    overflow: Signal
    submit: Signal
    tail: Signal
    entry: Signal
    header: Any
    operands: stream.Interface
    takes_more: Signal
    erasing: Signal

    def __init__(self, shape: QueueShape, ram: type[Ram]) -> None:
        self._most = shape.job_words
        depth = 1 << ceil_log2(shape.entries * shape.job_words)
        self.words = ErasingQueue(width=WORD_BITS, depth=depth, ram=ram, secrecy=Secrecy.ERASED)
        self.headers = declare_ram(ram(width=HEADER.size, depth=shape.entries), Secrecy.PUBLIC)
        super().__init__(
            {
                **dict.fromkeys(("word", "curve"), In(WORD_BITS)),
                **dict.fromkeys(("append", "overflow", "submit"), In(1)),
                **dict.fromkeys(("tail", "entry"), In(range(shape.entries))),
                **{"header": Out(HEADER), "operands": Out(stream.Signature(WORD_BITS))},
                **{"takes_more": Out(1), "erasing": Out(1, init=1)},
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.words, m.submodules.headers = words, headers = self.words, self.headers
        count, is_spoiled = Signal(range(self._most + 1)), Signal()
        header: Any = Signal(HEADER)
        m.d.comb += [
            words.push.eq(self.append),
            words.entry.eq(self.word),
            words.o.ready.eq(self.operands.ready | self.erasing),
            self.operands.valid.eq(words.o.valid),
            self.operands.payload.eq(words.o.payload),
            header.eq(self.word),
            header.count.eq(count),
            header.curve.eq(self.curve),
            headers.write_enable.eq(self.submit),
            headers.write_address.eq(self.tail),
            headers.write_data.eq(header),
            headers.read_address.eq(self.entry),
            self.header.eq(headers.read_data),
        ]
        with m.If(is_spoiled):
            m.d.comb += header.words.eq(0)
        m.d.sync += self.takes_more.eq(count != self._most)
        with m.If(words.empty):
            m.d.sync += self.erasing.eq(0)
        with m.If(self.append):
            m.d.sync += count.eq(count + 1)
        with m.If(self.overflow):
            m.d.sync += is_spoiled.eq(1)
        with m.If(self.submit):
            m.d.sync += [count.eq(0), is_spoiled.eq(0)]
        return m
