"""Each family's cells, as Yosys leaves them in a netlist."""

import pytest

from fpmm import catalog, cells
from fpmm.check import Bench
from tests.support.netlist import simulate_netlist


@pytest.mark.parametrize("family", ["ecp5", "xc7", "ice40"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("fpmm", {"spec": "S44B"}),
        pytest.param("fpmm", {"spec": "F44D"}, marks=pytest.mark.sweep),
        pytest.param("iddmm", {}, marks=pytest.mark.sweep),
        ("pe-chain", {"elements": 2}),
        pytest.param("mersenne-dsp", {}, marks=pytest.mark.sweep),
        pytest.param("systolic", {}, marks=pytest.mark.sweep),
    ],
    ids=str,
)
def test_products_on_the_netlist(name, options, family):
    if (name, family) == ("pe-chain", "xc7"):
        pytest.skip("its narrow block RAM modes have no model here")
    unit = catalog.make(name, bits=107, family=cells.FAMILIES[family], **options)
    simulation, area = simulate_netlist(unit, family)
    assert area["dsp"] > 0
    bench, p = Bench(unit, simulation), unit.fixed_modulus or 2**107 - 171
    bench.load(p)
    pairs = [(p - 1, p - 1), *((pow(3, n, p), pow(5, n, p)) for n in range(80, 86))]
    products, _ = bench.multiply(pairs)
    simulation.close()
    radix = unit.radix(unit.max_words)
    assert [product * radix % p for product in products] == [a * b % p for a, b in pairs]
