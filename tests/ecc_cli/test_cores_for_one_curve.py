"""The command on cores that are built for one curve."""

import pytest

from ecc_cli.boot_key import boot_key
from ecc_cli.commands.build import _new_key
from ecc_core import PRESETS
from ecc_soc.keys import load_key
from tests.support.command import assert_bad_input, fpmm, fpmm_json


@pytest.mark.parametrize(("core", "curve"), [("P-256", "P-256"), ("Curve25519+sha2", "Curve25519")])
def test_the_demo_takes_the_cores_curve(core, curve):
    report = fpmm_json("demo", "--core", core)
    assert (report["curve"], report["agree"]) == (curve, True)


def test_another_curve_is_refused_in_one_line(tmp_path):
    key, out = tmp_path / "key.pem", ("--out", tmp_path / "out")
    assert (
        fpmm("keygen", "--core", "Curve25519+sha2", "--curve", "Ed25519", "--out", key).status == 0
    )
    for command, other in (
        (("mul", "--curve", "P-521", "--scalar", 2), "P-521: choose the preset default"),
        (("keygen", "--curve", "secp256k1", *out), "secp256k1"),
        (("keygen", "--curve", "X25519", *out), "Curve25519"),
        (("sign", "--key", key, *out, key), "Curve25519"),
    ):
        assert_bad_input(fpmm(*command, "--core", "P-256"), f"for P-256 alone, not for {other}")
    assert list(tmp_path.iterdir()) == [key]


def test_vectors_of_other_curves_are_skipped(tmp_path):
    cases = "".join(f"[{name}]\nQx = 01\nQy = 02\nResult = F\n\n" for name in ("P-256", "P-224"))
    (path := tmp_path / "PKV.rsp").write_text(cases)
    run = fpmm("vectors", "--core", "P-256", path)
    assert "Skipped 1: This core is built for P-256 alone, not for P-224" in run.out
    assert "1 passed, 0 failed" in run.out


@pytest.mark.parametrize("core", ["default", "secp256k1", "P-384", "Curve25519"])
def test_a_build_makes_a_boot_key_that_its_core_takes(core, tmp_path):
    (path := tmp_path / "key.pem").write_bytes(_new_key(PRESETS[core]))
    boot_key(load_key(path), None).check_core(core)
