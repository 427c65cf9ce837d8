"""The arithmetic of a step. A secret selects data here, and nothing else.

A number lies in slices, each of which has two adjacent words circling through two registers. Every
word works one cycle after the word below it. So a carry goes up a cycle late, and the bit that
halving sends down arrives just in time. A control is a delay line, of which each slice takes a tap
two cycles later than the slice below. Cycle numbers are those of the lowest word in step 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from amaranth import Cat, Const, Module, Mux, Signal, Value

from ..hdl.pipeline import Taps, register


@dataclass(frozen=True)
class Term:
    """What a step adds: u, -u, zero if neither bit is high, or an operand if both are."""

    plus: Taps
    minus: Taps

    def select(self, index: int, u: Value, operand: Value) -> Value:
        """Returns the term's word in a slice. A negation still lacks its carry."""
        plus, minus = self.plus[2 * index], self.minus[2 * index]
        return Mux(minus, Mux(plus, operand[: len(u)], ~u), Mux(plus, u, 0))


def _registers(name: str, widths: Sequence[int]) -> list[Signal]:
    return [Signal(width, name=f"{name}{n}", reset_less=True) for n, width in enumerate(widths)]


class Sum:
    """An adder in each slice, for x + y + carry.

    `lower` is high while a slice adds its lower word. `carry` must be low at other times.

    Attributes
    ----------
    upper : list of Signal
        The slice is adding its upper word.
    words : list of Value
        The word that each slice has finished.
    carries : list of Value
        The carry out of that word.
    above : list of Value
        The lowest bit of the word above it, which is still in an adder. Above the top is the sign.
    """

    def __init__(
        self,
        m: Module,
        name: str,
        xs: Sequence[Value],
        ys: Sequence[Value],
        *,
        carry: Value,
        lower: Sequence[Value],
        clear: Taps | None = None,
    ) -> None:
        totals = _registers(name, [len(x) + 2 for x in xs])
        self.upper = upper = _registers(f"{name}_upper", [1] * len(xs))
        self.words: list[Value] = [total[:-2] for total in totals]
        self.carries: list[Value] = []
        self.above: list[Value] = []
        for n, (x, y, total) in enumerate(zip(xs, ys, totals, strict=True)):
            # The feedback changes nothing, but stops synthesis from sharing this between adders.
            m.d.sync += upper[n].eq(lower[n] & ~upper[n])
            # Extra columns steer the carries with no logic outside the chain. Two at the top give
            # the carry out of the lower word and of the upper. Two at the bottom take one in.
            inner, outer = total[-2], total[-1]
            columns = (Cat(upper[n], 1, x, upper[n]) + Cat(inner, carry, y)) >> 2
            m.d.sync += total.eq(columns if clear is None else Mux(clear[2 * n], 0, columns))
            carry = outer
            beyond = xs[n + 1][0] ^ ys[n + 1][0] ^ outer if n + 1 < len(xs) else self.words[n][-1]
            self.carries.append(Mux(upper[n], inner, outer))
            self.above.append(Mux(upper[n], x[0] ^ y[0] ^ inner, beyond))


class Remainders:
    """The pair (f, g). A step adds a term to g and halves it, and a swap moves the old g to f.

    ::

        cycle   1   2                           3
                p   2x, `term` and `swap`       the sum

    Attributes
    ----------
    f, g, addend : Value
        The lowest slice in cycle 3: the new f, the old g, and the term.
    """

    def __init__(
        self,
        m: Module,
        widths: Sequence[int],
        *,
        tick: Taps,
        loading: Taps,
        term: Term,
        swap: Taps,
        twice_x: Value,
        p: Sequence[Value],
    ) -> None:
        new_f, old_g, terms = (_registers(name, widths) for name in ("f_new", "g_old", "f_term"))
        total = Sum(
            m,
            "g_sum",
            old_g,
            terms,
            carry=register(m, swap[0] & ~tick[0], "g_carry"),
            lower=[tick[2 * n] for n in range(len(widths))],
        )
        for n in range(len(widths)):
            g = Cat(total.words[n][1:], total.above[n])
            f = register(m, Mux(loading[2 * n + 1], 0, new_f[n]), f"f{n}")
            # A register's own reset gates p, which leaves a single LUT for each bit of the new f.
            loaded = (
                register(m, Mux(loading[2 * n + 1], p[n], 0), f"f_loaded{n}") if len(p[n]) else 0
            )
            m.d.sync += [
                new_f[n].eq(Mux(swap[2 * n], g, f) | loaded),
                old_g[n].eq(Mux(loading[2 * n + 2], 0, g)),
                terms[n].eq(term.select(n, f, twice_x)),
            ]
        self.f, self.g, self.addend = new_f[0], old_g[0], terms[0]


