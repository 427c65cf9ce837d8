"""Files that are costly to read, under a cap of 1 GB on the command's memory."""

import json
import subprocess
import sys

import pytest
from asn1crypto import parser

from ecc_core import curves
from tests.support.command import fpmm_json
from tests.support.curves import reference

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")


def capped(*arguments):
    command = ["sh", "-c", 'ulimit -v 1000000 && exec "$@"', "sh", sys.executable, "-m", "ecc_cli"]
    run = subprocess.run([*command, *map(str, arguments), "--json"], capture_output=True)
    return run.returncode, json.loads(run.stdout)


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (b"a." * 20_000 + b"a = 1\n", "the limit is 500"),
        (parser.emit(0, 0, 6, b"\x2a" + b"\xff" * 10**6 + b"\1"), "the limit is 4096 bytes"),
    ],
    ids=["dotted key", "long OID"],
)
def test_a_curve_file_is_refused_by_a_limit(tmp_path, content, limit):
    (tmp_path / "curve").write_bytes(content)
    status, answer = capped("mul", "--curve", tmp_path / "curve", "--scalar", 2)
    assert (status, answer["error"].endswith(limit)) == (2, True)


@pytest.mark.sweep
def test_a_vector_file_of_57_mib_runs(tmp_path):
    x, y = reference(curves.P521, 2)
    case = f"k = 2\r\nx = {x:x}\r\ny = {y:x}\r\n\r\n"
    # One character outside the BMP makes Python keep four bytes for each.
    text = "# \U0001f511\r\n[P-521]\r\n" + case * ((57 << 20) // len(case))
    (tmp_path / "v").write_bytes(text.encode())
    fpmm_json("mul", "--curve", "P-192", "--scalar", 2)  # the compiler is not what is capped
    status, answer = capped("vectors", tmp_path / "v", "--limit", 2)
    assert (status, answer["passed"]) == (0, 2)
