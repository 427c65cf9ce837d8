"""The proof that no instruction reads a word which an earlier one has yet to write."""

from typing import Any

from amaranth import Cat, Const, Signal, Value

from ecc_core.gateware.inversion import Inversion
from ecc_core.gateware.transfer import Transfer
from ecc_core.isa.encoding import Constant, Op
from ecc_core.isa.pipeline import ADDER_CYCLES, READ_CYCLES

from ..harness.bench import Bench, implies
from ..harness.design import Design
from .issuing import Issuing
from .products import Products
from .seeks import seek_lemmas, transfer_stages
from .word_transfers import word_transfers


def scoreboard(design: Design) -> Bench:
    """Returns the bench for the scoreboards and the interlock, at the register file's ports."""
    issuing = Issuing(design, depth=9, reach=36)
    bench, core, since = issuing.bench, issuing.core, issuing.since
    seek_lemmas(issuing)
    execution = core.execution
    registers = execution.registers
    storing: Value = Const(0)  # a store of a bit in each cycle
    if isinstance(core.transfer, Transfer):
        storing = _transfers(issuing, core.transfer)
    else:
        word_transfers(issuing, core.transfer)
    peeks = bench.past(storing) | (issuing.is_any(Op.BIT) & (since == 0))
    a, b = registers.reads
    ports = {"a": (a, issuing.streaming | peeks), "b": (b, issuing.streaming & b.enable)}

    current = execution.probes.current
    bench.lemma("streams_the_last_issued", current.op == issuing.current.op, when=issuing.streaming)
    multiplying = issuing.streaming & issuing.is_any(Op.MULTIPLY)
    bench.lemma("multiplies_for_its_bank", current.d == issuing.current.d, when=multiplying)

    for bank in issuing.banks:
        products = Products(issuing, bank)
        _writes_its_own(issuing, products)
        for name, (read, reads) in ports.items():
            oldest, *later = products.owes(read.register)
            early = Cat(oldest & (read.word >= products.word), *later).any()
            in_register = reads & (read.word < issuing.words)
            bench.claim(f"{name}_waits_for_multiplier{bank}", ~early, when=in_register)
            behind = (implies(oldest, products.word > since), Cat(later) == 0)
            following = reads | storing if name == "a" else reads
            bench.lemma(f"{name}_stays_behind_multiplier{bank}", *behind, when=following)
        if bank == 1:
            bench.goal(
                "a_product_is_read_as_it_is_written",
                issuing.streaming,
                products.owes(a.register)[0],
            )

    # A sum writes each word a fixed time after it read it, so an early reader came in between.
    write = registers.writes[0]
    written = Cat(write.register, write.word)
    for name, (read, reads) in ports.items():
        history: list[Any] = [Cat(read.register, read.word, reads)]
        while len(history) < ADDER_CYCLES - 1:
            history.append(bench.past(history[-1]))
        early = Cat(each == Cat(written, 1) for each in history).any()
        writing = write.enable | registers.write_page.enable
        bench.claim(f"{name}_waits_for_the_adder", ~early, when=writing)
    if execution.inversion:
        _waits_for_the_inverse(
            issuing, execution.inversion, takes=current.constant == Constant.INVERSE
        )
    return bench


def _transfers(issuing: Issuing, transfer: Transfer) -> Value:
    """Adds the lemmas about a transfer's kind, and returns the flag of a store."""
    bench, stages = issuing.bench, transfer_stages(issuing, transfer)
    stores = issuing.is_any(Op.STORE) & issuing.core.bit_index.transferring
    bench.lemma("stores_only_for_a_store", transfer.storing == stores)
    loads = (
        implies(completing, stage, issuing.is_any(Op.LOAD))
        for completing, stage in zip(transfer.probes.completing, stages, strict=True)
    )
    bench.lemma("loads_only_for_a_load", *loads)
    return transfer.storing


def _waits_for_the_inverse(issuing: Issuing, inversion: Inversion, takes: Value) -> None:
    bench, operands, result = issuing.bench, inversion.inverter.operands, inversion.inverter.result
    owed = Signal()
    bench.m.d.sync += owed.eq(operands.valid | (owed & ~(result.valid & result.payload.last)))
    working = "The inverter is not ready between its operands and the end of its result."
    bench.assume(working, ~operands.ready, when=owed & ~operands.valid)
    whole = (~owed, ~operands.valid)
    bench.claim("sum_waits_for_the_inverter", *whole, when=inversion.take)
    asks = issuing.current.constant == Constant.INVERSE
    bench.lemma("takes_when_asked", takes == asks, implies(asks, *whole), when=issuing.streaming)
    bench.goal("an_inverse_is_taken", inversion.take)


def _writes_its_own(issuing: Issuing, products: Products) -> None:
    bench, write, bank = issuing.bench, products.write, products.bank
    destination: Value = products.destinations[0]
    right = (write.register == destination, write.word == products.word)
    bench.claim(
        f"multiplier{bank}_writes_its_products", write.enable == products.unit.product.valid
    )
    bench.claim(f"multiplier{bank}_writes_their_registers", *right, when=write.enable)
    fed = bench.past(issuing.streaming & products.newest_is_current, READ_CYCLES)
    bench.claim(f"multiplier{bank}_gets_whole_operands", products.unit.operands.valid == fed)
