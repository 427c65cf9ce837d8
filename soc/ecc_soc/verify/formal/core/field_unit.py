"""The proof that the sequencer waits for the field unit, and that the unit always finishes."""

from typing import Any

from amaranth import Mux, Signal, Value
from amaranth.lib.memory import Memory

from ecc_core.gateware.field_unit.exchange import limbs_per_word
from ecc_core.isa.encoding import Op
from ecc_core.isa.kernels import product_hop, sum_hop
from fpmm.cells.ram import Ram
from fpmm.support.words import count_words

from ..harness.bench import Bench
from ..harness.design import Design
from .export import EXPORT_LEAD, Export
from .issuing import fetch_stages
from .kernels import in_step, queue_lemmas

_EARLY = 2  # `importing` falls this long before an import's last write


def field_unit(design: Design) -> Bench:
    """Returns the bench for the unit's control, the sequencer and the interlock, on any code."""
    core, machine = design.core, design.configuration.machine
    unit, sequencer, plan = core.field_unit, core.sequencer, machine.field
    assert unit is not None
    assert plan is not None
    fetch, probes, words = unit.fetch, unit.probes, machine.words(machine.max_bits)
    import_cycles = plan.sum_cycles + count_words(plan.radix.limbs, limbs_per_word(plan.radix)) + 1
    away = design.parts.all_but(core, sequencer, core.interlock, unit)
    away += [sequencer.rom, *design.parts.within(unit, Ram, Memory)]
    depth = max(import_cycles, words + EXPORT_LEAD) + 3
    bench = design.bench(core, away, depth=depth, reach=sum_hop(plan) + 24)
    fetch_stages(bench, sequencer)
    queue_lemmas(bench, fetch)

    def issued(*ops: Op) -> Value:
        return sequencer.issue & sequencer.instruction.op.as_value().matches(*ops)

    def countdown(name: str, start: Any, cycles: int) -> Signal:
        left = Signal(range(cycles + 1), name=name)
        bench.m.d.sync += left.eq(Mux(start, cycles, left - (left != 0)))
        bench.lemma(f"{name}_in_range", left <= cycles)
        return left

    # Each is the cycles until the result is in its register.
    begins = bench.past(fetch.giving) & fetch.action.multiply
    product = countdown("product", begins, product_hop(plan) - 2)
    total = countdown("sum", fetch.giving, sum_hop(plan) - 1)
    imported = countdown("import", issued(Op.IMPORT), import_cycles)
    stepping = in_step(bench, fetch)

    idle = ~fetch.pending, ~begins, product == 0, total <= 1, imported == 0
    bench.claim("waits_for_an_idle_unit", *idle, when=issued(Op.IMPORT, Op.EXPORT, Op.END))
    bench.claim("run_waits_for_the_last", ~fetch.fetching, when=fetch.run)
    bench.claim("kernel_waits_for_an_import", imported == 0, when=fetch.giving)
    bench.claim("a_pending_word_is_in_flight", fetch.in_flight, when=bench.past(fetch.pending))
    bench.claim(
        "loses_step_only_when_idle", product == 0, total == 0, when=fetch.giving & ~stepping
    )
    quiet = ~(fetch.run | fetch.pending | fetch.action.multiply | issued(Op.IMPORT))
    calm = bench.cycles_of(quiet & (imported == 0), "calm", product_hop(plan) + 2)
    bench.claim("every_stall_ends", ~unit.active, ~unit.occupied, when=calm > product_hop(plan))

    export = Export(bench, issued(Op.EXPORT), unit.exporting, words)
    bench.assume("Nothing issues during an export.", export.done, when=sequencer.issue)
    bench.claim("exports_whole_numbers", export.is_legal)

    counted = probes.multiplying, probes.left == product + 1, stepping
    bench.lemma("counts_the_product", *counted, when=product != 0)
    runs_out = probes.left != 0, probes.left + calm < product_hop(plan)
    bench.lemma("the_product_runs_out", *runs_out, when=probes.multiplying)
    bench.lemma("counts_the_import", probes.importing == (imported > _EARLY))
    bench.goal("an_export_follows_a_sum", issued(Op.EXPORT), bench.past(total != 0))
    return bench
