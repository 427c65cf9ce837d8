"""k·G from one or two tables, with a doubling for every column and an addition for every table.

`Columns` cuts an odd k into limbs of L bits. In a partial sum, each limb's multiple of its tooth
is odd, or twice an odd number just after a doubling. The lowest limb's table is added last, so in
every addition that limb keeps the two points from being equal or opposite as integers.

Provided that n > 2^(N − L + 4), they are also too small to differ by n before the last column. In
that column, the first of two additions has an even sum and difference, which are below 2n. So, as
in the window, only the very last addition can be exceptional, by being a doubling. Where n is
smaller, `build` makes no table.

With two tables, the doubling and the first addition are fused as (P + Q) + P. P is odd, and about
half of n at most, and Q is even and small, so P ± Q is no multiple of n either.
"""

from ...abi import Outcome
from ...compiler import Program, Table, Variable
from ...compiler.field import Field
from ...isa.encoding import Index, Step, Target
from ..columns import Columns
from ..pages import COMBS, layout
from ..points import Pair, PairVariable
from . import xyzz
from .curve import Curve
from .formulas import double, rescale
from .window import Window


class Comb:
    """The generator's `tables` of x and y. Until they are `built`, other code may borrow them.

    Attributes
    ----------
    fill : Routine
        Builds the comb of `Curve.point`, which must have order n.
    """

    def __init__(self, program: Program, field: Field, curve: Curve, window: Window) -> None:
        self._program = program
        self._field = field
        self._curve = curve
        self._window = window
        self._sum = window.sum
        self.built = program.flag()
        self.tables, self._filled = self._make_tables()
        self.columns = Columns(program, len(self.tables), keeps_weight=True)
        self._tooth = PairVariable(program, "tooth", bound=8)
        with program.routine("next tooth") as self._next_tooth:
            self._double_a_limb()
        with program.routine("comb's table") as tabulate:
            self._fill_window()
        with program.routine("comb's tables") as self.fill:
            self._sum.a.value, self._tooth.value = self._sum.true_a, curve.point.value
            for number, table in enumerate(self._filled):
                if number:
                    program.call(self._next_tooth)
                program.call(tabulate)
                window.copy_table(*table)

    def build(self) -> None:
        """Fills the tables, with the generator as `Curve.point`."""
        program, curve, spread = self._program, self._curve, self.columns.spread
        self.columns.measure()
        with (
            program.when(program.compare(spread.value, curve.n.value).less),
            program.when(program.compare(16 * spread.value, curve.n.value).less),
        ):
            program.call(self.fill)
            program.set(self.built)

    def times_key(self) -> None:
        """Sets the curve's product to key·G."""
        total = self._sum
        self.columns.begin(total.odd_key())
        total.a.value, total.scale.value = total.true_a, self._field.one.value
        self._add_columns()
        self._program.call(total.finish)

    def _make_tables(self) -> tuple[list[tuple[Table, Table]], list[tuple[Table, Table]]]:
        """Returns the generator's tables, and those that `fill` writes."""
        xs, ys = (self._program.table(f"comb's {axis}", bound=8, kept=True) for axis in "xy")
        return [(xs, ys)], [(xs, ys)]

    def _add_columns(self) -> None:
        program, total = self._program, self._sum
        total.start(*self._column(self.tables))
        program.step(Step.DOWN)
        with program.repeat(until=program.at_start):
            (entry,) = self._column(self.tables)
            program.step(Step.DOWN)
            total.point = total.add_last(double(total.point), entry)

    def _column(self, tables: list[tuple[Table, Table]], scalar: int = 0) -> list[Pair]:
        """Returns each table's entry for the current column of a scalar."""
        entries = []
        for number, table in enumerate(tables):
            self.columns.read(number, scalar=scalar)
            entries.append(self._sum.look_up(*table))
        return entries

    def _double_a_limb(self) -> None:
        """Multiplies the tooth by 2^L."""
        total, curve = self._sum, self._curve
        total.start(self._tooth.value)
        with self.columns.stride_times():
            total.point = double(total.point)
        curve.x.value, curve.twice_y.value, curve.z.value, _ = total.point
        self._program.call(curve.to_affine)
        self._tooth.value = Pair(*map(self._field.enter, curve.affine.value))

    def _fill_window(self) -> None:
        """Computes one comb table in the window's registers, from the next `window_bits` teeth.

        Each entry is scaled to the product of every Z so far, so one inversion does for all.
        """
        program, total, window = self._program, self._sum, self._window
        teeth = [
            PairVariable(program, "tooth", bound=8) for _ in range(program.machine.window_bits)
        ]
        for number, tooth in enumerate(teeth):
            if number:
                program.call(self._next_tooth)
            tooth.value = self._tooth.value
        signs, scale = program.variable("entry's number", bound=1), program.variable("scale")
        signs.value, scale.value = program.integer(0), self._field.one.value
        program.seek(Target.START)
        with program.repeat(until=program.entry_zero):
            total.start(teeth[0].value)
            for tooth in teeth[:0:-1]:
                x, y = tooth.value
                is_added = program.read_bit(signs.value, Step.UP)
                total.addend.value = x, program.select(is_added, y, -y)
                program.call(total.add_addend)
            program.step(Step.DOWN, len(teeth) - 1)
            x, twice_y, z, _ = total.point
            # (4X, 8Y, 2Z) is the same point, with no need to halve 2Y.
            point = rescale(Pair(4 * x, 4 * twice_y), scale.value)
            window.xs[Index.ENTRY], window.ys[Index.ENTRY] = point
            window.growth[Index.ENTRY] = 2 * z
            scale.value = scale.value * (2 * z)
            signs.value = program.trusted(signs.value + program.integer(1))
            program.step(Step.ENTRY)
        program.require(~self._field.all_zero(scale.value), Outcome.NOT_IN_SUBGROUP)
        window.factor.value = self._field.invert(scale.value)
        program.seek(Target.START)
        program.call(window.level)


