"""The proofs about a core pass, and the command says no more than they showed."""

from dataclasses import replace

import pytest
from amaranth import Fragment, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ecc_core import Configuration
from ecc_core.config.presets import PRESETS
from ecc_soc.gateware.block import RegisterBlock
from ecc_soc.prove import prove_core
from ecc_soc.verify.formal import catalog, report
from ecc_soc.verify.formal.harness.bench import Bench
from ecc_soc.verify.formal.harness.parts import Parts
from fpmm.cells import FAMILIES
from fpmm.flow import symbiyosys
from tests.support.command import assert_bad_input, fpmm, fpmm_json

SWEEP = pytest.mark.sweep
TINY = Configuration(max_bits=64, multipliers=1, window_bits=2, fast_ecdsa=False)
EVERY_CORE = ["crossing", "window", "settings", "erasure", "progress", "scoreboard"]
INVERTER = ["inverter-short-step", "inverter-long-step", "inverter-count"]
FIELD_UNIT = ["kernels", "field-unit", "radix2-count"]
KEYS = ["key-store", "keeper"]


def test_the_command_proves_an_adapter():
    answer = fpmm_json("prove", "--core", "default", "--only", "wishbone")
    (proved,) = answer["properties"]
    assert (answer["proved"], proved["name"], proved["status"]) == (True, "wishbone", "PASS")
    assert "The master holds an access steady, or withdraws it." in proved["assumptions"]


def test_key_options_holds_while_busy(tmp_path):
    bench = catalog.proofs(replace(TINY, max_bits=256, drbg=True))["settings"].make()
    assert "key_options_holds_while_busy" in bench.netlist
    assert bench.check("prove", tmp_path).status == "PASS"


def test_the_family_chooses_the_microcode(monkeypatch):
    given = []
    monkeypatch.setattr(report, "proofs", lambda core: given.append(core.microcode.words) or {})
    for family in ("portable", "ice40"):
        assert fpmm_json("prove", "--core", "default", "--family", family)["family"] == family
    built = RegisterBlock(PRESETS["default"], family=FAMILIES["ice40"])
    Fragment.get(built, None)
    assert given[0] != given[1] == built.core.sequencer._microcode.words


def test_every_bench_finds_its_signals_in_the_vault():
    proofs = catalog.proofs(PRESETS["vault"])
    assert list(proofs) == [*catalog.ADAPTERS, *EVERY_CORE, *KEYS, *INVERTER]
    assert all(proof.make().depth for proof in proofs.values())


@pytest.mark.parametrize(
    ("core", "family", "bus", "more"),
    [
        ("small", "ice40", "wishbone", []),
        pytest.param("default", "ice40", "wishbone", [], marks=SWEEP),
        pytest.param("default", "portable", "wishbone", [], marks=SWEEP),
        pytest.param("fast", "ecp5", "apb", INVERTER, marks=SWEEP),
        pytest.param("vault", "xc7", "axi4-lite", [*KEYS, *INVERTER], marks=SWEEP),
        pytest.param("P-256", "ecp5", "wishbone", FIELD_UNIT, marks=SWEEP),
        pytest.param("Curve25519+wide+keys", "xc7", "apb", [*KEYS, *FIELD_UNIT], marks=SWEEP),
        pytest.param("secp256k1", "portable", "apb", FIELD_UNIT, marks=SWEEP),
        pytest.param("P-384", "portable", "apb", FIELD_UNIT, marks=SWEEP),
    ],
)
def test_every_property_of_a_preset(core, family, bus, more):
    answer = fpmm_json("prove", "--core", core, "--family", family, "--bus", bus)
    statuses = {each["name"]: each["status"] for each in answer["properties"]}
    assert statuses == dict.fromkeys([bus, *EVERY_CORE, *more], "PASS")
    assert answer["proved"]


def test_the_field_unit_of_a_core_for_one_curve():
    only = (word for name in FIELD_UNIT for word in ("--only", name))
    answer = fpmm_json("prove", "--core", "P-256", *only)
    statuses = {each["name"]: each["status"] for each in answer["properties"]}
    assert statuses == dict.fromkeys(FIELD_UNIT, "PASS")


class Counter(wiring.Component):
    up: In(1)
    count: Out(4)

    def elaborate(self, platform):
        m = Module()
        m.submodules.inner = self.inner = inner = Module()
        extra = Signal()
        inner.d.comb += extra.eq(0)
        m.d.sync += self.count.eq(self.count + 2 * self.up + extra)
        return m


@pytest.mark.sweep
def test_an_assumption_that_rules_out_a_goal_is_no_proof():
    counter = Counter()
    bench = Bench(Parts(counter), depth=2, reach=4)
    bench.assume("Nothing happens.", ~counter.up)
    bench.claim("stays_at_zero", counter.count == 0)
    bench.goal("it_counts", counter.count != 0)
    assert report.judge(bench) == symbiyosys.Verdict("VACUOUS", ("it_counts",))


@pytest.mark.sweep
@pytest.mark.parametrize(("cut", "status"), [(False, "PASS"), (True, "FAIL")])
def test_what_is_cut_away_may_give_anything(cut, status):
    counter = Counter()
    parts = Parts(counter)
    bench = Bench(parts, without=[counter.inner] * cut, depth=2, reach=4)
    bench.claim("stays_even", ~counter.count[0])
    assert report.judge(bench).status == status


def test_only_a_part_of_the_design_can_be_cut_away():
    with pytest.raises(LookupError, match="The Counter is no part of the design"):
        Bench(Parts(Counter()), without=[Counter()], depth=2, reach=4)


@pytest.mark.parametrize("status", ["FAIL", "UNKNOWN", "VACUOUS", "TIMEOUT"])
def test_only_a_pass_counts(status, monkeypatch):
    monkeypatch.setattr(report, "judge", lambda _: symbiyosys.Verdict(status, ("a_claim",)))
    run = fpmm("prove", "--core", "default", "--only", "apb")
    assert run.status == 1
    assert status in run.out
    assert run.out.endswith("apb fails at: a_claim\nproved: NO\n")


def test_without_the_extra(monkeypatch):
    monkeypatch.setattr(symbiyosys, "_SOLVER", "a-solver-that-is-not-installed")
    answer = fpmm_json("prove", "--core", "vault", status=1)
    assert "fpmm-ecc[prove]" in answer["error"]


def test_bad_choices():
    prove = ("prove", "--core", "default")
    assert_bad_input(fpmm(*prove, "--only", "keeper"), "scoreboard, not 'keeper'")
    assert_bad_input(fpmm(*prove, "--bus", "apb", "--only", "wishbone"), "one of apb, crossing")
    assert_bad_input(fpmm(*prove, "--bus", "pci"), "--bus")
    with pytest.raises(ValueError, match="Bus must be one of"):
        prove_core(bus="pci")
    with pytest.raises(TypeError, match="a list of names"):
        prove_core(only="window")
