"""Turns the field unit's limbs into the core's words."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed

from fpmm.hdl.pipeline import Taps, one_of, register
from fpmm.multipliers.solinas.radix import Radix

from ...abi import WINDOW_WORD_BITS

_LUT_INPUTS = 4


def limbs_per_word(radix: Radix) -> int:
    """Returns the limbs that make up one of the core's words."""
    return WINDOW_WORD_BITS // radix.spacing


def to_words(
    m: Module, radix: Radix, limbs: Sequence[Value], start: Value, words: int
) -> tuple[Value, Value]:
    """Gives the integer that steady `limbs` stand for, in two's complement, a word in each cycle.

    Returns a flag for those `words` cycles, and the word, which is zero at other times.
    """
    group, turns = limbs_per_word(radix), Taps(m, start, "turn", reset=True)
    width = radix.spacing + 2
    lanes = [
        (turns[1 + lane], Cat(_widened(limb, width) for limb in limbs[first : first + group]))
        for lane, first in enumerate(range(0, len(limbs), group))
    ]
    picked = [register(m, one_of(lanes[n : n + 2]), "picked") for n in range(0, len(lanes), 2)]
    cycles = 2
    while len(picked) > 1:
        groups = (picked[n : n + _LUT_INPUTS] for n in range(0, len(picked), _LUT_INPUTS))
        picked, cycles = [register(m, reduce(or_, each), "picked") for each in groups], cycles + 1
    joined, total = (
        Signal(signed(WINDOW_WORD_BITS + 4), name=name, reset_less=True)
        for name in ("joined", "carried")
    )
    parts = (
        picked[0].word_select(n, width).as_signed().shift_left(n * radix.spacing)
        for n in range(len(picked[0]) // width)
    )
    m.d.sync += joined.eq(sum(parts, Const(0)))
    adding, valid = Signal(), Signal()
    m.d.sync += [
        adding.eq(turns[cycles] | (adding & ~turns[cycles + words])),
        valid.eq(adding),
        total.eq(Mux(adding, joined + total.shift_right(WINDOW_WORD_BITS), 0)),
    ]
    return valid, total[:WINDOW_WORD_BITS]


def _widened(limb: Value, width: int) -> Value:
    return (limb | Const(0, signed(width)))[:width]
