"""The Python driver's batches, on a queue and on a single core."""

import gc
import hashlib
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils, x25519
from cryptography.hazmat.primitives.hashes import SHA256

import ecc_soc
from ecc_core import Command, Outcome
from ecc_soc import Accelerator, DeviceError, Failure, curves, registers
from ecc_soc.driver.protocols.nonces import leftmost_bits
from ecc_soc.serial.bus import SerialBus
from ecc_soc.serial.simulated_board import simulated_board
from tests.support.curves import blindable, is_signature, reference, signature
from tests.support.line import Noise, TimedWire, lose, once
from tests.support.one_curve import TOY
from tests.support.queue import CURVE, ONE, TRIO, UNLIKE

DIGEST = b"\x12\x34\x56\x78"
IDLE = {"ready": 1, "results": 0, "room": 32}


def agreements(keys, curve=CURVE):
    return ((key, curve.generator) for key in keys)


def secrets(keys, curve=CURVE):
    return [reference(curve, key)[0].to_bytes(curve.coordinate_bytes) for key in keys]


def verification(key):
    return reference(CURVE, key), DIGEST, signature(CURVE, key, key + 1, int.from_bytes(DIGEST))


@pytest.fixture(params=[TRIO, ONE], ids=["queue", "one core"])
def accelerator(request):
    with ecc_soc.simulate(request.param) as accelerator:
        yield accelerator


def test_results_come_in_order_and_a_bad_job_is_false(accelerator):
    point, digest, (r, s) = good = verification(5)
    bad = [((1, 2), digest, (r, s)), (point, "text", (r, s)), (point, digest), None]
    forged = [(point, digest, (r, s + 1)), (point, digest, (r, 1 << 99))]
    results = list(accelerator.ecdsa_verify_many(CURVE, [good, *bad, *forged, good]))
    assert [*map(bool, results)] == [True, *[False] * 6, True]
    assert [type(each.error) for each in results[1:5]] == [ValueError, *[TypeError] * 3]
    assert results[5:7] == [False, False]
    assert list(accelerator.ecdh_many(CURVE, [])) == []


def test_a_refusal_by_the_core_is_a_failure(accelerator):
    small = (0, 0)  # of order 2
    failure, secret = accelerator.ecdh_many(CURVE, [(3, small), (3, CURVE.generator)])
    assert isinstance(failure, Failure)
    assert (failure.error.outcome, [secret]) == (Outcome.NOT_IN_SUBGROUP, secrets([3]))


def test_signing_retries_bad_nonces_and_checks_deterministic_ones(accelerator):
    keys, digest = range(1, 100), leftmost_bits(DIGEST, TOY.n)
    made = accelerator.ecdsa_sign_many(TOY, ((key, DIGEST) for key in keys), low_s=True)
    for key, (r, s) in zip(keys, made, strict=True):
        assert is_signature(TOY, key, digest, r, s)
        assert 2 * s < TOY.n
    alone = [accelerator.ecdsa_sign(CURVE, key, DIGEST, deterministic=True) for key in (1, 2)]
    jobs = [(1, DIGEST), (2, DIGEST)]
    assert list(accelerator.ecdsa_sign_many(CURVE, jobs, deterministic=True)) == alone
    assert accelerator.check_cycles > 0


def test_an_endless_iterable_is_read_only_a_little_ahead(accelerator):
    keys = count(1)
    results = accelerator.ecdh_many(TOY, agreements(keys, TOY))
    assert list(islice(results, 40)) == secrets(range(1, 41), TOY)
    assert next(keys) <= 41 + 32


