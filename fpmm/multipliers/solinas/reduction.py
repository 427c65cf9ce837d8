"""Turns a product's redundant limbs into the words of its least residue, at the array's rate."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import count

from amaranth import Cat, Const, Mux, Signal, Value

from ...hdl.pipeline import Taps, one_of, register
from ...support.words import split
from .array import count_steps
from .network import Network, Term, shape_of
from .radix import balanced_digits

_ESTIMATE_BITS = 5  # of the prime. What is cut off below them moves the quotient by less than 1/6.
_RECIPROCAL_ERROR = Fraction(1, 8)  # the most by which the reciprocal's rounding moves it


class Reduction:
    """Adds the final reduction to a network. A word has `rows` limbs.

    1. The top limbs give a quotient q, within 1 of the product over p.
    2. The limbs leave a word at a time, less q·p, and their carries travel. That leaves a number
       from −p to p.
    3. Those words wait for their sign, and p is added if they are negative.

    `pulses[n]` is high in a product's cycle n, as the limbs' `ready` counts cycles.

    Attributes
    ----------
    word : Term
        The residue's lowest word in the cycle `ready`, and another in each cycle after.
    """

    def __init__(self, network: Network, pulses: Taps, limbs: Sequence[Term], *, rows: int) -> None:
        self._network, self._m, self._radix = network, network.m, network.radix
        self._pulses, self._rows = pulses, rows
        self._words, self._word_bits = count_steps(self._radix, rows), rows * self._radix.spacing
        terms = [*self._shift_out(limbs), *self._multiples(self._quotient(limbs))]
        self.word = self._correct(self._carry(network.total(terms)))

    def _hold(self, term: Term, name: str) -> Term:
        """Returns a register that keeps the term until the next product's."""
        held = Signal(shape_of(term.low, term.high), name=name, reset_less=True)
        with self._m.If(self._pulses[term.ready]):
            self._m.d.sync += held.eq(term.value)
        return term._replace(value=held, ready=term.ready + 1)

    def _shift_out(self, limbs: Sequence[Term]) -> list[Term]:
        """Returns terms whose sum is one word of the product, still with its carries."""
        low, high = min(0, *(limb.low for limb in limbs)), max(limb.high for limb in limbs)
        ready, rows = limbs[0].ready, self._rows
        held = [Signal(shape_of(low, high), name="limb", reset_less=True) for _ in limbs]
        for place, limb in enumerate(limbs):
            above = held[place + rows] if place + rows < len(held) else 0
            loads = self._network.cells.replica(self._m, "loads", self._pulses[ready - 1])
            self._m.d.sync += held[place].eq(Mux(loads, limb.value, above))
        return [
            term
            for place, limb in enumerate(held[:rows])
            for term in Term(limb, low, high, ready + 1).times(1 << self._radix.spacing * place)
        ]

    def _quotient(self, limbs: Sequence[Term]) -> Term:
        """Returns the product over p, rounded, from the product's top bits and 1/p's."""
        network, radix = self._network, self._radix
        cut, pieces = radix.prime.bit_length() - _ESTIMATE_BITS, []
        for place, limb in enumerate(limbs):
            if (below := cut - radix.spacing * place) <= 0:
                pieces += limb.times(1 << -below)
            elif below < radix.limb_bits:
                pieces.append(limb.split(below)[1])
        top, exact = network.total(pieces), Fraction(1 << cut, radix.prime)
        error = _RECIPROCAL_ERROR / max(-top.low, top.high)
        bits = next(n for n in count(1) if abs(round(exact * 2**n) - exact * 2**n) <= error * 2**n)
        half = Term(Const(1 << bits - 1), 1 << bits - 1, 1 << bits - 1, top.ready)
        return network.total([half, *top.times(round(exact * 2**bits))]).split(bits)[1]

    def _multiples(self, quotient: Term) -> list[Term]:
        """Returns terms whose sum is the quotient times one word of −p."""
        held, words = self._hold(quotient, "quotient"), defaultdict(list)
        for place, digit in balanced_digits(-self._radix.prime, 1).items():
            word = min(place // self._word_bits, self._words - 1)
            words[digit << place - word * self._word_bits].append(word)
        terms, span = [], (min(0, held.low), max(0, held.high))
        for factor, indices in words.items():
            is_due = Cat(self._pulses[held.ready + index] for index in indices).any()
            gated = self._network.register(Mux(is_due, held.value, 0), *span, held.ready)
            terms += gated.times(factor)
        return terms

    def _carry(self, word: Term) -> Term:
        """Returns each word plus the carry from the one before. The last has the number's sign."""
        m, bits = self._m, self._word_bits
        low, high = (end + end // ((1 << bits) - 1) for end in word.span)
        total = Signal(shape_of(low, high), name="carried", reset_less=True)
        goes_on = register(m, ~self._pulses[word.ready - 1], "goes_on")
        terms = total.shape(), word.value, total.shift_right(bits)
        m.d.sync += total.eq(
            self._network.cells.gated_sum(m, "carry", *terms, gate=goes_on, carry=Const(0, 1))
        )
        return Term(total, low, high, word.ready + 1)

    def _correct(self, total: Term) -> Term:
        """Returns the words of the number, plus p if it is negative."""
        m, bits, words = self._m, self._word_bits, self._words
        sign = Term(total.value[-1], 0, 1, total.ready + words - 1)
        negative = self._hold(sign, "negative")
        due = (self._pulses[sign.ready + index] for index in range(words))
        constants = (Const(word, bits) for word in split(self._radix.prime, bits, words))
        prime: Value = register(m, one_of(zip(due, constants, strict=True)), "prime", width=bits)
        addend = register(m, Mux(negative.value, prime, 0), "addend")
        waited = Taps(m, total.split(bits)[0].value, "waiting")[words + 1]
        result = Signal(bits + 1, name="residue", reset_less=True)
        carry = Mux(self._pulses[negative.ready + 1], 0, result[-1])
        m.d.sync += result.eq(waited + addend + carry)
        return Term(result[:bits], 0, (1 << bits) - 1, negative.ready + 2)
