"""Every proof about a core fails once a fault is planted in what it is about."""

import re
from dataclasses import replace

import pytest

from ecc_core import Configuration, Slot
from ecc_core.config.presets import PRESETS
from ecc_core.gateware import execution, interlock, scoreboard, sequencer, transfer, word_transfer
from ecc_core.gateware.field_unit.fetch import KernelFetch
from ecc_core.gateware.field_unit.unit import FieldUnit
from ecc_core.isa.encoding import Op, encode
from ecc_core.key_manager.gateware import memories, runner
from ecc_core.key_manager.gateware import sequencer as key_manager_sequencer
from ecc_soc import Peripheral, SimulatedBus, registers
from ecc_soc.gateware.block import RegisterBlock
from ecc_soc.gateware.bus.apb import ApbAdapter
from ecc_soc.gateware.bus.axi import AxiLiteAdapter
from ecc_soc.gateware.bus.crossing import Crossing
from ecc_soc.gateware.bus.wishbone import WishboneAdapter
from ecc_soc.gateware.erasing_queue import ErasingQueue
from ecc_soc.gateware.queue.dispatcher import Dispatcher
from ecc_soc.gateware.queue.host import HostQueue
from ecc_soc.gateware.queue.results import Results
from ecc_soc.gateware.window import OperandWindow
from ecc_soc.verify.formal.catalog import proofs
from fpmm.inverter import schedule, unit
from fpmm.radix2 import schedule as radix2
from fpmm.sim.interpreted import InterpretedSimulation
from tests.support.faults import plant
from tests.support.one_curve import FULL_LIMBS, quick_for
from tests.support.queue import TRIO

TINY = Configuration(max_bits=64, multipliers=1, window_bits=2, fast_ecdsa=False)
INVERTING = replace(TINY, inverter="divsteps")
VAULT = PRESETS["vault"]
ONE_CURVE = quick_for(FULL_LIMBS)

