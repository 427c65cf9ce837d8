"""Reads a scalar as the columns of a comb, for the fixed-base tables of both curve types."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..compiler import Element, Program
from ..isa.encoding import Step, Target


class Columns:
    """The columns of an odd scalar, for `tables` tables of w teeth each.

    With N = L·teeth, an odd k is Σ ±2^i over i < N, where the signs are the bits of k + 2^N from
    bit 1 up. Its column j is Σ ±2^(tL), with the signs of i = tL + j. L is the core's stride.

    In a table's digit, the lowest tooth gives the sign. Entry e is that tooth, plus the highest if
    e has bit 0 and else less it, and so on down.

    Attributes
    ----------
    spread : Variable
        2^(N − L), the weight of the last tooth, once `measure` has run.
    weight : Variable
        2^L, the weight of the second tooth. It is kept if the set `keeps_weight`.
    """

    def __init__(self, program: Program, tables: int, *, keeps_weight: bool = False) -> None:
        self._program = program
        self._teeth = tables * program.machine.window_bits
        self._top = program.variable("2^N", bound=1, kept=True)
        self.spread = program.variable("2^(N − L)", bound=1, public=True)
        self.weight = program.variable("2^L", bound=1, public=True, kept=keeps_weight)
        self._signs = [program.variable("signs", bound=1) for _ in range(2)]

    def measure(self) -> None:
        """Sets the stride to the least L for which N covers the size."""
        program, teeth = self._program, self._teeth
        weight = self.weight
        powers = {weight: 1, self.spread: teeth - 1, self._top: teeth}
        for power in powers:
            power.value = program.integer(1)
        program.seek(Target.START)
        with program.repeat(until=program.past_size):
            for power, bits in powers.items():
                power.value = program.shift(power.value, bits)
            program.step(Step.UP, teeth)
        program.seek(Target.START)
        with program.repeat(until=program.last_bit.revealed()):
            program.step(Step.UP)
            program.read_bit(weight.value)
        program.mark()

    def take(self, *odd_scalars: Element) -> None:
        """Takes one or two odd scalars. They may be negative, and their sizes must be below 2^N."""
        for signs, scalar in zip(self._signs, odd_scalars, strict=False):
            signs.value = self._program.trusted(scalar + self._top.value)

    def begin(self, *odd_scalars: Element) -> None:
        """Takes the scalars, and moves the bit index to their first column."""
        self.take(*odd_scalars)
        self._program.seek(Target.STRIDE)

    def read(self, table: int, *, scalar: int = 0) -> None:
        """Reads one table's teeth of the column into the digit. Call it for each table in order."""
        program = self._program
        program.read_teeth(self._signs[scalar].value, program.machine.window_bits, leap=table > 0)

    def mask(self, more: int) -> Element:
        """Returns a number whose bits are set up to the first column's index, and `more` above."""
        program = self._program
        return program.trusted(program.shift(self.weight.value, more + 1) - program.integer(1))

    @contextmanager
    def stride_times(self) -> Iterator[None]:
        """Runs a `with` block L times, where L is the comb's stride."""
        program = self._program
        program.seek(Target.STRIDE)
        with program.repeat(until=program.at_start):
            yield
            program.step(Step.DOWN)
