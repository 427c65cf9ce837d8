"""`fpmm presets`, bare `fpmm`, and a base with options after `--core`."""

import subprocess
import sys

from ecc_boards.catalog import BOARDS
from ecc_cli.benchmark import stored
from ecc_cli.commands import SUMMARIES
from ecc_core.config.options import OPTIONS
from ecc_core.config.presets import BASES
from tests.support.command import assert_bad_input, fpmm, fpmm_json

POWER = ("modexp", "--base", 4, "--exponent", 13, "--modulus", 497)
WITHOUT_THE_COMPILER = """
from ecc_cli.main import main
from ecc_core import Configuration
del Configuration.microcode
raise SystemExit(main(["presets"]))
"""


def listed(kind):
    return {each["name"]: each for each in fpmm_json("presets")["presets"] if each["kind"] == kind}


def test_the_bases():
    bases, fast = listed("base"), stored.load()["cores"]["fast"]
    assert list(bases) == list(BASES)
    assert (bases["iddmm32"]["is_comparison"], bases["fast"]["is_comparison"]) == (True, False)
    assert "MODEXP" in set(bases["full"]["commands"]) - set(bases["fast"]["commands"])
    assert bases["fast"]["area"]["ecp5"].items() <= fast["ecp5"].items()
    assert bases["fast"]["speed"][0]["cycles"] == fast["cycles"]["P-256"]
    assert all(base["area"] and base["speed"] and base["boards"] for base in bases.values())


def test_the_options():
    options = listed("option")
    assert options.pop("xN")["measured_on"] == "P-256+x8"
    assert list(options) == list(OPTIONS) == list(stored.OPTION_SAMPLES)
    assert all(each["measured_on"].endswith(f"+{name}") for name, each in options.items())
    assert "SIGN_STORED" in options["keys"]["commands"]
    assert "MULTIPLY" not in options["rsa"]["commands"]


def test_each_board_fits_its_usual_core_and_not_every_core():
    bases = listed("base")
    assert all(name in bases[board.core_for("bridge")]["boards"] for name, board in BOARDS.items())
    assert [name for name, base in bases.items() if "icebreaker" in base["boards"]] == ["small"]
    assert "ulx3s-25f" not in bases["vault"]["boards"]


def test_the_text_sets_comparison_cores_apart_and_compiles_nothing():
    text = subprocess.check_output([sys.executable, "-c", WITHOUT_THE_COMPILER], text=True)
    assert text.index("\nvault ") < text.index("for comparison") < text.index("\niddmm32 ")


def test_bare_fpmm_lists_every_command_once():
    run = fpmm()
    names = [line.split()[0] for line in run.out.splitlines() if line.startswith("  ")]
    assert (run.status, run.err) == (0, "")
    assert [name for name in names if name in SUMMARIES] == list(SUMMARIES)


def test_a_base_with_an_option_runs():
    answer = fpmm_json(*POWER, "--core", "small+rsa")
    assert (answer["core"], int(answer["result"], 16)) == ("small+rsa", pow(4, 13, 497))


def test_only_a_core_that_nobody_chose_is_exchanged_for_rsa():
    assert fpmm_json(*POWER)["core"] == "rsa"
    assert_bad_input(fpmm(*POWER, "--core", "default"), "default core has no modular powers")


def test_a_mix_that_cannot_be_built_says_why():
    for command in ("demo", "bench"):
        assert_bad_input(fpmm(command, "--core", "rsa+keys"), "A key store needs the set")
