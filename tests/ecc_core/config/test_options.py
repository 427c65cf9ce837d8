"""A base with options is a core, or the error says why not."""

from functools import partial

import pytest

import ecc_soc
from ecc_core import PRESETS, Command, Model
from ecc_core.config.presets import BASES, OPTIONS, resolve
from tests.ecc_core.programs.test_sets import JOBS, weierstrass
from tests.support.raw import OnModel

SWEEP = pytest.mark.sweep
IMPOSSIBLE = {
    "rsa+keys": "A key store needs the set weierstrass or curve25519",
    "rsa+curve25519": "need 10 headroom bits, not 2",
    "rsa+kummer": "need 8 headroom bits, not 2",
    "kummer+curve25519": "need 10 headroom bits, not 8",
    "kummer+hardened": "it has no blinding",
    "kummer+keys": "A key store needs the set",
    "kummer+drbg": "needs sizes of 256 bits",
    "hardened+kummer": "it has no blinding",
    "vault+kummer": "it has no blinding",
}
for base, core in PRESETS.items():
    if core.curve is None:
        IMPOSSIBLE[f"{base}+wide"] = "Only a core for one curve"
        continue
    IMPOSSIBLE[f"{base}+hardened"] = "cannot set hardened"
    for name in ("curve25519", "rsa", "kummer"):
        if name not in core.set_names:
            IMPOSSIBLE[f"{base}+{name}"] = f"cannot have the set {name}"


def test_options_add_their_commands_and_keep_the_bases():
    core = resolve("fast+hardened+keys+rsa")
    assert (core.hardened, core.key_slots, core.max_bits, core.curve_limit) == (True, 8, 4096, 521)
    assert core.multiplier is PRESETS["fast"].multiplier
    assert all(map(core.supports, (Command.X25519, Command.RSA_SIGN, Command.SIGN_STORED)))
    assert core == resolve("fast+rsa+keys+hardened")


def test_an_option_that_the_base_has_changes_nothing():
    assert resolve("vault+keys+hardened+curve25519") == PRESETS["vault"]
    assert resolve("rsa+rsa") == PRESETS["rsa"]


@pytest.mark.parametrize(("name", "reason"), IMPOSSIBLE.items())
def test_a_mix_that_cannot_be_built(name, reason):
    with pytest.raises(ValueError, match=rf"The core \S+ cannot be built.*{reason}"):
        Model.of(name)


@pytest.mark.parametrize(
    ("name", "reason"),
    [("fast+", "one of curve25519"), ("fast+RSA", "not 'RSA'"), ("+rsa", "one of default")],
)
def test_an_unknown_name(name, reason):
    with pytest.raises(ValueError, match=reason):
        resolve(name)


MIXES = [f"{base}+{option}" for base in BASES for option in OPTIONS]
QUICK = ("small+rsa", "small+curve25519", "small+hardened")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name in QUICK else SWEEP)
        for name in MIXES
        if name not in IMPOSSIBLE
    ],
)
def test_every_other_mix_computes(name):
    core, only = OnModel(name), resolve(name).curve
    jobs = JOBS | ({"weierstrass": partial(weierstrass, curve=only)} if only else {})
    for each in resolve(name).set_names:
        jobs[each](core)


@SWEEP
@pytest.mark.parametrize(
    "name", ["fast+keys", "default+sha2", "default+rsa", "small+keys", "fast+hardened+keys+rsa"]
)
def test_a_mix_passes_the_self_test(name):
    with ecc_soc.simulate(name) as accelerator:
        results = ecc_soc.self_test(accelerator)
    assert len(results) > 10
    assert [result for result in results if result.error] == []
