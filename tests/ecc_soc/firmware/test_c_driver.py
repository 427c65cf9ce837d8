"""The C driver against the compiled RTL, with `cryptography` and python-ecdsa as references."""

import hashlib

import pytest
from cryptography.hazmat.primitives.asymmetric import ed25519, x25519
from ecdsa import SigningKey
from ecdsa.curves import curve_by_name
from sympy import nextprime

from ecc_core import Command, Outcome, Slot, curves
from ecc_soc import registers
from tests.support.c_driver import Output, needs_cc
from tests.support.curves import reference, signature

pytestmark = needs_cc
OK, UNKNOWN_CORE, TIMEOUT, BUSY = Outcome.SUCCESS, 0x100, 0x101, 0x102
TINY = curves.by_name("secp112r1")
THREE = (3).to_bytes(14)
UNTOUCHED = bytes(Output(14))
THREE_G = tuple(int(number).to_bytes(14) for number in reference(TINY, 3))
at = registers.slot_address


@pytest.fixture
def tiny(c):
    assert c.load_curve(b"secp112r1") == OK
    return c


@pytest.mark.parametrize(
    ("name", "theirs", "hash_name"),
    [
        ("secp112r2", "SECP112r2", "sha256"),  # a cofactor, and n has 110 bits
        ("secp160r1", "SECP160r1", "sha256"),  # n is a byte longer than p
        ("secp160r1", "SECP160r1", "sha1"),
        ("p256", "NIST256p", "sha256"),
        pytest.param("p521", "NIST521p", "sha512", marks=pytest.mark.sweep),
    ],
)
def test_ecdh_and_ecdsa(c, name, theirs, hash_name):
    curve = curves.by_name(name)
    size, secret, nonce = (curve.bits + 7) // 8, curve.n - 2, curve.n // 3
    key, digest = secret.to_bytes(size), hashlib.new(hash_name, b"message").digest()
    assert c.load_curve(name.encode()) == OK
    status, x, y = c.public_key(key, Output(size), Output(size))
    assert (status, int.from_bytes(x), int.from_bytes(y)) == (OK, *reference(curve, secret))
    shared = int(reference(curve, 4)[0]).to_bytes(curve.coordinate_bytes)
    assert c.ecdh(key, x, y, Output(len(shared))) == (OK, shared)

    signer = SigningKey.from_secret_exponent(secret, curve_by_name(theirs))
    r, s = signer.sign_digest(
        digest, k=nonce, allow_truncate=True, sigencode=lambda r, s, n: (int(r), int(s))
    )
    r, s = r.to_bytes(size), s.to_bytes(size)
    assert c.sign(key, nonce.to_bytes(size), digest, Output(size), Output(size)) == (OK, r, s)
    assert c.verify(x, y, digest, r, s) == OK
    if size < 32:
        assert c.verify(x, y, bytes([digest[0] ^ 1]) + digest[1:], r, s) == Outcome.BAD_SIGNATURE


def test_a_short_digest_leaves_nothing_of_a_long_one(tiny):
    outputs = Output(14), Output(14)
    padded = tiny.sign(THREE, THREE, bytes(13) + b"\7", *outputs)
    tiny.sign(THREE, THREE, b"\xff" * 64, *outputs)
    assert padded[0] == OK
    assert tiny.sign(THREE, THREE, b"\7", *outputs) == padded


def test_the_table_makes_it_faster(tiny):
    assert tiny.public_key(THREE, Output(14), Output(14)) == (OK, *THREE_G)
    before = tiny.cycles()
    assert tiny.build_table() == OK
    assert tiny.public_key(THREE, Output(14), Output(14)) == (OK, *THREE_G)
    assert 0 < tiny.cycles() < before


@pytest.mark.parametrize("c", ["fast"], indirect=True)
def test_known_keys_make_verifying_faster(c):
    curve, digest = curves.P256, bytes(31) + b"\7"
    x, y, r, s = (
        int(n).to_bytes(32) for n in (*reference(curve, 3**99), *signature(curve, 3**99, 5, 7))
    )
    assert c.load_curve(b"p256") == OK
    assert c.build_key_table(x, x) == Outcome.BAD_POINT
    assert c.build_key_table(x, None) == Outcome.BAD_OPERAND
    assert c.verify(x, y, digest, r, s) == OK
    before = c.cycles()
    assert c.build_key_table(x, y) == c.verify(x, y, digest, r, s) == OK
    assert c.cycles() < before / 2

    theirs = ed25519.Ed25519PrivateKey.from_private_bytes(bytes(32))
    public, signed = theirs.public_key().public_bytes_raw(), theirs.sign(b"")
    challenge = hashlib.sha512(signed[:32] + public).digest()
    assert c.load_25519() == OK
    assert c.ed25519_build_key_table(bytes(32)) == Outcome.BAD_POINT
    assert c.ed25519_verify(public, challenge, signed) == OK
    before = c.cycles()
    assert c.ed25519_build_key_table(public) == c.ed25519_verify(public, challenge, signed) == OK
    assert c.cycles() < before / 2


