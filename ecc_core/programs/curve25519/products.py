"""s·B + h·A on the Edwards curve: by a window on both scalars, or by a comb for B."""

from ...compiler import Element, Program, Variable
from ...isa.encoding import Index, Step, Target
from ..columns import Columns
from .edwards import Extended, add, double, extend
from .montgomery import Curve25519
from .parameters import BITS_25519
from .total import Coordinates, Total


class Comb:
    """The fixed-base `tables` of x and y. Until they are `built`, other code may borrow them."""

    def __init__(self, program: Program, curve: Curve25519, total: Total) -> None:
        self._program = program
        self._curve = curve
        self._total = total
        self.built = program.flag()
        if program.machine.pages:
            self.tables = program.page(3, bound=2)
        else:
            self.tables = [program.table(f"comb's {axis}", bound=2, kept=True) for axis in "xy"]
        self._columns = Columns(program, 1)

    def build(self) -> None:
        """The body of ED25519_TABLE."""
        program, total = self._program, self._total
        teeth = [Coordinates(program, "tooth") for _ in range(program.machine.window_bits)]
        signs = program.variable("entry's number", bound=1)
        self._curve.begin()
        program.set(self.built, False)
        self._columns.measure()
        total.clear()
        total.other.value = teeth[0].value = base_point(self._curve)
        program.call(total.add_other)
        for tooth in teeth[1:]:
            with self._columns.stride_times():
                total.point = double(*total.point)
            tooth.value = extend(*total.point)
        signs.value = program.integer(0)
        program.seek(Target.START)
        with program.repeat(until=program.entry_zero):
            total.point = [value * self._curve.field.one.value for value in teeth[0].value[:3]]
            for tooth in teeth[:0:-1]:
                (x, y, z, t), sign = tooth.value, program.read_bit(signs.value, Step.UP)
                total.other.value = total.signed(x, sign), y, z, total.signed(t, sign)
                program.call(total.add_other)
            program.step(Step.DOWN, len(teeth) - 1)
            for table, value in zip(total.tables, total.point, strict=False):
                table[Index.ENTRY] = value
            signs.value = program.trusted(signs.value + program.integer(1))
            program.step(Step.ENTRY)
        total.level(self.tables, affine=True)
        program.set(self.built)

    def multiply(self, odd_scalar: Element) -> None:
        """Sets the running sum to odd_scalar·B."""
        program, total = self._program, self._total
        total.clear()
        self._columns.begin(odd_scalar)
        with program.repeat(until=program.at_start):
            self._columns.read(0)
            program.step(Step.DOWN)
            total.point = add(double(*total.point), total.level_entry(self.tables, None))


class Products:
    """The constant-time routines for s·B and s·B + h·A, with odd `s` and `h` below 2²⁵⁵.

    B's odd multiples have two tables. A core with pages fills them when it loads the
    curve. Another fills them each time, in the comb's registers, or else uses the comb.

    Attributes
    ----------
    key : Coordinates
        The point A.
    times_base, times_both : Routine
        They give s·B, and s·B + h·A.
    """

    def __init__(
        self, program: Program, curve: Curve25519, total: Total, comb: Comb | None
    ) -> None:
        self._program = program
        self._curve = curve
        self._total = total
        self.s, self.h = (program.variable(name, bound=2) for name in "sh")
        self.key = Coordinates(program, "A")
        self._keeps = program.machine.pages > 0
        self._lender = None if self._keeps else comb
        if self._keeps:
            self._tables = program.page(4, bound=2)
        else:
            self._tables = (self._lender and self._lender.tables) or [
                program.table(f"B's {axis}", bound=2) for axis in "xy"
            ]
        self._z = program.variable("Z of B's table")
        by_comb = None
        if comb:
            with program.routine("Edwards comb") as by_comb:
                comb.multiply(self.s.value)
        with program.routine("Edwards window") as window:
            self._climb()

        with program.routine("s·B + h·A") as self.times_both:
            program.call(window)
            if self._lender and by_comb:
                with program.when(self._lender.built):
                    total.other.value = extend(*total.point)
                    program.call(by_comb)
                    program.call(total.add_other)

        def by_window() -> None:
            self.key.value, self.h.value = base_point(curve), curve.order.value
            program.call(window)

        with program.routine("s·B") as self.times_base:
            if comb and by_comb:
                with program.when(comb.built) as otherwise:
                    program.call(by_comb)
                    otherwise()
                    by_window()
            else:
                by_window()

    def load(self) -> None:
        """Fills B's tables, if the core keeps them."""
        if self._keeps:
            self._tabulate_base()

    def _tabulate_base(self) -> None:
        total = self._total
        total.other.value = base_point(self._curve)
        self._program.call(total.tabulate)
        self._z.value = total.level(self._tables, affine=self._keeps)

    def _climb(self) -> None:
        """Computes s·B + h·A by signed odd digits, but only h·A if the comb has B's registers."""
        program, total, lender = self._program, self._total, self._lender
        bits = program.machine.window_bits
        if lender:
            self._z.value = self._curve.field.one.value
            with program.when(~lender.built):
                self._tabulate_base()
        elif not self._keeps:
            self._tabulate_base()
        total.other.value = self.key.value
        program.call(total.tabulate)

        def digit(scalar: Variable) -> None:
            for _ in range(bits):
                program.read_bit(scalar.value, Step.DOWN)

        def plus_base(point: Extended) -> Extended:
            program.step(Step.UP, bits)
            digit(s)
            return add(
                point, total.level_entry(self._tables, None if self._keeps else self._z.value)
            )

        # The digits are the bits from 1 to N of the scalar plus 2^N.
        extra = -(BITS_25519 - 1) % bits
        s, h = (program.variable("signs", bound=1) for _ in range(2))
        last_t = program.variable("T", multiplier=1)
        for signs, scalar in ((s, self.s), (h, self.h)):
            signs.value = program.trusted(scalar.value + 2**extra * self._curve.top.value)
        total.clear()
        self._curve.seek_top_bit()
        program.step(Step.UP, extra)
        with program.repeat(until=program.at_start):
            digit(h)
            point = double(*total.point)
            for _ in range(bits - 1):
                point = double(*point[:3])
            point = add(point, total.entry(Index.DIGIT, program.digit_positive))
            if lender:
                total.point, last_t.value = point, point.t
                with program.when(~lender.built):
                    x, y, z = total.point
                    total.point = plus_base(Extended(x, y, z, last_t.value))
            else:
                total.point = plus_base(point)


def base_point(curve: Curve25519) -> Extended:
    """Returns the base point B in extended coordinates. Costs 1 product."""
    x, y = curve.base.value
    return Extended(x, y, curve.field.one.value, x * y)
