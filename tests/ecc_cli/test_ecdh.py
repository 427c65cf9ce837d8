import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given, settings
from hypothesis import strategies as st

from ecc_core import curves
from ecc_soc import load_key
from ecc_soc.keys.domains import decode_point
from tests.support.command import (
    assert_bad_input,
    fpmm,
    fpmm_json,
    needs_openssl,
    openssl,
    prime_curves,
)
from tests.support.curves import reference

pytestmark = needs_openssl


def make_key(path, curve="secp112r1", *options):
    openssl("ecparam", "-name", curve, "-genkey", "-out", path, *options)
    public = path.with_suffix(".pub")
    openssl("pkey", "-in", path, "-pubout", "-out", public)
    return path, public


@pytest.fixture
def keys(tmp_path):
    """Our private key, the peer's private and public keys, and the secret."""
    (own, _), (other, peer) = make_key(tmp_path / "own"), make_key(tmp_path / "other")
    return own, other, peer, openssl("pkeyutl", "-derive", "-inkey", own, "-peerkey", peer).hex()


def derive(own, peer):
    return fpmm_json("ecdh", "--key", own, "--peer", peer)["secret"]


def test_every_prime_curve_that_openssl_lists(tmp_path):
    for name in prime_curves():
        (own, _), (_, peer) = make_key(tmp_path / "a", name), make_key(tmp_path / "b", name)
        if name == "SM2":  # OpenSSL keeps keys on this curve for SM2's own protocols
            key = load_key(own, private=True)
            x, _ = reference(key.curve, key.scalar, load_key(peer, private=False).point)
            expected = x.to_bytes(32, "big")
        else:
            expected = openssl("pkeyutl", "-derive", "-inkey", own, "-peerkey", peer)
        assert derive(own, peer) == expected.hex(), name


@pytest.mark.parametrize(
    "conversion",
    [
        "pkcs8 -topk8 -nocrypt",
        "pkcs8 -topk8 -nocrypt -outform DER",
        "ec -outform DER",
        "ec -no_public -text",
        "ec -param_enc explicit",
        "pkey -ec_param_enc explicit -outform DER",
    ],
)
def test_forms_of_private_key(keys, conversion):
    own, other, peer, secret = keys
    for path in (own, other):
        path.write_bytes(openssl(*conversion.split(), "-in", path))
    assert derive(own, peer) == derive(own, other) == secret


@pytest.mark.parametrize(
    "conversion",
    [
        "ec -pubout -outform DER -in",
        "ec -pubout -conv_form compressed -in",
        "ec -pubout -conv_form hybrid -param_enc explicit -in",
        "req -new -x509 -subj /CN=peer -key",
    ],
)
def test_forms_of_public_key(keys, conversion):
    own, other, peer, secret = keys
    peer.write_bytes(openssl(*conversion.split(), other))
    assert derive(own, peer) == secret


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_an_editor_saves_it(keys, encoding):
    own, _, peer, secret = keys
    own.write_bytes(f"My key\n{own.read_text()}".replace("\n", " \r\n  ").encode(encoding))
    assert derive(own, peer) == secret


def test_bad_keys(keys, tmp_path):
    own, _, peer, _ = keys
    public = openssl("pkey", "-pubin", "-in", peer, "-outform", "DER")
    cases = [
        (
            own,
            make_key(tmp_path / "p256", "prime256v1")[1],
            "different curves: secp112r1 and P-256",
        ),
        (peer, peer, "a private key is needed"),
        (own, public[:-1] + bytes([public[-1] ^ 1]), "not on the curve"),
        (b"hello\n", peer, "it is not a key"),
        (openssl("ecparam", "-name", "secp112r1"), peer, "only curve parameters"),
        (own.read_bytes()[:-40], peer, "cut short"),
        (openssl("pkcs8", "-topk8", "-in", own, "-passout", "pass:abcd"), peer, "encrypted"),
        (openssl("ec", "-aes128", "-in", own, "-passout", "pass:abcd"), peer, "encrypted"),
        (openssl("genpkey", "-algorithm", "X25519"), peer, "curves: X25519 and secp112r1"),
        (openssl("genpkey", "-algorithm", "Ed25519"), peer, "Ed25519 keys are not for ECDH"),
        (own, openssl("genrsa", "1024"), "RSA keys are not for ECDH"),
        (make_key(tmp_path / "binary", "sect163k1")[0], peer, "not a known prime curve"),
        (tmp_path, peer, "Is a directory"),
        (bytes(2**20 + 1), peer, "the limit is 1 MiB"),
    ]
    for *files, message in cases:
        for index, content in enumerate(files):
            if isinstance(content, bytes):
                files[index] = tmp_path / "bad"
                files[index].write_bytes(content)
        assert_bad_input(fpmm("ecdh", "--key", files[0], "--peer", files[1]), message)


@pytest.fixture(scope="module")
def explicit_key(tmp_path_factory):
    path = tmp_path_factory.mktemp("key") / "key"
    key = ec.derive_private_key(12345, ec.SECP192R1())
    formats = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    path.write_bytes(key.private_bytes(*formats, serialization.NoEncryption()))
    return path, openssl("ec", "-in", path, "-param_enc", "explicit", "-outform", "DER")


@settings(max_examples=400)
@given(data=st.data())
def test_a_damaged_key_is_refused_or_is_still_a_valid_key(explicit_key, data):
    path, content = explicit_key
    position = data.draw(st.integers(0, len(content) - 1))
    path.write_bytes(
        content[:position] + data.draw(st.binary(max_size=2)) + content[position + 1 :]
    )
    try:
        key = load_key(path, private=True)
    except ValueError:
        return
    assert key.curve == curves.P192
    assert 0 < key.scalar < key.curve.n


def test_point_at_infinity():
    with pytest.raises(ValueError, match="point at infinity"):
        decode_point(b"\0", 23, 1, 1)
