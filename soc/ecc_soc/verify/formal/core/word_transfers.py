"""Claims about the transfers of a core for one curve, which move a word in each cycle."""

from amaranth import Cat, Const, Mux

from ecc_core.gateware.word_transfer import WordTransfer
from ecc_core.isa.encoding import POOL_SLOT, Op
from ecc_core.isa.pipeline import READ_CYCLES

from ..harness.bench import implies
from .export import EXPORT_LEAD, Export
from .issuing import Issuing

_DRAIN = READ_CYCLES + 1  # from a word's address until it is written


def word_transfers(issuing: Issuing, transfer: WordTransfer) -> None:
    """Claims that no transfer is cut short, that each ends, and that CLEAR zeroes a whole slot."""
    bench, since, window, probes = (
        issuing.bench,
        issuing.since,
        issuing.core.window,
        transfer.probes,
    )
    words, slot_words = issuing.core.bit_index.max_words, 1 << window.signature.word_index_bits
    issued = issuing.issue & (issuing.instruction.op == Op.EXPORT)
    export = Export(bench, issued, transfer.exporting, words)
    contract = "The field unit exports whole numbers, and zeros at other times."
    bench.assume(contract, export.is_legal, transfer.exporting | (transfer.exported == 0))

    named = issuing.current.immediate
    to_pool = (named & POOL_SLOT).any() if issuing.microcode.uses_entropy else Const(0)
    clears = issuing.is_any(Op.CLEAR) & ~to_pool
    moves, length = issuing.is_any(Op.LOAD, Op.STORE) | clears, Mux(clears, slot_words, words)
    unfinished = moves & (since < length + _DRAIN) | ~export.done
    bench.claim("transfer_is_not_cut_short", ~issuing.issue, when=unfinished)
    place = (since - _DRAIN)[: window.signature.word_index_bits]
    address = Cat(place, named)[: len(window.write_address)]
    zeroes = window.write_enable, window.write_address == address, window.write_data == 0
    clearing = clears & unfinished & (since >= _DRAIN)
    bench.claim("clear_zeroes_every_word", *zeroes, when=clearing)

    kinds = probes.clearing == clears, probes.loading == issuing.is_any(Op.LOAD)
    own = probes.index == since, probes.slot == named[: len(probes.slot)], *kinds
    bench.lemma("moves_while_it_should", probes.moving == moves & (since < length))
    bench.lemma("moves_its_own", *own, when=probes.moving)
    in_time = (
        since <= export.given + EXPORT_LEAD,
        implies(export.given == 0, since == export.waited),
    )
    bench.lemma("exports_for_an_export", issuing.is_any(Op.EXPORT), *in_time, when=~export.done)
    bench.lemma("awaits_the_first_word", export.given <= 1, when=probes.exports)
    bench.lemma("holds_up_the_next", probes.exports, when=export.given == 0)
    bench.goal("a_slot_is_cleared", clearing)
