"""The manual's `fpmm` command lines are accepted by the real parser, and run as they are written.

Lines that need a board, a cluster or many minutes are only parsed.
"""

import os
import re
import shlex
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import pytest

from ecc_cli.main import make_parser
from tests.support.command import ROOT, needs_openssl

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
QUICK = re.compile(
    r"fpmm( (demo|presets|mul|modexp|keygen|sign|verify|ecdh|check|generate --multiplier)\b|$)"
    r"|fpmm stamp |openssl |sha\d+sum "  # these make and check the files of the lines around them
)
SLOW = re.compile(rf"{QUICK.pattern}|fpmm (generate|selftest|boot|audit timing)\b")
NOT_HERE = re.compile(r"--device|--scheduler|# fails")
READERS_FILES = {
    "README.md": b"A message\n",
    "firmware.bin": b"A message\n",
    "hello.bin": b"\x02\x90",  # ebreak
    "scalar.txt": b"2\n",
    "my_core.py": b"from ecc_core import PRESETS\ncore = PRESETS['small']\n",
}
"""Stand-ins for the files that the manual expects its reader to have."""


def shell_lines(text):
    blocks = re.findall(r"^```(?:sh|console)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [line.removeprefix("$ ").removeprefix("uv run ") for line in lines]


def fpmm_lines(text):
    return [line for line in shell_lines(text) if line.split()[:1] == ["fpmm"]]


def runnable(text, pattern):
    return [line for line in shell_lines(text) if pattern.match(line) and not NOT_HERE.search(line)]


def pages(has):
    texts = {page.stem: page.read_text("utf-8") for page in PAGES}
    return [pytest.param(text, id=name) for name, text in texts.items() if has(text)]


def runs_fpmm(text, pattern):
    return {line for line in runnable(text, pattern) if line.startswith("fpmm")}


@pytest.fixture(autouse=True)
def readers_directory(tmp_path, monkeypatch):
    for name, content in READERS_FILES.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def parse(text):
    for line in fpmm_lines(text):
        words = shlex.split(line, comments=True)[1:]
        words = list(takewhile(lambda word: word[:1] not in "<>|&", words))
        if words and "--help" not in words:
            make_parser().parse_args(words)


def run(text, pattern):
    for line in runnable(text, pattern):
        ran = subprocess.run(["sh", "-c", line], stdin=subprocess.DEVNULL, capture_output=True)
        assert ran.returncode == 0, f"{line}: {ran.stderr.decode()}"


@pytest.mark.parametrize("text", pages(fpmm_lines))
def test_every_line_parses(text):
    parse(text)


@needs_openssl
@pytest.mark.parametrize("text", pages(lambda text: runs_fpmm(text, QUICK)))
def test_the_quick_lines_run(text):
    run(text, QUICK)


@pytest.mark.sweep
@needs_openssl
@pytest.mark.parametrize("text", pages(lambda text: runs_fpmm(text, SLOW) - runs_fpmm(text, QUICK)))
def test_the_slow_lines_run(text):
    run(text, SLOW)


def test_the_readme_has_lines_that_are_run():
    lines = runnable((ROOT / "README.md").read_text("utf-8"), QUICK)
    assert any(line.startswith("fpmm demo") for line in lines)


def test_a_wrong_line_is_noticed():
    with pytest.raises(ValueError, match="unrecognized arguments: --fast"):
        parse("```console\n$ fpmm audit timing \\\n  --fast  # no such flag\n```")
    with pytest.raises(AssertionError, match=r"absent\.pem"):
        run("```sh\nuv run fpmm sign --key absent.pem --out a.sig README.md\n```", QUICK)
