"""The preset `fast`: the folding multiplier, the inverter and the large tables, in one core."""

import random
from contextlib import closing
from dataclasses import replace
from itertools import product

import pytest

from ecc_core import PRESETS, Command, Configuration, Outcome, curves
from ecc_soc.simulation import open_simulation
from tests.ecc_core.programs.curve25519 import test_25519
from tests.ecc_core.programs.rsa import test_rsa
from tests.ecc_core.programs.weierstrass import test_ecdsa
from tests.ecc_core.programs.weierstrass.test_scalar_multiplication import check
from tests.support.curves import TOYS, is_signature, of_width, reference, signature, toy
from tests.support.raw import OnModel, OnRtl

FAST = PRESETS["fast"]
WITH_RSA = replace(FAST, sets=("rsa",), max_bits=4096, large_tables=False)
SWEEP = pytest.mark.sweep


@pytest.fixture
def rtl():
    with closing(open_simulation(FAST)) as simulation:
        yield OnRtl(simulation)


@pytest.mark.parametrize("name", ["P-256", "brainpoolP256r1"])
def test_cycles_are_the_same_for_any_curve_and_scalar(rtl, name):
    curve = curves.by_name(name)
    rtl.load(curve)
    assert rtl.cost <= 7000
    check(rtl, curve, [1, 2**255, 2**255 - 1, curve.n - 1], reference(curve, 7))
    assert rtl.cost == 87_260


@pytest.mark.parametrize(
    "parameters", [TOYS[0], *(pytest.param(each, marks=SWEEP) for each in TOYS[1:])], ids=str
)
def test_every_scalar_of_a_toy_curve(rtl, parameters):
    curve = toy(*parameters)
    check(rtl, curve, range(1, curve.n))


def test_every_nonce_of_a_toy_curve():
    core, curve, rng = OnModel(FAST), toy(*TOYS[3]), random.Random(1)
    core.load(curve)
    for nonce in range(1, curve.n):
        key, digest = rng.randrange(1, curve.n), rng.getrandbits(8)
        r, s = signature(curve, key, nonce, digest)
        assert core.sign(key, nonce, digest)[1] == ((r, s) if r and s else (0, 0))
        for claim in ((r, s), (nonce, s)):
            verdict = core.verify(reference(curve, key), digest, *claim)
            assert (verdict is Outcome.SUCCESS) == is_signature(curve, key, digest, *claim)


def test_both_sides_of_every_word_count(rtl):
    """The sizes are shuffled, so each finds another's words in the registers."""
    widths, rng = (
        [54 * words - 10 + edge for words in range(5, 10) for edge in (0, 1)],
        random.Random(2),
    )
    rng.shuffle(widths)
    for curve in [*map(of_width, widths), curves.P521]:
        check(rtl, curve, [rng.randrange(1, curve.n)])


