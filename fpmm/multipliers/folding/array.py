"""Nine DSP blocks that sum products of words by columns."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...cells import Mac
from ...cells.full import DIGIT_BITS, digit_product
from ...hdl.pipeline import Taps, register
from .arithmetic import DIGITS, WORD_BITS
from .schedule import LOW


class WordArray(wiring.Component):
    """Multiplies two words in every cycle, sums a column of such steps, and carries into the next.

    ::

        cycle   0                 3        5              6      7     9
                x, y and flags    addend   accumulators   late   low   out

    Its only loops are single adders. A column's sum must be below 2^`guard_bits` times 2^108.

    Members
    -------
    x, y : In
        The step's words.
    keep : In
        The step is not the first of its column.
    last : In
        The step ends its column, whose word comes to `out`.
    flush : In
        What comes to `out` is the word above the last column, and the next column has no carry.
        It may go with any step but one whose own word is wanted.
    addend : In
        Is added to the step's product. It has no bits unless `adds`.
    late : In
        Is added one word above a `last` step. It has no bits unless `adds`.
    low : Out
        The low word of the column so far, without the carry from the one before.
    out : Out
        A finished word.
    """

    x: Signal
    y: Signal
    keep: Signal
    last: Signal
    flush: Signal
    addend: Signal
    late: Signal
    low: Signal
    out: Signal

    def __init__(self, *, cell: type[Mac], guard_bits: int, adds: bool) -> None:
        self._cell = cell
        self._guard_bits = guard_bits
        super().__init__(
            {
                **dict.fromkeys(("x", "y"), In(WORD_BITS)),
                **dict.fromkeys(("keep", "last", "flush"), In(1)),
                "addend": In(adds * (2 * WORD_BITS + guard_bits)),
                "late": In(adds * WORD_BITS),
                **dict.fromkeys(("low", "out"), Out(WORD_BITS)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        last, flush = Taps(m, self.last, "last"), Taps(m, self.flush, "flush")
        sum0, sum1, sum2, sum3, sum4 = self._accumulate(m)
        high_bits = WORD_BITS + self._guard_bits

        # Cycles 5 to 7 carry from digit to digit. The middle sum comes a cycle after the others.
        digit0 = register(m, sum0[:DIGIT_BITS], "digit0")
        digit1 = register(m, sum1 + sum0[DIGIT_BITS:], "digit1")
        digit2 = sum2 + digit1[DIGIT_BITS:]
        low = Cat(digit0, digit1[:DIGIT_BITS], digit2[:DIGIT_BITS])
        m.d.comb += self.low.eq(register(m, Mux(flush[LOW - 1], 0, low), "low_word"))
        above = register(m, digit2[DIGIT_BITS:], "above")
        upper = Cat(sum3[:DIGIT_BITS], sum4 + sum3[DIGIT_BITS:])
        upper = register(m, upper, "upper", width=high_bits)
        upper = register(m, upper + self.late, "with_late", width=high_bits)

        high = Signal(high_bits, reset_less=True)
        with m.If(register(m, flush[LOW - 1] & ~last[LOW - 1], "empty")):
            m.d.sync += high.eq(0)
        with m.Elif(last[LOW]):
            m.d.sync += high.eq(upper + above)
        carry = Signal(self._guard_bits + 1, reset_less=True)
        total = register(m, self.low + high, "merged") + carry
        with m.If(flush[LOW + 1]):
            m.d.sync += carry.eq(0)
        with m.Elif(last[LOW + 1]):
            m.d.sync += carry.eq(total[WORD_BITS:])
        m.d.comb += self.out.eq(register(m, total, "word", width=WORD_BITS))
        return m

    def _accumulate(self, m: Module) -> list[Value]:
        """Returns a column's sum at each of five digit places. The addend uses the spare adders."""
        x, y = (
            [word.word_select(index, DIGIT_BITS) for index in range(DIGITS)]
            for word in (self.x, self.y)
        )
        p = {
            (i, j): digit_product(m, f"block{i}{j}", self._cell, x[i], y[j])
            for i in range(DIGITS)
            for j in range(DIGITS)
        }
        bottom, middle, top = (
            self.addend[2 * DIGIT_BITS * index :][: 2 * DIGIT_BITS if index < 2 else None]
            for index in range(3)
        )

        def pair(name: str, a: Value, b: Value) -> Value:
            return register(m, a + b if len(b) else a, name)

        terms = [
            pair("term0", p[0, 0], bottom),
            pair("term1", p[0, 1], p[1, 0]),
            pair("term2", pair("corners", p[0, 2], p[2, 0]), pair("centre", p[1, 1], middle)),
            pair("term3", p[1, 2], p[2, 1]),
            pair("term4", p[2, 2], top),
        ]
        keep = Taps(m, self.keep, "keep")
        sums: list[Value] = []
        for place, term in enumerate(terms):
            room = 2 * WORD_BITS - place * DIGIT_BITS
            width = min(len(term), room) + self._guard_bits
            m.submodules[f"place{place}"] = unit = self._cell.accumulator(width=width)
            m.d.comb += [unit.term.eq(term), unit.keep.eq(keep[4 + (place == 2) - unit.keep_lead])]
            sums.append(unit.total)
        return sums
