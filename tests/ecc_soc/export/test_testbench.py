"""The exported testbench in Icarus: on the RTL, on a netlist, and on broken designs."""

import random
import re
from contextlib import closing
from functools import cache
from itertools import permutations

import pytest

from ecc_core import PRESETS, Configuration
from ecc_core.curves import Curve
from ecc_core.microprogram import Field, Outcome, Slot
from ecc_core.programs.weierstrass.record import TOYS
from ecc_soc import registers
from ecc_soc.export import core_files
from ecc_soc.simulation import open_simulation
from ecc_soc.verify.known_answers import Expect, known_answers
from ecc_soc.verify.known_answers.netlist import check_answers
from fpmm.cells import FAMILIES
from fpmm.flow.tools import yosys
from tests.support.curves import reference
from tests.support.netlist import vendor_models
from tests.support.one_curve import FULL_LIMBS, quick_for
from tests.support.random_programs import Writer
from tests.support.random_runs import definition
from tests.support.sets import doubling
from tests.support.verilog import lint, needs_icarus, needs_verilator, run_testbench

pytestmark = needs_icarus
sweep = pytest.mark.sweep


def masked_inverse(program):
    """A command with no record, which needs an odd modulus, smaller operands and random numbers."""
    field = Field(program)
    with program.command(30):
        program.require(program.take_size(), Outcome.BAD_SIZE)
        field.p.value = field.load_odd(Slot.P, Outcome.BAD_OPERAND)
        field.prepare()
        program.store(Slot.RESULT_Y, program.random()[1])
        program.store(
            Slot.RESULT_X, field.leave(field.invert(field.load(Slot.X, Outcome.BAD_POINT)))
        )


CORES = {
    **PRESETS,
    "own": Configuration(max_bits=40, multipliers=1, sets=(doubling(24),)),
    "masking": Configuration(max_bits=61, multipliers=1, sets=(masked_inverse,)),
    "hashing": Configuration(max_bits=40, multipliers=1, sets=(doubling(24),), sha2=True),
    "tiny": Configuration(max_bits=8, multipliers=1, window_bits=2, fast_ecdsa=False),
    "tiny hardened": Configuration(max_bits=8, multipliers=1, window_bits=2, hardened=True),
    "toy curve": quick_for(FULL_LIMBS),
    "store for 25519": Configuration(max_bits=256, sets=("curve25519",), key_slots=1),
    "generator": Configuration(max_bits=256, sets=("rsa",), drbg=True),
}


@cache
def exported(core, family="portable", bus="wishbone", core_clock=False):
    return core_files(CORES[core], FAMILIES[family], bus=bus, name="top", core_clock=core_clock)


def write(directory, files):
    for name in ("top.v", "top_tb.v"):
        (directory / name).write_text(files[name])


def test_the_toys_are_right():
    for _, numbers, key, product in TOYS:
        curve, public_key = Curve(**numbers, h=1), tuple(product.values())
        assert reference(curve, key) == public_key


@pytest.mark.parametrize(
    ("core", "bus", "core_clock", "subject"),
    [
        ("tiny", "wishbone", False, "a point multiplication of 8 bits"),
        ("masking", "axi4-lite", True, "the command 30"),
        ("hashing", "apb", False, "HMAC-SHA-512"),
        pytest.param("hardened", "apb", True, "a point multiplication of 64 bits", marks=sweep),
        pytest.param("generator", "axi4-lite", True, "the random generator", marks=sweep),
    ],
)
def test_it_passes_on_each_bus(core, bus, core_clock, subject, tmp_path):
    write(tmp_path, exported(core, bus=bus, core_clock=core_clock))
    lines = run_testbench(tmp_path, "top")
    assert lines[-1] == "PASS"
    assert f"ok: {subject}" in lines


@pytest.mark.parametrize(
    ("preset", "family"),
    [
        ("small", "portable"),
        *(pytest.param(name, "portable", marks=sweep) for name in PRESETS if name != "small"),
        *(
            pytest.param("small", family, marks=sweep)
            for family in ("ecp5", "xc7", "ice40", "nexus")
        ),
        pytest.param("fast", "ecp5", marks=sweep),
        pytest.param("xc7", "xc7", marks=sweep),
        ("toy curve", "portable"),
        *(pytest.param("toy curve", family, marks=sweep) for family in ("ecp5", "xc7")),
    ],
)
def test_a_preset_has_no_x(preset, family, tmp_path):
    write(tmp_path, exported(preset, family))
    (tmp_path / "models.v").write_text("" if family == "portable" else vendor_models(family))
    assert run_testbench(tmp_path, "top", "top.v", "models.v")[-1] == "PASS"


