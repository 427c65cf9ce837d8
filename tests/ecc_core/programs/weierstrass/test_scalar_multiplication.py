"""k·P, on the instruction model and on the RTL."""

import random

import pytest

from ecc_core import Configuration, Outcome, curves
from ecc_soc.simulation import open_simulation
from tests.support.curves import TOYS, of_width, points, reference, toy
from tests.support.raw import OnModel, OnRtl


def check(core, curve, scalars, point=None):
    """Every result is right, and every one has the same cycles, or the same instructions."""
    assert core.load(curve) is Outcome.SUCCESS
    point, costs = point or curve.generator, set()
    for scalar in scalars:
        assert core.product(scalar, point) == reference(curve, scalar, point), scalar
        costs.add(core.cost)
    assert len(costs) == 1


@pytest.mark.parametrize("parameters", TOYS, ids=str)
def test_every_scalar_on_the_model(parameters):
    curve = toy(*parameters)
    check(OnModel(), curve, range(1, curve.n))


@pytest.mark.parametrize("parameters", TOYS[:2], ids=str)
def test_every_scalar_on_the_rtl(rtl, parameters):
    curve = toy(*parameters)
    check(rtl, curve, range(1, curve.n))


def test_every_point_takes_the_same_time(core):
    curve = toy(*TOYS[0])
    core.load(curve)
    costs = set()
    for scalar, point in enumerate(points(curve.p, curve.a, curve.b), start=1):
        assert core.product(scalar, point) == reference(curve, scalar, point)
        costs.add(core.cost)
    assert len(costs) == 1


@pytest.mark.parametrize("name", ["P-256", "secp160k1", "secp112r2"])
def test_scalars_at_both_ends_on_the_model(name):
    """The one scalar whose last addition is a doubling is within 62 of an end."""
    curve = curves.by_name(name)
    check(OnModel(), curve, [*range(1, 64), *range(curve.n - 63, curve.n)])


def meets_itself(curve):
    """The odd scalars k ≡ 2d, where d is k's last digit."""
    return [k for k in range(curve.n - 62, curve.n, 2) if (k - 2 * (k % 64 - 32)) % curve.n == 0]


def test_the_last_addition_as_a_doubling(rtl):
    curve = next(
        curve for curve in curves.NAMED.values() if curve.bits > 255 and meets_itself(curve)
    )
    (scalar,) = meets_itself(curve)
    check(rtl, curve, [scalar, curve.n - scalar, scalar - 2])


@pytest.mark.parametrize(
    ("name", "setup_cycles", "cycles"),
    [("P-256", 7938, 140_684), ("brainpoolP256r1", 7938, 140_684)],
)
def test_cycles_are_the_same_for_sparse_and_dense_scalars(rtl, name, setup_cycles, cycles):
    curve = curves.by_name(name)
    rtl.load(curve)
    assert rtl.cost == setup_cycles
    check(rtl, curve, [1, 2, 2**255, 2**255 - 1, curve.n - 1, curve.n // 3])
    assert rtl.cost == cycles


def test_point_with_x_zero(core):
    curve = curves.P256
    point = (0, pow(curve.b, (curve.p + 1) // 4, curve.p))
    check(core, curve, [1, 2, 0xC0FFEE], point)


def test_order_wider_than_the_prime(core):
    curve = curves.by_name("secp160r1")
    assert curve.n.bit_length() > curve.p.bit_length()
    check(core, curve, [curve.n - 1, 2**160])


@pytest.mark.parametrize(
    "edge", [1, pytest.param(0, marks=pytest.mark.sweep)], ids=["narrowest", "widest"]
)
def test_every_word_count(rtl, edge):
    """The sizes are shuffled, so each finds another's words in the registers."""
    widths = [34 * words - 10 + edge for words in range(2, 16)]
    rng = random.Random(2)
    rng.shuffle(widths)
    for bits in widths:
        curve = of_width(bits)
        check(rtl, curve, [rng.randrange(1, curve.n)])


@pytest.mark.parametrize("window_bits", [2, 3, 4])
def test_narrower_windows_on_the_model(window_bits):
    curve = toy(*TOYS[3])
    check(OnModel(Configuration(window_bits=window_bits)), curve, range(1, curve.n))


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("configuration", "bits"),
    [
        (Configuration(max_bits=1024, multipliers=3), 1024),
        (Configuration(max_bits=32, multipliers=1, window_bits=2), 32),
    ],
    ids=["largest", "least"],
)
def test_other_configurations_at_their_limit(configuration, bits):
    core = OnRtl(open_simulation(configuration))
    curve = of_width(bits)
    check(core, curve, [curve.n - 2])
    check(core, toy(*TOYS[1]), [1, 2, 255, 256])
    assert core.load(curve, size=bits + 1) is Outcome.BAD_SIZE


def test_the_most_multipliers_and_bits_on_the_model():
    curve = of_width(1024)
    check(OnModel(Configuration(max_bits=1024, multipliers=4)), curve, [curve.n - 2])


def test_the_check_catches_a_missing_special_case():
    """With the final selection disabled, the core must refuse one scalar, not get it wrong."""
    core, curve = OnModel(), toy(*TOYS[1])
    for instruction in core.model._code:
        if instruction.op.name == "SELECT" and instruction.test.name == "ZERO":
            instruction.a = instruction.b
    with pytest.raises(AssertionError):
        check(core, curve, range(1, curve.n))
    (scalar,) = meets_itself(curve)
    assert core.multiply(scalar, curve.generator) == (Outcome.FAULT, (0, 0))
