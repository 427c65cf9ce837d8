"""The audit, the proofs and the known answers of a queue, and that each notices a fault."""

from contextlib import closing

import pytest

from ecc_core.config.presets import resolve
from ecc_soc import Peripheral
from ecc_soc.gateware.queue.dispatcher import Dispatcher
from ecc_soc.gateware.queue.jobs import Jobs
from ecc_soc.gateware.queue.mover import Mover
from ecc_soc.gateware.queue.ring import Station
from ecc_soc.prove import prove_core
from ecc_soc.simulation import open_simulation
from ecc_soc.verify.audit.timing import audit_timing
from ecc_soc.verify.audit.timing.gateware import find_leaks
from ecc_soc.verify.audit.timing.queue import find_secrets_in_queue
from ecc_soc.verify.known_answers.netlist import check_answers
from fpmm.netlist import NetlistError
from tests.support.faults import plant
from tests.support.queue import MIXED, TRIO, UNLIKE

SWEEP = pytest.mark.sweep


@pytest.fixture
def uncached(monkeypatch):
    """A planted fault is in no file, so the simulator must be found by its RTL."""
    monkeypatch.setattr("ecc_soc.simulation.cache_key", lambda configuration: None)


@pytest.mark.parametrize(
    "core",
    [
        TRIO,
        *(
            pytest.param(c, marks=SWEEP)
            for c in (UNLIKE, "Curve25519+x2", "fast+x2", "full+sha2+x2")
        ),
    ],
)
def test_a_queue_keeps_constant_time(core):
    report = audit_timing(resolve(core))
    assert (report.microcode, report.gateware, report.readback) == ([], [], [])


@pytest.mark.parametrize(
    ("method", "old", "new", "reached"),
    [
        (
            Mover.elaborate,
            "m.If(is_last_word)",
            "m.If(is_last_word & source[0])",
            "mover.fsm_state",
        ),
        pytest.param(
            Dispatcher.elaborate,
            'mover.idle).any()):\n                m.next = "FIND"',
            'mover.idle).any() & ~mover.i.data[0]):\n                m.next = "FIND"',
            "dispatcher.fsm_state",
            marks=SWEEP,
        ),
    ],
)
def test_a_secret_that_steers_the_queue_is_found(monkeypatch, method, old, new, reached):
    plant(monkeypatch, method, old, new)
    assert any(reached in leak.split(",")[0] for leak in find_leaks(Peripheral(TRIO)))


@SWEEP
def test_an_operand_that_comes_back_in_a_header_is_found(monkeypatch, uncached):
    plant(
        monkeypatch,
        Jobs.elaborate,
        "header.count.eq(count),",
        "header.count.eq(count), header.tag.eq(words.o.payload),",
    )
    assert find_secrets_in_queue(TRIO)


@pytest.mark.parametrize("only", [("dispatcher", "queue"), pytest.param((), marks=SWEEP)])
def test_the_proofs(only):
    proof = prove_core(TRIO, only=only)
    assert [(each.name, each.failed) for each in proof.properties if each.status != "PASS"] == []


@pytest.mark.parametrize("core", [TRIO, MIXED, UNLIKE], ids=["alike", "mixed", "unlike"])
def test_the_known_answers_reach_every_kind_of_core(core):
    with closing(open_simulation(core)) as simulation:
        names = check_answers(simulation, resolve(core))
    assert sum("through the queue" in name for name in names) == len(resolve(core).kinds)


@SWEEP
def test_the_known_answers_notice_a_dead_last_core(monkeypatch, uncached):
    plant(
        monkeypatch,
        Station.elaborate,
        "core.command.eq(message.argument)",
        "core.command.eq(message.argument ^ (index == 2) * (message.argument == 2))",
    )
    with (
        closing(open_simulation(TRIO)) as simulation,
        pytest.raises(NetlistError, match="the queue"),
    ):
        check_answers(simulation, TRIO)
