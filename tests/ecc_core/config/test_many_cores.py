"""The option xN, and lists of cores."""

from dataclasses import replace

import pytest

from ecc_core import PRESETS, Command, Configuration
from ecc_core.config.outline import outline
from ecc_core.config.presets import resolve


def test_a_name_or_a_list_gives_each_core():
    assert resolve("fast+x4").each_core == (PRESETS["fast"],) * 4
    assert resolve("P-256+x2+sha2") == resolve("P-256+sha2+x2")
    mixed = resolve(["P-256+x4", "Curve25519+sha2+x2"])
    assert [core.curve.name for core in mixed.each_core] == ["P-256"] * 4 + ["Curve25519"] * 2
    assert (mixed.has_sha2, mixed.supports(Command.X25519), mixed.supports(Command.MODEXP)) == (
        1,
        1,
        0,
    )
    assert (
        resolve("fast").has_queue,
        resolve("fast+x1").has_queue,
        resolve(["fast"]).has_queue,
    ) == (0, 1, 1)


def test_only_a_crowd_of_cores_for_one_curve_is_dense():
    names = "P-256+x4", "P-256+x5", "P-256+wide+x3", "fast+x5"
    assert [resolve(name).dense for name in names] == [False, True, True, False]


@pytest.mark.parametrize(
    ("core", "reason"),
    [
        ("vault+x2", "a key store"),
        ("fast+x2+keys", "a key store"),
        (["fast", "P-256+keys"], "a key store"),
        ("default+drbg+x2", "a random generator"),
        ("hardened+x2", "hardened cores"),
        ("rsa+x2", "a core that has curves"),
        ("fast+x0", "Cores must be"),
        ("fast+x33", "Cores must be"),
        (["fast+x32", "P-256"], "at most 32 cores"),
        ("fast+x2+x3", "one number of cores"),
        ("fast+x", "xN with a number for N"),
        ([], "Core must be one of"),
    ],
)
def test_what_cannot_be_built_says_why(core, reason):
    with pytest.raises(ValueError, match=reason):
        resolve(core)


def test_other_cores_need_a_queue():
    with pytest.raises(ValueError, match="only behind a queue"):
        replace(PRESETS["fast"], beside=(PRESETS["default"],))


def test_a_core_without_curves_may_stand_beside_others():
    small = Configuration(max_bits=64, multipliers=1, fast_ecdsa=False)
    rsa = Configuration(max_bits=128, multipliers=1, sets=("rsa",))
    for cores in ([small, rsa], [rsa, small]):
        whole = outline(resolve(cores))
        assert (whole.max_bits, whole.uses_entropy) == (128, True)
        assert whole.secret_slots == rsa.microcode.secret_slots
