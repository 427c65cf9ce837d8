"""Every scalar on toy curves with sparse primes, against python-ecdsa."""

from contextlib import closing

import pytest

from ecc_core import Command, Outcome, Slot
from ecc_soc.simulation import open_simulation
from tests.support.curves import is_signature, points, reference, signature, toy
from tests.support.one_curve import FULL_LIMBS, SWEEP, TOY, core_for, quick_for
from tests.support.raw import OnModel, OnRtl

WITH_COFACTOR = toy(509, 131, 4)


def check_scalars(core, curve, scalars):
    """k·P, k·G, a signature and three verifications for each k, without the table and with it."""
    assert core.load(curve) is Outcome.SUCCESS
    n, point = curve.n, reference(curve, 5)
    for table in (False, True):
        costs = set()
        assert not table or core.run(Command.BUILD_TABLE) is Outcome.SUCCESS
        for k in scalars:
            assert core.product(k, point) == reference(curve, k, point)
            cost, public = [core.cost], reference(curve, k)
            assert core.results(Command.PUBLIC_KEY, {Slot.KEY: k}) == (Outcome.SUCCESS, public)
            cost.append(core.cost)
            nonce, digest = n - k, 3 * k % n
            r, s = signature(curve, k, nonce, digest)
            if r and s:
                assert core.sign(k, nonce, digest) == (Outcome.SUCCESS, (r, s))
                costs.add((*cost, core.cost))
            else:
                assert core.sign(k, nonce, digest) == (Outcome.BAD_NONCE, (0, 0))
            # The last digest makes the two products cancel.
            for other in (digest, (digest + 1) % n, -r * k % n):
                valid = is_signature(curve, k, other, r, s)
                wanted = Outcome.SUCCESS if valid else Outcome.BAD_SIGNATURE
                assert core.verify(public, other, r, s) is wanted
        assert len(costs) == 1
    for k in (0, n):
        assert core.multiply(k, point) == (Outcome.BAD_SCALAR, (0, 0))


@pytest.mark.parametrize(
    ("curve", "options"),
    [
        (TOY, {}),
        *(
            pytest.param(*case, marks=SWEEP)
            for case in [
                (WITH_COFACTOR, {}),
                (toy(1009, 1021), {}),
                (toy(257, 251), {"rows": 2}),
                (TOY, {"dense": True}),
                (TOY, {"rows": 4, "window_bits": 3}),
            ]
        ),
    ],
    ids=lambda each: str(each if isinstance(each, dict) else each.p),
)
def test_every_scalar(curve, options):
    with closing(open_simulation(core_for(curve, **options))) as simulation:
        check_scalars(OnRtl(simulation), curve, range(1, curve.n))


def test_the_model_agrees():
    check_scalars(OnModel(core_for(TOY)), TOY, range(1, TOY.n, 9))


@SWEEP
def test_an_order_beyond_the_limbs():
    n, p = FULL_LIMBS.n, FULL_LIMBS.p
    scalars = [*range(1, 40), *range(p - 5, p + 25), *range(n - 40, n)]
    with closing(open_simulation(core_for(FULL_LIMBS))) as simulation:
        check_scalars(OnRtl(simulation), FULL_LIMBS, scalars)


@pytest.mark.parametrize("make", [quick_for, pytest.param(core_for, marks=SWEEP)])
def test_only_points_of_the_subgroup_are_taken(make):
    curve = WITH_COFACTOR
    core, inside = OnModel(make(curve)), {reference(curve, k) for k in range(1, curve.n)}
    assert core.load(curve) is Outcome.SUCCESS
    for point in points(curve.p, curve.a, curve.b)[:: 1 if make is core_for else 5]:
        if point in inside:
            assert core.product(77, point) == reference(curve, 77, point)
        else:
            assert core.multiply(77, point) == (Outcome.NOT_IN_SUBGROUP, (0, 0))
