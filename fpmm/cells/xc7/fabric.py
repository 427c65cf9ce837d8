"""The 7 series' cells in fabric: a kept flip-flop, and a running sum (port names from UG474)."""

from amaranth import Cat, ClockSignal, Const, Instance, Module, Mux, Signal, Value

from ..accumulator import Accumulator
from ..limbs import replica_model
from ..primitive import with_model

_CELL_BITS, _PART_BITS = 4, 24


def replica(m: Module, name: str, bit: Value) -> Value:
    """Returns `bit` a cycle later, from a flip-flop that Yosys does not merge with its twins."""
    copy = Signal(name=name)
    ports = {"i_C": ClockSignal(), "i_CE": Const(1), "i_R": Const(0, 1), "i_D": bit}
    cell = Instance("FDRE", a_keep=1, p_INIT=Const(0, 1), o_Q=copy, **ports)
    m.submodules += with_model(cell, replica_model(copy), (bit,))
    return copy


class Carry4Accumulator(Accumulator):
    """An `Accumulator` with one LUT before each bit of the chain, where Yosys would put two.

    Each part of the chain has a copy of `keep` of its own, since one for all would set the clock.
    """

    keep_lead = 1

    def _next_total(self, m: Module) -> Value:
        width = len(self.total) + -len(self.total) % _CELL_BITS
        generate, propagate, total = (Signal(width, name=n) for n in ("generate", "passes", "next"))
        parts = range(0, width, _PART_BITS)
        keeps = [replica(m, f"keep{low}", self.keep) for low in parts]
        kept = (
            Mux(k, self.total[low:][:_PART_BITS], 0) for k, low in zip(keeps, parts, strict=True)
        )
        m.d.comb += [generate.eq(self.term), propagate.eq(Cat(kept) ^ self.term)]
        carry, cells = Const(0, 1), []
        for low in range(0, width, _CELL_BITS):
            bits, carries = slice(low, low + _CELL_BITS), Signal(_CELL_BITS, name=f"carries{low}")
            ports = {"i_DI": generate[bits], "i_S": propagate[bits], "o_O": total[bits]}
            cells.append(Instance("CARRY4", i_CI=carry, i_CYINIT=Const(0), o_CO=carries, **ports))
            m.submodules[f"cell{low}"] = cells[-1]
            carry = carries[-1]

        def model(m: Module, *pins: Value) -> None:
            m.d.comb += total.eq(self._add(*pins))

        with_model(cells[0], model, (self.total, keeps[0], self.term))
        return total
