"""The proof that the radix-2 unit takes a fixed number of steps, and then erases itself."""

from amaranth import Cat, Mux, Signal

from fpmm.inverter.model import count_steps
from fpmm.radix2.model import RESULT_DELAY, WORD_BITS
from fpmm.radix2.unit import Radix2Unit

from ..harness.bench import Bench, at_most_one, implies
from ..harness.design import Design


def radix2_count(design: Design) -> Bench:
    """Returns the bench for the unit's schedule, at its true sizes."""
    assert design.core.execution.inversion is not None
    unit = design.core.execution.inversion.inverter
    assert isinstance(unit, Radix2Unit)
    schedule, probes = unit.schedule, unit.schedule.probes
    bench = design.bench(schedule, [], depth=4, reach=unit.erase_cycles + 8)
    most = max(unit.inverse_cycles, unit.product_cycles)
    cycle, multiplies = Signal(range(most + 1), name="cycle"), Signal()
    bench.m.d.sync += cycle.eq(Mux(schedule.idle, 1, cycle + 1))
    with bench.m.If(schedule.idle):
        bench.m.d.sync += multiplies.eq(schedule.multiply)

    # Besides its own steps, an inverse has 1 that prepares, and a product 2. Each takes 2 cycles.
    steps = Mux(multiplies, WORD_BITS * unit.words + 2, count_steps(unit.max_bits) + 1)
    whole = Mux(multiplies, unit.product_cycles, unit.inverse_cycles)
    last_step = whole - RESULT_DELAY - unit.words
    looping, closing = schedule.inverting | schedule.multiplying, probes.closing
    ends = probes.ended == looping & (cycle == 2 * steps - 1)
    bench.claim("takes_every_step", ends, implies(looping, cycle < 2 * steps))
    bench.claim("does_what_was_asked", schedule.multiplying == multiplies, when=looping)
    bench.claim("gives_on_time", cycle == last_step + schedule.tick, when=schedule.giving)
    phases = schedule.idle, schedule.inverting, schedule.multiplying, schedule.erasing, *closing
    bench.claim("is_in_one_phase", at_most_one(*phases), Cat(phases).any())
    erased = probes.erased == schedule.erasing & (probes.count == unit.erase_cycles - 1)
    bench.claim("erasure_ends", erased, implies(schedule.erasing, probes.count < unit.erase_cycles))

    bench.lemma("counts_cycles", probes.count == cycle - 1, schedule.tick == cycle[0], when=looping)
    bench.lemma("idle_is_at_zero", probes.count == 0, when=schedule.idle)
    for before, bit in enumerate(reversed(closing)):
        bench.lemma(f"closes_{before}", cycle + 2 * before == last_step + schedule.tick, when=bit)
    bench.goal("a_product_runs", schedule.multiplying, cycle > 2)
    return bench