# The property, its core, a method, some of its text and what replaces it, and the claim that this
# breaks. With a number of cycles, a run from power-on must break it. Else the induction must fail.
FAULTS = {
    "a read just after an abort": (
        *("window", TINY, RegisterBlock._serve, "control.fault | waking", "control.fault"),
        *("read_gives_the_word_asked_for|write_lands_where_asked", 16),
    ),
    "a readable key": (
        *(
            "window",
            TINY,
            OperandWindow.elaborate,
            "outline.secret_slots",
            "outline.result_slots",
        ),
        *("secret_slot_reads_as_zero|those_accesses_are_refused", 16),
    ),
    "the RAM shows on the bus": (
        *(
            "window",
            TINY,
            OperandWindow.elaborate,
            "Mux(reads[3], ram",
            "Mux(self.locked | reads[3], ram",
        ),
        *(".*reads_as_zero.*", 8),
    ),
    **{
        f"{name} has no write guard": (
            *("settings", replace(TINY, max_bits=256, drbg=True), RegisterBlock._serve),
            *("entry.locked_while_busy", f"entry.locked_while_busy and entry.name != '{name}'"),
            *(f"{name.lower()}_holds_while_busy|no_{name.lower()}_starts_while_busy", 10),
        )
        for name in ("SIZE", "COMMAND", "KEY_OPTIONS")
    },
    "a withdrawn access's answer goes to the next": (
        *("wishbone", TINY, WishboneAdapter.elaborate, "requested & awaiting &", "requested &"),
        *("answered_by_its_own_response", 12),
    ),
    "a transfer is requested twice": (
        *("apb", TINY, ApbAdapter.elaborate, "offering & ~accepted", "offering"),
        *("one_request_for_each_access", 8),
    ),
    "a write overtakes its response": (
        *("axi4-lite", TINY, AxiLiteAdapter.elaborate, "has_data & ~wrote", "has_data"),
        *("b_is_not_overwritten", 12),
    ),
    "a request crosses twice": (
        *("crossing", TINY, Crossing.elaborate, "seen.eq(~seen)", "seen.eq(seen)"),
        *("port_request_is_not_repeated_or_changed", 24),
    ),
    "a request is lost in a reset": (
        *("crossing", TINY, Crossing.elaborate, "~busy & ~self.down", "~busy"),
        *("port_is_ready_when_empty", 4),
    ),
    "an END outruns an abort": (
        *("erasure", TINY, sequencer.Sequencer.elaborate, "(Op.END) & ~cancels", "(Op.END)"),
        *("abort_is_not_outrun", 0),
    ),
    "an abort goes elsewhere": (
        *("erasure", TINY, sequencer.Sequencer.elaborate, "g, ABORT_ENTRY,", "g, REFUSE_ENTRY,"),
        *("issues_the_erasure_in_order", 20),
    ),
    "a stall for good": (
        *(
            "progress",
            TINY,
            interlock.Interlock.elaborate,
            "preparing.eq(0)",
            "preparing.eq(preparing)",
        ),
        *("issues_in_time", 0),
    ),
    "CLEAR misses a word": (
        *("progress", TINY, transfer.Transfer.elaborate, "index.eq(0)", "index.eq(1)"),
        *("clear_zeroes_every_word", 14),
    ),
    "the second operand is not watched": (
        *("scoreboard", TINY, scoreboard.Scoreboard.elaborate, "tag == self.b", "tag == self.a"),
        *("b_waits_for_multiplier1", 18),
    ),
    "a sum is read too soon": (
        *("scoreboard", TINY, interlock.Interlock.elaborate, "Const(ADDER_CYCLES)", "Const(5)"),
        *("._waits_for_the_adder", 20),
    ),
    "a multiplier is overfilled": (
        *("scoreboard", TINY, execution.Execution.elaborate, "full.any()", "0"),
        *("multiplier1_has_room", 20),
    ),
    "an inverse is taken too soon": (
        *(
            "scoreboard",
            INVERTING,
            interlock.Interlock.elaborate,
            "preparing | other_unit",
            "preparing",
        ),
        *("sum_waits_for_the_inverter", 18),
    ),
    "a private run writes to the bus's window": (
        *("key-store", VAULT, memories.Memories._connect_window, "Elif(~self.private)", "Else()"),
        *("private_words_stay_inside", 18),
    ),
    "the key manager's END outruns an abort": (
        *(
            "keeper",
            VAULT,
            key_manager_sequencer.Sequencer.elaborate,
            "m.If(self.aborting)",
            "m.If(0)",
        ),
        *("abort_is_not_outrun", 0),
    ),
    "the key manager drops an abort": (
        *("keeper", VAULT, runner.Runner.elaborate, "self.aborting & ~passes", "0"),
        *("abort_is_kept_for_the_core", 4),
    ),
    "the inverter corrects the wrong way": (
        *("inverter-short-step", INVERTING, unit.Inverter._correct, " ^ sign.minus,", ","),
        *("next_e|stays_in_range", 0),
    ),
    "the inverter's delta is off by one": (
        *("inverter-long-step", INVERTING, unit.Inverter._decide, "~zeta, zeta", "-zeta, zeta"),
        *("next_zeta", 0),
    ),
    "the inverter stops early": (
        *(
            "inverter-count",
            INVERTING,
            schedule.Schedule._count_steps,
            "stepping & spent",
            "stepping",
        ),
        *("closes_at_the_bound", 48),
    ),
    "the kernels' queue is overfilled": (
        *("kernels", ONE_CURVE, KernelFetch.elaborate, "_IN_FLIGHT - 1]", "_IN_FLIGHT + 1]"),
        *("queue_never_overflows", 28),
    ),
    "a kernel word's wait is short": (
        *("kernels", ONE_CURVE, KernelFetch.elaborate, "(left == 1)", "(left <= 2)"),
        *("a_queued_word_is_on_time|a_late_word_is_late_by_even_cycles", 16),
    ),
    "a late kernel starts in any cycle": (
        *("kernels", ONE_CURVE, KernelFetch.elaborate, "no_wait, ~self.in_flight)", "no_wait, 1)"),
        *("a_late_word_is_late_by_even_cycles", 20),
    ),
    "an export outruns a product": (
        *("field-unit", ONE_CURVE, FieldUnit._report, "summing | multiplying", "summing"),
        *("waits_for_an_idle_unit", 36),
    ),
    "a kernel starts over another": (
        *("field-unit", ONE_CURVE, FieldUnit._report, "fetch.fetching | importing", "importing"),
        *("run_waits_for_the_last", 24),
    ),
    "a command ends before its kernel": (
        *("field-unit", ONE_CURVE, interlock.Interlock.elaborate, "EXPORT, Op.END)", "EXPORT)"),
        *("waits_for_an_idle_unit", 24),
    ),
    "the radix-2 unit skips a step": (
        *("radix2-count", ONE_CURVE, radix2.Schedule._count, "_max_bits) - 1", "_max_bits) - 3"),
        *("takes_every_step", 0),
    ),
    "CLEAR misses a slot's last word": (
        *("progress", PRESETS["P-256"], word_transfer.WordTransfer.elaborate),
        *("_words - 1,", "_words - 2,", "clear_zeroes_every_word", 24),
    ),
    "an export is not awaited": (
        *("scoreboard", ONE_CURVE, word_transfer.WordTransfer.elaborate, "busy | exports", "busy"),
        *("transfer_is_not_cut_short", 20),
    ),
    "a full queue takes a job": (
        *("dispatcher", TRIO, HostQueue.elaborate, "entries.room.any() & ~self", "~self"),
        *("no_entry_is_used_twice|full_queue_refuses", 0),
    ),
    "a job goes to a busy core": (
        *("dispatcher", TRIO, Dispatcher.elaborate, "planner.cores & ~running", "planner.cores"),
        *("job_goes_to_one_free_core", 40),
    ),
    "a job is answered again": (
        *("dispatcher", TRIO, Dispatcher.elaborate, "running & ~order.cores", "running"),
        *("no_job_is_in_two_places", 40),
    ),
    "a command overtakes a job": (
        *("dispatcher", TRIO, Dispatcher.elaborate, "~running.any(), entries", "1, entries"),
        *("command_waits_for_the_jobs", 40),
    ),
    "a job's word stays": (
        *("queue", TRIO, ErasingQueue.elaborate, "pop | (erasing & self.push)", "pop"),
        *("taken_word_is_erased", 14),
    ),
    "a result's word stays": (
        *("queue", TRIO, Results.elaborate, "self.erasing & ~self.store &", "self.erasing &"),
        *("erasure_skips_no_word", 6),
    ),
    "an unfinished result is read": (
        *("queue", TRIO, HostQueue.elaborate, "index < results", "index <= results"),
        *("only_finished_results_are_read", 8),
    ),
}
IN_CI = (
    "a read just after an abort",
    "KEY_OPTIONS has no write guard",
    "a kernel starts over another",
    "a result's word stays",
)


