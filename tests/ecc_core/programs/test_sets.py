"""Command sets share a core in any combination, or the error says why not."""

from itertools import combinations

import pytest

from ecc_core import PRESETS, Command, Configuration, Model, Outcome, Slot, curves
from ecc_core.microprogram import CommandSet, CompileError, Definition
from tests.ecc_core.programs.curve25519 import test_25519
from tests.ecc_core.programs.kummer import test_kummer
from tests.ecc_core.programs.rsa import test_rsa
from tests.support.curves import reference
from tests.support.raw import OnModel
from tests.support.sets import doubling

CURVE = curves.by_name("secp112r1")
SMALL = {"max_bits": 300, "curve_bits": 256, "multipliers": 1, "fast_ecdsa": False}


def weierstrass(core, curve=CURVE):
    assert core.load(curve) is Outcome.SUCCESS
    assert core.product(99, curve.generator) == reference(curve, 99)


def curve25519(core):
    assert test_25519.load(core) is Outcome.SUCCESS
    assert core.run(Command.ED25519_POINT, {Slot.NONCE: 1, Slot.NONCE_HIGH: 0}) is Outcome.SUCCESS
    assert core.read(Slot.RESULT_X) % 2**256 == test_25519.base.y()


def rsa(core):
    test_rsa.check_powers(core, 5**99, 7**99, 3**189)


def kummer(core):
    assert test_kummer.load(core) is Outcome.SUCCESS
    product = test_kummer.multiply(core, test_kummer.ORDER + 1, test_kummer.GENERATOR)
    assert product == (Outcome.SUCCESS, test_kummer.GENERATOR)


JOBS = {job.__name__: job for job in (weierstrass, curve25519, rsa, kummer)}
NEEDS_A_LOAD = (Command.MULTIPLY, Command.X25519, Command.MODEXP, Command.KUMMER_MULTIPLY)
QUICK = {("curve25519",), ("rsa", "kummer"), tuple(JOBS)}


@pytest.mark.parametrize(
    "names",
    [
        pytest.param(names, id="+".join(names), marks=() if names in QUICK else pytest.mark.sweep)
        for count in range(1, len(JOBS) + 1)
        for names in combinations(JOBS, count)
    ],
)
def test_sets_take_turns(names):
    sizes = SMALL if "rsa" in names else SMALL | {"max_bits": 256}
    core = OnModel(Configuration(sets=names, **sizes))
    for name in (*names, names[0]):
        JOBS[name](core)
        for other, command in zip(JOBS, NEEDS_A_LOAD, strict=True):
            if other != name:
                refusal = Outcome.NO_CURVE if other in names else Outcome.UNKNOWN_COMMAND
                assert core.run(command) is refusal


def test_full_has_every_command_of_default_and_of_rsa():
    full, default, rsa = (set(PRESETS[n].microcode.commands) for n in ("full", "default", "rsa"))
    assert full == default | rsa


@pytest.mark.parametrize("name", ["default", "small", "hardened", "kummer", "full"])
def test_supports_agrees_with_the_microcode(name):
    core = PRESETS[name]
    assert set(filter(core.supports, Command)) == set(core.microcode.commands) & set(Command)


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"sets": ["curve25519"], "max_bits": 192}, "curve25519: it needs sizes of 256 bits"),
        ({"sets": ["weierstrass", "kummer"], "hardened": True}, "it has no blinding"),
        ({"sets": ["rsa", "weierstrass"], "headroom_bits": 2}, "need 10 headroom bits, not 2"),
        ({"sets": ["weierstrass"], "max_bits": 2048}, "Maximum bits must be .* 1024"),
        ({"sets": ["rsa", "rsa"]}, "named once"),
        ({"sets": ["edwards"]}, "must be one of weierstrass"),
        ({"sets": []}, "must have a command set"),
    ],
)
def test_a_set_that_cannot_be_built(parameters, reason):
    with pytest.raises(ValueError, match=reason):
        Configuration(**parameters)


def beside(name, own):
    return Configuration(sets=(name, own), max_bits=128, multipliers=1)


def test_a_clash_of_codes_names_both_sets():
    with pytest.raises(CompileError, match=r"Command 14 must be defined only once.*rsa and twice"):
        Model.of(beside("rsa", doubling(Command.MODEXP.value)))


def test_a_result_in_another_sets_secret_slot():
    with pytest.raises(CompileError, match=r"Slot Y .* takes a secret there"):
        Model.of(beside("rsa", doubling(24, Slot.A, Slot.Y)))


def test_code_must_agree_with_its_record():
    record = Definition(24, inputs={"x": Slot.Y}, outputs={"y": Slot.RESULT_X})
    untrue = CommandSet(name="untrue", define=doubling(24).define, commands=(record,))
    with pytest.raises(CompileError, match="its inputs are X, not Y"):
        Model.of(Configuration(sets=(untrue,), max_bits=64))
