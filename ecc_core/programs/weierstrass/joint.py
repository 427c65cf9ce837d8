"""u·G + v·Q with one set of doublings for both, as Straus proposed."""

from ...compiler import Element, Program, Table, Variable
from ...compiler.field import Field
from ...isa import Index, Step, Target
from ..points import Pair
from .curve import Curve
from .formulas import rescale
from .window import Window


def joint_sum(
    program: Program,
    field: Field,
    curve: Curve,
    window: Window,
    spare: tuple[Table, Table],
    scalars: tuple[Variable, Variable],
) -> tuple[Element, Element]:
    """X and Z of the sum or its opposite, for public scalars below n.

    The window must hold Q's table. Z is 0 if the sum is at infinity, and also if any addition on
    the way was exceptional.
    """
    total, bits, entry = window.sum, program.machine.window_bits, Index.ENTRY
    first_scale = program.variable("scale of Q's table")
    u, v = (program.variable("odd scalar", bound=1) for _ in scalars)
    first_scale.value = total.scale.value
    x, y = rescale(curve.generator.value, total.scale.value)
    for odd, scalar in zip((u, v), scalars, strict=True):
        is_odd = program.is_odd(scalar.value)
        opposite = program.exact(curve.n.value - scalar.value)
        odd.value = program.select(is_odd, scalar.value, opposite)
        y = program.select(is_odd, y, -y)
    total.addend.value = x, y

    with program.repeat(until=program.entry_zero):
        spare[0][entry], spare[1][entry] = window.xs[entry], window.ys[entry]
        program.step(Step.ENTRY)
    program.call(window.tabulate)
    with program.repeat(until=program.entry_zero):
        moved = rescale(Pair(spare[0][entry], spare[1][entry]), total.scale.value)
        spare[0][entry], spare[1][entry] = moved
        program.step(Step.ENTRY)

    def add_second(digit_bits: int) -> None:
        window.read_digit(v, digit_bits)
        total.addend.value = total.look_up(*spare)
        program.call(total.add_addend)

    program.seek(Target.TOP)
    window.read_digit(u, bits - 1)
    total.start(window.look_up())
    program.seek(Target.TOP)
    add_second(bits - 1)
    with program.repeat(until=program.at_start):
        window.read_digit(u, bits)
        program.step(Step.UP, bits)
        program.call(window.step)
        add_second(bits)
    return total.point.x, total.point.z * (total.scale.value * first_scale.value)
