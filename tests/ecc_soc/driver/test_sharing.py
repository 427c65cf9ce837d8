"""Threads that share an `Accelerator`, and calls that follow an interrupted one."""

import hashlib
import inspect
import io
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils

import ecc_soc
from ecc_core import Command, Configuration, Slot, curves
from ecc_soc import Accelerator, registers
from ecc_soc.driver.protocols import hashing
from ecc_soc.driver.transports.simulated_bus import SimulatedBus
from ecc_soc.serial.bus import SerialBus
from ecc_soc.serial.simulated_board import simulated_board
from fpmm.sim.interpreted import InterpretedSimulation
from tests.support.curves import TOYS, is_signature, reference, toy
from tests.support.line import TimedWire
from tests.support.vault import LIGHT

TOY, OTHER, SEED = toy(*TOYS[0]), toy(*TOYS[2]), bytes(range(32))
# On a toy curve, a random number is 0 often enough for the key store to refuse a use of a key.
STORED = curves.by_name("secp112r1")
SIGNER = ed25519.Ed25519PrivateKey.from_private_bytes(SEED)
PREHASHED = ec.ECDSA(utils.Prehashed(hashes.SHA256()))
DRIVER = tuple(str(Path(ecc_soc.__file__).with_name(name)) for name in ("driver", "serial"))


def jobs(core):
    """By name, functions of a small number that say whether the core's result was right."""
    signing, agreeing = (core.import_key(STORED, 77, usage=each) for each in ("sign", "agree"))
    edwards = core.import_key("Ed25519", SEED)

    def signs(k):
        made = utils.decode_dss_signature(signing.sign(bytes([k]) + bytes(31), PREHASHED))
        return is_signature(STORED, 77, k << STORED.n.bit_length() - 8, *made)

    def agrees(k):
        shared = agreeing.exchange(ec.ECDH(), reference(STORED, k))
        return int.from_bytes(shared) == reference(STORED, 77 * k)[0]

    def hashes_stream(k):
        return core.hash("sha256", io.BytesIO(SEED * k)) == hashlib.sha256(SEED * k).digest()

    def makes_key(k):
        key = core.import_key(STORED, k, usage="sign")
        key.destroy()
        return key.public_key() == reference(STORED, k)

    return {
        "k·P": lambda k: core.multiply(TOY, k) == reference(TOY, k),
        "stored ECDSA": signs,
        "stored ECDH": agrees,
        "stream": hashes_stream,
        "new key": makes_key,
        "Ed25519": lambda k: core.ed25519_sign(SEED, bytes(k)) == SIGNER.sign(bytes(k)),
        "stored Ed25519": lambda k: edwards.sign(bytes(20 * k)) == SIGNER.sign(bytes(20 * k)),
    }


@pytest.fixture(autouse=True)
def short_pieces(monkeypatch):
    monkeypatch.setattr(hashing, "_PIECE_BYTES", 32)


@contextmanager
def light_core(link):
    with ecc_soc.simulate_bus(LIGHT) if link == "bus" else simulated_board(LIGHT) as end:
        yield Accelerator(end if link == "bus" else SerialBus(TimedWire(end)))


@pytest.mark.parametrize("link", ["bus", pytest.param("line", marks=pytest.mark.sweep)])
def test_threads_get_their_own_results(link):
    with light_core(link) as core, ThreadPoolExecutor(14) as pool:
        work = [*jobs(core).values(), lambda k: len(core.stored_keys(STORED)) >= 3]
        answers = [pool.submit(job, k) for k in (2, 3) for job in work]
        assert [answer.result() for answer in answers] == [True] * 16


def test_each_thread_reads_its_own_command_s_result(rtl):
    core = Accelerator(rtl.bus)
    core.load_curve(TOY)
    multiply = partial(core.execute, Command.PUBLIC_KEY, TOY.bits)
    multiply({Slot.KEY: 5})
    with ThreadPoolExecutor(1) as pool:
        pool.submit(multiply, {Slot.KEY: 6}).result()
        theirs = pool.submit(core.result, Slot.RESULT_X).result()
    assert (core.result(Slot.RESULT_X), theirs) == (reference(TOY, 5)[0], reference(TOY, 6)[0])


