"""The running sum that the window and the comb share."""

from ...compiler import Element, Program, Table, Variable
from ...compiler.field import Field
from ...isa.encoding import Index
from ..points import Pair, PairVariable
from .curve import Curve
from .formulas import Jacobian, MinusThree, add, double


class _Zero:
    """Stands for a variable that is always 0. The compiler drops the products by its value."""

    def __init__(self, program: Program) -> None:
        self._program = program

    @property
    def value(self) -> Element:
        return self._program.integer(0)

    @value.setter
    def value(self, value: Element) -> None:
        pass


def multiple_of_a(program: Program, name: str, multiplier: int | None = None) -> Variable | _Zero:
    """Returns a variable for a multiple of a, such as W. A core built for a = 0 needs none."""
    curve = program.features.curve
    if curve and curve.a == 0:
        return _Zero(program)
    return program.variable(name, multiplier=multiplier)


def _fastest_form(program: Program) -> type[Jacobian]:
    """`MinusThree` trades a product for sums, which gains only with one row of DSP blocks."""
    curve, unit = program.features.curve, program.machine.field
    return MinusThree if curve and unit and unit.rows == 1 and curve.a == curve.p - 3 else Jacobian


class Accumulator:
    """The running sum: a point on a curve that is isomorphic to the true one by the `scale`.

    Attributes
    ----------
    form : type
        `Jacobian` or `MinusThree`, which says what a point's `w` holds.
    a : Variable
        The `w` of an affine point in that form: the coefficient itself, or the scale's square.
    addend : PairVariable
        The affine point that was added last, or that `add_addend` is to add.
    sign : Variable
        If it is even, `finish` negates the point.
    finish : Routine
        Makes this the curve's product. The last addition may have been of a point to itself.
    """

    def __init__(self, program: Program, field: Field, curve: Curve) -> None:
        self._program = program
        self._field = field
        self._curve = curve
        self.form = _fastest_form(program)
        self.a = multiple_of_a(program, "isomorphic curve's a")
        self.scale = program.variable("its scale")
        self.addend = PairVariable(program, "addend", bound=8)
        self.sign = program.variable("sign", bound=1)
        self._z_before = program.variable("Z before the last addition")
        self._point = [
            program.variable("X", bound=12),
            program.variable("2Y", bound=16),
            program.variable("Z", multiplier=0),
            multiple_of_a(program, "W", multiplier=1),
        ]
        with program.routine("addition") as self.add_addend:
            self.point = add(self.point, self.addend.value)
        with program.routine("last addition") as self.finish:
            self._finish()

    @property
    def point(self) -> Jacobian:
        return self.form(*(variable.value for variable in self._point))

    @point.setter
    def point(self, point: Jacobian) -> None:
        for variable, value in zip(self._point, point, strict=True):
            variable.value = value

    @property
    def true_a(self) -> Element:
        """The value of `a` on the true curve."""
        return (self._field.one if self.form is MinusThree else self._curve.a).value

    def start(self, point: Pair) -> None:
        one, lifted = self._field.one.value, self._lift(point)
        self.point = lifted._replace(z=one * one, w=lifted.w * one)

    def advance(self, doublings: int, addend: Pair) -> None:
        point = self.point
        for _ in range(doublings):
            point = double(point)
        self.point = self.add_last(point, addend)

    def add_last(self, point: Jacobian, addend: Pair) -> Jacobian:
        """Returns point + addend, and saves what `finish` needs if this addition is the last."""
        self._z_before.value = point.z
        self.addend.value = addend
        return add(point, addend)

    def look_up(self, xs: Table, ys: Table) -> Pair:
        """Returns the table's point that the digit picks, negated if the digit is negative."""
        y = ys[Index.DIGIT]
        return Pair(xs[Index.DIGIT], self._program.select(self._program.digit_positive, y, -y))

    def odd_key(self) -> Element:
        """Returns the key k if it is odd, and else n − k, since k·P = −((n − k)·P)."""
        program, key = self._program, self._curve.key.value
        self.sign.value = key
        return program.select(program.is_odd(key), key, program.exact(self._curve.n.value - key))

    def _finish(self) -> None:
        program = self._program
        point, doubled = self.point, double(self._lift(self.addend.value))
        met_itself = self._field.all_zero(point.x, point.z)
        x, twice_y, z = (program.select(met_itself, doubled[i], point[i]) for i in range(3))
        z = z * self.scale.value
        # Negating Z negates the point.
        z = program.select(program.is_odd(self.sign.value), z, -z)
        self._curve.set_product(x, twice_y, z, witness=z * self._z_before.value)

    def _lift(self, point: Pair) -> Jacobian:
        return self.form(point.x, 2 * point.y, self._field.one.value, self.a.value)
