"""The RISC-V system's UART (8N1)."""

from amaranth import Module, Mux, Signal
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from ..gateware.soc_library import AsyncSerial
from .word import OneWord


class Uart(OneWord):
    """A UART behind one Wishbone word. It holds one received byte, which the next replaces.

    Members
    -------
    bus : In(wishbone.Signature)
        A write sends its low byte, and waits for room. A read takes a byte, or gives −1.
    rx : In
        The line from the host. It need not be synchronous.
    tx : Out
        The line to the host.
    """

    rx: Signal
    tx: Signal

    def __init__(self, *, divisor: int) -> None:
        self._divisor = divisor
        super().__init__("data", {"rx": In(1, init=1), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.serial = serial = AsyncSerial(divisor=self._divisor)
        m.submodules.settle = FFSynchronizer(self.rx, serial.rx.i, init=1)
        bus, held = self.bus, Signal()
        requested = bus.cyc & bus.stb & ~bus.ack
        m.d.comb += [
            self.tx.eq(serial.tx.o),
            serial.rx.ack.eq(1),
            serial.tx.data.eq(bus.dat_w),
            serial.tx.ack.eq(requested & bus.we),
        ]
        m.d.sync += [
            bus.ack.eq(requested & (~bus.we | serial.tx.rdy)),
            bus.dat_r.eq(Mux(held, serial.rx.data, -1)),
        ]
        with m.If(requested & ~bus.we):
            m.d.sync += held.eq(0)
        with m.If(serial.rx.rdy & ~serial.rx.err.frame):
            m.d.sync += held.eq(1)
        return m
