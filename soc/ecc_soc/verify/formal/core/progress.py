"""The proof that the core never stalls for good, and that CLEAR zeroes a whole operand slot."""

from amaranth import Cat, Const, Signal, Value

from ecc_core.gateware.transfer import Probes, Transfer
from ecc_core.isa.encoding import POOL_SLOT, Op
from ecc_core.isa.pipeline import ADDER_CYCLES

from ..harness.bench import Bench, all_of, implies
from ..harness.design import Design
from .issuing import Issuing
from .products import Products
from .seeks import seek_lemmas, transfer_stages
from .word_transfers import word_transfers

_AFTER_A_SEEK = 16  # the cycles in which a transfer drains, and the next instruction issues
_AFTER_THE_UNITS = 5


def progress(design: Design) -> Bench:
    """Returns the bench which shows that a busy core issues soon after its units have finished."""
    issuing = Issuing(design, depth=10, reach=24)
    bench, core, since = issuing.bench, issuing.core, issuing.since
    execution, interlock = core.execution, core.interlock.probes
    seek_lemmas(issuing)
    multipliers = [Products(issuing, bank) for bank in issuing.banks]

    has_modulus = Signal()  # until then, a multiplier need not be ready
    with bench.m.If(issuing.issue & (issuing.instruction.op == Op.MODULUS)):
        bench.m.d.sync += has_modulus.eq(1)
    finished = [
        (each.count == 0) & (each.unit.operands.ready | ~has_modulus) for each in multipliers
    ]
    if execution.inversion:
        inverter = execution.inversion.inverter
        finished.append(inverter.operands.ready & ~inverter.result.valid)
    if unit := core.field_unit:
        finished.append(~unit.active & ~unit.occupied)
    bench.assume("The multipliers, and any inverter or field unit, finish what they are given.")
    calm = bench.cycles_of(all_of(*finished), "calm", _AFTER_THE_UNITS) >= _AFTER_THE_UNITS
    waited = bench.cycles_of(core.busy & ~issuing.issue, "waited", issuing.longest_seek + 1)
    bench.claim("issues_in_time", waited < issuing.longest_seek + _AFTER_A_SEEK, when=calm)

    bench.lemma("waits_since_the_issue", waited <= since)
    bench.lemma("prepares_only_a_modulus", has_modulus, when=interlock.preparing)
    for place, (name, stage) in enumerate(issuing.stages.items()):
        bench.lemma(f"{name}_is_brief", waited <= place, when=stage)
    timers = {
        "reading": interlock.reading,
        "writing": interlock.writing,
        "adding": interlock.adding,
    }
    for name, timer in timers.items():
        runs_out = timer.left + since < 1 << len(timer.left)
        bench.lemma(f"{name}_runs_out", runs_out, when=timer.running)
    if isinstance(core.transfer, Transfer):
        _transfers(issuing, core.transfer)
    else:
        word_transfers(issuing, core.transfer)
    bench.goal("an_instruction_is_stalled", calm, waited > len(issuing.stages))
    return bench


def _transfers(issuing: Issuing, transfer: Transfer) -> None:
    bench, since, stages = issuing.bench, issuing.since, transfer_stages(issuing, transfer)
    drained = (implies(stage, since <= issuing.longest_seek + n) for n, stage in enumerate(stages))
    bench.lemma("transfer_drains_in_time", *drained)
    _clears(issuing, transfer.probes, stages)
    if issuing.microcode.uses(Op.EXTEND):
        word, most = transfer.write_word, issuing.core.bit_index.max_words
        nears = (word < most, since <= word + ADDER_CYCLES, issuing.is_any(Op.EXTEND))
        bench.lemma("extension_arrives", *nears, when=transfer.probes.extending)


def _clears(issuing: Issuing, transfer: Probes, stages: list[Value]) -> None:
    bench, since = issuing.bench, issuing.since
    window, index, slot = issuing.core.window, transfer.index, transfer.slot
    words, named = 1 << len(index), issuing.current.immediate
    to_pool = (named & POOL_SLOT).any() if issuing.microcode.uses_entropy else Const(0)
    clears = issuing.is_any(Op.CLEAR) & ~to_pool & (since <= words)
    address = Cat((since - 1)[: len(index)], named[: len(slot)])
    zeroes = (window.write_enable, window.write_address == address, window.write_data == 0)
    bench.claim("clear_zeroes_every_word", *zeroes, when=clears & (since != 0))
    bench.claim("clear_is_not_cut_short", ~issuing.issue, when=clears)
    bench.lemma("clearing_is_a_clear", transfer.clearing == clears & (since < words))
    bench.lemma("nothing_is_shifted_in", transfer.shifter == 0, Cat(stages) == 0, when=clears)
    bench.goal("a_slot_is_cleared", clears, since == 1)