class Coefficients:
    """The pair (d, e). A step adds a term and perhaps p to e, and halves it.

    ::

        cycle   1                   2                                   3           4
                2y, p and `term`    `swap`, `clear`, `add_p`; + term    + p         `totals`

    `swap` moves the old e to d, and `clear` drops the sum of e and the term. `seed` is ORed into
    the lowest slice's term.

    Attributes
    ----------
    d : list of Signal
        The slices of d, in cycle 1.
    totals : list of Value
        The slices of the whole sum, before it is halved.
    next_odd : Value
        In cycle 3: the new e will be odd.
    """

    def __init__(
        self,
        m: Module,
        widths: Sequence[int],
        *,
        tick: Taps,
        loading: Taps,
        term: Term,
        swap: Taps,
        clear: Taps,
        add_p: Taps,
        twice_y: Value,
        seed: Value,
        p: Sequence[Value],
    ) -> None:
        slices = range(len(widths))
        self.d, terms, multiples = (_registers(name, widths) for name in ("d", "d_term", "p_term"))
        e = [Signal(width, name=f"e{n}") for n, width in enumerate(widths)]
        partial = Sum(
            m,
            "e_partial",
            e,
            terms,
            carry=register(m, term.minus[0] & ~term.plus[0] & tick[0], "e_carry"),
            lower=[tick[2 * n + 1] for n in slices],
            clear=clear,
        )
        lower = [tick[2 * n] for n in slices]
        total = Sum(m, "e_sum", partial.words, multiples, carry=Const(0), lower=lower)
        p_words = [_hold(m, f"p{n}_", p[n], load=loading[2 * n + 1]) for n in slices]
        p_words.append((Const(0), Const(0)))
        for n in slices:
            p_lower, p_upper = p_words[n]
            m.d.sync += [
                self.d[n].eq(Mux(swap[2 * n], e[n], register(m, self.d[n], f"d_old{n}"))),
                terms[n].eq(term.select(n, self.d[n], twice_y) | (0 if n else seed)),
                multiples[n].eq(Mux(add_p[2 * n], Mux(tick[2 * n + 2], p_upper, p_lower), 0)),
            ]
            # `total.above` would be too slow for an adder's input. All but its carry is known a
            # cycle earlier.
            p_above = add_p[2 * n + 1] & Mux(tick[2 * n + 2], p_upper[0], p_words[n + 1][0][0])
            early = register(m, (partial.above[n] & ~clear[2 * n + 1]) ^ p_above, f"e_above{n}")
            above = early ^ total.carries[n]
            if n == slices[-1]:
                above = Mux(total.upper[n], above, total.words[n][-1])
            m.d.comb += e[n].eq(Cat(total.words[n][1:], above))
        self.totals = total.words
        # The sum is even, so its lowest column carries exactly when p is added.
        self.next_odd = partial.words[0][1] ^ multiples[0][1] ^ multiples[0][0]


def _hold(m: Module, name: str, word: Value, *, load: Value) -> tuple[Value, Value]:
    """Returns the last two values that `word` had while `load` was high, the earlier one first."""
    if len(word) == 0:
        return Const(0), Const(0)
    lower, upper = _registers(name, [len(word)] * 2)
    with m.If(load):
        m.d.sync += [lower.eq(upper), upper.eq(word)]
    return lower, upper
