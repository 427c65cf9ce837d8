"""The audits on cores for one curve: each rule for the field unit finds a planted fault."""

import re
from dataclasses import replace

import pytest

from ecc_core import PRESETS, Outcome, Slot
from ecc_core.gateware.field_unit.fetch import KernelFetch
from ecc_core.gateware.field_unit.unit import FieldUnit
from ecc_core.isa.encoding import Index, Op, Step, Target, decode, encode
from ecc_core.isa.kernels import (
    QUEUE_WORDS,
    Gate,
    decode_kernel_word,
    encode_kernel_word,
    page_start,
)
from ecc_soc import Peripheral
from ecc_soc.verify.audit.timing.gateware import find_leaks
from ecc_soc.verify.audit.timing.kernels import Kernels
from ecc_soc.verify.audit.timing.microcode import follow_secrets
from fpmm.radix2.unit import Radix2Unit
from tests.support.command import assert_bad_input, fpmm, fpmm_json
from tests.support.one_curve import FULL_LIMBS, SWEEP, bare, bare_field, quick_for

SMALL = quick_for(FULL_LIMBS)


def by_a_table(program, field, x, *, writes):
    table = program.table("table", bound=2)
    program.seek(Target.START)
    with program.repeat(until=program.entry_zero):
        table[Index.ENTRY] = field.one.value
        program.step(Step.ENTRY)
    program.read_bit(x.value)
    if writes:
        table[Index.DIGIT] = program.integer(0)
    return field.leave(table[Index.ENTRY if writes else Index.DIGIT])


# Each makes an integer that depends on x in one way alone.
FLOWS = {
    "a sum": lambda _, f, x: f.leave(f.enter(x.value) - f.one.value),
    "a short factor": lambda _, f, x: f.leave(f.enter(x.value) * (7 * f.one.value)),
    "a long factor": lambda _, f, x: f.leave((7 * f.enter(x.value)) * (2 * f.one.value)),
    "a gate": lambda p, f, x: f.leave(p.select(p.is_odd(x.value), f.one.value, 2 * f.one.value)),
    "a source's index": lambda p, f, x: by_a_table(p, f, x, writes=False),
    "a target's index": lambda p, f, x: by_a_table(p, f, x, writes=True),
    "a product of integers": lambda _, f, x: x.value * f.p.value,
    "an inverse": lambda _, f, x: f.leave(f.invert(f.enter(x.value))),
}


@pytest.mark.parametrize("flow", FLOWS)
@pytest.mark.parametrize("source", ["secret", "public", "constant"])
def test_a_secret_is_followed_to_a_branch(flow, source):
    """The program lies to the compiler, which the audit does not ask."""

    def define(program):
        field, x = bare_field(program), program.variable("x", bound=1)
        with program.command(64):
            program.take_size()
            field.p.value = field.load_odd(Slot.P, Outcome.BAD_CURVE)
            field.prepare()
            program.require(field.all_zero(field.enter(field.p.value)), Outcome.BAD_CURVE)
            x.value, _ = (
                program.constant(5)
                if source == "constant"
                else program.load(Slot.X, public=source == "public")
            )
            with program.when(program.is_odd(program.revealed(FLOWS[flow](program, field, x)))):
                program.succeed()

    core = bare(FULL_LIMBS, define)
    leaks = follow_secrets(core.machine, core.microcode).leaks
    assert all("depends on a secret" in leak for leak in leaks), leaks
    assert bool(leaks) == (source == "secret")


def kernels_of(core, label):
    """The words of each kernel that the routine `label` runs."""
    code, rom = core.microcode, Kernels(core.machine, core.microcode.kernels)
    own = (decode(word) for word, at in zip(code.words, code.labels, strict=True) if at == label)
    return [rom.at(i["immediate"]) for i in own if i["op"] is Op.RUN]


def leaks_with(core, changes):
    """The findings once the kernel word at each address has some other fields."""
    words = list(core.microcode.kernels)
    for address, fields in changes.items():
        words[address] = encode_kernel_word(**decode_kernel_word(words[address]) | fields)
    return follow_secrets(core.machine, replace(core.microcode, kernels=tuple(words))).leaks


def outliving(leaks):
    return {found[1] for leak in leaks if (found := re.search("its command in (.*)", leak))}


def test_what_the_erasure_misses():
    (erasure,) = kernels_of(SMALL, "erasure")
    writes = [word for word in erasure if word.write]
    target = writes[1].target
    spared = {word.address: {"write": 0} for word in writes if word.target == target}
    assert outliving(leaks_with(SMALL, spared)) == {f"field register {target}"}
    unflushed = {word.address: {"multiply": 0} for word in erasure}
    assert outliving(leaks_with(SMALL, unflushed)) == {"the field unit's multiplier"}
    cut_short = {erasure[QUEUE_WORDS - 2].address: {"last": 1}}
    assert "the field unit's queue" in outliving(leaks_with(SMALL, cut_short))
    unzeroed = {word.address: {"first": 0} for word in erasure}
    assert "the field unit's running sum" in outliving(leaks_with(SMALL, unzeroed))


