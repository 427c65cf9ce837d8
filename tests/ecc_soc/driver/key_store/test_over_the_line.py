"""Stored keys on a simulated board."""

import os
import runpy
from contextlib import nullcontext

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

import ecc_soc
from ecc_core import Outcome, curves
from ecc_soc.driver.transports.meter import Meter
from ecc_soc.serial.bus import SerialBus
from ecc_soc.serial.simulated_board import simulated_board
from tests.support.command import ROOT, assert_bad_input, fpmm, fpmm_json, served
from tests.support.line import Noise, TimedWire
from tests.support.vault import SECRET

ECDSA = ec.ECDSA(hashes.SHA256())


@pytest.fixture(scope="module")
def line():
    with simulated_board("vault") as line:
        yield line


@pytest.mark.sweep
def test_round_trips(line):
    bus, counts = SerialBus(TimedWire(line)), []
    accelerator, peer = ecc_soc.Accelerator(bus), ec.generate_private_key(ec.SECP256R1())

    def counted(operation, *arguments, **named):
        before = bus.meter.round_trips
        result = operation(*arguments, **named)
        counts.append(bus.meter.round_trips - before)
        return result

    key = counted(accelerator.generate_key, curves.P256, usage="sign")
    key.public_key().verify(counted(key.sign, b"", ECDSA), b"", ECDSA)
    counted(key.destroy)
    key = accelerator.generate_key(curves.P256, usage="agree")
    shared = counted(key.exchange, ec.ECDH(), peer.public_key())
    assert shared == peer.exchange(ec.ECDH(), key.public_key())
    key = accelerator.generate_key("Ed25519")
    key.public_key().verify(counted(key.sign, bytes(1024)), bytes(1024))
    assert (counts, bus.link.retries) == ([2, 1, 1, 1, 3], 0)


@pytest.mark.sweep
def test_a_faulty_line_repeats_no_command(line):
    bus = SerialBus(TimedWire(line, Noise(0.002, seed=1), Noise(0.01, seed=2)))
    key, message = ecc_soc.Accelerator(bus).generate_key("Ed25519"), bytes(range(250)) * 3
    key.public_key().verify(key.sign(message), message)
    key.destroy()
    with pytest.raises(ecc_soc.RefusedError) as caught:
        key.sign(message)
    assert caught.value.outcome is Outcome.NO_KEY
    assert bus.link.retries > 2


@pytest.mark.sweep
@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs pseudo-terminals")
def test_a_key_outlasts_its_connection_and_a_self_test(tmp_path):
    (tmp_path / "secret").write_text(SECRET.hex() + "\n")
    factory = runpy.run_path(str(ROOT / "examples" / "factory" / "public_key.py"))
    public = factory["public_key"](SECRET, "P-256", "sign", b"identity")
    with served("--core", "vault", "--device-secret", tmp_path / "secret") as port:
        with ecc_soc.connect(port) as accelerator:
            accelerator.derive_key(curves.P256, b"identity", usage="sign")
        assert fpmm_json("selftest", "--device", port)["failed"] == 0
        with ecc_soc.connect(port) as accelerator:
            (key,) = accelerator.stored_keys()
            public.verify(key.sign(b"again", ECDSA), b"again", ECDSA)


@pytest.mark.parametrize(
    ("core", "content", "message"),
    [
        ("vault", bytes(33), "is no device secret"),
        ("vault", b"0123456789abcdef" * 2, "is no device secret"),
        ("vault", b"", "is empty"),
        ("default", SECRET, "needs a core with a key store"),
        ("default", SECRET.hex().encode("utf-16"), "needs a core with a key store"),
    ],
)
def test_a_bad_device_secret(core, content, message, tmp_path):
    (tmp_path / "secret").write_bytes(content)
    assert_bad_input(fpmm("serve", "--core", core, "--device-secret", tmp_path / "secret"), message)


@pytest.mark.sweep
def test_a_boards_stuck_noise_source_is_no_bad_input(monkeypatch):
    with ecc_soc.simulate_bus("vault") as bus:
        bus.noise, bus.meter = lambda bits: 0, Meter()
        monkeypatch.setattr("ecc_soc.connection.open_bus", lambda port: nullcontext(bus))
        run = fpmm("mul", "--curve", "secp112r1", "--scalar", 2, "--device", "port")
    assert run.status == 1
    assert "failed a health test" in run.err
