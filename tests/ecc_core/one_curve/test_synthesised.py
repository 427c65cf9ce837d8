"""Netlists of cores for one curve, on the commands that the known answers leave out."""

from functools import cache

import pytest

from ecc_core import Command, Outcome
from ecc_core.config.presets import resolve
from ecc_soc import Peripheral
from ecc_soc.verify.known_answers import check_netlist
from fpmm.cells import FAMILIES
from fpmm.netlist import NetlistError
from tests.ecc_core.programs.weierstrass.test_known_keys import check_sum, remember
from tests.support.curves import reference
from tests.support.netlist import altered, netlist_of
from tests.support.one_curve import FULL_LIMBS, SWEEP, core_for, quick_for
from tests.support.raw import OnRtl

SMALL = quick_for(FULL_LIMBS)


def synthesised(core, family):
    return netlist_of(Peripheral(core, family=FAMILIES[family]), family)


small = cache(lambda: synthesised(SMALL, "ecp5"))


@pytest.mark.parametrize(
    ("core", "family"),
    [
        ("P-256", "ecp5"),
        *(
            pytest.param(*case, marks=SWEEP)
            for case in [
                ("P-256", "xc7"),
                ("P-256+wide", "ecp5"),
                ("secp256k1", "ecp5"),
                (core_for("P-256", dense=True), "ecp5"),
            ]
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "dense",
)
def test_every_page_of_tables_and_each_kind_of_product(core, family):
    netlist, curve = synthesised(core, family), resolve(core).curve
    checked = check_netlist(netlist, core, FAMILIES[family])
    assert any(name.endswith("field_unit.fetch.rom") for name in checked)
    simulation = netlist.simulate()
    simulation.reset()
    chip, keys = OnRtl(simulation), [3**n for n in range(150, 154)]
    assert chip.load(curve) is Outcome.SUCCESS
    point = reference(curve, 5)
    assert chip.product(7**80, point) == reference(curve, 7**80, point)
    assert chip.run(Command.BUILD_TABLE) is Outcome.SUCCESS
    check_sum(chip, curve, keys[0], 7**80, 11**70)
    unknown = chip.cost
    for key in keys:
        assert remember(chip, reference(curve, key)) is Outcome.SUCCESS
    for key in keys:
        check_sum(chip, curve, key, 7**80, 11**70)
        assert chip.cost < 0.75 * unknown


def unsigned_factors(_, cell):
    if cell["type"] == "MULT18X18D":
        cell["connections"]["SIGNEDA"] = cell["connections"]["SIGNEDB"] = ["0"]


def a_broken_carry(name, cell):
    if cell["type"] == "CCU2C" and "field_unit.arithmetic" in name:
        cell["connections"]["CIN"] = ["0"]


def a_stuck_replica(name, cell):
    if cell["type"] == "TRELLIS_FF" and "keep" in cell["attributes"] and "field_unit" in name:
        cell["connections"]["DI"] = ["0"]


@SWEEP
@pytest.mark.parametrize("fault", [unsigned_factors, a_broken_carry, a_stuck_replica])
def test_the_known_answers_find_a_fault_in_each_of_the_ecp5s_limb_cells(fault):
    check_netlist(small(), SMALL, FAMILIES["ecp5"])
    with pytest.raises(NetlistError, match="The netlist fails on"):
        check_netlist(altered(small(), fault), SMALL, FAMILIES["ecp5"])
