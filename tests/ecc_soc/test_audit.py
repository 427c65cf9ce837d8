"""The audits pass the real designs, and fail broken ones."""

import random
from dataclasses import replace

import pytest
from amaranth import Signal

from ecc_core import PRESETS, Configuration, Slot, curves
from ecc_core.isa import Op, decode, encode
from ecc_soc import Peripheral
from ecc_soc.audit import faults, readback
from ecc_soc.audit.gateware import find_leaks
from ecc_soc.audit.microcode import follow_secrets
from ecc_soc.audit.session import Bench, compiled
from ecc_soc.audit.workloads import OnCurve, OnRsaKey
from fpmm import FPMM
from tests.support.command import assert_bad_input, fpmm, fpmm_json

TINY = Configuration(max_bits=16, multipliers=1, window_bits=2, fast_ecdsa=False)


@pytest.mark.parametrize("name", PRESETS)
def test_every_presets_microcode_keeps_its_secrets(name):
    leaks = follow_secrets(PRESETS[name].machine, PRESETS[name].microcode).leaks
    assert not leaks


def test_timing_of_the_default_core():
    answer = fpmm_json("audit", "timing")
    assert answer["constant_time"] is True
    assert {"BAD_SCALAR", "BAD_NONCE"} <= set(answer["stated_errors"])
    assert "BAD_SIGNATURE" not in answer["stated_errors"]


@pytest.mark.sweep
@pytest.mark.parametrize("name", PRESETS)
def test_timing_of_every_preset(name):
    assert fpmm_json("audit", "timing", "--core", name)["constant_time"] is True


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


def test_a_secret_in_a_slot_that_the_bus_can_read(monkeypatch):
    monkeypatch.setattr(readback, "SECRET_SLOTS", [Slot.DIGEST])
    assert readback.find_readable_secrets(PRESETS["default"]) == ["a read of 0x3a00 shows a secret"]


def test_leakage_is_found_in_default_and_not_in_hardened(tmp_path):
    plot = tmp_path / "t.png"
    options = ("--curve", "secp112r1", "--traces", 40, "--plot", plot)
    leaky = fpmm_json("audit", "leakage", *options, status=1)
    assert leaky["point_arithmetic_leaks"]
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
def test_an_accepted_forgery_counts_as_wrong(core, workload, monkeypatch):
    """The planted fault puts the core in the middle of a verification that succeeds."""
    with compiled(PRESETS[core]) as simulation:
        bench = Bench(simulation, workload.bits, random.Random(0))
        workload.load(bench)
        signing, forgery = workload.signature_and_forgery(bench)
        changed = {Slot.X: forgery.wanted, Slot.A: 1}
        if core == "default":
            changed = {Slot.DIGEST: signing.numbers[Slot.DIGEST]}
        bench.start(replace(forgery, numbers=forgery.numbers | changed))
        succeeding = simulation.snapshot()
        bench.finish()
        monkeypatch.setattr(faults._Trial, "_flip", lambda *_: simulation.restore(succeeding))
        assert list(faults._Trial(bench, forgery).run(2)) == ["wrong", "wrong"]


def test_only_hardened_hides_the_nonce_from_its_inversion(tmp_path):
    options = ("--sign", "--curve", "secp112r1", "--traces", 40, "--plot", tmp_path / "t.png")
    leaky = fpmm_json("audit", "leakage", *options, status=1)
    assert leaky["routines"]["power"]["leaking_cycles"] > 100
    blinded = fpmm_json("audit", "leakage", "--core", "hardened", *options)
    assert blinded["routines"]["power"]["leaking_cycles"] == 0


def test_base_blinding_hides_the_message_from_the_ladder(tmp_path):
    options = ("audit", "leakage", "--core", "rsa", "--traces", 40, "--plot", tmp_path / "t.png")
    assert fpmm_json(*options, status=1)["ladder_leaks"]
    assert not fpmm_json(*options, "--blind")["ladder_leaks"]


def test_rsa_withholds_a_faulty_signature():
    counts = fpmm_json("audit", "faults", "--core", "rsa", "--runs", 20)
    assert counts["sign"]["detected"] > 0
    assert counts["verify"]["harmless"] > 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["faults", "--core", "kummer"], "elliptic-curve or the RSA commands"),
        (["faults", "--core", "small", "--curve", "P-384"], "384 bits, and the core takes 256"),
        (["faults", "--core", "rsa", "--curve", "P-256"], "leave out --curve"),
        (["leakage", "--blind"], "--blind is for RSA"),
        (["leakage", "--traces", 19], "from 20 to"),
        (["timing", "--core", "hardened", "--method", "add-always"], "must be window"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments(arguments, message):
    assert_bad_input(fpmm("audit", *arguments), message)
