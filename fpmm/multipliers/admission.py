"""The handshakes that the word-serial Montgomery multipliers share."""

from amaranth import Module, Mux, Signal, Value
from amaranth.utils import ceil_log2

from ..hdl.pipeline import Tally, Taps, distributed_ram, register
from ..hdl.secrecy import Secrecy
from .interface import Multiplier
from .inverse import NegatedInverse


class Admission:
    """Drives the `ready` of a multiplier's modulus and operands, and derives p′.

    `complete` is a pulse with an operand pair's last word, and `partial` is high between its
    first word and its last.

    Attributes
    ----------
    write, index, word, context
        A word of the modulus to store, a cycle after the port took it.
    inverse : NegatedInverse
    room
        The next operand word's place is free, so it may be written even if it is not taken.
    """

    def __init__(self, m: Module, unit: Multiplier, *, complete: Value, partial: Value) -> None:
        modulus, operands, product = unit.modulus, unit.operands, unit.product
        taken = modulus.valid & modulus.ready
        leaves = product.valid & product.ready & product.payload.last
        leaves = Taps(m, leaves, "leaves", reset=True)[unit.backpressure]  # `last` comes from a RAM
        in_flight = Tally(m, "in_flight", most=unit.capacity, up=complete, down=leaves)
        self.room = ~in_flight.full

        words = unit.words if unit.min_words < unit.max_words else unit.max_words
        number = Signal(range(unit.max_words + 1), init=1)
        midway, loaded, deriving, idle, prepared = (
            Signal(name=name) for name in ("midway", "loaded", "deriving", "idle", "prepared")
        )
        with m.If(taken):
            done = number == words
            m.d.sync += [number.eq(Mux(done, 1, number + 1)), midway.eq(~done), loaded.eq(done)]
        self.write = register(m, taken, "modulus_write")
        self.index = register(
            m, number - 1, "modulus_index", width=(unit.max_words - 1).bit_length()
        )
        self.word = register(m, modulus.payload.word, "modulus_word")
        self.context = register(m, modulus.payload.context, "modulus_context")

        m.submodules.inverse = self.inverse = inverse = NegatedInverse(width=unit.word_bits)
        starts = taken & ~midway
        m.d.sync += [
            inverse.start.eq(starts),
            deriving.eq(starts | inverse.start | inverse.busy),
            idle.eq(~in_flight.any & ~partial & ~(operands.valid & operands.ready)),
            prepared.eq(loaded & ~deriving & ~taken),
        ]
        m.d.comb += [
            inverse.p.eq(self.word),
            modulus.ready.eq(idle & (midway | ~deriving)),
            # A modulus that is on offer goes first, but never splits a pair of operands.
            operands.ready.eq(prepared & self.room & (partial | ~modulus.valid)),
        ]


def give_product(m: Module, unit: Multiplier, valid: Value, payload: Value) -> None:
    """Drives `unit.product`.

    With backpressure, words pass through a FIFO that holds every product that can be in flight.
    """
    if unit.backpressure:
        # It cannot overflow, so it needs no count: this is faster than Amaranth's own FIFO.
        bits = ceil_log2(max(2, unit.capacity * unit.max_words))
        head, tail = Signal(bits, name="head"), Signal(bits, name="tail")
        after_tail, filled = Signal(bits, name="after_tail", init=1), Signal(name="filled")
        taken = filled & unit.product.ready
        m.d.sync += filled.eq(valid | (filled & ~(taken & (after_tail == head))))
        with m.If(valid):
            m.d.sync += head.eq(head + 1)
        with m.If(taken):
            m.d.sync += [tail.eq(after_tail), after_tail.eq(after_tail + 1)]
        payload = distributed_ram(
            m,
            "output",
            write=valid,
            address=head,
            data=payload,
            read=tail,
            secrecy=Secrecy.ERASED,
            public_top_bits=2,  # the marks `first` and `last`
        )
        valid = filled
    m.d.comb += [unit.product.valid.eq(valid), unit.product.payload.eq(payload)]
