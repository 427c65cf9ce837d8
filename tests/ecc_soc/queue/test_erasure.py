"""Nothing of a job's secrets is left in any register or RAM, however the job ends."""

from functools import cache

import pytest

from ecc_core import Command, Outcome, Slot
from ecc_soc import registers
from ecc_soc.verify.audit.harness.storage import peripheral_rams
from fpmm import Secrecy
from tests.support.erasure import stored_state
from tests.support.queue import CURVE, TRIO

KEYS = (0x12_3456_789A, 0x2D_CBA9_8765)
rams = cache(lambda: peripheral_rams(TRIO))


def traces(host, scenario):
    """The names of all that is stored and differs after `scenario(key)`, for two keys."""
    simulation, start, ends = host.simulation, host.simulation.snapshot(), []
    for key in KEYS:
        simulation.restore(start)
        scenario(key)
        ends.append(simulation.snapshot())
    names = stored_state(simulation, rams())
    return {name for name, *values in zip(names, *ends, strict=True) if values[0] != values[1]}


def agree(host, key, jobs=1):
    for tag in range(jobs):
        host.submit(tag, Command.MULTIPLY, key, *CURVE.generator)


def test_the_queues_are_declared_secret():
    secrecy = {ram.path[2:4]: ram.secrecy for ram in rams()}
    assert secrecy["jobs", "words"] is secrecy["results", "ram"] is Secrecy.ERASED


def test_a_job_is_erased_once_taken_and_its_result_once_acknowledged(host):
    def finish(key):
        agree(host, key, 4)
        host.wait(4)
        host.bus.read(registers.RESULTS.address)  # a result can be read any number of times

    def acknowledge(key):
        finish(key)
        assert [host.take()[1] for _ in range(4)] == [Outcome.SUCCESS] * 4
        host.bus.idle(20)

    start = host.simulation.snapshot()
    assert {name.split()[2] for name in traces(host, finish)} == {"results"}
    host.simulation.restore(start)
    assert not traces(host, acknowledge)


def test_a_refused_job_is_erased(host):
    def refuse(key):
        host.submit(0, Command.MULTIPLY, key, key)
        assert host.take()[1] is Outcome.BAD_SIZE

    assert not traces(host, refuse)


def test_a_command_is_erased(host):
    assert not traces(host, lambda key: host.accelerator.ecdh(CURVE, key, CURVE.generator))


@pytest.mark.parametrize("outcome", [Outcome.ABORTED, Outcome.NONE], ids=["abort", "reset"])
def test_an_abort_or_a_reset_empties_and_erases_everything(host, outcome):
    """It comes while a job is sent, while it runs, and in each cycle of its result's way back."""
    start = host.simulation.snapshot()
    agree(host, KEYS[0])
    submitted = host.simulation.cycles
    while not host.status["results"]:
        pass
    end = host.simulation.cycles - submitted

    def stop(key, cycles):
        host.bus.write(registers.slot_address(Slot.KEY), key % 2**32)
        agree(host, key)
        host.bus.idle(cycles)
        if cycles > end:  # with results, running jobs, waiting jobs, half a job and a command
            agree(host, key, 5)
            host.write(registers.JOB_DATA, key % 2**32)
            host.write(registers.COMMAND, Command.PUBLIC_KEY)
        host.write(registers.ABORT) if outcome is Outcome.ABORTED else host.simulation.reset()
        assert host.status["room"] == 0
        while registers.BUSY.of(status := host.read(registers.STATUS)):
            host.bus.idle(100)
        assert (registers.OUTCOME.of(status), host.status["room"]) == (outcome, 32)

    for cycles in (*range(0, 90, 7), end // 2, *range(end - 90, end + 10, 5)):
        host.simulation.restore(start)
        assert not traces(host, lambda key, cycles=cycles: stop(key, cycles)), cycles
    agree(host, 1)
    assert host.take()[:2] == (0, Outcome.NO_CURVE)
