"""The leakage and fault audits on a key store."""

import random
from unittest.mock import Mock

import numpy as np
import pytest

from ecc_core import PRESETS, Command, Outcome, curves
from ecc_core.abi import Usage
from ecc_soc.verify.audit import batches, leakage
from ecc_soc.verify.audit.faults import Trial
from ecc_soc.verify.audit.faults.flips import Aim
from ecc_soc.verify.audit.harness.scripts import Kind, on_slot
from ecc_soc.verify.audit.harness.session import STORE, Bench, compiled, each_copy
from ecc_soc.verify.audit.leakage import audit_leakage
from ecc_soc.verify.audit.workloads.stored import CREATIONS, OnStoredKey
from tests.support.command import fpmm_json
from tests.support.vault import LIGHT

SWEEP = pytest.mark.sweep
CURVE = curves.by_name("secp128r1")
SIGNING = OnStoredKey(CURVE)


@pytest.fixture
def bench():
    with compiled(LIGHT) as simulation:
        yield Bench(simulation, SIGNING.bits, random.Random(0))


@SWEEP
@pytest.mark.parametrize("usage", Usage)
@pytest.mark.parametrize("curve", [CURVE, None], ids=["128", "25519"])
def test_a_replaced_key_acts_as_an_imported_one(bench, curve, usage):
    """Ed25519's S also depends on the public key, which is not replaced."""
    workload, kind = OnStoredKey(curve, usage), Kind(curve, usage)
    key, use = kind.draw_key(bench.rng), kind.use(5, deterministic=True)
    workload.load(bench)
    other = [bench.run(call) for call in use][-1]
    workload.replace_key(bench, key)
    replaced = [bench.run(call) for call in use][-1]
    bench.run(on_slot(Command.DESTROY_KEY))
    bench.run(kind.create(Command.IMPORT_KEY, key=key))
    imported = [bench.run(call) for call in use][-1]
    compared = slice(None if curve else 1)
    assert other[compared] != replaced[compared] == imported[compared]


def leakage_of(workload, core=LIGHT, traces=40):
    return audit_leakage(core, workload, traces=traces, seed=0, progress=lambda _: None)


@pytest.mark.parametrize("zero_masks", [False, True])
@pytest.mark.parametrize("operation", ["wrap", pytest.param("seeding", marks=SWEEP)])
def test_the_hash_shows_the_device_secret_only_if_the_masks_are_zero(operation, zero_masks):
    found = leakage_of(OnStoredKey(CURVE, operation=operation, zero_masks=zero_masks))
    assert found.protected.all()
    assert found.leaks == {"stored key": zero_masks}


@pytest.mark.parametrize("zero_masks", [False, True])
def test_traces_in_lanes_give_the_same_verdict(zero_masks, monkeypatch):
    """The last round of 43 traces leaves some lanes empty."""
    monkeypatch.setattr(leakage, "_WORTH_LANES", 0)
    lanes = Mock(wraps=batches.Lanes)
    monkeypatch.setattr(batches, "Lanes", lanes)
    found = leakage_of(OnStoredKey(CURVE, operation="wrap", zero_masks=zero_masks), traces=43)
    assert lanes.called
    assert found.leaks == {"stored key": zero_masks}


def test_what_must_depend_on_a_fixed_key_is_not_judged():
    from_bus = "key manager: taking key from bus"
    routines = np.array(["start", from_bus, "erasure", from_bus, "blinding", "table", "release"])
    judged = {
        workload: np.flatnonzero(workload.parts(routines)["stored key"]).tolist()
        for workload in (SIGNING, OnStoredKey(CURVE, operation="import"))
    }
    assert list(judged.values()) == [[0, 4, 6], [0, 4]]


