"""Word-serial sums and differences, without reduction."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..hdl.pipeline import Taps, register
from ..multipliers.interface import result_layout

_PART_BITS = 16  # two levels of LUTs


class LinearUnit(wiring.Component):
    """r = c ± b ± scale·a in two's complement, for a scale from 0 to 3. One word a cycle.

    ::

        cycle   0          1                          2
                a, b, c    two words with that sum    r

    Only the second cycle has a carry chain, and no logic stands before it.

    A number's words must come on consecutive cycles, and the next number may follow at once.
    `negative` describes the whole of r in the cycle of its last word, and `zero` in the next.
    """

    latency = 2

    i: stream.Interface
    o: stream.Interface
    negative: Signal
    zero: Signal

    def __init__(self, *, word_bits: int) -> None:
        self._word_bits = word_bits
        request = data.StructLayout(
            {
                **dict.fromkeys(("a", "b", "c"), word_bits),
                "scale": 2,
                **dict.fromkeys(("subtract_a", "subtract_b", "first", "last"), 1),
            }
        )
        super().__init__(
            {
                "i": In(stream.Signature(request, always_ready=True)),
                "o": Out(stream.Signature(result_layout(word_bits), always_ready=True)),
                "negative": Out(1),
                "zero": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        i, o = self.i.payload, self.o.payload
        first, last = Taps(m, i.first, "first"), Taps(m, i.last, "last")
        top = register(m, i.a[-1], "top")
        doubled = Cat(top & ~i.first, i.a[:-1])
        once, twice = (Mux(i.scale[n], term, 0) for n, term in enumerate((i.a, doubled)))
        once, twice = (Mux(i.subtract_a, ~term, term) for term in (once, twice))
        b = Mux(i.subtract_b, ~i.b, i.b)
        # Each of the three complements lacks a 1, which enters as a carry.
        x, y = _compress(m, "offset", i.c, b, once, first=i.first, carry=i.subtract_b)
        x, y = _compress(m, "scaled", x, y, twice, first=i.first, carry=i.subtract_a)
        # An extra low column lets the carry in. An extra high one passes it on to the next word,
        # or, if that is a first word, kills or generates it.
        total = Signal(self._word_bits + 2, reset_less=True)
        x = Cat(1, register(m, x, "x"), ~i.first | i.subtract_a)
        y = Cat(total[-1], register(m, y, "y"), i.first & i.subtract_a)
        m.d.sync += total.eq((x + y) >> 1)
        result = total[:-2]
        m.d.comb += [
            self.o.valid.eq(Taps(m, self.i.valid, "valid", reset=True)[self.latency]),
            o.word.eq(result),
            o.first.eq(first[self.latency]),
            o.last.eq(last[self.latency]),
            self.negative.eq(result[-1]),
        ]
        parts = (result[start : start + _PART_BITS] for start in range(0, len(result), _PART_BITS))
        nonzero = register(m, Cat(part.any() for part in parts), "nonzero")
        so_far = first[self.latency + 1] | register(m, self.zero, "zero_so_far")
        m.d.comb += self.zero.eq(~nonzero.any() & so_far)
        return m


def _compress(
    m: Module, name: str, x: Value, y: Value, z: Value, *, first: Value, carry: Value
) -> tuple[Value, Value]:
    """Returns two words with the same sum as three. The top column's carry joins the next word."""
    carries = x & y | z & (x ^ y)
    return x ^ y ^ z, Cat(Mux(first, carry, register(m, carries[-1], name)), carries[:-1])
