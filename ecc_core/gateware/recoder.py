"""Recodes a public scalar into the digits of a sliding window, from its top bit down."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


class SlidingWindow(wiring.Component):
    """One scalar's signed sliding window, by the mutual opposite form.

    A scalar with the bits b is Σ (b[i − 1] − b[i])·2^i, so it has a term wherever two bits differ.
    A window opens at a term, and takes in those of the next w places, for w `window_bits`. Its sum
    is an odd digit below 2^w in size, which is due at the place of its last term. To know that a
    term is the last, the recoder stays w + 1 places behind the bit that it has last been given.

    Members
    -------
    clear : In
        Starts a new scalar.
    shift : In
        Takes `bit`, and moves down by one place. A digit that was due must have been taken.
    bit : In
        The scalar's next bit.
    take : In
        The digit has been used.
    due : Out
        A digit is due at this place. It follows the inputs by two cycles.
    digit : Out
        That digit, as the u of `Index.DIGIT`.
    """

    clear: Signal
    shift: Signal
    bit: Signal
    take: Signal
    due: Signal
    digit: Signal

    def __init__(self, *, window_bits: int) -> None:
        super().__init__(
            {
                **dict.fromkeys(("clear", "shift", "bit", "take"), In(1)),
                "due": Out(1),
                "digit": Out(window_bits),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, bits = Module(), len(self.digit)
        ahead = Signal(bits + 2)  # this place's bit is the highest
        above = Signal(bits)  # the window's bits above this place, extended by its first one
        room = Signal(bits)  # a mask of the places below that are in the window
        is_open = Signal()
        terms = ahead[1:] ^ ahead[:-1]
        with m.If(self.shift):
            m.d.sync += [ahead.eq(Cat(self.bit, ahead)), is_open.eq(is_open | terms[-2])]
            with m.If(is_open):
                m.d.sync += [above.eq(Cat(ahead[-1], above)), room.eq(room << 1)]
            with m.Else():
                m.d.sync += [above.eq(ahead[-2].replicate(bits)), room.eq(-1)]
        with m.If(self.take | self.clear):
            m.d.sync += is_open.eq(0)
        with m.If(self.clear):
            m.d.sync += ahead.eq(0)
        m.d.sync += self.due.eq(is_open & ~(terms[:-1] & room).any())
        m.d.comb += self.digit.eq(Cat(above[:-1], ~above[-1]))
        return m
