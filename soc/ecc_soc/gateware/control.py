"""The control and status registers."""

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ecc_core.abi import Outcome
from fpmm.hdl.pipeline import one_of, register

from .. import registers
from ..registers import KEY_REGISTERS, WORD_BYTES, Register
from .soc_library import csr

ADDRESS_BITS = ceil_log2(KEY_REGISTERS[-1].address // WORD_BYTES + 1)


def _csr_register(entry: Register) -> Any:
    action = getattr(csr.action, entry.access)
    fields, position = {}, 0
    for field in entry.fields:
        if field.low > position:
            fields[f"_unused{position}"] = csr.Field(csr.action.ResR0W0, field.low - position)
        fields[field.name] = csr.Field(action, field.width)
        position = field.low + field.width
    return csr.Register(fields, access={"R": "r", "W": "w"}.get(entry.access, "rw"))


class Control(wiring.Component):
    """The registers of `entries`, and the core's signals behind them.

    Members
    -------
    address : In
        The word address of the next cycle's access.
    read, write : In
        An access that the register block has allowed.
    write_data : In(32)
        The word to write, with `write`.
    read_data : Out(32)
        The word read, a cycle after `read`, and zero at other times.
    start : Out
        COMMAND is being written.
    command : Out(32)
        The word written, with `start`.
    abort : Out
        ABORT is being written.
    feed : Out
        ENTROPY is being written.
    entropy : Out(32)
        The word written, with `feed`.
    size : Out(32)
        What SIZE holds.
    irq : Out
        High while an enabled event is pending.
    busy : In
        The core is running.
    done : In
        The core is in its last busy cycle.
    outcome : In(8)
        How the command ended, with `done`.
    needs_entropy : In
        The entropy pool has room.
    refused : In
        An access is being refused.
    fault : In
        The core's next `done` ends with the outcome FAULT, even if no command was running.
    """

    address: Signal
    read: Signal
    write: Signal
    write_data: Signal
    read_data: Signal
    start: Signal
    abort: Signal
    command: Signal
    size: Signal
    done: Signal
    busy: Signal
    outcome: Signal
    refused: Signal
    irq: Signal
    fault: Signal
    feed: Signal
    entropy: Signal
    needs_entropy: Signal

    def __init__(self, entries: Sequence[Register], *, constants: Mapping[Register, int]) -> None:
        self._constants = constants
        self.registers = {entry: _csr_register(entry) for entry in entries}
        super().__init__(
            {
                "address": In(ADDRESS_BITS),
                **dict.fromkeys(("read", "write"), In(1)),
                "write_data": In(32),
                **dict.fromkeys(("start", "abort", "feed", "irq"), Out(1)),
                **dict.fromkeys(("read_data", "command", "size", "entropy"), Out(32)),
                **dict.fromkeys(("done", "busy", "refused", "fault", "needs_entropy"), In(1)),
                "outcome": In(8),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._connect(m)
        fields = {entry: hardware.f for entry, hardware in self.registers.items()}
        events, enable = fields[registers.EVENTS], fields[registers.IRQ_ENABLE]
        command = fields[registers.COMMAND].value

        commanded = Signal()  # busy, and not just erasing after a reset
        faulted, cycles = Signal(), Signal(32)
        outcome = Signal(8, init=Outcome.NONE)
        with m.If(commanded):
            m.d.sync += cycles.eq(cycles + 1)
        with m.If(self.busy):
            m.d.sync += outcome.eq(Outcome.NONE)
        with m.If(self.done):
            m.d.sync += [commanded.eq(0), faulted.eq(0)]
            m.d.sync += outcome.eq(Mux(faulted, Outcome.FAULT, self.outcome))
        with m.If(self.start):
            m.d.sync += cycles.eq(0)
        with m.If(self.start | self.abort | self.fault):
            m.d.sync += [commanded.eq(1), outcome.eq(Outcome.NONE)]
        with m.If(self.fault):
            m.d.sync += faulted.eq(1)

        m.d.comb += [
            self.start.eq(command.w_stb),
            self.command.eq(command.w_data),
            self.abort.eq(fields[registers.ABORT].value.w_stb),
            self.feed.eq(fields[registers.ENTROPY].value.w_stb),
            self.entropy.eq(fields[registers.ENTROPY].value.w_data),
            fields[registers.STATUS].needs_entropy.r_data.eq(self.needs_entropy),
            self.size.eq(fields[registers.SIZE].value.data),
            fields[registers.STATUS].busy.r_data.eq(self.busy),
            fields[registers.STATUS].outcome.r_data.eq(outcome),
            fields[registers.CYCLES].value.r_data.eq(cycles),
            events.done.set.eq(self.done & commanded),
            events.refused.set.eq(self.refused),
        ]
        m.d.sync += self.irq.eq(
            (events.done.data & enable.done.data) | (events.refused.data & enable.refused.data)
        )
        return m

    def _connect(self, m: Module) -> None:
        """Carries out the accesses. The address comes a cycle early, so it is decoded in time."""
        written = register(m, Mux(self.write, self.write_data, 0), "written")
        reads: list[tuple[Value, Value]] = []
        for entry, hardware in self.registers.items():
            m.submodules[entry.name.lower()] = hardware
            named = register(m, self.address == entry.address // WORD_BYTES, "named")
            element = hardware.element
            if element.access.readable():
                m.d.comb += element.r_stb.eq(self.read & named)
                word = Const(self._constants[entry]) if entry in self._constants else element.r_data
                reads.append((named, word))
            if element.access.writable():
                m.d.sync += (strobe := Signal(name="strobe")).eq(self.write & named)
                m.d.comb += [element.w_stb.eq(strobe), element.w_data.eq(written)]
        m.d.sync += self.read_data.eq(Mux(self.read, one_of(reads), 0))
