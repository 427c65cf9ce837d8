"""The proof that a queue erases what it has passed on, and shows only finished results."""

from amaranth import Cat

from .... import registers
from ....gateware.port import LATENCY
from ..harness.bench import Bench
from ..harness.design import Design
from ..registers.window import keeps_time

_ERASING_CYCLES = 3  # from taking a job's word until the RAM is told to erase it


def queue_erasure(design: Design) -> Bench:
    """Returns a bench for the two secret RAMs' logic, whatever the dispatcher and the mover do."""
    queue = design.queue
    bench = design.queue_bench(queue.jobs, queue.results, depth=8, reach=16)
    keeps_time(bench, design)
    _jobs(bench, design)
    _results(bench, design)
    return bench


def _jobs(bench: Bench, design: Design) -> None:
    words = design.queue.jobs.words
    ram, taken = words.ram, words.o.valid & words.o.ready
    place = bench.past(ram.read_address, _ERASING_CYCLES)
    erasures = (
        (ram.write_enable & (ram.write_data == 0), ram.write_address),
        (bench.past(ram.write_enable & (ram.write_data == 0)), bench.past(ram.write_address)),
    )
    is_erased = Cat(erases & (address == place) for erases, address in erasures).any()
    for _ in range(_ERASING_CYCLES):
        taken = bench.past(taken & ~design.queue.abort)  # which starts the erasure of every word
    bench.claim("taken_word_is_erased", is_erased, when=taken)
    bench.goal("a_word_is_taken", taken)


def _results(bench: Bench, design: Design) -> None:
    queue, port = design.queue, design.top.port
    results, ram = queue.results, queue.results.ram
    is_free = (results.erased != results.base) & ~results.store & ~queue.entries.finish
    passed = bench.past(results.erased, reset=False)
    moved = bench.past(~queue.abort) & (results.erased != passed)
    erases = ram.write_enable, ram.write_data == 0, ram.write_address == passed[:-1]
    bench.claim(
        "erasure_skips_no_word", *erases, results.erased == (passed + 1)[: len(passed)], when=moved
    )
    bench.claim("acknowledged_words_are_erased", moved, when=bench.past(is_free & ~queue.abort))

    access, first = port.request.payload, registers.RESULTS.address // registers.WORD_BYTES
    index = (access.address - first)[: len(access.address)]
    asks = port.request.valid & port.request.ready & (index < registers.RESULTS.words)
    is_beyond = bench.past(asks & (index >= results.readable), LATENCY)
    response = port.response.payload
    bench.claim(
        "only_finished_results_are_read", response.data == 0, response.refused, when=is_beyond
    )
    bench.goal("a_word_is_erased", moved)
    bench.goal("a_result_is_read", bench.past(asks, LATENCY), response.data)
