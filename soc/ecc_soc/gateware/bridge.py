"""The serial bridge, by which a host reaches the peripheral over a UART."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.crc.catalog import CRC32_JAMCRC
from amaranth.lib.wiring import In, Out

from ecc_core.configuration import Configuration
from fpmm.cells import PORTABLE, Family
from fpmm.pipeline import register

from .. import frames
from .peripheral import Peripheral
from .serial_line import Receiver, Transmitter, baud_divisor
from .soc_library import wishbone

_FRAME_BITS = frames.FRAME_BYTES * frames.BITS_PER_BYTE


class Bridge(wiring.Component):
    """A Wishbone master that makes one access for each intact frame on a serial line, and replies.

    A write with the last request's sequence number is answered but not made again. After a
    reset nothing is accessed until a request opens the bridge, so the host cannot miss one.
    One shift register holds the request and then the reply, whose data is always replaced:
    nothing that was written can come back.

    Members
    -------
    rx : In
        The line from the host. It need not be synchronous.
    tx : Out
        The line to the host.
    bus : Out(wishbone.Signature)
        To the peripheral.
    """

    rx: Signal
    tx: Signal
    bus: Any

    def __init__(self, *, clock_hz: float) -> None:
        self._divisor = baud_divisor(clock_hz, frames.BAUD)
        self._greeting = {"version": frames.VERSION, "clock_khz": int(clock_hz // 1000)}
        address_bits = frames.LAYOUT["address"]
        bus = wishbone.Signature(addr_width=address_bits, data_width=32, granularity=8)
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1), "bus": Out(bus)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.receiver = receiver = Receiver(divisor=self._divisor)
        m.submodules.transmitter = transmitter = Transmitter(divisor=self._divisor)
        crc: Any = CRC32_JAMCRC(data_width=1).create()
        m.submodules.crc = crc
        frame: Any = Signal(data.StructLayout(dict(frames.LAYOUT)))
        bits, bus = frame.as_value(), self.bus

        # Both directions step through a frame alike. A CRC that is fed its own bits shifts out.
        restart, step, replying = Signal(), Signal(), Signal()
        count = Signal(range(_FRAME_BITS))
        in_check = count[-1]
        assert 1 << len(count) - 1 == len(bits)
        outgoing = register(m, Mux(in_check, crc.crc[0], bits[0]), "outgoing")
        bit = register(m, Mux(replying, outgoing, receiver.bit), "bit")
        last_bit = register(m, count == _FRAME_BITS - 1, "last_bit")
        complete = register(m, step & last_bit, "complete")
        shift = Signal()
        m.d.sync += [restart.eq(0), step.eq(0), shift.eq(0)]
        with m.If(restart | step):
            m.d.sync += count.eq(Mux(restart, 0, count + 1))
        with m.If(shift):
            m.d.sync += bits.eq(Cat(bits[1:], bit & ~replying))

        opened, accessing, reading, blank = (Signal() for _ in range(4))
        previous = Signal.like(frame.sequence)
        repeated = register(m, frame.sequence == previous, "repeated")
        intact = register(m, crc.match_detected, "intact")
        m.d.sync += blank.eq(0)
        with m.If(reading):
            m.d.sync += frame.data.eq(bus.dat_r)
        with m.If(blank):
            greeting = frames.pack(frames.GREETING, self._greeting)
            m.d.sync += frame.data.eq(Mux(frame.open, greeting, 0))

        with m.FSM():
            with m.State("IDLE"), m.If(receiver.mark):
                m.d.sync += restart.eq(1)
                m.next = "RECEIVE"
            with m.State("RECEIVE"):
                m.d.sync += [restart.eq(receiver.mark), step.eq(receiver.valid)]
                m.d.sync += shift.eq(receiver.valid & ~in_check)
                with m.If(complete):
                    m.next = "SETTLE"
            with m.State("SETTLE"):
                m.next = "CHECK"
            with m.State("CHECK"):
                m.next = "IDLE"
                with m.If(intact & ~frame.reply):
                    m.next = "DECIDE"
            with m.State("DECIDE"):
                with m.If(frame.open | ~opened | frame.write & repeated):
                    m.d.sync += [opened.eq(opened | frame.open), blank.eq(1)]
                    m.next = "ANSWER"
                with m.Else():
                    m.d.sync += [accessing.eq(1), reading.eq(~frame.write)]
                    m.next = "ACCESS"
            with m.State("ACCESS"), m.If(bus.ack):
                m.d.sync += [accessing.eq(0), reading.eq(0), blank.eq(frame.write)]
                m.next = "ANSWER"
            with m.State("ANSWER"):
                m.d.sync += [frame.reply.eq(1), frame.closed.eq(~opened)]
                m.d.sync += [previous.eq(frame.sequence), restart.eq(1), replying.eq(1)]
                m.next = "REPLY"
            with m.State("REPLY"):
                m.d.sync += [step.eq(transmitter.taken), shift.eq(transmitter.taken & ~in_check)]
                with m.If(complete):
                    m.d.sync += replying.eq(0)
                    m.next = "IDLE"

        m.d.comb += [
            receiver.rx.eq(self.rx),
            self.tx.eq(transmitter.tx),
            transmitter.sending.eq(replying),
            transmitter.bit.eq(outgoing),
            crc.start.eq(restart),
            crc.valid.eq(step),
            crc.data.eq(bit),
            bus.cyc.eq(accessing),
            bus.stb.eq(accessing),
            bus.we.eq(frame.write),
            bus.adr.eq(frame.address),
            bus.sel.eq(-1),
            bus.dat_w.eq(frame.data),
        ]
        return m


class BridgedPeripheral(wiring.Component):
    """A `Peripheral` behind a `Bridge`: all of a board but its clock and its reset.

    Members
    -------
    rx : In
        The line from the host. It need not be synchronous.
    tx : Out
        The line to the host.
    """

    rx: Signal
    tx: Signal

    def __init__(
        self, core: str | Configuration = "default", *, family: Family = PORTABLE, clock_hz: float
    ) -> None:
        self._bridge = Bridge(clock_hz=clock_hz)
        self._peripheral = Peripheral(core, family=family)
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.bridge = bridge = self._bridge
        m.submodules.peripheral = peripheral = self._peripheral
        wiring.connect(m, bridge.bus, peripheral.bus)
        m.d.comb += [bridge.rx.eq(self.rx), self.tx.eq(bridge.tx)]
        return m
