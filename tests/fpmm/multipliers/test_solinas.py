"""The multiplier for one sparse prime. `test_every_multiplier` holds it to the common interface."""

import random
from itertools import product

import ecdsa
import pytest

from ecc_core import curves
from fpmm import Solinas
from fpmm.multipliers.interface import unbuilt
from fpmm.multipliers.solinas.plan import plan
from fpmm.multipliers.solinas.primes import NAMED, choose_prime, spell
from fpmm.sim import simulate
from fpmm.sim.check import Bench
from fpmm.sim.interpreted import InterpretedSimulation
from tests.support.limbs import CURVE25519, LARGE, SMALL

ODD_SHAPES = {"2^65-49": 2**65 - 49, "a third of 2^80-1": (2**80 - 1) // 3}
"""A top limb of one bit, and a modulus that is far from a power of two."""
PRIMES = SMALL | ODD_SHAPES | LARGE
QUICK = {("2^48-59", 2), ("2^65-49", 3), ("a third of 2^80-1", 1)}


def hard_pairs(unit):
    """Extreme operands, and products that are near a multiple of p/2, or have long carries."""
    p, rng = unit.fixed_modulus, random.Random(1)
    top = unit.operand_bound(p) - 1
    pairs = [*product((0, 1, p - 1, p, top // p * p, top), repeat=2)]
    words = [1 << unit.word_bits * index for index in range(unit.max_words)]
    runs = [value for word in words for value in (word, word - 1, -word)]
    for residue in (*range(-2, 3), p // 2, p // 2 + 1, *runs):
        a = rng.choice([n for n in range(top - 99, top) if ecdsa.numbertheory.gcd(n, p) == 1])
        pairs += [(a, residue * pow(a, -1, p) % p), (residue % p, 1)]
    return pairs


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        pytest.param(name, rows, marks=() if (name, rows) in QUICK else pytest.mark.sweep)
        for name in PRIMES
        for rows in (1, 2, 3, 4)
    ],
)
def test_products_are_fully_reduced_at_the_array_s_rate(name, rows):
    p = PRIMES[name]
    unit = Solinas(prime=p, rows=rows)
    pairs = hard_pairs(unit)
    simulation = simulate(lambda: unit) if name in LARGE else InterpretedSimulation(unit)
    products, exchange = Bench(unit, simulation).multiply(pairs)
    assert products == [a * b % p for a, b in pairs]
    assert unit.interval == plan(p, rows).interval
    assert exchange.received_at[-1] - exchange.sent_at[0] + 1 == (
        unit.latency + (len(pairs) - 1) * unit.interval
    )


@pytest.mark.sweep
def test_every_pair_of_residues_of_a_toy_prime():
    unit, pairs = Solinas(prime=251), [*product(range(251), repeat=2)]
    products, _ = Bench(unit, simulate(lambda: unit)).multiply(pairs)
    assert products == [a * b % 251 for a, b in pairs]


def test_a_reset_at_any_time_drops_the_products_in_flight():
    unit = Solinas(prime=251, rows=2)
    simulation = InterpretedSimulation(unit)
    bench = Bench(unit, simulation)
    for cycles in range(1, unit.latency + 2, 3):
        simulation.step(cycles, operands__valid=1, operands__payload=0xFEDC)
        simulation.step(0, operands__valid=0)
        simulation.reset()
        assert bench.multiply([(200, 123)])[0] == [200 * 123 % 251]


def test_the_named_primes_are_those_of_the_curves():
    weierstrass = {name: curves.by_name(name).p for name in NAMED.keys() - {"Curve25519"}}
    assert weierstrass | {"Curve25519": CURVE25519} == NAMED


@pytest.mark.parametrize(
    "text", ["curve25519", "2^255-19", "2**255 - 0x13", hex(CURVE25519), str(CURVE25519)]
)
def test_spellings_of_a_prime(text):
    assert choose_prime(text, None) == choose_prime(text, 255) == CURVE25519


def test_a_spelling_reads_back():
    assert [spell(p) for p in (2**61 - 1, 251, LARGE["P-256"])] == ["2^61-1", "251", "P-256"]
    assert all(choose_prime(spell(p), None) == p for p in PRIMES.values())


@pytest.mark.parametrize(
    "widths",
    [(7, 8, 33, 61, 255, 256), pytest.param([*range(7, 131), 448, 1024], marks=pytest.mark.sweep)],
)
def test_a_width_alone_chooses_a_prime(widths):
    for bits in widths:
        p = unbuilt(Solinas(bits=bits)).fixed_modulus
        assert p.bit_length() == bits
        assert ecdsa.numbertheory.is_prime(p)
    assert choose_prime(None, 256) == curves.P256.p


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, ValueError, "needs a prime, or its bits"),
        ({"bits": 6}, ValueError, "Bits must be from 7 to 1024, not 6"),
        ({"prime": "P-256", "bits": 255}, ValueError, "P-256 has 256 bits, not 255"),
        ({"prime": "P-257"}, ValueError, "one of P-192, .*, not 'P-257'"),
        ({"prime": "2^99999-1"}, ValueError, "must be a number"),
        ({"prime": ""}, ValueError, "must be a number"),
        ({"prime": "2^255"}, ValueError, r"odd and positive, not 2\^255"),
        ({"prime": "19-2^255"}, ValueError, "odd and positive"),
        ({"prime": 3**161}, ValueError, "not sparse enough"),
        ({"prime": 251.0}, TypeError, "an integer or a string"),
        ({"prime": 251, "rows": 5}, ValueError, "Rows must be from 1 to 4"),
        ({"prime": 251, "backpressure": 1}, TypeError, "True or False"),
        ({"prime": 251, "cell": "ecp5"}, TypeError, "subclass of Mac"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        Solinas(**options)


def test_the_model_refuses_another_modulus():
    with pytest.raises(ValueError, match="works modulo 0xfb only"):
        unbuilt(Solinas(prime=251)).model(2, 3, 241)


def test_four_rows_have_words_of_64_bits():
    assert Solinas(prime="P-256", rows=4).word_bits == 64
