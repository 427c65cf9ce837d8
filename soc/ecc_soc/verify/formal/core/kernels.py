"""The proof that the field unit gives a kernel's words in order, each at its exact cycle."""

from amaranth import Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.memory import Memory

from ecc_core.gateware.field_unit.fetch import KernelFetch
from ecc_core.isa.kernels import KERNEL_WORD, MAX_WAIT, QUEUE_WORDS
from ecc_core.isa.pipeline import ROM_CYCLES
from fpmm.cells.ram import Ram

from ..harness.bench import Bench, implies
from ..harness.design import Design

_TO_THE_QUEUE = ROM_CYCLES + 1  # from a word's address until it is pushed


def kernels(design: Design) -> Bench:
    """Returns the bench for the kernels' sequencer, with any words in its ROM."""
    assert design.core.field_unit is not None
    fetch = design.core.field_unit.fetch
    away = design.parts.within(fetch, Ram, Memory)
    bench = design.bench(fetch, away, depth=_TO_THE_QUEUE + 8, reach=QUEUE_WORDS + 8)
    shown = "A kernel starts only once the last is fetched, and a pending word counts as in flight."
    bench.assume(shown, ~(fetch.run & fetch.fetching))
    bench.assume(shown, fetch.in_flight, when=bench.past(fetch.pending))
    used = queue_lemmas(bench, fetch)
    _fetches(bench, fetch, used)
    _waits(bench, fetch, used)
    return bench


def queue_lemmas(bench: Bench, fetch: KernelFetch) -> Value:
    """Claims that the queue never overflows, and returns the number of words in it."""
    probes, used = fetch.probes, Signal(range(QUEUE_WORDS + 2))
    bench.m.d.sync += used.eq(used + probes.push - fetch.giving)
    bench.claim("queue_never_overflows", used + probes.push <= QUEUE_WORDS)
    bench.lemma("level_counts_the_words", probes.level == (1 << used) - 1)
    bench.lemma("words_arrive_while_fetching", probes.arriving == 0, when=~fetch.fetching)
    return used


def in_step(bench: Bench, fetch: KernelFetch) -> Value:
    """Returns whether something has been in flight ever since the last word was given."""
    held = Signal()
    bench.m.d.sync += held.eq(fetch.giving | held & fetch.in_flight)
    return held


def _fetches(bench: Bench, fetch: KernelFetch, used: Value) -> None:
    m, probes, rom = bench.m, fetch.probes, fetch.rom
    push, pushed = probes.push, probes.pushed
    address = bench.past(rom.read_address, _TO_THE_QUEUE, reset=False)
    bits = bench.past(rom.read_data, _TO_THE_QUEUE - Ram.latency, reset=False)
    word, wanted, unfinished = data.View(KERNEL_WORD, bits), Signal.like(probes.address), Signal()
    with m.If(push):
        m.d.sync += [wanted.eq(wanted + 1), unfinished.eq(~word.last)]
    with m.If(fetch.run):
        m.d.sync += wanted.eq(fetch.address)
    same = (pushed[name] == word[name] for name in ("wait", "write", "multiply"))
    marked = pushed.no_wait == (word.wait == 0)
    bench.claim("queues_each_word_in_order", address == wanted, *same, marked, when=push)
    bench.claim("stops_at_the_last_word", fetch.fetching == ~word.last, when=push)
    bench.claim("gives_the_oldest_word", (probes.newest - probes.oldest - used) % QUEUE_WORDS == 0)
    bench.claim("queue_never_runs_dry_in_a_kernel", used != 0, when=unfinished)
    starving = bench.cycles_of(fetch.fetching & (used == 0), "starving", _TO_THE_QUEUE + 4)
    bench.claim("a_word_arrives_in_time", starving <= _TO_THE_QUEUE + 3)
    ahead = wanted + sum(probes.arriving, push)
    bench.lemma("reads_ahead", probes.address == ahead[: len(wanted)], when=fetch.fetching)
    bench.lemma("fetches_the_rest", fetch.fetching | push, when=unfinished)
    bench.goal("fetching_pauses", unfinished, ~push, used > QUEUE_WORDS // 2)


def _waits(bench: Bench, fetch: KernelFetch, used: Value) -> None:
    m, probes, giving = bench.m, fetch.probes, fetch.giving
    head, due, left = probes.head, probes.due, probes.left
    stored = "The queue's RAM gives back what was written."
    bench.assume(stored, head.no_wait == (head.wait == 0), when=used != 0)
    owed, is_odd, unbroken = Signal(range(MAX_WAIT + 1)), Signal(), Signal()
    m.d.sync += [
        owed.eq(Mux(giving, head.wait, owed - (owed != 0))),
        is_odd.eq(~giving & (is_odd ^ (owed == 0))),  # the next word is late by an odd number
        unbroken.eq(giving | unbroken & (used != 0)),
    ]
    stepping = in_step(bench, fetch)
    bench.claim("a_queued_word_is_on_time", giving == (owed == 0), when=unbroken & (used != 0))
    bench.claim("a_late_word_is_late_by_even_cycles", owed == 0, ~is_odd, when=giving & stepping)
    waiting = bench.cycles_of((used != 0) & ~giving, "waiting", MAX_WAIT + 2)
    bench.claim("a_word_leaves_in_time", waiting <= MAX_WAIT + 1)

    counts = implies(owed != 0, left == owed, ~is_odd), implies(is_odd, left == 1)
    bench.lemma("counts_the_wait", due == (owed == 0) & ~is_odd, *counts, when=stepping)
    bench.lemma("a_queue_keeps_the_step", stepping, ~is_odd, when=unbroken)
    bench.lemma("the_wait_runs_out", waiting + (left - 1)[: len(left)] <= MAX_WAIT, when=~due)
    bench.goal("a_word_is_late", giving, stepping, ~unbroken)
