"""Keys as people have them. `cryptography` says which numbers each file holds."""

import base64
import os
import pty
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from asn1crypto import keys, pem
from cryptography.hazmat.primitives import serialization
from hypothesis import given, settings
from hypothesis import strategies as st

from ecc_cli.files.passphrase import Passphrase
from ecc_core import curves
from ecc_soc.keys import EcKey, Ed25519Key, RsaKey, X25519Key, encrypted
from ecc_soc.keys.numbers import parse_integer
from tests.support.command import needs_openssl, openssl

pytestmark = needs_openssl
needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")

GENERATE = {
    "EC": "ecparam -name prime256v1 -genkey",  # with EC PARAMETERS before the key
    "X25519": "genpkey -algorithm X25519",
    "Ed25519": "genpkey -algorithm Ed25519",
    "RSA": "genrsa 1024",
}
PASSPHRASE = "pass wörd"
LOCK = ("-passout", f"pass:{PASSPHRASE}")


def expected(kind, key):
    """The private key as its file has it, and the public key."""
    if kind == "EC":
        point = key.public_key().public_numbers()
        whole = EcKey(curves.P256, key.private_numbers().private_value, (point.x, point.y))
        return whole, replace(whole, scalar=None)
    if kind == "RSA":
        k = key.private_numbers()
        n, e = k.public_numbers.n, k.public_numbers.e
        return RsaKey(n, e, k.d, k.p, k.q, k.dmp1, k.dmq1, k.iqmp), RsaKey(n, e)
    make = X25519Key if kind == "X25519" else Ed25519Key
    return make(key.private_bytes_raw(), None), make(None, key.public_key().public_bytes_raw())


class Sample:
    def __init__(self, kind, directory):
        self.kind, self.path = kind, directory / kind
        self.path.write_bytes(openssl(*GENERATE[kind].split()))
        key = serialization.load_pem_private_key(self.path.read_bytes(), None)
        self.private, self.public = expected(kind, key)

    def converted(self, command, *more):
        return openssl(*command.split(), "-in", self.path, *more)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    directory = tmp_path_factory.mktemp("keys")
    return {kind: Sample(kind, directory) for kind in GENERATE}


@pytest.fixture(params=GENERATE)
def sample(samples, request):
    return samples[request.param]


@pytest.fixture
def read(tmp_path):
    def read(content, *, private=True, passphrase=f"{PASSPHRASE}\n".encode()):  # noqa: B008
        (tmp_path / "key").write_bytes(content)
        (tmp_path / "passphrase").write_bytes(passphrase)
        source = Passphrase(str(tmp_path / "passphrase"))
        return source.load_key(tmp_path / "key", private=private)

    return read