@pytest.mark.parametrize("table", [False, True])
def test_ecdsa_and_its_exceptional_points(rtl, table):
    curve, costs = curves.by_name("secp160k1"), set()
    test_ecdsa.load(rtl, curve, table=table)
    nonce = curve.n // 5
    r = reference(curve, nonce)[0] % curve.n
    for key in (1, curve.n - 1, curve.n // 3):
        for digest in (0, r * key % curve.n):
            expected = signature(curve, key, nonce, digest)
            assert rtl.sign(key, nonce, digest) == (Outcome.SUCCESS, expected)
            costs.add(rtl.cost)
            for claimed, verdict in (
                (digest, Outcome.SUCCESS),
                (digest ^ 1, Outcome.BAD_SIGNATURE),
            ):
                assert rtl.verify(reference(curve, key), claimed, *expected) is verdict
    assert len(costs) == 1


def test_two_combs_where_an_addition_could_be_exceptional(rtl):
    """That needs k to be a sum of the last column's two entries, each taken up to twice."""
    curve, costs, rng = curves.P256, set(), random.Random(3)
    test_ecdsa.load(rtl, curve, table=True)
    low = [sum((u >> t & 1 or -1) << t * 26 for t in range(5)) for u in range(32)]
    mixed = [rng.choice(low) + times * (rng.choice(low) << 130) for times in (1, 2) * 4]
    for key in [1, 2, curve.n - 1, *(2 * entry for entry in low), *mixed]:
        assert test_ecdsa.public_key(rtl, key % curve.n) == reference(curve, key % curve.n)
        costs.add(rtl.cost)
    assert len(costs) == 1
    assert costs.pop() < 30_000


def exceptional_additions(n, teeth, stride, order):
    """Over every odd scalar: which additions of the comb's, counted from the last, meet ±itself."""
    found, bits = set(), 2 * teeth * stride
    for k in range(1, n, 2):
        signs, total, steps = (k + (1 << bits)) >> 1, 0, []
        for column in reversed(range(stride)):
            total *= 2
            for table in order:
                places = [tooth * stride for tooth in range(table * teeth, (table + 1) * teeth)]
                entry = sum((signs >> place + column & 1 or -1) << place for place in places)
                if table == 1 and order == (1, 0) and column < stride - 1:  # as (P + Q) + P
                    steps.append(0 in ((total // 2 - entry) % n, (total // 2 + entry) % n))
                steps.append(0 in ((total - entry) % n, (total + entry) % n))
                total += entry
        assert total == k
        found |= {back for back, is_exceptional in enumerate(reversed(steps)) if is_exceptional}
    return found


def test_only_the_last_addition_of_two_combs_is_ever_exceptional():
    """With one tooth a table and L = 5, every odd n that gets a table. The order matters."""
    orders = range(2**9 + 1, 2**10, 2)
    assert set().union(*(exceptional_additions(n, 1, 5, (1, 0)) for n in orders)) == {0}
    assert set().union(*(exceptional_additions(n, 1, 5, (0, 1)) for n in orders)) > {0}


def test_x25519(rtl):
    test_25519.test_x25519_in_constant_time_on_the_curve_the_twist_and_above_p(rtl)


@pytest.mark.parametrize("table", [False, True])
def test_ed25519(rtl, table):
    test_25519.test_ed25519_signs_as_openssl_does_in_constant_time(rtl, table)
    test_25519.test_scalars_at_the_ends_and_a_key_outside_the_subgroup(rtl, table)


def test_ed25519_without_room_for_a_table():
    core = OnModel(Configuration(sets=("curve25519",), fast_ecdsa=False, window_bits=3))
    test_25519.test_scalars_at_the_ends_and_a_key_outside_the_subgroup(core, table=False)
    assert core.run(Command.ED25519_TABLE) is Outcome.UNKNOWN_COMMAND


def test_powers_by_a_window_on_loosely_reduced_products():
    core = OnModel(WITH_RSA)
    for n, size in ((1, 8), (3, 300), (2**260 - 1, 260), (2**313 + 1, 314), (3**330, None)):
        top = 2 ** (size or n.bit_length()) - 1
        for base, exponent in product((0, 1, n - 1, top), (0, 1, top)):
            test_rsa.check_powers(core, base, exponent, n, size)
    n, d, crt = test_rsa.make_key(600)
    test_rsa.load(core, n)
    for message, blind in product((0, 1, n - 1, n // 3), (0, 1)):
        numbers = {"x": message, "a": test_rsa.E, "b": blind}
        assert test_rsa.run(core, Command.RSA_SIGN_CRT, **numbers, **crt) == pow(message, d, n)


def test_the_folding_multiplier_needs_three_spare_bits():
    with pytest.raises(ValueError, match="needs 3 headroom bits or more, not 2"):
        OnModel(replace(WITH_RSA, headroom_bits=2))
    test_rsa.check_powers(OnModel(replace(WITH_RSA, headroom_bits=3)), 2**267 - 2, 77, 2**267 - 1)


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"inverter": "euclid"}, "Inverter must be one of fermat, divsteps"),
        ({"large_tables": True, "hardened": True}, "Large tables need"),
    ],
)
def test_what_cannot_be_built(parameters, reason):
    with pytest.raises(ValueError, match=reason):
        Configuration(**parameters)
