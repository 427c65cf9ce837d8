"""What the command writes, what it leaves alone, and how it starts and stops."""

import base64
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ec

from ecc_cli.commands import SUMMARIES
from tests.support.command import ROOT, assert_bad_input, fpmm, fpmm_json
from tests.support.processes import descendants_once, wait_until_gone

KEY = ec.derive_private_key(12345, ec.SECP192R1())
COMMAND = (sys.executable, "-m", "ecc_cli")
SIGN = ("sign", "--key", "key", "--out")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and /dev/fd")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    form = forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption()
    (tmp_path / "key").write_bytes(KEY.private_bytes(*form))
    (tmp_path / "message").write_bytes(b"firmware")
    (tmp_path / "old.sig").write_bytes(KEY.sign(b"older", ec.ECDSA(hashes.SHA256())))
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_no_input_is_replaced(folder):
    (folder / "hard").hardlink_to("old.sig")
    (folder / "soft").symlink_to("old.sig")
    (folder / "empty").touch()
    (folder / "m.vcd").write_text("$timescale 1 ns $end\n")
    (folder / "beside_the_core.py").write_text("NAME = 'default'\n")
    core = "import beside_the_core, ecc_core\ncore = ecc_core.PRESETS[beside_the_core.NAME]\n"
    (folder / "core.py").write_text(core)
    before, keygen = contents(folder), ("keygen", "--force", "--curve")
    for arguments in (
        (*keygen, "P-192", "--core", "core.py", "--out", "beside_the_core.py"),
        (*keygen, "P-192", "--core", "core.py", "--out", "new", "--public", "core.py"),
        (*keygen, "key", "--out", "./key"),
        (*SIGN, "core.py", "--core", "core.py", "message"),
        (*SIGN, "hard", "old.sig"),
        (*SIGN, "soft", "old.sig"),
        (*SIGN, "old.sig", "soft"),
        (*SIGN, "empty", "--passphrase-file", "empty", "message"),
        (*SIGN, "new", "--vcd", "m.vcd", "m.vcd"),
        ("verify", "--key", "key", "--signature", "empty", "--vcd", "empty", "message"),
        ("vectors", "m.vcd", "--vcd", "m.vcd"),
    ):
        assert_bad_input(fpmm(*arguments), "is also an input")
    for arguments in ((*SIGN, "new", "message"), (*keygen, "P-192", "--out", "new")):
        assert_bad_input(fpmm(*arguments, "--vcd", "./new"), "must be different files")
    with open("old.sig", "rb") as file:
        run = subprocess.run([*COMMAND, *SIGN, "old.sig", "-"], stdin=file, capture_output=True)
    assert (run.returncode, b"is also an input" in run.stderr) == (2, True)
    assert contents(folder) == before


def test_only_a_signature_is_replaced(folder):
    old, out = (folder / "old.sig").read_bytes(), folder / "out"
    note = "Ask the supplier for the new firmware before the end of the month and check it by hand"
    notes = ("note\n", note, note[:64], note[:48], "Подпись лежит в другой папке".ljust(40))
    others = (bytes(64), bytes(range(16)) * 4, os.urandom(32), os.urandom(32).hex().encode())
    for content in (*(text.encode() for text in notes), note[:31].encode("utf-16"), *others):
        out.write_bytes(content)
        assert_bad_input(fpmm(*SIGN, "out", "message"), "is not a signature")
        assert out.read_bytes() == content
    for content in (b"", old, base64.encodebytes(old), os.urandom(256)):
        out.write_bytes(content)
        assert fpmm_json(*SIGN, "out", "message")["signature"] == out.read_bytes().hex()


@needs_linux
def test_standard_output_is_appended_to(folder):
    (folder / "log").write_bytes(b"so far\n")
    with open("log", "ab") as log:
        streams = {"stdout": log, "stderr": subprocess.PIPE}
        run = subprocess.run([*COMMAND, *SIGN, "/dev/stdout", "message"], check=True, **streams)
        earlier, _, signature = (folder / "log").read_bytes().partition(b"\n")
        KEY.public_key().verify(signature, b"firmware", ec.ECDSA(hashes.SHA256()))
        assert (earlier, signature.hex() in run.stderr.decode()) == (b"so far", True)
        public = ("--public", f"/dev/fd/{log.fileno()}")
        fpmm_json("keygen", "--curve", "secp112r1", "--out", "/dev/null", *public)
    assert (folder / "log").read_bytes().startswith(b"so far\n" + signature + b"-----BEGIN PUBLIC")


@needs_linux
@pytest.mark.parametrize("line", ["--help", "--version", "mul --curve secp112r1 --scalar 2 --json"])
def test_a_full_disk_on_standard_output(line):
    with open("/dev/full", "w") as full:
        run = subprocess.run([*COMMAND, *line.split()], stdout=full, stderr=subprocess.PIPE)
    message = b"fpmm: error: Cannot write to standard output: No space left on device\n"
    assert (run.returncode, run.stderr) == (1, message)


@needs_linux
def test_a_full_disk_under_out():
    with open("/dev/full", "w") as full:
        run = fpmm(*SIGN, f"/dev/fd/{full.fileno()}", "message")
    assert (run.status, run.err.endswith("No space left on device\n")) == (1, True)


def test_only_the_console_prints():
    """Or a subcommand would meet a full disk with a traceback."""
    for path in (ROOT / "ecc_cli" / "commands").glob("*.py"):
        assert not re.search(r"\bprint\((?!.*stderr)|stdout\.write", path.read_text()), path


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_sigterm_while_the_simulator_compiles(folder):
    before, scratch = contents(folder), folder / "scratch"
    scratch.mkdir()
    variables = {"CXX": "g++", "FPMM_CACHE": str(scratch / "cache"), "TMPDIR": str(scratch)}
    check = ("check", "--multiplier", "mersenne-serial", "--bits", "5", "--vcd", "run.vcd")
    program = psutil.Popen([*COMMAND, *check], env=os.environ | variables)
    family = descendants_once(program, "cc1plus")
    program.terminate()
    assert program.wait(10) == 128 + signal.SIGTERM
    wait_until_gone(family)
    assert {path.suffix or path.name for path in scratch.rglob("*")} <= {"cache", ".lock"}
    assert contents(folder) == before


@needs_linux
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_draft(folder, name):
    before, number = contents(folder), getattr(signal, name)
    streams = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *SIGN, "old.sig", "-"], **streams) as child:
        while not list(folder.glob(".*.part")):
            assert child.poll() is None
            time.sleep(0.01)
        child.send_signal(number)
        assert child.wait(60) == 128 + number
        assert child.stderr.read().decode().endswith(f"Stopped by {name}\n")
    assert contents(folder) == before


@pytest.mark.parametrize("flag", ["--help", "--version"])
def test_help_imports_nothing_slow(flag):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], flag], capture_output=True, text=True
    )
    imported = {line.split()[-1].partition(".")[0] for line in run.stderr.splitlines()}
    assert (run.returncode, "ecc_cli" in imported) == (0, True)
    assert not imported & {"amaranth", "numpy", "cryptography", "ecc_soc", "ecc_core", "rich"}


def test_every_subcommand_is_listed():
    modules = {path.stem for path in (ROOT / "ecc_cli" / "commands").glob("[a-z]*.py")}
    assert modules == set(SUMMARIES)
