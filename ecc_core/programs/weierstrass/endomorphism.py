"""k·P as k₁·P + k₂·λP, with half the doublings, after Gallant, Lambert and Vanstone.

The halves k₁ and k₂ are odd, and have the window's odd, signed digits. Each step doubles the sum
w times, and adds one point: d₁·P + d₂·λP, for the halves' next digits.

An addition is exceptional only if the sum or the difference of its points, as a vector, is in the
`Lattice`. Both coordinates of such a vector are odd. Before the last step's last addition they are
also below reach/2^w + 2^(w+1), and `splitting_lattice` requires the lattice's clearance to be no
less. The last sum is k·P, which is not at infinity. So, as in the window, only the very last
addition can be exceptional, by being a doubling. `Accumulator.finish` handles that.
"""

from ...abi import Outcome
from ...compiler import Element, Program
from ...compiler.field import Field
from ...compiler.fixed_field import montgomery_constant
from ...isa.encoding import Step, Target
from ..points import Pair
from .curve import Curve
from .formulas import add_co_z, double, rescale
from .lattice import Lattice, find_lattice
from .window import Window


def splitting_lattice(program: Program) -> Lattice | None:
    """Returns the lattice of a core for one curve, or None if `Endomorphism` cannot serve it."""
    curve, bits = program.features.curve, program.machine.window_bits
    if not (curve and program.features.method == "window" and (lattice := find_lattice(curve))):
        return None
    is_clear = (lattice.reach >> bits) + (2 << bits) <= lattice.clearance
    fits_field = curve.n != curve.p and 2 << _length(lattice, bits) < curve.p
    return lattice if is_clear and fits_field else None


def _length(lattice: Lattice, window_bits: int) -> int:
    """Returns N, the bits in the fewest whole digits that cover a half."""
    return -(-lattice.reach.bit_length() // window_bits) * window_bits


class Endomorphism(Window):
    """The `Method` of a window on both halves of the key. It needs the inverter to be free.

    A step's addend is affine on a curve of its own, which is isomorphic to the table's. The sum
    moves to that curve for the addition, and back at the start of the next step.
    """

    def __init__(self, program: Program, field: Field, curve: Curve, lattice: Lattice) -> None:
        super().__init__(program, field, curve)
        self._lattice = lattice
        self._length = _length(lattice, program.machine.window_bits)
        self._halves = [program.variable("half of the key, plus 2^N", bound=1) for _ in range(2)]
        self._beta = program.variable("β", public=True)
        self._move = program.variable("scale from the table's curve to the addend's", bound=16)
        with program.routine("split") as self._split:
            self._split_key()

    def times_key(self) -> None:
        program, total, move = self._program, self.sum, self._move
        program.call(self._split)
        program.seek(Target.START)
        program.step(Step.UP, self._length)
        first, move.value = self._next_addend()
        total.start(first)
        with program.repeat(until=program.at_start):
            point = total.point._replace(z=total.point.z * move.value)
            addend, move.value = self._next_addend()
            for _ in range(program.machine.window_bits):
                point = double(point)
            x, twice_y = rescale(Pair(point.x, point.twice_y), move.value)
            total.point = total.add_last(point._replace(x=x, twice_y=twice_y), addend)
        total.scale.value, total.sign.value = total.scale.value * move.value, program.integer(1)
        program.call(total.finish)

    def _next_addend(self) -> tuple[Pair, Element]:
        """Reads a digit of each half, and returns d₁·P + d₂·λP and its Z. Costs 7 products."""
        bits = self._program.machine.window_bits
        self.read_digit(self._halves[0], bits)
        first = self.look_up()
        self._program.step(Step.UP, bits)
        self.read_digit(self._halves[1], bits)
        x, y = self.look_up()
        _, both, z = add_co_z(first, Pair(x * self._beta.value, y))
        return both, z

    def _split_key(self) -> None:
        """Sets β and the halves, in two products modulo n and four modulo p.

        The halves are exact quotients by n, and are small, so they can be computed modulo p. After
        a wrong product the quotient is not exact, and nearly always too large, which is a FAULT.
        """
        program, field, curve, lattice = self._program, self._field, self._curve, self._lattice
        p, n, top = program.features.curve.p, lattice.n, 1 << self._length

        def constant(value: int) -> Element:
            return field.enter(program.constant(value % p)[0])

        program.use_modulus(curve.n)
        remainders = [program.variable("remainder of the split", bound=1) for _ in range(2)]
        for remainder, factor in zip(remainders, lattice.factors, strict=True):
            product = curve.key.value * montgomery_constant(program, factor, n)
            remainder.value = program.reduce(product, curve.n.value)
        program.use_modulus(field.p)
        self._beta.value = constant(lattice.beta)
        r1, r2 = (field.enter(remainder.value) for remainder in remainders)
        scale, limit = 2 * pow(n, -1, p), program.constant(2 * top)[0]
        for half, v1, v2 in zip(self._halves, *lattice.basis, strict=True):
            quotient = r1 * constant(scale * v1) + r2 * constant(scale * v2)
            half.value = field.leave(quotient + constant(top - v1 - v2))
            program.require(program.compare(half.value, limit).less, Outcome.FAULT)
