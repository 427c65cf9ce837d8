"""The built-in command sets, each in a package of its own."""

from ..compiler import Program
from ..compiler.field import Field
from . import catalog
from .rsa.commands import RSA as define_rsa
from .weierstrass.multiples import METHODS, Features

__all__ = ["METHODS", "Features", "Field", "define", "define_rsa"]


def define(program: Program, features: Features) -> None:
    """Defines the curves' commands inside a program. `Configuration.sets` is the simpler way."""
    for name in ("weierstrass", *["curve25519"] * features.curve25519):
        catalog.find(name, features)(program)
