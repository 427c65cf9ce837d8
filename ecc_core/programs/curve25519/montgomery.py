"""The parameters that X25519 and Ed25519 share, and X25519 itself."""

from ...abi import Outcome, Slot
from ...compiler import Condition, Element, Program, Variable
from ...compiler.field import Field
from ...isa import Step, Target
from ..points import Pair, PairVariable

BITS_25519 = 256


def _mixed(point: Pair) -> Pair:
    """X + Z and X − Z, which is how the two formulas take a point."""
    return Pair(point.x + point.y, point.x - point.y)


def differential_add(first: Pair, second: Pair, u: Element) -> Pair:
    """The sum, as (X, Z), of two points whose difference has the affine `u`. Costs 5 products."""
    cross, other = first.y * second.x, first.x * second.y
    return Pair((cross + other) * (cross + other), u * ((cross - other) * (cross - other)))


def differential_double(point: Pair, a24: Element) -> Pair:
    """Twice a point, as (X, Z), where a24 = (A − 2)/4. Costs 5 products; no exceptional inputs."""
    plus, minus = point.x * point.x, point.y * point.y
    return Pair(plus * minus, (plus - minus) * (plus + a24 * (plus - minus)))


class Curve25519:
    """The loaded parameters of Curve25519, and the bodies of LOAD_25519 and X25519.

    Attributes
    ----------
    top : Variable
        2²⁵⁵.
    root : Variable
        A square root of −1.
    """

    def __init__(self, program: Program, field: Field) -> None:
        self._program = program
        self.field = field
        self.loaded = program.flag()
        self._a24, self.d = (program.variable(name, kept=True) for name in ("(A − 2)/4", "d"))
        self.order = program.variable("order", bound=1, kept=True)
        self.base = PairVariable(program, "base point", kept=True)
        self.top = program.variable("2²⁵⁵", bound=1, kept=True)
        self.root = program.variable("√−1", kept=True)
        self.order_r_squared = program.variable("R² modulo the order", kept=True)

    def load(self) -> None:
        """Takes the parameters. It requires p = 2²⁵⁵ − 19, and a base on −x² + y² = 1 + d·x²y²."""
        program, field, bad = self._program, self.field, Outcome.BAD_CURVE
        program.require(program.take_size(), Outcome.BAD_SIZE)
        self.order.value = field.p.value = field.load_odd(Slot.N, bad)
        field.prepare()
        self.order_r_squared.value = field.r_squared.value
        field.p.value = field.load_odd(Slot.P, bad)
        self.top.value = program.integer(1)
        self.seek_top_bit()
        with program.repeat(until=program.at_start):
            self.top.value = program.shift(self.top.value, 1)
            program.step(Step.DOWN)
        gap = program.compare(self.top.value - field.p.value, program.integer(19))
        program.require(gap.equal, bad)
        program.seek(Target.START)
        with program.repeat(until=program.past_size):
            program.read_bit(self.top.value, Step.UP)
        program.require(program.last_bit, Outcome.BAD_SIZE)  # the size ends with bit 255
        field.prepare()
        self._a24.value, self.d.value = field.load(Slot.A, bad), field.load(Slot.B, bad)
        self.base.value = x, y = field.load(Slot.GX, bad), field.load(Slot.GY, bad)
        program.require(field.all_zero(self.residual(x, y)), bad)
        # 2 is no square, so 2^((p − 1)/4) is a root of −1.
        exponent = program.exact(field.p.value - program.integer(13))
        self.root.value = program.revealed(field.power(2 * field.one.value, exponent, 3))

    def residual(self, x: Element, y: Element) -> Element:
        """Zero exactly when the point is on the Edwards curve. Costs 4 products."""
        return y * y - x * x - self.field.one.value - self.d.value * ((x * x) * (y * y))

    def begin(self, modulus: Variable | None = None) -> None:
        """Starts a command on the loaded curve, modulo p unless another `modulus` is given."""
        self._program.require(self.loaded, Outcome.NO_CURVE)
        self._program.use_modulus(self.field.p if modulus is None else modulus)

    def seek_top_bit(self) -> None:
        """Moves the cursor to bit 255."""
        self._program.seek(Target.TOP)
        self._program.step(Step.DOWN, -BITS_25519 % self._program.machine.window_bits)

    def x25519(self) -> None:
        """Montgomery's ladder over bits 254 to 0. It is right on the twist too.

        The pair is never swapped. It stays on the multipliers that made it, and the next point to
        double is the last double if the bit repeats, and the last sum if not.
        """
        program, field = self._program, self.field
        key, last_bit = (program.variable(name, bound=1) for name in ("key", "last bit"))
        u = program.variable("u")
        doubled, total = (
            [
                program.variable(f"{name}'s {axis}", multiplier=side)
                for side, axis in enumerate("XZ")
            ]
            for name in ("double", "sum")
        )

        def pairs() -> list[Pair]:
            return [Pair(x.value, z.value) for x, z in (doubled, total)]

        def assign(*values: Element) -> None:
            for variable, value in zip((*doubled, *total), values, strict=True):
                variable.value = value

        self.begin()
        key.value, _ = program.load(Slot.KEY)
        u.value = field.enter(program.load(Slot.X, public=True)[0])
        one, zero = field.one.value, program.integer(0)
        assign(one * one, zero * one, u.value * one, field.enter(program.integer(1)))
        last_bit.value = zero
        self.seek_top_bit()
        with program.repeat(until=program.at_start):
            program.step(Step.DOWN)
            bit = program.select(program.read_bit(key.value), program.integer(1), zero)
            repeats = program.compare(bit, last_bit.value).equal.lasting()
            last_bit.value = bit
            program.barrier()  # so that all this is done while the last step's products run
            first, second = map(_mixed, pairs())
            assign(
                *differential_double(self._choose(repeats, first, second), self._a24.value),
                *differential_add(first, second, u.value),
            )
        product = PairVariable(program, "product")
        product.value = self._choose(program.last_bit, *pairs()[::-1])
        inverse = field.invert(product.value.y)
        result = field.leave(product.value.x * inverse)
        program.require(program.compare(program.integer(0), result).less, Outcome.BAD_POINT)
        program.store(Slot.RESULT_X, result)

    def _choose(self, condition: Condition, if_true: Pair, if_false: Pair) -> Pair:
        return Pair(*map(self._program.select, [condition] * 2, if_true, if_false))
