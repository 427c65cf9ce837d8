from dataclasses import make_dataclass

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256

from ecc_cli.benchmark import (
    cores,
    goals,
    hardware,
    headline,
    report,
    software,
    throughput,
    whole_jobs,
)
from ecc_cli.benchmark.labels import JOB_FIGURES
from ecc_cli.benchmark.whole_jobs import by_command, in_python
from ecc_cli.benchmark.whole_jobs.jobs import JOBS
from ecc_soc import DeviceError
from fpmm import MersenneSerial
from tests.support.command import fpmm_json


def test_cycles_and_stalls_add_up(tmp_path):
    figures = fpmm_json("bench", "--core", "default", "--cycles-only", "--plot", tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    core = figures["cores"]["default"]
    total = core["cycles"]["P-256"]
    assert total == fpmm_json("mul", "--curve", "P-256", "--scalar", 1)["cycles"]
    assert total // 2 < sum(core["stalls"].values()) < total
    assert 3000 < core["products"] < 3600
    assert 0.5 < core["utilisation"] < 1
    assert "time_ms" not in core, "a time needs a routed clock"
    assert set(figures["headline"].values()) == {None}
    assert "P-521" in report.render(figures)


def test_a_missed_goal_is_reported():
    cores = {"default": {"time_ms": {"P-256": 1.2}}, "baseline": {"time_ms": {"P-256": 3.6}}}
    found = [(goal["measured"], goal["met"]) for goal in goals.goals({"cores": cores})]
    assert found == [(1.2, False), (3.0, True)]


def test_the_headline_takes_each_time_from_its_own_core():
    fast = {"ecp5": {"fmax_mhz": 170.0}, "time_ms": {"P-256": 0.5, "verify_with_table": 0.6}}
    found = headline.headline({"fast": fast, "fast-rsa": {"time_ms": {"RSA-2048 sign": 8.0}}})
    figures = {key: value for key, value in found.items() if value}
    assert figures == {"mhz": 170.0, "mul_ms": 0.5, "verify_ms": 0.6, "rsa2048_sign_ms": 8.0}
    assert {"p521_ms", "sign_ms", "x25519_ms", "ed25519_sign_ms", "ed25519_verify_ms"} < {*found}


def test_openssl_speed_is_read_as_milliseconds():
    lines = ["+DTP:256", "+F5:3:256:2000.0:0.0005", "+F6:0:253:Ed25519:4000.0:500.0"]
    times = {"mul_ms": 0.5, "ed25519_sign_ms": 0.25, "ed25519_verify_ms": 2.0}
    assert software.parse("\n".join(lines)) == times


def test_the_cache_serves_only_an_unchanged_design_and_keeps_each_seed(tmp_path, monkeypatch):
    runs = []

    def synthesise(make, name):
        runs.append("area")
        return make_dataclass("Area", ["dsp"])(3)

    def synthesise_in_harness(design, family, directory):
        runs.append("netlist")
        (directory / hardware.synthesis.NETLIST).write_text("100")

    def route_netlist(family, seed, directory):
        runs.append(seed)
        if seed == 9:
            raise KeyboardInterrupt
        return float((directory / hardware.synthesis.NETLIST).read_text()) + seed**2

    def implement(bits, seeds):
        runs.clear()
        found = hardware.implement(lambda _: MersenneSerial(bits=bits), "ecp5", seeds, tmp_path)
        return found["dsp"], found["fmax_mhz"], runs

    for step in (synthesise, synthesise_in_harness, route_netlist):
        monkeypatch.setattr(hardware.synthesis, step.__name__, step)
    assert implement(7, [1]) == (3, 101, ["area", "netlist", 1])
    assert implement(7, [1]) == (3, 101, [])
    with pytest.raises(KeyboardInterrupt):
        implement(7, [1, 2, 9])
    assert implement(7, [1, 2, 3]) == (3, 104, [3])
    assert implement(13, [1]) == (3, 101, ["area", "netlist", 1])
    monkeypatch.setattr(hardware.synthesis, "ROUTE_OPTIONS", ("--freq", "100"))
    assert implement(7, [1]) == (3, 101, [1])
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert implement(7, [1]) == (3, 101, ["area", "netlist", 1])


def test_a_core_for_one_curve_is_measured_on_that_curve():
    core = fpmm_json("bench", "--core", "P-256", "--cycles-only")["cores"]["P-256"]
    assert list(core["cycles"]) == ["P-256"]
    assert core["operations"]["verify_known"] < core["operations"]["verify_with_table"]
    assert 2500 < core["products"] < 3600
    assert 0.5 < core["utilisation"] < 1


def test_whole_jobs_on_a_bus_and_by_the_command():
    core = cores.find("Curve25519+sha2")
    jobs = [job for job in JOBS if job.suits(core) and not job.steps[0].known]
    assert {step.kind for job in jobs for step in job.steps} == {"X25519", "Ed25519"}
    found = in_python.on_bus(core, jobs)
    assert all(each["core_cycles"] > 5000 and each["python_ms"] > 0 for each in found.values())
    (seconds,) = by_command.measure("Curve25519+sha2", jobs[:1]).values()
    assert seconds["command_seconds"] > 0


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_a_whole_jobs_wrong_result_is_noticed(job):
    for step in job.steps:
        right = step.action == "verify" or step.answer
        step.check(right)
        with pytest.raises(DeviceError, match="is wrong"):
            step.check(step.action != "verify" and right[:-1] + bytes([right[-1] ^ 1]))


@pytest.mark.sweep
def test_whole_jobs_by_every_way():
    figures = whole_jobs.measure("P-256", JOBS[:2])
    assert [{*job} for job in figures.values()] == [{*JOB_FIGURES}] * 2
    assert all(job["c_cycles"] >= job["c_cycles_with_sha2"] for job in figures.values())


def test_many_cores_are_timed_through_c_and_plotted(tmp_path, monkeypatch):
    monkeypatch.setattr(throughput.measure, "__defaults__", (("verify_known", "sign"), 16))
    monkeypatch.setattr(software, "measure", lambda: {"version": "OpenSSL 3", "sign_ms": 0.02})
    monkeypatch.setattr(hardware, "implement", lambda *arguments: {"dsp": 32, "fmax_mhz": 100.0})
    figures = fpmm_json("bench", "--core", "P-256+x2", "--plot-rates", tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    queue = figures["queues"]["P-256+x2"]
    assert queue["jobs_a_second"]["LFE5U-85F"]["sign"] == round(1e8 / queue["cycles_a_job"]["sign"])
    assert all(0.95 < share < 1.02 for share in queue["efficiency"].values())
    assert "on an LFE5U-85F" in report.render(figures)

    monkeypatch.setattr(throughput, "_ECDSA", ec.ECDSA(SHA256()))  # which hashes the digest again
    with pytest.raises(DeviceError, match="is wrong"):
        throughput.measure(cores.find("P-256+x2"), ["sign"], 2)
