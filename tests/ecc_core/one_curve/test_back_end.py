"""Random programs for the field unit give the same on Python integers, the model and the RTL."""

import random
from collections import Counter
from contextlib import closing
from dataclasses import replace
from functools import cached_property

import pytest

from ecc_core import Outcome, Slot, microprogram
from ecc_core.compiler.field_unit import emission, lowering
from ecc_core.isa.encoding import Index, Op, encode
from ecc_core.isa.field_model import HazardError
from ecc_core.isa.machine import Bank
from ecc_soc.simulation import open_simulation
from ecc_soc.verify.audit.timing.microcode import follow_secrets
from tests.support.one_curve import FULL_LIMBS, SWEEP, Bare, bare, bare_field, ram
from tests.support.random_programs import LOADER, WORKERS, Writer
from tests.support.random_runs import Integers, on_model
from tests.support.raw import OnRtl

ROM_WORDS, WINDOW_BITS, OTHER_PRIME = 4096, 3, 8191


class FieldWriter(Writer):
    """F is the field unit's, and has the table T. G is a `Field` of the program's own."""

    head = Writer.head.replace("Field(program), ", "bare_field(program), ", 1)
    head += '\n    T = program.table("T", bound=2)'
    factors = (*range(-9, 10), 23, -37)
    seeking = (*Writer.seeking, "table", "table")

    def _resizer(self):
        self._line("pass", "pass")

    def _take_size(self):
        self._line("program.take_size()", "s.flags = [False, False]")

    def _write_table(self, _):
        """Fills the table upwards, and reads it by the entry counter and by a digit."""
        entries = 1 << WINDOW_BITS - 1
        self._line("program.seek(Target.START)", "T = []")
        loop = "with program.repeat(until=program.entry_zero):", f"for _ in range({entries}):"
        with self._nested(*loop):
            source, plain = self._value(False)
            self._line(f"T[Index.ENTRY] = {source}", f"T.append({plain})")
            self._assign(self._rng.choice("abc"))
            self._line("program.step(Step.ENTRY)")
        self._line("c.value = T[Index.REVERSED_ENTRY] * T[Index.ENTRY]", "s.c = T[-1] * T[0]")
        self._line("n = F.leave(a.value)", "n = s.a % s.p['F']")
        self._line(
            f"[program.read_bit(n, Step.UP) for _ in range({WINDOW_BITS})]",
            f"n = int(f'{{n:0{WINDOW_BITS}b}}'[::-1][:{WINDOW_BITS}], 2)",
        )
        self._line("b.value = T[Index.DIGIT]", f"s.b = T[abs(2 * n - {2 * entries - 1}) // 2]")


class Roomy(Bare):
    """A core with room for any of the programs, so that one simulation serves for them all."""

    @cached_property
    def microcode(self):
        code = super().microcode
        return replace(
            code,
            words=code.words + (encode(Op.END),) * (ROM_WORDS - len(code.words)),
            kernels=code.kernels + (0,) * (ROM_WORDS - len(code.kernels)),
            sums=Bank(128, 128),
            call_depth=4,
        )


def program_for(seed, curve, rows, kind=Bare):
    writer = FieldWriter(random.Random(seed), ("size", "require"))
    names = vars(microprogram) | {"Index": Index, "bare_field": bare_field}
    exec(compile(writer.source, "<random program>", "exec"), names)
    options = {"rows": rows, "window_bits": WINDOW_BITS, "headroom_bits": 20}
    return writer, bare(curve, names["define"], kind, **options)


def on_rtl(simulation, microcode):
    for part, words in (("sequencer rom", microcode.words), ("fetch rom", microcode.kernels)):
        for address, word in enumerate(words):
            ram(simulation, part).write(word, address)
    simulation.reset()
    core = OnRtl(simulation)
    return lambda code, _, numbers: (core.run(code, numbers), *map(core.read, RESULTS))


RESULTS = Slot.RESULT_X, Slot.RESULT_Y


def check(seed, curve, rows=1, simulation=None):
    """Returns the outcomes of one program's commands, and asserts that all the cores agree."""
    writer, configuration = program_for(seed, curve, rows)
    try:
        microcode = configuration.microcode
    except microprogram.CompileError as error:
        # A product of sums that cancel is a zero of no form, to which 1 cannot be added.
        if "cannot tell" not in str(error):
            raise
        return []
    assert not follow_secrets(configuration.machine, microcode).leaks
    cores = [on_model(configuration), *([on_rtl(simulation, microcode)] if simulation else [])]
    rng, integers, outcomes = random.Random(seed), Integers(configuration.machine), []
    p = configuration.curve.p
    integers.size = size = configuration.max_bits
    for turn, code in enumerate([LOADER, *rng.choices(WORKERS, k=8)]):
        numbers = {
            "P": p,
            "N": OTHER_PRIME,
            "X": rng.choice([0, 1, p - 1, *(rng.randrange(p) for _ in range(6))]),
            "Y": 100 if turn and rng.random() < 0.2 else 99,
            "KEY": rng.choice([0, p, (1 << size) - 1, *(rng.getrandbits(size) for _ in range(6))]),
        }
        wanted = integers.run(writer, code, size, numbers)
        given = {Slot[name]: number for name, number in numbers.items()}
        assert [run(code, size, given) for run in cores] == [wanted] * len(cores), writer.source
        outcomes.append(wanted[0])
    return outcomes


@pytest.mark.parametrize(
    ("curve", "rows", "seeds"),
    [
        (FULL_LIMBS, 1, range(6)),
        pytest.param(FULL_LIMBS, 1, range(6, 60), marks=SWEEP),
        pytest.param("P-256", 1, range(60, 100), marks=SWEEP),
        pytest.param("Curve25519", 3, range(100, 130), marks=SWEEP),
    ],
    ids=lambda value: str(getattr(value, "p", value)),
)
def test_random_programs(curve, rows, seeds):
    with closing(open_simulation(program_for(0, curve, rows, Roomy)[1])) as simulation:
        tally = Counter(each for seed in seeds for each in check(seed, curve, rows, simulation))
    assert tally[Outcome.SUCCESS] > 3 * len(seeds)


def forget_the_backlog(monkeypatch):
    """Each block is laid out as if the unit were idle."""
    monkeypatch.setattr(emission._Backlog, "join", lambda backlog, _: backlog)


def overwrite_variables_early(monkeypatch):
    """A variable gets its new value without waiting for the readers of its old one."""
    monkeypatch.setattr(
        lowering._Lowering, "_assign", lambda _, variable, v: setattr(v, "assignment", variable)
    )


@pytest.mark.parametrize("plant", [forget_the_backlog, overwrite_variables_early])
def test_the_programs_find_a_planted_fault(plant, monkeypatch):
    plant(monkeypatch)
    with pytest.raises((AssertionError, HazardError)):
        [check(seed, FULL_LIMBS) for seed in range(20)]
