"""A field's constants and its inverse, for moduli of every width, on each kind of core."""

import pytest
from sympy import nextprime, prevprime

from ecc_core import Configuration, Outcome, Slot, multipliers
from ecc_core.microprogram import Field
from tests.support.raw import OnModel

KINDS = {
    "papers": {},
    "least headroom": {"headroom_bits": 8},
    "fast": {"multiplier": multipliers.folding, "multipliers": 1, "inverter": "divsteps"},
}


def inverse_plus_one(program):
    field = Field(program)
    with program.command(24):
        program.require(program.take_size(), Outcome.BAD_SIZE)
        field.p.value = field.load_odd(Slot.P, Outcome.BAD_OPERAND)
        field.prepare()
    with program.command(25):
        program.use_modulus(field.p)
        inverse = field.invert(field.load(Slot.X, Outcome.BAD_OPERAND))
        program.store(Slot.RESULT_X, field.leave(inverse + 1))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [8, 260, 264, 521])
def test_moduli_far_below_the_size(kind, size):
    core = OnModel(Configuration(program=inverse_plus_one, **KINDS[kind]))
    core.size = size
    for bits in {*range(3, size, 37), size}:
        for p in (nextprime(2 ** (bits - 1)), prevprime(2**bits)):
            assert core.run(24, {Slot.P: p}) is Outcome.SUCCESS
            for x in (0, 1, p - 1):
                assert core.results(25, {Slot.X: x})[1][0] == (pow(x, p - 2, p) + 1) % p
