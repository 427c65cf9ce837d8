"""u·G + v·Q with one set of doublings for both, as Straus proposed."""

from ...compiler import Element, Program, Variable
from ...isa.encoding import Step, Target
from .comb import Comb
from .curve import Curve
from .formulas import Jacobian, add, double, rescale, with_w
from .window import Window


class JointSum:
    """The sum of two products by public scalars, from a table of G and the window's table of Q.

    G's table is on a curve that is isomorphic to the true one, and Q's on one that is isomorphic
    to that in turn. A core with pages keeps G's. Another borrows the comb's registers.

    Attributes
    ----------
    borrows : bool
        G's table is in the comb's registers, so the sum cannot run while the comb is built.
    tabulate_generator : Routine
        Fills G's table.
    """

    def __init__(self, program: Program, curve: Curve, window: Window, comb: Comb | None) -> None:
        self._program = program
        self._curve = curve
        self._window = window
        self._sum = total = window.sum
        keeps = program.machine.pages > 0
        self._kept = comb.built if comb and keeps else None
        self.borrows = comb is not None and not keeps
        if comb and self.borrows:
            self._xs, self._ys = comb.tables[0]
        elif keeps:
            self._xs, self._ys = program.page(2, bound=8)
        else:
            self._xs, self._ys = (program.table(f"G's {c}", bound=8) for c in "xy")
        self._first_scale = program.variable("scale of G's table", kept=keeps)
        self._move = program.variable("scale from G's table to Q's", bound=8)
        with program.routine("table of G") as self.tabulate_generator:
            total.addend.value, total.a.value = curve.generator.value, curve.a.value
            program.call(window.tabulate)
            self._first_scale.value = program.revealed(total.scale.value)
            window.copy_table(self._xs, self._ys)
        with program.routine("addition of G") as self._add_generator:
            total.point = self._plus_generator(total.point)

    def prepare(self) -> None:
        """Fills the tables of G and of Q, where Q is `Curve.point`."""
        program, total = self._program, self._sum
        if self._kept is None:
            program.call(self.tabulate_generator)
        else:
            with program.when(~self._kept):
                program.call(self.tabulate_generator)
        z = self._first_scale.value
        total.addend.value = rescale(self._curve.point.value, z)
        total.a.value = self._curve.a.value * ((z * z) * (z * z))
        program.call(self._window.tabulate)

    def multiply(self, *scalars: Variable) -> tuple[Element, Element]:
        """Returns X and Z of u·G + v·Q for u and v below n, or of its opposite if v is even.

        Z is 0 if the sum is at infinity, and also if any addition on the way was exceptional.
        """
        program, window, total = self._program, self._window, self._sum
        bits, move = program.machine.window_bits, total.scale.value
        u, v = (program.variable("odd scalar", bound=1) for _ in scalars)
        for odd, scalar in zip((u, v), scalars, strict=True):
            is_odd = program.is_odd(scalar.value)
            opposite = program.exact(self._curve.n.value - scalar.value)
            odd.value = program.select(is_odd, scalar.value, opposite)
            move = program.select(is_odd, move, -move)  # which negates G
        self._move.value = move

        program.seek(Target.TOP)
        window.read_digit(v, bits - 1)
        total.start(window.look_up())
        program.seek(Target.TOP)
        window.read_digit(u, bits - 1)
        program.call(self._add_generator)
        with program.repeat(until=program.at_start):
            window.read_digit(v, bits)
            program.step(Step.UP, bits)
            if window.inline:
                point, entry = total.point, window.look_up()
                for _ in range(bits):
                    point = double(point)
                window.read_digit(u, bits)
                total.point = with_w(self._plus_generator(add(point, entry)), total.a.value)
            else:
                program.call(window.step)
                window.read_digit(u, bits)
                program.call(self._add_generator)
        return total.point.x, total.point.z * (total.scale.value * self._first_scale.value)

    @property
    def twice_y(self) -> Element:
        """2Y of the point whose X and Z `multiply` has just returned."""
        return self._sum.point.twice_y

    def _plus_generator(self, point: Jacobian) -> Jacobian:
        return add(point, self._sum.look_up(self._xs, self._ys), self._move.value)
