"""Whole cores after synthesis, and faults planted in their netlists."""

from functools import cache

import pytest

from ecc_core import PRESETS
from ecc_soc import Peripheral
from ecc_soc.export import core_files
from ecc_soc.verify.known_answers import check_netlist
from fpmm.cells import FAMILIES
from fpmm.flow.synthesis import count_resources
from fpmm.netlist import Netlist, NetlistError
from tests.support.netlist import altered, cases, cells_for, netlist_of, plain_netlist

QUICK = {"small-ice40-plain", "small-xc7-plain", "small-ecp5-portable", "small-nexus-plain"}
REFUSED = {("rsa", "ice40", "script"), ("rsa", "ice40", "plain")}
DSP_BLOCKS = {
    **{("default", family): 18 for family in ("ecp5", "xc7", "ice40", "nexus")},
    **{("fast", "ecp5"): 19, ("full", "ecp5"): 18},
}


def synthesised(preset, family, flow):
    cells = cells_for(family, flow)
    if flow == "script":
        return netlist_of(Peripheral(preset, family=cells), family)
    return plain_netlist(core_files(preset, cells)["ecc_wb.v"], "ecc_wb", family, flow)


small = cache(lambda family, flow: synthesised("small", family, flow))


@pytest.mark.parametrize(("preset", "family", "flow"), cases(PRESETS, QUICK, but=REFUSED))
def test_a_preset(preset, family, flow):
    netlist = small(family, flow) if preset == "small" else synthesised(preset, family, flow)
    checked = check_netlist(netlist, preset, cells_for(family, flow))
    assert any(name.endswith("core.sequencer.rom") for name in checked)
    assert len(checked) > checked.index("the reset") + 1
    if flow == "script" and (dsp := DSP_BLOCKS.get((preset, family))):
        assert count_resources(netlist.cells, FAMILIES[family])["dsp"] == dsp


def test_the_ice40_s_cells_do_not_take_rsa():
    with pytest.raises(ValueError, match="16"):
        core_files("rsa", FAMILIES["ice40"])


def check_altered(change):
    check_netlist(altered(small("ice40", "plain"), change), "small", FAMILIES["ice40"])


def test_one_wrong_bit_of_the_rom_is_found():
    cells = small("ice40", "plain").module["cells"]
    victim = min(n for n in cells if "sequencer.rom" in n and cells[n]["type"] == "SB_RAM40_4K")

    def flip(name, cell):
        if name == victim:
            bits = cell["parameters"]["INIT_3"]
            cell["parameters"]["INIT_3"] = bits[:-1] + "10"[int(bits[-1])]

    with pytest.raises(NetlistError, match=r"ROM block.core.sequencer.rom is wrong in 1 of its"):
        check_altered(flip)


def test_a_wrong_product_is_found():
    def tie_low(name, cell):
        if cell["type"] == "SB_MAC16" and "element2" in name:
            cell["connections"]["A"][15] = "0"

    with pytest.raises(NetlistError, match="fails on a point multiplication of 64 bits"):
        check_altered(tie_low)


def test_a_dead_bus_is_found():
    def stop(name, cell):
        if cell["type"] == "SB_DFFSR":
            cell["connections"]["R"] = ["1"]

    with pytest.raises(NetlistError, match=r"fails on the reset: .* did not acknowledge"):
        check_altered(stop)


def test_a_rom_that_cannot_be_found_is_no_pass():
    module = small("ice40", "plain").module
    wires = {name: wire for name, wire in module["netnames"].items() if "rom_word" not in name}
    with pytest.raises(NetlistError, match="has lost the ROM"):
        check_netlist(Netlist(module | {"netnames": wires}), "small", FAMILIES["ice40"])
