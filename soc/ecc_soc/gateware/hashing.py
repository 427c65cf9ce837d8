"""The host's side of the hash engine: its registers, its queue and its digest."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ecc_core.sha2 import Op, digest_layout, request_layout
from fpmm.cells import PORTABLE, Family
from fpmm.hdl.pipeline import one_of, register
from fpmm.hdl.secrecy import Secrecy, declare_ram

from .. import registers
from ..registers import WORD_BYTES, Register
from .erasing_queue import ErasingQueue
from .port import REQUEST, WORD_BITS

HOST_CONTEXT = 0

# An entry with no lanes is one request: a byte, and above it the op.
_ENTRY = data.StructLayout({"word": WORD_BITS, "lanes": WORD_BYTES})


class HostHash(wiring.Component):
    """Serves `HASH_REGISTERS`, with context 0 of a `Sha2` that has `contexts`.

    Writes wait in a queue, for as long as the engine is busy. A write that finds no room, or is out
    of order, is refused and spoils the hash, which is then erased and gives no digest.

    Members
    -------
    request : In(REQUEST)
        An access to any address of the block.
    accepted : In
        The block accepts `request` in this cycle, three or more after the last.
    allowed : Out
        One cycle later: the access is for these registers, and is carried out.
    read_data : Out(32)
        Three cycles later: the word that was read, or zero.
    erase : In
        Acts as a write to HASH_ERASE.
    to_engine : Out(stream)
        For the engine's `i`.
    from_engine : In(stream)
        From the engine's `o`. The stream is always ready, and ignores other contexts.
    """

    request: data.View
    accepted: Signal
    allowed: Signal
    read_data: Signal
    erase: Signal
    to_engine: stream.Interface
    from_engine: stream.Interface

    # Set by `elaborate`.
    digest: memory.Memory

    def __init__(self, *, contexts: int = 1, family: Family = PORTABLE) -> None:
        self.queue = ErasingQueue(
            width=_ENTRY.size,
            depth=registers.HASH_QUEUE_WORDS,
            ram=family.ram,
            public_top_bits=WORD_BYTES,
        )
        # While `erasing`, entries are dropped, and then ERASE is sent.
        self._erasing = Signal(init=1, name="erasing")
        super().__init__(
            {
                "request": In(REQUEST),
                "accepted": In(1),
                "allowed": Out(1),
                "read_data": Out(WORD_BITS),
                "erase": In(1),
                "to_engine": Out(stream.Signature(request_layout(contexts))),
                "from_engine": In(stream.Signature(digest_layout(contexts))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.queue = self.queue
        awaiting = Signal()
        working = self._feed(m, awaiting)
        self._serve(m, working, self._collect(m, awaiting))
        return m

    def _serve(self, m: Module, working: Value, digest_word: Value) -> None:
        request, queue, erasing = self.request, self.queue, self._erasing

        def at(entry: Register) -> Value:
            free = exact_log2(entry.words)
            return request.address[free:] == entry.address // WORD_BYTES >> free

        def decoded(name: str, condition: Value) -> Signal:
            flag = Signal(name=name)
            m.d.sync += flag.eq(self.accepted & condition)
            return flag

        start, key, byte, finish, erase = (
            decoded(entry.name.lower(), request.write & request.lanes.all() & at(entry))
            for entry in (
                *(registers.HASH_START, registers.HASH_KEY, registers.HASH_BYTE),
                *(registers.HASH_FINISH, registers.HASH_ERASE),
            )
        )
        bytes_ = decoded("hash_data", request.write & request.lanes.any() & at(registers.HASH_DATA))
        nothing = decoded("nothing", request.write & ~request.lanes.any() & at(registers.HASH_DATA))
        written = decoded("written", request.write & Cat(map(at, registers.HASH_REGISTERS)).any())
        read_status = decoded("read_status", ~request.write & at(registers.HASH_STATUS))
        read_digest = decoded("read_digest", ~request.write & at(registers.HASH_DIGEST))
        word, lanes = register(m, request.data, "word"), register(m, request.lanes, "lanes")
        hmac = word[registers.HASH_HMAC.low]

        started, keying, finished, spoiled, busy = (
            Signal(name=name) for name in ("started", "keying", "finished", "spoiled", "busy")
        )
        pushed, refused = Signal(2), Signal()
        in_order = (start & ~erasing) | (key & keying) | ((byte | bytes_ | finish) & started)
        done = finished & ~busy
        op = one_of(
            (strobe, Value.cast(value))
            for strobe, value in (
                (start, Mux(hmac, Op.START_HMAC, Op.START)),
                *((key, Op.KEY), (byte, Op.DATA), (finish, Op.FINISH)),
            )
        )
        m.d.comb += [
            queue.push.eq(in_order & ~queue.full),
            queue.entry.eq(Mux(bytes_, Cat(word, lanes), Cat(word[:8], op))),
            self.allowed.eq(queue.push | erase | nothing | read_status | (read_digest & done)),
        ]
        m.d.sync += [
            pushed.eq(Cat(queue.push, pushed)),
            busy.eq(working | erasing | ~queue.empty | pushed.any()),
            refused.eq(written & ~self.allowed),
        ]
        with m.If(start):
            m.d.sync += [started.eq(1), keying.eq(hmac), finished.eq(0), spoiled.eq(0)]
        with m.If(byte | bytes_ | finish):
            m.d.sync += keying.eq(0)
        with m.If(finish):
            m.d.sync += [started.eq(0), finished.eq(1)]
        with m.If(refused):
            m.d.sync += spoiled.eq(1)
        with m.If(refused | erase | self.erase):
            m.d.sync += [started.eq(0), keying.eq(0), finished.eq(0), erasing.eq(1)]

        room = Mux(erasing, 0, queue.room)
        status = Signal(WORD_BITS)
        for field, value in (
            (registers.HASH_BUSY, busy),
            (registers.HASH_DONE, done),
            (registers.HASH_SPOILED, spoiled),
            (registers.HASH_READY, room[exact_log2(registers.HASH_DATA.words) :].any()),
            (registers.HASH_ROOM, room),
        ):
            m.d.comb += status[field.low : field.low + field.width].eq(value)
        found = one_of([(read_status, status), (read_digest & done, digest_word)])
        m.d.sync += self.read_data.eq(register(m, found, "found"))

    def _feed(self, m: Module, awaiting: Signal) -> Value:
        """Feeds the queue to the engine. Returns whether a request or a digest is under way."""
        queue, erasing, out = self.queue, self._erasing, self.to_engine
        entry, held, op = _ENTRY(queue.o.payload), Signal(_ENTRY), Signal(Op)
        holding = Signal()
        m.d.comb += [queue.o.ready.eq(~holding), out.payload.context.eq(HOST_CONTEXT)]
        free = ~out.valid & ~awaiting
        with m.If(out.valid & out.ready):
            m.d.sync += [out.valid.eq(0), out.payload.byte.eq(0)]
            with m.If(out.payload.op == Op.FINISH):
                m.d.sync += awaiting.eq(1)
        with m.If(erasing):
            m.d.sync += [held.eq(0), holding.eq(0)]
            with m.If(free & queue.empty):
                m.d.sync += [out.valid.eq(1), out.payload.op.eq(Op.ERASE), erasing.eq(0)]
        with m.Elif(~holding):
            m.d.sync += [
                holding.eq(queue.o.valid),
                held.word.eq(Mux(queue.o.valid, entry.word, 0)),
                held.lanes.eq(Mux(entry.lanes.any(), entry.lanes, 1)),
                op.eq(Mux(entry.lanes.any(), Op.DATA, entry.word[8:11])),
            ]
        with m.Elif(free):
            m.d.sync += [
                out.valid.eq(held.lanes[0]),
                out.payload.op.eq(op),
                out.payload.byte.eq(held.word[:8]),
                held.word.eq(held.word >> 8),
                held.lanes.eq(held.lanes >> 1),
                holding.eq(held.lanes[1:].any()),
            ]
        return holding | ~free

    def _collect(self, m: Module, awaiting: Signal) -> Value:
        """Stores the digest until the next request. Returns the word that the bus addressed."""
        m.submodules.digest = self.digest = digest = declare_ram(
            memory.Memory(shape=WORD_BITS, depth=registers.HASH_DIGEST.words, init=[]), Secrecy.KEPT
        )
        write, read = digest.write_port(granularity=8), digest.read_port()
        source = self.from_engine
        ours = source.valid & awaiting & (source.payload.context == HOST_CONTEXT)
        arrived, last, byte, retaining = Signal(), Signal(), Signal(8), Signal()
        index, swept = Signal(len(write.addr) + 2), Signal.like(write.addr)
        m.d.sync += [
            arrived.eq(ours),
            last.eq(ours & source.payload.last),
            byte.eq(Mux(ours, source.payload.byte, 0)),
            retaining.eq(ours | (retaining & ~self.to_engine.valid)),
            index.eq(Mux(retaining, index + arrived, 0)),
            swept.eq(swept + 1),
        ]
        with m.If(last):
            m.d.sync += awaiting.eq(0)
        m.d.comb += [
            source.ready.eq(1),
            write.addr.eq(Mux(retaining, index[2:], swept)),
            write.data.eq(byte.replicate(WORD_BYTES)),
            write.en.eq(Mux(retaining, arrived << index[:2], Const(-1, WORD_BYTES))),
            read.addr.eq(self.request.address),
        ]
        return read.data
