"""The core never lets a secret's two terms meet in a register, by a t-test on its commands.

A register that steps from one term to the other toggles by the carries of their sum. If the sum
has a long run of zeros, that is twice as many bits as by chance, so few traces show it.
"""

import random
from itertools import islice, product, takewhile

import numpy as np
import pytest

from ecc_core import PRESETS, Command, curves
from ecc_core.abi import Usage
from ecc_core.abi.internal import Internal
from ecc_soc.verify.audit.harness.routines import name_cycles
from ecc_soc.verify.audit.harness.scripts import Kind
from ecc_soc.verify.audit.harness.session import (
    Bench,
    Call,
    OneCopy,
    block_signal,
    compiled,
    core_signal,
)
from ecc_soc.verify.audit.harness.snapshots import Snapshots
from ecc_soc.verify.audit.leakage import welch
from fpmm.support.words import split

SWEEP = pytest.mark.sweep
VAULT, CURVE = PRESETS["vault"], curves.by_name("secp128r1")
ECDSA, ED25519, X25519 = Kind(CURVE, Usage.SIGN), Kind(None, Usage.SIGN), Kind(None, Usage.AGREE)
PUBLIC = ("affine result", "low s and recovery id", "Edwards encoding")
HALVES = [(f"nonce_{half}", f"second_term_{half}") for half in ("low", "high")]
CASES = {
    Internal.RESHARE: (ECDSA, [("first", "second_term")]),
    Internal.PUBLIC_KEY_SHARED: (ECDSA, [("key", "second_term")]),
    Internal.RESHARE_25519: (
        X25519,
        [("first", "second_term"), ("twist_first", "twist_second_term")],
    ),
    Internal.ED25519_POINT_SHARED: (ED25519, HALVES),
    Internal.ED25519_SIGN_SHARED: (ED25519, HALVES),
}


