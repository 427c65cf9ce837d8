"""The microinstruction set, which the compiler, the model and the gateware share.

Registers hold non-negative integers that are a few multiples of p at most. They sit in banks:
the adder writes one, and each multiplier writes its own, so results never contend for a port.
The *bit index* picks the bits of scalars, and counts loops. Some cores also have *pages* of public
tables, which outlive a command and which only MOVE reaches.
"""

from functools import cache
from typing import Any

from amaranth import Shape
from amaranth.lib import data, enum

from ..abi import MAX_SLOTS

BIAS_SHIFT = 2
"""A subtraction stays non-negative by adding the bias, p << BIAS_SHIFT."""

ADDER_REGISTERS = 128
"""The adder's bank has the register numbers below this."""
PRODUCT_REGISTERS = 32
"""The registers in each multiplier's bank. These banks follow the adder's."""
MAX_MULTIPLIERS = 4
"""The most that 8-bit register numbers allow."""
REGISTERS = ADDER_REGISTERS + MAX_MULTIPLIERS * PRODUCT_REGISTERS
"""How many register numbers there are."""

PAGE_REGISTERS = 32
"""The registers in a page: a table of x from 0 up, and a table of y from 16 up."""
MAX_PAGES = 64
"""The most pages that PAGE can name."""
FROM_BASE, TO_BASE = MAX_PAGES << 1, MAX_PAGES << 2
"""The two options in PAGE's `immediate`, above the page's number."""

FLAGS = 8
"""The number of public bits that outlive a command."""

POOL_SLOT = MAX_SLOTS
"""LOAD reads the entropy pool as slots from this number up. A CLEAR of it spends the pool."""
POOL_NUMBERS = 3
"""The random numbers in a full pool."""

CONSTANT_SLOT = 2 * POOL_SLOT
"""On a core for one curve, LOAD reads the ROM of constants as slots from this number up."""

FAILURE_ENTRY = 0
"""The address to which an error goes."""
SUCCESS_ENTRY = 1
"""The address to which a success goes."""
RESET_ENTRY = 2
"""The address at which the core starts after a reset."""
ABORT_ENTRY = 3
"""The address to which an abort goes."""
REFUSE_ENTRY = 4
"""The address for an unknown command. The command c starts c words later."""


class Op(enum.Enum, shape=5):
    """The operations. d, a and b are registers."""

    HALT = 0
    """If the test holds, the outcome is `immediate`: go to the success's or the failure's entry."""
    JUMP = 1
    """If the test holds, go to `immediate`."""
    SELECT = 2
    """d = a if the test holds, else b. It reads both."""
    RUN = 3
    """Start the field unit's kernel at `immediate`, with the test's result. It runs meanwhile."""
    BIT = 4
    """Shift a's bit at the bit index into the digit, and then step. Outside a, the bit is 0.

    With `leap`, it is the bit one stride above the last one read, which must be inside a.
    With a `recoder`, the bit also goes to that Recoder.
    """
    STEP = 5
    """Only step."""
    DIGIT = 6
    """The digit becomes the one that is due in the `recoder`, where it is then due no more."""
    MOVE = 8
    """d = a, where the Index applies to d if `index_d` is set, and else to a.

    With `paged`, the indexed register is one of the current page.
    """
    IMPORT = 10
    """The field unit's register `immediate` = a, once that unit is idle."""
    EXPORT = 11
    """d = the field unit's running sum, once that unit is idle. It may be a little below zero."""
    ADD = 12
    """d = constant ± b ± scale·a, for a scale from 0 to 3."""
    COMPARE = 13
    """ADD, and set NEGATIVE and ZERO."""
    START_PRODUCT = 14
    """On a core with no multiplier: start a·b/R on the inverter, whose result it becomes."""
    MULTIPLY = 16
    """d = a·b/R, on the multiplier that owns d."""
    INVERT = 17
    """Start the inverter on a modulo b, for a below b. Other instructions go on meanwhile."""
    MODULUS = 18
    """Give a to the multipliers as p, and derive the bias."""
    CALL = 19
    """Push the next address, and go to `immediate`."""
    RETURN = 20
    """Go to the address that was pushed last."""
    END = 21
    """The command is done."""
    FLAG = 22
    """The flags in the mask `immediate` take the value of the bit above the mask."""
    SEEK = 23
    """Move the bit index to the Target `immediate`. The digit becomes 1, the entry counter 0."""
    MARK = 24
    """The stride becomes the bit index. The stride outlives the command."""
    SIZE = 25
    """Change to the Size `immediate`. OVERFLOW if the host asks for a bad one."""
    LOAD = 26
    """d = the slot `immediate`. OVERFLOW if that has more bits than the size."""
    STORE = 27
    """The slot `immediate` = a."""
    CLEAR = 28
    """The slot `immediate` = 0, at its full width."""
    EXTEND = 29
    """Zero d's words above the size, so that d keeps its value at a larger size."""
    PAGE = 30
    """Turn to page `immediate`, plus the base if FROM_BASE. With TO_BASE, it is the new base."""


