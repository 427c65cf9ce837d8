import pytest

from fpmm.cells import XC7
from fpmm.flow import ToolError
from fpmm.flow.synthesis import count_resources
from tests.support.command import assert_bad_input, fpmm, fpmm_json


def test_the_papers_multiplier_for_xilinx_has_no_clock_rate():
    answer = fpmm_json("synth", "--multiplier", "fpmm", "--bits", 256, "--family", "xc7")
    assert (answer["dsp"], answer["bram"]) == (9, 0)
    assert min(answer["lut"], answer["ff"]) > 100
    assert "fmax_mhz" not in answer


def test_routing_gives_a_clock_rate():
    design = ("--multiplier", "fpmm", "--bits", 32, "--word-bits", 17)
    answer = fpmm_json("synth", *design, "--family", "ecp5", "--route", "--seed", 3)
    assert answer["dsp"] == 3
    assert answer["fmax_mhz"] > 0


def test_lut_ram_and_shift_registers_are_counted_and_nothing_is_left_out():
    cells = {"LUT6": 1, "RAM32M": 2, "SRL16E": 3, "RAMB36E1": 1, "RAMB18E1": 1}
    assert count_resources(cells, XC7) == {"dsp": 0, "lut": 12, "ff": 0, "bram": 3}
    with pytest.raises(ToolError, match="URAM288, whose area is not known"):
        count_resources({"URAM288": 1}, XC7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--core default --bits 256 --family xc7", "--bits goes with --multiplier"),
        ("--multiplier fpmm --family xc7", "needs --bits"),
        ("--multiplier fpmm --bits 0 --family xc7", "Bits must be from 2"),
        ("--multiplier fpmm --bits 64 --elements 2 --family xc7", "has no option elements"),
        ("--family xc7", "one of the arguments"),
    ],
)
def test_bad_arguments(arguments, message):
    assert_bad_input(fpmm("synth", *arguments.split()), message)
