"""The proof of the register block's port: its timing, and what a read can and cannot give."""

from typing import Any

from amaranth import Cat, Mux, Value

from ecc_core.config.outline import outline
from fpmm.cells.ram import Ram
from fpmm.hdl.pipeline import one_of

from .... import registers
from ....gateware.discovery import unit_registers
from ....gateware.port import LATENCY
from ....registers import WORD_BYTES
from ..harness.bench import Bench
from ..harness.design import Design


def window(design: Design) -> Bench:
    """Returns a bench for the register block, with any requests, microcode and window contents."""
    bench = design.port_bench(depth=8, reach=20)
    keeps_time(bench, design)
    _guards(bench, design)
    return bench


def keeps_time(bench: Bench, design: Design) -> None:
    """Claims the port's fixed timing, on which the adapters' proofs rely as `Server.prompt`."""
    request, response = design.top.port.request, design.top.port.response
    accepted = [request.valid & request.ready]
    for _ in range(LATENCY):
        accepted.append(bench.past(accepted[-1]))
    ready = ~Cat(accepted[1 : LATENCY - 1]).any()
    bench.claim("takes_a_request_every_third_cycle", request.ready == ready)
    bench.claim("responds_once_and_on_time", response.valid == accepted[LATENCY])
    for number, server in enumerate((design.top, design.block)):
        bench.lemma(f"pace_{number}_is_in_step", server.pace.accepted[1:] == Cat(accepted[1:]))


def _guards(bench: Bench, design: Design) -> None:
    block, whole = design.block, outline(design.configuration)
    port, ram, control = design.top.port, block.window.ram, block.control
    access, data = port.request.payload, port.response.payload.data
    accepted = port.request.valid & port.request.ready
    index_bits = block.core.window_signature.word_index_bits

    def within(address: int, words: int) -> Value:
        first = address // WORD_BYTES
        return (access.address >= first) & (access.address < first + words)

    def in_slot(slot: int) -> Value:
        return within(registers.slot_address(slot), registers.slot_bytes(slot) // WORD_BYTES)

    def asked(condition: Any) -> Value:
        return bench.past(accepted & condition, LATENCY, reset=False)

    slots = range(whole.slots)
    entries = [*control.registers, *unit_registers(design.configuration)]
    readable = Cat(within(each.address, each.words) for each in entries if each.access != "W").any()
    in_window = Cat(map(in_slot, slots)).any()
    secret = Cat(map(in_slot, whole.secret_slots)).any()
    is_result = Cat(map(in_slot, whole.result_slots)).any()
    busy, responding = control.busy, port.response.valid
    bench.claim("secret_slot_reads_as_zero", data == 0, when=asked(secret))
    bench.claim("window_reads_as_zero_while_busy", data == 0, when=asked(in_window & busy))
    refused = port.response.payload.refused
    shut = asked(in_window & (busy | Mux(access.write, is_result, secret)))
    bench.claim("those_accesses_are_refused", refused, when=responding & shut)
    has_word = asked(~access.write & (readable | in_window))
    bench.claim("all_else_reads_as_zero", data == 0, when=~has_word)

    def place_in(slot: int) -> Value:
        word = access.address - registers.slot_address(slot) // WORD_BYTES
        return word.as_unsigned()[:index_bits] | slot << index_bits

    place = bench.past(one_of((in_slot(slot), place_in(slot)) for slot in slots), reset=False)
    from_there = bench.past(ram.read_address == place, Ram.latency + 1, reset=False)
    its_word = data == bench.past(ram.read_data, reset=False)
    shows = asked(in_window) & (data != 0)
    bench.claim("read_gives_the_word_asked_for", from_there, its_word, when=shows)
    written = bench.past(Cat(access.data, access.lanes), reset=False)
    lands = (ram.write_address == place) & (Cat(ram.write_data, ram.write_enable) == written)
    landed = bench.past(lands, LATENCY - 1, reset=False)
    carried_out = responding & ~refused & asked(in_window & access.write)
    bench.claim("write_lands_where_asked", landed, when=carried_out)

    bench.goal("a_slot_is_read", shows, responding)
    bench.goal("a_slot_is_written", carried_out)
    bench.goal("a_slot_is_asked_for_while_busy", responding, asked(in_window & busy))
    if whole.secret_slots:
        bench.goal("a_secret_is_asked_for", responding, asked(secret & ~busy & ~access.write))
