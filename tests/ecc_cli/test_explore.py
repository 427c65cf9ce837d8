"""`fpmm explore`: its output and statuses, interruptions, and a cluster."""

import shlex
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from fpmm.cells import ICE40
from fpmm.explore import Point, Row, Status
from fpmm.flow import runners
from tests.support import sweeps
from tests.support.cluster import local_cluster
from tests.support.command import assert_bad_input, fpmm, fpmm_json
from tests.support.processes import wait_for, wait_until_gone
from tests.support.sweeps import BOOTH, MIDDLE, NARROW, WIDE, read_csv

TINY = shlex.split(
    "explore --bits 8 --family ice40 --multiplier systolic --multiplier mersenne-serial"
)
INVENTED = shlex.split(
    "explore --bits 64 --family ecp5 --multiplier iddmm --multiplier mersenne-booth"
)


def invent(directory, *changed, route=False):
    sweeps.invent(directory, *changed, route=route)
    return [*INVENTED, "--out", directory, *(["--route"] if route else [])]


def interrupt(out, number):
    """Signals a sweep while a tool is running. Gives its status once all that it began is gone."""
    command = [sys.executable, "-m", "ecc_cli", *TINY, "--jobs", "1", "--out", out]
    process = psutil.Popen(
        command,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )

    def tool_is_running():
        assert process.poll() is None
        family = process.children(recursive=True)
        return (out / "results.csv").exists() and runs_yosys(family) and family

    family = wait_for(tool_is_running)
    process.send_signal(number)
    status = process.wait(10)
    wait_until_gone(family)
    return status


def runs_yosys(processes):
    with suppress(psutil.NoSuchProcess):
        return any("run_yosys" in " ".join(process.cmdline()) for process in processes)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A real sweep of two designs, stopped twice during the second."""
    out = tmp_path_factory.mktemp("sweep") / "a folder"
    statuses = [interrupt(out, number) for number in (signal.SIGKILL, signal.SIGINT)]
    partial = read_csv(out / "results.csv")
    return out, statuses, partial, fpmm_json(*TINY, "--out", out)


def test_an_interrupted_sweep_resumes(tiny):
    _, statuses, partial, answer = tiny
    assert statuses == [-signal.SIGKILL, 130]
    assert [row["status"] for row in partial.values()] == ["ok"]
    assert (answer["reused"], answer["measured"]) == (1, 1)


def test_latency_is_port_to_port_and_the_csv_says_how_it_was_measured(tiny):
    out, *_, answer = tiny
    rows = read_csv(out / "results.csv")
    for point in (Point("systolic", {"words": 8}), Point("mersenne-serial")):
        unit, row = point.make(8, ICE40), rows[point.name]
        assert int(row["latency_cycles"]) == unit.timing(unit.max_words).port_latency
        assert float(row["interval_cycles"]) == unit.interval
        assert int(row["lut"]) > 0
        assert (
            row["yosys_version"]
            == answer["tools"]["yosys"]
            == answer["designs"][0]["tools"]["yosys"]
        )
        assert (row["simulation_seed"], row["fmax_mhz"], row["latency_ns"]) == ("1", "", "")
    assert [row["mersenne_only"] for row in rows.values()] == ["no", "yes"]
    for goal in ("latency", "throughput"):
        assert (out / f"{goal}.png").read_bytes().startswith(b"\x89PNG")


def test_the_printed_command_generates_the_recommended_design(tiny):
    *_, answer = tiny
    generated = fpmm_json(*shlex.split(answer["command"])[1:])
    assert (generated["module"], generated["words"]) == ("systolic", 8)
    assert generated["latency"] == answer["recommended"]["latency_cycles"]


def test_a_cluster_gives_the_same_row(tiny, tmp_path, undrawn):
    with local_cluster() as cluster:
        answer = fpmm_json(*TINY[:-2], "--out", tmp_path, "--scheduler", cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count == 1
    row, expected = answer["recommended"], tiny[-1]["recommended"]
    assert row | {"source": ""} == expected | {"source": ""}


def test_a_cluster_that_is_not_there(tmp_path, monkeypatch):
    monkeypatch.setattr(runners, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        command = [*TINY, "--out", tmp_path, "--scheduler", f"127.0.0.1:{deaf.getsockname()[1]}"]
        assert_bad_input(fpmm(*command), "No Dask scheduler answers at 127.0.0.1")
        monkeypatch.setitem(sys.modules, "distributed", None)
        run = fpmm(*command)
        assert run.status == 1
        assert "fpmm-ecc[cluster]" in run.err


@pytest.mark.parametrize(
    ("route", "options", "winner"),
    [
        (False, "--max-dsp 8 --max-lut 899", NARROW),
        (False, "--goal throughput", NARROW),
        (False, "--mersenne", BOOTH),
        (True, "", MIDDLE),
    ],
)
def test_options_reach_the_recommendation(tmp_path, undrawn, route, options, winner):
    answer = fpmm_json(*invent(tmp_path, route=route), *options.split())
    assert answer["recommended"]["design"] == winner.name
    assert answer["compared_in"] == ("time" if route else "cycles")


def test_nothing_fits(tmp_path, undrawn):
    run = fpmm(*invent(tmp_path), "--max-dsp", 1)
    assert run.status == 1
    assert f"No design fits within 1 DSP. Fewest DSP: {NARROW.name} (2 DSP" in run.out
    assert "--mersenne allows it" in run.out
    assert "fpmm generate" not in run.out


def test_a_wrong_design_fails_the_sweep(tmp_path, undrawn):
    run = fpmm(*invent(tmp_path, Row(WIDE, Status.WRONG)))
    assert run.status == 1
    assert "Gave wrong products: 1 of 4" in run.out
    assert f"Recommended for latency: {MIDDLE.name}" in run.out


def test_another_sweeps_directory_is_bad_input(tmp_path):
    assert_bad_input(fpmm(*invent(tmp_path), "--seed", 2), "holds results for seed 1, not 2")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--bits 1", "Bits must be from 2"),
        ("--bits 4096 --multiplier systolic", "Bits must be from 2 to 2048"),
        ("--bits 64 --jobs 0", "--jobs: must be an integer from 1"),
        ("--bits 64 --max-lut -1", "--max-lut: must be an integer from 0"),
        ("--bits 64 --scheduler=", "must be like tcp://HOST:PORT"),
    ],
)
def test_bad_arguments_leave_nothing_behind(tmp_path, options, message):
    run = fpmm("explore", "--family", "xc7", "--out", tmp_path / "out", *options.split())
    assert_bad_input(run, message)
    assert not list(tmp_path.iterdir())


def test_the_command_starts_without_the_heavy_libraries():
    code = "import sys, ecc_cli.main; sys.exit(bool({'matplotlib', 'dask'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.sweep
def test_routing_on_a_device_that_is_too_small_for_one_design(tmp_path):
    options = shlex.split("--bits 64 --family ice40 --multiplier iddmm --route")
    narrow, *_, wide = fpmm_json("explore", *options, "--out", tmp_path)["designs"]
    assert narrow["latency_ns"] == pytest.approx(
        1000 * narrow["latency_cycles"] / narrow["fmax_mhz"], rel=1e-4
    )
    assert (wide["status"], wide["dsp"], wide["fmax_mhz"]) == ("does-not-fit", 32, None)
    assert "32 ICESTORM_DSP where the device has 8" in wide["reason"]
