"""The PSA driver's curves on the compiled RTL, with `cryptography` and python-ecdsa as references.

The numbers of key types and algorithms are those of the PSA Crypto API.
"""

import hashlib
from concurrent.futures import ThreadPoolExecutor, wait
from ctypes import CFUNCTYPE, byref, c_int, c_uint32, c_void_p, cast

import ecdsa
import pytest
from cryptography.hazmat.primitives.asymmetric import x25519

from ecc_core import Outcome, Slot, curves
from ecc_soc import registers
from tests.support.curves import reference
from tests.support.psa import Core, Device, Status, needs_psa

pytestmark = needs_psa
PAIR, PUBLIC = 0x7100, 0x4100
SECP_R1, SECP_K1, BRAINPOOL, MONTGOMERY = 0x12, 0x17, 0x30, 0x41
ECDH, ECDSA, DETERMINISTIC, SHA256 = 0x09020000, 0x06000600, 0x06000700, 9
DIGEST = hashlib.sha256(b"message").digest()
P192 = curves.by_name("P-192")
SIGNER = ecdsa.SigningKey.from_secret_exponent(77, ecdsa.NIST192p, hashlib.sha256)
KEY = PAIR | SECP_R1, 192, SIGNER.to_string()
KEY_25519 = PAIR | MONTGOMERY, 255, DIGEST


def point(curve, scalar):
    return b"\4" + b"".join(
        int(n).to_bytes(curve.coordinate_bytes) for n in reference(curve, scalar)
    )


POINT = point(P192, 77)


@pytest.mark.parametrize(
    ("family", "name"),
    [
        *[(SECP_R1, "P-224"), (SECP_R1, "P-256"), (BRAINPOOL, "brainpoolP256r1")],
        *[(SECP_K1, "secp192k1"), (SECP_K1, "secp256k1")],
        *(pytest.param(SECP_R1, name, marks=pytest.mark.sweep) for name in ("P-384", "P-521")),
        *(pytest.param(BRAINPOOL, f"brainpoolP{n}r1", marks=pytest.mark.sweep) for n in (384, 512)),
    ],
)
def test_generated_keys(psa, family, name):
    psa.attach("default")
    curve = curves.by_name(name)
    kind = PAIR | family, curve.bits
    keys = {psa.generate_key(kind) for _ in range(200)}
    assert (len(keys), {len(key) for key in keys}) == (200, {curve.coordinate_bytes})
    assert 0 < int.from_bytes(min(keys)) < curve.n // 4
    assert curve.n * 3 // 4 < int.from_bytes(key := max(keys)) < curve.n
    assert psa.export_public_key((*kind, key)) == point(curve, int.from_bytes(key))


def test_ecdsa(psa):
    psa.attach("default")
    public, theirs = (PUBLIC | SECP_R1, 192, POINT), SIGNER.get_verifying_key()
    expected = SIGNER.sign_digest_deterministic(DIGEST, allow_truncate=True)
    assert psa.sign_hash(KEY, DETERMINISTIC | SHA256, DIGEST) == expected
    first, second = (psa.sign_hash(KEY, ECDSA | SHA256, DIGEST) for _ in range(2))
    assert first != second
    assert theirs.verify_digest(first, DIGEST, allow_truncate=True)
    assert theirs.verify_digest(psa.sign_hash(KEY, ECDSA, b""), b"\0")
    for key in (KEY, public):
        assert psa.verify_hash(key, ECDSA, DIGEST, expected) == Status.SUCCESS
    for wrong in (expected[::-1], expected[:-1], expected + b"\0", bytes(48), b"\xff" * 48, b""):
        assert psa.verify_hash(public, ECDSA, DIGEST, wrong) == Status.INVALID_SIGNATURE
    assert psa.sign_hash(KEY, ECDSA, DIGEST, room=47) == Status.BUFFER_TOO_SMALL


def test_only_a_deterministic_signature_is_verified(psa):
    core = psa.attach("default")
    assert len(psa.sign_hash(KEY, ECDSA | SHA256, DIGEST)) == 48
    assert core.ran() == ["LOAD_CURVE", "SIGN"]

    through = CFUNCTYPE(None, c_void_p, c_uint32, c_uint32)
    write, digest = through(core.device.write), registers.slot_address(Slot.DIGEST)
    flipping = through(lambda context, at, value: write(context, at, value ^ (at == digest)))
    core.device.write = cast(flipping, c_void_p)
    assert psa.sign_hash(KEY, DETERMINISTIC | SHA256, DIGEST) == Status.CORRUPTION_DETECTED


