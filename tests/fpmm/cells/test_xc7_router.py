"""Our side of routing for the 7 series, on recorded outputs. The sweep runs the real router."""

import json
import shutil
from functools import partial

import pytest
from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from fpmm.cells import XC7
from fpmm.cells.xc7 import ROUTER
from fpmm.cells.xc7.chipdb import with_dsp_delays
from fpmm.cells.xc7.delays import CLOCK, dsp_delays
from fpmm.cells.xc7.modes import tie_attributes, without_inverters
from fpmm.cells.xc7.timing import TimingGraph
from fpmm.flow import ToolError, synthesis, synthesise
from fpmm.netlist import Netlist
from tests.support.command import fpmm
from tests.support.netlist import netlist_of
from tests.support.xc7 import NEEDS_ROUTER, RECORDED, Product, stand_ins

DSP = "design.product$7"
BLOCK = "DSP_R_X9Y175.DSP_1"


@pytest.fixture
def routed(tmp_path):
    return shutil.copytree(RECORDED, tmp_path / "routed")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def edit_wires(directory, change):
    design = json.loads((directory / "routed.json").read_text())
    design["wires"] = [new for row in design["wires"] if (new := change(*row))]
    (directory / "routed.json").write_text(json.dumps(design))


def period(directory):
    return round(1e6 / ROUTER.read_timing(directory)["fmax"]["clock"]["achieved"])


def test_a_slow_path_into_a_dsp_block_sets_the_clock(routed):
    design = json.loads((routed / "routed.json").read_text())
    blind = TimingGraph((routed / "top.sdf").read_text(), design, {})
    assert (next(blind.paths()).period, period(routed)) == (1108, 3536)
    assert ROUTER.read_timing(routed)["critical_path"][-1] == f"{DSP}/B0"
    edit_wires(routed, lambda *row: [*row[:4], row[4] + 2000 * (row[2:4] == (DSP, "B0"))])
    assert period(routed) == 5536


def test_so_does_a_slow_path_out_of_one(routed):
    edit_wires(routed, lambda *row: [*row[:4], row[4] + 5000 * (row[0] == DSP)])
    assert period(routed) > 5434
    assert ROUTER.read_timing(routed)["critical_path"][0] == f"{DSP}/{CLOCK}"


def test_each_register_that_a_block_lacks_lengthens_a_path():
    whole, bare = dsp_delays({}), dsp_delays({f"{n}REG": "0" for n in "ABMP"})
    assert (whole.setup("A3"), set(whole.outputs["P"])) == (362, {CLOCK})
    assert (bare.setup("A3"), bare.outputs["P"]["A"]) == (None, 1928 + 1794 + 119)
    assert dsp_delays({"AREG": "0"}).setup("A3") == 1928


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (f"{BLOCK}_INMODE0.DSP_GND_R\n", "", "did not tie INMODE0 of"),
        (f"{BLOCK}_ALUMODE3.DSP_GND_R\n", "", "did not tie ALUMODE3 of"),
        (f"{BLOCK}_INMODE1.DSP_GND_R", f"{BLOCK}_INMODE1.DSP_VCC_R", "to other levels"),
        (f"{BLOCK}_OPMODE6.", f"{BLOCK}_OPMODE6.DSP_VCC_R\n{BLOCK}_OPMODE6.", "to one level"),
    ],
)
def test_a_mode_pin_that_is_not_tied_is_refused(routed, old, new, message):
    edit(routed / "top.fasm", old, new)
    with pytest.raises(ToolError, match=f"{message}.*multiply wrongly"):
        ROUTER.read_timing(routed)


def test_so_is_one_that_no_wire_reaches(routed):
    edit_wires(routed, lambda *row: row[2:4] != (DSP, "OPMODE4") and row)
    with pytest.raises(ToolError, match="routed nothing to OPMODE4"):
        ROUTER.read_timing(routed)


