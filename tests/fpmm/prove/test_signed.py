"""The proof of a multiplier of signed limbs, and the faults that it finds."""

import random
from itertools import product

import pytest
from amaranth import Shape

from fpmm import Solinas
from fpmm.cells import FAMILIES
from fpmm.multipliers.solinas import array, multiplier, network, reduction
from fpmm.multipliers.solinas.plan import plan
from fpmm.prove import prove_multiplier, witness
from fpmm.prove.algebra.polynomials import ONE, combine
from fpmm.prove.signed.affine import Case
from fpmm.prove.signed.operators import SignedOperators
from tests.support.limbs import LARGE, P256, SMALL

sweep = pytest.mark.sweep
PRIME = SMALL["2^80-2^16-1"]


def test_p256_at_full_size():
    proof = prove_multiplier(Solinas(prime=P256))
    assert (proof.proved, proof.sizes, proof.schedules) == (True, (16,), "bursts")


@pytest.mark.parametrize(
    ("name", "rows", "family"),
    [
        ("2^48-59", 2, "ecp5"),
        *(pytest.param(*case, "portable", marks=sweep) for case in product(SMALL, (1, 3, 4))),
        *(pytest.param(*case, "portable", marks=sweep) for case in product(LARGE, (1, 2, 4))),
        *(
            pytest.param("P-256", 1, family, marks=sweep)
            for family in ("ecp5", "xc7", "ice40", "nexus")
        ),
    ],
)
def test_other_primes_rows_and_cells(name, rows, family):
    unit = Solinas(prime=(SMALL | LARGE)[name], rows=rows, cell=FAMILIES[family].mac)
    proof = prove_multiplier(unit, schedules="fixed")
    assert proof.proved, proof.failure
    assert bool(proof.assumptions) == (family != "portable")


@pytest.fixture
def failure(monkeypatch):
    """Gives a proof's failure. Layouts are cached first, so that no fault outlives its test."""
    monkeypatch.setattr(witness, "_CYCLES", 2000)
    for prime in (PRIME, P256):
        multiplier._product_cycle(plan(prime, 1))

    def find(unit):
        proof = prove_multiplier(unit, schedules="fixed")
        assert not proof.proved
        return proof.failure

    return find


@pytest.mark.parametrize("prime", [PRIME, pytest.param(P256, marks=sweep)], ids=["small", "P-256"])
def test_a_wrong_tap(monkeypatch, failure, prime):
    right = array.plan_returns

    def wrong(radix):
        return right(radix) | {1: array._Return(0, -1, 0)}

    monkeypatch.setattr(array, "plan_returns", wrong)
    found = failure(Solinas(prime=prime))
    assert "not made of a·b" in found.reason
    assert found.failing_input.product != found.failing_input.a * found.failing_input.b % prime


def narrowed(monkeypatch, module, which):
    """Takes a bit from one of the shapes that a module asks for. Returns all that it asked for."""
    shapes, right = [], network.shape_of

    def shape_of(low, high):
        shapes.append(shape := right(low, high))
        return Shape(shape.width - 1, shape.signed) if len(shapes) - 1 == which else shape

    monkeypatch.setattr(module, "shape_of", shape_of)
    return shapes


@pytest.mark.parametrize("prime", [PRIME, pytest.param(P256, marks=sweep)], ids=["small", "P-256"])
def test_a_column_one_bit_too_narrow(monkeypatch, failure, prime):
    unit = Solinas(prime=prime)
    narrowed(monkeypatch, array, 4)
    found = failure(unit)
    assert "high bits" in found.reason
    assert found.signal.startswith("array.")


def test_a_quotient_that_is_one_too_small(monkeypatch, failure):
    """Every identity modulo p still holds, but the result may be p or more."""
    right = reduction.Reduction._quotient

    def one_less(self, limbs):
        value, low, high, *rest = right(self, limbs)
        return network.Term(value - 1, low - 1, high - 1, *rest)

    monkeypatch.setattr(reduction.Reduction, "_quotient", one_less)
    assert failure(Solinas(prime=PRIME)).failing_input


def test_a_bound_that_is_one_too_tight(failure):
    class Boastful(Solinas):
        def product_bound(self, p):
            return p - 1

    assert "may exceed its stated bound" in failure(Boastful(prime=PRIME)).reason


@pytest.mark.parametrize("seed", range(20))
def test_bounds_hold_for_every_input_of_random_circuits(seed):
    rng, integers = random.Random(seed), SignedOperators().integers
    inputs = [*product(range(-9, 8), range(12))]
    known = {
        integers.unrelated(span, 1): [each[index] for each in inputs]
        for index, span in enumerate([(-9, 7), (0, 11)])
    }
    for _ in range(25):
        (x, xs), (y, ys) = rng.choices([*known.items()], k=2)
        k, n = rng.randrange(4), rng.randrange(1, 4)
        value, numbers = rng.choice(
            [
                (
                    integers.sum((n, x), (-k, y)),
                    [n * a - k * b for a, b in zip(xs, ys, strict=True)],
                ),
                (integers.multiply(x, y), [a * b for a, b in zip(xs, ys, strict=True)]),
                (integers.shift(x, k), [a >> k for a in xs]),
                (integers.bits(x, k, n), [(a >> k) % 2**n for a in xs]),
            ]
        )
        assert known.setdefault(value, numbers) == numbers
        assert value.least <= min(numbers) <= max(numbers) <= value.most
        case = Case(integers, combine((1, y.polynomial), (-ys[0], ONE)))
        least, most = case.bounds(value.polynomial)
        assert all(least <= v <= most for v, b in zip(numbers, ys, strict=True) if b == ys[0])
