"""Which cores for one curve can be built, and that each loads its own curve alone."""

from contextlib import closing
from dataclasses import replace

import pytest

from ecc_core import PRESETS, Command, Configuration, Outcome, Slot, curves
from ecc_core.config.presets import resolve
from ecc_soc.simulation import open_simulation
from tests.support.curve25519 import PARAMETERS
from tests.support.curves import reference, toy
from tests.support.one_curve import FULL_LIMBS, SWEEP, presets, quick_for
from tests.support.raw import CURVE_SLOTS, OnModel, OnRtl


@pytest.mark.parametrize("name", presets("P-256", "Curve25519"))
def test_each_wrong_operand_and_size_is_another_curve(name):
    curve = PRESETS[name].curve
    load, use = Command.LOAD_25519, Command.X25519
    own = PARAMETERS
    if isinstance(curve, curves.Curve):
        load, use = Command.LOAD_CURVE, Command.MULTIPLY
        own = {slot: getattr(curve, slot.name.lower()) for slot in CURVE_SLOTS}
    bits = (0, 1, 31, 32, curve.bits - 1)
    wrong = [(curve.bits, own | {slot: own[slot] ^ 1 << bit}) for slot in own for bit in bits]
    sizes = (0, 7, 8, *range(32, curve.bits, 32), curve.bits - 1, curve.bits + 1, 2**32 - 1)
    wrong += [(size, own) for size in sizes]
    with closing(open_simulation(name)) as simulation:
        core = OnRtl(simulation)
        for size, numbers in wrong:
            core.size = curve.bits
            assert core.run(load, own) is Outcome.SUCCESS
            core.size = size
            assert core.run(load, numbers) is Outcome.OTHER_CURVE, (size, numbers)
            assert core.run(use) is Outcome.NO_CURVE
        core.size = curve.bits
        assert core.run(load, own) is Outcome.SUCCESS
        point = {Slot.X: curve.gx, Slot.Y: curve.gy} if use is Command.MULTIPLY else {Slot.X: 9}
        assert core.run(use, {Slot.KEY: 2**254, **point}) is Outcome.SUCCESS


def test_bits_above_the_size_make_another_curve():
    core = OnModel(quick_for(FULL_LIMBS))
    for name in ("p", "a", "b", "n", "gx", "gy"):
        given = {name: getattr(FULL_LIMBS, name) + (1 << FULL_LIMBS.bits)}
        assert core.load(FULL_LIMBS, **given) is Outcome.OTHER_CURVE
    assert core.load(FULL_LIMBS) is Outcome.SUCCESS


OTHERS = ["P-192", "P-224", "P-521", "SM2", "secp160r1", "secp224k1"]


@SWEEP
@pytest.mark.parametrize(
    ("name", "rows"),
    [(name, 1) for name in OTHERS]
    + [("P-256", 3), ("P-256", 4), ("P-224", 3), ("P-192", 4), ("SM2", 2), ("secp256k1", 4)],
)
def test_other_curves_and_rows(name, rows):
    curve = curves.by_name(name)
    with closing(open_simulation(Configuration(curve=name, rows=rows))) as simulation:
        core, key = OnRtl(simulation), curve.n // 3
        assert core.load(curve) is Outcome.SUCCESS
        point = core.product(key, curve.generator)
        assert point == reference(curve, key)
        assert core.run(Command.BUILD_TABLE) is Outcome.SUCCESS
        outcome, (r, s) = core.sign(key, curve.n - 2, 5)
        assert (outcome, r) == (Outcome.SUCCESS, reference(curve, 2)[0] % curve.n)
        assert -2 * s % curve.n == (5 + r * key) % curve.n
        assert core.verify(point, 5, r, s) is Outcome.SUCCESS
        assert core.verify(point, 6, r, s) is Outcome.BAD_SIGNATURE


def test_a_name_and_a_curve_give_the_same_core():
    assert Configuration(curve="P-256") == Configuration(curve=curves.P256) == PRESETS["P-256"]
    assert Configuration(curve="ed25519") == PRESETS["Curve25519"]
    assert resolve("P-256+wide").rows > 1
    for name in ("P-192", "P-224", "P-521", "SM2"):
        core = Configuration(curve=name)
        assert (core.max_bits, core.set_names) == (curves.by_name(name).bits, ("weierstrass",))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"curve": "brainpoolP256r1"}, ValueError, "not sparse enough.*such as fast"),
        ({"curve": toy(283, 293)}, ValueError, "not sparse enough"),
        ({"curve": "P-257"}, ValueError, "P-257"),
        ({"curve": 256}, TypeError, "Curve must be"),
        ({"rows": 0}, ValueError, "Rows must be"),
        ({"rows": 5}, ValueError, "Rows must be"),
        ({"rows": "2"}, (TypeError, ValueError), "Rows must be"),
        ({"max_bits": 384}, ValueError, "cannot set max_bits"),
        ({"multipliers": 1}, ValueError, "cannot set multipliers"),
        ({"inverter": "divsteps"}, ValueError, "cannot set inverter"),
        ({"compact": True}, ValueError, "cannot set compact"),
        ({"sets": ("curve25519",)}, ValueError, "must have the set weierstrass"),
        ({"curve": None, "rows": 2}, ValueError, "Only a core for one curve"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_configuration_is_refused_with_the_reason(options, error, message):
    with pytest.raises(error, match=message):
        replace(Configuration(), **{"curve": "P-256", **options})


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("P-256+hardened", "cannot set hardened"),
        ("P-256+rsa", "cannot have the set rsa"),
        ("P-256+curve25519", "cannot have the set curve25519"),
        ("Curve25519+kummer", "cannot have the set kummer"),
        ("fast+wide", "Only a core for one curve"),
    ],
)
def test_an_option_is_refused_with_the_reason(name, message):
    with pytest.raises(ValueError, match=message):
        resolve(name)
