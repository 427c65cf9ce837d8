"""Whole commands on a simulated board: what they cost on the line."""

from contextlib import nullcontext
from functools import partial

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa, x25519
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

import ecc_soc
from ecc_core.config.presets import resolve
from ecc_soc import Accelerator, DeviceError, connect, curves, registers
from ecc_soc.driver.transports.batch import Write
from ecc_soc.gateware.discovery import constants
from ecc_soc.serial import bus as serial_bus
from ecc_soc.serial.bus import SerialBus
from ecc_soc.serial.simulated_board import simulated_board
from tests.support.command import fpmm_json
from tests.support.line import TimedWire, Wire, memory_line

MESSAGE, ECDSA = b"over the line", [ec.ECDSA(SHA256())]
# How to make a key, and what `cryptography` needs besides it for ECDH and to verify.
KINDS = {
    "P-256": (partial(ec.generate_private_key, ec.SECP256R1()), [ec.ECDH()], ECDSA),
    "P-521": (partial(ec.generate_private_key, ec.SECP521R1()), [ec.ECDH()], ECDSA),
    "X25519": (x25519.X25519PrivateKey.generate, [], None),
    "Ed25519": (ed25519.Ed25519PrivateKey.generate, None, []),
    "RSA-2048": (partial(rsa.generate_private_key, 65537, 2048), None, [PKCS1v15(), SHA256()]),
}


@pytest.fixture(scope="module")
def line():
    with simulated_board("default") as line:
        yield line


@pytest.fixture
def traffic(tmp_path, monkeypatch):
    """Runs `fpmm ecdh` or `sign` on a line whose time is simulated, so nothing is sent again."""

    def run(line, command, kind):
        monkeypatch.setattr(
            "ecc_soc.connection.open_bus", lambda port: nullcontext(SerialBus(TimedWire(line)))
        )
        monkeypatch.chdir(tmp_path)
        make, to_agree, to_verify = KINDS[kind]
        key, options = make(), ("--key", "key", "--device", "port")
        private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (tmp_path / "key").write_bytes(private)
        if command == "ecdh":
            peer = make().public_key()
            public = peer.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
            (tmp_path / "peer").write_bytes(public)
            result = fpmm_json("ecdh", *options, "--peer", "peer")
            assert result["secret"] == key.exchange(*to_agree, peer).hex()
        else:
            (tmp_path / "message").write_bytes(MESSAGE)
            result = fpmm_json("sign", *options, "--out", "signature", "message")
            key.public_key().verify(bytes.fromhex(result["signature"]), MESSAGE, *to_verify)
        return result["round_trips"], result["line_bytes"], result["setup_round_trips"]

    return run


@pytest.mark.parametrize(
    ("command", "kind", "expected"),
    [
        ("ecdh", "P-256", (1, 230, 4)),
        ("sign", "P-256", (1, 261, 4)),
        ("ecdh", "X25519", (1, 188, 4)),
        ("sign", "Ed25519", (2, 482, 6)),
    ],
)
def test_a_command_s_round_trips_and_bytes(traffic, line, command, kind, expected):
    assert traffic(line, command, kind) == expected


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("core", "command", "kind", "expected"),
    [
        ("default", "ecdh", "P-521", (1, 477, 4)),
        ("default", "sign", "P-521", (1, 467, 4)),
        ("rsa", "sign", "RSA-2048", (2, 2758, 4)),
    ],
)
def test_and_those_that_take_longer(traffic, core, command, kind, expected):
    with simulated_board(core) as line:
        line.simulation.step(200_000)  # the erasure that follows a reset
        assert traffic(line, command, kind) == expected


@pytest.mark.sweep
def test_a_hardened_core_gets_its_entropy_with_each_command_after_the_first():
    with simulated_board("hardened") as line:
        core, costs = Accelerator(bus := SerialBus(TimedWire(line))), []
        for _ in range(2):
            core.ecdsa_sign(curves.P256, 5, bytes(32))
            costs.append((bus.meter.round_trips, bus.meter.line_bytes))
    assert costs == [(1, 261), (2, 261 + 499)]


def test_a_deterministic_signature_s_check_and_that_of_a_new_key(line):
    core, costs = Accelerator(bus := SerialBus(TimedWire(line))), []
    core.load_curve(curves.P256)
    for _ in range(2):
        before = dict(vars(bus.meter))
        core.ecdsa_sign(curves.P256, 5, bytes(32), deterministic=True)
        names = ("round_trips", "line_bytes", "setup_round_trips")
        costs.append([getattr(bus.meter, name) - before[name] for name in names])
    assert costs == [[3, 752, 3], [3, 752, 0]]


@pytest.mark.sweep
def test_each_later_rsa_signature_brings_the_entropy_for_its_blinding():
    numbers = KINDS["RSA-2048"][0]().private_numbers()
    parts = (getattr(numbers, name) for name in ("d", "p", "q", "dmp1", "dmq1", "iqmp"))
    key = ecc_soc.RsaKey(numbers.public_numbers.n, 65537, *parts)
    with simulated_board("rsa") as line:
        line.simulation.step(200_000)
        core, costs = Accelerator(bus := SerialBus(TimedWire(line))), []
        for _ in range(2):
            core.rsa_sign(key, bytes(32))
            costs.append((bus.meter.round_trips, bus.meter.line_bytes))
    assert costs == [(2, 2758), (4, 2758 + 4518)]


def test_a_core_that_sticks_is_reported_in_seconds(monkeypatch):
    """The core is a memory behind the bridge's RTL, whose STATUS says busy from a command on."""
    now = [0]

    class Sticking(SerialBus):
        def transfer(self, steps):
            busy = Write(registers.STATUS.address, [1 << registers.BUSY.low])
            starts = [
                n for n, step in enumerate(steps) if step.address == registers.COMMAND.address
            ]
            return super().transfer(
                [*steps[: starts[0]], busy, *steps[starts[0] :]] if starts else steps
            )

    def tick(frame):
        now[0] += 0.05
        return frame

    bus = Sticking(Wire(memory_line(), tick))
    bus.link.clock_hz = 150_000_000
    for register, word in constants(resolve("default")).items():
        bus.write(register.address, word)
    now[0] = 0
    monkeypatch.setattr(serial_bus.time, "monotonic", lambda: now[0])
    monkeypatch.setattr("ecc_soc.connection.open_bus", lambda port: nullcontext(bus))
    with pytest.raises(DeviceError, match="still busy"), connect("port") as board:
        board.ecdh(curves.P256, 3, curves.P256.generator)
    assert 4 < now[0] < 6
