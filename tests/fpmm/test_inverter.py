"""The divstep inverter, against Python's `pow`."""

import random
import subprocess
import sys
from functools import cache
from math import gcd

import pytest

from fpmm import Inverter, Secrecy
from fpmm.inverter.model import count_steps, cycles, erase_cycles, model
from fpmm.rtl import Hierarchy
from fpmm.secrecy import declared_rams
from fpmm.sim import simulate
from fpmm.words import count_words, join, split

P256 = 2**256 - 2**224 + 2**192 + 2**96 - 1
P25519 = 2**255 - 19
P521 = 2**521 - 1

TINY = (2, 8)
WIDE = (54, 10)


class Bench:
    """A simulated inverter. Every inversion's timing and marks are checked."""

    def __init__(self, word_bits, max_words):
        self.word_bits, self.max_words = word_bits, max_words
        self.sim = simulate(lambda: make(word_bits, max_words))
        self.wait()

    def wait(self):
        for waited in range(erase_cycles(self.max_words) + 1):
            if self.sim.get("operands__ready"):
                return waited
            assert not self.sim.get("result__valid")
            self.sim.step()
        raise AssertionError("never ready")

    def payloads(self, x, p, bits, words):
        self.sim.step(words=words, bits=bits)
        self.wait()
        xs, ps = (split(n, self.word_bits, words) for n in (x, p))
        return [join(pair, self.word_bits) for pair in zip(xs, ps, strict=True)]

    def invert(self, x, p, bits=None, words=None):
        bits = p.bit_length() if bits is None else bits
        words = words or count_words(bits + 2, self.word_bits)
        seen = self.sim.exchange("operands", self.payloads(x, p, bits, words), "result", words)
        end = cycles(words, bits)
        assert seen.sent_at == list(range(words))
        assert seen.received_at == list(range(end - words, end))
        marks = [item >> self.word_bits for item in seen.received]
        assert marks == [(n == 0) + 2 * (n == words - 1) for n in range(words)]
        return join((item % 2**self.word_bits for item in seen.received), self.word_bits)

    def begin(self, x, p, bits, words, run):
        """Runs the first `run` cycles of an inversion. The last word stays on the port."""
        for payload in self.payloads(x, p, bits, words)[:run]:
            self.sim.step(operands__valid=1, operands__payload=payload)
        self.sim.step(max(run - words, 0), operands__valid=0)


def make(word_bits, max_words):
    return Inverter(word_bits=word_bits, max_words=max_words, max_bits=word_bits * max_words - 2)


bench_of = cache(Bench)


def inverse(x, p):
    return pow(x, -1, p) if x else 0


def valid_inputs(bits):
    return ((x, p) for p in range(1, 2**bits, 2) for x in range(p) if x == 0 or gcd(x, p) == 1)


@pytest.mark.parametrize(("shape", "bits"), [(TINY, 2), (TINY, 4), (TINY, 6), (TINY, 8)])
def test_every_input_with_no_bit_to_spare(shape, bits):
    bench = bench_of(*shape)
    for x, p in valid_inputs(bits):
        assert bench.invert(x, p, bits) == inverse(x, p) == model(x, p, bits), (x, p)


@pytest.mark.parametrize(("shape", "words"), [(TINY, 3), (TINY, 5), (WIDE, 1), (WIDE, 2)])
def test_the_model_is_exact_and_the_time_the_same_on_bad_inputs_too(shape, words):
    bench = bench_of(*shape)
    for p in range(1, 16):
        for x in range(16):
            assert bench.invert(x, p, 4, words) == model(x, p, 4), (x, p)


def test_operands_beyond_the_size_take_the_same_time_and_do_no_harm():
    bench = bench_of(*TINY)
    for x, p, bits in [(255, 0, 6), (255, 255, 6), (3, 254, 0), (128, 129, 15)]:
        bench.invert(x, p, bits, 4)
        assert bench.invert(5, 61) == inverse(5, 61)