def test_an_erasure_that_latches_the_last_digit():
    words, labels = list(SMALL.microcode.words), SMALL.microcode.labels
    seek = words.index(encode(Op.SEEK), labels.index("erasure"))
    run = next(n for n in range(seek, len(words)) if decode(words[n])["op"] is Op.RUN)
    words[seek], words[run] = words[run], words[seek]
    leaks = follow_secrets(SMALL.machine, replace(SMALL.microcode, words=tuple(words))).leaks
    assert outliving(leaks) == {"the field unit's copy of a test and the digit"}


@pytest.mark.parametrize("fields", [{"paged": 1, "index_target": 1}, {"target": page_start(0)}])
def test_a_secret_that_reaches_a_page(fields):
    core = PRESETS["P-256"]
    products = [
        word for each in kernels_of(core, "affine result") for word in each if word.multiply
    ]
    assert "a page of tables" in outliving(leaks_with(core, {products[0].address: fields}))


def hazards(changes):
    found = (re.fullmatch(r"the kernel word at \d+ (.*)", x) for x in leaks_with(SMALL, changes))
    return {each[1] for each in found if each}


def test_each_kind_of_hazard():
    words = [word for each in kernels_of(SMALL, "affine result") for word in each]
    product = next(word for word in words if word.multiply)
    hurried = {word.address: {"wait": word.wait % 2} for word in words}
    assert "reads a register too soon" in hazards(hurried)
    after = product.address + 1
    assert "starts a product too soon" in hazards(hurried | {after: {"multiply": 1}})
    assert "lacks a product's second factor" in hazards({product.address: {"wait": 0, "last": 1}})
    overtaking = {after: {"write": 1, "multiply": 0, "target": product.target}}
    assert "overtakes an earlier result" in hazards(overtaking)
    (erasure,) = kernels_of(SMALL, "erasure")
    endless = {word.address: {"first": word is erasure[0], "gate": Gate.IF} for word in erasure}
    assert "has too large a sum" in hazards(endless)
    assert "uses the sum of an earlier kernel" in hazards({w.address: {"first": 0} for w in words})
    odd = [word for each in kernels_of(SMALL, "bit by bit") for word in each if word.multiply]
    shifted = (hazards({word.address: {"wait": word.wait + 1}}) for word in odd)
    assert any("may want the write port with another" in each for each in shifted)


def test_a_hazard_that_only_an_abort_meets():
    """The command ends with an export, so no run to its end has a product under way."""

    def define(program):
        field, x = bare_field(program), program.variable("x")
        with program.command(64):
            program.take_size()
            field.p.value = field.load_odd(Slot.P, Outcome.BAD_CURVE)
            field.prepare()
            x.value = (2 * field.one.value) * (3 * field.one.value)
            program.barrier()
            program.store(Slot.RESULT_X, field.leave(x.value))

    core = bare(FULL_LIMBS, define)
    assert not leaks_with(core, {})
    hurried = {each[0].address: {"wait": 0} for each in kernels_of(core, "erasure")}
    assert any("overtakes" in leak for leak in leaks_with(core, hurried))


@pytest.mark.parametrize(
    ("kind", "secret", "control"),
    [
        pytest.param(KernelFetch, lambda u: u.choices.digit[0], lambda u: u.giving, id="giving"),
        pytest.param(
            *(FieldUnit, lambda u: u.exported[0], lambda u: u.exporting),
            id="exporting",
            marks=SWEEP,
        ),
        pytest.param(
            Radix2Unit,
            lambda u: u.result.payload.word[0],
            lambda u: u.operands.ready,
            id="operands__ready",
            marks=SWEEP,
        ),
    ],
)
def test_a_leak_planted_in_a_units_control(kind, secret, control, monkeypatch, request):
    elaborate = kind.elaborate

    def planted(unit, platform):
        m = elaborate(unit, platform)
        with m.If(secret(unit)):
            m.d.comb += control(unit).eq(0)
        return m

    monkeypatch.setattr(kind, "elaborate", planted)
    leaks = find_leaks(Peripheral(SMALL))
    assert any(re.match(rf"a secret reaches \S+\.{request.node.callspec.id},", x) for x in leaks)


def test_a_small_cores_netlist_keeps_its_secrets():
    assert not find_leaks(Peripheral(SMALL))


@SWEEP
@pytest.mark.parametrize("name", ["P-256+wide", "P-256+keys", "Curve25519+keys"])
def test_timing_with_an_option(name):
    assert fpmm_json("audit", "timing", "--core", name)["constant_time"] is True


@SWEEP
@pytest.mark.parametrize("name", ["secp256k1", "Curve25519"])
def test_leakage_and_faults_take_the_cores_own_curve(name, tmp_path):
    options = ("--core", name, "--traces", 40, "--plot", tmp_path / "t.png")
    assert fpmm_json("audit", "leakage", *options, status=1)["point_arithmetic_leaks"]
    counts = fpmm_json("audit", "faults", "--core", name, "--runs", 60, status=1)
    assert counts["wrong"] > 0 < counts["harmless"]


@pytest.mark.parametrize("part", ["leakage", "faults"])
@pytest.mark.parametrize(
    ("name", "curve"), [("P-256", "secp112r1"), ("P-256", "X25519"), ("Curve25519", "P-256")]
)
def test_another_curve_is_refused(part, name, curve):
    run = fpmm("audit", part, "--core", name, "--curve", curve)
    assert_bad_input(run, f"is built for {name} alone")
