"""Designs with vendor cells, in Amaranth's own simulator."""

import itertools
import random

import pytest
from amaranth import ClockDomain, Const, DomainRenamer, EnableInserter, Module
from amaranth.back import rtlil
from amaranth.sim import Simulator

import ecc_soc
from ecc_core import Configuration
from fpmm import FPMM, cells
from fpmm.cells.mac import portable_cell
from fpmm.flow import ToolError
from fpmm.multipliers import catalog
from fpmm.sim import simulate
from fpmm.sim.build import find_compiler
from fpmm.sim.interpreted import InterpretedSimulation
from tests.support.curves import TOYS, reference, toy
from tests.support.products import check
from tests.support.streams import Batch

VENDORS = ["ecp5", "xc7", "ice40", "nexus"]


def test_the_first_multiplier_of_the_manual():
    p = 2**255 - 19
    check(FPMM(bits=256, slots=2, cell=cells.DSP48E1), [Batch([p], [(2, 3), (p - 1, p - 2)])])


def results(mac):
    """For random inputs, in a domain that is not `sync`."""
    m, rng, seen = Module(), random.Random(1), []
    m.domains.fast = ClockDomain()
    m.submodules.mac = DomainRenamer("fast")(mac)

    async def bench(ctx):
        for _ in range(20):
            for port in (mac.x, mac.y, mac.load, mac.c, mac.cascade_in):
                ctx.set(port, rng.getrandbits(min(len(port), 38)))
            await ctx.tick("fast")
            seen.append(ctx.get(mac.p))

    simulator = Simulator(m)
    simulator.add_clock(1e-8, domain="fast")
    simulator.add_testbench(bench)
    simulator.run()
    return seen


@pytest.mark.parametrize("family", VENDORS)
def test_every_mode_of_a_cell_agrees_with_plain_arithmetic(family):
    cell = cells.FAMILIES[family].mac
    plain = portable_cell(cell.digit_bits)
    for shift, short, deep in itertools.product((None, 0, cell.digit_bits), *[(False, True)] * 2):
        mode = {"width": 40, "shift": shift, "short": short, "deep": deep}
        assert results(cell(**mode)) == results(plain(**mode)) != [0] * 20, mode


@pytest.mark.skipif(not find_compiler(), reason="needs a C++ compiler")
def test_the_compiled_simulator_refuses_a_primitive():
    with pytest.raises(ToolError, match="DSP48E1"):
        simulate(lambda: cells.DSP48E1(width=40))


DESIGNS = {name: (name, {}) for name, design in catalog.DESIGNS.items() if design.cells}
DESIGNS["small"] = ("fpmm", {"variant": "small", "ram": "block"})
QUICK = {
    "small ecp5",
    "small xc7",
    "small ice40",
    "small nexus",
    "fpmm-17x24 xc7",
    "iddmm xc7",
    "pe-chain xc7",
}


@pytest.mark.parametrize(
    ("design", "family"),
    [
        pytest.param(*case, marks=() if " ".join(case) in QUICK else pytest.mark.sweep)
        for case in itertools.product(DESIGNS, VENDORS)
    ],
)
def test_products(design, family):
    name, options = DESIGNS[design]
    unit = catalog.make(name, bits=61, family=cells.FAMILIES[family], **options)
    p = 2**61 - 1
    check(unit, [Batch([p], [(p - 1, p - 1), (3**38, 5**26)])], stalls=(0, 3))


@pytest.mark.parametrize(
    ("width", "depth", "lanes", "rom"),
    [(40, 8, 2, False), (12, 1024, 1, False), (10, 2100, 2, False), (20, 600, 1, True)],
)
def test_ecp5_block_ram(width, depth, lanes, rom, tmp_path):
    rng = random.Random(depth)
    words = [rng.getrandbits(width) if rom else 0 for _ in range(depth)]
    ram = cells.ECP5.ram(width=width, depth=depth, lanes=lanes, contents=words if rom else ())
    simulation = InterpretedSimulation(ram, vcd=tmp_path / "ram.vcd")
    addresses, lane_bits = [0, depth - 1, *rng.sample(range(depth), 6)], width // lanes
    for address in [] if rom else addresses:
        data, lane = rng.getrandbits(width), rng.randrange(lanes)
        simulation.step(write_address=address, write_data=data, write_enable=1 << lane)
        mask = (1 << lane_bits) - 1 << lane * lane_bits
        words[address] = words[address] & ~mask | data & mask
    read = []
    for address in [*addresses, 0]:
        simulation.step(write_enable=0, read_address=address)
        read.append(simulation.get("read_data"))
    simulation.close()
    assert read[1:] == [words[address] for address in addresses]


@pytest.mark.sweep
@pytest.mark.parametrize("family", VENDORS)
def test_a_point_multiplication_on_the_peripheral(family):
    core = Configuration(max_bits=8, multipliers=1, window_bits=2, fast_ecdsa=False)
    peripheral, curve = ecc_soc.Peripheral(core, family=cells.FAMILIES[family]), toy(*TOYS[0])
    accelerator = ecc_soc.Accelerator(ecc_soc.SimulatedBus(InterpretedSimulation(peripheral)))
    assert accelerator.multiply(curve, 77) == reference(curve, 77)


@pytest.mark.parametrize("family", VENDORS)
def test_a_netlist_has_the_primitive_and_not_its_model(family):
    cell = cells.FAMILIES[family].mac
    netlist = rtlil.convert(cell(width=40))
    assert f"cell \\{cell.__name__} " in netlist
    assert "$mul" not in netlist
    assert "$mul" in rtlil.convert(cells.Portable(width=40))


def test_an_enable_does_not_reach_into_a_primitive_as_it_would_not_in_hardware():
    def product(cell):
        async def bench(ctx):
            ctx.set(mac.x, 6)
            ctx.set(mac.y, 7)
            await ctx.tick().repeat(3)
            seen.append(ctx.get(mac.p))

        mac, seen = cell(width=40), []
        simulator = Simulator(EnableInserter(Const(0))(mac))
        simulator.add_clock(1e-8)
        simulator.add_testbench(bench)
        simulator.run()
        return seen

    assert (product(cells.DSP48E1), product(cells.Portable)) == ([42], [0])
