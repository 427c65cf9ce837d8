"""Two public scalars' sliding windows, for both curve types."""

from ..compiler import Element, Program
from ..isa.encoding import Recoder, Step, Target


class SlidingWindows:
    """Steps through the places of u and v, whose digits come from the first and second recoder.

    With w `window_bits`, a scalar has a digit for every w + 2 bits on average, where a fixed window
    with the same table has one for every w. The time depends on the scalars.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._u, self._v = (program.variable(f"shifted {n}", bound=1, public=True) for n in "uv")

    def begin(self, u: Element, v: Element) -> None:
        """Takes two scalars below twice 2^size, and moves to the first digit of either.

        The recoders look ahead, so the scalars get zeros at their low end.
        """
        program = self._program
        ahead = program.machine.window_bits + 2
        for shifted, scalar in ((self._u, u), (self._v, v)):
            shifted.value = program.shift(program.revealed(scalar), ahead)
        program.seek(Target.TOP)
        program.step(Step.UP, ahead + 1)
        with program.repeat(until=program.pause):
            self.slide()

    def slide(self) -> None:
        """Moves down by one place. Any digit that was due must have been taken."""
        self._program.slide(Recoder.FIRST, self._u.value)
        self._program.slide(Recoder.SECOND, self._v.value, Step.DOWN)
