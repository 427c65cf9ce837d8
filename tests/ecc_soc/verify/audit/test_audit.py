"""The audits pass the real designs, and fail broken ones."""

import json
import random
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
from amaranth import Signal
from amaranth.lib.memory import Memory

from ecc_core import PRESETS, Configuration, Outcome, Slot, curves
from ecc_core.isa.encoding import Op, decode, encode
from ecc_soc import Peripheral
from ecc_soc.verify.audit import faults
from ecc_soc.verify.audit.faults.flips import Aim
from ecc_soc.verify.audit.harness.session import Bench, block_signal, compiled
from ecc_soc.verify.audit.timing import readback
from ecc_soc.verify.audit.timing.gateware import find_leaks
from ecc_soc.verify.audit.timing.microcode import follow_secrets
from ecc_soc.verify.audit.workloads.base import OnCurve, OnRsaKey
from fpmm import FPMM, Secrecy, declare_ram
from tests.support.command import assert_bad_input, fpmm, fpmm_json

SWEEP = pytest.mark.sweep
TINY = Configuration(max_bits=16, multipliers=1, window_bits=2, fast_ecdsa=False)


@pytest.mark.parametrize("name", PRESETS)
def test_every_presets_microcode_keeps_its_secrets(name):
    leaks = follow_secrets(PRESETS[name].machine, PRESETS[name].microcode).leaks
    assert not leaks


def test_a_curve_that_stays_loaded_at_a_wide_size():
    """The erasure skips narrow registers there, so it would leave the curve's secrets."""
    machine, microcode = PRESETS["full"].machine, PRESETS["full"].microcode
    words = (
        encode(Op.FLAG) if label == "MODEXP_PUBLIC" and decode(word)["op"] is Op.FLAG else word
        for word, label in zip(microcode.words, microcode.labels, strict=True)
    )
    leaks = follow_secrets(machine, replace(microcode, words=tuple(words))).leaks
    assert any("outlives its command" in leak for leak in leaks)


def test_timing_of_the_default_core():
    answer = fpmm_json("audit", "timing")
    assert answer["constant_time"] is True
    assert {"BAD_SCALAR", "BAD_NONCE"} <= set(answer["stated_errors"])
    assert "BAD_SIGNATURE" not in answer["stated_errors"]


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=() if n in ("fast", "vault") else pytest.mark.sweep) for n in PRESETS],
)
def test_timing_of_every_preset(name):
    assert fpmm_json("audit", "timing", "--core", name)["constant_time"] is True


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["default", "small", "vault"])
def test_timing_with_the_ice40_s_digits(name):
    assert fpmm_json("audit", "timing", "--core", name, "--family", "ice40")["constant_time"]


def test_the_family_chooses_what_is_audited(monkeypatch):
    audited = []

    def find(core):
        audited.append(core.machine.word_bits)
        return ["a leak"]

    monkeypatch.setattr("ecc_soc.verify.audit.timing.find_readable_secrets", find)
    monkeypatch.setattr("ecc_soc.verify.audit.timing.find_leaks", lambda design: [])
    for family in ("ecp5", "ice40"):
        assert fpmm_json("audit", "timing", "--family", family, status=1)["family"] == family
    assert audited == [34, 32]


def test_the_hardened_netlist_keeps_its_secrets():
    assert not find_leaks(Peripheral(replace(TINY, hardened=True)))


def test_double_and_add_branches_on_the_key():
    core = replace(TINY, method="double-and-add")
    (leak,) = follow_secrets(core.machine, core.microcode).leaks
    assert "a branch depends on a secret (bit by bit" in leak


def test_a_register_that_the_erasure_misses():
    words = list(TINY.microcode.words)
    last_move = max(n for n, word in enumerate(words) if decode(word)["op"] is Op.MOVE)
    words[last_move] = encode(Op.STEP)
    leaks = follow_secrets(TINY.machine, replace(TINY.microcode, words=tuple(words))).leaks
    assert leaks
    assert all("outlives its command" in leak for leak in leaks)


class Hesitant(FPMM):
    """After one operand word in 2³⁴, it says for a cycle that it is not ready."""

    def elaborate(self, platform):
        m = super().elaborate(platform)
        planted = Signal(name="planted")
        m.d.sync += planted.eq(self.operands.payload.a == 12345)
        with m.If(planted):
            m.d.comb += self.operands.ready.eq(0)
        return m


