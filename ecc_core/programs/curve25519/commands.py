"""The Curve25519 command set, put together from its routines."""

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


def _define(program: Program) -> None:
    curve = Curve25519(program, program.shared(Field))
    edwards = Ed25519(program, curve)
    with program.command(Command.LOAD_25519):
        curve.load()
    with program.command(Command.X25519):
        curve.x25519()
    for command, body in _EDWARDS.items():
        with program.command(command):
            body(edwards)


CURVE25519 = BuiltInSet(
    name="curve25519",
    define=_define,
    commands=tuple(c.definition for c in (Command.LOAD_25519, Command.X25519, *_EDWARDS)),
    wide=False,
)
