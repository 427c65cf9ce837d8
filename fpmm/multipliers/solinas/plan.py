"""The shape and the timing of the datapath for a prime, found by laying it out."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from amaranth import Module, Signal, signed
from amaranth.hdl import Fragment

from ...cells.limbs import LimbCells
from ...support.arguments import check_integer
from ...support.words import count_words
from .array import LimbArray, count_steps, plan_returns
from .network import Network, NotSparseError
from .radix import Radix, Span, balanced_digits
from .sums import CONTROLS, add_sums

MIN_BITS, MAX_BITS = 7, 1024
MAX_ROWS = 4

_SPACINGS = (16, 8, 4)  # the narrow ones serve toy primes
_LEAST_LIMBS = 4
_SLACKS = (7, 9)  # these spare a fold, at the price of more block RAMs
_MOST_TERMS = 12  # signed powers of two, in 2^bits modulo the prime


@dataclass(frozen=True)
class Plan:
    """The datapath for one prime, with `rows` DSP blocks for each limb.

    Attributes
    ----------
    dense : bool
        It has two adders between registers, for a slower clock and fewer flip-flops.
    sum_cycles : int
        From the controls of a sum's last term until its limbs are ready.
    product_cycles : int
        From the limbs of b until those of the product.
    sum_span : (int, int)
        The range of the integer that a sum's limbs stand for.
    """

    radix: Radix
    rows: int
    dense: bool
    sum_cycles: int
    product_cycles: int
    sum_span: Span

    @property
    def interval(self) -> int:
        """The cycles from one product's start to the next."""
        return count_steps(self.radix, self.rows)


@cache
def plan(prime: int, rows: int = 1, dense: bool = False) -> Plan:
    """Returns the datapath for an odd modulus. Raises `ValueError` if that is not sparse enough."""
    check_integer("Rows", rows, 1, MAX_ROWS)
    if not isinstance(prime, int) or prime % 2 == 0 or prime < 0:
        raise ValueError(f"The prime must be an odd, positive integer, not {prime!r}")
    check_integer("The prime's bits", bits := prime.bit_length(), MIN_BITS, MAX_BITS)
    spacing = next((s for s in _SPACINGS if count_words(bits, s) >= _LEAST_LIMBS), _SPACINGS[-1])
    radix = Radix(prime, spacing, max(_LEAST_LIMBS, count_words(bits, spacing)))
    try:
        terms = sum(len(balanced_digits(factor, 1)) for factor in radix.taps.values())
        if terms > _MOST_TERMS:
            raise NotSparseError(
                f"2^{radix.bits} modulo it must be a sum of at most {_MOST_TERMS} signed powers of "
                f"two, not {terms}"
            )
        plan_returns(radix)
        plans = [_lay_out(radix, rows, dense)]
    except NotSparseError as error:
        raise NotSparseError(f"The prime {prime:#x} is not sparse enough: {error}") from None
    for slack in _SLACKS if rows > 1 else ():  # with one row, the multiplier is busy all the time
        with suppress(NotSparseError):
            plans.append(_lay_out(replace(radix, slack=slack), rows, dense))
    return min(plans, key=lambda each: each.sum_cycles + each.product_cycles)


def _lay_out(radix: Radix, rows: int, dense: bool) -> Plan:
    network = Network(Module(), radix, LimbCells, dense=dense)
    try:
        limbs = [Signal(signed(radix.limb_bits)) for _ in range(radix.limbs)]
        operand = add_sums(network, Signal(CONTROLS), limbs)
        product = LimbArray(network, Signal(), operand, rows=rows).product
    finally:
        Fragment.get(network.m, None)  # or Amaranth warns that it was never used
    low, high = (radix.join([limb.span[end] for limb in operand]) for end in (0, 1))
    return Plan(radix, rows, dense, operand[0].ready, product[0].ready, (low, high))
