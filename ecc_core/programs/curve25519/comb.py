"""The comb of the base point, and on a core with pages those of public keys."""

from ...compiler import Element, Program, Table
from ...isa.encoding import Index, Step, Target
from ..columns import Columns
from ..pages import COMBS, layout
from .edwards import Addend, add, affine_addend, double, extend
from .montgomery import Curve25519
from .total import Coordinates, Total


class Comb:
    """The base point's `tables` of x and y. Until they are `built`, other code may borrow them.

    A core with `pages` has several such pairs. Its spare page holds each entry's 2d·x·y.

    Attributes
    ----------
    fill : Routine
        Builds the comb of the running sum. With pages, it fills those from the base up.
    """

    def __init__(self, program: Program, curve: Curve25519, total: Total) -> None:
        self._program, self._curve, self._total = program, curve, total
        self.built = program.flag()
        self.pages = pages = layout(program, "curve25519") if program.machine.pages else None
        self._products: tuple[Table, ...] = ()
        if pages:
            self.tables = [program.page(pages.comb + n, bound=2) for n in range(COMBS)]
            self._at_base = [program.page(n, bound=2, from_base=True) for n in range(COMBS)]
            self._products = program.page(pages.spare, bound=2)
        else:
            xs, ys = (program.table(f"comb's {axis}", bound=2, kept=True) for axis in "xy")
            self.tables = self._at_base = [(xs, ys)]
        self._columns = columns = Columns(program, len(self.tables))
        self._teeth = [
            Coordinates(program, "tooth", "XYZ") for _ in range(program.machine.window_bits)
        ]
        with program.routine("next Edwards tooth") as self._next_tooth, columns.stride_times():
            total.point = double(*total.point)
        with program.routine("Edwards comb's table") as tabulate:
            self._fill_table()
        with program.routine("Edwards comb's tables") as self.fill:
            program.call(tabulate)
            for _ in self.tables[1:]:
                total.start(self._teeth[-1].value)
                program.call(self._next_tooth)
                program.set_base(1, from_base=True)
                program.call(tabulate)

    def build(self) -> None:
        """Fills the base point's tables."""
        program, curve, entry = self._program, self._curve, Index.ENTRY
        self._columns.measure()
        if self.pages:
            program.set_base(self.pages.comb)
        self._total.start([*curve.base.value, curve.field.one.value])
        program.call(self.fill)
        if self._products:
            program.seek(Target.START)
            with program.repeat(until=program.entry_zero):
                for (xs, ys), ts in zip(self.tables, self._products, strict=True):
                    ts[entry] = affine_addend(xs[entry], ys[entry], curve.d.value).t
                program.step(Step.ENTRY)
        program.set(self.built)

    def multiply(self, s: Element, h: Element | None = None) -> None:
        """Sets the running sum to s·B + h·A for odd s and h, where A's comb is at the base."""
        program, total, columns = self._program, self._total, self._columns
        total.clear()
        columns.begin(*(scalar for scalar in (s, h) if scalar is not None))
        with program.repeat(until=program.at_start):
            point = double(*total.point)
            for number in range(len(self.tables)):
                columns.read(number)
                point = add(point, self._base_entry(number))
            for number, table in enumerate(self._at_base if h is not None else ()):
                columns.read(number, scalar=1)
                point = add(point, total.level_entry(table, None))
            program.step(Step.DOWN)
            total.point = point

    def _base_entry(self, number: int) -> Addend:
        total = self._total
        entry = total.level_entry(self.tables[number], None)
        if not self._products:
            return entry
        t = self._products[number][Index.DIGIT]
        return entry._replace(t=total.signed(t, self._program.digit_positive))

    def _fill_table(self) -> None:
        """Fills the table at the base, from the running sum and the teeth that follow it."""
        program, total, teeth = self._program, self._total, self._teeth
        signs = program.variable("entry's number", bound=1)
        for number, tooth in enumerate(teeth):
            if number:
                program.call(self._next_tooth)
            tooth.value = total.point
        signs.value = program.integer(0)
        program.seek(Target.START)
        with program.repeat(until=program.entry_zero):
            total.start(teeth[0].value)
            for tooth in teeth[:0:-1]:
                (x, y, z), sign = tooth.value, program.read_bit(signs.value, Step.UP)
                total.other.value = extend(total.signed(x, sign), y, z)
                program.call(total.add_other)
            program.step(Step.DOWN, len(teeth) - 1)
            for table, value in zip(total.tables, total.point, strict=False):
                table[Index.ENTRY] = value
            signs.value = program.trusted(signs.value + program.integer(1))
            program.step(Step.ENTRY)
        total.level(self._at_base[0], affine=True)
