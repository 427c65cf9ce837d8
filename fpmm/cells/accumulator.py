"""The accumulator cell, in its portable form."""

from typing import ClassVar

from amaranth import Instance, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..hdl.pipeline import register
from .primitive import with_model


class Accumulator(wiring.Component):
    """A running sum, modulo 2^`width`, that can start afresh in any cycle.

    A family with a faster form overrides `_next_total`, and declares it as `Mac.accumulator`.

    Members
    -------
    term : In
        The number to add.
    keep : In
        If low, the sum starts with the term of `keep_lead` cycles later.
    total : Out
        The sum, a cycle after its last term.
    """

    keep_lead: ClassVar[int] = 0

    term: Signal
    keep: Signal
    total: Signal

    def __init__(self, *, width: int) -> None:
        super().__init__({"term": In(width), "keep": In(1), "total": Out(width)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.comb += self.total.eq(register(m, self._next_total(m), "sum", width=len(self.total)))
        return m

    def _next_total(self, m: Module) -> Value:
        return self._add(self.total, self.keep, self.term)

    def _model_chain(self, first: Instance, total: Value, keep: Value) -> None:
        """Makes a carry chain's `first` cell drive all of `total` in simulation.

        With a model in each cell, a carry would take a delta cycle in each.
        """

        def model(m: Module, *pins: Value) -> None:
            m.d.comb += total.eq(self._add(*pins))

        with_model(first, model, (self.total, keep, self.term))

    @staticmethod
    def _add(total: Value, keep: Value, term: Value) -> Value:
        return Mux(keep, total, 0) + term