def test_every_operation_waits_for_the_call_in_progress():
    methods = inspect.getmembers(Accelerator, inspect.isfunction)
    unlocked = {name for name, each in methods if not hasattr(each, "__wrapped__")}
    public = {name for name in unlocked if name[0] != "_"}
    batches = {name for name in public if name.endswith("_many")}  # which lock for each exchange
    assert public - batches == {"result", "supports", "takes"}


def is_interrupted(call, at):
    """Raises `KeyboardInterrupt` before the driver's line number `at`, if the call has so many."""
    lines = count()

    def trace(frame, event, argument):
        # Python holds a signal back between the body of a `with` and the release of its lock.
        if event == "line" and frame.f_code.co_name != "locked" and next(lines) == at:
            raise KeyboardInterrupt
        return trace if frame.f_code.co_filename.startswith(DRIVER) else None

    def enter(frame, event, argument):
        name = frame.f_code.co_filename
        return trace if name.startswith(DRIVER) and "simulated_board" not in name else None

    before = sys.gettrace()
    sys.settrace(enter)
    try:
        call()
    except KeyboardInterrupt:
        return True, at
    finally:
        sys.settrace(before)
    return False, next(lines)


def interrupt_throughout(job, places, follow=None):
    job(2)
    _, lines = is_interrupted(partial(job, 2), -1)
    struck = 0
    for at in range(0, lines, max(1, lines // places) | 1):
        struck += is_interrupted(partial(job, 2), at)[0]
        assert (follow or job)(3), f"after an interrupt at line {at} of {lines}"
    assert struck > places // 2


@pytest.mark.parametrize("link", ["bus", "line"])
@pytest.mark.parametrize("places", [60, pytest.param(900, marks=pytest.mark.sweep)])
def test_the_call_after_an_interrupted_one(link, places):
    with ecc_soc.simulate_bus() if link == "bus" else simulated_board("default") as end:
        core = Accelerator(end if link == "bus" else SerialBus(TimedWire(end)))

        def on_two_curves(k):
            return all(core.multiply(each, k) == reference(each, k) for each in (TOY, OTHER))

        interrupt_throughout(on_two_curves, places)


@pytest.mark.parametrize(
    ("link", "places"),
    [
        ("bus", 4),
        pytest.param("bus", 40, marks=pytest.mark.sweep),
        pytest.param("line", 6, marks=pytest.mark.sweep),
    ],
)
@pytest.mark.parametrize(
    "name", ["stored ECDSA", "stored ECDH", "stream", "Ed25519", "stored Ed25519"]
)
def test_and_after_an_interrupted_series_of_commands(name, link, places):
    with light_core(link) as core:
        interrupt_throughout(jobs(core)[name], places)


def test_an_interrupted_call_leaves_no_result_behind(rtl):
    core, idle = Accelerator(rtl.bus), rtl.bus.idle
    core.load_curve(TOY)

    def interrupt(cycles):
        del rtl.bus.idle
        raise KeyboardInterrupt

    rtl.bus.idle = interrupt
    with pytest.raises(KeyboardInterrupt):
        core.multiply(TOY, 5)
    idle(20_000)
    assert rtl.bus.read(registers.slot_address(Slot.RESULT_X)) == 0


def test_an_interrupt_does_not_make_the_noise_repeat():
    with ecc_soc.simulate_bus(LIGHT) as bus:
        core, step = Accelerator(bus), bus.simulation.step

        def interrupt(*cycles, **inputs):
            step(*cycles, **inputs)
            if inputs.get("entropy__valid"):
                del bus.simulation.step
                raise KeyboardInterrupt

        bus.simulation.step = interrupt
        with pytest.raises(KeyboardInterrupt):
            bus.write(registers.COMMAND.address, Command.WIPE)
        bus.idle(1000)
        assert any(core.random_bytes(8))


@pytest.mark.skipif(sys.platform == "win32", reason="needs interval timers")
def test_a_signal_does_not_end_amaranths_simulator():
    import signal

    tiny = Configuration(max_bits=16, multipliers=1, window_bits=2)
    bus = SimulatedBus(InterpretedSimulation(ecc_soc.Peripheral(tiny)))
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for _ in range(3):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            with pytest.raises(KeyboardInterrupt):  # noqa: PT012
                while True:
                    bus.read(registers.VERSION.address)
            assert bus.read(registers.ID.address) == registers.IDENTITY
    finally:
        signal.signal(signal.SIGVTALRM, before)
