"""The multiplier for one sparse prime, behind the ports that every multiplier has."""

from functools import cache

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.hdl import Fragment

from ...cells import Mac, Portable
from ...cells.limbs import LimbCells
from ...hdl.pipeline import Tally, Taps
from ...support.arguments import check_integer
from ...support.words import count_words
from ..admission import give_product
from ..arguments import check_cell
from ..interface import Multiplier, Timing
from .array import GAP, START_LEAD, LimbArray
from .network import Network, Term
from .plan import Plan, plan
from .primes import choose_prime
from .reduction import Reduction

_B_CYCLE = 1 + START_LEAD  # in which the array takes b, after the operands' last word


class Solinas(Multiplier):
    """Multiplies modulo one sparse prime, and reduces by additions alone.

    It has the array of DSP blocks that a core for one curve has, and reduces each product fully.
    A limb has 16 bits, or fewer for a prime of up to 48 bits. A word is `rows` limbs, and a product
    can start with every number's worth of words, so no stream need ever pause.

    Parameters
    ----------
    prime : int or str
        A number of 7 to 1024 bits, a sum such as "2^255-19", or a curve's name such as "P-256".
        It must be odd and sparse enough, and need not be prime.
    bits : int
        The prime's width. By itself, it chooses the NIST prime of that width, or 2^255 − 19, or
        else the largest prime that is sparse enough.
    rows : int
        The DSP blocks for each limb, from 1 to 4.
    backpressure : bool
        Whether `product` can be stalled, which costs a FIFO.
    cell : subclass of Mac
        The family's DSP cell.
    """

    has_signed_limbs = True

    def __init__(
        self,
        *,
        prime: int | str | None = None,
        bits: int | None = None,
        rows: int = 1,
        backpressure: bool = True,
        cell: type[Mac] = Portable,
    ) -> None:
        check_cell(cell)
        if not isinstance(backpressure, bool):
            raise TypeError(f"Backpressure must be True or False, not {backpressure!r}")
        self.fixed_modulus = choose_prime(prime, bits)
        self._plan, self._cells = plan(self.fixed_modulus, rows), cell.limbs
        words = self._plan.interval
        self._port_latency = _product_cycle(self._plan) + 2 * words - 1 + backpressure
        super().__init__(
            bits=self.fixed_modulus.bit_length(),
            word_bits=rows * self._plan.radix.spacing,
            min_words=words,
            max_words=words,
            capacity=count_words(self._port_latency + backpressure, words),
            backpressure=backpressure,
        )

    @property
    def flush_products(self) -> int:
        return 2 * self.capacity  # the FIFO's depth is rounded up to a power of two

    def timing(self, words: int) -> Timing:
        check_integer("Words", words, self.min_words, self.max_words)
        return Timing(latency=self._port_latency, interval=words, port_latency=self._port_latency)

    def model(self, a: int, b: int, p: int, *, words: int | None = None) -> int:
        self.check_modulus(p)
        return a % self.operand_bound(p) * (b % self.operand_bound(p)) % p

    def radix(self, words: int) -> int:
        return 1

    def modulus_bits(self, words: int) -> int:
        return self.bits

    def operand_bound(self, p: int) -> int:
        return 1 << self._plan.radix.bits

    def product_bound(self, p: int) -> int:
        return p

    def elaborate(self, platform: object) -> Module:
        m = Module()
        operands, product, words = self.operands, self.product, self.max_words
        taken, index = operands.valid & operands.ready, Signal(range(words))
        complete = taken & (index == words - 1)
        with m.If(taken):
            m.d.sync += index.eq(Mux(complete, 0, index + 1))
        m.d.comb += [self.modulus.ready.eq(1), operands.ready.eq(1)]
        if self.backpressure:
            leaves = product.valid & product.ready & product.payload.last
            left = Taps(m, leaves, "leaves", reset=True)[1]  # `last` comes from a RAM
            in_flight = Tally(m, "in_flight", most=self.capacity, up=complete, down=left)
            m.d.comb += operands.ready.eq(~in_flight.full)

        pulses = Taps(m, complete, "pulse", reset=True)
        pair = operands.payload.a, operands.payload.b
        word = _add_datapath(m, self._plan, self._cells, pulses, taken, *pair)
        first, last, valid = pulses[word.ready], pulses[word.ready + words - 1], Signal()
        m.d.sync += valid.eq(pulses[word.ready - 1] | valid & ~last)
        give_product(m, self, valid, Cat(word.value, first, last))
        return m


def _add_datapath(
    m: Module, plan: Plan, cells: type[LimbCells], pulses: Taps, taken: Value, a: Value, b: Value
) -> Term:
    """Returns the product's first word. Cycles count from the operands' last, as `pulses` does."""
    radix, takes = plan.radix, Taps(m, taken, "taken")

    def gather(word: Value, name: str, cycle: int) -> list[Term]:
        """Shifts words into a register, whose limbs are those of the whole number in `cycle`."""
        whole = Signal(plan.interval * len(word), name=name, reset_less=True)
        delayed = Taps(m, word, f"{name}_word")[cycle - 1]
        with m.If(takes[cycle - 1]):
            m.d.sync += whole.eq(Cat(whole[len(word) :], delayed))
        limbs = (whole.word_select(place, radix.spacing) for place in range(radix.limbs))
        return [Term(limb, 0, (1 << radix.spacing) - 1) for limb in limbs]

    m.submodules.array, m.submodules.reduction = array, reduction = Module(), Module()
    product = LimbArray(
        Network(array, radix, cells),
        pulses[_B_CYCLE - START_LEAD],
        gather(b, "b", _B_CYCLE),
        rows=plan.rows,
        a=gather(a, "a", _B_CYCLE + GAP),
    ).product
    limbs = [limb._replace(ready=_B_CYCLE + limb.ready) for limb in product]
    return Reduction(Network(reduction, radix, cells), pulses, limbs, rows=plan.rows).word


@cache
def _product_cycle(plan: Plan) -> int:
    """Returns the cycles from the operands' last word to the product's first, by laying it out."""
    m, word = Module(), Signal(plan.rows * plan.radix.spacing)
    try:
        pulses = Taps(m, Signal(), "pulse")
        return _add_datapath(m, plan, LimbCells, pulses, Signal(), word, word).ready
    finally:
        Fragment.get(m, None)  # or Amaranth warns that it was never used
