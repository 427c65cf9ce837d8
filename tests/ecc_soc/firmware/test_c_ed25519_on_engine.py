"""Ed25519 signatures whose message goes through the hash engine, under a tag."""

import hashlib
import itertools
import random
import subprocess

import pytest
from cryptography.hazmat.primitives.asymmetric import ed25519

from ecc_core import Command, Outcome
from ecc_soc import registers
from tests.support.c_driver import Output, needs_cc

pytestmark = [needs_cc, pytest.mark.parametrize("c", ["Curve25519+sha2"], indirect=True)]
OK, WITHHELD = Outcome.SUCCESS, (Outcome.MESSAGE_CHANGED, Output(64))
SEED, DATA = bytes(range(32)), random.Random(0).randbytes(300)
PASSES = 4


def expanded(c):
    c.load_25519(), c.ed25519_build_table()
    return c.ed25519_expand(b"engine", SEED, Output(96))[1]


def test_the_tag_is_openssls_siphash(c):
    siphash = ["openssl", "mac", "-macopt", f"hexkey:{SEED[:16].hex()}", "-macopt", "size:8"]
    for message in (DATA[:length] for length in (0, 1, 7, 8, 127, 128, 129, 300)):
        tag = subprocess.check_output([*siphash, "-binary", "SIPHASH"], input=message)
        expected = OK, hashlib.sha512(b"abc" + message).digest(), tag
        assert c.tagged_sha512(SEED[:16], b"abc", message, Output(64), Output(8)) == expected


def test_signatures_are_openssls(c):
    key, theirs = expanded(c), ed25519.Ed25519PrivateKey.from_private_bytes(SEED)
    for message in (None, DATA[:1], DATA[:128], DATA):
        expected = OK, theirs.sign(message or b"")
        assert c.ed25519_sign_message(b"engine", key, message, Output(64)) == expected


def test_a_message_that_differs_in_any_passes(c):
    """In (False, False, True, True) each hash agrees with its repeat, so only the tags tell."""
    key, messages = expanded(c), (DATA[:130], DATA[:129] + bytes([DATA[129] ^ 1]))
    for pattern in itertools.product((False, True), repeat=PASSES):
        if len(set(pattern)) == 1:
            continue
        upcoming = iter(pattern)

        def at_each_start(address, value, upcoming=upcoming):
            if address == registers.HASH_START.address:
                c.change(2, messages[next(upcoming)])
            return value

        c.damage = at_each_start
        assert c.ed25519_sign_message(b"engine", key, messages[0], Output(64)) == WITHHELD
    assert Command.ED25519_SIGN not in c.commands


def test_a_bit_that_flips_on_its_way_to_the_engine(c):
    key, word = expanded(c), int.from_bytes(DATA[:4], "little")
    for damaged in range(PASSES):
        seen = itertools.count()
        c.damage = lambda _, value, seen=seen, damaged=damaged: (
            value ^ (value == word and next(seen) == damaged)
        )
        assert c.ed25519_sign_message(b"engine", key, DATA[:8], Output(64)) == WITHHELD
    assert Command.ED25519_SIGN not in c.commands
