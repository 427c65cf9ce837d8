"""What a `StoredKey` computes, against `cryptography`, python-ecdsa and OpenSSL."""

import copy
import datetime
import hashlib
import io
import pickle
import random
import runpy
import subprocess
import sys

import pytest
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils, x25519
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_public_key,
)
from ecdsa import rfc6979

import ecc_soc
from ecc_core import Outcome, curves
from ecc_soc import RefusedError
from ecc_soc.driver.key_store import slots as key_slots
from tests.support.command import ROOT, needs_openssl, openssl
from tests.support.curves import blindable, is_signature, reference, signature
from tests.support.vault import SECRET

SMALL, SEED = curves.by_name("secp112r1"), bytes(range(32))
SHA2 = (hashes.SHA224(), hashes.SHA256(), hashes.SHA384(), hashes.SHA512())
ECDSA = ec.ECDSA(hashes.SHA256())
FACTORY = ROOT / "examples" / "factory" / "public_key.py"


def sweep(*values):
    return [pytest.param(value, marks=pytest.mark.sweep) for value in values]


def fitting(accelerator, name):
    curve = blindable(name) if isinstance(name, int) else curves.by_name(name)
    if curve.bits > accelerator.curve_bits:
        pytest.skip("the curve is too large for this core")
    return curve


def truncated(curve, digest):
    return int.from_bytes(digest) >> max(0, 8 * len(digest) - curve.n.bit_length())


