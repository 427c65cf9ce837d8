"""The field unit's instruction set, which the compiler, the model and the gateware share.

A core for one curve keeps the numbers modulo its prime in a *field unit*, as signed limbs. The
sequencer's RUN starts a *kernel*: straight-line code from a ROM of its own, in which each word adds
one term to a running sum. A word can also write that sum to a register, or start a product with it.
The product's other factor is whatever the sum is `GAP` cycles later.

The unit has no interlock, so the compiler counts every cycle. A kernel that follows another is on
time, or late by an even number of cycles. Products start in even cycles, and sums end in the cycles
of `sum_parity`, so the two never want the write port together.
"""

from functools import cache
from typing import Any

from amaranth.lib import data, enum

from fpmm.multipliers.solinas.plan import Plan

from .encoding import PAGE_REGISTERS, Index

FIELD_REGISTERS = 512
"""The field unit's registers. The pages lie at the top, from page 0 down."""

QUEUE_WORDS = 16
"""The kernel words that may be fetched ahead. The erasure's kernel must overwrite them all."""

FORWARDED_CYCLES = 4
"""From a finished product, through the register file, to the adder."""


class Gate(enum.Enum, shape=2):
    """When a term counts. The register is read in any case."""

    NEVER = 0
    """The word has no term."""
    IF = 1
    """If the test of the kernel's RUN holds."""
    UNLESS = 2
    """If it does not."""
    ALWAYS = 3
    """Always."""


KERNEL_WORD = data.StructLayout(
    {
        "source": range(FIELD_REGISTERS),
        "gate": Gate,
        "double": 1,
        "negate": 1,
        "first": 1,  # the term replaces the sum
        "write": 1,  # the sum goes to `target`
        "multiply": 1,  # a product starts, and will go to `target`
        "target": range(FIELD_REGISTERS),
        "index": Index,  # as in MOVE, with the digit, the entry and the page as they were at RUN
        "index_target": 1,
        "paged": 1,
        "wait": 6,  # the idle cycles after this word
        "last": 1,  # the kernel ends
    }
)

MAX_WAIT = (1 << KERNEL_WORD["wait"].width) - 1


def encode_kernel_word(**fields: Any) -> int:
    """Returns a word of the kernels' ROM."""
    return KERNEL_WORD.const({**fields}).as_bits()


@cache
def decode_kernel_word(bits: int) -> dict[str, Any]:
    """Returns the fields of a word of the kernels' ROM, by name."""
    word = KERNEL_WORD.from_bits(bits)
    return {name: word[name] for name, _ in KERNEL_WORD}


def page_start(page: int) -> int:
    """Returns the first register of a page."""
    return FIELD_REGISTERS - PAGE_REGISTERS * (page + 1)


def sum_hop(plan: Plan) -> int:
    """Returns the cycles from a sum's last word until a word may read the result."""
    return plan.sum_cycles + 2


def product_hop(plan: Plan) -> int:
    """Returns the cycles from a product's start until its register holds it."""
    return sum_hop(plan) + plan.product_cycles


def forwarding(plan: Plan) -> int:
    """Returns how long before `product_hop` a word may already read a product.

    A wide multiplier waits for its own results most of the time, so they have a way past the RAM.
    """
    return FORWARDED_CYCLES if plan.rows > 1 else 0


def sum_parity(plan: Plan) -> int:
    """Returns 0 if sums are written by the words of even cycles, and 1 if by those of odd ones."""
    return (plan.product_cycles + 1) % 2