def test_an_agreements_cycles_are_all_judged():
    routines = np.array(["blinding", "window step", "affine result", "window step", "release"])
    parts = OnStoredKey(CURVE, Usage.AGREE).parts(routines)
    assert {name: np.flatnonzero(cycles).tolist() for name, cycles in parts.items()} == {
        "point arithmetic": [1, 3],
        "stored key": [0, 2],
        "shared secret": [4],
    }


def verdicts(options, plot, *, status):
    usual = ("audit", "leakage", "--core", "vault", "--traces", 60, "--plot", plot)
    answer = fpmm_json(*usual, *options.split(), status=status)
    assert answer["routines"]["key manager: reseeding"]["max_t"] > 0  # each trace has its own noise
    return {name.removesuffix("_leaks") for name in answer if answer[name] is True}


MASKED = [
    *(f"--curve secp128r1 --{use}" for use in ("sign", "deterministic", "wrap", "seeding")),
    *(f"--curve secp128r1 --create {how}" for how in CREATIONS),
    *("--curve Ed25519", "--curve Ed25519 --deterministic"),
    *(f"--curve {name} --create derive" for name in ("Ed25519", "X25519")),
]


@SWEEP
@pytest.mark.parametrize("options", [*MASKED, "--curve secp112r1 --bus-key"])
def test_no_use_of_the_vault_leaks(options, tmp_path):
    assert not verdicts(options, tmp_path / "t.png", status=0)


@SWEEP
@pytest.mark.parametrize("options", MASKED)
def test_each_use_leaks_if_the_masks_are_zero(options, tmp_path):
    assert "stored_key" in verdicts(f"{options} --zero-masks", tmp_path / "t.png", status=1)


@SWEEP
@pytest.mark.parametrize("curve", ["secp128r1", "X25519"])
def test_an_agreement_shows_only_the_shared_secret(curve, tmp_path):
    assert verdicts(f"--curve {curve}", tmp_path / "t.png", status=1) == {"shared_secret"}


def test_aimed_flips_break_the_rules_of_a_store_with_no_twin(bench):
    kind, found = Kind(CURVE, Usage.SIGN), []
    load, *_, lock, refused = kind.refusals(spare_slot=1)
    assert refused.outcome is Outcome.LOCKED
    bench.run(load)
    bench.run(kind.create(Command.GENERATE_KEY))  # which sets the audit's timeout
    bench.run(lock)
    trial = Trial(bench, refused, ())
    for aim in trial.aims[::2]:
        found.append(any(trial.disturb(aim) == "wrong" for _ in range(200)))
    assert found == [True, True]


def test_a_fault_that_leaves_a_key_or_lifts_a_lock_counts_as_wrong(monkeypatch):
    with compiled(PRESETS["vault"]) as simulation:
        bench = Bench(simulation, SIGNING.bits, random.Random(0))
        trial = Trial(bench, *SIGNING.script(bench, "sign"), ())
        row = (1 << bench.places.stride_bits) + bench.places.key.start.address
        share = Aim([0], lambda: (each_copy(simulation, STORE)[1], row, 0))
        assert trial.disturb(share) == "detected"
        monkeypatch.setattr(trial, "_locks", lambda: [1, 0, 1])
        assert trial.disturb(share) == "wrong"
        monkeypatch.setattr(trial, "_locks", lambda: [0, 0, 1])
        assert trial.disturb(share) == "detected"
        monkeypatch.setattr(trial, "_locked", 0b10)  # as if that slot had been locked before
        assert trial.disturb(share) == "wrong"


@SWEEP
@pytest.mark.parametrize(
    ("curve", "groups"),
    [("secp112r1", "sign verify agree"), ("Ed25519", "sign verify"), ("X25519", "agree")],
)
def test_no_fault_gets_through_the_vault(curve, groups):
    counts = fpmm_json("audit", "faults", "--core", "vault", "--curve", curve, "--runs", 18)
    assert all(sum(counts[name].values()) == 18 for name in (*groups.split(), "keys", "rules"))
    assert counts["detected"] > 5
    assert counts["wrong"] == counts["hung"] == 0
