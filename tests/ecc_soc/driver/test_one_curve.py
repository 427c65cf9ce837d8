"""The drivers, the self-test and the command, on cores that are built for one curve."""

import pytest

import ecc_soc
from ecc_core import PRESETS, Command, Configuration, Outcome, curves
from ecc_soc import RefusedError
from ecc_soc.riscv import BootKey
from ecc_soc.simulation import open_simulation
from ecc_soc.verify.known_answers.netlist import check_answers
from tests.support.c_driver import CDriver, Output, build_harness, needs_cc, own_curve
from tests.support.curves import reference

P256, K1, SWEEP = curves.P256, curves.SECP256K1, pytest.mark.sweep
OK, OTHER = Outcome.SUCCESS, Outcome.OTHER_CURVE
TWICE_G = reference(P256, 2)
CUSTOM = curves.Curve(p=P256.p, a=P256.a, b=P256.b, n=P256.n, h=1, gx=TWICE_G[0], gy=TWICE_G[1])


def test_python_names_both_curves_and_keeps_the_table():
    with ecc_soc.simulate("P-256") as core:
        assert (core.only_curve, "one_curve" in core.features) == (P256, True)
        assert [core.takes(curve) for curve in (P256, K1, CUSTOM)] == [True, False, False]
        core.build_table(P256)
        core.public_key(P256, 5)
        cycles = core.cycles
        refused = {
            "secp256k1: choose the preset .*secp256k1": lambda: core.multiply(K1, 5),
            "P-384: choose the preset .*fast.*P-384": lambda: core.load_curve(curves.P384),
            "custom curve: choose the preset default": lambda: core.build_table(CUSTOM),
            "Curve25519: choose the preset .*Curve25519": lambda: core.x25519(bytes(32)),
        }
        for words, call in refused.items():
            with pytest.raises(RefusedError, match=f"for P-256 alone, not for {words}") as refusal:
                call()
            assert refusal.value.outcome is OTHER
        assert (core.public_key(P256, 7), core.cycles) == (reference(P256, 7), cycles)
        numbers = {name: getattr(K1, name) for name in Command.LOAD_CURVE.definition.inputs}
        with pytest.raises(RefusedError, match="for P-256 alone: load its own"):
            core.run(Command.LOAD_CURVE, 256, **numbers)


@needs_cc
def test_c_refuses_another_curve_and_keeps_its_own(tmp_path):
    c = CDriver(build_harness(tmp_path), open_simulation("P-256"))
    assert (c.init_bus(), c.load_curve(b"p256"), c.takes_curve(b"p256")) == (OK, OK, 1)
    for other in (b"secp256k1", b"p521", own_curve(CUSTOM), own_curve(P256, bits=264)):
        assert (c.takes_curve(other), c.load_curve(other), c.load_25519()) == (0, OTHER, OTHER)
    status, x = c.public_key((2).to_bytes(32), Output(32), None)
    assert (status, int.from_bytes(x)) == (OK, TWICE_G[0])
    assert c.commands == [Command.LOAD_CURVE, Command.PUBLIC_KEY]
    c.close()


@pytest.mark.parametrize(
    "name",
    [
        "P-256",
        "Curve25519+sha2",
        *(
            pytest.param(name, marks=SWEEP)
            for name in ("secp256k1", "P-384+keys", "P-256+wide", "Curve25519+keys")
        ),
    ],
)
def test_the_self_test_and_the_known_answers(name):
    with ecc_soc.simulate(name) as core:
        results = ecc_soc.self_test(core)
    assert len(results) >= 7
    assert [result for result in results if result.error] == []
    configuration = ecc_soc.simulation.resolve(name)
    assert "the refusal of another curve" in check_answers(open_simulation(name), configuration)


@SWEEP
def test_a_custom_curve_must_be_given_to_the_self_test():
    with ecc_soc.simulate(Configuration(curve=CUSTOM)) as core:
        assert (core.only_curve, core.takes(CUSTOM), core.takes(P256)) == (None, True, False)
        with pytest.raises(ValueError, match="give that curve too"):
            ecc_soc.self_test(core)
        with pytest.raises(RefusedError, match="one custom curve alone, not for P-256"):
            ecc_soc.self_test(core, curve=P256)
        assert [result.error for result in ecc_soc.self_test(core, curve=CUSTOM)] == [None] * 3


def test_a_boot_key_must_be_on_the_cores_curve():
    ecdsa, eddsa = BootKey.ecdsa(P256, TWICE_G), BootKey.ed25519(bytes(32))
    ecdsa.check_core("P-256"), eddsa.check_core(PRESETS["Curve25519"])
    for key, core in ((ecdsa, "secp256k1"), (ecdsa, "Curve25519"), (eddsa, "P-256")):
        with pytest.raises(ValueError, match=f"built for {core} alone, not for {key.curve.name}"):
            key.check_core(core)
