import re
import subprocess
import sys

from tests.support.command import ROOT


def test_the_gateway_drops_the_forgeries_and_prints_its_rate():
    options = ["--core", "P-256+x2", "--messages", "16", "--mhz", "100"]
    command = [sys.executable, "-m", "examples.gateway", *options]
    text = subprocess.check_output(command, cwd=ROOT, text=True).replace(",", "")
    assert "16 messages on 2 cores: 2 forgeries dropped" in text
    cycles, rate = map(int, re.search(r"(\d+) cycles: (\d+) a second", text).groups())
    assert rate == round(16e8 / cycles)
    assert cycles < 8 * 26_000  # under known keys, two at a time
