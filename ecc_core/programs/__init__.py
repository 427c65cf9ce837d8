"""The built-in command sets, each in a package of its own."""

from ..compiler import Program
from ..compiler.field import Field
from .curve25519.commands import CURVE25519
from .rsa.commands import RSA as define_rsa
from .weierstrass.commands import command_set
from .weierstrass.multiples import METHODS, Features

__all__ = ["METHODS", "Features", "Field", "define", "define_rsa"]


def define(program: Program, features: Features) -> None:
    """Defines the curves' commands inside a program. `Configuration.sets` is the simpler way."""
    command_set(features)(program)
    if features.curve25519:
        CURVE25519(program)