SUMS = (Op.ADD, Op.COMPARE, Op.SELECT, Op.MOVE)  # they go through the adder
PAIRED = (Op.MULTIPLY, Op.INVERT, Op.START_PRODUCT)  # they stream two registers to another unit


class Test(enum.Enum, shape=5):
    """The conditions. An instruction's `invert` gives the opposite."""

    ALWAYS = 0
    """True."""
    OVERFLOW = 1
    """The last SIZE or LOAD did not fit."""
    NEGATIVE = 2
    """The last COMPARE's top bit was set."""
    ZERO = 3
    """The last COMPARE gave zero."""
    BIT = 4
    """The digit's lowest bit is set."""
    DIGIT_POSITIVE = 5
    """The digit's highest bit is set."""
    AT_START = 6
    """The bit index is 0."""
    AT_WORD_START = 7
    """The bit index is at bit 0 of any word."""
    PAST_SIZE = 8
    """The bit index is at or above the size."""
    ENTRY_ZERO = 9
    """The entry counter is 0."""
    ENTROPY = 10
    """The pool holds enough for the size."""
    WIDE = 11
    """The size is too large for the narrow registers."""
    SWAPPED = 12
    """The size has been swapped with the spare one an odd number of times."""
    FIRST_DUE = 13
    """The first Recoder has a digit due."""
    SECOND_DUE = 14
    """The second Recoder has a digit due."""
    PAUSE = 15
    """Either Recoder has a digit due, or the bit index is 0."""
    FLAG0 = 16
    """The first flag is set. The other flags have the numbers after it."""
    FLAG1, FLAG2, FLAG3, FLAG4, FLAG5, FLAG6, FLAG7 = range(17, 24)


DATA_TESTS = (Test.OVERFLOW, Test.NEGATIVE, Test.ZERO, Test.BIT, Test.DIGIT_POSITIVE)
RECODER_TESTS = (Test.FIRST_DUE, Test.SECOND_DUE, Test.PAUSE)
BIT_INDEX_TESTS = (Test.AT_START, Test.AT_WORD_START, Test.PAST_SIZE)
FLAG_TESTS = tuple(Test(Test.FLAG0.value + number) for number in range(FLAGS))


class Constant(enum.Enum, shape=2):
    """The constant term of an addition."""

    ZERO = 0
    """0."""
    BIAS = 1
    """The bias, a multiple of p."""
    ONE = 2
    """1."""
    INVERSE = 3
    """The inverter's result, for which the sum waits. Taking it leaves 0 there."""


class Step(enum.Enum, shape=2):
    """A move of the bit index."""

    NONE = 0
    """No move."""
    UP = 1
    """One bit up."""
    DOWN = 2
    """One bit down."""
    ENTRY = 3
    """The bit index stays, and the entry counter goes up by one, wrapping at a table's end."""


class Recoder(enum.Enum, shape=2):
    """A unit that turns a public scalar's bits, from the top, into a sliding window's digits.

    The digits are odd. Each is due once the bit `window_bits` + 1 places below it has been read.
    SEEK starts a new scalar. Only a core with pages has these units.
    """

    NONE = 0
    """Neither."""
    FIRST = 1
    """The one for the first scalar."""
    SECOND = 2
    """The one for the second scalar."""


RECODERS = {Recoder.FIRST: Test.FIRST_DUE, Recoder.SECOND: Test.SECOND_DUE}


class Target(enum.Enum, shape=3):
    """A position to which SEEK moves the bit index."""

    START = 0
    """Bit 0."""
    TOP = 1
    """The top bit of the fewest whole digits that cover the size."""
    END = 2
    """The top bit of a register."""
    WORDS = 3
    """A register's words, divided by a table's entries. The entry counter takes the remainder."""
    STRIDE = 4
    """One stride above bit 0."""
    LARGEST = 5
    """TOP, in one cycle, on a core for one curve that is at its largest size."""


