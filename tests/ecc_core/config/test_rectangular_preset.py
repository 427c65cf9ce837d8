"""The core on two rectangular multipliers."""

import pytest

from ecc_core import Outcome, curves
from ecc_soc.simulation import open_simulation
from tests.support.curves import reference
from tests.support.raw import OnRtl


@pytest.fixture(scope="module")
def core():
    simulation = open_simulation("rectangular")
    yield OnRtl(simulation)
    simulation.close()


def cycles(core, curve):
    """Of k·P, which must be right, and the same for sparse and dense scalars."""
    assert core.load(curve) is Outcome.SUCCESS
    costs = set()
    for scalar in (1, curve.n // 3, curve.n - 1):
        assert core.product(scalar, curve.generator) == reference(curve, scalar)
        costs.add(core.cost)
    assert len(costs) == 1
    return costs.pop()


def test_p256_within_92_000_cycles(core):
    assert cycles(core, curves.P256) <= 92_000


def test_other_sizes_at_run_time(core):
    names = ("P-521", "P-384", "P-192", "secp112r1")
    costs = [cycles(core, curves.by_name(name)) for name in names]
    assert costs == sorted(costs, reverse=True)
