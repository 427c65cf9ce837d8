"""k·P by a fixed window of odd, signed digits: the same instructions for every k.

An odd k is Σ dᵢ·2^(wi), with every dᵢ odd and below 2^w in size, so no digit is zero. The
digits need no recoding: they are k's own bits from bit 1 up, under one leading 1.

The table of odd multiples is brought to one common Z. Its entries are then affine points of
an isomorphic curve, on which the whole loop runs, so the table needs no inversion.

For k below n, and n above 2^(w+2), only the last addition can be exceptional, and only by
being a doubling. `Accumulator.finish` handles that.
"""

from ...abi import Outcome
from ...compiler import Element, Program, Table, Variable
from ...compiler.field import Field
from ...isa.encoding import Index, Step, Target
from ..points import Pair
from .accumulator import Accumulator
from .curve import Curve
from .formulas import add_co_z, double_co_z, rescale


class Window:
    """The `Method` of a fixed window. With `inline`, the loop repeats the code of `step`.

    Attributes
    ----------
    tabulate : Routine
        Fills `xs` and `ys` with the odd multiples of the accumulator's addend, and moves the
        accumulator to their curve. Its scale is then that of this one move.
    level : Routine
        Brings the entries to one Z, by their `growth`. It starts from `factor`, and grows that.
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
        self.inline = inline
        self.factor = program.variable("growth of Z since an entry")
        with program.routine("levelling") as self.level:
            self._level_table()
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
                self.advance()

    def prepare(self) -> None:
        self.sum.addend.value, self.sum.a.value = self._curve.point.value, self.sum.true_a
        self._program.call(self.tabulate)

    def times_order(self) -> tuple[Element, Element]:
        self._scalar.value = self._curve.n.value
        self._program.call(self._loop)
        return self.sum.point.x, self.sum.point.z

    def times_key(self) -> None:
        self._scalar.value = self.sum.odd_key()
        self._program.call(self._loop)
        self._program.call(self.sum.finish)

    def advance(self) -> None:
        """Does a `step`, by a call or in line."""
        if self.inline:
            self.sum.advance(self._program.machine.window_bits, self.look_up())
        else:
            self._program.call(self.step)

    def read_digit(self, scalar: Variable, bits: int) -> None:
        for _ in range(bits):
            self._program.read_bit(scalar.value, Step.DOWN)

    def look_up(self) -> Pair:
        return self.sum.look_up(self.xs, self.ys)

    def copy_table(self, xs: Table, ys: Table) -> None:
        """Copies the window's table of points to `xs` and `ys`."""
        program, entry = self._program, Index.ENTRY
        program.seek(Target.START)
        with program.repeat(until=program.entry_zero):
            xs[entry], ys[entry] = self.xs[entry], self.ys[entry]
            program.step(Step.ENTRY)

    def _level_table(self) -> None:
        program, factor, entry = self._program, self.factor, Index.REVERSED_ENTRY
        with program.repeat(until=program.entry_zero):
            point = rescale(Pair(self.xs[entry], self.ys[entry]), factor.value)
            factor.value = factor.value * self.growth[entry]
            self.xs[entry], self.ys[entry] = point
            program.step(Step.ENTRY)

    def _fill_table(self) -> None:
        """Computes the odd multiples of the addend, and refuses a point of too small an order.

        The loop's variables hold products, not sums of them, so that one pass's last products can
        overlap the next pass.
        """
        program, one, a, scale = self._program, self._field.one, self.sum.a, self.sum.scale
        x, growth = program.variable("multiple's x", bound=8), program.variable("h", bound=16)
        step_x, step_y, both_ys = (
            program.variable(name, multiplier=side)
            for side, name in enumerate(("2P's x", "2P's y", "its y plus the multiple's"))
        )
        point, entry = self.sum.addend.value, Index.ENTRY
        twice, same = double_co_z(point, a.value, self.sum.form)
        step_x.value, step_y.value = (value * one.value for value in twice)
        x.value, both_ys.value = same.x, (same.y + twice.y) * one.value
        growth.value, self.factor.value = 2 * point.y, one.value
        program.seek(Target.START)
        with program.repeat(until=program.entry_zero):
            step = Pair(step_x.value, step_y.value)
            multiple = Pair(x.value, both_ys.value - step.y)
            self.xs[entry], self.ys[entry], self.growth[entry] = *multiple, growth.value
            step, multiple, growth.value = add_co_z(step, multiple)
            step_x.value, step_y.value = step
            x.value, both_ys.value = multiple.x, multiple.y + step.y
            program.step(Step.ENTRY)
        program.call(self.level)
        scale.value = z = self.factor.value
        a.value = self.sum.form.moved(a.value, z)
        program.require(~self._field.all_zero(z), Outcome.NOT_IN_SUBGROUP)
