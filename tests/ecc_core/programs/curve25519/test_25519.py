"""X25519 and Ed25519, with the driver's checks bypassed."""

import hashlib

import pytest
from cryptography.hazmat.primitives.asymmetric import ed25519, x25519
from ecdsa.eddsa import generator_ed25519 as base

from ecc_core import Command, Outcome, Slot, curves
from tests.support.curve25519 import ORDER, D, P, clamp, load, number, wide
from tests.support.raw import OnModel


def verify(core, key, digest, r, s):
    numbers = {Slot.Y: key, Slot.R: r, Slot.S: s, **wide(Slot.DIGEST, Slot.X, digest)}
    return core.run(Command.ED25519_VERIFY, numbers)


def test_x25519_in_constant_time_on_the_curve_the_twist_and_above_p(core):
    assert load(core) is Outcome.SUCCESS
    costs = set()
    for key, u in [(0, 9), (2**256 - 1, 2), (3**150, P + 9), (5**100, 2**255 - 1)]:
        peer = x25519.X25519PublicKey.from_public_bytes(u.to_bytes(32, "little"))
        secret = x25519.X25519PrivateKey.from_private_bytes(key.to_bytes(32, "little"))
        result = core.results(Command.X25519, {Slot.KEY: clamp(key), Slot.X: u})
        assert result == (Outcome.SUCCESS, (number(secret.exchange(peer)), 0))
        costs.add(core.cost)
    assert len(costs) == 1
    for u in (0, 1, P - 1, P + 1):
        result = core.results(Command.X25519, {Slot.KEY: clamp(7), Slot.X: u})
        assert result == (Outcome.BAD_POINT, (0, 0))


def load_for_signing(core, table):
    assert load(core) is Outcome.SUCCESS
    assert not table or core.run(Command.ED25519_TABLE) is Outcome.SUCCESS


@pytest.mark.parametrize("table", [False, True])
def test_ed25519_signs_as_openssl_does_in_constant_time(core, table):
    load_for_signing(core, table)
    costs = set()
    for seed in (bytes([n]) * 32 for n in range(4)):
        theirs, expanded = ed25519.Ed25519PrivateKey.from_private_bytes(seed), hashlib.sha512(seed)
        key, signed = theirs.public_key().public_bytes_raw(), theirs.sign(b"text")
        nonce = number(hashlib.sha512(expanded.digest()[32:] + b"text").digest())
        digest = number(hashlib.sha512(signed[:32] + key + b"text").digest())
        nonces = wide(Slot.NONCE, Slot.NONCE_HIGH, nonce)
        r, s = number(signed[:32]), number(signed[32:])
        assert core.results(Command.ED25519_POINT, nonces) == (Outcome.SUCCESS, (r, 0))
        first = core.cost
        numbers = {Slot.KEY: clamp(number(expanded.digest())), **wide(Slot.DIGEST, Slot.X, digest)}
        assert core.results(Command.ED25519_SIGN, nonces | numbers) == (Outcome.SUCCESS, (s, 0))
        costs.add((first, core.cost))
        assert verify(core, number(key), digest, r, s) is Outcome.SUCCESS
    assert len(costs) == 1
    for wrong in [(digest + 1, r, s), (digest, r ^ 2**255, s), (digest, r, s + ORDER)]:
        assert verify(core, number(key), *wrong) is Outcome.BAD_SIGNATURE
    assert verify(core, number(key) ^ 2**255, digest, r, s) is Outcome.BAD_SIGNATURE


@pytest.mark.parametrize("table", [False, True])
def test_scalars_at_the_ends_and_a_key_outside_the_subgroup(core, table):
    """The key is 7·B plus the point of order 2, so h and h + order give different verdicts."""
    load_for_signing(core, table)
    for scalar in (1, 2, ORDER - 2, ORDER - 1):
        result = core.results(Command.ED25519_POINT, wide(Slot.NONCE, Slot.NONCE_HIGH, scalar))
        assert result == (Outcome.SUCCESS, (number((base * scalar).to_bytes()), 0))
    seven = base * 7
    key = P - int(seven.y()) | (P - int(seven.x())) % 2 << 255
    r = number((base * 5).to_bytes())
    for h in (0, 1, 2, ORDER - 2, ORDER - 1):
        verdict = Outcome.BAD_SIGNATURE if h % 2 else Outcome.SUCCESS
        assert verify(core, key, h, r, (5 + 7 * h) % ORDER) is verdict


def test_the_table_is_faster_and_a_load_drops_it(core):
    def cost():
        core.run(Command.ED25519_POINT, wide(Slot.NONCE, Slot.NONCE_HIGH, 3))
        return core.cost if isinstance(core.cost, int) else len(core.cost)

    assert core.run(Command.ED25519_TABLE) is Outcome.NO_CURVE
    costs = []
    for table in (False, True, False):
        load_for_signing(core, table)
        costs.append(cost())
    assert costs[0] == costs[2] > 2 * costs[1]


def test_the_widest_numbers_are_reduced(core):
    load(core)
    top = 2**512 - 1
    numbers = wide(Slot.NONCE, Slot.NONCE_HIGH, top) | wide(Slot.DIGEST, Slot.X, top)
    _, (s, _) = core.results(Command.ED25519_SIGN, numbers | {Slot.KEY: 2**256 - 1})
    assert s == top * 2**256 % ORDER
    neutral = core.results(Command.ED25519_POINT, wide(Slot.NONCE, Slot.NONCE_HIGH, ORDER << 200))
    assert neutral == (Outcome.SUCCESS, (1, 0))


def test_keys_that_do_not_decode_or_have_small_order(core):
    """With a digest of 0, the signature (B, 1) would be valid for every key."""
    load(core)
    good = number(base.to_bytes())
    order_eight = number(
        bytes.fromhex("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05")
    )
    assert (D * order_eight**4 + 2 * order_eight**2 - 1) % P == 0
    assert verify(core, 3, 0, good, 1) is Outcome.SUCCESS
    for key in (2, P + 3, 0, 1, 1 + 2**255, P - 1, order_eight, P - order_eight):
        assert verify(core, key, 0, good, 1) is Outcome.BAD_POINT


@pytest.mark.parametrize(
    "change",
    [{"size": 255}, {"size": 257}, {"P": P - 12}, {"N": ORDER + 1}, {"N": 2**252 - 1}, {"GX": 5}],
    ids=str,
)
def test_wrong_parameters_are_refused(core, change):
    assert load(core, **change) in (Outcome.BAD_CURVE, Outcome.BAD_SIZE)
    assert core.run(Command.X25519, {Slot.KEY: 8, Slot.X: 9}) is Outcome.NO_CURVE


def test_only_the_true_prime_and_size_are_taken():
    """(0, 1) is on the curve modulo any p, so only the checks of p and of the size can refuse."""
    core, anywhere = OnModel(), {"B": 5, "GX": 0, "GY": 1}
    sizes = [size for size in range(250, 300) if load(core, size, **anywhere) is Outcome.SUCCESS]
    assert sizes == [256]
    for size, p in ((251, 2**250 - 19), (261, 2**260 - 19), (256, 2**256 - 19), (256, P + 2)):
        assert load(core, size, P=p, **anywhere) is Outcome.BAD_CURVE


def test_each_kind_of_curve_unloads_the_other(core):
    core.load(curves.P256)
    assert core.run(Command.X25519, {Slot.KEY: 8, Slot.X: 9}) is Outcome.NO_CURVE
    load(core)
    assert core.multiply(5, curves.P256.generator) == (Outcome.NO_CURVE, (0, 0))
