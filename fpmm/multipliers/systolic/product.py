"""A one-cycle product, in the shape that synthesis packs into DSP blocks."""

from amaranth import Cat, Const, Module, Signal, Value

from ...cells.mac import Packing
from ...cells.primitive import unpackable

DIGIT_BITS = 17
"""The widest unsigned number that both ports of a DSP multiplier take."""
CHAINED_BITS = 2 * DIGIT_BITS
"""The widest factor for a chain of DSP blocks.

A chain grows with the square of the width, so a longer one would set the clock rate.
"""


def guard(packing: Packing, result: Signal) -> Signal:
    """Returns a sum's register, marked `keep` if synthesis must not pack it into two DSP blocks.

    `synth_ice40 -dsp` would also make it the next block's input register, and leave that undriven.
    """
    if packing is Packing.SUMS:
        result.attrs["keep"] = 1
    return result


def multiply_add(
    m: Module, x: Value, y: Value, addend: Value | None, *, width: int, fused: bool
) -> Value:
    """Returns the low `width` bits of x·y + `addend`, in the same cycle.

    Narrow factors go through one chain of digit products, each added to the one before, so that
    the DSP blocks' own adders do all the sums. Synthesis splits wider factors as it sees fit.
    If not `fused`, the sums are kept out of the DSP blocks.
    """
    running = Const(0, 0) if addend is None else addend
    if not fused:
        product = Signal(min(len(x) + len(y), width), attrs={"keep": 1})
        m.d.comb += product.eq(x * y)
        return _wire(m, unpackable(product) + running, width)
    if max(len(x), len(y)) > CHAINED_BITS:
        return _wire(m, x * y + running, width)
    digits: list[Value] = []
    for weight in range(0, width, DIGIT_BITS):
        for low in range(0, weight + 1, DIGIT_BITS):
            if low < len(x) and weight - low < len(y):
                term = x[low:][:DIGIT_BITS] * y[weight - low :][:DIGIT_BITS]
                running = _wire(m, term + running, width - weight)
        digits.append(running[:DIGIT_BITS])
        running = running[DIGIT_BITS:]
    return Cat(digits)


def _wire(m: Module, value: Value, width: int) -> Signal:
    """Returns a signal with at most `width` bits of `value`, so that they are computed once."""
    result = Signal(min(len(value), width), name="partial")
    m.d.comb += result.eq(value)
    return result