def test_real_primes_with_the_size_changing_between_them():
    bench, rng = bench_of(*WIDE), random.Random(1)
    for p in (P256, P521, 251, P25519, 2**127 - 1, 2**107 - 1, 2**192 - 2**64 - 1, P256):
        edges = [0, 1, 2, p - 2, p - 1, p // 2, p // 2 + 1, 1 << p.bit_length() - 1]
        for x in edges + [rng.randrange(p) for _ in range(8)]:
            assert bench.invert(x, p) == inverse(x, p) == model(x, p, p.bit_length())


def test_every_length_at_its_widest_and_with_room_to_spare():
    bench, rng = bench_of(*WIDE), random.Random(2)
    for words in range(1, 11):
        bits = 54 * words - 2
        for p in (2**bits - 1, rng.getrandbits(bits) | 1, 65537):
            for x in (p - 1, p - 2, *(rng.randrange(p) for _ in range(4))):
                if gcd(x, p) == 1:
                    assert bench.invert(x, p, bits, words) == inverse(x, p)


def test_it_starts_in_any_cycle():
    bench = bench_of(*TINY)
    for pause in range(20):
        bench.wait()
        bench.sim.step(pause)
        assert bench.invert(100 + pause, 251) == inverse(100 + pause, 251)


def test_operands_that_wait_are_taken_as_soon_as_it_is_ready():
    bench = bench_of(*TINY)
    payloads = [word for x in (7, 200, 0) for word in bench.payloads(x, 251, 8, 5)]
    words = [item % 4 for item in bench.sim.exchange("operands", payloads, "result", 15).received]
    assert [join(words[n : n + 5], 2) for n in (0, 5, 10)] == [inverse(x, 251) for x in (7, 200, 0)]


def test_the_hardware_counts_the_bound_at_every_size():
    bench = bench_of(*WIDE)
    for bits in range(2, 539):
        assert count_steps(bits) == -(-(9437 * bits + 1) // 4096)
        assert bench.invert(2, 3, bits) == 2


def test_cycle_counts():
    assert count_steps(256) == 590
    assert [Inverter.cycles(*size) for size in [(5, 256), (8, 256), (10, 521)]] == [
        2965,
        4741,
        12035,
    ]


def stored(sim):
    names = (name for name, state in sim.state.items() if state.stored)
    return dict(zip(names, sim.snapshot(), strict=True))


def remains(bench, scenario, operands):
    """The names of all that is stored and differs, after `scenario` on each of `operands`."""
    bench.wait()
    start, ends = bench.sim.snapshot(), []
    for x, p in operands:
        bench.sim.restore(start)
        scenario(x, p)
        ends.append(stored(bench.sim))
    bench.sim.restore(start)
    return {name for end in ends for name in end if end[name] != ends[0][name]}


def some_operands(bits, count=6):
    rng = random.Random(bits)
    return [(0, 1), *((rng.getrandbits(bits), rng.getrandbits(bits) | 1) for _ in range(count))]


@pytest.mark.parametrize(
    ("shape", "words"), [(TINY, 2), (TINY, 5), (TINY, 8), (WIDE, 1), (WIDE, 10)]
)
def test_nothing_remains_after_a_result(shape, words):
    bench, bits = bench_of(*shape), shape[0] * words - 2

    def scenario(x, p):
        bench.begin(x, p, bits, words, cycles(words, bits))
        bench.wait()

    assert not remains(bench, scenario, some_operands(bits, 30))


@pytest.mark.parametrize(("shape", "words"), [(TINY, 3), (TINY, 8), (WIDE, 10)])
def test_nothing_remains_after_a_reset_in_any_cycle(shape, words):
    bench, bits = bench_of(*shape), shape[0] * words - 2
    end = cycles(words, bits) + erase_cycles(shape[1])
    for run in sorted({*range(60), *range(end - 60, end)}):

        def scenario(x, p, run=run):
            bench.begin(x, p, bits, words, run)
            bench.sim.step(rst=1, words=1)
            bench.sim.step(0, rst=0)
            assert bench.wait() == erase_cycles(shape[1])

        assert not remains(bench, scenario, some_operands(bits)), run
        scenario(*some_operands(bits)[1])
        assert bench.invert(5, 13) == 8


def test_the_erasure_check_sees_every_ram_in_mid_run():
    bench = bench_of(*WIDE)
    left = remains(bench, lambda x, p: bench.begin(x, p, 256, 5, 500), some_operands(256))
    assert left >= set("fgdep")


def test_every_ram_is_declared_erased():
    rams = declared_rams(Hierarchy(make(*WIDE)))
    assert {ram.path: ram.secrecy for ram in rams} == {(n,): Secrecy.ERASED for n in "fgdep"}


def test_the_model_needs_no_amaranth():
    code = "import sys, fpmm.inverter.model; sys.exit('amaranth' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"word_bits": 1}, "Word bits must be from 2 to"),
        ({"max_words": 0}, "Max words must be from 1 to"),
        ({"min_words": 5}, "Min words must be from 1 to 4, not 5"),
        ({"max_bits": 31}, "Max bits must be from 1 to 30, not 31"),
    ],
)
@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_bad_arguments(change, message):
    with pytest.raises(ValueError, match=message):
        Inverter(**{"word_bits": 8, "max_words": 4, "max_bits": 30, **change})