@pytest.mark.parametrize(
    "fault", [pytest.param(f, marks=() if f in IN_CI else pytest.mark.sweep) for f in FAULTS]
)
def test_a_fault_in_the_gateware(fault, monkeypatch, tmp_path):
    name, core, method, old, new, claim, cycles = FAULTS[fault]
    plant(monkeypatch, method, old, new)
    verdict = proofs(core)[name].make().check("bmc" if cycles else "prove", tmp_path, cycles)
    assert verdict.status in (["FAIL"] if cycles else ["FAIL", "UNKNOWN"])
    assert any(re.fullmatch(claim, culprit) for culprit in verdict.culprits), verdict


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_still_fits_the_gateware(fault, monkeypatch):
    """Most are planted only in the sweep, which would be late to say that their code has moved."""
    _, _, method, old, new, *_ = FAULTS[fault]
    plant(monkeypatch, method, old, new)  # which asserts that `old` is there just once


@pytest.mark.parametrize("guarded", [True, False])
def test_a_simulation_shows_the_write_guard_too(guarded, monkeypatch):
    """The core is busy with its erasure after power-up."""
    _, core, method, old, new, *_ = FAULTS["KEY_OPTIONS has no write guard"]
    if not guarded:
        plant(monkeypatch, method, old, new)
    bus = SimulatedBus(InterpretedSimulation(Peripheral(core)))
    bus.write(registers.KEY_OPTIONS.address, 1)
    assert registers.BUSY.of(bus.read(registers.STATUS.address))
    assert registers.REFUSED.of(bus.read(registers.EVENTS.address)) == guarded
    assert bus.read(registers.KEY_OPTIONS.address) == (not guarded)


def test_every_property_has_a_planted_fault():
    assert {name for name, *_ in FAULTS.values()} == {
        name for core in (VAULT, ONE_CURVE, TRIO) for name in proofs(core)
    }


@pytest.mark.sweep
@pytest.mark.parametrize("claim", ["erases_all_that_a_command_does", "every_route_ends"])
def test_a_fault_in_the_erasure(claim, monkeypatch, tmp_path):
    """The ROM skips the clearing of the key, or stays there for ever."""
    words = list(TINY.microcode.words)
    place = words.index(
        encode(Op.CLEAR, immediate=Slot.KEY), TINY.microcode.labels.index("erasure")
    )
    words[place] = encode(Op.JUMP, immediate=place + (claim != "every_route_ends"))
    monkeypatch.setattr(Configuration, "microcode", replace(TINY.microcode, words=tuple(words)))
    verdict = proofs(TINY)["erasure"].make().check("prove", tmp_path)
    assert (verdict.status, claim in verdict.culprits) == ("FAIL", True)
