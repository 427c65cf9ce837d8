"""The radix-2 unit, against Python's integers."""

import random
import subprocess
import sys
from functools import cache
from itertools import product as pairs
from math import gcd

import pytest

from fpmm import Radix2Unit
from fpmm.flow.tools import yosys
from fpmm.hdl.elaboration import to_rtlil
from fpmm.radix2 import datapath, model
from fpmm.sim import simulate
from fpmm.support.words import join, split
from tests.fpmm.inverter.test_inverter import P256, divsteps, inverse, slow_input, stored
from tests.support.netlist import simulate_netlist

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


@pytest.mark.sweep
@pytest.mark.parametrize("words", range(2, 34))
def test_every_length_at_its_widest_and_at_some_other_size(words):
    rng, widest = random.Random(words), 32 * words - 10
    for max_bits in (widest, 8 if words % 8 < 2 else rng.randrange(8, widest)):
        bench = Bench(words, max_bits)
        check_size(bench, rng, 10)
        assert not remains_after_a_result(bench, 0) | remains_after_a_result(bench, 1)


def test_a_real_prime_and_order():
    bench, rng = bench_of(*REAL), random.Random(3)
    for p in (P256, N256, 2**255 - 19):
        for x in [2**n for n in range(255)] + [rng.randrange(p) for _ in range(100)]:
            assert bench.invert(x, p) == inverse(x, p)
            y = rng.randrange(p)
            assert bench.multiply(x, y, p) * bench.radix % p == x * y % p


@pytest.mark.parametrize(("shape", "at_least"), [(FULL, 255), (REAL, 565)])
def test_inputs_that_need_the_most_steps(shape, at_least):
    x, p = slow_input(shape[1])
    assert len(divsteps(x, p)) >= at_least
    assert bench_of(*shape).invert(x, p) == inverse(x, p)


def test_cycle_counts():
    assert (model.inverse_cycles(*REAL), model.product_cycles(9)) == (1234, 606)


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_the_unit_declares_the_cycles_that_the_bench_checks():
    unit, bench = Radix2Unit(words=9, max_bits=256), bench_of(*REAL)
    assert (unit.inverse_cycles, unit.product_cycles) == (bench.cycles(0), bench.cycles(1))
    bench.sim.step(rst=1)
    bench.sim.step(0, rst=0)
    assert bench.wait() == unit.erase_cycles


def test_it_starts_in_any_cycle_and_stores_nothing_that_is_not_valid():
    bench = bench_of(*TINY)
    for pause in range(8):

        def scenario(x, y, p, pause=pause):
            bench.sim.step(pause, operands__payload=bench.payloads(x, y, p, x % 2)[0])

        assert not remains(bench, scenario)
        scenario(bench.radix - 1, 77, 255)
        assert bench.invert(100 + pause, 251) == inverse(100 + pause, 251)


def test_operands_that_wait_are_taken_as_soon_as_it_is_ready():
    bench = bench_of(*TINY)
    jobs = [(7, 9, 251, 0), (2**64 - 1, 2**63, 13, 1), (5, 6, 255, 1), (200, 1, 251, 0)]
    payloads = [word for job in jobs for word in bench.payloads(*job)]
    words = [
        item % 2**32 for item in bench.sim.exchange("operands", payloads, "result", 8).received
    ]
    assert [join(words[n : n + 2], 32) for n in range(0, 8, 2)] == [
        montgomery(x, y, p, 2**64) if multiply else inverse(x, p) for x, y, p, multiply in jobs
    ]


@pytest.mark.parametrize("multiply", [0, 1])
def test_the_result_word_is_zero_unless_it_is_valid(multiply):
    bench, shown = bench_of(*REAL), 0
    bench.wait()
    bench.begin(3**150, 5**120, P256, multiply, bench.words)
    while not bench.sim.get("operands__ready"):
        shown += bench.sim.get("result__valid")
        assert bench.sim.get("result__valid") or bench.sim.get("result__payload") == 0
        bench.sim.step()
    assert shown == bench.words


@pytest.mark.sweep
@pytest.mark.parametrize("family", ["ecp5", "xc7"])
def test_on_the_netlist(family):
    sim, area = simulate_netlist(Radix2Unit(words=3, max_bits=86), family)
    assert area["dsp"] == area["bram"] == 0
    sim.step(2, rst=1)
    sim.step(0, rst=0)
    bench = Bench(3, 86, sim)
    for x, p in [(0, 251), (250, 251), slow_input(86)]:
        assert bench.invert(x, p) == inverse(x, p)
        assert bench.multiply(2**96 - 1, 3**60, p) == montgomery(2**96 - 1, 3**60, p, 2**96)
    sim.close()


def leaks(directory):
    """The enables, handshakes and marks that x, y or p can reach in the netlist."""
    (directory / "top.il").write_text(to_rtlil(Radix2Unit(words=3, max_bits=80)))
    script = [
        "read_rtlil top.il; hierarchy -top top; proc; flatten; opt -nosdff",
        "splitnets -ports; opt_clean -purge",
        "select -set operands w:operands__payload* w:operands__payload[96] %d",
        "select -assert-count 96 @operands",
        "select -set secret @operands %co*",
        "select -assert-count 1 @secret w:result__payload[0] %i",
        "select -set enables t:$dffe %ci1:+[EN]",
        "select -set marks w:result__payload[32] w:result__payload[33] %u",
        "select -set handshakes w:operands__ready w:result__valid %u @marks %u",
        "select -assert-count 4 @handshakes",
        "select -write leaks.txt @enables @handshakes %u w:* %i @secret %i",
    ]
    yosys(script, directory)
    return (directory / "leaks.txt").read_text().split()


def test_no_secret_reaches_an_enable_or_a_handshake(tmp_path):
    assert leaks(tmp_path) == []


def test_a_planted_stall_is_found(tmp_path, monkeypatch):
    honest = Radix2Unit.elaborate

    def leaky(self, platform):
        m = honest(self, platform)
        with m.If(self.result.payload.word == 0):
            m.d.comb += self.operands.ready.eq(0)
        return m

    monkeypatch.setattr(Radix2Unit, "elaborate", leaky)
    assert leaks(tmp_path) == ["top/operands__ready"]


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
@pytest.mark.parametrize("shape", [TINY, REAL, pytest.param((33, 1046), marks=pytest.mark.sweep)])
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


def test_a_planted_remnant_is_found(monkeypatch):
    honest = datapath._hold

    def keeps_p(m, name, word, *, load):
        return honest(m, name, word, load=load & word.any())

    monkeypatch.setattr(datapath, "_hold", keeps_p)
    assert "p0_1" in remains_after_a_result(Bench(*TINY), 0)


def test_the_model_needs_no_amaranth():
    code = "import sys, fpmm.radix2.model; sys.exit('amaranth' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("words", "max_bits", "message"),
    [
        (1, 8, "Words must be from 2 to 33, not 1"),
        (34, 8, "Words must be from 2 to 33, not 34"),
        (9, 7, "Max bits must be from 8 to 278, not 7"),
        (9, 279, "Max bits must be from 8 to 278, not 279"),
    ],
)
@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_bad_arguments(words, max_bits, message):
    with pytest.raises(ValueError, match=message):
        Radix2Unit(words=words, max_bits=max_bits)
