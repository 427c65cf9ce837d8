"""No key is made on a false curve, and nothing that the host gives ends in FAULT."""

import random
from dataclasses import replace
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.asymmetric import x25519
from sympy import isprime

from ecc_core import PRESETS, Command, Outcome, Slot, curves
from ecc_core.abi import Usage
from ecc_soc.driver.protocols.curve25519 import SETUP_25519
from tests.support.curves import TOYS, blindable, is_signature, points, reference, toy
from tests.support.raw import OnModel
from tests.support.vault import LIGHT, OK, KeysOnModel, number

CURVE = curves.by_name("secp112r1")
CREATIONS = (Command.GENERATE_KEY, Command.IMPORT_KEY, Command.DERIVE_KEY)
COMPOSITE = CURVE.p + 2
FALSE = {
    "a composite n": ({"n": CURVE.n + 2}, Outcome.NOT_PRIME),
    "another prime n": ({"n": CURVE.p}, Outcome.WRONG_ORDER),
    "a composite p": (
        {"p": COMPOSITE, "b": (CURVE.gy**2 - CURVE.gx**3 - CURVE.a * CURVE.gx) % COMPOSITE},
        Outcome.NOT_PRIME,
    ),
}


@pytest.fixture
def light():
    return KeysOnModel(LIGHT)


@pytest.mark.parametrize("command", CREATIONS, ids=lambda command: command.name)
@pytest.mark.parametrize(("change", "outcome"), FALSE.values(), ids=FALSE)
def test_no_key_is_made_on_a_false_curve(light, command, change, outcome):
    light.load(CURVE)
    assert light.take(5)[0] is OK  # the verdict on this curve must not pass to the next
    assert light.load(CURVE, **change) is OK
    assert light.keyed(command, {Slot.KEY: 5}, slot=1) == (outcome, (0, 0))
    assert light.keyed(command, {Slot.KEY: 5}, slot=1)[0] is Outcome.NO_CURVE
    assert light.model.used == {0}


def test_the_hosts_own_check_counts_only_if_it_passes(light):
    light.load(CURVE, n=CURVE.n + 2)
    assert light.run(Command.CHECK_CURVE) is Outcome.NOT_PRIME
    assert light.take(5)[0] is Outcome.NO_CURVE
    light.load_25519()
    assert light.run(Command.CHECK_CURVE) is Outcome.NO_CURVE
    assert light.take(5, slot=7)[0] is OK

    costs = []
    for slot, before in enumerate(
        [[Command.LOAD_CURVE], [], [Command.LOAD_CURVE, Command.CHECK_CURVE]]
    ):
        for command in before:
            assert (
                light.load(CURVE) if command is Command.LOAD_CURVE else light.run(command)
            ) is OK
        assert light.take(5, slot=slot)[0] is OK
        costs.append(len(light.cost))
    assert costs[0] > costs[1] == costs[2]


def load_25519(core, size=256, **changed):
    core.size = size
    numbers = SETUP_25519.numbers | changed
    return core.run(Command.LOAD_25519, Command.LOAD_25519.definition.place(**numbers))


@pytest.mark.parametrize("usage", Usage)
@pytest.mark.parametrize("name", ["a", "n", "gx"])
def test_no_key_is_made_on_a_false_curve25519(light, name, usage):
    true = SETUP_25519.numbers
    assert (
        load_25519(light, **{name: true["p"] - true[name] if name == "gx" else true[name] + 2})
        is OK
    )
    for command in CREATIONS:
        assert light.keyed(command, usage=usage) == (Outcome.BAD_CURVE, (0, 0))


def test_no_key_is_made_on_a_curve_too_small_for_the_window(light):
    """The window method is exact only for an order above 128."""
    b = next(b for b in range(1, 97) if isprime(len(points(97, 1, b)) + 1))
    (x, y), n = points(97, 1, b)[0], len(points(97, 1, b)) + 1
    assert light.load(SimpleNamespace(p=97, a=1, b=b, n=n, gx=x, gy=y, bits=8)) is OK
    assert light.take(5)[0] is Outcome.WRONG_ORDER


