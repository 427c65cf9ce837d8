"""Makes a vendor's primitive work in Amaranth's simulator, which ignores an `Instance`.

The model becomes a part of the `Instance` itself. The simulator runs whatever an instance holds,
and Amaranth's back ends look at its ports alone. So one elaborated design serves both, and nothing
has to ask what it is elaborated for.
"""

from collections.abc import Callable, Sequence

from amaranth import Cat, ClockDomain, ClockSignal, DomainRenamer, Instance, Module, Signal, Value
from amaranth.hdl import Fragment

_DOMAIN = "inside_primitive"


def with_model(instance: Instance, model: Callable[..., None], inputs: Sequence[Value]) -> Instance:
    """Returns `instance`, which now behaves in simulation as `model(m, *inputs)` describes.

    The model drives the signals on the instance's outputs, from the domains `comb` and `sync`.
    Like the primitive, it has no reset, and `EnableInserter` and `ResetInserter` do not reach it.
    """
    outer, inner = Module(), Module()
    outer.domains += ClockDomain(_DOMAIN, reset_less=True, local=True)
    # The clock's copy is a delta cycle late, and so the inputs must be.
    copies = [Signal(len(value), name="pin") for value in inputs]
    outer.d.comb += ClockSignal(_DOMAIN).eq(ClockSignal())
    outer.d.comb += [copy.eq(value) for copy, value in zip(copies, inputs, strict=True)]
    model(inner, *copies)
    outer.submodules.logic = DomainRenamer(_DOMAIN)(inner)
    instance.add_subfragment(Fragment.get(outer, None), "model")
    return instance


def unpackable(value: Value) -> Value:
    """Returns the bits of `value`, whose source Yosys cannot pack into a DSP block that reads them.

    The two XORs cancel, but only in the later pass that maps LUTs.
    """
    return Cat(value[0] ^ value[1:2] ^ value[1:2], value[1:])
