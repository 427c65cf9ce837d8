"""Cores for one curve that are small enough to test exhaustively, and a way into their limbs."""

from dataclasses import replace
from functools import cache, cached_property

import pytest

from ecc_core import PRESETS, Configuration
from ecc_core.compiler.fixed_field import FixedField
from ecc_core.curves import Curve
from tests.support.curves import toy

SWEEP = pytest.mark.sweep
FIXED = [name for name, preset in PRESETS.items() if preset.curve]
"""The presets that are built for one curve."""

TOY = toy(127, 131)
"""The least order that a core takes. It is wider than the prime, and 516·p fit the limbs."""
FULL_LIMBS = Curve(p=65521, a=65518, b=4, gx=0, gy=2, n=65927, h=1)
"""Its prime fills the limbs, and its order is beyond their reach."""


@cache
def core_for(curve, **options):
    return Configuration(curve=curve, **options)


def quick_for(curve, **options):
    """A core with the least microcode, which compiles several times as fast."""
    return core_for(curve, method="add-always", fast_ecdsa=False, **options)


def presets(*quick, more=()):
    """A parameter for each preset for one curve, and `more`. All but the `quick` are sweeps."""
    return [pytest.param(name, marks=() if name in quick else SWEEP) for name in (*FIXED, *more)]


def and_wide(*names):
    """Each core, and its wide form. Only the first runs in CI."""
    first, *others = (name + option for option in ("", "+wide") for name in names)
    return [first, *(pytest.param(name, marks=SWEEP) for name in others)]


class Bare(Configuration):
    """A core for one curve with only its last set, which makes its own `bare_field`."""

    @cached_property
    def command_sets(self):
        return super().command_sets[-1:]


def bare(curve, define, kind=Bare, **options):
    core = kind(curve=curve, **options)
    return replace(core, sets=(*core.sets, define))


def bare_field(program):
    """The field unit's field, as the built-in sets have it."""
    field = FixedField(program)
    field.p.constants = None
    return field


def ram(simulation, part):
    """The one RAM of a simulated core whose name has that part."""
    (found,) = (s for name, s in simulation.state.items() if part in name and s.depth > 1)
    return found
