"""Each command's part behind a job queue, and the name by which a job gives its curve."""

from . import WINDOW_WORD_BITS
from .commands import Command, Definition

MAX_CORES = 32
MAX_FIXED_CURVES = 8

JOB_COMMANDS = (
    *(Command.MULTIPLY, Command.PUBLIC_KEY, Command.SIGN, Command.VERIFY, Command.X25519),
    *(Command.ED25519_POINT, Command.ED25519_SIGN, Command.ED25519_VERIFY),
    Command.SIGN_RECOVERABLE,
)
"""The commands that can be jobs. None changes what a core has loaded."""

SHARED_COMMANDS = (
    *(Command.LOAD_CURVE, Command.CHECK_CURVE, Command.BUILD_TABLE, Command.BUILD_KEY_TABLE),
    *(Command.LOAD_25519, Command.ED25519_TABLE, Command.ED25519_KEY_TABLE),
)
"""The commands that run on every core which takes their curve."""


def curve_name(n: int, gy: int) -> int:
    """Returns a Weierstrass curve's name in a job: the XOR of the low words of its n and gy."""
    return (n ^ gy) % (1 << WINDOW_WORD_BITS)


def operand_slots(record: Definition) -> list[int]:
    """Returns a command's operand slots, in the order in which a job has their numbers."""
    return sorted({*record.operands.values()})


def result_slots(record: Definition) -> list[int]:
    """Returns the slots of a command's results, in the order in which a job's result has them."""
    return sorted({*record.outputs.values()})