def test_a_leak_planted_in_the_gateware():
    def hesitant(bits, cell):
        return Hesitant(bits=bits - 2, backpressure=False, cell=cell)

    leaks = find_leaks(Peripheral(replace(TINY, multiplier=hesitant)))
    assert any("sequencer.stall" in leak and "planted" in leak for leak in leaks)
    assert any("reaches irq" in leak for leak in leaks)


def with_a_ram(secrecy, *, stores_operands=True, stalls=False, **declared):
    """A core whose multiplier has one more RAM, under a name that gives nothing away."""

    class Planted(FPMM):
        def elaborate(self, platform):
            m = super().elaborate(platform)
            m.submodules.colours = ram = Memory(shape=8, depth=2, init=[])
            if secrecy is not None:
                declare_ram(ram, secrecy, **declared)
            write, read = ram.write_port(), ram.read_port()
            word = self.operands.payload.a if stores_operands else self.words
            m.d.comb += [write.en.eq(1), write.data.eq(word)]
            bus__read_data = Signal()  # the name of one of the audit's gates
            m.d.comb += bus__read_data.eq(read.data == 99)
            with m.If(bus__read_data):
                m.d.comb += (self.operands.ready if stalls else self.product.payload.word).eq(0)
            return m

    def make(bits, cell):
        return Planted(bits=bits - 2, backpressure=False, cell=cell)

    return replace(TINY, multiplier=make)


def test_the_audits_refuse_a_ram_with_no_declaration():
    core, message = with_a_ram(None), r"multiplier1\.colours\. Write fpmm\.declare_ram"
    with pytest.raises(ValueError, match=message):
        find_leaks(Peripheral(core))
    workload = SimpleNamespace(check=lambda configuration: None, disturbed=["sign"])
    with pytest.raises(ValueError, match=message):
        faults.audit_faults(core, workload, runs=1, seed=0, progress=print)


@pytest.mark.parametrize("secrecy", [Secrecy.KEPT, pytest.param(Secrecy.ERASED, marks=SWEEP)])
def test_a_ram_is_a_source_because_it_says_so(secrecy):
    """Nothing flows into it from the core's other RAMs, as with a key store."""
    leaks = find_leaks(Peripheral(with_a_ram(secrecy, stores_operands=False, stalls=True)))
    assert any(re.search(r"sequencer\.stall, by \S+\.colours >", leak) for leak in leaks)


@pytest.mark.parametrize(
    ("secrecy", "bits"), [(Secrecy.PUBLIC, 0), (Secrecy.ERASED, 1)], ids=["whole", "top bit"]
)
def test_a_secret_that_reaches_what_is_declared_public(secrecy, bits):
    (leak,) = find_leaks(Peripheral(with_a_ram(secrecy, public_top_bits=bits)))
    assert re.match(r"a secret reaches what is declared public in \S+\.colours, by", leak)


def test_a_secret_in_a_slot_that_the_bus_can_read(monkeypatch):
    monkeypatch.setattr(readback, "SECRET_SLOTS", [Slot.DIGEST])
    assert readback.find_readable_secrets(PRESETS["default"]) == ["a read of 0x3a00 shows a secret"]


def test_leakage_is_found_in_default_and_not_in_hardened(tmp_path):
    plot = tmp_path / "t.png"
    options = ("--curve", "secp112r1", "--traces", 40, "--plot", plot)
    leaky = fpmm_json("audit", "leakage", *options, status=1)
    assert leaky["point_arithmetic_leaks"]
    assert leaky["max_t"]["point arithmetic"] > leaky["threshold"]
    assert leaky["routines"]["window step"]["leaking_cycles"] > 100
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert not fpmm_json("audit", "leakage", "--core", "hardened", *options)[
        "point_arithmetic_leaks"
    ]
    plot.write_text("my notes")
    assert fpmm("audit", "leakage", *options).status == 2
    assert plot.read_text() == "my notes"


