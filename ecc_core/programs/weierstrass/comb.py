"""k·G from a table, with one doubling and one addition for every w bits.

An odd k is Σ ±2^i over w·L bits, as in the window. Cut into w limbs of L bits, its column j is
Σ ±2^(tL)·G: a table entry, or the opposite of one.

Each partial sum and each column has an odd multiple of every 2^(tL) in it, so none is zero. Before
the last column they are all too small to differ by n, provided that n > 2^((w−1)L + 4). So here too
only the last addition can be exceptional, by being a doubling. Where n is smaller, `build` makes
no table.
"""

from ...compiler import Program, Variable
from ...compiler.field import Field
from ...isa import Index, Step, Target
from ..points import Pair, PairVariable
from .curve import Curve
from .formulas import double, rescale
from .window import Window


class Comb:
    """The fixed-base table, in `xs` and `ys`. While it is not `built`, others may use those."""

    def __init__(self, program: Program, field: Field, curve: Curve, window: Window) -> None:
        self._program = program
        self._field = field
        self._curve = curve
        self._sum, self._growth = window.sum, window.growth
        self._teeth = program.machine.window_bits
        self.built = program.flag()
        self.xs, self.ys = (program.table(f"comb's {axis}", bound=8, kept=True) for axis in "xy")
        self._marker = program.variable("2^((w−1)L + 1)", bound=1, kept=True)
        with program.routine("next tooth") as self._next_tooth:
            self._double_a_limb()

    def build(self) -> None:
        """Fills the table, for a generator that is known to have order n."""
        program, curve = self._program, self._curve
        program.set(self.built, False)
        self._marker.value = program.trusted(program.integer(2))
        self._sum.a.value, self._sum.addend.value = curve.a.value, curve.generator.value
        teeth = [PairVariable(program, "tooth", bound=8) for _ in range(self._teeth)]
        teeth[0].value = curve.generator.value
        for tooth in teeth[1:]:
            program.call(self._next_tooth)
            tooth.value = self._sum.addend.value
        with program.when(program.compare(8 * self._marker.value, curve.n.value).less):
            self._fill_table(teeth)
            program.set(self.built)

    def times_key(self) -> None:
        """Sets the curve's product to key·G.

        Each limb is first shifted to the top one's place, so that one cursor reads them all.
        """
        program, total = self._program, self._sum
        limbs = [program.variable("limb", bound=1) for _ in range(self._teeth)]
        scalar = total.odd_key()
        for limb in limbs:
            limb.value = scalar
        total.a.value, total.scale.value = self._curve.a.value, self._field.one.value
        program.seek(Target.START)
        with program.repeat(until=program.past_size):
            for bits, limb in enumerate(limbs[1:], start=1):
                limb.value = program.shift(limb.value, bits)
            program.step(Step.UP, self._teeth)
        program.seek(Target.TOP)
        program.step(Step.UP)
        total.start(self._column(limbs[1:]))
        with program.repeat(until=program.last_bit.revealed()):
            program.step(Step.DOWN)
            total.advance(1, self._column(limbs))
            program.read_bit(self._marker.value)
        program.call(total.finish)

    def _column(self, limbs: list[Variable]) -> Pair:
        for limb in limbs:
            self._program.read_bit(limb.value)
        return self._sum.look_up(self.xs, self.ys)

    def _double_a_limb(self) -> None:
        """Multiplies the addend and the marker by 2^L."""
        program, total, curve = self._program, self._sum, self._curve
        total.start(total.addend.value)
        program.seek(Target.START)
        with program.repeat(until=program.past_size):
            total.point = double(total.point)
            self._marker.value = program.shift(self._marker.value, 1)
            program.step(Step.UP, self._teeth)
        curve.x.value, curve.twice_y.value, curve.z.value, _ = total.point
        program.call(curve.to_affine)
        total.addend.value = Pair(*map(self._field.enter, curve.affine.value))

    def _fill_table(self, teeth: list[PairVariable]) -> None:
        """Each entry is scaled to the product of every Z so far, so one inversion does for all."""
        program, total, one = self._program, self._sum, self._field.one
        signs, scale = program.variable("entry's number", bound=1), program.variable("scale")
        signs.value, scale.value = program.integer(0), one.value
        program.seek(Target.START)
        with program.repeat(until=program.entry_zero):
            total.start(teeth[-1].value)
            for tooth in teeth[:-1]:
                x, y = tooth.value
                total.addend.value = (
                    x,
                    program.select(program.read_bit(signs.value, Step.UP), y, -y),
                )
                program.call(total.add_addend)
            program.step(Step.DOWN, len(teeth) - 1)
            x, twice_y, z, _ = total.point
            # (4X, 8Y, 2Z) is the same point, with no need to halve 2Y.
            point = rescale(Pair(4 * x, 4 * twice_y), scale.value)
            self.xs[Index.ENTRY], self.ys[Index.ENTRY] = point
            self._growth[Index.ENTRY] = 2 * z
            scale.value = scale.value * (2 * z)
            signs.value = program.trusted(signs.value + program.integer(1))
            program.step(Step.ENTRY)
        scale.value = self._field.invert(scale.value)
        with program.repeat(until=program.entry_zero):
            entry = Index.REVERSED_ENTRY
            point = rescale(Pair(self.xs[entry], self.ys[entry]), scale.value)
            self.xs[entry], self.ys[entry] = point
            scale.value = scale.value * self._growth[entry]
            program.step(Step.ENTRY)