class PagedComb(Comb):
    """A `Comb` of two tables in a core's `pages`. `fill` writes to the pages from the base up.

    A secret scalar only ever meets the generator's own pages, whatever the base is.
    """

    def __init__(self, program: Program, field: Field, curve: Curve, window: Window) -> None:
        self.pages = layout(program, "weierstrass")
        self._point = xyzz.XyzzVariable(program, field)
        super().__init__(program, field, curve, window)

    def build(self) -> None:
        self._program.set_base(self.pages.comb)
        super().build()

    def public_sum(self, u: Variable, v: Variable) -> None:
        """Sets the curve's product to u·G + v·Q, for u and v below n and Q's comb at the base.

        Z is 0 if the sum is at infinity, and also if any addition on the way was exceptional. An
        even scalar has n taken off. The sum starts from G or −G, which the L doublings turn into
        ±2^L·G, so u is moved towards 0 by that much.
        """
        program, curve, point = self._program, self._curve, self._point
        n, weight, (x, y) = curve.n.value, self.columns.weight.value, curve.generator.value
        odd_v = program.select(program.is_odd(v.value), v.value, program.exact(v.value - n))
        choices = program.exact(u.value - weight), program.exact(u.value - n + weight)
        is_odd = program.is_odd(u.value)
        point.start(Pair(x, program.select(is_odd, y, -y)))
        self.columns.begin(program.select(is_odd, *choices), odd_v)
        with program.repeat(until=program.at_start):
            first, *others = *self._column(self.tables), *self._column(self._filled, scalar=1)
            program.step(Step.DOWN)
            total = xyzz.double_and_add(point.value, first)
            for entry in others:
                total = xyzz.add(total, entry)
            point.value = total
        curve.x.value, curve.twice_y.value, curve.z.value, _ = xyzz.to_jacobian(point.value)

    def _make_tables(self) -> tuple[list[tuple[Table, Table]], list[tuple[Table, Table]]]:
        page, numbers = self._program.page, range(COMBS)
        own = [page(self.pages.comb + number, bound=8) for number in numbers]
        return own, [page(number, bound=8, from_base=True) for number in numbers]

    def _add_columns(self) -> None:
        """Each pass begins with the last addition of the column before."""
        program, total, point = self._program, self._sum, self._point
        total.addend.value, high = self._column(self.tables)
        program.step(Step.DOWN)
        point.start(high)
        with program.repeat(until=program.at_start):
            whole = xyzz.add(point.value, total.addend.value)
            total.addend.value, high = self._column(self.tables)
            program.step(Step.DOWN)
            point.value = xyzz.double_and_add(whole, high)
        total.point = total.add_last(xyzz.to_jacobian(point.value), total.addend.value)
