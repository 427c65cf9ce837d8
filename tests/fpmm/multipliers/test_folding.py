"""The folding multiplier: its bounds, its schedule at every size, and its use by a core."""

import random
from dataclasses import replace
from fractions import Fraction
from functools import partial
from unittest import mock

import pytest
from amaranth import Mux

from fpmm import Folding, cells
from fpmm.cells.ram import InferredRam
from fpmm.hdl.pipeline import Taps
from fpmm.multipliers.folding import arithmetic, multiplier
from fpmm.multipliers.interface import unbuilt
from fpmm.sim import simulate
from fpmm.sim.check import Bench
from fpmm.support.words import join, split
from tests.support.netlist import simulate_netlist
from tests.support.products import check
from tests.support.streams import Batch, run

W = 1 << 54
EDGES = [0, 1, W - 1, W - 1, W - 2, W // 2, (1 << 18) - 1, (1 << 36) - 1, W - (1 << 36)]
for_a_core = partial(Folding, min_bits=2, backpressure=False)
UNIT = unbuilt(for_a_core(bits=multiplier.MAX_BITS))
SHAPES = range(5, 15)
"""Every length of the first pass with one, two and three passes, and every pause and gap."""


class CollidingRam(InferredRam):
    """Garbles a read of the word that is being written, as a real block RAM may."""

    def elaborate(self, platform):
        m = super().elaborate(platform)
        collides = self.write_enable & (self.write_address == self.read_address)
        read = m.submodules.cells.read_ports[0].data
        word = Mux(Taps(m, collides, "collides")[2], W // 3, Taps(m, read, "read")[1])
        m.d.comb += self.read_data.eq(word)
        return m


class Core:
    """Feeds a simulated multiplier a word a cycle, and never waits for `ready` in a number."""

    def __init__(self, bits):
        family = replace(cells.PORTABLE, ram=CollidingRam)
        with mock.patch.object(multiplier, "family_of", return_value=family):
            self.simulation = simulate(lambda: for_a_core(bits=bits))
        self.simulation.step()
        self.words, self.taken, self.times = None, [], []

    def tick(self, cycles=1, **inputs):
        for _ in range(cycles):
            self.simulation.step(**inputs)
            if self.simulation.get("product__valid"):
                self.taken.append(self.simulation.get("product__payload") % W)
                self.times.append(self.simulation.cycles)

    def offer(self, port, payloads, pause=lambda index: 0):
        for index, payload in enumerate(payloads):
            self.tick(pause(index), **{f"{port}__valid": 0})
            self.simulation.step(0, **{f"{port}__valid": 1, f"{port}__payload": payload})
            assert self.simulation.get(f"{port}__ready")
            self.tick()
        self.simulation.step(0, **{f"{port}__valid": 0, f"{port}__payload": 0})

    def start_modulus(self, p, words):
        self.words, self.taken, self.times = words, [], []
        self.simulation.step(2, words=words)
        self.offer("modulus", split(p, 54, words))

    def load(self, p, words):
        self.start_modulus(p, words)
        self.simulation.step(UNIT.preparation(words) - words - 1)
        assert not self.simulation.get("operands__ready")
        self.simulation.step()
        assert self.simulation.get("operands__ready")

    def payloads(self, a, b):
        words = zip(split(a, 54, self.words), split(b, 54, self.words), strict=True)
        return [x + y * W for x, y in words]

    def wait_for(self, products):
        for _ in range(UNIT.capacity * UNIT.timing(self.words).latency):
            if len(self.taken) >= products * self.words:
                return self.tick()
            self.tick()
        pytest.fail("the multiplier hangs")

    def multiply(self, pairs, pause=lambda index: 0):
        self.taken, self.times = [], []
        for count, pair in enumerate(pairs):
            self.wait_for(count + 1 - UNIT.capacity)
            self.offer("operands", self.payloads(*pair), pause)
        self.wait_for(len(pairs))
        return self.numbers(self.taken)

    def stream(self, pairs):
        """Back to back, with the clock loop in the simulator."""
        payloads = [payload for pair in pairs for payload in self.payloads(*pair)]
        exchange = self.simulation.exchange("operands", payloads, "product", len(payloads))
        self.simulation.step(0, operands__payload=0)
        return self.numbers([payload % W for payload in exchange.received]), exchange

    def numbers(self, words):
        return [join(words[n : n + self.words], 54) for n in range(0, len(words), self.words)]


@pytest.fixture(scope="module")
def widest():
    core = Core(multiplier.MAX_BITS)
    yield core
    core.simulation.close()


@pytest.fixture
def core(widest):
    widest.simulation.reset()
    return widest


def judge(products, pairs, p, words):
    """Against integers, and then against the model."""
    radix = W**words
    for product, (a, b) in zip(products, pairs, strict=True):
        exact = (a * b + a * b * pow(-p, -1, radix) % radix * p) // radix
        loose = exact + p < Fraction(a * b, radix) + Fraction(UNIT.excess(words)) * p
        assert product in (exact % radix, (exact + loose * p) % radix)
        assert product == UNIT.model(a, b, p, words=words)


def edgy(rng, words):
    return join((rng.choice([*EDGES, rng.randrange(W)]) for _ in range(words)), 54)


def steer(rng, p, words, folded, quotient):
    """Operands whose last pass folds the four words `folded`, and whose quotient is `quotient`."""
    radix, below = W**words, words - 5
    low = rng.randrange(W**below)
    carried = low
    for count in [arithmetic.first_pass(words), *[4] * words][: arithmetic.passes(words) - 1]:
        carried, _ = arithmetic.fold(carried, p, count)
    middle = (join(folded, 54) - carried) % W**4
    last, _ = arithmetic.fold(carried + middle, p, 4)
    total = low + (middle + (-quotient * p - last) % W * W**4) * W**below
    a = rng.randrange(radix // 2) | 1
    return a, total * pow(a, -1, radix) % radix


def widest_with_multiples(multiples, words):
    """The widest modulus whose m_4 = −1/p has the four words `multiples`."""
    return W**words // 8 - W**4 + pow(-join(multiples, 54), -1, W**4)


def below(digits):
    """The largest word whose top digit is `digits` short of 2^18."""
    return W - 1 - (digits - 1 << 36)


def loosest(rng, words):
    """A modulus and operands for which Q/R is estimated just below 4, and every digit that the
    estimate leaves out is all ones."""
    p = widest_with_multiples([below(256)] * 4, words)
    return p, steer(rng, p, words, [below(255), *[below(256)] * 3], (2047 << 36) - 1)


def extremes(rng, p, words):
    top = W**words - 1
    pairs = [(top, top), (0, 0), (top, 1), (top - 2 * p, top), (edgy(rng, words), edgy(rng, words))]
    for surplus in range(5):
        folded = [W - 1] * surplus + [0] * (4 - surplus)
        pairs += [steer(rng, p, words, folded, quotient) for quotient in (0, W - 1)]
    return pairs


@pytest.mark.parametrize("words", [*SHAPES, 20, 39, 77, UNIT.max_words])
def test_every_surplus_and_the_longest_carries(core, words):
    rng = random.Random(words)
    moduli = [widest_with_multiples([W - 1] * 4, words), W**words // 8 - 1, 251]
    for p in moduli if words < 40 else moduli[:1]:
        core.load(p, words)
        pairs = extremes(rng, p, words)
        judge(core.stream(pairs)[0], pairs, p, words)


@pytest.mark.parametrize("words", [*SHAPES, 39])
def test_the_excess_is_reached(core, words):
    p, (a, b) = loosest(random.Random(words), words)
    core.load(p, words)
    (product,), _ = core.stream([(a, b)])
    excess = Fraction(product * W**words - a * b, p * W**words)
    assert UNIT.excess(words) - 0.02 / 2**18 < excess < UNIT.excess(words)
    judge([product], [(a, b)], p, words)


@pytest.mark.parametrize("words", [8, pytest.param(16, marks=pytest.mark.sweep)])
def test_a_column_of_all_ones_fills_the_guard_bits(words):
    unit = Folding(bits=54 * words - 3)
    top, p = W**words - 1, W**words // 8 - 1
    pairs = [(top, top), (top, top - 2 * p)]
    judge(run(unit, [Batch([p], pairs)]).results, pairs, p, words)


@pytest.mark.parametrize(
    "sizes",
    [range(5, 23), pytest.param(range(23, UNIT.max_words + 1), marks=pytest.mark.sweep)],
    ids=str,
)
def test_every_size_takes_the_stated_time(core, sizes):
    rng = random.Random(1)
    for words in rng.sample(sizes, len(sizes)):
        p, timing = edgy(rng, words) // 8 | 1, UNIT.timing(words)
        core.load(p, words)
        pairs = [(edgy(rng, words), rng.randrange(W**words)) for _ in range(6)]
        products, exchange = core.stream(pairs)
        judge(products, pairs, p, words)
        first = exchange.sent_at[0] + timing.port_latency - words
        starts = [first + n * timing.interval for n in range(len(pairs))]
        assert exchange.received_at == [start + n for start in starts for n in range(words)]


def test_the_cycles_at_five_words():
    assert (UNIT.timing(5).interval, UNIT.timing(5).port_latency) == (26, 58)


@pytest.mark.parametrize("words", SHAPES)
def test_a_product_may_start_in_any_cycle(core, words):
    rng = random.Random(words)
    p = rng.randrange(W**words // 8) | 1
    core.load(p, words)
    pairs = [(rng.randrange(W**words), rng.randrange(W**words)) for _ in range(2)]
    expected = [UNIT.model(a, b, p, words=words) for a, b in pairs]
    judge(expected, pairs, p, words)
    timing = UNIT.timing(words)
    for pause in range(timing.interval - words - 8, timing.latency + 2):
        core.offer("operands", core.payloads(*pairs[pause % 2]))
        core.simulation.step(min(pause, timing.interval - words))
        core.taken = []
        core.tick(pause - (timing.interval - words))
        core.offer("operands", core.payloads(*pairs[1 - pause % 2]))
        core.wait_for(2)
        assert core.numbers(core.taken) == [expected[pause % 2], expected[1 - pause % 2]]


@pytest.mark.parametrize("words", SHAPES)
def test_a_product_whose_last_words_come_late_runs_again(core, words):
    rng = random.Random(words)
    p = rng.randrange(W**words // 8) | 1
    core.load(p, words)
    pairs = [(rng.randrange(W**words), rng.randrange(W**words)) for _ in range(24)]

    def pause(index):
        return rng.choice([0, 0, 0, 0, 1, 2, rng.randrange(words**2 + 9)]) * (index >= words - 5)

    judge(core.multiply(pairs, pause), pairs, p, words)


@pytest.mark.parametrize("words", [5, 10])
def test_no_modulus_or_operand_changes_the_time(core, words):
    rng, top, times = random.Random(words), W**words - 1, set()
    for p in (0, 1, 2, 251, top // 8, top - 1, top):
        core.load(p, words)
        start = core.simulation.cycles
        core.multiply([(edgy(rng, words), edgy(rng, words)) for _ in range(6)])
        times.add(tuple(time - start for time in core.times))
    assert len(times) == 1


def interrupt(core, rng, words, cycles):
    """Resets the multiplier `cycles` after it was offered a modulus, and then operands for ever."""
    core.simulation.step(2, words=words)
    for word in split(rng.randrange(W**words // 8) | 1, 54, words)[:cycles]:
        core.simulation.step(modulus__valid=1, modulus__payload=word)
    busy = {"operands__valid": 1, "operands__payload": rng.randrange(W * W)}
    core.simulation.step(max(0, cycles - words), modulus__valid=0, modulus__payload=0, **busy)
    core.simulation.step(rst=1)
    core.simulation.step(0, rst=0, operands__valid=0, operands__payload=0)


@pytest.mark.parametrize(("words", "stride"), [(5, 1), (10, 7)])
def test_a_reset_in_any_cycle(core, words, stride):
    rng, p = random.Random(words), 2**255 - 19
    for cycles in range(0, UNIT.preparation(words) + 2 * UNIT.timing(words).latency, stride):
        interrupt(core, rng, words, cycles)
        size = 5 + cycles % 2
        core.load(p, size)
        pairs = [(rng.randrange(W**size), rng.randrange(W**size)) for _ in range(2)]
        judge(core.stream(pairs)[0], pairs, p, size)


@pytest.mark.parametrize(("words", "erased"), [(5, 5), (6, 6), (9, 9), (10, 10), (5, 14), (9, 10)])
def test_the_modulus_one_and_products_of_zeros_erase_everything(core, words, erased):
    if not core.simulation.compiled:
        pytest.skip("needs a C++ compiler")
    start = core.simulation.snapshot()

    def left(seed, cycles, products):
        core.simulation.restore(start)
        interrupt(core, random.Random(seed), words, cycles)
        core.load(1, erased)
        core.stream([(0, 0)] * products)
        return core.simulation.snapshot()

    full, flush = UNIT.preparation(words) + 6 * UNIT.timing(words).interval, UNIT.flush_products
    for cycles in (words, UNIT.preparation(words) // 2, *range(full, full + 30, 7)):
        assert left(1, cycles, flush) == left(2, cycles, flush)
    assert left(1, full, flush - 1) != left(2, full, flush - 1)


@pytest.mark.parametrize("cell", [cells.MULT18X18D, cells.DSP48E1, cells.SB_MAC16])
def test_vendor_cells_in_amaranths_simulator(cell):
    p = 2**255 - 19
    unit = Folding(bits=256, capacity=8, cell=cell)
    check(unit, [Batch([p], [(2 * p - 1, 2 * p - 1), (3**160, 5**109)])], stalls=(0, 3))


@pytest.mark.sweep
@pytest.mark.parametrize("family", ["ecp5", "xc7", "ice40", "nexus"])
def test_nineteen_blocks_on_the_netlist(family):
    unit = for_a_core(bits=528, cell=cells.FAMILIES[family].mac)
    simulation, area = simulate_netlist(unit, family)
    assert area["dsp"] == 19
    bench, rng = Bench(unit, simulation), random.Random(1)
    for words in (10, 5):
        unit.max_words = words  # which `Bench` drives
        simulation.step(words=words)
        p, pair = loosest(rng, words)
        bench.load(p)
        pairs = [pair, *extremes(rng, p, words)[:: 4 if words > 5 else 1]]
        judge(bench.multiply(pairs)[0], pairs, p, words)
    simulation.close()


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ({"bits": 4401}, ValueError, "Bits must be"),
        ({"bits": 256, "min_bits": 257}, ValueError, "Minimum bits must be"),
        ({"bits": 256, "capacity": 3}, ValueError, r"Capacity must be one of \[4, 8\], not 3"),
        ({"bits": 256, "backpressure": 1}, TypeError, "Backpressure must be"),
        ({"bits": 256, "cell": "ecp5"}, TypeError, "Cell must be"),
    ],
)
@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_bad_parameters(parameters, error, message):
    with pytest.raises(error, match=message):
        Folding(**parameters)