def test_faults_get_through_default_and_not_through_hardened():
    options = ("audit", "faults", "--curve", "secp112r1")
    assert fpmm_json(*options, "--runs", 50, status=1)["sign"]["wrong"] > 0
    counts = fpmm_json(*options, "--runs", 25, "--core", "hardened")
    assert (counts["wrong"], counts["hung"]) == (0, 0)
    assert counts["harmless"] + counts["detected"] == 50
    assert counts["detected"] > 5


@pytest.mark.parametrize(
    ("core", "workload"), [("default", OnCurve(curves.by_name("secp112r1"))), ("rsa", OnRsaKey())]
)
def test_an_accepted_forgery_counts_as_wrong(core, workload):
    """The planted fault puts the core in the middle of a verification that succeeds."""
    with compiled(PRESETS[core]) as simulation:
        bench = Bench(simulation, workload.bits, random.Random(0))
        workload.load(bench)
        signing, forgery = workload.calls_to_disturb(bench)
        changed = {"base": forgery.wanted, "exponent": 1}
        if core == "default":
            changed = {"digest": signing.numbers["digest"]}
        genuine = replace(forgery, numbers=forgery.numbers | changed, outcome=Outcome.SUCCESS)
        bench.start(genuine)
        succeeding = simulation.snapshot()
        bench.finish()

        def pick():
            simulation.restore(succeeding)
            return block_signal(simulation, "written"), 0, 0

        assert faults.Trial(bench, forgery, ()).disturb(Aim([0], pick)) == "wrong"


def test_flips_that_are_aimed_at_the_verdict_get_a_forgery_through():
    workload = OnCurve(curves.by_name("secp112r1"))
    with compiled(PRESETS["default"]) as simulation:
        bench = Bench(simulation, workload.bits, random.Random(0))
        trial = faults.Trial(bench, *workload.script(bench, "verify"), ())
        assert "wrong" in (trial.disturb(trial.aims[0]) for _ in range(1000))  # one in forty is


@SWEEP
def test_only_hardened_hides_the_nonce_from_its_inversion(tmp_path):
    options = ("--sign", "--curve", "secp112r1", "--traces", 40, "--plot", tmp_path / "t.png")
    leaky = fpmm_json("audit", "leakage", *options, status=1)
    assert leaky["routines"]["power"]["leaking_cycles"] > 100
    blinded = fpmm_json("audit", "leakage", "--core", "hardened", *options)
    assert blinded["routines"]["power"]["leaking_cycles"] == 0


@SWEEP
def test_base_blinding_hides_the_message_from_the_ladder(tmp_path):
    options = ("audit", "leakage", "--core", "rsa", "--traces", 40, "--plot", tmp_path / "t.png")
    assert fpmm_json(*options, status=1)["ladder_leaks"]
    assert not fpmm_json(*options, "--blind")["ladder_leaks"]


def test_rsa_withholds_a_faulty_signature():
    """The core is not hardened, so a flip in its control can hang it, as some seeds show."""
    run = fpmm("audit", "faults", "--core", "rsa", "--runs", 20, "--json")
    counts = json.loads(run.out)
    assert run.status == bool(counts["hung"] or counts["wrong"])
    assert counts["sign"]["detected"] > 0 == counts["sign"]["wrong"]
    assert counts["verify"]["harmless"] > 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["faults", "--core", "kummer"], "elliptic-curve or the RSA commands"),
        (["faults", "--core", "small", "--curve", "P-384"], "384 bits, and the core takes 256"),
        (["faults", "--core", "rsa", "--curve", "P-256"], "leave out --curve"),
        (["leakage", "--blind"], "--blind is for RSA"),
        (["leakage", "--traces", 19], "from 20 to"),
        (["leakage", "--deterministic"], "has no key store"),
        (["leakage", "--core", "vault", "--create", "import", "--bus-key"], "for a stored key"),
        (["leakage", "--core", "vault", "--create", "import", "--deterministic"], "not allowed"),
        (["faults", "--only", "rules"], "groups are sign, verify, not 'rules'"),
        (["faults", "--scheduler", "here"], "must be like tcp://HOST:PORT"),
        (["faults", "--jobs", 0], "from 1 to"),
        (["timing", "--core", "hardened", "--method", "add-always"], "must be window"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments(arguments, message):
    assert_bad_input(fpmm("audit", *arguments), message)
