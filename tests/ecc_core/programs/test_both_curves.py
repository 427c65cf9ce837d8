"""A Weierstrass curve and Curve25519, loaded together on a core with large tables."""

from contextlib import closing
from dataclasses import replace

import pytest
from ecdsa.eddsa import generator_ed25519 as base

from ecc_core import PRESETS, Command, Outcome, Slot, curves
from ecc_core.config.presets import resolve
from ecc_core.microprogram import CommandSet, LoadedCurve
from ecc_soc.simulation import open_simulation
from ecc_soc.verify.audit.timing.microcode import follow_secrets
from tests.support.curve25519 import ORDER, load, number, wide
from tests.support.curves import reference
from tests.support.raw import OnModel, OnRtl

FAST, SMALL, LARGE = PRESETS["fast"], curves.by_name("secp128r1"), curves.P384
OK, NONCE = Outcome.SUCCESS, ORDER // 3
KEEP, RECALL = 64, 65


@pytest.fixture(params=["model", "rtl"])
def core(request):
    if request.param == "model":
        yield OnModel(FAST)
        return
    with closing(open_simulation(FAST)) as simulation:
        yield OnRtl(simulation)


def cost(core):
    return core.cost if isinstance(core.cost, int) else len(core.cost)


def weierstrass(core, curve):
    """The outcome of a public key, which must be right if there is one."""
    core.size = curve.bits
    outcome, point = core.results(Command.PUBLIC_KEY, {Slot.KEY: curve.n // 3})
    assert point == (reference(curve, curve.n // 3) if outcome is OK else (0, 0))
    return outcome


def edwards(core):
    core.size = 256
    nonce = wide(Slot.NONCE, Slot.NONCE_HIGH, NONCE)
    outcome, (point, _) = core.results(Command.ED25519_POINT, nonce)
    assert point == (number((base * NONCE).to_bytes()) if outcome is OK else 0)
    return outcome


@pytest.mark.parametrize("curve", [SMALL, LARGE], ids=lambda curve: curve.name)
def test_each_keeps_its_size_and_its_table(core, curve):
    assert (core.load(curve), core.run(Command.BUILD_TABLE), weierstrass(core, curve)) == (OK,) * 3
    alone = [cost(core)]
    assert (load(core), core.run(Command.ED25519_TABLE), edwards(core)) == (OK,) * 3
    alone.append(cost(core))
    for _ in range(2):
        assert weierstrass(core, curve) is OK
        assert 0 < cost(core) - alone[0] < curve.bits + 100
        assert edwards(core) is OK
        assert 0 < cost(core) - alone[1] < 256 + 100


def test_a_load_replaces_only_its_own_kind_even_if_it_fails(core):
    assert (load(core), weierstrass(core, SMALL), edwards(core)) == (OK, Outcome.NO_CURVE, OK)
    assert (core.load(LARGE), core.load(SMALL), edwards(core)) == (OK,) * 3
    for bad in ({"size": 0}, {"gx": 5}):
        assert core.load(SMALL, **bad) is not OK
        assert (weierstrass(core, SMALL), edwards(core)) == (Outcome.NO_CURVE, OK)
    assert core.load(SMALL) is OK
    for bad in ({"size": 0}, {"size": 300}, {"GX": 5}):
        assert load(core, **bad) is not OK
        assert (edwards(core), weierstrass(core, SMALL)) == (Outcome.NO_CURVE, OK)


@pytest.mark.parametrize("core", ["rtl"], indirect=True)
def test_an_abort_at_any_step_of_a_change_unloads_both(core):
    for delay in (0, 8, 16, 24, 32, 40, 48, 100):
        assert (core.load(SMALL), load(core)) == (OK, OK)
        core.start(Command.PUBLIC_KEY, {Slot.KEY: 5})
        core.bus.idle(delay)
        core.device.abort()
        assert (weierstrass(core, SMALL), edwards(core)) == (Outcome.NO_CURVE,) * 2
    assert (core.load(SMALL), load(core), weierstrass(core, SMALL), edwards(core)) == (OK,) * 4


def test_a_modulus_and_the_curves_unload_each_other():
    configuration = resolve("fast+rsa")
    core = OnModel(configuration)
    assert not follow_secrets(configuration.machine, configuration.microcode).leaks
    for loads in ((lambda: core.load(SMALL), lambda: load(core))[::step] for step in (1, -1)):
        core.size = 1024
        assert core.run(Command.LOAD_MODULUS, {Slot.N: 2**1024 - 1}) is OK
        assert (weierstrass(core, SMALL), edwards(core)) == (Outcome.NO_CURVE,) * 2
        assert [each() for each in loads] == [OK, OK]
        assert core.run(Command.MODEXP, {Slot.X: 2, Slot.KEY: 3}) is Outcome.NO_CURVE
        assert (weierstrass(core, SMALL), edwards(core)) == (OK, OK)


def define_mine(program):
    curve, is_kept = LoadedCurve(program), program.flag()
    kept = program.variable("kept", bound=1, kept=True)
    with program.command(KEEP):
        key, _ = program.load(Slot.X, public=True)  # at the curve's size, though before `begin`
        kept.value = key
        curve.begin()
        program.set(is_kept)
    with program.command(RECALL):
        curve.begin()
        program.require(is_kept, Outcome.OUT_OF_ORDER)
        x, _ = curve.times_generator(kept.value)
        program.store(Slot.RESULT_X, x)


def test_to_a_users_set_a_change_is_as_a_load():
    mine = CommandSet(name="mine", define=define_mine, wide=False)
    core, key = OnModel(replace(FAST, sets=(*FAST.set_names, mine))), LARGE.n // 3
    assert (core.load(LARGE), load(core), core.run(KEEP, {Slot.X: key})) == (OK,) * 3
    assert core.results(RECALL, {}) == (OK, (reference(LARGE, key)[0], 0))
    assert (edwards(core), core.run(RECALL)) == (OK, Outcome.OUT_OF_ORDER)


def test_a_key_store_has_one_curve_at_a_time():
    core = OnModel("fast+keys")
    assert (core.load(SMALL), load(core), weierstrass(core, SMALL)) == (OK, OK, Outcome.NO_CURVE)