def test_x25519(c):
    own, peer = b"\xff" * 32, x25519.X25519PrivateKey.from_private_bytes(bytes(range(32)))
    shared = x25519.X25519PrivateKey.from_private_bytes(own).exchange(peer.public_key())
    u = peer.public_key().public_bytes_raw()
    assert c.x25519(own, u, Output(32))[0] == Outcome.NO_CURVE
    assert c.load_25519() == OK
    assert c.x25519(own, u[:31] + bytes([u[31] | 0x80]), Output(32)) == (OK, shared)
    assert c.x25519(own, (1).to_bytes(32, "little"), Output(32))[0] == Outcome.BAD_POINT


def test_ed25519(tiny):
    seed, message, c = bytes(range(32)), b"message", tiny
    theirs = ed25519.Ed25519PrivateKey.from_private_bytes(seed)
    public, signature = theirs.public_key().public_bytes_raw(), theirs.sign(message)
    expanded = hashlib.sha512(seed).digest()
    scalar = bytes([expanded[0] & 0xF8, *expanded[1:31], expanded[31] & 0x7F | 0x40])
    nonce = hashlib.sha512(expanded[32:] + message).digest()
    challenge = hashlib.sha512(signature[:32] + public + message).digest()
    assert c.load_25519() == OK
    assert c.ed25519_point(nonce, Output(32)) == (OK, signature[:32])
    without_table = c.cycles()
    assert c.ed25519_build_table() == OK
    assert c.ed25519_point(scalar, Output(32)) == (OK, public)
    assert c.cycles() < without_table / 2
    assert c.ed25519_sign(scalar, nonce, challenge, Output(32)) == (OK, signature[32:])
    assert c.ed25519_verify(public, challenge, signature) == OK
    assert c.ed25519_verify(public, nonce, signature) == Outcome.BAD_SIGNATURE
    assert c.public_key(THREE, None, None) == Outcome.NO_CURVE


def test_errors_leave_the_outputs_alone(tiny):
    out, order = Output(14), TINY.n.to_bytes(14)
    assert tiny.finish(out, None) == (Outcome.NONE, UNTOUCHED)
    assert tiny.multiply(order, None, None, out, None) == (Outcome.BAD_SCALAR, UNTOUCHED)
    assert tiny.multiply(THREE, THREE, THREE, out, None) == (Outcome.BAD_POINT, UNTOUCHED)
    assert tiny.multiply(THREE, THREE, None, out, None) == (Outcome.BAD_OPERAND, UNTOUCHED)
    assert tiny.ecdh(THREE, None, None, out) == (Outcome.BAD_POINT, UNTOUCHED)
    assert tiny.sign(THREE, order, THREE, out, None) == (Outcome.BAD_NONCE, UNTOUCHED)
    assert tiny.verify(*THREE_G, b"", THREE, THREE) == Outcome.BAD_OPERAND
    assert tiny.verify(*THREE_G, THREE, order, THREE) == Outcome.BAD_SIGNATURE
    assert tiny.multiply(THREE, None, None, out, None) == (OK, THREE_G[0])


def test_in_two_halves_with_the_interrupt(tiny):
    tiny.enable_interrupt(1)
    assert tiny.start_multiply(THREE, None, None) == OK
    assert not tiny.simulation.get("irq")
    assert tiny.start_multiply(THREE, None, None) == tiny.load_curve(b"p256") == BUSY
    tiny.set_max_polls(3)
    assert tiny.finish(Output(14), None) == (TIMEOUT, UNTOUCHED)
    tiny.bus.idle(100_000)
    assert tiny.simulation.get("irq")
    assert tiny.finish(Output(14), Output(14)) == (OK, *THREE_G)
    assert not tiny.simulation.get("irq")


def test_a_call_can_sleep_until_the_interrupt(tiny):
    tiny.enable_interrupt(1), tiny.set_wait(), tiny.set_max_polls(2)
    for _ in range(2):
        assert tiny.public_key(THREE, Output(14), Output(14)) == (OK, *THREE_G)
    assert tiny.accesses.count(("sleep", 0)) == 2


def test_wipe_and_abort(tiny):
    assert tiny.multiply(THREE, None, None, None, None) == OK
    assert tiny.bus.read(at(Slot.RESULT_X)) != 0
    assert tiny.wipe() == OK
    assert tiny.bus.read(at(Slot.RESULT_X)) == 0
    assert tiny.start_multiply(THREE, None, None) == tiny.abort() == OK
    assert tiny.finish(Output(14), None) == (Outcome.ABORTED, UNTOUCHED)
    assert tiny.public_key(THREE, None, None) == Outcome.NO_CURVE
    assert tiny.load_curve(b"secp112r1") == OK


