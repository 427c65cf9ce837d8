"""The radix-2 unit: its ports, and the decisions that each step takes."""

from dataclasses import dataclass
from functools import reduce
from operator import or_

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..cells.mac import Mac, Portable
from ..hdl.pipeline import Taps, register
from ..inverter.model import count_steps
from ..multipliers.interface import result_layout
from ..support.arguments import check_integer
from . import model
from .datapath import Coefficients, Remainders, Term
from .model import WORD_BITS
from .schedule import Schedule

_HEADROOM = 10
"""The bits that a number has beyond p's, into which d and e grow."""
_GUARD_BITS = 2
"""The width of a top slice that holds no word of an operand."""


@dataclass(frozen=True)
class _Decision:
    """What (f, g) ask of (d, e), in the two cycles in which the schedule names the step."""

    add: Signal
    swap: Signal
    f_negative: Signal


class Radix2Unit(wiring.Component):
    """Inverses by divsteps, and Montgomery products, at two cycles a step and with no DSP block.

    The time depends on the build parameters and on `multiply` alone. Words have 32 bits, and
    R = 2^(32·words). The modulus p must be odd and below 2^max_bits. The unit is plain logic,
    whatever the family of `cell`.

    Members
    -------
    operands : In(stream of `x`, `y`, `p`, `multiply`)
        `words` words on consecutive cycles, least significant first. `ready` falls after the last,
        and rises once nothing that depends on them is stored: `erase_cycles` after a reset, and
        no later than that after the last result word.
    result : Out(stream of `word`, `first`, `last`)
        `words` words on consecutive cycles; `word` is zero at other times. With `multiply`, it is
        (x·y + q·p) / R mod R, where q = -x·y/p mod R, for any x and y. Without, it is x⁻¹ mod p
        for x < p, and 0 for x = 0. A larger x or a common factor gives some other number.
    """

    operands: stream.Interface
    result: stream.Interface

    # Set by `elaborate`.
    schedule: Schedule

    def __init__(self, *, words: int, max_bits: int, cell: type[Mac] = Portable) -> None:
        check_integer("Words", words, 2, 33)
        check_integer("Max bits", max_bits, 8, WORD_BITS * words - _HEADROOM)
        self.word_bits = WORD_BITS
        self.words = words
        self.max_bits = max_bits
        self.cell = cell
        self.erase_cycles = model.erase_cycles(words)
        operands = data.StructLayout({**dict.fromkeys("xyp", WORD_BITS), "multiply": 1})
        super().__init__(
            {
                "operands": In(stream.Signature(operands)),
                "result": Out(stream.Signature(result_layout(WORD_BITS), always_ready=True)),
            }
        )

    @property
    def inverse_cycles(self) -> int:
        """The cycles from an inverse's first operand word to its last result word, inclusive."""
        return model.inverse_cycles(self.words, self.max_bits)

    @property
    def product_cycles(self) -> int:
        """The cycles from a product's first operand word to its last result word, inclusive."""
        return model.product_cycles(self.words)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.schedule = self.schedule = schedule = Schedule(
            words=self.words, max_bits=self.max_bits
        )
        m.d.comb += [
            schedule.valid.eq(self.operands.valid),
            schedule.multiply.eq(self.operands.payload.multiply),
            self.operands.ready.eq(schedule.ready),
        ]
        tick, loading = Taps(m, schedule.tick, "tick"), Taps(m, schedule.loading, "loading")
        widths = [WORD_BITS] * (self.words // 2) + [WORD_BITS if self.words % 2 else _GUARD_BITS]
        twice_x, twice_y, p = self._take_operands(m)
        decision = self._step_remainders(m, widths, tick, loading, twice_x, p)
        totals = self._step_coefficients(m, widths, tick, loading, twice_y, p, decision)

        # The steps around the last leave e at zero, so only one slice at a time has a word.
        word = register(m, Mux(schedule.result, reduce(or_, totals), 0), "word")
        result = self.result.payload
        m.d.comb += [
            self.result.valid.eq(Taps(m, schedule.result, "valid", reset=True)[1]),
            result.word.eq(word),
            result.first.eq(register(m, schedule.first, "first")),
            result.last.eq(register(m, schedule.last, "last")),
        ]
        return m

    def _take_operands(self, m: Module) -> tuple[Value, Value, list[Value]]:
        """Returns the words of 2x, of 2y and, for each slice, of p. All are zero at other times.

        Loading is a step like any other, and so halves.
        """
        payload, taken = self.operands.payload, self.operands.valid & self.schedule.ready
        x = register(m, register(m, Mux(taken, payload.x, 0), "x_taken"), "x_late")
        y = register(m, Mux(taken, payload.y, 0), "y_taken")
        p = register(m, Mux(taken, payload.p, 0), "p_taken")
        return (
            Cat(register(m, x[-1], "x_top"), x[:-1]),
            Cat(register(m, y[-1], "y_top"), y[:-1]),
            [
                p[: max(self.max_bits - 2 * WORD_BITS * n, 0)]
                for n in range(model.count_slices(self.words))
            ],
        )

    def _step_remainders(
        self,
        m: Module,
        widths: list[int],
        tick: Taps,
        loading: Taps,
        twice_x: Value,
        p: list[Value],
    ) -> _Decision:
        """Adds (f, g), and decides each step from their lowest bits. A product only shifts g."""
        inverting, multiplying = self.schedule.inverting, self.schedule.multiplying
        plus, minus, swap, add, f_negative = (
            Signal(name=name, reset_less=True)
            for name in ("f_plus", "f_minus", "f_swap", "add_d", "f_negative")
        )
        fg = Remainders(
            m,
            widths,
            tick=tick,
            loading=loading,
            term=Term(Taps(m, plus, "f_plus"), Taps(m, minus, "f_minus")),
            swap=Taps(m, swap, "f_swap"),
            twice_x=twice_x,
            p=p,
        )
        positive = self._track_delta(m, swap, restart=loading[1])
        # A divstep's sum is even, so its lowest column carries exactly when g is odd.
        odd = inverting & (fg.g[1] ^ fg.addend[1] ^ fg.g[0])
        adds, swaps = odd & ~positive, odd & positive
        with m.If(tick[0]):
            m.d.sync += [
                plus.eq(adds | loading[1]),
                minus.eq(swaps | loading[1]),
                swap.eq(swaps),
                add.eq(adds | multiplying & (fg.g[1] ^ fg.addend[1])),
                f_negative.eq(fg.f[1]),  # by the time that it matters, f is ±1
            ]
        return _Decision(add, swap, f_negative)

    def _track_delta(self, m: Module, swap: Value, *, restart: Value) -> Value:
        """Returns whether δ > 0 after a step, in that step's second cycle.

        It keeps ζ = -δ - ½. A swap complements ζ in the first cycle, and the second subtracts 1.
        """
        reach = count_steps(self.max_bits) + 2
        zeta = Signal(signed(reach.bit_length() + 1), reset_less=True)
        flipped = register(m, Mux(restart, 0, Mux(swap, ~zeta, zeta)), "flipped", width=len(zeta))
        m.d.sync += zeta.eq(flipped - 1)
        at_most_zero = Mux(swap, zeta.all(), zeta[-1] | ~zeta.any())  # only a negative ζ swaps
        return register(m, restart | at_most_zero, "positive")

    def _step_coefficients(
        self,
        m: Module,
        widths: list[int],
        tick: Taps,
        loading: Taps,
        twice_y: Value,
        p: list[Value],
        decision: _Decision,
    ) -> list[Value]:
        """Adds (d, e), which follow `decision` and then the schedule. Returns each slice's sum."""
        schedule, f_negative = self.schedule, decision.f_negative
        adds = decision.add | schedule.signing & f_negative | schedule.giving
        subtracts = decision.swap | schedule.signing & ~f_negative | schedule.negating
        plus = register(m, adds | schedule.loading, "d_plus")
        minus = register(m, subtracts | schedule.loading, "d_minus")
        swap = register(m, decision.swap | schedule.parking | schedule.loading, "d_swap")
        clear = register(m, schedule.dropping | schedule.parking | schedule.erasing, "e_drop")
        giving = register(m, schedule.giving, "giving")
        # An inverse drops y in step 0, and adds twice its power of two in step 1.
        drops_y = schedule.inverting & loading[1]
        seed = register(m, drops_y & ~loading[0], "seed")
        add_p, d_negative = Signal(reset_less=True), Signal(reset_less=True)
        de = Coefficients(
            m,
            widths,
            tick=tick,
            loading=loading,
            term=Term(Taps(m, plus, "d_plus"), Taps(m, minus, "d_minus")),
            swap=Taps(m, register(m, swap, "d_swap_late"), "d_swap"),
            clear=Taps(m, register(m, clear | schedule.idle | drops_y, "e_clear"), "e_clear"),
            add_p=Taps(m, add_p, "add_p"),
            twice_y=twice_y,
            seed=seed << model.count_halvings(self.max_bits) + 1,
            p=p,
        )
        with m.If(tick[2 * len(widths) - 1]):
            m.d.sync += d_negative.eq(de.d[-1][-1])
        odd = de.next_odd ^ ((plus ^ minus) & de.d[0][0])
        with m.If(tick[0]):
            m.d.sync += add_p.eq(~clear & Mux(giving, d_negative, odd))
        return de.totals
