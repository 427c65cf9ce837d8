"""Two runs that differ only in their secrets must leave every RAM and register the same."""

import random
from contextlib import closing

import pytest

from ecc_core import Command, Outcome, Slot, curves
from ecc_core.abi import RESULT_SLOTS
from ecc_soc import registers
from ecc_soc.driver.simulated import open_simulation
from tests.ecc_core.test_25519 import load as load_25519
from tests.support.curves import reference
from tests.support.raw import OnRtl

CURVE = curves.by_name("secp112r1")
SECRETS = (CURVE.n // 3, CURVE.n // 7)


@pytest.fixture(
    scope="module",
    params=[
        "default",
        "small",
        "hardened",
        "xc7",
        pytest.param("iddmm32", marks=pytest.mark.sweep),
        pytest.param("iddmm64", marks=pytest.mark.sweep),
    ],
)
def loaded(request):
    with closing(open_simulation(request.param)) as simulation:
        core = OnRtl(simulation)
        core.load(CURVE)
        core.entropy = False  # every run is to get the same
        yield core, simulation.snapshot()


def traces(loaded, scenario, secrets=SECRETS):
    """The names of all that is stored and differs after `scenario(core, secret)`."""
    core, start = loaded
    simulation, ends = core.simulation, []
    for secret in secrets:
        simulation.restore(start)
        scenario(core, secret)
        stored = {name: state for name, state in simulation.state.items() if state.stored}
        ends.append({n: [s.read(row) for row in range(s.depth)] for n, s in stored.items()})
    return {name for name in ends[0] if ends[0][name] != ends[1][name]}


def abort(core):
    core.bus.write(registers.ABORT.address, 1)
    assert core.finish() is Outcome.ABORTED


def reset(core):
    core.simulation.reset()
    assert core.finish() is Outcome.NONE


def start_signing(core, secret):
    core.start(Command.SIGN, {Slot.KEY: secret, Slot.NONCE: secret + 1, Slot.DIGEST: 5})


def test_the_inspection_sees_secrets_in_the_middle_of_a_command(loaded):
    def scenario(core, secret):
        start_signing(core, secret)
        core.bus.idle(50_000 if "entropy__valid" in core.simulation.state else 30_000)

    found = " ".join(traces(loaded, scenario))
    assert all(part in found for part in ("window cells", "bank0", "bank1", "multiplier1"))


def test_a_command_leaves_only_its_result_and_wipe_takes_that(loaded):
    def sign(core, secret):
        start_signing(core, secret)
        assert core.finish() is Outcome.SUCCESS

    def sign_and_wipe(core, secret):
        sign(core, secret)
        assert core.run(Command.WIPE, {Slot.KEY: secret}) is Outcome.SUCCESS
        assert core.run(Command.PUBLIC_KEY) is Outcome.BAD_SCALAR

    assert all(name.endswith("window cells") for name in traces(loaded, sign))
    window = next(s for n, s in loaded[0].simulation.state.items() if n.endswith("window cells"))
    rows = window.depth // len(Slot)
    secret_rows = (rows * slot + row for slot in (Slot.KEY, Slot.NONCE) for row in range(rows))
    assert not any(map(window.read, secret_rows))
    assert not traces(loaded, sign_and_wipe)


def test_errors_leave_nothing(loaded):
    def scenario(core, secret):
        assert core.sign(secret, CURVE.n + secret % 99, 5) == (Outcome.BAD_NONCE, (0, 0))
        assert core.multiply(secret, (1, 1)) == (Outcome.BAD_POINT, (0, 0))
        assert core.run(29, {Slot.KEY: secret}) is Outcome.UNKNOWN_COMMAND

    assert not traces(loaded, scenario)


@pytest.mark.parametrize("cycle", [0, 333, 20_011, 41_000])
@pytest.mark.parametrize("outcome", [Outcome.ABORTED, Outcome.NONE], ids=["abort", "reset"])
def test_abort_and_reset_leave_nothing(loaded, cycle, outcome):
    def scenario(core, secret):
        start_signing(core, secret)
        core.bus.idle(cycle)
        if outcome is Outcome.ABORTED:
            core.bus.write(registers.ABORT.address, 1)
        else:
            core.simulation.reset()
        assert core.finish() is outcome
        assert [core.read(slot) for slot in RESULT_SLOTS] == [0, 0]

    assert not traces(loaded, scenario)
    assert loaded[0].multiply(3, CURVE.generator)[0] is Outcome.NO_CURVE


def test_a_reset_erases_a_key_that_was_only_written(loaded):
    def scenario(core, secret):
        core.device.write_slot(Slot.KEY, secret, CURVE.bits)
        core.simulation.reset()
        assert core.finish() is Outcome.NONE

    assert not traces(loaded, scenario)


def test_no_blind_outlives_its_command():
    def scenario(core, seed):
        core.device.fill_pool(random.Random(seed).getrandbits)
        start_signing(core, SECRETS[0])
        assert core.finish() is Outcome.SUCCESS

    with closing(open_simulation("hardened")) as simulation:
        core = OnRtl(simulation)
        core.entropy = False
        core.load(CURVE)
        assert not traces((core, simulation.snapshot()), scenario)


def test_abort_in_any_cycle_around_the_end_of_a_command(rtl):
    rtl.load(CURVE)
    assert rtl.run(Command.WIPE) is Outcome.SUCCESS
    start, length = rtl.simulation.snapshot(), rtl.cost
    for cycle in [*range(24), *range(length - 24, length + 8)]:
        rtl.simulation.restore(start)
        rtl.start(Command.WIPE)
        rtl.bus.idle(cycle)
        rtl.bus.write(registers.ABORT.address, 1)
        assert rtl.finish() is Outcome.ABORTED
    rtl.load(CURVE)
    assert rtl.product(9, CURVE.generator) == reference(CURVE, 9)


def test_curve25519_leaves_nothing(rtl):
    def scenario(core, secret):
        numbers = {Slot.KEY: secret, Slot.NONCE: secret, Slot.NONCE_HIGH: secret, Slot.X: 9}
        for command in (Command.X25519, Command.ED25519_POINT, Command.ED25519_SIGN, Command.WIPE):
            assert core.run(command, numbers) is Outcome.SUCCESS

    load_25519(rtl)
    assert not traces((rtl, rtl.simulation.snapshot()), scenario, (3**160, 5**109))
