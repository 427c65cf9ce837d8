"""The tables of the generator and of known keys, through the driver, with OpenSSL's signatures."""

import hashlib

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils

import ecc_soc
from ecc_core import PRESETS, Command, curves

SWEEP = pytest.mark.sweep
MESSAGE, ECDSA = b"firmware", ec.ECDSA(hashes.SHA256(), deterministic_signing=True)
DIGEST = hashlib.sha256(MESSAGE).digest()
THEIRS = {"P-256": ec.SECP256R1, "P-384": ec.SECP384R1, "P-521": ec.SECP521R1}
THEIRS |= {"secp256k1": ec.SECP256K1}
EDWARDS = ed25519.Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
PUBLIC, SIGNED = EDWARDS.public_key().public_bytes_raw(), EDWARDS.sign(MESSAGE)
SEARCH_CYCLES = {"fast": 38, "xc7": 38, "Curve25519": 96}


def ecdsa(device, curve):
    """The cycles of signing and verifying: with no table, the generator's, and the key's."""
    key = ec.derive_private_key(3**161, THEIRS[curve.name]())
    numbers, cycles = key.public_key().public_numbers(), []
    point, (r, s) = (numbers.x, numbers.y), utils.decode_dss_signature(key.sign(MESSAGE, ECDSA))
    for build in (None, {}, {"public_key": point}):
        if build is not None:
            device.build_table(curve, **build)
        ours = utils.encode_dss_signature(*device.ecdsa_sign(curve, 3**161, DIGEST))
        key.public_key().verify(ours, MESSAGE, ECDSA)
        signing = device.cycles
        assert device.ecdsa_verify(curve, point, DIGEST, (r, s))
        cycles.append((signing, device.cycles))
    assert not device.ecdsa_verify(curve, point, DIGEST, (r, s ^ 1))
    assert not device.ecdsa_verify(curve, (point[0], curve.p - point[1]), DIGEST, (r, s))
    return zip(*cycles, strict=True)


def eddsa(device):
    """The same for Ed25519, whose signing always builds the table."""
    verifying = []
    for build in (None, {}, {"public_key": PUBLIC}):
        if build is not None:
            device.ed25519_build_table(**build)
        assert device.ed25519_verify(PUBLIC, MESSAGE, SIGNED)
        verifying.append(device.cycles)
    assert not device.ed25519_verify(PUBLIC, MESSAGE + b".", SIGNED)
    assert device.ed25519_sign(bytes(range(32)), MESSAGE) == SIGNED
    return device.cycles, verifying


def test_the_speed_of_fast_with_both_curves_keys_known_at_once():
    with ecc_soc.simulate("fast") as device:
        signing, verifying = eddsa(device)
        assert signing <= 24_900
        assert verifying[2] <= 39_000
        signing, verifying = ecdsa(device, curves.P256)
        assert signing[1] <= 27_500
        assert verifying[1] <= 97_500
        assert verifying[2] <= 48_000
        assert device.ed25519_verify(PUBLIC, MESSAGE, SIGNED)
        assert device.cycles <= 39_000


def cases():
    for name, core in PRESETS.items():
        if core.supports(Command.BUILD_TABLE):
            for curve in [core.curve.name] if core.curve else ["P-256", "P-384", "P-521"]:
                is_quick = (name, curve) in (("rectangular", "P-256"), ("P-256", "P-256"))
                yield pytest.param(name, curve, marks=() if is_quick else SWEEP)
        if core.supports(Command.ED25519_TABLE):
            yield pytest.param(name, "Ed25519", marks=() if name == "rectangular" else SWEEP)


@pytest.mark.parametrize(("core", "curve"), [*cases()])
def test_a_table_costs_at_most_the_search_for_a_known_key(core, curve):
    """Ed25519's sliding windows gain nothing by B's table, and pay for the search for the key."""
    search = 0
    with ecc_soc.simulate(core) as device:
        if curve == "Ed25519":
            _, verifying = eddsa(device)
            search = SEARCH_CYCLES.get(core, 0)
        else:
            signing, verifying = ecdsa(device, curves.by_name(curve))
            assert signing[0] > signing[1] == signing[2]
    assert verifying[0] + search >= verifying[1] >= verifying[2]


def test_a_bad_key_is_refused_with_its_flaw():
    with ecc_soc.simulate("fast") as device:
        with pytest.raises(ValueError, match="not on the curve"):
            device.build_table(curves.P256, public_key=(1, 2))
        with pytest.raises(ValueError, match="small order"):
            device.ed25519_build_table(public_key=(1).to_bytes(32, "little"))
        with pytest.raises(ValueError, match="must have 32 bytes"):
            device.ed25519_build_table(public_key=PUBLIC[1:])