def test_s_is_low_on_secp256k1(psa):
    psa.attach("fast")
    signer = ecdsa.SigningKey.from_secret_exponent(77, ecdsa.SECP256k1, hashlib.sha256)
    key, low = (PAIR | SECP_K1, 256, signer.to_string()), ecdsa.util.sigencode_string_canonize
    digests = (bytes([byte]) * 32 for byte in range(99))
    digest = next(each for each in digests if signer.sign_digest_deterministic(each)[32] > 127)
    wanted = signer.sign_digest_deterministic(digest, sigencode=low)
    assert psa.sign_hash(key, DETERMINISTIC | SHA256, digest) == wanted
    assert all(psa.sign_hash(key, ECDSA, digest)[32] < 128 for _ in range(12))
    high = signer.sign_digest_deterministic(digest)
    assert psa.verify_hash(key, ECDSA, digest, high) == Status.SUCCESS


def test_bits_above_the_curve_count(psa):
    psa.attach("default")
    curve = curves.by_name("P-521")
    key, peer = (3).to_bytes(66), point(curve, 1)
    high = (2**527 + 1).to_bytes(66)
    status = psa.verify_hash((PUBLIC | SECP_R1, 521, peer), ECDSA, DIGEST, high + key)
    assert status == Status.INVALID_SIGNATURE
    peer = bytes([4, peer[1] | 0x80]) + peer[2:]
    assert psa.key_agreement((PAIR | SECP_R1, 521, key), ECDH, peer) == Status.INVALID_ARGUMENT


def test_ecdh(psa):
    core, peer = psa.attach("default"), point(P192, 5)
    assert psa.key_agreement(KEY, ECDH, peer) == point(P192, 5 * 77)[1:25]
    assert core.ran() == ["LOAD_CURVE", "MULTIPLY", "WIPE"]
    beyond = b"\4" + b"\xff" * 48
    for bad in (peer[:-1] + b"\0", b"\2" + peer[1:], peer[:25], b"\4" + bytes(48), beyond, b""):
        assert psa.key_agreement(KEY, ECDH, bad) == Status.INVALID_ARGUMENT
    assert psa.key_agreement(KEY, ECDH, peer, room=23) == Status.BUFFER_TOO_SMALL
    assert psa.export_public_key(KEY, room=48) == Status.BUFFER_TOO_SMALL
    assert "LOAD_CURVE" not in core.ran()


def test_x25519(psa):
    core, peer = psa.attach("default"), x25519.X25519PrivateKey.from_private_bytes(DIGEST)
    key = *KEY_25519[:2], psa.generate_key(KEY_25519[:2])
    assert (key[2][0] & 7, key[2][31] >> 6) == (0, 1)
    shared = peer.exchange(x25519.X25519PublicKey.from_public_bytes(psa.export_public_key(key)))
    assert psa.key_agreement(key, ECDH, peer.public_key().public_bytes_raw()) == shared
    assert core.ran() == ["LOAD_25519", "X25519", "WIPE", "X25519", "WIPE"]
    for bad in (bytes(32), bytes(31)):
        assert psa.key_agreement(key, ECDH, bad) == Status.INVALID_ARGUMENT


def test_what_the_cores_lack_is_left_to_the_library(psa):
    assert psa.export_public_key(KEY) == Status.NOT_SUPPORTED
    core = psa.attach("small")
    answers = {
        psa.export_public_key(KEY_25519),
        psa.export_public_key((PUBLIC | SECP_R1, 192, POINT)),
        psa.sign_hash((PAIR | SECP_R1, 384, b"\1" * 48), ECDSA, DIGEST),
        psa.sign_hash(KEY, DETERMINISTIC | 0x7F, DIGEST),
        psa.key_agreement(KEY, 0x09010000, POINT),
        psa.generate_key((PAIR | MONTGOMERY, 448)),
        psa.generate_key((0x2400, 128)),
    }
    assert (answers, core.ran()) == ({Status.NOT_SUPPORTED}, [])


def test_a_core_for_one_curve_leaves_the_others_to_the_library(psa):
    core, key = psa.attach("P-256"), (PAIR | SECP_R1, 256, (77).to_bytes(32))
    for other in (KEY, (PAIR | SECP_K1, *key[1:]), KEY_25519):
        assert psa.export_public_key(key) == point(curves.P256, 77)
        assert psa.export_public_key(other) == Status.NOT_SUPPORTED
    assert core.ran() == ["LOAD_CURVE", *["PUBLIC_KEY"] * 3]


def test_the_first_core_that_can_does(psa):
    small, large = psa.attach("small"), psa.attach("default")
    assert (psa.export_public_key(KEY), len(psa.export_public_key(KEY_25519))) == (POINT, 32)
    assert (small.ran()[0], large.ran()[0]) == ("LOAD_CURVE", "LOAD_25519")
    assert psa.c.ecc_psa_attach(byref(small.device)) == Status.SUCCESS
    assert psa.c.ecc_psa_attach(byref(Core(psa.c, "small").device)) == Status.INSUFFICIENT_MEMORY
    assert psa.c.ecc_psa_attach(byref(Device())) == Status.HARDWARE_FAILURE