class Run:
    """A core that is about to start `command`, whose secrets and pool can be replaced."""

    def __init__(self, simulation, kind, command):
        self.simulation, self.kind, self.command = simulation, kind, command
        self.rng = random.Random(0)
        self.bench = Bench(simulation, 256, self.rng)
        self._advance()

    def _advance(self):
        simulation, bench, kind = self.simulation, self.bench, self.kind
        names = ("runner core_start", "mover write__payload")
        start, written = (block_signal(simulation, f"key_manager machine {name}") for name in names)
        bench.run(kind.load())
        if kind.curve:
            bench.run(Call(Command.CHECK_CURVE))
        for call in [kind.create(Command.IMPORT_KEY, key=77), *kind.use(1)]:
            bench.start(call)
            while bench.busy:
                if start.read() and written.read() % 256 == self.command:
                    return
                simulation.step()
            bench.finish()
        pytest.fail("The core never ran the command")

    def terms(self, is_fixed):
        """The fixed secret's terms sum to a number with a long run of zeros."""
        modulus, sparse = (
            (CURVE.n, 2**110 + -CURVE.n % 2**110) if self.kind.curve else (2**256, 2**254)
        )
        secret, second = (self.rng.randrange(modulus) for _ in range(2))
        return ((sparse if is_fixed else secret) - second) % modulus, second

    def give(self, **numbers):
        work = block_signal(self.simulation, "key_manager machine memories work cells")
        for name, number in numbers.items():
            for index, word in enumerate(split(number, 32, 8)):
                work.write(word, 32 * self.command.definition.secrets[name] + index)

    def start(self, pairs, is_fixed):
        """Gives the command random secrets, of which `pairs` are terms. Returns them by name."""
        pool, slots = (
            core_signal(self.simulation, "pool ram cells"),
            self.command.definition.secrets,
        )
        words = 4 if self.kind.curve else 8
        numbers = {name: self.rng.getrandbits(32 * words - 1) for name in slots}
        for pair in pairs:
            numbers |= zip(pair, self.terms(is_fixed), strict=True)
        self.give(**numbers)
        for row in range(pool.depth):
            pool.write(self.rng.getrandbits(32), row)
        for name, start in (("blind", pool.depth // 4), ("spare", pool.depth // 2)):
            numbers[name] = sum(pool.read(start + n) << 32 * n for n in range(words))
        self.simulation.step(2)
        return numbers

    def routines(self):
        busy = core_signal(self.simulation, "sequencer busy")
        return takewhile(lambda _: busy.read(), name_cycles(self.bench, VAULT))

    def registers_holding(self, *numbers):
        """Returns a function that puts other numbers wherever the core's registers hold these."""
        names = (f"execution registers bank0_{side} cells" for side in "ab")
        banks = [core_signal(self.simulation, name) for name in names]

        def words(numbers):
            return [word for each in numbers for word in split(each, VAULT.machine.word_bits, 4)]

        held = [banks[0].read(row) for row in range(banks[0].depth)]
        rows = [[row for row, each in enumerate(held) if each == word] for word in words(numbers)]
        assert all(rows)
        rows = [places if word else [] for places, word in zip(rows, words(numbers), strict=True)]

        def replace(*others):
            for places, word in zip(rows, words(others), strict=True):
                for bank, row in product(banks, places):
                    bank.write(word, row)
            self.simulation.step(0)

        return replace

    def leaks(self, prepare, cycles=None, most=1000):
        """The routines that leak from here to a public point, or in the next `cycles`.

        `prepare` begins each trace, of which each class has at `most` that many.
        """
        snapshots = Snapshots(self.simulation)
        here = snapshots.take()
        prepare(True)
        names = np.array([*takewhile(lambda n: n not in PUBLIC, islice(self.routines(), cycles))])
        sums, half = np.zeros((2, 2, len(names)), np.int64), min(most, 20_000_000 // len(names))
        for is_fixed in (0, 1) * half:
            snapshots.restore(here)
            prepare(is_fixed)
            trace = np.array(self.simulation.count_toggles(len(names)), np.int64)
            sums[is_fixed] += trace, trace * trace
        return set(names[np.abs(welch(sums, (half, half))) > 6])


@pytest.fixture
def simulation():
    with compiled(VAULT, OneCopy) as simulation:
        yield simulation


@SWEEP
@pytest.mark.parametrize("command", CASES, ids=lambda command: command.name)
def test_no_register_steps_from_one_term_to_the_other(simulation, command):
    kind, pairs = CASES[command]
    run = Run(simulation, kind, command)
    assert not run.leaks(lambda is_fixed: run.start(pairs, is_fixed))


@SWEEP
def test_terms_that_do_meet_are_found(simulation):
    """In the place of a key's factors, they go through one register in turn."""
    run = Run(simulation, ED25519, Internal.ED25519_SIGN_SHARED)
    assert run.leaks(lambda is_fixed: run.start([("first", "second")], is_fixed))


@SWEEP
def test_nor_in_the_s_of_ecdsa(simulation):
    """The terms are replaced once r is known, so that r is the same in both classes."""
    run, pair = Run(simulation, ECDSA, Internal.SIGN_SHARED), ("nonce", "second_term")
    numbers, routines = run.start([pair], False), run.routines()
    assert PUBLIC[0] in routines
    assert Internal.SIGN_SHARED.name in routines
    replace = run.registers_holding(*(numbers[name] for name in (*pair, "spare")))

    def prepare(is_fixed):
        run.give(first=run.rng.getrandbits(127))  # so that s is random in both
        replace(*run.terms(is_fixed), run.rng.getrandbits(128))

    assert not run.leaks(prepare)


def test_nor_where_the_blind_is_taken_off(simulation):
    """Only the cycles between the blinded scalar's two parts are run, so many traces are cheap."""
    run, pair = Run(simulation, ECDSA, Internal.PUBLIC_KEY_SHARED), ("key", "second_term")
    numbers, snapshots = run.start([pair], False), Snapshots(simulation)
    beginning = snapshots.take()
    steps = np.flatnonzero(np.array([*run.routines()]) == "window step")
    last = np.diff(steps).argmax()
    snapshots.restore(beginning)
    simulation.step(int(steps[last]))
    half = int(f"{numbers['blind']:0130b}"[::-2], 2)  # of 13 digits, from every other bit
    replace = run.registers_holding(*(numbers[name] for name in pair), half)

    def prepare(is_fixed):
        replace(*run.terms(is_fixed), run.rng.getrandbits(64))

    assert not run.leaks(prepare, cycles=steps[last + 1] - steps[last], most=3000)
