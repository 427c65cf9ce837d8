"""Products of 18-bit digits, which fill the ECP5's DSP blocks."""

from typing import cast

from amaranth import Cat, Const, Module, Mux, Value

from ..hdl.pipeline import register
from .mac import Mac

DIGIT_BITS = 18


def holds_full_digits(cell: type[Mac]) -> bool:
    """Returns whether one DSP block multiplies two 18-bit digits, with no help from LUTs."""
    return bool(cell.full_product) or (cell.max_digit_bits or cell.digit_bits) >= DIGIT_BITS


def digit_product(m: Module, name: str, cell: type[Mac], x: Value, y: Value) -> Value:
    """Returns x·y three cycles later. LUTs multiply any bits that one DSP block cannot take."""
    if cell.full_product:
        return cell.full_product(m, name, x, y)
    if cell.digit_bits < DIGIT_BITS and holds_full_digits(cell):
        cell = cast(type[Mac], type(cell.__name__, (cell,), {"digit_bits": DIGIT_BITS}))
    bits = cell.digit_bits
    full = bits >= DIGIT_BITS
    m.submodules[name] = block = cell(width=2 * bits, short=True, deep=full)
    m.d.comb += [block.x.eq(x), block.y.eq(y)]
    if full:
        return block.p[: 2 * DIGIT_BITS]
    rest: Value = Const(0)
    for side, (top, other) in enumerate(((x[bits:], y), (y[bits:], x[:bits]))):
        rows = [Mux(top[place], other, 0) << place for place in range(len(top))]
        rest += register(m, sum(rows[1:], rows[0]), f"{name}_edge{side}")
    rest = register(m, rest, f"{name}_edges")
    total = Cat(block.p[:bits], block.p[bits:] + rest)
    return register(m, total, f"{name}_product", width=2 * DIGIT_BITS)