def test_a_curve_is_loaded_once_and_gets_its_table_when_that_pays(psa):
    core = psa.attach("default")
    assert {psa.export_public_key(KEY) for _ in range(5)} == {POINT}
    assert core.ran() == ["LOAD_CURVE", *["PUBLIC_KEY"] * 3, "BUILD_TABLE", *["PUBLIC_KEY"] * 2]


def test_the_core_may_be_disturbed_between_calls(psa):
    core, c = psa.attach("default"), psa.c
    other = core.another_device()

    def left_running():
        assert c.ecc_load_curve(other, c.ecc_secp112r1) == Outcome.SUCCESS
        assert c.ecc_start_multiply(other, b"\1" * 14, None, None) == Outcome.SUCCESS

    disturbances = [
        lambda: None,
        lambda: c.ecc_load_curve(other, c.ecc_secp192k1),  # as wide, so it would give a point
        lambda: c.ecc_load_curve(byref(core.device), c.ecc_secp192k1),
        lambda: c.ecc_abort(other),
        core.reset,
        left_running,
    ]
    for disturb in disturbances:
        disturb(), core.ran()
        assert psa.export_public_key(KEY) == POINT
        assert core.ran()[-2:] == ["LOAD_CURVE", "PUBLIC_KEY"]


def test_both_curves_stay_loaded_until_other_code_loads_one(psa):
    core, c = psa.attach("fast"), psa.c
    other, key_25519 = core.another_device(), (*KEY_25519[:2], DIGEST)
    public = x25519.X25519PrivateKey.from_private_bytes(DIGEST).public_key().public_bytes_raw()
    for _ in range(2):
        for _ in range(2):
            assert (psa.export_public_key(KEY), psa.export_public_key(key_25519)) == (POINT, public)
        assert [name for name in core.ran() if "LOAD" in name] == ["LOAD_CURVE", "LOAD_25519"]
        # The operand slots end as the driver's own last load has filled them.
        assert (
            c.ecc_load_curve(other, c.ecc_secp192k1) == c.ecc_load_25519(other) == Outcome.SUCCESS
        )
        core.ran()


def test_a_reset_during_a_call(psa):
    core, due = psa.attach("default"), ["PUBLIC_KEY"]
    core.on_command = lambda command: command in due and (core.reset(), due.clear())
    assert psa.export_public_key(KEY) == POINT
    assert core.ran() == ["LOAD_CURVE", "PUBLIC_KEY"] * 2
    core.on_command = lambda command: core.reset()
    assert psa.export_public_key(KEY) == Status.HARDWARE_FAILURE


def test_a_core_that_takes_too_long_is_stopped(psa):
    core = psa.attach("default")
    timeout, core.device.max_polls = core.device.max_polls, 150
    assert psa.export_public_key(KEY) == Status.HARDWARE_FAILURE
    core.device.max_polls = timeout
    psa.c.ecc_wait_until_idle(byref(core.device))
    assert core.read(registers.STATUS.address) == Outcome.ABORTED << 8
    assert psa.export_public_key(KEY) == POINT


def test_a_hardened_core_is_fed_from_psa(psa):
    core = psa.attach("hardened")
    assert [psa.export_public_key(KEY) for _ in range(2)] == [POINT] * 2
    assert core.ran() == ["LOAD_CURVE", "PUBLIC_KEY", "PUBLIC_KEY"]
    failing = CFUNCTYPE(c_int, c_void_p, c_void_p)(lambda context, word: 0)
    core.device.entropy = cast(failing, c_void_p)
    core.reset()
    assert psa.export_public_key(KEY) == Status.INSUFFICIENT_ENTROPY


def test_threads_take_turns(psa):
    """ctypes lets go of Python's lock during a call, so these are in the driver at once."""
    core = psa.attach("default")
    named = {SECP_R1: P192, SECP_K1: curves.by_name("secp192k1")}
    jobs = [(family, scalar) for scalar in (2, 3, 4) for family in named]
    with ThreadPoolExecutor(len(jobs)) as pool:
        assert psa.c.ecc_psa_lock(byref(core.device)) == Status.SUCCESS
        keys = [(PAIR | family, 192, scalar.to_bytes(24)) for family, scalar in jobs]
        futures = [pool.submit(psa.export_public_key, key) for key in keys]
        wait(futures, timeout=0.2)
        while_locked = core.ran()
        assert psa.c.ecc_psa_unlock(byref(core.device)) == Status.SUCCESS
    assert while_locked == []
    assert [each.result() for each in futures] == [point(named[f], scalar) for f, scalar in jobs]
