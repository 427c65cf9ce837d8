"""The job queue as its registers show it."""

import random

import pytest

from ecc_core import Command, Outcome, Slot
from ecc_soc import RefusedError, registers
from tests.support.curves import blindable, reference, signature
from tests.support.one_curve import FULL_LIMBS, TOY
from tests.support.queue import CURVE, MIXED, hosting

OK, NOTHING = Outcome.SUCCESS, (0, 0)


def test_every_job_is_answered_once_and_in_order(host):
    """Bad keys end long before the jobs in front of them, and the entries go round three times."""
    rng = random.Random(0)
    keys = [rng.choice([0, rng.randrange(1, CURVE.n)]) for _ in range(100)]
    answers, sent = [], 0
    while len(answers) < len(keys):
        if (
            sent < len(keys)
            and host.status["room"]
            and (sent == len(answers) or rng.random() < 0.7)
        ):
            host.public_key(0xFF00 + sent, keys[sent])
            sent += 1
        else:
            answers.append(host.take())
    wanted = [(OK, reference(CURVE, k)) if k else (Outcome.BAD_SCALAR, NOTHING) for k in keys]
    assert answers == [(0xFF00 + n, *each) for n, each in enumerate(wanted)]
    assert host.status == {"ready": 1, "results": 0, "room": 32}
    assert not host.was_refused()


def test_a_full_queue_refuses_a_job_and_an_empty_one_an_acknowledgement(host):
    for tag in range(32):
        host.public_key(tag, tag + 1)
    assert (host.status["room"], host.was_refused()) == (0, False)
    host.public_key(99, 5)
    assert host.was_refused()
    host.wait(32)
    assert host.take() == (0, OK, CURVE.generator)
    host.public_key(32, 33)
    assert [host.take() for _ in range(32)] == [
        (n, OK, reference(CURVE, n + 1)) for n in range(1, 33)
    ]
    assert not host.was_refused()
    host.write(registers.ACKNOWLEDGE)
    assert (host.status["room"], host.was_refused()) == (32, True)


@pytest.mark.parametrize(
    ("command", "numbers", "options", "outcome"),
    [
        (Command.PUBLIC_KEY, (), {}, Outcome.BAD_SIZE),
        (Command.PUBLIC_KEY, (1, 2), {}, Outcome.BAD_SIZE),
        (Command.VERIFY, (1,) * 6, {}, Outcome.BAD_SIZE),
        (Command.VERIFY, (1,) * 200, {}, Outcome.BAD_SIZE),
        (Command.PUBLIC_KEY, (), {"words": 0}, Outcome.BAD_SIZE),
        (Command.PUBLIC_KEY, (1,), {"words": 6}, Outcome.BAD_SIZE),
        (Command.PUBLIC_KEY, (1,), {"words": 1}, Outcome.NO_CURVE),
        (Command.PUBLIC_KEY, (1,), {"curve": blindable(41)}, Outcome.NO_CURVE),
        (Command.MULTIPLY, (1, 2, 3), {}, Outcome.BAD_POINT),
        (Command.LOAD_CURVE, (1,) * 5, {}, Outcome.UNKNOWN_COMMAND),
        (Command.BUILD_TABLE, (), {}, Outcome.UNKNOWN_COMMAND),
        (Command.X25519, (1, 2), {}, Outcome.UNKNOWN_COMMAND),
        (0x80 + Command.PUBLIC_KEY, (1,), {}, Outcome.UNKNOWN_COMMAND),
    ],
)
def test_a_bad_job_fails_alone(host, command, numbers, options, outcome):
    host.public_key(1, 7)
    host.submit(2, command, *numbers, **options)
    host.public_key(3, 9)
    good = [(tag, OK, reference(CURVE, key)) for tag, key in ((1, 7), (3, 9))]
    assert [host.take() for _ in range(3)] == [good[0], (2, outcome, NOTHING), good[1]]


def test_a_failed_job_shows_nothing_of_an_earlier_one(host):
    r, s = signature(CURVE, 5, 6, 7)
    host.submit(1, Command.VERIFY, *reference(CURVE, 5), 7, r, s)
    assert host.take() == (1, OK, NOTHING)
    host.submit(2, Command.SIGN_RECOVERABLE, 0, 6, 7, 0)  # whose recovery id shares a slot with s
    assert host.take() == (2, Outcome.BAD_SCALAR, NOTHING)


