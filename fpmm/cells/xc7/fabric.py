"""The 7 series' cells in fabric: a kept flip-flop, and gated sums (port names from UG474).

Each sum has one LUT before each bit of its carry chain, where Yosys would put two.
"""

from amaranth import Cat, ClockSignal, Const, Instance, Module, Mux, Shape, Signal, Value

from ..accumulator import Accumulator
from ..limbs import LimbCells, extended, gated_sum_model, replica_model
from ..primitive import with_model

_CELL_BITS, _PART_BITS = 4, 24


def replica(m: Module, name: str, bit: Value) -> Value:
    """Returns `bit` a cycle later, from a flip-flop that Yosys does not merge with its twins."""
    copy = Signal(name=name)
    ports = {"i_C": ClockSignal(), "i_CE": Const(1), "i_R": Const(0, 1), "i_D": bit}
    cell = Instance("FDRE", a_keep=1, p_INIT=Const(0, 1), o_Q=copy, **ports)
    m.submodules += with_model(cell, replica_model(copy), (bit,))
    return copy


def _carry_chain(
    m: Module, name: str, plain: Value, gated: Value, carry_in: Value
) -> tuple[Signal, Instance]:
    """Adds CARRY4 cells for `plain` + `gated` + `carry_in`. Returns the sum, and the first cell."""
    width = len(plain) + -len(plain) % _CELL_BITS
    own, passes, total = (Signal(width, name=f"{name}{n}") for n in ("own", "passes", "bits"))
    m.d.comb += [own.eq(plain), passes.eq(plain ^ gated)]
    carries, cells = {"i_CI": Const(0, 1), "i_CYINIT": carry_in}, []
    for low in range(0, width, _CELL_BITS):
        bits, out = slice(low, low + _CELL_BITS), Signal(_CELL_BITS, name=f"{name}carries{low}")
        ports = {"i_DI": own[bits], "i_S": passes[bits], "o_O": total[bits], **carries}
        cells.append(Instance("CARRY4", o_CO=out, **ports))
        m.submodules[f"{name}cell{low}"] = cells[-1]
        carries = {"i_CI": out[-1], "i_CYINIT": Const(0, 1)}
    return total, cells[0]


class FabricLimbs(LimbCells):
    """The `LimbCells` that take no DSP block."""

    replica = staticmethod(replica)

    @classmethod
    def gated_sum(
        cls,
        m: Module,
        name: str,
        shape: Shape,
        y: Value,
        x: Value,
        *,
        gate: Value,
        carry: Value | None,
    ) -> Value:
        x, y = (extended(m, term, shape) for term in (x, y))
        term, carry_in = Mux(gate, x.as_unsigned(), 0), Const(1) if carry is None else carry
        gated = ~term if carry is None else term
        bits, first = _carry_chain(m, f"{name}_", y.as_unsigned(), gated, carry_in)
        model = gated_sum_model(name, shape, bits, subtracts=carry is None)
        with_model(first, model, (y, x, gate, carry_in))
        return extended(m, bits[: shape.width], shape)


class Carry4Accumulator(Accumulator):
    """An `Accumulator` whose parts each have a copy of `keep`: one for all would set the clock."""

    keep_lead = 1

    def _next_total(self, m: Module) -> Value:
        parts = range(0, len(self.total), _PART_BITS)
        keeps = {low: replica(m, f"keep{low}", self.keep) for low in parts}
        kept = Cat(Mux(keep, self.total[low:][:_PART_BITS], 0) for low, keep in keeps.items())
        total, first = _carry_chain(m, "", self.term, kept, Const(0, 1))
        self._model_chain(first, total, keeps[0])
        return total
