"""A number in the field unit has many forms, and every one must compare and export alike."""

import random
from contextlib import closing
from itertools import product

import pytest

from ecc_core import Outcome, Slot, curves
from ecc_core.isa.encoding import REGISTERS
from ecc_soc.simulation import open_simulation
from tests.support.one_curve import FULL_LIMBS, SWEEP, TOY, bare, bare_field, ram
from tests.support.raw import OnRtl

LOAD, ENTER, INVERT, *SUMS = range(64, 72)
# Each gives two values to export. The sums reach the most that one may weigh, with either sign.
FORMULAS = [
    lambda x, y: (x, -x),
    lambda x, y: (x - y, x * y),
    lambda x, y: (8 * x, -8 * x),
    lambda x, y: (4 * x - 4 * y, (8 * x) * (8 * x)),
    lambda x, y: ((-8 * x) * (6 * y), (x * y) * (x * y) - x * y),
]
ZERO_TESTS = range(80, 80 + len(FORMULAS))


class Program:
    """Commands on two kept variables, whose limbs a test writes into the simulator's RAM."""

    def __call__(self, program):
        field = bare_field(program)
        self.variables = x, y = [program.variable(name, kept=True) for name in "xy"]

        def store(*integers):
            for slot, integer in zip((Slot.RESULT_X, Slot.RESULT_Y), integers, strict=False):
                program.store(slot, integer)

        with program.command(LOAD):
            program.take_size()
            field.p.value = field.load_odd(Slot.P, Outcome.BAD_CURVE)
            field.prepare()
            x.value, y.value = field.one.value, field.one.value
        with program.command(ENTER):
            program.use_modulus(field.p)
            store(field.leave(field.enter(program.load(Slot.X, public=True)[0])))
        with program.command(INVERT):
            program.use_modulus(field.p)
            store(field.leave(field.invert(x.value)))
        for exports, tests, formula in zip(SUMS, ZERO_TESTS, FORMULAS, strict=True):
            with program.command(exports):
                program.use_modulus(field.p)
                store(*map(field.leave, formula(x.value, y.value)))
            with program.command(tests):
                program.use_modulus(field.p)
                answers = program.integer(1), program.integer(0)
                values = formula(x.value, y.value)
                store(*(program.select(field.all_zero(v), *answers) for v in values))


def forms(radix, rng):
    """Lists of limbs: at their bounds, and several for each integer near a multiple of p."""
    (low, high), count, base = radix.span, radix.limbs, 1 << radix.spacing
    for pair in product((low, -1, 0, high), repeat=2):
        yield [pair[place % 2] for place in range(count)]
    for top, rest in product((low, high), (low, 0, high)):
        yield [rest] * (count - 1) + [top]
    most = radix.join([high] * count) // radix.prime
    near = [k * radix.prime for k in {-1, 0, 1, 2, most // 2, most}] + [1 << radix.bits]
    for value, lean in product((v + d for v in near for d in (-1, 0, 1)), (0, None)):
        limbs = []
        for _ in range(count - 1):
            limbs.append(value % base + base * (rng.choice((-1, 0, 1)) if lean is None else lean))
            value = (value - limbs[-1]) // base
        if low <= value <= high:
            yield [*limbs, value]


CASES = [
    ("P-256", 1, False),
    (FULL_LIMBS, 1, False),
    *(
        pytest.param(*case, marks=SWEEP)
        for case in [
            *product(("Curve25519", "secp256k1", "P-384", TOY), (1, 2), (False,)),
            *product(("P-521", "SM2", "secp160r1"), (1,), (False,)),
            *product(("P-256",), (2, 4), (False,)),
            *product(("P-256", "Curve25519"), (1,), (True,)),
        ]
    ),
]


@pytest.mark.parametrize(
    ("curve", "rows", "dense"),
    CASES,
    ids=lambda v: f"p={v.p}" if isinstance(v, curves.Curve) else None,
)
def test_every_form_of_a_number(curve, rows, dense):
    program, rng = Program(), random.Random(0)
    configuration = bare(curve, program, rows=rows, dense=dense, headroom_bits=16)
    radix = configuration.machine.field.radix
    p, size = radix.prime, configuration.max_bits
    with closing(open_simulation(configuration)) as simulation:
        core = OnRtl(simulation)
        assert core.run(LOAD, {Slot.P: p}) is Outcome.SUCCESS

        def results(command, numbers=()):
            outcome, found = core.results(command, numbers)
            assert outcome is Outcome.SUCCESS
            costs.setdefault(command, set()).add(core.cost)
            return found

        def put(variable, limbs):
            bits = radix.limb_bits
            word = sum(limb % (1 << bits) << bits * place for place, limb in enumerate(limbs))
            ram(simulation, "field_unit file").write(word, variable.assignment.number - REGISTERS)
            return radix.join(limbs)

        costs, every = {}, list(forms(radix, rng))
        for integer in (0, 1, p - 1, p, p + 1, 1 << size - 1, (1 << size) - 1):
            assert results(ENTER, {Slot.X: integer})[0] == integer % p
        assert len({tuple(limbs) for limbs in every if radix.join(limbs) % p == 0}) >= 4
        for first in every:
            alike = [each for each in every if (radix.join(each) - radix.join(first)) % p == 0]
            for second in (rng.choice(alike), rng.choice(every)):
                x, y = map(put, program.variables, (first, second))
                for exports, tests, formula in zip(SUMS, ZERO_TESTS, FORMULAS, strict=True):
                    wanted = tuple(value % p for value in formula(x, y))
                    assert results(exports) == wanted, (first, second)
                    assert results(tests) == tuple(value == 0 for value in wanted)
            assert results(INVERT)[0] == pow(x, p - 2, p)
    assert {len(each) for each in costs.values()} == {1}