def test_an_error_of_the_iterable_comes_after_the_earlier_results(accelerator):
    results = accelerator.ecdh_many(CURVE, agreements(6 // n for n in (1, 2, 0)))
    assert list(islice(results, 2)) == secrets([6, 3])
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_cycles_are_the_whole_batch_and_three_cores_take_a_third(host):
    jobs = [*agreements(range(1, 49))]
    with ecc_soc.simulate(ONE) as single:
        single.ecdh(CURVE, *jobs[0])
        alone, start = single.cycles, single._device.bus.cycles
        assert len(list(single.ecdh_many(CURVE, jobs[:4]))) == 4
        assert 4 * alone < single.cycles == single._device.bus.cycles - start
    start = host.simulation.cycles
    assert list(host.accelerator.ecdh_many(CURVE, jobs)) == secrets(range(1, 49))
    assert 0 < host.simulation.cycles - start - host.accelerator.cycles < 300
    assert 0.95 < 16 * alone / host.accelerator.cycles < 1


def test_batches_and_single_calls_share_the_queue(host):
    accelerator, keys, other = host.accelerator, range(1, 21), blindable(24)
    signed = accelerator.ecdsa_sign_many(CURVE, ((key, DIGEST) for key in keys))
    jobs = ((reference(CURVE, k), DIGEST, each) for k, each in zip(keys, signed, strict=True))
    streams = (
        accelerator.ecdsa_verify_many(CURVE, jobs),
        accelerator.ecdh_many(other, agreements(keys, other)),
    )
    for key, verdict, secret in zip(keys, *streams, strict=True):
        assert (verdict, [secret]) == (True, secrets([key], other))
        assert key % 8 or accelerator.public_key(TOY, key) == reference(TOY, key)
    assert host.status == IDLE


def test_threads_share_the_queue(host):
    def batch(first):
        return list(host.accelerator.ecdh_many(TOY, agreements(range(first, first + 40), TOY)))

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(batch, (1, 41, 81))) == [
            secrets(range(n, n + 40), TOY) for n in (1, 41, 81)
        ]


def test_a_batch_that_is_dropped_or_wiped_leaves_no_result(host):
    accelerator = host.accelerator
    results = accelerator.ecdh_many(TOY, agreements(range(1, 50), TOY))
    next(results)
    assert host.status != IDLE
    accelerator.wipe()
    assert host.status == IDLE
    assert list(islice(results, 20)) == secrets(range(2, 22), TOY)
    del results
    gc.collect()
    assert host.status == IDLE


@pytest.mark.parametrize("stop", ["abort", "reset"])
def test_lost_jobs_are_an_error_and_the_next_batch_works(host, stop):
    accelerator = host.accelerator
    results = accelerator.ecdh_many(TOY, agreements(range(1, 99), TOY))
    next(results)
    accelerator.abort() if stop == "abort" else host.simulation.reset()
    with pytest.raises(DeviceError, match=r"aborted|lost jobs"):
        list(results)
    assert list(accelerator.ecdh_many(TOY, agreements([5], TOY))) == secrets([5], TOY)
    host.simulation.reset()
    assert list(accelerator.ecdh_many(TOY, agreements([6, 7], TOY))) == secrets([6, 7], TOY)


@pytest.mark.parametrize("is_whole", [True, False])
def test_what_an_earlier_host_left_does_no_harm(host, is_whole):
    host.submit(0, Command.PUBLIC_KEY, 9) if is_whole else host.write(registers.JOB_DATA, 9)
    assert list(Accelerator(host.bus).ecdh_many(CURVE, agreements([2, 3]))) == secrets([2, 3])


def test_the_line_carries_many_jobs_in_a_round_trip_and_loses_none():
    keys = range(1, 65)
    with simulated_board(TRIO) as line:
        bus = SerialBus(wire := TimedWire(line))
        accelerator = Accelerator(bus)
        assert list(accelerator.ecdh_many(TOY, agreements(keys, TOY))) == secrets(keys, TOY)
        assert bus.meter.round_trips == 64 // 16 + 2

        results = accelerator.ecdh_many(TOY, agreements(keys, TOY))
        first = list(islice(results, 16))
        wire.homeward = once(lose)
        first += islice(results, 16)
        wire.homeward, wire.outward = Noise(0.02, seed=1), Noise(0.02, seed=2)
        assert [*first, *results] == secrets(keys, TOY)
        assert bus.link.retries > 2


def test_real_curves_on_cores_that_differ():
    with ecc_soc.simulate(UNLIKE) as accelerator:
        key, digest = ec.derive_private_key(12345, ec.SECP256R1()), hashlib.sha256(b"m").digest()
        (made,) = accelerator.ecdsa_sign_many(curves.P256, [(12345, digest)])
        key.public_key().verify(utils.encode_dss_signature(*made), b"m", ec.ECDSA(SHA256()))

        seeds = [bytes([n % 2]) * 32 for n in range(3)]
        signers = [*map(ed25519.Ed25519PrivateKey.from_private_bytes, seeds)]
        signed = list(accelerator.ed25519_sign_many((seed, b"m") for seed in [*seeds, b"short"]))
        assert (signed[:3], bool(signed[3])) == ([each.sign(b"m") for each in signers], False)
        public = signers[0].public_key().public_bytes_raw()
        jobs = [(public, b"m", signed[0]), (public, b"m", signed[1]), (bytes(32), b"m", signed[0])]
        valid, forged, refused = accelerator.ed25519_verify_many(jobs)
        assert (valid, forged, "small order" in str(refused.error)) == (True, False, True)

        ours, theirs = map(x25519.X25519PrivateKey.from_private_bytes, seeds[:2])
        peers = theirs.public_key().public_bytes_raw(), bytes(32)
        secret, zero = accelerator.x25519_many((seeds[0], peer) for peer in peers)
        assert (secret, bool(zero)) == (ours.exchange(theirs.public_key()), False)

        accelerator.setup_cycles = 0
        assert list(
            accelerator.ecdsa_verify_many(
                curves.P256, [(reference(curves.P256, 12345), digest, made)]
            )
        ) == [True]
        assert accelerator.setup_cycles == 0
        with pytest.raises(ecc_soc.RefusedError, match="No core here takes P-384"):
            accelerator.ecdh_many(curves.P384, [])
