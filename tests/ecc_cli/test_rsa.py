"""`modexp`, and RSA in `sign`, `verify` and `vectors`."""

import hashlib
import json

import pytest
from asn1crypto import keys
from sympy import nextprime

import ecc_soc
from ecc_cli.benchmark.rsa import count_cycles
from ecc_soc import DeviceError, Pss, RsaKey
from tests.ecc_cli.test_vectors import published, verdict
from tests.support.command import assert_bad_input, fpmm, fpmm_json, needs_openssl, openssl

VECTORS = "SigGen15_186-2.txt"
PSS = ("-sigopt", "rsa_padding_mode:pss")


def modexp(base, exponent, modulus, *more):
    return "modexp", "--base", base, "--exponent", exponent, "--modulus", modulus, *more


@pytest.mark.parametrize("more", [(), ("--public",)])
@pytest.mark.parametrize("numbers", [(3, 2, 9), (0, 0, 1), (2**300, 65537, 1001)])
def test_modexp(numbers, more):
    assert fpmm_json(*modexp(*numbers, *more))["result"] == hex(pow(*numbers))


def test_only_a_public_exponent_shows_in_the_time():
    n = 2**127 - 1

    def cycles(*more):
        pairs = ((0, 0), (n + 1, 1), (5, n - 2))
        return [fpmm_json(*modexp(*pair, n, *more))["cycles"] for pair in pairs]

    assert len(set(cycles())) == 1
    short, _, long = cycles("--public")
    assert short < long // 2


def test_the_blind_is_fresh_and_has_its_width():
    n = 2**127 - 1
    right = fpmm_json(*modexp(3, 5, n, "--order", n - 1))
    assert right["result"] == hex(243)
    wide = fpmm_json(*modexp(3, 5, n, "--order", n - 1, "--blind-bits", 200))
    assert (wide["result"], wide["cycles"] > right["cycles"]) == (hex(243), True)
    assert len({fpmm_json(*modexp(3, 5, n, "--order", 1))["result"] for _ in range(2)}) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((2, 3, 10), "must be odd"),
        ((2, 3, 0), "must be odd"),
        ((-2, 3, 9), "base must not be negative"),
        ((2, "x", 9), "exponent must be a decimal"),
        ((2, 3, 2**4096 + 1), "4097 bits, and the core takes 4096"),
        ((2, 2**64, 9), "no wider than the modulus"),
        ((2, 3, 9, "--order", 0), "order must be positive"),
        ((2, 3, 9, "--order", 6, "--public"), "needs no blinding"),
        ((2, 3, 9, "--blind-bits", 8), "needs --order"),
        ((2, 3, 9, "--order", 6, "--blind-bits", 0), "from 1 to 4096"),
        ((2, 3, 9, "--core", "small"), "no modular powers"),
    ],
)
def test_bad_numbers(arguments, message):
    assert_bad_input(fpmm(*modexp(*arguments)), message)


def test_the_cycle_goals():
    figures = count_cycles()
    cycles, setup = figures["cycles"], figures["setup_cycles"]
    assert cycles["modexp-1018"] <= 929_519
    assert cycles["modexp-1018 blinded"] <= 946_127
    assert cycles["RSA-2048 verify"] + setup["RSA-2048 verify"] <= 95_000
    assert cycles["RSA-2048 sign blinded"] + setup["RSA-2048 sign blinded"] <= 2_500_000
    assert cycles["RSA-2048 sign"] < cycles["RSA-2048 sign blinded"]


class Files:
    def __init__(self, directory, *generate):
        self.key, self.public, self.message, self.signature = (directory / name for name in "kpms")
        self.key.write_bytes(openssl(*generate))
        self.public.write_bytes(openssl("pkey", "-in", self.key, "-pubout"))
        self.message.write_bytes(b"firmware")

    def sign(self, *more):
        return "sign", "--key", self.key, "--out", self.signature, self.message, *more

    def verify(self, *more):
        given = ("--key", self.public, "--signature", self.signature)
        run = fpmm("verify", *given, self.message, "--json", *more)
        report = json.loads(run.out)
        assert run.status == (0 if report["valid"] else 1)
        return report.get("padding")

    def both_ways(self, ours, theirs):
        """The padding that `verify` finds in OpenSSL's signature."""
        fpmm_json(*self.sign(*ours))
        openssl("dgst", *theirs, "-verify", self.public, "-signature", self.signature, self.message)
        self.signature.write_bytes(openssl("dgst", *theirs, "-sign", self.key, self.message))
        return self.verify(*(option for option in ours if option != "--blind"))


@needs_openssl
@pytest.mark.sweep
@pytest.mark.parametrize("bits", [2048, 4096])
def test_openssl_both_ways_on_the_full_core(tmp_path, bits):
    files = Files(tmp_path, "genrsa", bits)
    assert files.both_ways(("--core", "full", "--padding", "pss", "--blind"), PSS) == "pss"