def as_saved(text):
    der = pem.unarmor(text.encode())[2]
    yield from (text.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16"))
    yield from (text.replace("\n", end).encode() for end in ("\r\n", "\r", "\n\t ", " ", "\\n"))
    yield f"Clé de test\nBag Attributes: <none>\n\n{text}\nThe end".encode("latin-1")
    yield from (der, der + b"\n", base64.encodebytes(der), der.hex().encode())
    yield from (der.hex(separator).upper().encode() + b"\r\n" for separator in ": ")


def test_however_it_was_saved(sample, read):
    for content in as_saved(sample.converted("pkey").decode()):
        assert read(content) == sample.private, content
    for content in as_saved(sample.converted("pkey -pubout").decode()):
        assert read(content, private=False) == sample.public, content


def test_as_openssl_writes_it(sample, read):
    assert read(sample.path.read_bytes(), private=False) == sample.private
    for command in ("pkey -text", "pkey -outform DER", "pkcs8 -topk8 -nocrypt -outform DER"):
        assert read(sample.converted(command)) == sample.private, command


def test_rsa_in_its_own_forms(samples, read, tmp_path):
    rsa = samples["RSA"]
    assert read(rsa.converted("rsa -traditional")) == rsa.private
    for form in ("PEM", "DER"):
        content = rsa.converted("rsa -RSAPublicKey_out", "-outform", form)
        assert read(content, private=False) == rsa.public
    three = read(openssl("genrsa", "-primes", 3, 1024))
    assert (pow(2, three.e * three.d, three.n), three.p, three.pss_only) == (2, None, False)
    pss = openssl("genpkey", "-algorithm", "RSA-PSS", "-pkeyopt", "rsa_keygen_bits:1024")
    assert read(pss).pss_only
    assert read(openssl("pkey", "-pubout", "-in", tmp_path / "key"), private=False).pss_only


def test_pkcs8_version_2_with_its_public_key(samples, read):
    sample = samples["Ed25519"]
    algorithm_and_key = sample.converted("pkey -outform DER")[5:]
    body = b"\x02\x01\x01" + algorithm_and_key + b"\x81\x21\x00" + sample.public.public
    assert read(bytes([0x30, len(body)]) + body) == sample.private


def test_certificates_and_chains(sample, samples, read, tmp_path):
    authority, root, public = samples["Ed25519"].path, tmp_path / "root", tmp_path / "public"
    openssl("req", "-new", "-x509", "-subj", "/CN=root", "-key", authority, "-out", root)
    public.write_bytes(sample.converted("pkey -pubout"))
    request = openssl("req", "-new", "-subj", "/CN=leaf", "-key", authority)
    (tmp_path / "request").write_bytes(request)
    issue = ("x509", "-req", "-in", tmp_path / "request", "-CA", root, "-CAkey", authority)
    leaf = openssl(*issue, "-force_pubkey", public)
    locked = sample.converted("pkcs8 -topk8", *LOCK)
    chains = leaf + root.read_bytes(), root.read_bytes() + leaf, locked + leaf
    for content in (leaf, pem.unarmor(leaf)[2], *chains):
        assert read(content, private=False, passphrase=b"not needed") == sample.public
    assert read(leaf + root.read_bytes() + sample.path.read_bytes()) == sample.private
    assert read(request, private=False) == samples["Ed25519"].public


@pytest.mark.parametrize(
    "options", ["", "-outform DER", "-v2 des3", "-v2 aes128 -v2prf hmacWithSHA1", "-scrypt"]
)
def test_encrypted_pkcs8(sample, read, options):
    content = sample.converted(f"pkcs8 -topk8 {options}", *LOCK)
    assert read(content) == read(content, private=False) == sample.private
    with pytest.raises(ValueError, match="passphrase is wrong"):
        read(content, passphrase=b"")


@pytest.mark.parametrize("kind", ["EC", "RSA"])
@pytest.mark.parametrize(
    "command",
    ["pkey -traditional -aes256", "pkey -traditional -des3", "pkcs8 -topk8 -v1 PBE-SHA1-3DES"],
)
def test_older_encryption(samples, read, kind, command):
    content = samples[kind].converted(command, *LOCK).replace(b"\n", b"\r\n  ")
    assert read(content) == samples[kind].private
    with pytest.raises(ValueError, match="passphrase is wrong"):
        read(content, passphrase=b"other")


def test_a_wrong_passphrase_that_leaves_good_padding(samples):
    locked = samples["EC"].converted("pkcs8 -topk8 -v1 PBE-SHA1-3DES -iter 1 -outform DER", *LOCK)
    decrypt = encrypted.pkcs8(locked)
    assert not any(decrypt(b"wrong %d" % number) for number in range(3000))


def test_an_encrypted_key_on_a_rare_curve(read, tmp_path):
    plain = read(openssl("ecparam", "-name", "secp112r2", "-genkey"))
    assert read(openssl("pkcs8", "-topk8", "-in", tmp_path / "key", *LOCK)) == plain


def test_passphrase_files(samples, read):
    sample = samples["X25519"]
    content = sample.converted("pkcs8 -topk8", *LOCK)
    for end, encoding in (("", "utf-8"), ("\r\nmore\r\n", "utf-8-sig"), ("\r\n", "utf-16")):
        assert read(content, passphrase=(PASSPHRASE + end).encode(encoding)) == sample.private


def test_the_prompt_does_not_echo(samples, tmp_path):
    (tmp_path / "key").write_bytes(samples["EC"].converted("pkcs8 -topk8", *LOCK))
    code = "import pathlib, sys, ecc_cli.files.passphrase as p\n"
    code += "print(p.Passphrase().load_key(pathlib.Path(sys.argv[1]), private=True).scalar)"
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stderr": theirs, "stdout": subprocess.PIPE}
    command = [sys.executable, "-c", code, tmp_path / "key"]
    with subprocess.Popen(command, start_new_session=True, **streams) as child:
        assert b"Passphrase for" in os.read(ours, 4096)
        os.write(ours, f"{PASSPHRASE}\n".encode())
        assert int(child.communicate(timeout=60)[0]) == samples["EC"].private.scalar
    assert b"pass" not in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


def ssh_keygen(*arguments):
    subprocess.run(["ssh-keygen", "-q", *map(str, arguments)], check=True, capture_output=True)


@needs_ssh
@pytest.mark.parametrize(
    ("kind", "options"), [("EC", "ecdsa"), ("Ed25519", "ed25519"), ("RSA", "rsa -b 1024")]
)
def test_openssh(read, tmp_path, kind, options):
    path = tmp_path / "id"
    ssh_keygen("-t", *options.split(), "-N", "", "-C", "a comment", "-f", path)
    private, public = expected(kind, serialization.load_ssh_private_key(path.read_bytes(), None))
    assert read(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n")) == private
    ssh_keygen("-s", path, "-I", "name", tmp_path / "id.pub")
    line = (tmp_path / "id.pub").read_bytes()
    for content in (line, b"# Mine\r\nno-pty " + line, (tmp_path / "id-cert.pub").read_bytes()):
        assert read(content, private=False) == public
    ssh_keygen("-p", "-P", "", "-N", PASSPHRASE, "-a", 2, "-f", path)
    assert read(path.read_bytes()) == private
    with pytest.raises(ValueError, match="passphrase is wrong"):
        read(path.read_bytes(), passphrase=b"other")
    slow = pem.unarmor(path.read_bytes())[2].replace(b"\0\0\0\2\0\0\0\1", b"\1\0\0\0\0\0\0\1")
    with pytest.raises(ValueError, match="too many rounds"):
        read(pem.armor("OPENSSH PRIVATE KEY", slow))


def test_what_is_ambiguous_or_unsupported_is_named(samples, read, tmp_path):
    ec, rsa = samples["EC"], samples["RSA"]
    slow = keys.EncryptedPrivateKeyInfo.load(ec.converted("pkcs8 -topk8 -outform DER", *LOCK))
    derivation = slow["encryption_algorithm"]["parameters"]["key_derivation_func"]
    derivation["parameters"]["iteration_count"] = 2**40
    damaged = keys.RSAPrivateKey.load(rsa.converted("rsa -traditional -outform DER"))
    damaged["prime1"] = 3
    roots = [
        openssl("req", "-new", "-x509", "-subj", f"/CN={s.kind}", "-key", s.path) for s in (ec, rsa)
    ]
    cases = [
        (ec.path.read_bytes() + openssl(*GENERATE["EC"].split()), "several different keys"),
        (ec.converted("pkey -pubout") + rsa.converted("pkey -pubout"), "several different keys"),
        (b"".join(roots), "several different keys"),
        (roots[0] * 257, "the limit is 256"),
        (b"ab" * 32, "32 bare bytes, which name no algorithm or curve"),
        (openssl("genpkey", "-algorithm", "Ed448"), "its key is ed448"),
        (openssl("pkcs12", "-export", "-nocerts", "-inkey", ec.path, *LOCK), "PKCS#12"),
        (ec.converted("pkcs8 -topk8 -v2 camellia128", *LOCK), "its cipher, .* is not supported"),
        (ec.converted("ec -camellia128", *LOCK), "CAMELLIA-128-CBC, is not supported"),
        (slow.dump(force=True), "iteration count must be from 1 to 10,000,000"),
        (damaged.dump(force=True), "not the product of its primes"),
        (openssl("dgst", "-sign", ec.path, ec.path), "an ECDSA signature"),
        (pem.armor("PUBLIC KEY", b"\x30\x00"), "its PUBLIC KEY is damaged"),
        (pem.armor("X509 CRL", b"\x30\x00"), "of the kind X509 CRL"),
        (b"PuTTY-User-Key-File-3: ssh-ed25519\n", "puttygen"),
        (b"sk-ssh-ed25519@openssh.com AAAAGnNr", "sk-ssh-ed25519@openssh.com are not supported"),
        (b"ssh-ed25519 AAAAC3Nz", "ssh-ed25519 key is damaged"),
        (b'{"kty": "EC"}', 'JSON Web Key lacks "crv"'),
    ]
    for content, message in cases:
        with pytest.raises(ValueError, match=message):
            read(content, private=False)


@pytest.fixture(scope="module")
def structures(samples):
    commands = ("pkey -outform DER", "pkey -pubout -outform DER")
    plain = [sample.converted(command) for sample in samples.values() for command in commands]
    lock = "pkcs8 -topk8 -outform DER"
    return plain + [samples["EC"].converted(lock, *how, *LOCK) for how in (["-iter", 1], [])]


@settings(max_examples=500)
@given(data=st.data())
def test_damage_gives_a_message_or_a_key(structures, read, data):
    content = data.draw(st.sampled_from(structures))
    position = data.draw(st.integers(0, min(110, len(content) - 1)))
    content = content[:position] + data.draw(st.binary(max_size=2)) + content[position + 1 :]
    try:
        outcome = read(content, private=False).name
    except ValueError as error:
        outcome = str(error)
    assert len(outcome.splitlines()) == 1


@pytest.mark.parametrize("text", ["0x0aFB12", "0X0A FB 12", "0a:fb:\n    12", "0x0A:FB:12"])
def test_hex_numbers(text):
    assert parse_integer(text, "It") == 0xAFB12
