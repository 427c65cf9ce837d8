"""k·P as (k + r·n)·P, on a random isomorphic curve.

The blinded scalar is H·2^W + low, where W is a digit more than the size. H is random, and half as
wide as the size: a narrower blind would leave bits of k bare where n is close to a power of two.
Then low ≡ k − H·2^W modulo n, so neither r nor any number wider than a register is ever formed.

An addition before the last is exceptional only if a partial sum, or one that differs from it by
twice a digit, is a multiple of n. While these are below n, none is. Once the digits that remain
are worth less than n, it takes r ≡ 0 or −1 modulo 2^w, and k within 64·(r + 1) of 0 or n.
`check_order` finds a margin that is above that and below n, so the two ranges overlap. For a key
within the margin, `low` is chosen to make r ≡ 1 or 2 modulo 4. For any other, it is the least that
is odd, which leaves every digit but the lowest bit random.

On a core with a key store, the key may be the sum of two terms. The key manager splits only a key
that is not within the margin, so one with a second term of 0 is whole, and any other needs no fix.
"""

from ...abi import Outcome
from ...compiler import Element, Program
from ...compiler.field import Field
from ...isa.encoding import Index, Step, Target
from ..points import Pair
from .curve import Curve
from .formulas import rescale
from .window import Window


class Blinding:
    """Blinded scalar multiplication. `times_key` leaves the caller a random number in `spare`.

    `second_term` is added to the curve's key. It is None on a core with no key store.
    """

    def __init__(self, program: Program, field: Field, curve: Curve, window: Window) -> None:
        self._program = program
        self._field = field
        self._curve = curve
        self._window = window
        self._weight = program.variable("2^W·R mod n", bound=3, kept=True)
        self.margin = program.variable("margin", bound=1, kept=True)
        self.spare = program.variable("spare random number", bound=1)
        self.second_term = None
        if program.features.shares:
            self.second_term = program.variable("key's second term", bound=1)

    def check_order(self) -> None:
        """Requires n to be above the margin, 2^(0.75·size + 11), and derives the weight of H."""
        program, field, n = self._program, self._field, self._curve.n
        power, p = (program.variable(name, bound=1, public=True) for name in ("power", "p"))
        power.value = program.shift(program.integer(1), 11)
        program.seek(Target.START)
        with program.repeat(until=program.past_size):
            power.value = program.shift(power.value, 3)
            program.require(program.compare(power.value, n.value).less, Outcome.BAD_CURVE)
            program.step(Step.UP, 4)
        self.margin.value = power.value

        bits = program.machine.window_bits
        power.value = program.shift(program.integer(1), bits)
        program.seek(Target.START)
        with program.repeat(until=program.past_size):
            power.value = program.shift(power.value, bits)
            program.step(Step.UP, bits)
        p.value, field.p.value = field.p.value, n.value
        field.prepare()
        self._weight.value = field.enter(program.trusted(power.value, bound=512))
        field.p.value = p.value
        field.prepare()

    def times_key(self) -> None:
        """Sets the curve's product, for a point that is known to have order n."""
        program, field, window, total = self._program, self._field, self._window, self._window.sum
        bits = program.machine.window_bits
        blind, half, factor, low = (
            program.variable(name, bound=bound)
            for name, bound in (("blind", 1), ("(H − 1)/2", 1), ("random Z", 2), ("low", 8))
        )
        seed, blind.value, self.spare.value = program.random()
        factor.value = z = field.enter(seed)
        program.require(~field.all_zero(z), Outcome.NO_ENTROPY)
        total.addend.value = rescale(self._curve.point.value, z)
        total.a.value = self._curve.a.value * ((z * z) * (z * z))
        program.call(window.tabulate)
        total.scale.value = total.scale.value * factor.value

        program.seek(Target.START)
        total.start(Pair(window.xs[Index.ENTRY], window.ys[Index.ENTRY]))
        half.value = program.integer(0)
        with program.repeat(until=program.past_size):
            for _ in range(bits):
                bit = program.read_bit(blind.value, Step.UP)
                added = program.select(bit, program.integer(1), program.integer(0))
                half.value = program.trusted(2 * half.value + added)
                program.step(Step.UP)
            program.call(window.step)

        program.use_modulus(self._curve.n)
        high = (2 * half.value + program.integer(1)) * self._weight.value
        low.value = self._low(program.reduce(high, self._curve.n.value))
        program.use_modulus(field.p)

        program.seek(Target.TOP)
        program.step(Step.UP, bits)
        window.read_digit(low, bits - 1)
        program.call(window.step)
        with program.repeat(until=program.at_start):
            window.read_digit(low, bits)
            program.call(window.step)
        total.sign.value = program.integer(1)
        program.call(total.finish)

    def _low(self, high: Element) -> Element:
        """Returns the blinded scalar's low part, which is odd and congruent to key − high.

        The difference is reduced first, or its top digits would show the size of the key.
        """
        program = self._program
        n, key, zero = self._curve.n.value, self._curve.key.value, program.integer(0)
        least = program.reduce(program.trusted(n - high + key, bound=2), n)
        if self.second_term is not None:
            # The borrows of the two terms together show the key's size. This reduction changes
            # nothing, but its borrow comes between theirs, in the flags and in the register.
            least = program.reduce(least, n)
            least = program.reduce(least + self.second_term.value, n)
        low = (least + program.select(program.is_odd(least), zero, n)).settled()

        fix = program.select(program.compare(key, self.margin.value).less, n, zero)
        fix = program.select(program.compare(n, key + self.margin.value).less, n, fix)
        if self.second_term is not None:
            fix = program.select(program.compare(self.second_term.value, zero).equal, fix, zero)
        # With the r that is wanted, this is a multiple of 4.
        excess = program.trusted(low - key - program.select(program.is_odd(key), 2 * n, n))
        program.seek(Target.START)
        program.step(Step.UP)
        return low + 2 * program.select(program.read_bit(excess), fix, zero)
