"""The microinstruction set: the one definition that compiler, model and gateware share.

Registers hold non-negative integers that are a few multiples of p at most. They sit in banks:
the adder writes one, and each multiplier writes its own, so results never contend for a port.
A *cursor* is a bit position. It picks the bits of scalars, and counts loops.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

from amaranth.lib import data, enum

from fpmm import Timing
from fpmm.words import count_words

HEADROOM_BITS = 10
"""By default R is at least 2^10·p, so sums of products can be multiplied without being reduced."""

BIAS_SHIFT = 2
"""A subtraction stays non-negative by adding the bias, p << BIAS_SHIFT."""

ADDER_REGISTERS = 128
PRODUCT_REGISTERS = 32
MAX_MULTIPLIERS = 4

FLAGS = 4

POOL_SLOT = 16
POOL_NUMBERS = 3
"""LOAD reads random numbers from that many slots, from POOL_SLOT up. CLEAR spends them all."""

FAILURE_ENTRY = 0
SUCCESS_ENTRY = 1
RESET_ENTRY = 2
ABORT_ENTRY = 3
REFUSE_ENTRY = 4
"""Command c starts at address REFUSE_ENTRY + c."""

FETCH_CYCLES = 4
"""The least number of cycles between two instructions."""

OPERAND_CYCLES = 4
"""From an instruction's issue to its first operand word."""

ADDER_CYCLES = 6
"""From the issue of a sum to the writing of its first word."""


class Op(enum.Enum, shape=5):
    HALT = 0  # if the condition holds, take outcome `immediate`, and go to the entry of its top bit
    JUMP = 1  # if the condition holds, go to `immediate`
    CALL = 2
    RETURN = 3
    MULTIPLY = 4  # d = a·b/R, on the multiplier that owns d
    END = 5  # the command is done
    FLAG = 6  # the flags in the mask `immediate` = the bit above it
    SELECT = 7  # d = a if the condition holds, else b; it reads both
    BIT = 8  # shift a's bit at the cursor into the digit, then `step`
    STEP = 9  # only `step`
    SEEK = 10  # walk the cursor to the Target `immediate`, with digit 1 and entry 0
    SIZE = 11  # change to the Size `immediate`; OVERFLOW if the host asks for a bad one
    LOAD = 12  # d = slot `immediate`; OVERFLOW if it has more bits than the size
    STORE = 13  # slot `immediate` = a
    CLEAR = 14  # slot `immediate` = 0, at its full width
    MODULUS = 15  # give a to the multipliers, and derive the bias
    MOVE = 16  # d = a, where `index` applies to one of them
    ADD = 24  # d = constant ± b ± scale·a
    COMPARE = 25  # ADD, and set NEGATIVE and ZERO


class Test(enum.Enum, shape=4):
    """The conditions."""

    ALWAYS = 0
    OVERFLOW = 1
    NEGATIVE = 2
    ZERO = 3
    BIT = 4  # the digit's lowest bit
    DIGIT_POSITIVE = 5  # its highest
    AT_START = 6  # the cursor is at bit 0
    AT_WORD_START = 7  # at bit 0 of any word
    PAST_SIZE = 8  # at or above the size
    ENTRY_ZERO = 9
    ENTROPY = 10  # the pool is full
    FLAG0 = 12
    FLAG1 = 13
    FLAG2 = 14
    FLAG3 = 15


DATA_TESTS = (Test.OVERFLOW, Test.NEGATIVE, Test.ZERO, Test.BIT, Test.DIGIT_POSITIVE)
"""The conditions that depend on numbers, and so may be secret."""


class Constant(enum.Enum, shape=2):
    ZERO = 0
    BIAS = 1
    ONE = 2


class Step(enum.Enum, shape=2):
    NONE = 0
    UP = 1
    DOWN = 2
    ENTRY = 3  # not the cursor, but the table's entry counter, which wraps


class Target(enum.Enum, shape=2):
    START = 0
    TOP = 1  # the top bit of the fewest whole digits that cover the size
    END = 2  # the top bit of a register
    WORDS = 3  # a register's words // `table_entries`; the entry counter takes the remainder


