"""The parameters that X25519 and Ed25519 share."""

from ...abi import Outcome, Slot
from ...abi.commands import Command
from ...compiler import Element, Program, Variable
from ...compiler.field import Field
from ...compiler.fixed_field import begin_load, radix_squared
from ...isa.encoding import Step, Target
from ..points import PairVariable
from .parameters import BITS_25519


class Curve25519:
    """The loaded parameters of Curve25519, and the body of LOAD_25519.

    Attributes
    ----------
    top : Variable
        2²⁵⁵.
    """

    def __init__(self, program: Program, field: Field) -> None:
        self._program = program
        self.field = field
        self.loaded = program.flag()
        program.stay_loaded(Command.LOAD_25519, self.loaded)
        self.a24, self.d = (program.variable(name, kept=True) for name in ("(A − 2)/4", "d"))
        self.order = program.variable("order", bound=1, kept=True)
        self.base = PairVariable(program, "base point", kept=True)
        self.top = program.variable("2²⁵⁵", bound=1, kept=True)
        self.order_r_squared = program.variable("R² modulo the order", kept=True)

    def load(self) -> None:
        """Loads the parameters. It requires p = 2²⁵⁵ − 19, and a base point on the curve."""
        program, field, bad = self._program, self.field, Outcome.BAD_CURVE
        begin_load(program, Command.LOAD_25519)
        self.order.value = field.p.value = field.load_odd(Slot.N, bad)
        if own := program.features.curve:
            self.order_r_squared.value = radix_squared(program, own.n)
        else:
            field.prepare()
            self.order_r_squared.value = field.r_squared.value
        field.p.value = field.load_odd(Slot.P, bad)
        self._check_prime_and_size()
        field.prepare()
        self.a24.value, self.d.value = field.load(Slot.A, bad), field.load(Slot.B, bad)
        self.base.value = x, y = field.load(Slot.GX, bad), field.load(Slot.GY, bad)
        program.require(field.all_zero(self.residual(x, y)), bad)

    def _check_prime_and_size(self) -> None:
        """Sets `top` to p + 19. It requires that to be 2²⁵⁵, and the size to end with bit 255."""
        program = self._program
        power = program.variable("power of two", bound=1, public=True)
        self.top.value = program.trusted(self.field.p.value + program.integer(19))
        power.value = program.integer(1)
        program.seek(Target.START)
        with program.repeat(until=program.entry_zero):
            power.value = program.shift(power.value, BITS_25519 // program.machine.table_entries)
            program.step(Step.ENTRY)
        program.require(program.compare(2 * self.top.value, power.value).equal, Outcome.BAD_CURVE)
        self.seek_top_bit()
        program.require(~program.past_size, Outcome.BAD_SIZE)
        program.require(program.read_bit(self.top.value, Step.UP), Outcome.BAD_SIZE)
        program.require(program.past_size, Outcome.BAD_SIZE)

    def residual(self, x: Element, y: Element) -> Element:
        """Zero exactly when the point is on the Edwards curve. Costs 4 products."""
        return y * y - x * x - self.field.one.value - self.d.value * ((x * x) * (y * y))

    def begin(self, modulus: Variable | None = None) -> None:
        """Starts a command on the loaded curve, modulo p unless another `modulus` is given."""
        self._program.require(self.loaded, Outcome.NO_CURVE)
        self._program.use_modulus(self.field.p if modulus is None else modulus)

    def seek_top_bit(self) -> None:
        """Moves the bit index to bit 255."""
        self._program.seek(Target.TOP)
        self._program.step(Step.DOWN, -BITS_25519 % self._program.machine.window_bits)

    def load_wide(self, low: Slot, high: Slot, *, public: bool) -> Element:
        """Returns low + 2²⁵⁶·high from two operand slots, in Montgomery form modulo the order."""
        r_squared = self.order_r_squared.value
        parts = [self._program.load(slot, public=public)[0] * r_squared for slot in (low, high)]
        return parts[0] + 2 * (parts[1] * (self.top.value * r_squared))
