"""Users' own sets beside the built-in one, on a core for one curve."""

import random
from contextlib import closing
from dataclasses import replace

import coincurve
import pytest
from cryptography.hazmat.primitives.asymmetric.x448 import X448PrivateKey

import ecc_soc
from ecc_core import PRESETS, Command, Configuration, Outcome, Slot
from ecc_core.microprogram import CompileError, LoadedCurve
from ecc_soc.simulation import open_simulation
from ecc_soc.verify.audit.timing.microcode import follow_secrets
from examples import x448
from examples.schnorr import bip340
from examples.schnorr.program import SCHNORR
from tests.ecc_core.programs.weierstrass import test_loaded_curve as lent
from tests.support.curves import points, reference, toy
from tests.support.one_curve import SWEEP, TOY, quick_for
from tests.support.raw import OnRtl


def with_set(core, mine):
    return replace(core, sets=(*core.sets, mine))


@pytest.mark.parametrize(
    ("curve", "make"),
    [
        (TOY, quick_for),
        *(
            pytest.param(curve, lambda curve: Configuration(curve=curve), marks=SWEEP)
            for curve in (TOY, toy(257, 251), toy(509, 131, 4))
        ),
    ],
    ids=lambda value: getattr(value, "p", ""),
)
def test_the_loaded_curve(curve, make):
    configuration, n, answer = with_set(make(curve), lent.MINE), curve.n, lent.answer
    assert not follow_secrets(configuration.machine, configuration.microcode).leaks
    with closing(open_simulation(configuration)) as simulation:
        core = OnRtl(simulation)
        assert answer(core, lent.GENERATOR) is Outcome.NO_CURVE
        assert core.load(curve) is Outcome.SUCCESS
        even = {x: (x, y) for x, y in points(curve.p, curve.a, curve.b) if y and y % 2 == 0}
        for x in range(curve.p + 2):
            assert answer(core, lent.LIFT, x=x) == even.get(x, Outcome.BAD_POINT)
        for table in range(1 + configuration.supports(Command.BUILD_TABLE)):
            assert not table or core.run(Command.BUILD_TABLE) is Outcome.SUCCESS
            assert answer(core, lent.GENERATOR) == curve.generator
            for k in (1, 2, 77, n - 1):
                point = reference(curve, k)
                assert answer(core, lent.TIMES_G, key=k) == point
                assert answer(core, lent.TIMES_P, point, key=9) == reference(curve, 9, point)
                assert answer(core, lent.DIVIDE, x=6, key=k) == (k * pow(7, -1, n) % n, n)
                for r, s in [(0, 0), (0, 5), (5, 0), (5 * k % n, 5), (-5 * k % n, 5), (2, 3)]:
                    wanted = reference(curve, (r + s * k) % n) or Outcome.BAD_OPERAND
                    assert answer(core, lent.SUM, point, r=r, s=s) == wanted
        core.run(lent.RESIZE)
        assert answer(core, lent.GENERATOR) is Outcome.NO_CURVE


@SWEEP
def test_the_example_of_schnorr_signatures():
    key, message = random.Random(0).randbytes(32), bytes(32)
    with ecc_soc.simulate(with_set(PRESETS["secp256k1"], SCHNORR)) as accelerator:
        theirs = coincurve.PrivateKey(key)
        public, signature = bip340.public_key(accelerator, key), theirs.sign_schnorr(message)
        assert public == theirs.public_key_xonly.format()
        assert theirs.public_key_xonly.verify(bip340.sign(accelerator, key, message), message)
        assert bip340.verify(accelerator, public, message, signature)
        assert not bip340.verify(accelerator, public, bytes(range(32)), signature)


@SWEEP
def test_the_example_of_x448_with_a_field_of_its_own():
    ours, theirs = (X448PrivateKey.from_private_bytes(bytes([n]) * 56) for n in (3, 200))
    with ecc_soc.simulate(with_set(quick_for("P-521"), x448.define)) as accelerator:
        given = ours.private_bytes_raw(), theirs.public_key().public_bytes_raw()
        assert x448.x448(accelerator, *given) == ours.exchange(theirs.public_key())


MIXTURES = {
    "a sum": lambda program, field, x, element: field.leave(element + x),
    "a product": lambda program, field, x, element: field.leave(element * x),
    "a choice": lambda program, field, x, element: field.leave(
        program.select(program.is_odd(x), element, x)
    ),
    "a comparison": lambda program, field, x, element: program.select(
        program.compare(element, element * element).less, x, x
    ),
    "a bit": lambda program, field, x, element: program.select(program.is_odd(element), x, x),
    "a result": lambda program, field, x, element: program.trusted(element),
    "leaving twice": lambda program, field, x, element: field.leave(x),
    "entering twice": lambda program, field, x, element: field.leave(field.enter(element)),
}


@pytest.mark.parametrize("mixture", MIXTURES)
def test_an_integer_and_a_field_element_must_not_meet(mixture):
    def define(program):
        curve = LoadedCurve(program)
        with program.command(64):
            curve.begin()
            x, _ = program.load(Slot.X, public=True)
            result = MIXTURES[mixture](program, curve.field, x, curve.field.enter(x))
            program.store(Slot.RESULT_X, result)

    with pytest.raises(CompileError, match=r"convert with field\.enter") as raised:
        _ = with_set(quick_for(TOY), define).microcode
    assert "test_users_sets.py" in str(raised.value)
