from contextlib import closing

import pytest

from ecc_core import PRESETS, curves
from ecc_core.isa import WORD
from ecc_soc import Accelerator, Peripheral, simulate
from ecc_soc.driver.simulated_bus import SimulatedBus
from fpmm.cells import FAMILIES
from fpmm.cells.ram import InferredRam
from tests.support.curves import TOYS, reference, toy
from tests.support.netlist import simulate_netlist


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("preset", "family", "dsp"),
    [("default", "ecp5", 18), ("default", "xc7", 18), ("fast", "ecp5", 19), ("full", "ecp5", 18)],
)
@pytest.mark.parametrize("name", ["toy", "secp112r1"])
def test_a_whole_multiplication_on_the_netlist(name, preset, family, dsp):
    simulation, area = simulate_netlist(Peripheral(preset, family=FAMILIES[family]), family)
    assert area["dsp"] == dsp
    curve = toy(*TOYS[1]) if name == "toy" else curves.by_name(name)
    scalar, point = curve.n // 7, reference(curve, 11)
    netlist = Accelerator(SimulatedBus(simulation))
    with simulate(preset) as portable:
        for accelerator in (netlist, portable):
            assert accelerator.multiply(curve, scalar, point) == reference(curve, scalar, point)
    simulation.close()
    assert netlist.cycles == portable.cycles


def test_a_rom_that_fills_its_blocks_in_part_on_the_ice40():
    words = PRESETS["small"].microcode.words
    simulation, _ = simulate_netlist(
        InferredRam(width=WORD.size, depth=len(words), contents=words), "ice40"
    )
    with closing(simulation):
        for address, word in enumerate(words):
            simulation.step(2, read_address=address)
            assert simulation.get("read_data") == word
