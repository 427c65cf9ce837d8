"""Two runs that differ only in their secrets must leave every RAM and register the same."""

import random
from contextlib import closing
from types import SimpleNamespace

import pytest
from amaranth import Module
from amaranth.lib import memory, wiring

from ecc_core import PRESETS, Command, Outcome, Slot, curves
from ecc_core.abi import RESULT_SLOTS
from ecc_soc import registers
from ecc_soc.simulation import open_simulation
from ecc_soc.verify.audit.harness.session import block_signal
from ecc_soc.verify.audit.harness.storage import peripheral_rams
from fpmm import Secrecy, declare_ram, sim
from fpmm.hdl.elaboration import Hierarchy
from fpmm.hdl.secrecy import declared_rams
from tests.ecc_core.programs.curve25519 import test_25519
from tests.ecc_core.programs.kummer import test_kummer
from tests.ecc_core.programs.rsa import test_rsa
from tests.support import erasure
from tests.support.curve25519 import BLINDED_25519
from tests.support.curves import reference
from tests.support.erasure import abort, rams_of, reset, starting_point
from tests.support.raw import OnRtl

QUICK = (
    "default",
    "fast",
    "full",
    "small",
    "hardened",
    "rectangular",
    "rsa",
    "kummer",
    "P-256",
    "Curve25519",
)  # the rest are a sweep
CURVE = curves.by_name("secp112r1")
SECRETS = (CURVE.n // 3, CURVE.n // 7)
INVERTING = 2100  # cycles into a signature, when any inverter is at work on the nonce
WIDE_SECRETS = (3**160, 5**109)


def having(command, *more):
    """A parameter for each preset that has `command`."""
    return [
        pytest.param(
            *(name, *more),
            marks=() if name in QUICK else pytest.mark.sweep,
            id="-".join([name, *(value.__name__ for value in more)]),
        )
        for name, preset in PRESETS.items()
        if preset.supports(command)
    ]


@pytest.fixture(scope="module", params=having(Command.SIGN))
def loaded(request):
    with closing(open_simulation(request.param)) as simulation:
        core = OnRtl(simulation)
        core.curve = PRESETS[request.param].curve or CURVE
        assert core.load(core.curve) is Outcome.SUCCESS
        core.entropy = False  # every run is to get the same
        yield starting_point(core, rams_of(request.param))


def traces(start, scenario, secrets=None):
    order = getattr(start[0], "curve", CURVE).n
    return erasure.traces(start, scenario, secrets or (order // 3, order // 7))


def filling(core):
    """About the cycles in which a random generator fills the pool, before the core starts."""
    return 15_500 * ("drbg" in core.device.features)


def has_field_unit(core):
    return any("field_unit" in name for name in core.simulation.state)


def multiplying(core):
    """Parts of the names of a RAM of products, and of the multiplier that makes them."""
    return ("field_unit file", "arithmetic") if has_field_unit(core) else ("bank1", "multiplier1")


def start_signing(core, secret):
    core.start(Command.SIGN, {Slot.KEY: secret, Slot.NONCE: secret + 1, Slot.DIGEST: 5})


def until_an_inverse_is_held(core, secret):
    """A core that splits its scalar inverts last, and holds the inverse for only a few cycles."""
    start_signing(core, secret)
    states = core.simulation.state.items()
    (held,) = (ram for name, ram in states if "inversion held" in name and ram.depth > 1)
    for _ in range(100_000):
        if held.read():
            return
        core.simulation.step()


def test_the_inspection_sees_secrets_in_the_middle_of_a_command(loaded):
    def scenario(core, secret):
        start_signing(core, secret)
        core.bus.idle(cycles)

    is_blinded = any(name.startswith("block primary") for name in loaded[0].simulation.state)
    cycles = 50_000 if is_blinded else 12_000  # the blind's digits come before the nonce's
    cycles += filling(loaded[0])
    found = " ".join(traces(loaded, scenario))
    assert all(part in found for part in ("window ram cells", "bank0", *multiplying(loaded[0])))
    if not is_blinded and any("inversion" in name for name in loaded[0].simulation.state):
        assert "inversion held" in " ".join(traces(loaded, until_an_inverse_is_held))
        cycles = INVERTING
        if not has_field_unit(loaded[0]):  # such a core's own tests watch its inverter
            assert "inverter g" in " ".join(traces(loaded, scenario))


def test_a_command_leaves_only_its_result_and_wipe_takes_that(loaded):
    def sign(core, secret):
        start_signing(core, secret)
        assert core.finish() is Outcome.SUCCESS

    def sign_and_wipe(core, secret):
        sign(core, secret)
        assert core.run(Command.WIPE, {Slot.KEY: secret}) is Outcome.SUCCESS
        assert core.run(Command.PUBLIC_KEY) is Outcome.BAD_SCALAR

    assert all(name.endswith("window ram cells") for name in traces(loaded, sign))
    window = block_signal(loaded[0].simulation, "window ram cells")
    rows = window.depth // len(Slot)
    secret_rows = (rows * slot + row for slot in (Slot.KEY, Slot.NONCE) for row in range(rows))
    assert not any(map(window.read, secret_rows))
    assert not traces(loaded, sign_and_wipe)


def test_errors_leave_nothing(loaded):
    def scenario(core, secret):
        assert core.sign(secret, core.curve.n + secret % 99, 5) == (Outcome.BAD_NONCE, (0, 0))
        assert core.multiply(secret, (1, 1)) == (Outcome.BAD_POINT, (0, 0))
        assert core.run(29, {Slot.KEY: secret}) is Outcome.UNKNOWN_COMMAND

    assert not traces(loaded, scenario)


@pytest.mark.parametrize("cycle", [0, 333, INVERTING, 12_011, 31_000])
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
    assert loaded[0].multiply(3, loaded[0].curve.generator)[0] is Outcome.NO_CURVE


def test_a_reset_erases_a_key_that_was_only_written(loaded):
    def scenario(core, secret):
        core.device.write_slot(Slot.KEY, secret, core.curve.bits)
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
        assert not traces(starting_point(core, rams_of("hardened")), scenario)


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


def x25519(core):
    """Like those below, it loads the core, and gives its commands and two sets of numbers."""
    assert test_25519.load(core) is Outcome.SUCCESS
    slots = (Slot.KEY, Slot.NONCE, Slot.NONCE_HIGH)
    numbers = [{Slot.X: 9, **dict.fromkeys(slots, secret)} for secret in WIDE_SECRETS]
    return (Command.X25519,), numbers


def edwards_window(core):
    return (Command.ED25519_POINT,), x25519(core)[1]


def edwards_comb(core):
    commands, secrets = edwards_window(core)
    assert core.run(Command.ED25519_TABLE) is Outcome.SUCCESS
    return commands, secrets


def edwards_signature(core):
    return (Command.ED25519_SIGN,), x25519(core)[1]


def rsa(core):
    n, _, crt = test_rsa.make_key(200)
    assert test_rsa.load(core, n) is Outcome.SUCCESS
    public = {Slot.X: 2, Slot.A: test_rsa.E}
    return (Command.RSA_SIGN_CRT, Command.MODEXP), [
        public | {Slot[name.upper()]: value for name, value in key.items()}
        for key in (crt, test_rsa.swapped(crt))
    ]


def surface(core):
    assert test_kummer.load(core) is Outcome.SUCCESS
    point = test_kummer.GENERATOR
    return (Command.KUMMER_MULTIPLY,), [test_kummer.operands(core, k, point) for k in WIDE_SECRETS]


@pytest.mark.parametrize(
    ("preset", "prepare"),
    having(Command.X25519, x25519)
    + having(Command.ED25519_POINT, edwards_window)
    + having(Command.ED25519_TABLE, edwards_comb)
    + having(Command.ED25519_SIGN, edwards_signature)
    + having(Command.RSA_SIGN_CRT, rsa)
    + having(Command.KUMMER_MULTIPLY, surface),
)
def test_the_other_commands_leave_nothing(preset, prepare):
    check_that_nothing_is_left(preset, rams_of(preset), prepare)


@pytest.mark.sweep
@pytest.mark.parametrize("prepare", [x25519, edwards_window, edwards_signature])
def test_blinded_commands_on_curve25519_leave_nothing(prepare):
    check_that_nothing_is_left(BLINDED_25519, peripheral_rams(BLINDED_25519), prepare)


def check_that_nothing_is_left(configuration, rams, prepare):
    """After the commands and WIPE, and after an abort or a reset halfway through the first."""

    def start_command(core, command, numbers):
        core.device.fill_pool(random.Random(0).getrandbits)
        core.start(command, numbers)

    def run_all(core, numbers):
        for command in commands:
            start_command(core, command, numbers)
            assert core.finish() is Outcome.SUCCESS
            lengths.append(core.bus.read(registers.CYCLES.address))
        assert core.run(Command.WIPE) is Outcome.SUCCESS

    def after_half_of_the_first(end):
        def scenario(core, numbers):
            start_command(core, commands[0], numbers)
            core.bus.idle((filling(core) + lengths[0]) // 2)
            end(core)

        return traces(start, scenario, secrets)

    with closing(open_simulation(configuration)) as simulation:
        core, lengths = OnRtl(simulation), []
        commands, secrets = prepare(core)
        core.entropy = False
        start = starting_point(core, rams)
        assert not traces(start, run_all, secrets)
        holder = "bank0" if Command.ED25519_SIGN in commands else multiplying(core)[1]
        assert holder in " ".join(after_half_of_the_first(lambda core: None))
        assert not after_half_of_the_first(abort)
        assert not after_half_of_the_first(reset)


def test_every_preset_has_a_command_that_is_tested_here():
    tested = (Command.SIGN, Command.X25519, Command.RSA_SIGN_CRT, Command.KUMMER_MULTIPLY)
    assert {case.values[0] for command in tested for case in having(command)} == set(PRESETS)


class Forgetful(wiring.Component):
    """It stores `word` in a RAM, and never erases it."""

    def __init__(self, secrecy):
        self.secrecy = secrecy
        super().__init__({"word": wiring.In(8), "write": wiring.In(1), "seen": wiring.Out(8)})

    def elaborate(self, platform):
        m = Module()
        m.submodules.colours = ram = memory.Memory(shape=8, depth=4, init=[])
        if self.secrecy is not None:
            declare_ram(ram, self.secrecy)
        write, read = ram.write_port(), ram.read_port(domain="comb")
        m.d.comb += [write.en.eq(self.write), write.data.eq(self.word), self.seen.eq(read.data)]
        return m


def test_only_a_ram_that_is_declared_kept_may_keep_a_secret():
    def found(rams):
        start = starting_point(SimpleNamespace(simulation=simulation), rams)
        return traces(start, lambda _, secret: simulation.step(word=secret, write=1), (1, 2))

    def rams(secrecy):
        return declared_rams(Hierarchy(Forgetful(secrecy)))

    with closing(sim.simulate(lambda: Forgetful(None))) as simulation:
        assert found(rams(Secrecy.ERASED)) == found(rams(Secrecy.PUBLIC)) == {"colours"}
        assert not found(rams(Secrecy.KEPT))
        with pytest.raises(ValueError, match="No secrecy is declared for the RAM colours"):
            found(rams(None))
        with pytest.raises(ValueError, match="not among the declared"):
            found([])
