"""Each family's cells for signed limbs: as models, in a netlist, and as exported Verilog."""

import random

import pytest
from amaranth import Cat, Const, Module, Signal, signed, unsigned
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from fpmm import Solinas
from fpmm.cells import FAMILIES
from fpmm.cells.limbs import LimbCells
from fpmm.export.multiplier import multiplier_files
from fpmm.flow.synthesis import count_resources
from fpmm.sim.interpreted import InterpretedSimulation
from tests.support.limbs import (
    LARGE,
    SMALL,
    Datapath,
    check_products_at_the_bounds,
    check_sums_and_products,
)
from tests.support.netlist import PLAIN, altered, cases, cells_for, netlist_of, vendor_models
from tests.support.verilog import needs_icarus, run_testbench

FACTORS = (signed(18), unsigned(17), unsigned(16), signed(6))


class EveryCell(wiring.Component):
    """Each cell in each of its modes."""

    x: In(18)
    y: In(18)
    load: In(1)
    gate: In(1)
    carry: In(1)
    results: Out(36 * len(FACTORS) + 4 * 19 + 1)

    def __init__(self, cells):
        self._cells = cells
        super().__init__()

    def elaborate(self, platform):
        m, cells, results = Module(), self._cells, []
        for index, shape in enumerate(FACTORS):
            x, y = Signal(shape), Signal(shape)
            m.d.comb += [x.eq(self.x), y.eq(self.y)]
            results.append(cells.product(m, f"product{index}", x, self.load, y))
        terms = signed(19), self.y.as_signed(), self.x[:17]
        for index, carry in enumerate((None, Const(0, 1), Const(1, 1), self.carry)):
            results.append(cells.gated_sum(m, f"sum{index}", *terms, gate=self.gate, carry=carry))
        m.d.comb += self.results.eq(Cat(*results, cells.replica(m, "copy", self.gate)))
        return m


def results(simulation):
    rng, seen = random.Random(1), []
    for _ in range(200):
        x, y = (rng.choice((0, 2**17, 2**17 - 1, 2**18 - 1, rng.getrandbits(18))) for _ in "xy")
        simulation.step(x=x, y=y, **{bit: rng.getrandbits(1) for bit in ("load", "gate", "carry")})
        seen.append(simulation.get("results"))
    return seen


@pytest.mark.parametrize("family", PLAIN)
def test_models_and_netlists_agree_with_the_portable_cells(family):
    portable, cells = (
        results(InterpretedSimulation(EveryCell(LimbCells))),
        FAMILIES[family].mac.limbs,
    )
    assert cells is not LimbCells
    assert results(InterpretedSimulation(EveryCell(cells))) == portable
    netlist = netlist_of(EveryCell(cells), family)
    assert results(netlist.simulate()) == portable
    assert count_resources(netlist.cells, FAMILIES[family])["dsp"] == len(FACTORS)


@pytest.mark.sweep
@pytest.mark.parametrize("pin", ["SIGNEDA", "SIGNEDB"])
def test_the_ecp5_s_model_minds_the_sign_pins(pin):
    def unsign(name, cell):
        if cell["type"] == "MULT18X18D":
            cell["connections"][pin] = ["0"]

    netlist = netlist_of(EveryCell(FAMILIES["ecp5"].mac.limbs), "ecp5")
    assert results(altered(netlist, unsign).simulate()) != results(netlist.simulate())


PRIMES = {"small": SMALL["2^80-2^16-1"], "P-256": LARGE["P-256"]}
QUICK = {"small-ecp5-script"}


@pytest.mark.parametrize(("name", "family", "flow"), cases(PRIMES, QUICK))
def test_the_datapath_at_every_bound_on_the_netlist(name, family, flow):
    design = Datapath(PRIMES[name], cells=cells_for(family, flow).mac.limbs)
    netlist = netlist_of(design, family, flow)
    simulation = netlist.simulate()
    check_sums_and_products(design, simulation)
    check_products_at_the_bounds(design, simulation)
    if flow == "script":
        assert count_resources(netlist.cells, FAMILIES[family])["dsp"] == design.plan.radix.limbs


@needs_icarus
@pytest.mark.parametrize(
    "family",
    ["ecp5", "nexus", *(pytest.param(name, marks=pytest.mark.sweep) for name in ("xc7", "ice40"))],
)
def test_exported_verilog_runs_on_the_vendor_s_models(family, tmp_path):
    unit = Solinas(prime=PRIMES["small"], cell=FAMILIES[family].mac)
    for name, text in (multiplier_files(unit, "top") | {"models.v": vendor_models(family)}).items():
        (tmp_path / name).write_text(text)
    assert run_testbench(tmp_path, "top", "top.v", "models.v") == ["PASS: 8 products"]
