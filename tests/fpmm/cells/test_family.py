"""A family as one object."""

from dataclasses import replace

import pytest
from amaranth import Fragment

from fpmm import Folding, MersenneSerial, RectangularFPMM, cells
from fpmm.cells.accumulator import Accumulator
from fpmm.cells.family import family_of
from fpmm.cells.wide import WideMac
from fpmm.flow import ToolError, synthesise


def test_a_family_of_a_name_and_two_cells_is_as_good_as_ours():
    own = cells.Family("ecp5", cells.ECP5.mac, cells.ECP5.ram)
    assert {own: "found"}[cells.ECP5] == "found"
    with pytest.raises(ValueError, match="The mine family has no synthesis script"):
        synthesise(lambda: MersenneSerial(bits=5), replace(own, name="mine"))


def test_synthesis_follows_the_object_and_not_its_name():
    script = replace(cells.ICE40.synthesis, command="synth_mine")
    with pytest.raises(ToolError, match="No such command: synth_mine"):
        synthesise(lambda: MersenneSerial(bits=5), replace(cells.ICE40, synthesis=script))


def test_a_cell_leads_to_its_family():
    for family in cells.FAMILIES.values():
        assert family_of(family.mac) is family
        assert family_of(type("Tuned", (family.mac,), {})) is family
    assert family_of(type("Unknown", (cells.Mac,), {})) is cells.PORTABLE


def test_a_new_family_declares_its_own_cells():
    built = set()

    def recording(base):
        def elaborate(self, platform):
            built.add(base)
            return base.elaborate(self, platform)

        return type("Own", (base,), {"elaborate": elaborate})

    class Cell(cells.Portable):
        wide, accumulator = recording(WideMac), recording(Accumulator)

    for design in (RectangularFPMM, Folding):
        Fragment.get(design(bits=64, cell=Cell), None)
    assert built == {WideMac, Accumulator}


def test_folding_suits_the_blocks_that_hold_18_bits():
    unit = Folding(bits=64)
    suited = {name for name, family in cells.FAMILIES.items() if unit.suits(family.mac)}
    assert suited == {"portable", "ecp5", "nexus", "xc7"}
