"""The queue's registers: what the host's accesses do to the jobs and the results."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ecc_core import Slot
from fpmm.hdl.pipeline import Taps, one_of, register

from ... import registers
from ...registers import WORD_BYTES, Register
from ..port import REQUEST, WORD_BITS
from .entries import Entries
from .jobs import Jobs
from .results import Results
from .shape import QueueShape


def queue_constants(shape: QueueShape) -> dict[Register, int]:
    """Returns the values of the queue's constant registers. A wide one's first word is lowest."""
    names = dict.fromkeys(shape.fixed_curves.values())
    sizes = {"cores": shape.count, "entries": shape.entries, "any_bits": shape.any_bits}
    return {
        registers.QUEUE_SHAPE: registers.QUEUE_SHAPE.pack(**sizes),
        registers.FIXED_CURVES: sum(name << WORD_BITS * n for n, name in enumerate(names)),
    }


class HostQueue(wiring.Component):
    """Decodes the bus's accesses to the queue, with the timing of the operand window's::

        cycle   0                    1                         3
                accepted, request    written, allowed          read_data

    It drives `entries`, `jobs` and `results`, which its parent adds to the design.

    Members
    -------
    accepted : In
        The register block accepts `request`, whatever its address.
    request : In(REQUEST)
    written : In(32)
        The request's data.
    locked : In
        The window, and the registers that a command reads, refuse this request.
    erasing : In
        The queue takes no job.
    loading : In
        LOAD_CURVE is waiting or running, so `curve` becomes the name of the curve in the window.
    allowed : Out
        The access is to the queue, and is carried out.
    read_data : Out(32)
        Zero unless a read was allowed.
    curve : Out(32)
        What CURVE holds.
    irq : Out
        There are as many results as QUEUE_LEVEL asks for.
    """

    accepted: Signal
    request: Any
    written: Signal
    locked: Signal
    erasing: Signal
    loading: Signal
    allowed: Signal
    read_data: Signal
    curve: Signal
    irq: Signal

    def __init__(self, shape: QueueShape, entries: Entries, jobs: Jobs, results: Results) -> None:
        self._shape, self._entries, self._jobs, self._results = shape, entries, jobs, results
        super().__init__(
            {
                **dict.fromkeys(("accepted", "locked", "erasing", "loading"), In(1)),
                **{"request": In(REQUEST), "written": In(WORD_BITS)},
                **dict.fromkeys(("allowed", "irq"), Out(1)),
                **dict.fromkeys(("read_data", "curve"), Out(WORD_BITS)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        entries, jobs, results, request = self._entries, self._jobs, self._results, self.request
        level = Signal(registers.QUEUE_LEVEL.fields[0].width)
        has_room = entries.room.any() & ~self.erasing
        index = request.address[: exact_log2(registers.RESULTS.words)]
        allowed: list[Value] = []

        def write(entry: Register, when: Any = 1) -> Value:
            is_whole = self._asks(entry) & request.write & request.lanes.all()
            allowed.append(Taps(m, is_whole & when, f"write_{entry.name.lower()}", reset=True)[1])
            return allowed[-1]

        def read(entry: Register, when: Any = 1) -> Taps:
            taps = Taps(
                m, self._asks(entry) & ~request.write & when, entry.name.lower(), reset=True
            )
            allowed.append(taps[1])
            return taps

        too_many = self._asks(registers.JOB_DATA) & request.write & has_room & ~jobs.takes_more
        m.d.sync += jobs.overflow.eq(too_many)
        m.d.comb += [
            jobs.word.eq(self.written),
            jobs.append.eq(write(registers.JOB_DATA, has_room & jobs.takes_more)),
            jobs.submit.eq(write(registers.JOB, has_room)),
            entries.submit.eq(jobs.submit),
            entries.acknowledge.eq(write(registers.ACKNOWLEDGE, entries.answered.any())),
            results.index.eq(index),
        ]
        for entry, value in ((registers.JOB_CURVE, jobs.curve), (registers.QUEUE_LEVEL, level)):
            with m.If(write(entry)):
                m.d.sync += value.eq(self.written)
        with m.If(self.loading):
            m.d.sync += self.curve.eq(self._first_word(m, Slot.N) ^ self._first_word(m, Slot.GY))
        with m.Elif(write(registers.CURVE, ~self.locked)):
            m.d.sync += self.curve.eq(self.written)

        clock, constants = Signal(WORD_BITS), queue_constants(self._shape)
        is_reached = level.any() & (entries.answered >= level)
        is_drained = register(m, entries.room + entries.answered == entries.count, "is_drained")
        m.d.sync += [clock.eq(clock + 1), self.irq.eq(is_reached)]
        status = registers.QUEUE_STATUS.pack(
            ready=self.irq | is_drained,
            results=register(m, entries.answered, "results"),
            room=register(m, Mux(self.erasing, 0, entries.room), "room"),
        )
        curves = Const(constants[registers.FIXED_CURVES], WORD_BITS * registers.FIXED_CURVES.words)
        which = register(m, index, "which", width=exact_log2(registers.FIXED_CURVES.words))
        values = {
            registers.QUEUE_SHAPE: Const(constants[registers.QUEUE_SHAPE]),
            registers.QUEUE_STATUS: status,
            registers.CLOCK: clock,
            registers.QUEUE_LEVEL: level,
            registers.FIXED_CURVES: curves.word_select(which, WORD_BITS),
        }
        word = one_of((read(entry)[1], value) for entry, value in values.items())
        shows_result = read(registers.RESULTS, index < results.readable)[3]
        from_register = Taps(m, word[:WORD_BITS], "word")[2]
        shown_result = Signal(WORD_BITS)  # the one way out of the queue, which the audit watches
        m.d.comb += shown_result.eq(Mux(shows_result, results.read_data, 0))
        m.d.comb += self.read_data.eq(from_register | shown_result)
        m.d.comb += self.allowed.eq(Cat(allowed).any())
        return m

    def _asks(self, entry: Register) -> Value:
        """Whether a request for a word of the register is accepted in this cycle."""
        first, address = entry.address // WORD_BYTES, self.request.address
        bits = (entry.words - 1).bit_length()
        is_inside = address[:bits] < entry.words if entry.words % (1 << bits) else 1
        return self.accepted & (address[bits:] == first >> bits) & is_inside

    def _first_word(self, m: Module, slot: Slot) -> Signal:
        """Returns a copy of a slot's first word, so that nothing in the window steers a job."""
        copy, request = (
            Signal(WORD_BITS, name=f"first_of_{slot.name}", reset_less=True),
            self.request,
        )
        is_ours = request.address == registers.slot_address(slot) // WORD_BYTES
        writes = self.accepted & request.write & is_ours & ~self.locked
        lanes = Signal(WORD_BYTES, name=f"lanes_of_{slot.name}")
        m.submodules[f"copy_of_{slot.name}"] = inner = Module()
        inner.d.sync += lanes.eq(Mux(writes, request.lanes, 0))
        for lane in range(WORD_BYTES):
            with inner.If(lanes[lane]):
                inner.d.sync += copy.word_select(lane, 8).eq(self.written.word_select(lane, 8))
        return copy
