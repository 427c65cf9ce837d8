"""The loaded Weierstrass curve, and the arguments and results of its scalar multiplications."""

from typing import Protocol

from ...abi import Outcome, Slot
from ...abi.commands import Command
from ...compiler import Condition, Element, Program
from ...compiler.field import Field
from ...compiler.fixed_field import begin_load
from ..points import Pair, PairVariable
from .formulas import discriminant, residual


class Method(Protocol):
    """An algorithm that multiplies `Curve.point` by a scalar."""

    def prepare(self) -> None:
        """Precomputes for `times_order` and `times_key`. It may refuse a point of small order."""
        ...

    def times_order(self) -> tuple[Element, Element]:
        """Returns X and Z of n·P. Only the true point at infinity has Z = 0 and X ≠ 0."""
        ...

    def times_key(self) -> None:
        """Sets the curve's product to key·P, for a key from 1 to n − 1 and a P of order n."""
        ...


class Curve:
    """The loaded curve's variables, and the checks that its commands share.

    Attributes
    ----------
    key, point : Variable
        The scalar, and the affine point in Montgomery form.
    x, twice_y, z : Variable
        Their product, in Jacobian coordinates.
    affine : Variable
        The product as integers, once `to_affine` has been called.
    """

    def __init__(self, program: Program, field: Field) -> None:
        self._program = program
        self._field = field
        self.loaded = program.flag()
        program.stay_loaded(Command.LOAD_CURVE, self.loaded)
        self.a, self.b = (program.variable(name, kept=True) for name in "ab")
        self.n = program.variable("n", bound=1, kept=True)
        self.generator = PairVariable(program, "generator", kept=True)
        self.key = program.variable("key", bound=1)
        self.point = PairVariable(program, "point", public=True)
        self.x, self.twice_y = (program.variable(name, bound=16) for name in ("X", "2Y"))
        self.z = program.variable("Z", bound=4)
        self.affine = PairVariable(program, "affine product", bound=1)
        with program.routine("point check") as self.take_point:
            self.point.value = self._load_point(Slot.X, Slot.Y, Outcome.BAD_POINT)
        with program.routine("affine result") as self.to_affine:
            self._normalise()

    def load(self) -> None:
        """Loads the size and the curve's parameters from the host, and checks them."""
        program, field = self._program, self._field
        begin_load(program, Command.LOAD_CURVE)
        field.p.value = field.load_odd(Slot.P, Outcome.BAD_CURVE)
        self.n.value = field.load_odd(Slot.N, Outcome.BAD_CURVE)
        field.prepare()
        self.a.value = a = field.load(Slot.A, Outcome.BAD_CURVE)
        self.b.value = b = field.load(Slot.B, Outcome.BAD_CURVE)
        program.require(~field.all_zero(discriminant(a, b)), Outcome.BAD_CURVE)
        self.generator.value = self._load_point(Slot.GX, Slot.GY, Outcome.BAD_CURVE)

    def begin(self) -> None:
        """Starts a command: requires a loaded curve, and makes p the modulus."""
        self._program.require(self.loaded, Outcome.NO_CURVE)
        self._program.use_modulus(self._field.p)

    def load_scalar(self, slot: int, otherwise: Outcome, *, public: bool = False) -> Element:
        """Returns the number in an operand slot, and requires it to be from 1 to n − 1."""
        program = self._program
        value, fits = program.load(slot, public=public)
        program.require(fits, otherwise)
        self.check_scalar(value, otherwise)
        return value

    def check_scalar(self, value: Element, otherwise: Outcome) -> None:
        """Requires a number to be from 1 to n − 1."""
        program = self._program
        program.require(program.compare(program.integer(0), value).less, otherwise)
        program.require(program.compare(value, self.n.value).less, otherwise)

    def may_have_cofactor(self) -> Condition:
        """Returns the condition 3n < 2p. By Hasse's bound, any curve with a cofactor meets it."""
        return self._program.compare(3 * self.n.value, 2 * self._field.p.value).less

    def check_subgroup(self, method: Method) -> None:
        """Requires n·P to be the point at infinity, if the curve may have a cofactor."""
        with self._program.when(self.may_have_cofactor()):
            self.check_order(method, Outcome.NOT_IN_SUBGROUP)

    def check_order(self, method: Method, otherwise: Outcome) -> None:
        """Requires n·P to be the point at infinity. The method must have been prepared."""
        x, z = method.times_order()
        # An exceptional addition on the way would have left X = 0 as well.
        self._program.require(self._field.all_zero(z), otherwise)
        self._program.require(~self._field.all_zero(x), otherwise)

    def set_product(self, x: Element, twice_y: Element, z: Element, *, witness: Element) -> None:
        """Sets the curve's product. A zero `witness` shows a degenerate step, and is a FAULT."""
        self._program.require(~self._field.all_zero(witness), Outcome.FAULT)
        self.x.value, self.twice_y.value, self.z.value = x, twice_y, z

    def _normalise(self) -> None:
        """Converts the product to affine integers, and checks that they are on the curve."""
        field = self._field
        half_inverse = field.invert(2 * self.z.value)
        inverse_squared = (2 * half_inverse) * (2 * half_inverse)
        x = field.leave(self.x.value * inverse_squared)
        y = field.leave((self.twice_y.value * half_inverse) * inverse_squared)
        self._program.require(self.contains(Pair(field.enter(x), field.enter(y))), Outcome.FAULT)
        self.affine.value = x, y

    def _load_point(self, x: Slot, y: Slot, otherwise: Outcome) -> Pair:
        point = Pair(*(self._field.load(slot, otherwise) for slot in (x, y)))
        self._program.require(self.contains(point), otherwise)
        return point

    def contains(self, point: Pair) -> Condition:
        """Returns the condition that a point in Montgomery form is on the curve."""
        return self._field.all_zero(residual(point, self.a.value, self.b.value))
