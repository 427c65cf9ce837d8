"""Curves and RSA in the one core `full`, whose two limits differ."""

from contextlib import nullcontext

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa

import ecc_soc
from ecc_core import Command, curves
from ecc_soc.keys.vectors.checks import Need
from tests.support.command import assert_bad_input, fpmm, fpmm_json
from tests.support.curves import of_width, reference

FULL = ("--core", "full")
PEM = forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption()
RSA_KEY = rsa.generate_private_key(65537, 1024)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "message").write_bytes(b"firmware")
    return tmp_path


@pytest.mark.parametrize(
    ("key", "scheme"),
    [
        (ec.derive_private_key(12345, ec.SECP192R1()), [ec.ECDSA(hashes.SHA256())]),
        (ed25519.Ed25519PrivateKey.from_private_bytes(bytes(range(32))), []),
        (RSA_KEY, [padding.PKCS1v15(), hashes.SHA256()]),
    ],
    ids=["ECDSA", "Ed25519", "RSA"],
)
def test_it_signs_and_verifies_with_each_kind_of_key(folder, key, scheme):
    (folder / "key").write_bytes(key.private_bytes(*PEM))
    assert fpmm_json("sign", *FULL, "--key", "key", "--out", "sig", "message")["core"] == "full"
    key.public_key().verify((folder / "sig").read_bytes(), b"firmware", *scheme)
    (folder / "sig").write_bytes(key.sign(b"firmware", *scheme))
    assert fpmm_json("verify", *FULL, "--key", "key", "--signature", "sig", "message")["valid"]


def test_one_vector_file_may_hold_both(folder):
    x, y = reference(curves.P192, 7)
    signature = RSA_KEY.sign(b"\1", padding.PKCS1v15(), hashes.SHA256()).hex()
    n = RSA_KEY.public_key().public_numbers().n
    (folder / "v").write_text(
        f"[P-192]\nk = 7\nx = {x:x}\ny = {y:x}\n"
        f"[mod = 1024]\nn = {n:x}\ne = 10001\nSHAAlg = SHA256\nMsg = 01\nS = {signature}\n"
    )
    report = fpmm_json("vectors", *FULL, "v")
    assert (report["passed"], report["skipped"], report["core"]) == (2, 0, "full")


def test_each_limit_is_for_its_own_commands(folder):
    wide = of_width(530)
    numbers = (
        f'{name} = "{getattr(wide, name)}"' for name in ("p", "a", "b", "gx", "gy", "n", "h")
    )
    (folder / "wide").write_text("\n".join(numbers))
    assert_bad_input(fpmm("mul", *FULL, "--curve", "wide", "--scalar", 2), "takes 521")
    with ecc_soc.simulate("full") as device:
        assert "too large" in Need("A curve", 530, Command.MULTIPLY).unmet(device)
        assert Need("RSA-4096", 4096, Command.MODEXP_PUBLIC).unmet(device) is None
    power = ("modexp", *FULL, "--public", "--base", 3, "--exponent", 5, "--modulus")
    assert fpmm_json(*power, 2**4096 - 1)["result"] == hex(243)
    assert_bad_input(fpmm(*power, 2**4096 + 1), "takes 4096")


def test_the_self_test_runs_every_command_with_curves_and_rsa_by_turns():
    ran = []
    with ecc_soc.simulate_bus("full") as bus:
        device = ecc_soc.Accelerator(bus, _watcher=lambda code, _: nullcontext(ran.append(code)))
        assert [check.error for check in ecc_soc.self_test(device) if check.error] == []
    assert {*ran, Command.WIPE} == set(filter(device.supports, Command))
    first_rsa = ran.index(Command.LOAD_MODULUS)
    assert Command.MULTIPLY in ran[:first_rsa]
    assert Command.MULTIPLY in ran[first_rsa:]