def test_only_finished_results_can_be_read(host):
    host.public_key(1, 7)
    host.submit(2, Command.MULTIPLY, 1, 2, 3)
    host.bus.idle(2000)
    assert (host.status["results"], host.read(registers.RESULTS), host.was_refused()) == (
        0,
        0,
        True,
    )
    host.wait(2)
    for word, is_beyond in ((9, False), (10, True)):
        host.bus.read(registers.RESULTS.address + 4 * word)
        assert host.was_refused() == is_beyond


def test_the_interrupt_comes_at_the_level(host):
    seen = set()
    host.write(registers.QUEUE_LEVEL, 4)
    for tag in range(5):
        host.public_key(tag, 2)
    while (before := host.status["results"]) < 5:
        irq = host.simulation.get("irq")
        if host.status["results"] == before:
            seen.add((before >= 4, irq))
    assert seen == {(False, 0), (True, 1)}
    assert [(host.take()[0], host.simulation.get("irq")) for _ in range(2)] == [(0, 1), (1, 0)]
    host.write(registers.QUEUE_LEVEL, 0)
    assert not host.simulation.get("irq")


def test_a_load_waits_for_earlier_jobs_and_reaches_every_core(host):
    other = blindable(33)
    for tag in range(7):
        host.public_key(tag, tag + 1)
    host.bus.write(registers.SIZE.address, other.bits)
    for name, slot in Command.LOAD_CURVE.definition.inputs.items():
        for index, word in enumerate(divmod(getattr(other, name), 1 << 32)[::-1]):
            host.bus.write(registers.slot_address(slot) + 4 * index, word)
    host.write(registers.COMMAND, Command.LOAD_CURVE)
    for tag in range(7, 14):
        host.public_key(tag, tag + 1, other)
    host.public_key(14, 1)
    wanted = [(n, OK, reference(CURVE if n < 7 else other, n + 1)) for n in range(14)]
    assert [host.take() for _ in range(15)] == [*wanted, (14, Outcome.NO_CURVE, NOTHING)]


def test_a_table_reaches_every_core(host):
    def cycles():
        start = host.simulation.cycles
        for tag in range(3):
            host.public_key(tag, 3)
        assert [host.take()[2] for _ in range(3)] == [reference(CURVE, 3)] * 3
        return host.simulation.cycles - start

    before = cycles()
    host.accelerator.build_table(CURVE)
    assert cycles() < 0.8 * before


def test_a_command_leaves_the_window_as_one_core_does(host):
    accelerator, slots = host.accelerator, (Slot.X, Slot.RESULT_X, Slot.KEY)
    x = reference(CURVE, 3)[0]
    accelerator.public_key(CURVE, 3)
    host.bus.write(registers.slot_address(Slot.X), 77)
    host.public_key(0, 9)
    host.take()
    assert [host.bus.read(registers.slot_address(s)) for s in slots] == [77, x % 2**32, 0]
    host.write(registers.COMMAND, 0x100 + Command.WIPE)
    host.bus.idle(1000)
    assert registers.OUTCOME.of(host.read(registers.STATUS)) == Outcome.UNKNOWN_COMMAND
    assert [host.bus.read(registers.slot_address(s)) for s in slots] == [77, 0, 0]


def test_a_job_goes_to_a_core_that_holds_its_curve():
    with hosting(MIXED) as host:
        accelerator, curves = host.accelerator, (FULL_LIMBS, TOY)
        assert [*map(accelerator.takes, (*curves, CURVE)), accelerator.cores] == [1, 1, 0, 3]
        for curve in curves:
            accelerator.load_curve(curve)
        with pytest.raises(RefusedError, match="No core here takes"):
            accelerator.load_curve(CURVE)
        for tag in range(8):
            host.public_key(tag, tag + 1, curves[tag % 2])
        assert [host.take()[2] for _ in range(8)] == [
            reference(curves[n % 2], n + 1) for n in range(8)
        ]

        accelerator.setup_cycles = 0
        assert accelerator.public_key(FULL_LIMBS, 5) == reference(FULL_LIMBS, 5)
        assert accelerator.setup_cycles == 0  # its own cores have kept it
        assert accelerator.public_key(TOY, 5) == reference(TOY, 5)
