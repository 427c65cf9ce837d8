"""The field of a core that is built for one curve."""

from fractions import Fraction
from math import ceil

from ..abi import Outcome
from ..abi.commands import Command
from ..isa.encoding import Op
from .field import Field
from .graph import Form, Node
from .program import Program
from .values import Condition, Element, Variable, an_element


def curve_field(program: Program) -> Field:
    """Returns the field of the built-in curves, which is in the field unit if the core has one."""
    return program.shared(FixedField if program.machine.field else Field)


def begin_load(program: Program, load: Command) -> None:
    """Takes the size for a command that loads a curve.

    A core for one curve also requires the size and every operand to be that curve's.
    """
    curve, other = program.features.curve, Outcome.OTHER_CURVE
    program.require(program.take_size(), other if curve else Outcome.BAD_SIZE)
    if curve is None:
        return
    top, fits = program.constant(1 << curve.bits - 1)
    program.require(fits, other)
    program.require(program.compare(program.integer(0), top).less, other)  # or a word is left out
    for name, slot in load.definition.inputs.items():
        given, fits = program.load(slot, public=True)
        program.require(fits, other)
        wanted, _ = program.constant(getattr(curve, name))
        program.require(program.compare(given, wanted).equal, other)


def radix_squared(program: Program, modulus: int) -> Element:
    """Returns R² modulo a number that is known when a core for one curve is built."""
    return montgomery_constant(program, _radix(program), modulus)


def montgomery_constant(program: Program, value: int, modulus: int) -> Element:
    """Returns value·R modulo a number, where both are known when a core for one curve is built."""
    return program.constant(value * _radix(program) % modulus)[0]


def _radix(program: Program) -> int:
    machine = program.machine
    return 1 << machine.word_bits * machine.words(machine.max_bits)


class FixedField(Field):
    """A `Field` whose numbers are in the field unit. Their Montgomery radix is 1.

    `enter` and `leave` move a number between that unit and the ordinary registers, and are the
    only ways to do so.
    """

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        assert program.machine.field is not None
        self._plan = program.machine.field
        self.r_squared = self.one
        program.field_one = self.one.assignment

    def prepare(self) -> None:
        """Makes `p` the modulus, which must hold the core's prime, and sets `one`."""
        program = self._program
        program.check_writable(self.p.assignment)
        program.use_modulus(self.p)
        self.one.value = self._import(program.integer(1))
        program.barrier()

    def enter(self, integer: Element) -> Element:
        if an_element("What is entered", integer).is_constant:
            return sum(integer.terms().values()) * self.one.value
        radix, size = self._plan.radix, self._program.machine.max_bits
        limit = 1 << size if size > radix.bits else radix.prime  # the order may outgrow the limbs
        return self._import(self._reduce(integer, ceil(Fraction(integer.node().bound) * limit) - 1))

    def leave(self, value: Element) -> Element:
        (low, high), prime = self._plan.sum_span, self._plan.radix.prime
        lifted = self._program.trusted(self._export(value) - low // prime * self.p.value)
        return self._reduce(lifted, high - low // prime * prime)

    def all_zero(self, *values: Element) -> Condition:
        program, (low, high) = self._program, self._plan.sum_span
        if len(values) != 1 or low <= -self._plan.radix.prime:
            return super().all_zero(*values)
        # A negative number needs no correction here, since it is no multiple of p.
        return program.compare(self._reduce(self._export(*values), high), program.integer(0)).equal

    def invert(self, value: Element, modulus: Variable | None = None) -> Element:
        if modulus is not None and modulus is not self.p:
            return super().invert(value, modulus)
        self._program.start_inverter(self.leave(value), self.p.value)
        return self._import(self._program.take_inverse())

    def _export(self, value: Element) -> Element:
        source = an_element("A value", value).node()
        node = Node(Op.EXPORT, source, bound=1, secret=source.secret, form=Form(0))
        return self._program.element(self._program.block.add(node))

    def _import(self, integer: Element) -> Element:
        source = integer.node()
        node = Node(Op.IMPORT, source, bound=1, secret=source.secret, form=self.one.assignment.form)
        return self._program.element(self._program.block.add(node))

    def _reduce(self, integer: Element, most: int) -> Element:
        """Returns an integer from 0 to `most` modulo p, by conditional subtractions."""
        program = self._program
        for bit in reversed(range((max(0, most) // self._plan.radix.prime).bit_length())):
            multiple = 2**bit * self.p.value if bit < 2 else program.shift(self.p.value, bit)
            excess = program.compare(integer, multiple)
            integer = program.select(excess.less, integer, excess.difference, bound=1)
        return integer
