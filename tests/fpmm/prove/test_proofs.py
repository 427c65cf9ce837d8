"""The multipliers and the vendors' cells that are proved, and what a proof reports."""

from itertools import product

import pytest
from amaranth import Cat, ClockDomain, Instance, Module, Mux, Signal
from amaranth.lib import memory

from ecc_core import PRESETS
from fpmm import FPMM, Multiplier, Systolic, Timing, cells
from fpmm.multipliers import catalog
from fpmm.multipliers.inverse import NegatedInverse
from fpmm.prove import prove_multiplier
from tests.support.cell_proofs import unequal_modes

sweep = pytest.mark.sweep


def assert_proved(unit, schedules=None):
    proof = prove_multiplier(unit, schedules=schedules)
    assert (proof.proved, proof.failure) == (True, None)
    assert proof.sizes == tuple(range(unit.min_words, unit.max_words + 1))
    assert proof.schedules == (schedules or proof.schedules)
    assert proof.excess == pytest.approx(unit.excess(unit.max_words), abs=1e-9)
    assert proof.excess <= unit.excess(unit.max_words)
    return proof


@pytest.mark.parametrize("bits", [256, pytest.param(521, marks=sweep)])
@pytest.mark.parametrize("name", ["fpmm", "fpmm-17x24", "systolic", "folding", "pe-chain"])
def test_at_full_width_with_no_assumption(name, bits):
    schedules = "fixed" if name == "folding" else "bursts"
    assert assert_proved(catalog.make(name, bits=bits), schedules).assumptions == ()


@sweep
@pytest.mark.parametrize("words", range(3, 62))
def test_the_fpmm_at_every_width_up_to_2048_bits(words):
    assert_proved(FPMM(bits=34 * words - 2), "fixed")


@sweep
@pytest.mark.parametrize("name", ["default", "fast", "rectangular", "small"])
def test_the_presets_multipliers_at_every_size(name):
    assert_proved(PRESETS[name].make_multiplier(cells.Portable), "fixed")


@pytest.mark.parametrize(
    "options",
    [
        {"bits": 130, "min_bits": 2, "slots": 1, "backpressure": False},
        pytest.param({"bits": 100, "slots": 1, "contexts": 2}, marks=sweep),
        *(pytest.param({"bits": 200, "word_bits": w}, marks=sweep) for w in (17, 51, 68)),
    ],
    ids=str,
)
def test_the_fpmms_options(options):
    assert_proved(FPMM(**options), "fixed")


@pytest.mark.parametrize(
    "name", ["systolic", *(pytest.param(name, marks=sweep) for name in ("fpmm-17x24", "fpmm"))]
)
def test_all_schedules(name):
    options = {"slots": 1, "backpressure": False} if name == "fpmm" else {}
    assert_proved(catalog.make(name, bits=256, **options), "all")


@sweep
def test_a_fixed_modulus():
    assert_proved(catalog.make("mersenne-montgomery", bits=127), "all")


@sweep
@pytest.mark.parametrize("name", ["iddmm", "mersenne-serial", "mersenne-dsp"])
def test_a_right_design_that_is_beyond_the_method_has_no_failing_input(name):
    proof = prove_multiplier(catalog.make(name, bits=61))
    assert (proof.proved, proof.failure.failing_input) == (False, None)


@sweep
@pytest.mark.parametrize(
    ("name", "family"),
    [
        *product(["fpmm", "fpmm-17x24", "folding"], ["ecp5", "xc7", "nexus"]),
        *product(["fpmm", "fpmm-17x24"], ["ice40"]),
    ],
)
def test_on_the_vendors_cells(name, family):
    assert_proved(catalog.make(name, bits=256, family=cells.FAMILIES[family]), "fixed")


def test_a_vendors_cells_are_an_assumption():
    unit = catalog.make("fpmm", bits=100, family=cells.XC7)
    assert assert_proved(unit, "fixed").assumptions == ("DSP48E1 behaves as its model does",)


