"""k·P by a fixed window of odd, signed digits: the same instructions for every k.

An odd k is Σ dᵢ·2^(wi), with every dᵢ odd and below 2^w in size, so no digit is zero. The
digits need no recoding: they are k's own bits from bit 1 up, under one leading 1.

The table of odd multiples is brought to one common Z. Its entries are then affine points of
an isomorphic curve, on which the whole loop runs, so the table needs no inversion.

For k below n, and n above 2^(w+2), only the last addition can be exceptional, and only by
being a doubling. `Accumulator.finish` handles that.
"""

from ...abi import Outcome
from ...compiler import Element, Program, Variable
from ...compiler.field import Field
from ...isa import Index, Step, Target
from ..points import Pair, PairVariable
from .accumulator import Accumulator
from .curve import Curve
from .formulas import add_co_z, double_co_z, rescale


class Window:
    """The `Method` of a fixed window. With `inline`, its loop has a copy of `step`, and no call.

    Attributes
    ----------
    tabulate : Routine
        Fills `xs` and `ys` with the odd multiples of the accumulator's addend, and moves the
        accumulator to their curve. Its scale is then that of this one move.
    step : Routine
        Doubles the accumulator once for each bit of a digit, and adds the digit's entry.
    """

    def __init__(
        self, program: Program, field: Field, curve: Curve, *, inline: bool = False
    ) -> None:
        self._program = program
        self._field = field
        self._curve = curve
        self.sum = Accumulator(program, field, curve)
        self.xs, self.ys = program.table("x", bound=8), program.table("y", bound=8)
        self.growth = program.table("growth of Z", bound=16)
        self._scalar = program.variable("odd scalar", bound=1)
        bits = program.machine.window_bits
        with program.routine("table") as self.tabulate:
            self._fill_table()
        with program.routine("window step") as self.step:
            self.sum.advance(bits, self.look_up())
        with program.routine("window") as self._loop:
            program.seek(Target.TOP)
            self.read_digit(self._scalar, bits - 1)
            self.sum.start(self.look_up())
            with program.repeat(until=program.at_start):
                self.read_digit(self._scalar, bits)
                if inline:
                    self.sum.advance(bits, self.look_up())
                else:
                    program.call(self.step)

    def prepare(self) -> None:
        self.sum.addend.value, self.sum.a.value = self._curve.point.value, self._curve.a.value
        self._program.call(self.tabulate)

    def times_order(self) -> tuple[Element, Element]:
        self._scalar.value = self._curve.n.value
        self._program.call(self._loop)
        return self.sum.point.x, self.sum.point.z

    def times_key(self) -> None:
        self._scalar.value = self.sum.odd_key()
        self._program.call(self._loop)
        self._program.call(self.sum.finish)

    def read_digit(self, scalar: Variable, bits: int) -> None:
        for _ in range(bits):
            self._program.read_bit(scalar.value, Step.DOWN)

    def look_up(self) -> Pair:
        return self.sum.look_up(self.xs, self.ys)

    def _fill_table(self) -> None:
        """The table's Z is 0 if the point's order is too small for it."""
        program, one, a, scale = self._program, self._field.one, self.sum.a, self.sum.scale
        step, multiple = (PairVariable(program, name, bound=8) for name in ("2P", "multiple"))
        factor = program.variable("growth of Z since an entry")
        point = self.sum.addend.value
        step.value, multiple.value = double_co_z(point, a.value)
        scale.value = (2 * point.y) * one.value
        factor.value = one.value
        program.seek(Target.START)
        with program.repeat(until=program.entry_zero):
            self.xs[Index.ENTRY], self.ys[Index.ENTRY] = multiple.value
            step.value, multiple.value, growth = add_co_z(step.value, multiple.value)
            self.growth[Index.ENTRY] = growth
            program.step(Step.ENTRY)
        with program.repeat(until=program.entry_zero):
            entry = Index.REVERSED_ENTRY
            factor.value = factor.value * self.growth[entry]
            point = rescale(Pair(self.xs[entry], self.ys[entry]), factor.value)
            self.xs[entry], self.ys[entry] = point
            program.step(Step.ENTRY)
        scale.value = z = scale.value * factor.value
        a.value = a.value * ((z * z) * (z * z))
        program.require(~self._field.all_zero(z), Outcome.NOT_IN_SUBGROUP)
