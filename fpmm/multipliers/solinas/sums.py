"""The adder in front of the multiplier, which forms an operand as a sum of stored numbers."""

from collections import defaultdict
from collections.abc import Sequence

from amaranth import Mux, Signal, Value, signed
from amaranth.lib import data

from ...hdl.pipeline import Taps, register
from .network import Heap, Network, Term, shape_of

WEIGHT = 8
"""The most that a sum's factors may add up to, without their signs."""
CONTROL_LEAD = 2
"""A term's controls come this many cycles before its limbs, as a block RAM's address does."""

CONTROLS = data.StructLayout({"use": 1, "double": 1, "negate": 1, "first": 1})
"""A term counts only with `use`. With `first`, it replaces the sum so far."""


def add_sums(network: Network, controls: data.View, limbs: Sequence[Value]) -> list[Term]:
    """Adds a running sum of the terms ±`limbs` and ±2·`limbs`, of which one may come each cycle.

    Returns the sum's limbs. Their `ready` counts from the controls of the last term, and they stay
    until a later term changes them::

        cycle   0           2        3       4       `ready`
                controls    limbs    term    sum     carried and folded
    """
    m, cells, radix = network.m, network.cells, network.radix
    unused = register(m, ~controls.use, "unused")
    double, negate = (register(m, controls[name], name) for name in ("double", "negate"))
    goes_on = Taps(m, ~controls.first, "goes_on")[CONTROL_LEAD]
    reach = WEIGHT * radix.span[1]
    heap: Heap = defaultdict(list)
    for place, limb in enumerate(limbs):
        negates, doubles, skips, keeps = (
            cells.replica(m, "control", bit) for bit in (negate, double, unused, goes_on)
        )
        term = Signal(signed(radix.limb_bits + 1), name=f"term{place}", reset_less=True)
        scaled = Mux(doubles, limb.shift_left(1), limb) ^ negates.replicate(len(term))
        m.d.sync += term.eq(Mux(skips, 0, scaled))
        carry = register(m, negates & ~skips, "carry")
        total = Signal(shape_of(-reach, reach), name=f"sum{place}", reset_less=True)
        m.d.sync += total.eq(
            cells.gated_sum(m, f"adder{place}", total.shape(), term, total, gate=keeps, carry=carry)
        )
        network.spread(heap, place, Term(total, -reach, reach, CONTROL_LEAD + 2))
    return network.settle(heap, radix.factor_span)
