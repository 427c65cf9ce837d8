import pytest

from ecc_core import curves
from ecc_soc import Accelerator, Peripheral
from ecc_soc.driver.simulated_bus import SimulatedBus
from fpmm.cells import FAMILIES
from tests.support.curves import TOYS, reference, toy
from tests.support.netlist import simulate_netlist


@pytest.mark.sweep
@pytest.mark.parametrize("family", ["ecp5", "xc7"])
@pytest.mark.parametrize("name", ["toy", "secp112r1"])
def test_a_whole_multiplication_on_the_netlist(name, family, rtl):
    simulation, area = simulate_netlist(Peripheral(family=FAMILIES[family]), family)
    assert area["dsp"] == 18
    curve = toy(*TOYS[1]) if name == "toy" else curves.by_name(name)
    scalar, point = curve.n // 7, reference(curve, 11)
    netlist, portable = Accelerator(SimulatedBus(simulation)), Accelerator(rtl.bus)
    for accelerator in (netlist, portable):
        assert accelerator.multiply(curve, scalar, point) == reference(curve, scalar, point)
    simulation.close()
    assert netlist.cycles == portable.cycles