def test_the_pins_that_nextpnr_leaves_open_are_listed_with_their_levels():
    assert tie_attributes({"INMODE": "00100", "OPMODE": "1010001"}) == {
        "DSP_GND_PINS": "INMODE0 INMODE1 INMODE3 INMODE4 ALUMODE2 ALUMODE3",
        "DSP_VCC_PINS": "INMODE2 OPMODE6",
    }
    with pytest.raises(ToolError, match=r"INMODE\[0\] varies"):
        tie_attributes({"INMODE": [17]})


def test_no_tied_pin_is_inverted():
    fasm = (RECORDED / "top.fasm").read_text()
    added = set(without_inverters(fasm).split()) - set(fasm.split())
    assert {feature.split(".ZIS_")[1] for feature in added} == {
        *(f"INMODE_INVERTED[{n}]" for n in (0, 1, 3, 4)),
        *("ALUMODE_INVERTED[2]", "ALUMODE_INVERTED[3]", "OPMODE_INVERTED[6]"),
    }


def test_a_chip_database_of_another_layout_is_left_alone():
    assert with_dsp_delays(bytes(200), [dsp_delays({})]) is None
    assert with_dsp_delays(b"", [dsp_delays({})]) is None


@pytest.mark.parametrize(
    ("name", "option"),
    [("nextpnr-himbaechel-xilinx", "-o fasm=top.fasm"), ("nextpnr-xilinx", "--fasm top.fasm")],
)
def test_either_router_is_found_on_the_path(name, option, routed, tmp_path, monkeypatch):
    stand_ins(tmp_path / "bin", monkeypatch)(name)
    (tmp_path / "xc7a100t.bin").touch()
    monkeypatch.setenv("CHIPDB", str(tmp_path))
    assert synthesis.route_netlist(XC7, 7, routed) == 282.8
    options = (routed / "options").read_text()
    assert option in options
    assert "--seed 7" in options
    assert ("--placer static" in options) == ("himbaechel" in name)  # openXC7 lacks that placer
    assert "DSP_GND_PINS" in (routed / "top.json").read_text()


class Delay(wiring.Component):
    i: In(1)
    o: Out(1)

    def elaborate(self, platform):
        m, stages = Module(), Signal(100, reset_less=True)
        m.d.sync += stages.eq(Cat(self.i, stages))
        m.d.comb += self.o.eq(stages[-1])
        return m


def test_a_long_delay_loses_its_cascades_and_keeps_its_length(tmp_path):
    before = netlist_of(Delay(), "xc7").module
    (tmp_path / "top.json").write_text(json.dumps({"modules": {"top": before}}))
    XC7.router.prepare(tmp_path)
    after = json.loads((tmp_path / "top.json").read_text())["modules"]["top"]
    ports = ([cell["connections"] for cell in each["cells"].values()] for each in (before, after))
    assert [any("Q31" in pins for pins in each) for each in ports] == [True, False]
    simulation = Netlist(after).simulate()
    simulation.step(i=1)
    assert [simulation.step(i=0) or simulation.get("o") for _ in range(120)].index(1) == 98


def test_without_a_router_the_error_says_what_to_install(tmp_path, monkeypatch):
    stand_ins(tmp_path / "bin", monkeypatch)
    for command in (
        ["synth", "--core", "xc7", "--family", "xc7", "--route"],
        ["explore", "--bits", 64, "--family", "xc7", "--route", "--out", tmp_path / "out"],
        ["build", "arty-a7-35", "--out", tmp_path / "out"],
        ["papers", "--route"],
    ):
        run = fpmm(*command)
        assert run.status == 1
        assert "Install Debian's packages nextpnr-himbaechel-xilinx" in run.err
    assert not (tmp_path / "out").exists()


@pytest.mark.sweep
@NEEDS_ROUTER
def test_the_real_router_s_clock_falls_with_the_path_into_a_block():
    short, long = (synthesise(partial(Product, n, 16), XC7, route=True) for n in (0, 4))
    assert long.fmax_mhz < 0.6 * short.fmax_mhz
    assert "DSP blocks" in long.estimate
