"""The Curve25519 command set, put together from its routines."""

from functools import cache, partial

from ...commands import Command
from ...compiler import Program
from ...compiler.field import Field
from ...sets import BuiltInSet
from .ed25519 import Ed25519
from .montgomery import Curve25519

_EDWARDS = {
    Command.ED25519_POINT: Ed25519.point,
    Command.ED25519_SIGN: Ed25519.sign,
    Command.ED25519_VERIFY: Ed25519.verify,
}


@cache
def command_set(has_comb: bool) -> BuiltInSet:
    """The set of a core with or without room for a fixed-base table."""
    commands = (Command.LOAD_25519, Command.X25519, *_EDWARDS, *[Command.ED25519_TABLE] * has_comb)
    definitions = tuple(command.definition for command in commands)
    define = partial(_define, has_comb=has_comb)
    return BuiltInSet(name="curve25519", define=define, commands=definitions, wide=False)


def _define(program: Program, has_comb: bool) -> None:
    curve = Curve25519(program, program.shared(Field))
    edwards = Ed25519(program, curve, has_comb=has_comb)
    with program.command(Command.LOAD_25519):
        curve.load()
        edwards.products.load()
        program.set(curve.loaded)
    with program.command(Command.X25519):
        curve.x25519()
    for command, body in _EDWARDS.items():
        with program.command(command):
            body(edwards)
    if edwards.comb:
        with program.command(Command.ED25519_TABLE):
            edwards.comb.build()
