"""The proof that a queue answers each job once, and that a command takes its turn among them."""

from itertools import combinations
from typing import Any

from amaranth import Cat, Mux, Value

from .... import registers
from ....gateware.port import LATENCY
from ....gateware.queue.cores import QueuedCores
from ..harness.bench import Bench, all_of, at_most_one
from ..harness.design import Design
from ..registers.window import keeps_time


def dispatcher(design: Design) -> Bench:
    """Returns a bench for the entries and the dispatcher, with any requests, plans and cores."""
    queue = design.queue
    bench = design.queue_bench(queue.entries, queue.dispatcher, depth=6, reach=48)
    bench.assume("The mover ends each order, and a core each command. Until then a job may wait")
    keeps_time(bench, design)
    _order(bench, design)
    _places(bench, queue)
    _turns(bench, queue)
    return bench


def _after(pointer: Value, origin: Value) -> Value:
    """Returns how far one of the entries' pointers is ahead of another."""
    return (pointer - origin)[: len(pointer)]


def _order(bench: Bench, design: Design) -> None:
    entries, port = design.queue.entries, design.top.port
    ready, taken, used = (
        _after(p, entries.head) for p in (entries.ready, entries.next, entries.tail)
    )
    bench.claim("no_entry_is_used_twice", used <= entries.count)
    bench.claim("entries_pass_in_order", ready <= taken, taken <= used)
    access, accepted = port.request.payload, port.request.valid & port.request.ready
    submits = (
        accepted & access.write & (access.address == registers.JOB.address // registers.WORD_BYTES)
    )
    refused = port.response.payload.refused
    bench.claim(
        "full_queue_refuses", refused, when=bench.past(submits & (used == entries.count), LATENCY)
    )
    entered = bench.past(entries.submit, LATENCY - 1)
    bench.claim("job_is_entered_or_refused", entered != refused, when=bench.past(submits, LATENCY))
    bench.goal("a_result_is_acknowledged", entries.acknowledge)


def _places(bench: Bench, queue: QueuedCores) -> None:
    """A job that was taken is on one core, or is being refused, or has finished."""
    entries, order, entry = queue.entries, queue.mover.order, queue.dispatcher.entry
    probes, is_job = queue.dispatcher.probes, ~queue.planner.is_command
    states, running, count = probes.states, probes.running, entries.count
    is_fetching = is_job & Cat(states[name] for name in ("RECALL", "AWAIT", "FETCH")).any()
    holders = [
        *zip(running, probes.entry_of, strict=True),
        (is_fetching & ~order.cores.any(), entry),
    ]
    places = [Mux(holds, 1 << held, 0) for holds, held in holders] + [entries.finished]
    width = _after(entries.next, entries.ready)
    due = Cat((index - entries.ready)[: len(entry)] < width for index in range(count))
    anywhere: Any = 0
    for place in places:
        anywhere |= place
    bench.claim("no_job_is_lost", anywhere == due)
    bench.claim("no_job_is_in_two_places", *((a & b) == 0 for a, b in combinations(places, 2)))
    bench.claim(
        "no_job_is_answered_twice",
        (due & ~entries.finished).bit_select(entry, 1),
        when=entries.finish,
    )
    bench.claim(
        "only_a_finished_job_is_shown",
        entries.finished.bit_select(entries.ready[:-1], 1),
        when=entries.publish,
    )
    is_sending = is_job & states["SEND"]
    bench.claim(
        "job_goes_to_one_free_core",
        at_most_one(*order.cores),
        (order.cores & running) == 0,
        when=is_sending,
    )
    is_running = all_of(at_most_one(*order.cores), (order.cores & ~running) == 0)
    bench.lemma("found_core_is_running", is_job, is_running, order.cores, when=states["FIND"])
    its_own = (~order.cores[n] | (held == entry) for n, held in enumerate(probes.entry_of))
    bench.claim("result_goes_to_its_own_job", is_running, *its_own, when=is_fetching)
    is_next = (entry == entries.next[:-1]) & (entries.next != entries.tail)
    is_ahead = ~probes.is_pending | (entries.next != probes.fence)
    bench.claim(
        "job_waits_for_a_command", is_next, is_ahead, when=is_sending | is_job & states["PLAN"]
    )
    bench.goal("a_job_runs_on_a_core", entries.finish, order.cores)


def _turns(bench: Bench, queue: QueuedCores) -> None:
    unit, entries = queue.dispatcher, queue.entries
    probes, states = unit.probes, unit.probes.states
    working = Cat(states[name] for name in ("PLAN", "SEND", "RECALL", "AWAIT", "FETCH")).any()
    is_its_turn = probes.is_pending, probes.running == 0, entries.next == probes.fence
    bench.claim("command_waits_for_the_jobs", *is_its_turn, when=queue.planner.is_command & working)
    is_within = _after(probes.fence, entries.next) <= _after(entries.tail, entries.next)
    bench.lemma("command_has_a_place", is_within, unit.busy, ~unit.done, when=probes.is_pending)
    bench.lemma("state_is_known", Cat(states.values()).any())
    waking = Cat(states[name] for name in ("RESET", "ERASE", "WAKE")).any()
    bench.lemma(
        "nothing_runs_in_the_erasure", unit.busy, ~unit.done, ~probes.is_pending, when=waking
    )
    bench.goal("a_command_follows_a_job", queue.planner.is_command, working, entries.next)
