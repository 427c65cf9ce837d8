"""The boot ROM's least version, with signatures from `cryptography`."""

import struct

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils

from ecc_cli.benchmark.secure_boot import CORE
from ecc_core.curves import P256
from ecc_soc import riscv
from ecc_soc.riscv import layout
from ecc_soc.riscv.simulated import simulate_frame
from tests.support.command import assert_bad_input, fpmm, fpmm_json

PROGRAM = struct.pack("<I", 0x0010_0073)  # ebreak
ECDSA = ec.derive_private_key(0xC0FFEE, ec.SECP256R1())
EDDSA = ed25519.Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
POINT = ECDSA.public_key().public_numbers()
KEYS = {
    "ecdsa": riscv.BootKey.ecdsa(P256, (POINT.x, POINT.y)),
    "ed25519": riscv.BootKey.ed25519(EDDSA.public_key().public_bytes_raw()),
}


def sign(image, scheme="ecdsa"):
    if scheme == "ed25519":
        return EDDSA.sign(image)
    pair = utils.decode_dss_signature(ECDSA.sign(image, ec.ECDSA(hashes.SHA256())))
    return b"".join(half.to_bytes(32) for half in pair)


def verdict(sent, scheme="ecdsa", *, rom=0, port=0, core=CORE):
    ran = simulate_frame(KEYS[scheme].from_version(rom), sent, core=core, min_version=port)
    said = ran.output.decode().splitlines()[-1].removeprefix("boot: ")
    assert (ran.ended == "ebreak") == ran.booted == (said == "verified")
    return said.removeprefix("refused: ")


def test_the_stamp_s_bytes():
    assert riscv.stamp(PROGRAM, 0x0102_0304) == bytes.fromhex("00004656 04030201") + PROGRAM
    assert riscv.stamp(riscv.stamp(PROGRAM, 1), 2) == riscv.stamp(PROGRAM, 2)


@pytest.mark.parametrize(
    ("version", "rom", "port", "boots"),
    [
        (None, 0, 0, True),
        (None, 1, 0, False),
        (None, 0, 1, False),
        (7, 7, 7, True),
        (7, 8, 0, False),
        (7, 0, 8, False),
        (2**31, 5, 2**31 - 1, True),
        (2**31 - 1, 0, 2**31, False),
        (2**32 - 1, 2**32 - 1, 0, True),
    ],
)
def test_the_higher_of_the_rom_s_and_the_port_s_least_version_holds(version, rom, port, boots):
    image = PROGRAM if version is None else riscv.stamp(PROGRAM, version)
    said = verdict(riscv.frame(image, sign(image)), rom=rom, port=port)
    assert said == ("verified" if boots else "the version is too old")


@pytest.mark.parametrize("core", [CORE, "default"], ids=["hash engine", "software"])
@pytest.mark.parametrize("scheme", KEYS)
def test_the_version_is_signed(scheme, core):
    image = riscv.stamp(PROGRAM + bytes(200), 3)
    signature = sign(image, scheme)
    assert verdict(riscv.frame(image, signature), scheme, core=core) == "verified"
    raised = riscv.frame(riscv.stamp(image, 4), signature)
    assert verdict(raised, scheme, core=core) == "the signature is not valid"


@pytest.mark.parametrize("scheme", KEYS)
def test_no_signature_is_valid_in_both_frames(scheme):
    plain, stamped = sign(PROGRAM, scheme), sign(image := riscv.stamp(PROGRAM, 0), scheme)
    assert verdict(riscv.frame(image, plain), scheme) == "the signature is not valid"
    assert verdict(riscv.frame(PROGRAM, stamped), scheme) == "the signature is not valid"
    whole = struct.pack("<3I", layout.FRAME_MARK, len(image), len(stamped)) + stamped + image
    assert verdict(whole, scheme) == "the stamp is misplaced"


def test_the_commands(tmp_path):
    program, image, key, signature = (tmp_path / name for name in ("bin", "img", "key", "sig"))
    program.write_bytes(PROGRAM)
    spki = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    key.write_bytes(EDDSA.public_key().public_bytes(*spki))
    assert fpmm_json("stamp", "--version", 7, "--out", image, program)["version"] == 7
    signature.write_bytes(EDDSA.sign(image.read_bytes()))
    boot = "boot", "--key", key, "--signature", signature, image, "--min-version"
    assert (fpmm(*boot, 7).status, fpmm(*boot, 8).status) == (0, 1)
    assert_bad_input(fpmm(*boot, 7, "--device", "none"), "fpmm build")
    assert_bad_input(fpmm("stamp", "--version", 2**32, "--out", image, program), "--version")
    assert_bad_input(fpmm("stamp", "--version", 8, "--out", program, program), "left alone")
    assert program.read_bytes() == PROGRAM
