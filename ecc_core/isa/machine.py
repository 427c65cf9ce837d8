"""The description of a core that the compiler takes, and the microcode that it returns."""

from collections.abc import Mapping
from dataclasses import dataclass

from fpmm import Timing
from fpmm.multipliers.solinas.plan import Plan
from fpmm.support.words import count_words

from ..abi.commands import Definition
from .encoding import (
    ADDER_REGISTERS,
    POOL_SLOT,
    PRODUCT_REGISTERS,
    REFUSE_ENTRY,
    Op,
    Size,
    Target,
    Test,
    decode,
)

HEADROOM_BITS = 10
"""By default R is at least 2^10·p, so sums of products can be multiplied without being reduced."""


def register_words(bits: int, word_bits: int, min_words: int) -> int:
    """Returns the number of words in a register of at least `bits` bits."""
    return max(min_words, count_words(bits, word_bits))


@dataclass(frozen=True, kw_only=True)
class Machine:
    """The sizes and the timing of a core, which are all that a program or its model must know."""

    max_bits: int
    narrow_bits: int
    """The size that most registers hold. Only those of wide commands hold `max_bits`."""
    word_bits: int
    min_words: int
    window_bits: int
    multipliers: int
    capacity: int
    flush_products: int
    tuned_words: int
    """The size for which instructions are ordered. They are right at every size."""
    timing: Timing
    """The timing of one multiplier, at `tuned_words`."""
    headroom_bits: int = HEADROOM_BITS
    """A register is at least this much wider than the size."""
    excess: float = 1
    """A product is below a·b/R + `excess`·p."""
    has_inverter: bool = False
    """Whether the core can INVERT, at sizes up to `narrow_bits`."""
    pages: int = 0
    """The pages that the built-in sets may fill with public tables. Their registers are narrow."""
    field: Plan | None = None
    """The field unit of a core for one curve. Such a core has no word-serial multiplier: `timing`
    is then the field unit's, and so are the pages."""
    upper_page_bits: int | None = None
    """If given, the upper half of the pages is used at no larger size than this."""

    @property
    def table_entries(self) -> int:
        """The number of registers in a table."""
        return 1 << (self.window_bits - 1)

    @property
    def streaming(self) -> tuple[Op, ...]:
        """The operations, other than sums and MODULUS, that read a register a word a cycle."""
        with_field = (Op.START_PRODUCT, Op.IMPORT, Op.STORE)
        return (Op.INVERT, *(with_field if self.field else [Op.MULTIPLY]))

    @property
    def has_two_widths(self) -> bool:
        """Whether some registers are narrower than others."""
        return self.narrow_bits < self.max_bits

    def words(self, size: int) -> int:
        """Returns the number of words in a register, at a size of `size` bits."""
        return register_words(size + self.headroom_bits, self.word_bits, self.min_words)


@dataclass(frozen=True)
class Bank:
    """The number of registers in a bank, and how many of the lowest ones are wide."""

    registers: int
    wide: int


@dataclass(frozen=True, kw_only=True)
class Microcode:
    """A compiled program, and the storage that it needs."""

    words: tuple[int, ...]
    labels: tuple[str, ...]
    """For each word, the command or routine that it is part of."""
    definitions: Mapping[int, Definition]
    """The commands' records, by code."""
    sums: Bank
    products: Bank
    """The adder's bank, and each multiplier's."""
    call_depth: int
    flags: int
    slots: int
    secret_slots: frozenset[int]
    """The operand slots that the bus cannot read, and that every command erases."""
    result_slots: frozenset[int]
    """The operand slots that the bus cannot write. They are zero unless a command succeeded."""
    uses_entropy: bool
    kernels: tuple[int, ...] = ()
    """The words of the field unit's ROM."""
    constants: tuple[int, ...] = ()
    """The numbers in the slots from CONSTANT_SLOT up."""

    @property
    def commands(self) -> tuple[int, ...]:
        """The codes of the core's commands."""
        return tuple(sorted(self.definitions))

    def uses(self, op: Op, choice: Size | Target | None = None) -> bool:
        """Returns whether the ROM has an operation. The gateware omits some unused operations."""
        found = (i for i in map(decode, set(self.words)) if i["op"] is op)
        return any(choice is None or i["immediate"] == choice.value for i in found)

    def spends_pool(self, command: int) -> bool:
        """Returns whether some path through a command takes the entropy pool's numbers."""
        pending, seen = [REFUSE_ENTRY + command], set()
        while pending:
            if (address := pending.pop()) in seen:
                continue
            seen.add(address)
            i = decode(self.words[address])
            op = i["op"]
            if op is Op.CLEAR and i["immediate"] == POOL_SLOT:
                return True
            if op in (Op.JUMP, Op.CALL):
                pending.append(i["immediate"])
            always = op in (Op.JUMP, Op.HALT) and i["test"] is Test.ALWAYS and not i["invert"]
            if not always and op not in (Op.RETURN, Op.END):
                pending.append(address + 1)
        return False

    def is_wide(self, register: int) -> bool:
        """Returns whether a register is wide enough for the core's largest size."""
        if register < ADDER_REGISTERS:
            return register < self.sums.wide
        return register % PRODUCT_REGISTERS < self.products.wide
