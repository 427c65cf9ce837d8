"""k·G from one or two tables, with a doubling for every column and an addition for every table.

`Columns` cuts an odd k into limbs of L bits. In a partial sum, each limb's multiple of its tooth
is odd, or twice an odd number just after a doubling. The lowest limb's table is added last, so in
every addition that limb keeps the two points from being equal or opposite as integers.

Provided that n > 2^(N − L + 4), they are also too small to differ by n before the last column. In
that column, the first of two additions has an even sum and difference, which are below 2n. So, as
in the window, only the very last addition can be exceptional, by being a doubling. Where n is
smaller, `build` makes no table.
"""

from ...compiler import Program
from ...compiler.field import Field
from ...isa.encoding import Index, Step, Target
from ..columns import Columns
from ..points import Pair, PairVariable
from .curve import Curve
from .formulas import add, double, rescale, with_w
from .window import Window


class Comb:
    """The fixed-base `tables` of x and y. Until they are `built`, other code may borrow them."""

    def __init__(self, program: Program, field: Field, curve: Curve, window: Window) -> None:
        self._program = program
        self._field = field
        self._curve = curve
        self._window = window
        self._sum = window.sum
        self.built = program.flag()
        if program.machine.pages:
            self.tables = [program.page(number, bound=8) for number in range(2)]
        else:
            self.tables = [tuple(program.table(f"comb's {c}", bound=8, kept=True) for c in "xy")]
        self._columns = Columns(program, len(self.tables))
        self._tooth = PairVariable(program, "tooth", bound=8)
        with program.routine("next tooth") as self._next_tooth:
            self._double_a_limb()
        with program.routine("comb's table") as self._tabulate:
            self._fill_window()

    def build(self) -> None:
        """Fills the tables, for a generator that is known to have order n."""
        program, curve, spread = self._program, self._curve, self._columns.spread
        program.set(self.built, False)
        self._columns.measure()
        with (
            program.when(program.compare(spread.value, curve.n.value).less),
            program.when(program.compare(16 * spread.value, curve.n.value).less),
        ):
            self._sum.a.value, self._tooth.value = curve.a.value, curve.generator.value
            for number, table in enumerate(self.tables):
                if number:
                    program.call(self._next_tooth)
                program.call(self._tabulate)
                self._window.copy_table(*table)
            program.set(self.built)

    def times_key(self) -> None:
        """Sets the curve's product to key·G."""
        program, total = self._program, self._sum
        self._columns.begin(total.odd_key())
        total.a.value, total.scale.value = self._curve.a.value, self._field.one.value
        lowest, *others = self._column()
        total.start(lowest)
        for entry in others:
            total.addend.value = entry
            program.call(total.add_addend)
        with program.repeat(until=program.at_start):
            lowest, *others = self._column()
            point = double(total.point)
            for entry in others:
                point = add(point, entry)
            point = total.add_last(point, lowest)
            total.point = with_w(point, total.a.value) if others else point
        program.call(total.finish)

    def _column(self) -> list[Pair]:
        """Returns each table's entry for the current column, and moves on to the next column."""
        entries = []
        for number, table in enumerate(self.tables):
            self._columns.read(number)
            entries.append(self._sum.look_up(*table))
        self._program.step(Step.DOWN)
        return entries

    def _double_a_limb(self) -> None:
        """Multiplies the tooth by 2^L."""
        total, curve = self._sum, self._curve
        total.start(self._tooth.value)
        with self._columns.stride_times():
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
        window.factor.value = self._field.invert(scale.value)
        program.seek(Target.START)
        program.call(window.level)