def test_a_result_is_withheld_if_the_core_is_reset_while_it_is_read(tiny):
    def reset_after_the_first_word(address, value):
        if address == at(Slot.RESULT_X):
            tiny.simulation.reset()
        return value

    tiny.tamper = reset_after_the_first_word
    assert tiny.public_key(THREE, Output(14), None) == (Outcome.NONE, bytes(14))


def test_any_command(tiny):
    little = 1
    key, result = (at(Slot.KEY) | little, b"\3\0"), (at(Slot.RESULT_Y) | little, Output(14))
    assert tiny.run(Command.PUBLIC_KEY, 112, *key, *result) == (OK, THREE_G[1][::-1])
    assert tiny.run(Command.PUBLIC_KEY, 112, key[0], bytes(15), *result)[0] == Outcome.BAD_SIZE
    assert tiny.run(Command.PUBLIC_KEY, 9999, *key, *result)[0] == Outcome.BAD_SIZE
    assert tiny.run(31, 112, *key, *result)[0] == Outcome.UNKNOWN_COMMAND


@pytest.mark.parametrize("c", ["small"], indirect=True)
def test_a_core_with_less(tiny):
    assert (tiny.supports(Command.VERIFY), tiny.supports(Command.X25519)) == (1, 0)
    assert tiny.build_table() == tiny.load_25519() == Outcome.UNKNOWN_COMMAND
    assert tiny.load_curve(b"p521") == Outcome.BAD_SIZE
    assert tiny.public_key(THREE, None, None) == Outcome.NO_CURVE


@pytest.mark.parametrize("register", [registers.ID, registers.VERSION], ids=lambda r: r.name)
def test_an_unknown_core_is_never_written_to(c, register):
    c.tamper = lambda address, value: value + (address == register.address)
    c.accesses.clear()
    assert c.init_bus() == c.load_curve(b"p256") == c.wipe() == c.abort() == UNKNOWN_CORE
    c.enable_interrupt(1)
    assert {what for what, _ in c.accesses} == {"read"}


def test_a_core_of_release_0_1_0_has_its_own_status_and_is_never_written_to(c):
    c.tamper = lambda address, value: value * (address != registers.FEATURES.address)
    c.accesses.clear()
    assert (c.init_bus(), c.load_curve(b"p256"), c.curve_bits()) == (0x106, UNKNOWN_CORE, 0)
    assert {what for what, _ in c.accesses} == {"read"}


@pytest.mark.parametrize("c", ["hardened"], indirect=True)
def test_a_hardened_core_is_fed_entropy(tiny):
    outputs = Output(14), Output(14)
    assert tiny.public_key(THREE, *outputs) == (Outcome.NO_ENTROPY, UNTOUCHED, UNTOUCHED)
    tiny.set_entropy()
    for _ in range(2):
        assert tiny.public_key(THREE, *outputs) == (OK, *THREE_G)
    _, *signature = tiny.sign(THREE, THREE, THREE, *outputs)
    tiny.entropy = lambda: 0  # the source fails
    tiny.public_key(THREE, *outputs)  # this may spend words that came during the last command
    assert tiny.public_key(THREE, *outputs)[0] == Outcome.NO_ENTROPY
    assert tiny.verify(*THREE_G, THREE, *signature) == OK


@pytest.mark.parametrize("c", ["rsa"], indirect=True)
def test_rsa(c):
    p, q, e, m = nextprime(3**93), nextprime(5**63), 65537, 7**100
    n, order = p * q, (p - 1) * (q - 1)
    d, out = pow(e, -1, order), Output(37)

    def packed(*numbers):
        return [number.to_bytes((number.bit_length() + 7) // 8) for number in numbers]

    signed = OK, pow(m, d, n).to_bytes(37)
    primes = p, q, d % (p - 1), d % (q - 1), pow(q, -1, p)
    assert c.modexp(*packed(m, d), out)[0] == Outcome.NO_CURVE
    assert c.load_modulus(*packed(n + 1)) == Outcome.BAD_OPERAND
    assert c.load_modulus(b"\1" * 513) == Outcome.BAD_SIZE
    assert c.load_modulus(*packed(n)) == OK
    assert c.modexp(*packed(m, d), out) == signed
    for r in (2**63 + 5, 2**263 + 5):
        power = pow(m, d + 1000 * r, n).to_bytes(37)  # with a false order, r shows in the result
        assert c.modexp_blinded(*packed(m, d, 1000, r), out) == (OK, power)
    assert c.rsa_sign(*packed(m, e, d), 1, out)[0] == Outcome.NO_ENTROPY
    c.set_entropy()
    for blind in (0, 1):
        assert c.rsa_sign(*packed(m, e, d), blind, out) == signed
        assert c.rsa_sign_crt(*packed(m, e, *primes), blind, out) == signed
    assert c.modexp_public(*packed(n, pow(m, d, n), e), out) == (OK, m.to_bytes(37))
    assert c.modexp(*packed(m, d), out)[0] == Outcome.NO_CURVE
