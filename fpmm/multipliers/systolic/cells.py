"""The processing elements. Each takes one cycle, and registers its outputs."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...cells.mac import Packing
from ...cells.primitive import unpackable
from ...hdl.pipeline import register
from .product import guard, multiply_add


def hold(m: Module, value: Value, name: str, *, load: Value) -> Signal:
    """Returns a register, with no reset, that holds `value` as it was when `load` was last high."""
    result = Signal(len(value), name=name, reset_less=True)
    with m.If(load):
        m.d.sync += result.eq(value)
    return result


class MultiplyAdd(wiring.Component):
    """(`carry`, `sum`) ← x·y + `sum_in` + `carry_in`, which always fits in two words.

    It is the cell α when x·y is a[i]·b[j], and the cell γ when x·y is m·p[j].
    """

    x: Signal
    y: Signal
    sum_in: Signal
    carry_in: Signal
    sum: Signal
    carry: Signal

    def __init__(self, *, width: int, packing: Packing) -> None:
        self._packing, self._fused = packing, packing is not Packing.PRODUCTS
        inputs = {name: In(width) for name in ("x", "y", "sum_in", "carry_in")}
        super().__init__({**inputs, "sum": Out(width), "carry": Out(width)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        width = len(self.sum)
        addend = self.sum_in + self.carry_in
        total = multiply_add(m, self.x, self.y, addend, width=2 * width, fused=self._fused)
        m.d.comb += Cat(self.sum, self.carry).eq(guard(self._packing, register(m, total, "total")))
        return m


class Beta(wiring.Component):
    """β: picks the `quotient` m that clears a row's lowest word, and gives that word's `carry`.

    `quotient` holds until the next `start`.
    """

    start: Signal
    sum_in: Signal
    p: Signal
    inverse: Signal
    quotient: Signal
    carry: Signal

    def __init__(self, *, width: int, packing: Packing) -> None:
        self._packing, self._fused = packing, packing is not Packing.PRODUCTS
        inputs = {name: In(width) for name in ("sum_in", "p", "inverse")}
        super().__init__({"start": In(1), **inputs, "quotient": Out(width), "carry": Out(width)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        width = len(self.p)
        # `synth_nexus` would move this shift register into the block, and lose all but its top bit.
        inverse = unpackable(self.inverse)
        quotient = multiply_add(m, self.sum_in, inverse, None, width=width, fused=self._fused)
        total = multiply_add(m, quotient, self.p, self.sum_in, width=2 * width, fused=self._fused)
        m.d.comb += [
            self.quotient.eq(guard(self._packing, hold(m, quotient, "m", load=self.start))),
            self.carry.eq(guard(self._packing, register(m, total[width:], "high"))),
        ]
        return m


class AlphaFinal(wiring.Component):
    """αf: (`top`, `sum`) ← `top_in` + `carry_in`, the two highest words of T + a[i]·b."""

    top_in: Signal
    carry_in: Signal
    sum: Signal
    top: Signal

    def __init__(self, *, width: int) -> None:
        super().__init__({"top_in": In(1), "carry_in": In(width), "sum": Out(width), "top": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.comb += Cat(self.sum, self.top).eq(register(m, self.top_in + self.carry_in, "total"))
        return m


class GammaFinal(wiring.Component):
    """γf: (`top`, `sum`) ← (`top_in`, `sum_in`) + `carry_in`, the two highest words of the next T.

    T stays below 2R, so `top` is one bit. Both outputs hold until the next `start`.
    """

    start: Signal
    top_in: Signal
    sum_in: Signal
    carry_in: Signal
    sum: Signal
    top: Signal

    def __init__(self, *, width: int) -> None:
        inputs = {"start": In(1), "top_in": In(1), "sum_in": In(width), "carry_in": In(width)}
        super().__init__({**inputs, "sum": Out(width), "top": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        total = (Cat(self.sum_in, self.top_in) + self.carry_in)[:-1]
        m.d.comb += Cat(self.sum, self.top).eq(hold(m, total, "total", load=self.start))
        return m