class Size(enum.Enum, shape=2):
    TAKE = 0  # the host's, unless that is bad
    HALF = 1  # of the one last taken, rounded up. The words above it are left as they are
    WHOLE = 2


class Index(enum.Enum, shape=2):
    """What is ORed into a register number, to reach a table."""

    NONE = 0
    DIGIT = 1  # (|d| − 1)/2, where the digit u stands for d = 2u − (2^window_bits − 1)
    ENTRY = 2
    REVERSED_ENTRY = 3


CONTROL_MODE = data.StructLayout({"test": Test, "invert": 1, "step": Step})
MOVE_MODE = data.StructLayout({"index": Index, "index_d": 1})  # if set, d is indexed, and not a
SUM_MODE = data.StructLayout(
    {"scale": 2, "subtract_a": 1, "use_b": 1, "subtract_b": 1, "constant": Constant}
)
MODES = (CONTROL_MODE, CONTROL_MODE, MOVE_MODE, SUM_MODE)
"""What a word's `mode` holds, by the top two bits of its `op`."""

WORD = data.StructLayout({"op": Op, "d": 8, "a": 8, "b": 8, "mode": 7})
"""An instruction in the ROM. `immediate` is b's low bits, and above them d's."""

IMMEDIATE_IN_B = 7

INSTRUCTION = data.StructLayout(
    {
        **{name: WORD[name].shape for name in ("op", "d", "a", "b")},
        **{name: field.shape for mode in MODES for name, field in mode},
        "immediate": 12,
    }
)
"""A word, unpacked. The fields of the other modes are zero."""


def encode(op: Op, *, d: int = 0, a: int = 0, b: int = 0, immediate: int = 0, **mode: Any) -> int:
    high, low = divmod(immediate, 1 << IMMEDIATE_IN_B)
    packed = MODES[op.value >> 3].const(mode).as_bits()
    return WORD.const({"op": op, "d": d | high, "a": a, "b": b | low, "mode": packed}).as_bits()


@cache
def decode(bits: int) -> dict[str, Any]:
    """The fields of `INSTRUCTION`."""
    word = WORD.from_bits(bits)
    fields = {name: word[name] for name in ("op", "d", "a", "b")}
    for layout in MODES:
        own = layout is MODES[word["op"].value >> 3]
        mode = layout.from_bits(word["mode"] % (1 << layout.size) if own else 0)
        fields |= {name: mode[name] for name, _ in layout}
    immediate = word["d"] << IMMEDIATE_IN_B | word["b"] % (1 << IMMEDIATE_IN_B)
    return fields | {"immediate": immediate % (1 << INSTRUCTION["immediate"].width)}


def product_register(multiplier: int, number: int) -> int:
    """The number by which instructions know a register of a multiplier's bank."""
    return ADDER_REGISTERS + PRODUCT_REGISTERS * multiplier + number


@dataclass(frozen=True, kw_only=True)
class Machine:
    """What a program, and its model, must know of the core that runs it."""

    max_bits: int
    word_bits: int
    min_words: int
    window_bits: int
    multipliers: int
    capacity: int
    flush_products: int
    tuned_words: int
    """The size for which instructions are ordered. They are right at every size."""
    timing: Timing
    """One multiplier's, at that size."""
    headroom_bits: int = HEADROOM_BITS
    """A register is at least this much wider than the size."""

    @property
    def table_entries(self) -> int:
        return 1 << (self.window_bits - 1)

    def words(self, size: int) -> int:
        """The length of a register, at `size` bits."""
        return max(self.min_words, count_words(size + self.headroom_bits, self.word_bits))


@dataclass(frozen=True, kw_only=True)
class Microcode:
    """A compiled program, and the storage that it needs."""

    words: tuple[int, ...]
    labels: tuple[str, ...]
    """For each word, the command or routine that it is part of."""
    commands: tuple[int, ...]
    adder_registers: int
    product_registers: int
    call_depth: int
    secret_slots: frozenset[int]
    """The bus cannot read these, and every command ends by erasing them."""
    result_slots: frozenset[int]
    """The bus cannot write these, and they are zero unless the last command succeeded."""
    uses_entropy: bool
    counts_words: bool = False
    halves_size: bool = False
    """Only if so does the gateware have `Target.WORDS`; and any `Size` but the first."""
