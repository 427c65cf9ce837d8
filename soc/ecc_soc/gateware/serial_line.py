"""The bridge's ends of the serial line: amaranth-stdio's UART (8N1), with frames taken bit by bit.

Bit 0 of a byte marks a frame's first, and the other seven carry the frame.
"""

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from ..frames import BITS_PER_BYTE
from .soc_library import AsyncSerialRX, AsyncSerialTX

MIN_DIVISOR = 8
_BAUD_TOLERANCE = 0.02
_BIT_CYCLES = 4  # between two bits of a frame, for the bridge's pipeline


def baud_divisor(clock_hz: float, baud: int) -> int:
    """The clock cycles in a bit on the line. Raises `ValueError` if no count is near enough."""
    divisor = round(clock_hz / baud)
    if divisor < MIN_DIVISOR or abs(clock_hz / divisor / baud - 1) > _BAUD_TOLERANCE:
        raise ValueError(f"The clock must divide down to {baud} baud, not {clock_hz!r} Hz")
    return divisor


def _without_glitches(m: Module, level: Value, divisor: int) -> Signal:
    """`level`, less any pulse under an eighth of a bit. The UART would take one for a start bit."""
    steady, run = Signal(init=1), Signal(divisor.bit_length() - 2)
    m.d.sync += run.eq(Mux((level == steady) | run[-1], 0, run + 1))
    with m.If(run[-1]):
        m.d.sync += steady.eq(level)
    return steady


class Receiver(wiring.Component):
    """Receives bytes, and hands over their bits one at a time. It keeps none that it has given.

    Members
    -------
    rx : In
        The line. It need not be synchronous.
    mark : Out
        A pulse before the bits of a frame's first byte.
    valid : Out
        A pulse for each bit of a frame.
    bit : Out
        That bit.
    """

    rx: Signal
    mark: Signal
    valid: Signal
    bit: Signal

    def __init__(self, *, divisor: int) -> None:
        self._divisor = divisor
        super().__init__({"rx": In(1, init=1), "mark": Out(1), "valid": Out(1), "bit": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        uart, settled = AsyncSerialRX(divisor=self._divisor), Signal(init=1)
        m.submodules.settle = FFSynchronizer(self.rx, settled, init=1)
        m.submodules.uart = ResetInserter(uart.rdy)(uart)  # or a byte of a key would stay in it
        m.d.comb += [uart.i.eq(_without_glitches(m, settled, self._divisor)), uart.ack.eq(1)]

        left = Signal(BITS_PER_BYTE + 1)  # the bits to hand over, below a one
        phase = Signal(range(_BIT_CYCLES))
        m.d.sync += [
            phase.eq(phase + 1),
            self.mark.eq(uart.rdy & uart.data[0]),
            self.valid.eq(phase.all() & left[1:].any()),
        ]
        m.d.comb += self.bit.eq(left[0])
        with m.If(self.valid):
            m.d.sync += left.eq(left[1:])
        with m.If(uart.rdy):
            m.d.sync += [left.eq(Cat(uart.data[1:], 1)), phase.eq(0)]
        return m


class Transmitter(wiring.Component):
    """Takes the bits of a frame one at a time, and sends them as bytes.

    Members
    -------
    tx : Out
        The line.
    sending : In
        High for one frame, which must fill a whole number of bytes.
    bit : In
        The frame's next bit.
    taken : Out
        A pulse that takes `bit`. Three cycles later, `bit` and `sending` must have followed.
    """

    tx: Signal
    sending: Signal
    bit: Signal
    taken: Signal

    def __init__(self, *, divisor: int) -> None:
        self._divisor = divisor
        super().__init__({"tx": Out(1, init=1), "sending": In(1), "bit": In(1), "taken": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.uart = uart = AsyncSerialTX(divisor=self._divisor)
        gathered = Signal(BITS_PER_BYTE + 1, init=1 << BITS_PER_BYTE)  # the bits, above a one
        full, first, phase = gathered[0], Signal(init=1), Signal(range(_BIT_CYCLES))
        m.d.comb += [uart.data.eq(Cat(first, gathered[1:])), uart.ack.eq(full), self.tx.eq(uart.o)]
        m.d.sync += [
            phase.eq(Mux(self.sending, phase + 1, 0)),
            self.taken.eq(self.sending & phase.all() & ~full),
        ]
        with m.If(self.taken):
            m.d.sync += gathered.eq(Cat(gathered[1:], self.bit))
        with m.If(full & uart.rdy):
            m.d.sync += [gathered.eq(gathered.init), first.eq(0)]
        with m.If(~self.sending & ~full):
            m.d.sync += first.eq(1)
        return m
