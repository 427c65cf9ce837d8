"""The running sum and the table of multiples, which Ed25519's window and its comb share."""

from collections.abc import Sequence

from ...compiler import Condition, Element, Program, Table
from ...isa.encoding import Index, Step, Target
from .edwards import Addend, Extended, add, affine_addend, as_addend, double, extend
from .montgomery import Curve25519


class Coordinates:
    """Variables that hold a point's coordinates."""

    def __init__(self, program: Program, name: str, axes: str = "XYZT") -> None:
        self._variables = [program.variable(f"{name}'s {axis}", bound=8) for axis in axes]

    @property
    def value(self) -> list[Element]:
        """The coordinates, in order."""
        return [variable.value for variable in self._variables]

    @value.setter
    def value(self, point: Sequence[Element | None]) -> None:
        for variable, value in zip(self._variables, point, strict=False):
            assert value is not None
            variable.value = value


class Total:
    """The running sum, in projective coordinates, and a table of points.

    Attributes
    ----------
    other : Coordinates
        An extended point.
    add_other : Routine
        Adds `other` to the sum.
    tabulate : Routine
        Fills the table with the odd multiples of `other`.
    tables : list of Table
        X, Y and Z; and 2d·T as well, if pages have left the registers for it.
    """

    def __init__(self, program: Program, curve: Curve25519) -> None:
        self._program = program
        self._curve = curve
        self._sum = [program.variable(axis, multiplier=side) for side, axis in enumerate("XYZ")]
        self.other = Coordinates(program, "other point")
        axes = "XYZT" if program.machine.pages else "XYZ"
        self.tables = [program.table(f"multiple's {axis}", bound=8) for axis in axes]
        with program.routine("Edwards addition") as self.add_other:
            other = as_addend(Extended(*self.other.value), curve.d.value)
            self.point = add(extend(*self.point), other)
        with program.routine("Edwards table") as self.tabulate:
            self._fill_table()

    @property
    def point(self) -> list[Element]:
        """X, Y and Z of the running sum. Only products can be assigned to them."""
        return [variable.value for variable in self._sum]

    @point.setter
    def point(self, point: Sequence[Element]) -> None:
        for variable, value in zip(self._sum, point, strict=False):
            variable.value = value

    def clear(self) -> None:
        """Sets the running sum to the identity."""
        program, field = self._program, self._curve.field
        one = field.one.value
        self.point = program.integer(0) * one, one * one, field.enter(program.integer(1))

    def start(self, point: Sequence[Element]) -> None:
        """Sets the running sum to any X, Y and Z. Costs 3 products."""
        self.point = [value * self._curve.field.one.value for value in point]

    def entry(self, index: Index, sign: Condition | None = None) -> Addend:
        """Returns a point of the table, negated unless `sign` holds."""
        x, y, z, *t = (table[index] for table in self.tables)
        x, *t = (self.signed(value, sign) for value in (x, *t))
        return Addend(x, y, z, *t) if t else as_addend(extend(x, y, z), self._curve.d.value)

    def level_entry(self, tables: Sequence[Table], z: Element | None) -> Addend:
        """Returns the digit's point from tables that `level` has filled, whose common Z is `z`."""
        x, y = (table[Index.DIGIT] for table in tables)
        x, d = self.signed(x, self._program.digit_positive), self._curve.d.value
        return affine_addend(x, y, d) if z is None else as_addend(extend(x, y, z), d)

    def signed(self, value: Element, sign: Condition | None) -> Element:
        """Returns `value`, negated unless `sign` holds."""
        return value if sign is None else self._program.select(sign, value, -value)

    def level(self, tables: Sequence[Table], *, affine: bool) -> Element:
        """Copies the table's X and Y to `tables` on one common Z, and returns that Z.

        If `affine`, the coordinates are scaled to Z = 1.
        """
        program, field, (xs, ys, zs, *_) = self._program, self._curve.field, self.tables
        factor = program.variable("product of Zs")
        factor.value = field.one.value
        for entry, targets in ((Index.ENTRY, (xs, ys)), (Index.REVERSED_ENTRY, tables)):
            program.seek(Target.START)
            with program.repeat(until=program.entry_zero):
                targets[0][entry], targets[1][entry] = (t[entry] * factor.value for t in (xs, ys))
                factor.value = factor.value * zs[entry]
                program.step(Step.ENTRY)
            if entry is Index.ENTRY:
                factor.value = field.invert(factor.value) if affine else field.one.value
        return factor.value

    def _fill_table(self) -> None:
        program, d, multiple = self._program, self._curve.d, self.other
        step = Coordinates(program, "twice the point")
        step.value = as_addend(double(*multiple.value[:3]), d.value)
        program.seek(Target.START)
        with program.repeat(until=program.entry_zero):
            point = Extended(*multiple.value)
            for table, value in zip(self.tables, as_addend(point, d.value), strict=False):
                assert value is not None
                table[Index.ENTRY] = value
            multiple.value = add(point, Addend(*step.value))
            program.step(Step.ENTRY)
