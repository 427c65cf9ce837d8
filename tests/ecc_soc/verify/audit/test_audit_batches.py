"""An audit gives the same answer on any number of cores, on a cluster, and after a break."""

from contextlib import closing

import numpy as np
import pytest

from ecc_core import PRESETS, curves
from ecc_soc.simulation import open_simulation
from ecc_soc.verify.audit import batches, faults, leakage
from ecc_soc.verify.audit.batches import Spread
from ecc_soc.verify.audit.harness.snapshots import Snapshots
from ecc_soc.verify.audit.leakage import audit_leakage, welch
from ecc_soc.verify.audit.workloads.base import OnCurve
from ecc_soc.verify.audit.workloads.stored import OnStoredKey
from tests.support.cluster import local_cluster
from tests.support.command import fpmm_json

WORKLOAD = OnCurve(curves.by_name("secp112r1"))


def t_values(progress=lambda _: None, jobs=1, seed=0):
    options = {"traces": 5, "seed": seed, "progress": progress, "spread": Spread(jobs)}
    return audit_leakage(PRESETS["default"], WORKLOAD, **options).t


def interrupt(done):
    raise KeyboardInterrupt


@pytest.fixture
def kept(tmp_path, monkeypatch):
    """Lists the files of progress. A batch is two traces, and no cycle is named."""
    monkeypatch.setattr(leakage, "_BATCH", 2)
    monkeypatch.setattr(leakage, "name_cycles", lambda *_: ["some routine"] * 9000)
    monkeypatch.setattr(batches, "writable_directory", lambda: tmp_path)
    return lambda: list(tmp_path.iterdir())


def test_t_is_scalibs():
    from scalib.metrics import Ttest

    rng = np.random.default_rng(0)
    traces, classes = rng.integers(900, 1100, (51, 64)), np.arange(51) % 2
    traces[classes == 1, :8] += 90
    test = Ttest(d=1)
    test.fit_u(traces.astype(np.int16), classes.astype(np.uint16))
    sums = [[(traces[classes == c] ** power).sum(axis=0) for power in (1, 2)] for c in (0, 1)]
    # SCALib divides each class's variance by its count, and not by one less.
    assert welch(np.array(sums), (26, 25)) == pytest.approx(test.get_ttest()[0] * 0.98, rel=2e-3)


@pytest.mark.sweep
def test_lanes_give_the_same_t_as_one_simulation(monkeypatch):
    """This core draws no random numbers, so the same secrets give the same traces."""
    alone = t_values()
    monkeypatch.setattr(leakage, "_WORTH_LANES", 0)
    assert (t_values() == alone).all()


def test_an_interrupted_audit_resumes(kept):
    with pytest.raises(KeyboardInterrupt):
        t_values(interrupt)
    assert len(kept()) == 1
    resumed = t_values((reported := []).append)
    assert (reported, kept()) == ([4, 5], [])
    assert (resumed == t_values(jobs=3)).all()


@pytest.mark.sweep
def test_progress_that_is_damaged_or_another_audits_is_not_used(kept, caplog):
    with pytest.raises(KeyboardInterrupt):
        t_values(interrupt)
    (path,) = kept()
    t_values((reported := []).append, seed=1)
    assert (reported, kept()) == ([2, 4, 5], [path])
    path.write_bytes(path.read_bytes()[:-99])
    t_values((reported := []).append)
    assert (reported, kept()) == ([2, 4, 5], [])
    assert "is damaged" in caplog.text


@pytest.mark.sweep
@pytest.mark.parametrize("part", [("faults", "--runs", 10), ("leakage", "--traces", 40)])
def test_a_cluster_gives_the_same_answer(part, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ("audit", *part, "--core", "hardened", "--curve", "secp112r1")
    with local_cluster() as cluster:
        answer = fpmm_json(*command, "--scheduler", cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count == 2
    assert answer == fpmm_json(*command)


@pytest.mark.sweep
def test_one_copy_of_a_hardened_core_gives_the_same_t_as_both(monkeypatch):
    def t():
        workload, options = OnStoredKey(curves.by_name("secp128r1")), {"progress": lambda _: None}
        return audit_leakage(PRESETS["vault"], workload, traces=6, seed=0, **options).t

    both = t()
    monkeypatch.setattr(leakage, "_WORTH_A_MODEL", 0)
    assert np.allclose(t(), both)


@pytest.mark.sweep
def test_ending_a_run_early_changes_no_count(monkeypatch):
    def counts():
        options = {"runs": 60, "seed": 0, "progress": lambda _: None}
        return faults.audit_faults(PRESETS["default"], WORKLOAD, **options)

    early = counts()
    monkeypatch.setattr(faults.GoldenRun, "rejoins", lambda *_: False)
    assert counts() == early


def test_a_snapshot_holds_every_stored_bit():
    with closing(open_simulation("default")) as simulation:
        snapshots = Snapshots(simulation)
        first, whole = snapshots.take(), simulation.snapshot()
        assert sum(map(len, first)) == sum(map(len, whole))
        simulation.step(300)
        assert snapshots.take() != first
        snapshots.restore(first)
        assert simulation.snapshot() == whole
