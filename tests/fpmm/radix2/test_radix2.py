"""The radix-2 unit, against Python's integers."""

import random
from functools import cache
from itertools import product as pairs
from math import gcd

import pytest

from fpmm.radix2 import model
from fpmm.radix2.unit import Radix2Unit
from fpmm.sim import simulate
from fpmm.support.words import join, split

P256 = 2**256 - 2**224 + 2**192 + 2**96 - 1
N256 = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551

TINY = (2, 8)
FULL = (4, 118)
REAL = (9, 256)


class Bench:
    """A simulated unit. Every operation's timing and marks are checked."""

    def __init__(self, words, max_bits, sim=None):
        self.words, self.max_bits, self.radix = words, max_bits, 2 ** (32 * words)
        self.sim = sim or simulate(lambda: Radix2Unit(words=words, max_bits=max_bits))
        self.noise = random.Random(0)
        self.wait()

    def wait(self):
        for waited in range(model.erase_cycles(self.words) + 1):
            if self.sim.get("operands__ready"):
                return waited
            assert not self.sim.get("result__valid")
            self.sim.step()
        raise AssertionError("never ready")

    def cycles(self, multiply):
        if multiply:
            return model.product_cycles(self.words)
        return model.inverse_cycles(self.words, self.max_bits)

    def payloads(self, x, y, p, multiply):
        columns = zip(*(split(n, 32, self.words) for n in (x, y, p)), strict=True)
        return [join((*column, multiply), 32) for column in columns]

    def run(self, x, y, p, multiply):
        self.wait()
        words, end = self.words, self.cycles(multiply)
        seen = self.sim.exchange("operands", self.payloads(x, y, p, multiply), "result", words)
        assert seen.sent_at == list(range(words))
        assert seen.received_at == list(range(end - words, end))
        marks = [item >> 32 for item in seen.received]
        assert marks == [(n == 0) + 2 * (n == words - 1) for n in range(words)]
        return join((item % 2**32 for item in seen.received), 32)

    def invert(self, x, p):
        return self.run(x, self.noise.randrange(self.radix), p, 0)

    def multiply(self, x, y, p):
        return self.run(x, y, p, 1)

    def begin(self, x, y, p, multiply, run):
        """Runs the first `run` cycles of an operation. Other secrets follow it on the port."""
        for payload in self.payloads(x, y, p, multiply)[:run]:
            self.sim.step(operands__valid=1, operands__payload=payload)
        other = self.noise.getrandbits(97)
        self.sim.step(max(run - self.words, 0), operands__valid=0, operands__payload=other)


bench_of = cache(Bench)


def inverse(x, p):
    return pow(x, -1, p) if x else 0


def montgomery(x, y, p, radix):
    """The product, a bit at a time."""
    total = x * y
    for _ in range(radix.bit_length() - 1):
        total = (total + total % 2 * p) // 2
    return total % radix


def test_every_tiny_inverse_and_the_model_on_bad_inputs_too():
    bench = bench_of(*TINY)
    for p, x in pairs(range(1, 256, 2), range(256)):
        result = bench.invert(x, p)
        assert result == model.inverse(x, p, 8), (x, p)
        if x < p and (x == 0 or gcd(x, p) == 1):
            assert result == inverse(x, p), (x, p)


def check_size(bench, rng, count):
    bits, radix = bench.max_bits, bench.radix
    for p in (2**bits - 1, 2 ** (bits - 1) + 1, rng.getrandbits(bits) | 1, 3, 1):
        edges = [0, 1, 2, p - 2, p - 1, p // 2, p // 2 + 1, 1 << p.bit_length() - 1]
        for x in edges + [rng.getrandbits(bits) for _ in range(count)]:
            result = bench.invert(x % 2**bits, p)
            assert result == model.inverse(x % 2**bits, p, bits), (x, p)
            if 0 <= x < p and (x == 0 or gcd(x, p) == 1):
                assert result == inverse(x, p), (x, p)
        edges = [0, 1, p - 1, radix // 2, radix // 2 - 1, radix - 1]
        others = [(rng.randrange(radix), rng.randrange(radix)) for _ in range(count)]
        for x, y in [*pairs(edges, edges), *others]:
            expected = montgomery(x, y, p, radix)
            assert bench.multiply(x, y, p) == expected == model.product(x, y, p, bench.words)


@pytest.mark.parametrize("shape", [TINY, FULL, REAL])
def test_edges_and_random_operands(shape):
    check_size(bench_of(*shape), random.Random(1), 20)


def stored(sim):
    names = (name for name, state in sim.state.items() if state.stored)
    return dict(zip(names, sim.snapshot(), strict=True))


def remains(bench, scenario, count=6):
    """The names of all that is stored and differs, after `scenario` on various operands."""
    bench.wait()
    rng, start, ends = random.Random(2), bench.sim.snapshot(), []
    sizes = (32 * bench.words, 32 * bench.words, bench.max_bits)
    for x, y, p in [(0, 0, 1), *(map(rng.getrandbits, sizes) for _ in range(count))]:
        bench.sim.restore(start)
        scenario(x, y, p | 1)
        ends.append(stored(bench.sim))
    bench.sim.restore(start)
    return {name for end in ends for name in end if end[name] != ends[0][name]}


def remains_after_a_result(bench, multiply):
    def scenario(x, y, p):
        bench.begin(x, y, p, multiply, bench.cycles(multiply))
        bench.wait()

    return remains(bench, scenario, 30)


@pytest.mark.parametrize("multiply", [0, 1])
@pytest.mark.parametrize("shape", [TINY, FULL, REAL])
def test_nothing_remains_after_a_result(shape, multiply):
    assert not remains_after_a_result(bench_of(*shape), multiply)


@pytest.mark.parametrize("multiply", [0, 1])
@pytest.mark.parametrize("shape", [TINY, REAL])
def test_nothing_remains_after_a_reset_in_any_cycle(shape, multiply):
    bench, erase_cycles = bench_of(*shape), model.erase_cycles(shape[0])
    end = bench.cycles(multiply) + erase_cycles
    for run in sorted({*range(30), *range(end - 80, end)}):

        def scenario(x, y, p, run=run):
            bench.begin(x, y, p, multiply, run)
            bench.sim.step(rst=1)
            bench.sim.step(0, rst=0)
            assert bench.wait() == erase_cycles

        assert not remains(bench, scenario, 4), run
        scenario(bench.radix - 3, bench.radix - 5, 2**bench.max_bits - 1)
        if run % 4 < 2:
            assert bench.invert(5, 13) == 8
        else:
            assert bench.multiply(5, bench.radix - 1, 13) == montgomery(
                5, bench.radix - 1, 13, bench.radix
            )
        bench.wait()
