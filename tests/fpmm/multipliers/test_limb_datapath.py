"""The adder and the array of signed limbs, at every bound and at the full rate."""

import pytest

from fpmm.multipliers.solinas import array, network, sums
from fpmm.multipliers.solinas.network import NotSparseError
from fpmm.multipliers.solinas.plan import plan
from fpmm.sim import simulate
from fpmm.sim.interpreted import InterpretedSimulation
from tests.support.limbs import (
    LARGE,
    P256,
    SMALL,
    Datapath,
    check_products_at_the_bounds,
    check_sums_and_products,
)

QUICK = {
    ("127", 1),
    ("2^16-15", 4),
    ("2^31-1", 3),
    ("2^48-59", 2),
    ("2^80-2^16-1", 1),
    ("P-256", 1),
}


@pytest.mark.parametrize("dense", [False, True], ids=["quick", "dense"])
@pytest.mark.parametrize(
    ("name", "rows"),
    [
        pytest.param(name, rows, marks=() if (name, rows) in QUICK else pytest.mark.sweep)
        for name in SMALL | LARGE
        for rows in (1, 2, 3, 4)
    ],
)
def test_sums_and_products_at_every_bound(name, rows, dense):
    design = Datapath((SMALL | LARGE)[name], rows, dense=dense)
    simulation = InterpretedSimulation(design) if name in SMALL else simulate(lambda: design)
    check_sums_and_products(design, simulation)
    check_products_at_the_bounds(design, simulation)


@pytest.mark.parametrize(
    ("module", "check"), [(sums, check_sums_and_products), (array, check_products_at_the_bounds)]
)
def test_registers_one_bit_too_narrow_are_found(monkeypatch, module, check):
    def narrow(low, high):
        return network.shape_of(*((low // 2, high // 2) if high >> 6 else (low, high)))

    monkeypatch.setattr(module, "shape_of", narrow)
    design = Datapath(127)
    with pytest.raises(AssertionError):
        check(design, InterpretedSimulation(design))


BRAINPOOL_256 = 0xA9FB57DBA1EEA9BC3E660A909D838D726E3BF623D52620282013481D1F6E5377


@pytest.mark.parametrize(
    ("prime", "rows", "error", "message"),
    [
        (BRAINPOOL_256, 1, NotSparseError, "at most 12 signed powers of two"),
        (2**256 - 2**250 - 1, 1, NotSparseError, "too near the top"),
        (2**256, 1, ValueError, "odd, positive"),
        (-P256, 1, ValueError, "odd, positive"),
        (61, 1, ValueError, "bits must be from 7 to 1024, not 6"),
        (2**1279 - 1, 1, ValueError, "bits must be from 7 to 1024, not 1279"),
        (P256, 0, ValueError, "Rows must be from 1 to 4"),
        (P256, 5, ValueError, "Rows must be from 1 to 4"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_refusals(prime, rows, error, message):
    with pytest.raises(error, match=message) as refusal:
        plan(prime, rows)
    assert "\n" not in str(refusal.value)
