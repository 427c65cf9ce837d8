"""The queue of secrets between the bus, which cannot stall, and a unit, which can."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from fpmm.cells.ram import Ram
from fpmm.hdl.pipeline import register
from fpmm.hdl.secrecy import Secrecy, declare_ram


class ErasingQueue(wiring.Component):
    """A FIFO in block RAM that erases each entry as it leaves. `depth` is a power of two.

    After a reset the queue counts as full, so emptying it erases whatever its RAM held.

    Members
    -------
    push : In
        Stores `entry`. Only if not `full`, and on every third cycle at most.
    entry : In(width)
        What to store.
    o : Out(stream)
        The entries in order, one in three cycles at most.
    room : Out
        How many more entries the queue can take.
    full, empty : Out
        Each follows `room` by a cycle.
    """

    push: Signal
    entry: Signal
    o: stream.Interface
    room: Signal
    full: Signal
    empty: Signal

    def __init__(
        self,
        *,
        width: int,
        depth: int,
        ram: type[Ram],
        secrecy: Secrecy = Secrecy.KEPT,
        public_top_bits: int = 0,
    ) -> None:
        self.ram = ram(width=width, depth=depth)
        declare_ram(self.ram, secrecy, public_top_bits=public_top_bits)
        super().__init__(
            {
                "push": In(1),
                "entry": In(width),
                "o": Out(stream.Signature(width)),
                "room": Out(range(depth + 1)),
                "full": Out(1, init=1),
                "empty": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = self.ram
        head, tail, spent = (Signal(range(ram.depth), name=n) for n in ("head", "tail", "spent"))
        settled, erasing = Signal(ram.latency), Signal()
        pop = self.o.valid & self.o.ready
        # An entry reaches the RAM a cycle after its push, when it may already be the head.
        overtaken = register(m, pop & self.push, "overtaken")
        m.d.comb += [
            ram.read_address.eq(head),
            self.o.payload.eq(ram.read_data),
            self.o.valid.eq(settled[-1]),
        ]
        m.d.sync += [
            settled.eq(Mux(pop | self.empty | overtaken, 0, Cat(1, settled))),
            self.full.eq(self.room == 0),
            self.empty.eq(self.room[-1]),
            erasing.eq(pop | (erasing & self.push)),  # a push has the write port first
            ram.write_enable.eq(self.push | erasing),
            ram.write_address.eq(Mux(self.push, tail, spent)),
            ram.write_data.eq(Mux(self.push, self.entry, 0)),
        ]
        with m.If(self.push):
            m.d.sync += tail.eq(tail + 1)
        with m.If(pop):
            m.d.sync += [head.eq(head + 1), spent.eq(head)]
        with m.If(pop != self.push):
            m.d.sync += self.room.eq(self.room + Mux(pop, 1, -1))
        return m
