"""The presets for one curve in RTL, against OpenSSL and the published vectors."""

import hashlib
import os
import random
from contextlib import closing
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils, x25519

import ecc_soc
from ecc_core import curves
from ecc_core.config.presets import resolve
from ecc_soc.keys import VectorFile
from ecc_soc.simulation import open_simulation
from tests.ecc_core.programs.curve25519 import test_25519
from tests.support.one_curve import SWEEP, and_wide
from tests.support.raw import OnRtl

OPENSSL = {"P-256": ec.SECP256R1(), "secp256k1": ec.SECP256K1(), "P-384": ec.SECP384R1()}
ECDSA = ec.ECDSA(hashes.SHA256())


@pytest.mark.parametrize("name", and_wide(*OPENSSL))
def test_openssl_both_ways_and_equal_cycles(name):
    curve, rng = resolve(name).curve, random.Random(0)
    theirs = OPENSSL[curve.name]
    peer = ec.derive_private_key(rng.randrange(1, curve.n), theirs).public_key()
    point = peer.public_numbers().x, peer.public_numbers().y
    with ecc_soc.simulate(name) as accelerator:
        for table in (False, True):
            accelerator.build_table(curve) if table else accelerator.multiply(curve, 1)
            cycles = set()
            for key in (1, 2, curve.n - 1, 1 << curve.bits - 1, rng.randrange(1, curve.n)):
                private, message = ec.derive_private_key(key, theirs), rng.randbytes(9)
                shared = int.from_bytes(private.exchange(ec.ECDH(), peer), "big")
                assert accelerator.multiply(curve, key, point).x == shared
                agreeing, digest = accelerator.cycles, hashlib.sha256(message).digest()
                signature = utils.encode_dss_signature(*accelerator.ecdsa_sign(curve, key, digest))
                cycles.add((agreeing, accelerator.cycles))
                private.public_key().verify(signature, message, ECDSA)
                public = private.public_key().public_numbers()
                r, s = utils.decode_dss_signature(private.sign(message, ECDSA))
                assert accelerator.ecdsa_verify(curve, (public.x, public.y), digest, (r, s))
            assert not accelerator.ecdsa_verify(curve, point, digest, (r, s))
            assert len(cycles) == 1


@pytest.mark.parametrize("name", and_wide("Curve25519"))
def test_curve25519_as_on_every_core(name):
    """OpenSSL both ways, equal cycles, and the numbers at the ends of their ranges."""
    with closing(open_simulation(name)) as simulation:
        core = OnRtl(simulation)
        test_25519.test_x25519_in_constant_time_on_the_curve_the_twist_and_above_p(core)
        test_25519.test_the_widest_numbers_are_reduced(core)
        test_25519.test_keys_that_do_not_decode_or_have_small_order(core)
        for table in (False, True):
            test_25519.test_ed25519_signs_as_openssl_does_in_constant_time(core, table)
            test_25519.test_scalars_at_the_ends_and_a_key_outside_the_subgroup(core, table)


FILES = {"KAS_ECC_CDH_PrimitiveTest.txt": 25, "SigGen.txt": 60, "SigVer.rsp": 60}


@pytest.mark.parametrize("limit", [3, pytest.param(None, marks=SWEEP)])
@pytest.mark.parametrize("name", and_wide("P-256", "P-384"))
def test_the_published_vectors(name, limit):
    if not (directory := os.environ.get("FPMM_VECTORS")):
        pytest.skip("needs the directory that FPMM_VECTORS names")
    files = FILES | {f"point-at-infinity.org-P{resolve(name).max_bits}.txt": 52}
    with ecc_soc.simulate(name) as accelerator:
        for file, count in files.items():
            report = VectorFile(Path(directory, file)).run(accelerator, limit=limit)
            assert (report.passed, list(report.failures)) == (limit or count, [])


SECRET = bytes(range(32))


def derived(core, kinds):
    with ecc_soc.simulate(core, device_secret=SECRET) as accelerator:
        return [accelerator.derive_key(c, b"label", usage=u).public_key() for c, u in kinds]


@SWEEP
@pytest.mark.parametrize("name", OPENSSL)
def test_stored_keys_on_a_weierstrass_curve(name):
    curve, theirs = curves.by_name(name), OPENSSL[name]
    known, peer = (ec.derive_private_key(key, theirs) for key in (3**150, 5**100))
    with ecc_soc.simulate(f"{name}+keys") as accelerator:
        signer = accelerator.import_key(curve, 3**150, usage="sign")
        assert signer.public_key() == known.public_key()
        fixed = ec.ECDSA(hashes.SHA256(), deterministic_signing=True)
        assert signer.sign(b"text", fixed, low_s=False) == known.sign(b"text", fixed)
        for key in (signer, accelerator.generate_key(curve, usage="sign")):
            key.public_key().verify(key.sign(b"text", ECDSA), b"text", ECDSA)
        key = accelerator.generate_key(curve, usage="agree")
        shared = key.exchange(ec.ECDH(), peer.public_key())
        assert shared == peer.exchange(ec.ECDH(), key.public_key())
    kinds = [(curve, "sign"), (curve, "agree")]
    assert derived(f"{name}+keys", kinds) == derived("fast+keys", kinds)


@SWEEP
def test_stored_keys_on_curve25519():
    known = ed25519.Ed25519PrivateKey.from_private_bytes(SECRET)
    ours, peer = (x25519.X25519PrivateKey.from_private_bytes(k) for k in (SECRET, SECRET[::-1]))
    with ecc_soc.simulate("Curve25519+keys") as accelerator:
        signer = accelerator.import_key("Ed25519", SECRET, usage="sign")
        assert signer.sign(b"text" * 50) == known.sign(b"text" * 50)
        signer = accelerator.generate_key("Ed25519", usage="sign")
        signer.public_key().verify(signer.sign(b"text"), b"text")
        key = accelerator.import_key("X25519", SECRET, usage="agree")
        assert key.exchange(peer.public_key()) == ours.exchange(peer.public_key())
        key = accelerator.generate_key("X25519", usage="agree")
        assert key.exchange(peer.public_key()) == peer.exchange(key.public_key())
    kinds = [("Ed25519", "sign"), ("X25519", "agree")]
    assert derived("Curve25519+keys", kinds) == derived("fast+keys", kinds)


@SWEEP
def test_the_hash_engine():
    known, message = ed25519.Ed25519PrivateKey.from_private_bytes(SECRET), bytes(range(200))
    with ecc_soc.simulate("Curve25519+sha2") as accelerator:
        assert accelerator.hash("sha512", message) == hashlib.sha512(message).digest()
        assert accelerator.ed25519_sign(SECRET, message) == known.sign(message)