@pytest.mark.parametrize("name", ["secp160r1", *sweep("P-256", "P-521", "secp112r2", 131)])
def test_a_deterministic_signature_is_rfc_6979s(accelerator, name):
    curve = fitting(accelerator, name)
    key = accelerator.import_key(curve, scalar := curve.n // 3, usage="sign")
    for algorithm in SHA2:
        digest = hashlib.new(algorithm.name, b"sample").digest()
        nonce = rfc6979.generate_k(curve.n, scalar, getattr(hashlib, algorithm.name), digest)
        wanted = signature(curve, scalar, nonce, truncated(curve, digest))
        data = b"sample"
        if algorithm.digest_size % 32:
            data, algorithm = digest, utils.Prehashed(algorithm)
        made = key.sign(data, ec.ECDSA(algorithm, deterministic_signing=True))
        assert made == utils.encode_dss_signature(*wanted)


def test_other_signatures_are_hedged_and_take_any_hash(accelerator):
    key, digest = accelerator.import_key(SMALL, 77, usage="sign"), hashlib.sha3_256(b"a").digest()
    made = {key.sign(data, ec.ECDSA(hashes.SHA3_256())) for data in (b"a", io.BytesIO(b"a"))}
    assert len(made) == 2
    for each in map(utils.decode_dss_signature, made):
        assert is_signature(SMALL, 77, truncated(SMALL, digest), *each)


def test_a_key_on_a_curve_of_the_library(accelerator):
    key = accelerator.import_key(ec.SECP256R1(), 77, usage="agree")
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    assert (key.curve.name, key.key_size, key.name) == ("secp256r1", 256, "P-256")
    assert key.public_key() == ec.derive_private_key(77, key.curve).public_key()
    peer = ec.generate_private_key(key.curve)
    assert key.exchange(ec.ECDH(), peer.public_key()) == peer.exchange(ec.ECDH(), key.public_key())
    with pytest.raises(ValueError, match="is on secp256k1, not on P-256"):
        key.exchange(ec.ECDH(), ec.generate_private_key(ec.SECP256K1()).public_key())


@pytest.mark.parametrize("name", [75, *sweep("secp112r2", "secp160r1", "SM2")])
def test_a_key_on_any_other_curve(accelerator, name):
    curve = fitting(accelerator, name)
    key = accelerator.generate_key(curve, usage="agree")
    assert not isinstance(key, ec.EllipticCurvePrivateKey)
    assert key.curve == curve
    shared, _ = reference(curve, 99, key.public_key())
    assert key.exchange(ec.ECDH(), reference(curve, 99)) == shared.to_bytes(curve.coordinate_bytes)


@pytest.mark.parametrize("length", [161, *sweep(0, 1, 128)])
def test_ed25519(accelerator, length, monkeypatch):
    monkeypatch.setattr(key_slots, "_MOST_STEPS", 5)
    key, message = accelerator.import_key("ed25519", SEED), random.Random(0).randbytes(length)
    own = ed25519.Ed25519PrivateKey.from_private_bytes(SEED)
    assert isinstance(key, ed25519.Ed25519PrivateKey)
    assert key.public_key() == own.public_key()
    file = io.BytesIO(b"skipped" + message)
    file.seek(7)
    assert key.sign(file) == own.sign(message)


@pytest.mark.sweep
def test_the_core_notices_a_file_that_changes(accelerator):
    class Changing(io.BytesIO):
        def seek(self, position):
            self.write(b"more")
            return super().seek(position)

    with pytest.raises(RefusedError, match="changed while it was being signed") as refusal:
        accelerator.generate_key("Ed25519").sign(Changing())
    assert refusal.value.outcome is Outcome.MESSAGE_CHANGED


def test_x25519(accelerator):
    key, own = accelerator.import_key("X25519", SEED), x25519.X25519PrivateKey
    assert isinstance(key, own)
    own = own.from_private_bytes(SEED)
    assert key.public_key() == own.public_key()
    peer = x25519.X25519PublicKey.from_public_bytes(b"\xff" * 32)  # above p, with the top bit set
    assert key.exchange(peer) == own.exchange(peer)
    with pytest.raises(RefusedError, match="small order"):
        key.exchange(x25519.X25519PublicKey.from_public_bytes(bytes(32)))


@needs_openssl
@pytest.mark.parametrize("curve", ["P-256", *sweep("Ed25519", "brainpoolP256r1", "P-384")])
def test_openssl_accepts_a_request_a_certificate_and_a_crl(accelerator, curve, tmp_path):
    algorithm = None if curve == "Ed25519" else hashes.SHA256()
    curve = fitting(accelerator, curve) if algorithm else curve
    key = accelerator.derive_key(curve, b"identity", usage="sign")
    name = x509.Name.from_rfc4514_string("CN=device")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builders = {
        "request": x509.CertificateSigningRequestBuilder(name),
        "root": certificate.add_extension(x509.BasicConstraints(True, None), critical=True),
        "crl": x509.CertificateRevocationListBuilder(name, now - day, now + day),
    }
    signed = {title: builder.sign(key, algorithm) for title, builder in builders.items()}
    request, root, crl = (tmp_path / title for title in signed)
    for title, each in signed.items():
        (tmp_path / title).write_bytes(each.public_bytes(Encoding.PEM))
    command = ["openssl", "req", "-verify", "-noout", "-in", request]  # 3.0 exits with 0 either way
    assert b"verify OK" in subprocess.check_output(command, stderr=subprocess.STDOUT)
    checks = ("-check_ss_sig", "-crl_check", "-CRLfile", crl)
    assert openssl("verify", *checks, "-CAfile", root, root).endswith(b": OK\n")


@pytest.mark.parametrize("name", ["secp160r1", *sweep("P-521", "secp112r2", 131)])
def test_the_factory_derives_the_same_scalar(accelerator, name):
    curve, scalar = fitting(accelerator, name), runpy.run_path(str(FACTORY))["scalar"]
    numbers = (curve.p, curve.a, curve.b, curve.n, curve.gx, curve.gy)
    for label, usage in ((b"", "sign"), (b"a", "agree"), (b"long" * 99, "sign")):
        wanted = reference(curve, scalar(SECRET, numbers, usage, label))
        public = accelerator.derive_key(curve, label, usage=usage).public_key()
        if isinstance(public, ec.EllipticCurvePublicKey):
            public = public.public_numbers().x, public.public_numbers().y
        assert public == wanted


@pytest.mark.parametrize(
    ("curve", "usage"), [("P-256", "sign"), ("Ed25519", "sign"), ("X25519", "agree")]
)
def test_the_factory_prints_the_same_public_key(accelerator, curve, usage, tmp_path):
    (tmp_path / "secret").write_bytes(SECRET)
    command = [sys.executable, FACTORY, tmp_path / "secret", curve, usage, "identity"]
    wanted = load_pem_public_key(subprocess.check_output(command))
    assert accelerator.derive_key(curve, b"identity", usage=usage).public_key() == wanted


def test_the_core_refuses_the_other_usage(accelerator):
    peer = x25519.X25519PrivateKey.generate().public_key()
    signer, agreer = (accelerator.generate_key(SMALL, usage=use) for use in ("sign", "agree"))
    for misuse in (
        lambda: signer.exchange(ec.ECDH(), SMALL.generator),
        lambda: agreer.sign(b"", ECDSA),
        lambda: accelerator.generate_key("Ed25519").exchange(peer),
        lambda: accelerator.generate_key("X25519").sign(b""),
    ):
        with pytest.raises(RefusedError, match="The stored key can only") as caught:
            misuse()
        assert caught.value.outcome is Outcome.WRONG_USAGE


def test_a_handle_gives_no_private_key(accelerator):
    key = accelerator.import_key(SMALL, 0xC0FFEE, usage="sign")
    assert isinstance(key, ecc_soc.StoredKey)
    assert copy.copy(key) is copy.deepcopy(key) is key
    assert repr(key) == "<StoredKey in slot 0: secp112r1, sign>"
    pkcs8 = (Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    for ask in (key.private_numbers, key.private_bytes_raw, lambda: key.private_bytes(*pkcs8)):
        with pytest.raises(TypeError, match="never leaves the core"):
            ask()
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(key)


def test_bad_arguments_of_a_key(accelerator):
    key, sha1 = accelerator.generate_key(SMALL, usage="sign"), hashes.SHA1()
    with pytest.raises(UnsupportedAlgorithm, match="signs with ec"):
        key.sign(b"", hashes.SHA256())
    with pytest.raises(UnsupportedAlgorithm, match="sha512, not sha1"):
        key.sign(b"", ec.ECDSA(sha1, deterministic_signing=True))
    for length in (19, 21):
        with pytest.raises(ValueError, match="must have 20 bytes"):
            key.sign(bytes(length), ec.ECDSA(utils.Prehashed(sha1)))
    with pytest.raises(TypeError, match="bytes or a binary file, not str"):
        key.sign("text", ECDSA)
    with pytest.raises(UnsupportedAlgorithm, match="agrees with ec"):
        key.exchange(ECDSA, SMALL.generator)
    with pytest.raises(TypeError, match="a public key or a point, not bytes"):
        key.exchange(ec.ECDH(), b"\x04")
    with pytest.raises(ValueError, match="not on the curve"):
        key.exchange(ec.ECDH(), (1, 1))
