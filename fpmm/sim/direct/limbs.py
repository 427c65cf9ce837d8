"""Straight-line C++ on limbs, which are numbers of at most 64 bits that hold a netlist's nets."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

LIMB_BITS = 64
ZERO, ONE = "0x0ull", "0x1ull"


def number(value: int) -> str:
    """Returns the C++ literal of a constant."""
    return f"{value:#x}ull"


def masked(expression: str, width: int) -> str:
    """Returns the low bits of an expression."""
    return f"(({expression}) & {number((1 << width) - 1)})"


def chosen(condition: str, if_true: str, if_false: str) -> str:
    """Returns the choice between two expressions."""
    return if_true if condition == ONE else f"CHOSEN({condition}, {if_true}, {if_false})"


class Limbs:
    """A list of statements, and the limb that holds each net so far. A limb has no stray bits."""

    def __init__(self) -> None:
        self.statements: list[str] = []
        self._variables: dict[str, str] = {}
        self._bits: dict[int, tuple[str, int, int]] = {}

    def let(self, expression: str) -> str:
        """Returns a C++ variable that holds `expression`."""
        if expression.isalnum():
            return expression
        if expression not in self._variables:
            name = self._variables[expression] = f"v{len(self.statements)}"
            self.do(f"const u64 {name} = {expression}")
        return self._variables[expression]

    def do(self, statement: str) -> None:
        """Adds a statement."""
        self.statements.append(f"{statement};")

    def assign(self, targets: Sequence[str], limbs: Sequence[str]) -> None:
        """Adds a statement for each limb."""
        for target, limb in zip(targets, limbs, strict=True):
            self.do(f"{target} = {limb}")

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Opens a block of statements that may be skipped.

        `let` does not reuse their variables later.
        """
        outer = self._variables.copy()
        yield
        self._variables = outer

    def bind(self, nets: Sequence[int], limbs: Iterable[str], size: int = LIMB_BITS) -> None:
        """Notes that `limbs` hold `nets`, `size` of them each."""
        for first, limb in zip(range(0, len(nets), size), limbs, strict=True):
            part = nets[first : first + size]
            self._bits.update((net, (limb, bit, len(part))) for bit, net in enumerate(part))

    def split(self, nets: Sequence[int], size: int = LIMB_BITS) -> list[str]:
        """Returns the values of `nets` as limbs of `size` bits."""
        return [self.gather(nets[first : first + size]) for first in range(0, len(nets), size)]

    def gather(self, nets: Sequence[int]) -> str:
        """Returns at most 64 nets as one expression. The nets 0 and 1 are the constants 0 and 1."""
        constant = sum(1 << position for position, net in enumerate(nets) if net == 1)
        terms, position = [number(constant)] if constant else [], 0
        while position < len(nets):
            if nets[position] in (0, 1):
                position += 1
                continue
            term, count = self._run(nets[position:])
            terms.append(f"({term} << {position})" if position else term)
            position += count
        return f"({' | '.join(terms)})" if len(terms) > 1 else terms[0] if terms else ZERO

    def _run(self, nets: Sequence[int]) -> tuple[str, int]:
        """Returns an expression for the leading run of `nets`, and the run's length.

        A run is neighbouring bits of one limb, or one bit repeated.
        """
        limb, bit, width = self._bits[nets[0]]
        step = 0 if len(nets) > 1 and nets[1] == nets[0] else 1
        count = 1
        while count < len(nets) and self._bits.get(nets[count]) == (
            limb,
            bit + step * count,
            width,
        ):
            count += 1
        taken = count if step else 1
        term = f"({limb} >> {bit})" if bit else limb
        term = masked(term, taken) if bit + taken < width else term
        return (term if step else masked(f"-{term}", count)), count