TARGET_BITS = Shape.cast(Target).width


class Size(enum.Enum, shape=3):
    """A change of the size. Registers' words above the new size are left as they are."""

    TAKE = 0
    """To the host's, unless that is bad."""
    HALF = 1
    """To half of the one last taken, rounded up."""
    WHOLE = 2
    """Back to the one last taken."""
    TAKE_NARROW = 3
    """To the host's if narrow registers hold it, and else to the most that they hold."""
    NARROW = 4
    """To the most that narrow registers hold, until the next WHOLE."""
    SWAP = 5
    """Exchange the size and the stride with the spare ones. A wide size is kept as NARROW's."""


TAKING = (Size.TAKE, Size.TAKE_NARROW)


class Index(enum.Enum, shape=2):
    """The offset that is ORed into a register's number, to reach an entry of a table."""

    NONE = 0
    """Nothing."""
    DIGIT = 1
    """(abs(d) − 1)/2, where the digit u stands for d = 2u − (2^window_bits − 1)."""
    ENTRY = 2
    """The entry counter."""
    REVERSED_ENTRY = 3
    """The entry counter, from the table's end."""


_SUM = {"scale": 2, "subtract_a": 1, "use_b": 1, "subtract_b": 1, "constant": Constant}
MODES = {
    (Op.HALT, Op.JUMP, Op.SELECT, Op.RUN): data.StructLayout({"test": Test, "invert": 1}),
    (Op.BIT, Op.STEP, Op.DIGIT): data.StructLayout({"step": Step, "leap": 1, "recoder": Recoder}),
    (Op.MOVE,): data.StructLayout({"index": Index, "index_d": 1, "paged": 1}),
    (Op.ADD, Op.COMPARE): data.StructLayout(_SUM),
}
OP_KIND = slice(2, None)  # these bits of an operation tell the layout of its mode
_NO_MODE = data.StructLayout({})

# An instruction in the ROM. Its `mode` has the layout that `MODES` gives for its `op`. Its
# immediate is b's low bits and above them d's, so that b never names a product by accident. A
# LOAD needs its d, and has only the low bits.
WORD = data.StructLayout({"op": Op, "d": 8, "a": 8, "b": 8, "mode": 7})
IMMEDIATE_IN_B = 7

# A word, unpacked. The fields of the other modes are zero.
INSTRUCTION = data.StructLayout(
    {
        **{name: WORD[name].shape for name in ("op", "d", "a", "b")},
        **{name: field.shape for mode in MODES.values() for name, field in mode},
        "immediate": IMMEDIATE_IN_B + WORD["d"].width,
    }
)

MAX_INSTRUCTIONS = 1 << INSTRUCTION["immediate"].width
"""The most instructions that a ROM can hold."""


def mode_of(op: Op) -> data.StructLayout:
    """Returns the layout of an operation's `mode` field."""
    return next((layout for ops, layout in MODES.items() if op in ops), _NO_MODE)


def encode(op: Op, *, d: int = 0, a: int = 0, b: int = 0, immediate: int = 0, **mode: Any) -> int:
    """Returns the ROM word of an instruction."""
    high, low = divmod(immediate, 1 << IMMEDIATE_IN_B)
    packed = mode_of(op).const({**mode}).as_bits()
    return WORD.const({"op": op, "d": d | high, "a": a, "b": b | low, "mode": packed}).as_bits()


@cache
def decode(bits: int) -> dict[str, Any]:
    """Returns the fields of a ROM word, by their names in `INSTRUCTION`."""
    word = WORD.from_bits(bits)
    fields = {name: word[name] for name in ("op", "d", "a", "b")}
    for ops, layout in MODES.items():
        mode = layout.from_bits(word["mode"] % (1 << layout.size) if word["op"] in ops else 0)
        fields |= {name: mode[name] for name, _ in layout}
    high = 0 if word["op"] is Op.LOAD else word["d"]
    return fields | {"immediate": high << IMMEDIATE_IN_B | word["b"] % (1 << IMMEDIATE_IN_B)}


def product_register(multiplier: int, number: int) -> int:
    """Returns the register number of a place in a multiplier's bank."""
    return ADDER_REGISTERS + PRODUCT_REGISTERS * multiplier + number