@pytest.mark.parametrize(
    "widths", [[48], pytest.param(range(1, 48), marks=sweep)], ids=["48", "narrower"]
)
@pytest.mark.parametrize("cell", [cells.DSP48E1, cells.MULT18X18D, cells.SB_MAC16])
def test_a_vendors_cell_equals_the_portable_one(cell, widths):
    assert unequal_modes(cell, widths) == []


class OneWord(Multiplier):
    """A user's design, which makes a whole product in one cycle."""

    def __init__(self, spoil=lambda m, word: word):
        self._spoil = spoil
        super().__init__(bits=62, word_bits=64, min_words=1, max_words=1, capacity=1)

    def timing(self, words):
        return Timing(latency=2, interval=2, port_latency=2)

    def elaborate(self, platform):
        m, p, loaded = Module(), Signal(64), Signal()
        m.submodules.inverse = inverse = NegatedInverse(width=64)
        modulus, operands, out = self.modulus, self.operands, self.product
        takes, free = operands.valid & operands.ready, ~out.valid & ~inverse.busy
        m.d.comb += [
            modulus.ready.eq(free),
            operands.ready.eq(free & loaded & ~modulus.valid),
            inverse.start.eq(modulus.valid & free),
            inverse.p.eq(modulus.payload.word),
        ]
        with m.If(inverse.start):
            m.d.sync += [p.eq(modulus.payload.word), loaded.eq(1)]
        whole = operands.payload.a * operands.payload.b
        word = (whole + (whole[:64] * inverse.result)[:64] * p)[64:128]
        m.d.sync += out.valid.eq(Mux(out.valid, ~out.ready, takes))
        with m.If(takes):
            m.d.sync += out.payload.eq(Cat(self._spoil(m, word), 1, 1))
        return m


def test_a_users_own_multiplier():
    assert_proved(OneWord(), "all")


def through_a_primitive(m, word):
    m.submodules += Instance("BUFFER", i_I=word, o_O=(out := Signal(64)))
    return out


def through_another_clock(m, word):
    m.domains.other = ClockDomain(clk_edge="neg")
    m.d.other += (out := Signal(64)).eq(word)
    return out


def through_a_table(m, word):
    m.submodules.table = table = memory.Memory(shape=1, depth=4, init=[0, 0, 0, 1])
    port = table.read_port(domain="comb")
    m.d.comb += port.addr.eq(word)
    return word ^ port.data


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (through_a_primitive, "no model"),
        (through_another_clock, "clock"),
        (through_a_table, "Data reaches an address"),
    ],
)
def test_what_is_not_understood_is_not_proved(spoil, reason):
    proof = prove_multiplier(OneWord(spoil))
    assert not proof.proved
    assert reason in proof.failure.reason


@pytest.mark.parametrize(
    ("method", "claim", "reason"),
    [
        ("product_bound", lambda self, p: p, "exceed"),
        ("operand_bound", lambda self, p: 3 * p, "exceed"),
        ("modulus_bits", lambda self, words: 63, "exceed"),
        ("product_bound", lambda self, p: p if p == 12345 else 2 * p, "not linear"),
        ("radix", lambda self, words: 1 << 65, "not made"),
    ],
)
def test_a_false_claim_is_not_proved(method, claim, reason, monkeypatch):
    monkeypatch.setattr("fpmm.prove.witness._CYCLES", 500)
    proof = prove_multiplier(type("Boastful", (OneWord,), {method: claim})())
    assert not proof.proved
    assert reason in proof.failure.reason


def test_schedules_that_are_too_many_are_not_claimed(monkeypatch):
    monkeypatch.setattr("fpmm.prove.multiplier._QUICK_CYCLES", 10)
    monkeypatch.setattr("fpmm.prove.multiplier._MOST_CYCLES", 10)
    assert prove_multiplier(OneWord()).schedules == "fixed"
    proof = prove_multiplier(OneWord(), schedules="all")
    assert (proof.proved, proof.schedules) == (False, None)


def test_bad_arguments():
    with pytest.raises(TypeError, match="must be a Multiplier"):
        prove_multiplier(Systolic)
    with pytest.raises(ValueError, match="Schedules must be one of"):
        prove_multiplier(OneWord(), schedules="some")
