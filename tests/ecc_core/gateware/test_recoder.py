"""The recoder of a sliding window, by itself."""

import pytest
from amaranth.sim import Simulator

from ecc_core.gateware.recoder import SlidingWindow


def recode(window_bits, scalars, size):
    """Returns each scalar's digits, by their places."""
    unit, found = SlidingWindow(window_bits=window_bits), {}

    async def pulse(ctx, signal):
        ctx.set(signal, 1)
        await ctx.tick()
        ctx.set(signal, 0)

    async def bench(ctx):
        for scalar in scalars:
            found[scalar] = {}
            await pulse(ctx, unit.clear)
            for index in reversed(range(size + window_bits + 1)):
                ctx.set(unit.bit, scalar << window_bits + 1 >> index & 1)
                await pulse(ctx, unit.shift)
                await ctx.tick()
                if ctx.get(unit.due):
                    found[scalar][index] = 2 * ctx.get(unit.digit) - (2**window_bits - 1)
                    await pulse(ctx, unit.take)

    simulator = Simulator(unit)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return found


def non_adjacent_form(scalar, width):
    """The digits of the form with the fewest, which is found from the low end."""
    while scalar:
        if scalar % 2:
            yield (digit := (scalar + 2 ** (width - 1)) % 2**width - 2 ** (width - 1))
            scalar -= digit
        scalar //= 2


@pytest.mark.parametrize("window_bits", [2, 5])
def test_the_digits_sum_to_every_scalar_and_are_the_fewest(window_bits):
    scalars = [*range(128), *(pow(3, n, 1 << 24) for n in range(20, 30)), 2**24 - 1]
    found = recode(window_bits, scalars[:128], 7) | recode(window_bits, scalars[128:], 24)
    for scalar, digits in found.items():
        assert sum(digit << place for place, digit in digits.items()) == scalar
        assert len(digits) == len([*non_adjacent_form(scalar, window_bits + 1)])