@needs_openssl
@pytest.mark.parametrize(
    "generate",
    [
        ("genrsa", 777),
        ("genrsa", "-3", 769),
        pytest.param(("genrsa", "-primes", 3, 1024), marks=pytest.mark.sweep),
        *(pytest.param(("genrsa", n), marks=pytest.mark.sweep) for n in (2048, 3072, 4096)),
    ],
)
def test_openssl_both_ways(tmp_path, generate):
    files = Files(tmp_path, *generate)
    assert files.both_ways(("--hash", "sha512"), ("-sha512",)) == "pkcs1"
    assert files.both_ways(("--padding", "pss", "--blind"), PSS) == "pss"
    assert (files.verify(), files.verify("--padding", "pkcs1")) == ("pss", None)
    assert files.verify("--salt-bytes", 3) is None
    assert files.verify("--hash", "sha3-256") is None


@needs_openssl
def test_keys_that_are_only_for_pss(tmp_path):
    generate = ("genpkey", "-algorithm", "RSA-PSS", "-pkeyopt", "rsa_keygen_bits:640")
    assert Files(tmp_path, *generate).both_ways((), ("-sha256",)) == "pss"
    limits = ("-pkeyopt", "rsa_pss_keygen_md:sha384", "-pkeyopt", "rsa_pss_keygen_saltlen:11")
    files = Files(tmp_path, *generate, *limits)
    assert files.both_ways((), ("-sha384",)) == "pss"
    assert_bad_input(fpmm(*files.sign("--hash", "sha256")), "only for sha384")
    assert_bad_input(fpmm(*files.sign("--padding", "pkcs1")), "only for PSS")
    assert_bad_input(fpmm(*files.sign("--salt-bytes", 10)), "at least 11")


@needs_openssl
def test_bad_signatures_keys_and_options(tmp_path):
    files = Files(tmp_path, "genrsa", 516)
    good = openssl("dgst", "-sign", files.key, files.message)
    key = keys.PrivateKeyInfo.load(
        openssl("pkcs8", "-topk8", "-nocrypt", "-in", files.key, "-outform", "DER")
    )
    key = key["private_key"].parsed
    number, n = int.from_bytes(good), key["modulus"].native
    changed = [value.to_bytes(len(good)) for value in (0, 1, n, number ^ 1, number + n)]
    for signature in (b"", good[1:], b"\0" + good, *changed, good):
        files.signature.write_bytes(signature)
        assert files.verify() == ("pkcs1" if signature == good else None)

    assert_bad_input(fpmm(*files.sign("--hash", "sha512")), "too short for sha512")
    assert_bad_input(fpmm(*files.sign("--format", "der")), "no DER form")
    assert_bad_input(fpmm(*files.sign("--core", "small")), "no modular powers")
    key["exponent1"] = key["exponent1"].native ^ 2
    files.key.write_bytes(key.dump(force=True))
    assert_bad_input(fpmm(*files.sign()), "do not agree")
    files.key.write_bytes(openssl("ecparam", "-genkey", "-name", "prime256v1"))
    assert_bad_input(fpmm(*files.sign("--padding", "pss")), "only for RSA")
    assert files.signature.read_bytes() == good


def test_the_driver_with_unequal_primes_a_leading_zero_and_a_wrong_key():
    p, q, e = nextprime(2**200), nextprime(2**96), 65537
    d = pow(e, -1, (p - 1) * (q - 1))
    key = RsaKey(p * q, e, d, p, q, d % (p - 1), d % (q - 1), pow(q, -1, p))
    digest, how = hashlib.sha1(b"").digest(), {"hash_name": "sha1", "pss": Pss(salt_bytes=0)}
    with ecc_soc.simulate("rsa") as device:
        signature = device.rsa_sign(key, digest, **how)
        assert (len(signature), signature[0]) == (38, 0)
        assert device.rsa_verify(key, digest, signature, **how)
        assert not device.rsa_verify(key, digest, signature[1:], **how)
        congruent = (int.from_bytes(signature) + key.n).to_bytes(38)
        assert not device.rsa_verify(key, digest, congruent, **how)
        with pytest.raises(DeviceError, match="own check"):
            device.rsa_sign(RsaKey(key.n, e, d + 2), digest, **how)
        with pytest.raises(ValueError, match="needs d"):
            device.rsa_sign(RsaKey(key.n, e), digest, **how)
        with pytest.raises(ValueError, match="must have 32 bytes"):
            device.rsa_sign(key, digest)


def test_the_start_of_the_published_file():
    assert verdict(published(VECTORS), "--limit", 3) == (0, "3 passed, 0 failed, 0 skipped")


@pytest.mark.parametrize(("right", "wrong"), [("S = 53ab", "S = 53ac"), ("d = 5dfc", "d = 5dfd")])
def test_a_changed_vector_fails(tmp_path, right, wrong):
    (tmp_path / "v").write_text(published(VECTORS).read_text().replace(right, wrong))
    assert verdict(tmp_path / "v", "--limit", 2) == (1, "1 passed, 1 failed, 0 skipped")


@pytest.mark.sweep
@pytest.mark.parametrize("core", ["rsa", "full"])
def test_every_published_case(core):
    assert verdict(published(VECTORS), "--core", core) == (0, "250 passed, 0 failed, 0 skipped")
