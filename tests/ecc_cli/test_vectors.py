import hashlib
import os
from pathlib import Path

import ecdsa
import pytest

from ecc_core import curves
from tests.support.command import assert_bad_input, fpmm
from tests.support.curves import reference

PUBLISHED = os.environ.get("FPMM_VECTORS")
FILES = {
    "KAS_ECC_CDH_PrimitiveTest.txt": 125,
    "SigGen.txt": 240,
    "SigVer.rsp": 300,
    **{f"point-at-infinity.org-P{bits}.txt": 52 for bits in (192, 224, 256, 384, 521)},
}


def verdict(*arguments):
    run = fpmm("vectors", *arguments)
    return run.status, run.out.splitlines()[-1]


def published(name):
    if not PUBLISHED or not Path(PUBLISHED, name).exists():
        pytest.skip(f"needs {name}, in the directory that FPMM_VECTORS names")
    return Path(PUBLISHED, name)


@pytest.mark.parametrize("name", FILES)
def test_the_start_of_each_published_file(name):
    assert verdict(published(name), "--limit", 3) == (0, "3 passed, 0 failed, 0 skipped")


@pytest.mark.sweep
@pytest.mark.parametrize(("name", "count"), FILES.items())
@pytest.mark.parametrize("core", ["default", "fast", "full"])
def test_every_published_case(name, count, core):
    assert verdict(published(name), "--core", core) == (0, f"{count} passed, 0 failed, 0 skipped")


def ecdh_case(key, *, error=0):
    curve = curves.P192
    peer, own = reference(curve, 1000), reference(curve, key)
    secret = reference(curve, key, peer)[0] + error
    values = zip(
        ("QCAVSx", "QCAVSy", "dIUT", "QIUTx", "QIUTy", "ZIUT"),
        (*peer, key, *own, secret),
        strict=True,
    )
    return "COUNT = 0\n" + "".join(f"{name} = {value:048x}\n" for name, value in values) + "\n"


def test_a_wrong_case_fails_and_a_binary_curve_is_skipped(tmp_path):
    text = f"# header\n[K-163]\n{ecdh_case(2)}[P-192]\n\n{ecdh_case(3, error=1)}{ecdh_case(4)}"
    (tmp_path / "v").write_bytes(text.replace("\n", "\r\n").encode())
    assert verdict(tmp_path / "v") == (1, "1 passed, 1 failed, 1 skipped")


def ecdsa_case(result=None, **changes):
    """A signing case, or a verification case with that result."""
    key = ecdsa.SigningKey.from_secret_exponent(77, ecdsa.SECP112r1, hashlib.sha384)
    r, s = key.sign(b"\0\xab", k=99, sigencode=lambda r, s, n: (r, s))
    point = key.verifying_key.pubkey.point
    numbers = {"Qx": point.x(), "Qy": point.y(), "R": r, "S": s}
    numbers |= {} if result else {"d": 77, "k": 99}
    lines = [f"{name} = {value + changes.get(name, 0):X}" for name, value in numbers.items()]
    return "\n".join(["Msg = 00:AB", *lines, f"Result = {result}" if result else "", ""])


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        (ecdsa_case(), None),
        (ecdsa_case(S=1), "the signature differs"),
        (ecdsa_case(Qy=1), "the public key differs"),
        (ecdsa_case("P (0 )"), None),
        (ecdsa_case("F (2 - R changed)", R=1), None),
        (ecdsa_case("F (4 - Q changed)", Qx=1), None),
        (ecdsa_case("P (0 )", S=1), "a valid signature was refused"),
        (ecdsa_case("F (3 - S changed)"), "a bad signature was accepted"),
    ],
    ids=range(8),
)
def test_signature_cases(tmp_path, case, fault):
    (tmp_path / "v").write_text(f"[secp112r1,SHA-384]\n{case}[secp112r1,MD5]\n{case}")
    run = fpmm("vectors", tmp_path / "v")
    assert run.status == (1 if fault else 0)
    assert "Skipped 1: no hash is called 'MD5'" in run.out
    assert (f"FAILED at line 2 (secp112r1): {fault}" if fault else "1 passed") in run.out


def test_it_fails_if_nothing_ran(tmp_path):
    (tmp_path / "v").write_text(f"[B-233]\n{ecdh_case(2)}")
    assert verdict(tmp_path / "v") == (1, "0 passed, 0 failed, 1 skipped")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hello", "not a file of test vectors"),
        ("[P-192]\nk = 1\nx = 2\n", "the case at line 2 lacks y"),
        ("[P-192,SHA-1]\n" + ecdsa_case("maybe"), "Result of the case at line 2 is not P or F"),
        ("[P-192]\nk = ten\nx = 2\ny = 3\n", "k of the case at line 2 is not a base 10 number"),
    ],
)
def test_bad_files(tmp_path, text, message):
    (tmp_path / "v").write_text(text)
    assert_bad_input(fpmm("vectors", tmp_path / "v"), message)
