"""The C driver's jobs, and PSA's threads, on a queue and on a single core."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives.asymmetric import ed25519, x25519

from ecc_core import Outcome, curves
from ecc_soc import registers
from ecc_soc.simulation import open_simulation
from tests.ecc_soc.firmware import test_psa_curves as entries
from tests.support.c_driver import CDriver, Output, needs_cc, own_curve
from tests.support.curves import is_signature, reference, signature
from tests.support.one_curve import FULL_LIMBS, TOY
from tests.support.psa import Status, needs_psa
from tests.support.queue import CURVE, MIXED, ONE, TRIO, UNLIKE

pytestmark = needs_cc
OK, BUSY, TIMEOUT, NO_JOB, DETERMINISTIC, LOW_S = Outcome.SUCCESS, 0x102, 0x101, 0xFF, 1, 2
OWN, SIZE, DIGEST = own_curve(CURVE), 5, b"\x12\x34\x56\x78"
on_both = pytest.mark.parametrize("c", [TRIO, ONE], indirect=True, ids=["queue", "one core"])
on_a_queue = pytest.mark.parametrize("c", [TRIO], indirect=True, ids=["queue"])


def octets(*numbers):
    return [number.to_bytes(SIZE) for number in numbers]


def agree(c, job, key):
    return c.submit_ecdh(OWN, job, *octets(key, *CURVE.generator))


def outputs(c, job, size=SIZE):
    status, *numbers = c.job_status(job, Output(size), Output(size))
    return status, *map(int.from_bytes, numbers)


@on_both
def test_jobs_of_each_kind_come_back_in_order(c):
    c.set_entropy()
    assert c.load_curve(OWN) == OK
    point, (r, s) = reference(CURVE, 5), signature(CURVE, 5, 6, int.from_bytes(DIGEST))
    assert [
        c.submit_verify(OWN, 0, *octets(*point), DIGEST, *octets(r, s)),
        c.submit_verify(OWN, 1, *octets(*point), DIGEST, *octets(r, s ^ 1)),
        agree(c, 2, 0),
        agree(c, 3, 7),
        c.submit_ecdsa_sign(OWN, 4, *octets(5), DIGEST, LOW_S),
    ] == [OK] * 5
    assert c.wait_for_job(4) == OK
    assert [c.next_job() for _ in range(5)] == [0, 1, 2, 3, NO_JOB]
    assert [outputs(c, n)[0] for n in range(3)] == [OK, Outcome.BAD_SIGNATURE, Outcome.BAD_SCALAR]
    assert outputs(c, 3)[:2] == (OK, reference(CURVE, 7)[0])
    _, r, s = outputs(c, 4)
    assert is_signature(CURVE, 5, int.from_bytes(DIGEST), r, s)
    assert 2 * s < CURVE.n
    assert c.wait_for_job(4) == Outcome.NONE  # it has been handed back once


@on_both
def test_a_bad_submission_takes_no_job(c):
    assert c.load_curve(OWN) == OK
    sign = OWN, 0, *octets(5), DIGEST
    assert c.submit_ecdsa_sign(*sign, 0) == Outcome.NO_ENTROPY
    assert c.submit_ecdsa_sign(*sign, DETERMINISTIC) == Outcome.BAD_OPERAND
    assert c.submit_ecdh(OWN, 0, *octets(1), None, None) == Outcome.BAD_OPERAND
    assert c.next_job() == NO_JOB
    assert (agree(c, 0, 1), agree(c, 0, 1)) == (OK, Outcome.BAD_OPERAND)
    assert c.submit_ecdh(b"secp112r1", 1, *[bytes(14)] * 3) == OK
    assert c.wait_for_job(1) in (Outcome.NO_CURVE, Outcome.BAD_SIZE)
    assert c.wait_for_job(0) == OK


@on_a_queue
def test_a_full_queue_and_the_interrupt(c):
    assert (c.load_curve(OWN), c.cores()) == (OK, 3)
    c.interrupt_at(5)
    assert [agree(c, n, n + 1) for n in range(33)] == [OK] * 32 + [BUSY]
    taken = []
    while len(taken) < 32:
        assert any(c.simulation.get("irq") or c.bus.idle(100) for _ in range(5000))
        woken = list(iter(c.next_job, NO_JOB))
        assert len(woken) >= min(5, 32 - len(taken))
        taken += woken
    assert [outputs(c, n)[1] for n in taken] == [reference(CURVE, n + 1)[0] for n in range(32)]
    assert not c.simulation.get("irq")

    c.enable_interrupt(1), c.set_wait(), c.accesses.clear()
    assert (agree(c, 0, 3), c.wait_for_job(0)) == (OK, OK)
    assert c.accesses.count(("sleep", 0)) == 1


@on_a_queue
@pytest.mark.parametrize("stop", ["abort", "reset"])
@pytest.mark.parametrize("count", [2, 32])
def test_lost_jobs_are_handed_back_and_the_queue_goes_on(c, stop, count):
    assert c.load_curve(OWN) == OK
    assert {agree(c, n, 9) for n in range(count)} == {OK}
    c.set_max_polls(1)
    assert c.wait_for_job(count - 1) == TIMEOUT
    c.set_max_polls(100_000)
    c.abort() if stop == "abort" else c.simulation.reset()
    assert c.wait_for_job(count - 1) == Outcome.ABORTED
    assert list(iter(c.next_job, NO_JOB)) == list(range(count - 1))
    assert (c.load_curve(OWN), agree(c, 0, 4), c.wait_for_job(0)) == (OK, OK, OK)


@on_a_queue
def test_a_reset_while_a_result_is_read_gives_no_half_secret(c):
    def reset_after_one_word(address, value):
        if address == registers.RESULTS.address + 4:
            c.simulation.reset()
        return value

    assert (c.load_curve(OWN), agree(c, 0, 9)) == (OK, OK)
    c.tamper = reset_after_one_word
    assert (c.wait_for_job(0), outputs(c, 0)[1]) == (Outcome.ABORTED, 0)


@on_a_queue
def test_a_program_that_starts_again_takes_no_old_result(c):
    assert (c.load_curve(OWN), agree(c, 0, 9), c.init_bus(), c.load_curve(OWN)) == (OK,) * 4
    assert (agree(c, 0, 4), c.wait_for_job(0)) == (OK, OK)
    assert outputs(c, 0)[1] == reference(CURVE, 4)[0]


def test_a_curve_that_no_core_takes_is_refused(harness):
    c = CDriver(harness, open_simulation(MIXED))
    assert c.init_bus() == OK
    assert [c.takes_curve(own_curve(each)) for each in (FULL_LIMBS, TOY, CURVE)] == [1, 1, 0]
    assert c.load_curve(OWN) == Outcome.OTHER_CURVE
    c.close()


@pytest.mark.parametrize("c", [UNLIKE], indirect=True, ids=["queue"])
def test_curve25519(c):
    ours, theirs = (x25519.X25519PrivateKey.from_private_bytes(bytes([n]) * 32) for n in (1, 2))
    signer = ed25519.Ed25519PrivateKey.from_private_bytes(bytes(32))
    public, made = signer.public_key().public_bytes_raw(), signer.sign(b"m")
    assert c.load_25519() == OK
    for job, peer in enumerate((theirs.public_key().public_bytes_raw(), bytes(32))):
        assert c.submit_x25519(job, bytes([1]) * 32, peer) == OK
    for job, message in ((2, b"m"), (3, b"n")):
        assert c.submit_ed25519_verify(b"SHA512", job, public, message, made) == OK
    assert [*map(c.wait_for_job, range(4))] == [OK, Outcome.BAD_POINT, OK, Outcome.BAD_SIGNATURE]
    assert outputs(c, 0, 32)[1].to_bytes(32) == ours.exchange(theirs.public_key())


@needs_psa
def test_psa_threads_run_side_by_side(psa):
    core = psa.attach(UNLIKE)
    core.device.wait = None  # the simulation has no lock of its own
    scalar = bytes(31) + b"\7"
    key, key_25519 = (entries.PAIR | entries.SECP_R1, 256, scalar), entries.KEY_25519
    public = entries.PUBLIC | entries.SECP_R1, 256, entries.point(curves.P256, 7)
    digest, theirs = (
        hashlib.sha256(b"m").digest(),
        x25519.X25519PrivateKey.from_private_bytes(entries.DIGEST),
    )

    def on_p256():
        assert psa.export_public_key(key) == public[2]
        made = psa.sign_hash(key, entries.ECDSA, digest)
        assert psa.verify_hash(public, entries.ECDSA, digest, made) == Status.SUCCESS

    def on_25519():
        for _ in range(3):
            assert psa.export_public_key(key_25519) == theirs.public_key().public_bytes_raw()

    def cycles(threads, *jobs):
        start = core.read(registers.CLOCK.address)
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda job: job(), jobs))
        return core.read(registers.CLOCK.address) - start

    cycles(1, on_p256, on_25519, on_p256)  # which loads both curves, and builds the table
    assert cycles(2, on_p256, on_25519) < 0.85 * cycles(1, on_p256, on_25519)
    assert psa.export_public_key(entries.KEY) == Status.NOT_SUPPORTED