@pytest.mark.parametrize(
    ("core", "subject"),
    [
        pytest.param("tiny hardened", "the refusal of a curve too small to blind", marks=sweep),
        pytest.param("store for 25519", "a stored key", marks=sweep),
        ("vault", "a stored key"),
        ("fast", "a public key by the table"),
        ("full", "a modular power of 128 bits"),
        ("kummer", "the Kummer ladder"),
    ],
)
def test_the_known_answers_are_the_core_s(core, subject):
    with closing(open_simulation(CORES[core])) as simulation:
        assert subject in check_answers(simulation, CORES[core])


def test_a_command_of_the_user_s_is_given_operands_that_it_takes():
    *_, answer = known_answers(CORES["masking"])
    expected = {step.address: step.value for step in answer.steps if isinstance(step, Expect)}
    assert expected[registers.STATUS.address] == Outcome.SUCCESS << registers.OUTCOME.low
    assert expected[registers.slot_address(Slot.RESULT_X)] != 0


@sweep
@pytest.mark.parametrize("seed", range(8))
def test_no_random_program_fails_its_own_answers(seed):
    program = definition(Writer(random.Random(seed), ()))
    core = Configuration(max_bits=100, sets=("weierstrass", program))
    with closing(open_simulation(core)) as simulation:
        assert any("the command" in name for name in check_answers(simulation, core))


def test_a_command_that_runs_too_long_is_left_out(monkeypatch):
    monkeypatch.setattr("ecc_soc.verify.known_answers.own._MOST_INSTRUCTIONS", 0)
    assert [answer.name for answer in known_answers(CORES["own"])] == ["the reset"]


@sweep
def test_it_passes_on_a_netlist_with_yosys_s_own_models(tmp_path):
    write(tmp_path, exported("small", "ice40"))
    script = ["read_verilog top.v", "synth_ice40 -top top", "setundef -zero -params", "splitnets"]
    yosys([*script, "opt_clean -purge", "write_verilog -noattr netlist.v"], tmp_path)
    (tmp_path / "models.v").write_text(vendor_models("ice40"))
    assert run_testbench(tmp_path, "top", "netlist.v", "models.v")[-1] == "PASS"


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("force core.wb_dat_r[31] = 1;", "a word is wrong"),
        ("force core.wb_dat_r[20] = 1'bx;", "a word is wrong"),
        ("force core.wb_ack = 1'bx;", "an output is X"),
        ("force core.wb_ack = 0;", "the time is up"),
        ("force core.irq = 0;", "irq is wrong"),
        ("wait (wb_adr == 12'hb80) force core.wb_dat_r[0] = 1;", "In the command 24"),
    ],
)
def test_it_fails_on_a_broken_core(fault, reason, tmp_path):
    files = exported("own")
    bench = files["top_tb.v"].replace("endmodule", f"initial begin {fault} end\nendmodule")
    write(tmp_path, files | {"top_tb.v": bench})
    *_, cause, verdict = run_testbench(tmp_path, "top")
    assert verdict == "FAIL"
    assert reason in cause


@needs_verilator
@pytest.mark.parametrize("timescale", ["`timescale 1ns / 1ps", ""])
def test_it_lints_beside_a_file_with_or_without_a_timescale(timescale, tmp_path):
    write(tmp_path, exported("own"))
    (tmp_path / "user.v").write_text(f"{timescale}\nmodule user; endmodule\n")
    for paths in permutations([tmp_path / "top.v", tmp_path / "user.v"]):
        assert lint("-Wno-MULTITOP", *paths) == []


def test_only_attributes_that_a_tool_needs_are_left():
    verilog = exported("hashing", bus="apb")["top.v"]
    known = {"keep", "ram_style", "no_rw_check", "ramstyle"}
    known |= {"X_INTERFACE_INFO", "X_INTERFACE_PARAMETER"}
    assert set(re.findall(r"\(\* (\w+)", verilog)) == known
    assert verilog.count('ramstyle = "no_rw_check"') == verilog.count('ram_style = "block"')


def test_vivado_is_told_of_the_bus_and_its_reset():
    verilog = exported("hashing", bus="apb")["top.v"]
    ports = re.findall(r"((?:  \(\*.*\n)+)  (?:in|out)put .*?(\w+);", verilog)
    attributes = {port: text for text, port in ports}
    assert '"xilinx.com:signal:reset:1.0 s_apb_presetn RST"' in attributes["s_apb_presetn"]
    assert '"POLARITY ACTIVE_LOW"' in attributes["s_apb_presetn"]
    assert "ASSOCIATED_BUSIF s_apb, ASSOCIATED_RESET s_apb_presetn" in attributes["s_apb_pclk"]
    assert '"xilinx.com:interface:apb:1.0 s_apb PSTRB"' in attributes["s_apb_pstrb"]
