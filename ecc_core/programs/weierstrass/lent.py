"""The routines behind `LoadedCurve`. A core's ROM has only those that a user's command calls."""

from ...abi import Outcome
from ...compiler import Program, Variable
from ...compiler.field import Field
from ...compiler.graph import Form
from ..points import Pair, PairVariable
from .curve import Curve
from .joint import JointSum
from .multiples import Multiples
from .primality import Primality
from .square_root import SquareRoot


class LentRoutines:
    """Routines that check a user's arguments, and then call the built-in set's own routines.

    The arguments are plain integers in `point`, `u`, `v` and `Curve.key`. Every routine but
    `begin` needs p as the modulus.
    """

    def __init__(
        self,
        program: Program,
        field: Field,
        curve: Curve,
        multiples: Multiples,
        joint: JointSum | None,
        primality: Primality,
    ) -> None:
        self._program = program
        self.field, self.curve, self._multiples, self._joint = field, curve, multiples, joint
        self.scalars = Field(program)
        self.point = PairVariable(program, "the point", bound=1, public=True)
        self.u, self.v = (program.variable(f"the scalar {n}", bound=1, public=True) for n in "uv")
        for variable in (*self.point.variables, *curve.affine.variables):
            variable.assignment.form = Form(0)
        square_root = SquareRoot(program, self.field, primality)

        with program.routine("loaded curve") as self.begin:
            self._begin()
        with program.routine("user's point") as take_point:
            for coordinate in self.point.variables:
                self._require_range(coordinate, 0, self.field.p, Outcome.BAD_POINT)
            curve.point.value = point = Pair(*map(self.field.enter, self.point.value))
            program.require(curve.contains(point), Outcome.BAD_POINT)
        with program.routine("user's point check") as self.check_point:
            program.call(take_point)
            self._check_subgroup()
        with program.routine("lifting of x") as self.lift_x:
            self._lift_x(square_root)
            program.call(take_point)
        with program.routine("user's k·G") as self.times_generator:
            self._require_range(curve.key, 1, curve.n, Outcome.BAD_SCALAR)
            for routine in (multiples.secret_times_generator, curve.to_affine):
                program.call(routine)
        with program.routine("user's k·P") as self.times_point:
            self._require_range(curve.key, 1, curve.n, Outcome.BAD_SCALAR)
            for routine in (take_point, multiples.secret_times_point, curve.to_affine):
                program.call(routine)
        with program.routine("user's u·G + v·Q") as self.public_sum:
            for scalar in (self.u, self.v):
                self._require_range(scalar, 0, curve.n, Outcome.BAD_SCALAR)
            program.call(take_point)
            self._sum()
        with program.routine("public product") as self.reveal_product:
            program.call(curve.to_affine)
            self.point.value = Pair(*map(program.revealed, curve.affine.value))

    def _begin(self) -> None:
        """Requires a loaded curve. The first call after a load derives the constants modulo n."""
        program, prepared = self._program, self._program.flag()
        program.require(self.curve.loaded, Outcome.NO_CURVE)
        program.block.checks_curve = True
        with program.when(~prepared):
            self.scalars.p.value = self.curve.n.value
            self.scalars.prepare()
            program.set(prepared)
        program.use_modulus(self.field.p)

    def _require_range(self, number: Variable, least: int, end: Variable, error: Outcome) -> None:
        program = self._program
        program.require(~program.compare(number.value, program.integer(least)).less, error)
        program.require(program.compare(number.value, end.value).less, error)

    def _check_subgroup(self) -> None:
        with self._program.when(self.curve.may_have_cofactor()):
            self._program.call(self._multiples.check_point)

    def _lift_x(self, square_root: SquareRoot) -> None:
        """Sets y to the even root of x³ + ax + b, if there is one. The caller checks the point."""
        program, field, curve = self._program, self.field, self.curve
        plain_x, plain_y = self.point.variables
        self._require_range(plain_x, 0, field.p, Outcome.BAD_POINT)
        x = field.enter(plain_x.value)
        square = ((x * x + curve.a.value) * x + curve.b.value) * field.one.value
        program.require(~field.all_zero(square), Outcome.BAD_POINT)  # y = 0 is of order two
        square_root.square.value = square
        program.call(square_root.find)
        y = field.leave(square_root.root.value)
        opposite = program.exact(field.p.value - y)
        plain_y.value = program.select(program.is_odd(y), opposite, y)

    def _sum(self) -> None:
        """Sets the curve's product to u·G + v·Q. Its Z is 0 only for the point at infinity."""
        program, curve, zero = self._program, self.curve, self._program.integer(0)
        curve.x.value = curve.twice_y.value = curve.z.value = zero
        with program.when(program.compare(zero, self.v.value).less) as otherwise:
            if self._joint:
                self._check_subgroup()
                self._joint.prepare()
                self._joint.multiply(self.u, self.v)
            with program.when(self.field.all_zero(curve.z.value).revealed()):
                self._multiples.separate_sum(self.u, self.v, with_y=True)
            otherwise()
            self._check_subgroup()
            with program.when(program.compare(zero, self.u.value).less):
                curve.key.value = self.u.value
                program.call(self._multiples.times_generator)
