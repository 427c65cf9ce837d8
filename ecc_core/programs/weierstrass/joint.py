"""u·G + v·Q with one set of doublings for both, as Straus proposed."""

from abc import ABC, abstractmethod

from ...compiler import Condition, Element, Program, Table, Variable
from ...compiler.field import Field
from ...isa.encoding import Index, Recoder, Step, Target, Test
from ..points import Pair, PairVariable
from ..sliding import SlidingWindows
from .accumulator import multiple_of_a
from .comb import Comb, PagedComb
from .curve import Curve
from .formulas import Jacobian, add, double, rescale, with_w
from .window import Window


class JointSum(ABC):
    """The sum of two products by public scalars, from a table of G and the window's table of Q.

    G's table is on a curve that is isomorphic to the true one, and Q's on one that is isomorphic
    to that in turn.

    Attributes
    ----------
    tabulate_generator : Routine
        Fills G's table.
    """

    def __init__(
        self,
        program: Program,
        field: Field,
        curve: Curve,
        window: Window,
        table: tuple[Table, Table],
        *,
        kept: bool,
    ) -> None:
        self._program, self._field, self._curve = program, field, curve
        self._window, self._table = window, table
        self._sum = total = window.sum
        self._first_scale = program.variable("scale of G's table", kept=kept)
        with program.routine("table of G") as self.tabulate_generator:
            total.addend.value, total.a.value = curve.generator.value, total.true_a
            program.call(window.tabulate)
            self._first_scale.value = program.revealed(total.scale.value)
            window.copy_table(*table)

    def prepare(self) -> None:
        """Fills the tables of G and of Q, where Q is `Curve.point`."""
        total = self._sum
        self._prepare_generator()
        z = self._first_scale.value
        total.addend.value = rescale(self._curve.point.value, z)
        total.a.value = total.form.moved(total.true_a, z)
        self._program.call(self._window.tabulate)

    def multiply(self, u: Variable, v: Variable) -> None:
        """Sets the curve's product to u·G + v·Q, for u and v below n, and v ≠ 0.

        Z is 0 if the sum is at infinity, and also if any addition on the way was exceptional.
        """
        curve = self._curve
        curve.x.value, curve.twice_y.value, z, _ = self._multiply(u, v)
        curve.z.value = z * (self._sum.scale.value * self._first_scale.value)

    @abstractmethod
    def _prepare_generator(self) -> None: ...

    @abstractmethod
    def _multiply(self, u: Variable, v: Variable) -> Jacobian:
        """Returns the sum, on the curve of Q's table."""


class FixedSum(JointSum):
    """The `JointSum` of a core with no pages, by fixed windows.

    G's table borrows the comb's registers. Once the comb is built, its columns take the place of
    G's digits: they are as many, and follow the last doublings.
    """

    def __init__(
        self, program: Program, field: Field, curve: Curve, window: Window, comb: Comb | None
    ) -> None:
        xs, ys = comb.tables[0] if comb else (program.table(f"G's {c}", bound=8) for c in "xy")
        super().__init__(program, field, curve, window, (xs, ys), kept=False)
        self._comb = comb
        self._move = program.variable("scale from G's table to Q's", bound=8)
        with program.routine("addition of G") as self._add_generator:
            self._sum.point = self._plus_generator(self._sum.point)
        if comb:
            with program.routine("doubling and column") as self._column:
                comb.columns.read(0)
                program.step(Step.DOWN)
                self._sum.point = self._plus_generator(double(self._sum.point))

    def _prepare_generator(self) -> None:
        if not self._comb:
            self._program.call(self.tabulate_generator)
            return
        with self._program.when(self._comb.built) as otherwise:
            self._first_scale.value = self._field.one.value
            otherwise()
            self._program.call(self.tabulate_generator)

    def _multiply(self, u: Variable, v: Variable) -> Jacobian:
        """An even scalar k becomes n − k. That negates G for u, and G and the sum for v."""
        program, window, total = self._program, self._window, self._sum
        move = total.scale.value
        odd_u, odd_v = (program.variable("odd scalar", bound=1) for _ in range(2))
        for odd, scalar in ((odd_u, u), (odd_v, v)):
            is_odd = program.is_odd(scalar.value)
            opposite = program.exact(self._curve.n.value - scalar.value)
            odd.value = program.select(is_odd, scalar.value, opposite)
            move = program.select(is_odd, move, -move)
        self._move.value = move
        if self._comb:
            self._comb.columns.take(odd_u.value)
        program.seek(Target.TOP)
        window.read_digit(odd_v, program.machine.window_bits - 1)
        total.start(window.look_up())
        if self._comb:
            with program.when(self._comb.built) as otherwise:
                self._with_columns(self._comb, odd_v)
                otherwise()
                self._with_digits(odd_u, odd_v)
        else:
            self._with_digits(odd_u, odd_v)
        z = total.point.z
        return total.point._replace(z=program.select(program.is_odd(v.value), z, -z))

    def _with_digits(self, u: Variable, v: Variable) -> None:
        program, window, total = self._program, self._window, self._sum
        bits = program.machine.window_bits
        program.seek(Target.TOP)
        window.read_digit(u, bits - 1)
        program.call(self._add_generator)
        with program.repeat(until=program.at_start):
            window.read_digit(v, bits)
            program.step(Step.UP, bits)
            if window.inline:
                point, entry = total.point, window.look_up()
                for _ in range(bits):
                    point = double(point)
                window.read_digit(u, bits)
                total.point = with_w(self._plus_generator(add(point, entry)), total.a.value)
            else:
                program.call(window.step)
                window.read_digit(u, bits)
                program.call(self._add_generator)

    def _with_columns(self, comb: Comb, v: Variable) -> None:
        """Runs v's digits above the columns, then the one where they begin, and then the rest."""
        program, window, total = self._program, self._window, self._sum
        bits = program.machine.window_bits
        near = program.variable("places near the columns", bound=1, public=True)
        near.value = comb.columns.mask(bits - 1)
        with (
            program.when(~program.read_bit(near.value)),
            program.repeat(until=program.last_bit.revealed()),
        ):
            window.read_digit(v, bits)
            window.advance()
            program.read_bit(near.value)
        left = program.variable("doublings left", bound=bits, public=True)
        left.value = program.integer(bits)
        with program.repeat(until=Condition(Test.ZERO, "flags")):
            with program.when(program.read_bit(comb.columns.mask(0))) as otherwise:
                program.call(self._column)
                otherwise()
                total.point = double(total.point)
                program.step(Step.DOWN)
            left.value = program.trusted(program.compare(left.value, program.integer(1)).difference)
        with program.loop() as leave_if:
            program.step(Step.UP, bits)
            window.read_digit(v, bits)
            total.point = add(total.point, window.look_up())
            leave_if(program.at_start)
            for _ in range(bits):
                program.call(self._column)

    def _plus_generator(self, point: Jacobian) -> Jacobian:
        return add(point, self._sum.look_up(*self._table), self._move.value)


