"""The run-time size, and the figures that follow from it."""

from collections.abc import Callable

from amaranth import Array, Cat, Const, Module, Signal, Value


class Size:
    """Turns functions of the number of words into registers and delays.

    Each settles a cycle after `words` changes. With only one size, they are constants.
    """

    def __init__(self, words: Value, sizes: range) -> None:
        self._words = words
        self._sizes = sizes
        self.most = sizes[-1]

    def figure(self, m: Module, name: str, function: Callable[[int], int]) -> Value:
        """`function` of the present size."""
        values = [int(function(words)) for words in self._sizes]
        width = max(1, max(values).bit_length())
        if len(set(values)) == 1:
            return Const(values[0], width)
        table = Array(Const(value, width) for value in [0] * self._sizes[0] + values)
        figure = Signal(width, name=name, init=values[-1], reset_less=True)
        m.d.sync += figure.eq(table[self._words])
        return figure

    def delay(self, m: Module, name: str, pulse: Value, cycles: Callable[[int], int]) -> Value:
        """`pulse`, later by `cycles` of the present size, which may be 0."""
        delays = {cycles(words) for words in self._sizes}

        def entry(delay: int) -> Value:
            if delay not in delays:
                return Const(0, 1)
            return pulse & self.figure(m, f"{name}_is{delay}", lambda n: cycles(n) == delay)

        if not max(delays):
            return pulse
        line = Signal(max(delays), name=f"{name}_line")
        m.d.sync += line.eq(line[1:] | Cat(entry(delay + 1) for delay in range(len(line))))
        return line[0] | entry(0)
