"""The numbers of Curve25519."""

from ...abi.commands import Command
from ...abi.sets import Run
from ...curves.curve25519 import CURVE25519

BITS_25519 = CURVE25519.bits
LOAD = Run(
    Command.LOAD_25519.definition,
    BITS_25519,
    {name: getattr(CURVE25519, name) for name in Command.LOAD_25519.definition.inputs},
)
"""The command that loads the curve, with the constants of RFC 7748 and RFC 8032."""