class SlidingSum(JointSum):
    """The `JointSum` of a core with pages, by sliding windows. G's table stays with its comb.

    A copy of that table, in the spare page, is moved to the curve of Q's.

    Each doubling is a block of its own. So 2Y is held as twice a product plus a
    sum, and the next block can begin before that product is finished.
    """

    def __init__(
        self, program: Program, field: Field, curve: Curve, window: Window, comb: PagedComb
    ) -> None:
        table = program.page(comb.pages.multiples, bound=8)
        super().__init__(program, field, curve, window, table, kept=True)
        self._is_tabulated = comb.built
        self._is_of_v = program.variable("digit is v's", bound=1, public=True)
        self._moved = program.page(comb.pages.spare, bound=2)
        self._x, self._rest = (
            program.variable("X", bound=12),
            program.variable("rest of 2Y", bound=8),
        )
        self._rise, self._z = (
            program.variable(name, multiplier=side) for side, name in enumerate(("Y's rise", "Z"))
        )
        self._w = multiple_of_a(program, "W", multiplier=2)

    def _prepare_generator(self) -> None:
        with self._program.when(~self._is_tabulated):
            self._program.call(self.tabulate_generator)

    def _multiply(self, u: Variable, v: Variable) -> Jacobian:
        """The windows run a place ahead, so that an addition shares its doubling's block.

        An even v has n added. The last place then always has a digit.
        """
        program, total, windows = self._program, self._sum, SlidingWindows(self._program)
        self._move_generator()
        is_odd = program.is_odd(v.value)
        windows.begin(u.value, program.select(is_odd, v.value, v.value + self._curve.n.value))
        self._take_digit()
        self._start(self._entry())
        with program.loop() as leave_if:
            with program.when(program.is_due(Recoder.FIRST)):  # both had a digit at this place
                program.take_digit(Recoder.FIRST)
                self._hold(add(self._point, total.look_up(*self._moved)))
            leave_if(program.at_start)
            windows.slide()
            with program.when(~program.pause), program.repeat(until=program.pause):
                self._hold(double(self._point))
                windows.slide()
            self._take_digit()
            self._hold(add(double(self._point), self._entry()))
        return self._point

    def _take_digit(self) -> None:
        """Takes a digit that is due: v's if it has one, and else u's."""
        program = self._program
        with program.when(program.is_due(Recoder.SECOND)) as otherwise:
            program.take_digit(Recoder.SECOND)
            self._is_of_v.value = program.integer(1)
            otherwise()
            program.take_digit(Recoder.FIRST)
            self._is_of_v.value = program.integer(0)

    def _entry(self) -> Pair:
        """Returns the multiple of G or of Q for the digit that `_take_digit` has taken."""
        program, window = self._program, self._window
        is_of_u = program.compare(self._is_of_v.value, program.integer(0)).equal
        x, y = (
            program.select(is_of_u, of_g[Index.DIGIT], of_q[Index.DIGIT])
            for of_g, of_q in zip(self._moved, (window.xs, window.ys), strict=True)
        )
        return Pair(x, program.select(program.digit_positive, y, -y))

    def _move_generator(self) -> None:
        """Each pass takes an even entry and an odd one, so that their products overlap."""
        program, scale = self._program, self._sum.scale.value
        ends = Index.ENTRY, Index.REVERSED_ENTRY
        factors = PairVariable(program, "factor")
        factors.value = scale * scale, scale * (scale * scale)
        program.seek(Target.START)
        with program.repeat(until=program.entry_zero):
            xs, ys = self._table
            points = [(xs[end] * factors.value.x, ys[end] * factors.value.y) for end in ends]
            for end, point in zip(ends, points, strict=True):
                self._moved[0][end], self._moved[1][end] = point
            program.step(Step.ENTRY, 2)

    @property
    def _point(self) -> Jacobian:
        twice_y = (2 * self._rise.value + self._rest.value).settled()
        return self._sum.form(self._x.value, twice_y, self._z.value, self._w.value)

    def _start(self, point: Pair) -> None:
        one = self._field.one.value
        self._hold(Jacobian(point.x, 2 * (point.y * one), one * one, self._sum.a.value * one))

    def _hold(self, point: Jacobian) -> None:
        (last,) = (node for node, factor in point.twice_y.terms().items() if factor == 2)
        rise: Element = self._program.element(last)
        self._rise.value, self._rest.value = rise, point.twice_y - 2 * rise
        self._x.value, self._z.value, self._w.value = point.x, point.z, point.w
