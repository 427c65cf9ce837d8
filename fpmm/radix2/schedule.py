"""The radix-2 unit's control, which sees no operand."""

from dataclasses import dataclass

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..hdl.pipeline import Taps
from ..inverter.model import count_steps
from .model import RESULT_DELAY, WORD_BITS, count_halvings, count_slices, erase_cycles


@dataclass(frozen=True)
class Probes:
    """The signals inside `Schedule` that the proofs read."""

    count: Signal
    """The cycles spent so far in the main loop, or in erasure."""
    ended: Signal
    erased: Signal
    closing: Signal
    """One bit for each step after the main loop."""
    taking: Taps
    """The first operand word was taken so many cycles ago."""
    given: Taps
    """The last step began so many cycles ago."""


class Schedule(wiring.Component):
    """Counts the steps that `model` lists. Erasure follows, and is also where a reset leads.

    The first operand word comes in cycle 0, and step n is named in cycles 2n and 2n + 1.

    Members
    -------
    valid, multiply : In
        An operand word is offered, and it is for a product.
    ready : Out
        The operand word is taken.
    idle : Out
        The unit is erased, and has taken no word yet.
    tick : Out
        The second cycle of a step.
    loading : Out
        High from the second cycle of erasure until the end of step 0.
    inverting, multiplying : Out
        The main loop of an inverse, or of a product.
    dropping, signing, negating, parking, giving : Out
        The steps that clear e, that take ∓d, that take -d, that park e, and that give the result.
    erasing : Out
        Erasure is under way.
    result, first, last : Out
        The next cycle has a word of the result, its first word, and its last word.
    """

    valid: Signal
    multiply: Signal
    ready: Signal
    idle: Signal
    tick: Signal
    loading: Signal
    inverting: Signal
    multiplying: Signal
    dropping: Signal
    signing: Signal
    negating: Signal
    parking: Signal
    giving: Signal
    erasing: Signal
    result: Signal
    first: Signal
    last: Signal

    # Set by `elaborate`.
    probes: Probes

    def __init__(self, *, words: int, max_bits: int) -> None:
        self._words, self._max_bits = words, max_bits
        states = ("ready", "idle", "tick", "loading", "inverting", "multiplying")
        steps = ("dropping", "signing", "negating", "parking", "giving")
        super().__init__(
            {
                "valid": In(1),
                "multiply": In(1),
                "erasing": Out(1, init=1),
                **dict.fromkeys((*states, *steps, "result", "first", "last"), Out(1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        start = self.idle & self.valid
        taking = Taps(m, start, "taking", reset=True)
        count, ended, erased = self._count(m)
        m.d.sync += [
            self.tick.eq(Mux(self.idle, self.valid, ~self.tick)),
            self.loading.eq(self.idle | self.erasing),
            self.idle.eq(erased | self.idle & ~self.valid),
            self.ready.eq(erased | self.ready & ~taking[self._words - 1]),
            self.inverting.eq(start & ~self.multiply | self.inverting & ~ended),
            self.multiplying.eq(start & self.multiply | self.multiplying & ~ended),
            self.erasing.eq(self.giving & self.tick | self.erasing & ~erased),
        ]
        closing = self._close(m, ended)

        given = Taps(m, self.giving & ~self.tick, "given", reset=True)
        m.d.sync += self.result.eq(given[RESULT_DELAY - 2] | self.result & ~self.last)
        m.d.comb += [
            self.first.eq(given[RESULT_DELAY - 1]),
            self.last.eq(given[RESULT_DELAY + self._words - 2]),
        ]
        self.probes = Probes(count, ended, erased, closing, taking, given)
        return m

    def _count(self, m: Module) -> tuple[Signal, Signal, Signal]:
        """Returns the counter, and flags for the last cycle of the main loop and of erasure."""
        inverse_end = 2 * count_steps(self._max_bits) - 1
        product_end = 2 * WORD_BITS * self._words + 1
        count = Signal(range(max(inverse_end, product_end) + 3))
        ended, erased = Signal(), Signal()
        m.d.sync += [
            count.eq(
                Mux((self.inverting | self.multiplying | self.erasing) & ~erased, count + 1, 0)
            ),
            ended.eq(
                self.inverting & (count == inverse_end) | self.multiplying & (count == product_end)
            ),
            erased.eq(self.erasing & (count == erase_cycles(self._words) - 2)),
        ]
        return count, ended, erased

    def _close(self, m: Module, ended: Signal) -> Signal:
        """Passes one bit along the steps after the main loop. A product joins at the last park."""
        halvings = count_halvings(self._max_bits)
        last_park = halvings + 2
        closing = Signal(last_park + count_slices(self._words) + 2)
        following = Cat(ended & self.inverting, closing) | (ended & self.multiplying) << last_park
        parks_y = self.multiplying & self.loading
        with m.If(self.tick):
            m.d.sync += [
                closing.eq(following),
                self.parking.eq(parks_y | following[halvings] | following[last_park]),
            ]
        m.d.comb += [
            self.dropping.eq(closing[0]),
            self.signing.eq(closing[1]),
            self.negating.eq(closing[halvings + 1]),
            self.giving.eq(closing[-1]),
        ]
        return closing
