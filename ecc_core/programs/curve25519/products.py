"""s·B + h·A on the Edwards curve: by windows on both scalars, or by a comb for B."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from ...compiler import Program, Table, Variable
from ...isa.encoding import Index, Recoder, Step
from ..sliding import SlidingWindows
from .comb import Comb
from .edwards import Addend, Extended, Fractions, add, double, doubled, extend, summed
from .montgomery import Curve25519
from .parameters import BITS_25519
from .total import Coordinates, Total


class Products(ABC):
    """The routines for s·B and s·B + h·A, with odd `s` and `h` below 2²⁵⁵.

    Attributes
    ----------
    key : Coordinates
        The point A.
    times_base : Routine
        Gives s·B, in constant time.
    times_both : Routine
        Gives s·B + h·A, for public scalars.
    """

    def __init__(
        self,
        program: Program,
        curve: Curve25519,
        total: Total,
        comb: Comb | None,
        multiples: Sequence[Table],
    ) -> None:
        self._program, self._curve, self._total = program, curve, total
        self._comb, self._multiples = comb, multiples
        self.s, self.h = (program.variable(name, bound=2) for name in "sh")
        self.key = Coordinates(program, "A")
        if comb:
            with program.routine("Edwards comb") as self._by_comb:
                comb.multiply(self.s.value)
        with program.routine("Edwards window") as self._window:
            self._climb()
        with program.routine("s·B + h·A") as self.times_both:
            self._times_both()
        with program.routine("s·B") as self.times_base:
            if comb:
                with program.when(comb.built) as otherwise:
                    program.call(self._by_comb)
                    otherwise()
                    self._by_window()
            else:
                self._by_window()

    @abstractmethod
    def load(self) -> None:
        """Fills the tables of B's odd multiples, if the core keeps them."""

    @abstractmethod
    def _climb(self) -> None:
        """The body of the routine with a fixed window."""

    @abstractmethod
    def _by_window(self) -> None:
        """Computes s·B with no comb."""

    @abstractmethod
    def _times_both(self) -> None: ...

    def _tabulate(self, point: Sequence) -> None:
        self._total.other.value = point
        self._program.call(self._total.tabulate)

    def _begin_digits(self, *scalars: Variable) -> list[Variable]:
        """Clears the sum, and returns each scalar plus 2^N. Its bits from N to 1 are the digits."""
        program = self._program
        extra = -(BITS_25519 - 1) % program.machine.window_bits
        signs = [program.variable("signs", bound=1) for _ in scalars]
        for each, scalar in zip(signs, scalars, strict=True):
            each.value = program.trusted(scalar.value + 2**extra * self._curve.top.value)
        self._total.clear()
        self._curve.seek_top_bit()
        program.step(Step.UP, extra)
        return signs

    def _read_digit(self, signs: Variable) -> None:
        for _ in range(self._program.machine.window_bits):
            self._program.read_bit(signs.value, Step.DOWN)

    def _shifted_sum(self) -> Extended:
        """Returns the running sum, doubled once for each bit of a digit."""
        point = double(*self._total.point)
        for _ in range(self._program.machine.window_bits - 1):
            point = double(*point[:3])
        return point


class FixedProducts(Products):
    """The `Products` of a core with no pages, by fixed windows.

    It tabulates B's odd multiples each time, in the comb's registers, or else uses the comb.
    """

    def __init__(
        self, program: Program, curve: Curve25519, total: Total, comb: Comb | None
    ) -> None:
        tables = comb.tables[0] if comb else [program.table(f"B's {c}", bound=2) for c in "xy"]
        self._z = program.variable("Z of B's table")
        super().__init__(program, curve, total, comb, tables)

    def load(self) -> None:
        """This core keeps no multiples."""

    def _by_window(self) -> None:
        self.key.value, self.h.value = base_point(self._curve), self._curve.order.value
        self._program.call(self._window)

    def _times_both(self) -> None:
        program, total = self._program, self._total
        program.call(self._window)
        if self._comb:
            with program.when(self._comb.built):
                total.other.value = extend(*total.point)
                program.call(self._by_comb)
                program.call(total.add_other)

    def _tabulate_base(self) -> None:
        self._tabulate(base_point(self._curve))
        self._z.value = self._total.level(self._multiples, affine=False)

    def _climb(self) -> None:
        """Computes s·B + h·A by signed odd digits, but only h·A if the comb has B's registers."""
        program, total, comb = self._program, self._total, self._comb
        if comb:
            self._z.value = self._curve.field.one.value
            with program.when(~comb.built):
                self._tabulate_base()
        else:
            self._tabulate_base()
        self._tabulate(self.key.value)

        def plus_base(point: Extended) -> Extended:
            program.step(Step.UP, program.machine.window_bits)
            self._read_digit(s)
            return add(point, total.level_entry(self._multiples, self._z.value))

        last_t = program.variable("T", multiplier=1)
        s, h = self._begin_digits(self.s, self.h)
        with program.repeat(until=program.at_start):
            self._read_digit(h)
            point = add(self._shifted_sum(), total.entry(Index.DIGIT, program.digit_positive))
            if comb:
                total.point, last_t.value = point, point.t
                with program.when(~comb.built):
                    x, y, z = total.point
                    total.point = plus_base(Extended(x, y, z, last_t.value))
            else:
                total.point = plus_base(point)


class SlidingProducts(Products):
    """The `Products` of a core with pages, which verifies by sliding windows."""

    def __init__(self, program: Program, curve: Curve25519, total: Total, comb: Comb) -> None:
        assert comb.pages
        super().__init__(program, curve, total, comb, program.page(comb.pages.multiples, bound=2))

    def load(self) -> None:
        self._tabulate(base_point(self._curve))
        self._total.level(self._multiples, affine=True)

    def _by_window(self) -> None:
        self._program.call(self._window)

    def _climb(self) -> None:
        """Computes s·B by signed odd digits."""
        program, total = self._program, self._total
        (s,) = self._begin_digits(self.s)
        with program.repeat(until=program.at_start):
            self._read_digit(s)
            total.point = add(self._shifted_sum(), total.level_entry(self._multiples, None))

    def _times_both(self) -> None:
        """Only an addition needs the sum's T, so its two factors are held in its place."""
        program, total, windows = self._program, self._total, SlidingWindows(self._program)
        left, right = (program.variable("factor of T", bound=8) for _ in range(2))

        def hold(point: Fractions) -> None:
            total.point, left.value, right.value = point.extended(), point.x, point.y

        def plus(addend: Addend) -> None:
            x, y, z = total.point
            hold(summed(Extended(x, y, z, left.value * right.value), addend))

        self._tabulate(self.key.value)
        total.clear()
        left.value, right.value, _ = total.point
        windows.begin(self.s.value, self.h.value)
        with program.loop() as leave_if:
            with program.when(program.is_due(Recoder.FIRST)):
                program.take_digit(Recoder.FIRST)
                plus(total.level_entry(self._multiples, None))
            with program.when(program.is_due(Recoder.SECOND)):
                program.take_digit(Recoder.SECOND)
                plus(total.entry(Index.DIGIT, program.digit_positive))
            leave_if(program.at_start)
            with program.repeat(until=program.pause):
                hold(doubled(*total.point))
                windows.slide()


def base_point(curve: Curve25519) -> Extended:
    """Returns the base point B in extended coordinates. Costs 1 product."""
    x, y = curve.base.value
    return Extended(x, y, curve.field.one.value, x * y)