def test_a_failed_check_on_the_hosts_own_numbers_is_no_fault():
    """The same inputs end in FAULT on a core with no key store."""
    with_store = replace(LIGHT, sets=("weierstrass", "rsa"))
    store, plain = KeysOnModel(with_store), OnModel(replace(with_store, key_slots=0))
    store.load(CURVE)
    store.take(5)
    wrong_d = Command.RSA_SIGN.definition.place(e=17, blind=0, message=65, d=2752)
    for core, on_curve, with_rsa in (
        (plain, Outcome.FAULT, Outcome.FAULT),
        (store, Outcome.BAD_CURVE, Outcome.BAD_OPERAND),
    ):
        assert core.load(small := toy(523, 131, 4), n=521) is OK
        assert core.multiply(small.n, small.generator) == (on_curve, (0, 0))
        core.size = 12
        assert core.run(Command.LOAD_MODULUS, {Slot.N: 3233}) is OK
        assert core.results(Command.RSA_SIGN, wrong_d) == (with_rsa, (0, 0))
    assert store.model.used == {0}
    assert not store.model.derivation_locked


def retried(call, *arguments, **options):
    """One random factor in n is zero, which on a toy curve is often."""
    while (answer := call(*arguments, **options))[0] is Outcome.NO_ENTROPY:
        pass
    return answer


@pytest.mark.parametrize("size", [None, pytest.param(70, marks=pytest.mark.sweep)])
@pytest.mark.parametrize(
    "shape", [TOYS[4], *(pytest.param(each, marks=pytest.mark.sweep) for each in TOYS[:4])], ids=str
)
def test_every_point_of_a_toy_curve_agrees_or_is_refused(light, shape, size):
    curve = toy(*shape)
    light.load(curve, size=size)
    assert retried(light.take, 77, usage=Usage.AGREE)[0] is OK
    subgroup = {reference(curve, k) for k in range(1, curve.n)}
    for point in points(curve.p, curve.a, curve.b)[:: 1 if size else 5]:
        wanted = Outcome.NOT_IN_SUBGROUP, (0, 0)
        if point in subgroup:
            wanted = OK, (reference(curve, 77, point)[0], 0)
        assert retried(light.agree, *point) == wanted
    assert retried(light.agree, curve.gx + curve.p, curve.gy)[0] is Outcome.BAD_POINT


@pytest.mark.parametrize(
    "core", ["vault", replace(PRESETS["fast"], key_slots=2)], ids=["vault", "comb"]
)
def test_keys_and_digests_at_the_edges_of_a_curve_with_a_cofactor(core):
    curve, store, rng = blindable(56), KeysOnModel(core), random.Random(0)
    store.load(curve)
    store.run(Command.BUILD_TABLE)
    for key in (1, 2, curve.n - 1, rng.randrange(curve.n)):
        assert store.take(key)[0] is store.take(key, slot=1, usage=Usage.AGREE)[0] is OK
        for digest in (0, curve.n, 2**56 - 1):
            assert is_signature(curve, key, digest, *store.sign_stored(digest)[1])
        assert store.sign_stored(2**56)[0] is Outcome.BAD_OPERAND
        assert store.agree(0, 0, slot=1)[0] is Outcome.NOT_IN_SUBGROUP
        assert store.agree(*curve.generator, slot=1) == (OK, (reference(curve, key)[0], 0))
        assert all(store.keyed(Command.DESTROY_KEY, slot=slot)[0] is OK for slot in (0, 1))


@pytest.mark.parametrize("core", [LIGHT, "vault"], ids=["light", "vault"])
def test_x25519_at_its_edges(core):
    """The keys are −1 modulo the curve's order and 1 modulo the twist's. Some u are unreduced."""
    p, order = SETUP_25519.numbers["p"], SETUP_25519.numbers["n"]
    store = KeysOnModel(core)
    store.load_25519()
    for slot, (key, u) in enumerate([(5 * order - 1, 9), (3 * ((p + 1) // 2 - 2 * order) + 1, 2)]):
        private = x25519.X25519PrivateKey.from_private_bytes(key.to_bytes(32, "little"))
        wanted = private.exchange(
            x25519.X25519PublicKey.from_public_bytes(u.to_bytes(32, "little"))
        )
        assert store.take(key, slot=slot, usage=Usage.AGREE)[0] is OK
        for given in (u, 2 * p + u):
            assert store.agree(given, slot=slot) == (OK, (number(wanted), 0))
    for u in (0, p - 1, p, p + 1):
        assert store.agree(u)[0] is Outcome.BAD_POINT
