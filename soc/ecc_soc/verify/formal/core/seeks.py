"""Lemmas about the bit index and transfers: the sizes stay in range, and every seek ends."""

from itertools import pairwise

from amaranth import Cat, Mux, Value

from ecc_core.abi import MIN_BITS, WINDOW_WORD_BITS
from ecc_core.gateware.transfer import Transfer
from ecc_core.isa.encoding import Op

from ..harness.bench import at_most_one, implies
from .issuing import Issuing


def seek_lemmas(issuing: Issuing) -> None:
    """Adds the lemmas about the bit index, which in a seek equals the cycles since the issue."""
    bench, machine, since, words = issuing.bench, issuing.machine, issuing.since, issuing.words
    bit_index, probes = issuing.core.bit_index, issuing.core.bit_index.probes
    moving, sizing, word = probes.moving, probes.sizing, probes.far_word
    position, top, size = bit_index.position, bit_index.top_bit, issuing.core.size
    steady = size == bench.past(size, reset=False)
    bench.assume("SIZE holds while the core is busy.", steady, when=issuing.issue)
    bench.lemma("words_in_range", words >= machine.min_words, words <= bit_index.max_words)
    for name, value, least in (
        ("size", top, MIN_BITS // 2),
        ("whole", probes.whole_top_bit, MIN_BITS),
    ):
        bench.lemma(f"{name}_in_range", value >= least - 1, value < machine.max_bits)
    if (spare := probes.spare_top_bit) is not None:
        bench.lemma("spare_in_range", spare >= MIN_BITS - 1, spare < machine.narrow_bits)

    targets = (probes.to_top, probes.to_end, probes.to_stride, probes.to_words)
    seeks = [flag for flag in targets if flag is not None]
    kinds = (sizing, bit_index.transferring, *seeks)
    bench.lemma("one_seek_at_a_time", at_most_one(*kinds), moving == Cat(kinds).any())
    going = (probes.forward, bit_index.seeking, ~probes.overshot, ~probes.down, ~issuing.issue)
    bench.lemma("seeks_a_bit_a_cycle", *going, position == since, when=moving)
    bench.lemma("sizing_is_a_size", issuing.is_any(Op.SIZE), when=sizing)
    bench.lemma("seeking_is_a_seek", issuing.is_any(Op.SEEK), when=Cat(seeks).any())
    bench.lemma("transfer_is_one", issuing.is_any(Op.LOAD, Op.STORE), when=bit_index.transferring)

    width, in_digit, past_size = machine.word_bits, probes.in_digit, probes.past_size
    counted = sizing | bit_index.transferring | probes.to_top | probes.to_end
    in_words = (position == word * width + bit_index.bit, bit_index.bit < width)
    word_ends = probes.word_ends == (bit_index.bit == width - 1)
    inside = bit_index.inside == (position <= top)
    bench.lemma("counts_words", *in_words, word_ends, inside, when=counted)
    in_register = bit_index.in_register == (word < words)
    bench.lemma("leaves_the_register", in_register, when=bit_index.transferring | probes.to_end)
    bench.lemma("reaches_the_end", bit_index.in_register, when=probes.to_end)
    last = bit_index.max_words * width | WINDOW_WORD_BITS - 1
    bench.lemma("transfer_arrives", position <= last, when=bit_index.transferring)
    beyond = past_size == Mux(bit_index.inside, 0, position - top - 1)
    bench.lemma("sizing_arrives", beyond, past_size < machine.headroom_bits, when=sizing)
    digit_ends = probes.digit_ends == (in_digit == machine.window_bits - 1)
    in_digits = (in_digit < machine.window_bits, digit_ends, position <= top + in_digit)
    bench.lemma("reaches_the_top", *in_digits, when=probes.to_top)
    if (stride := probes.stride) is not None:
        marked = "A program seeks to the stride only after it has marked one."
        bench.assume(marked, stride != 0, when=probes.to_stride)
        bench.lemma("reaches_the_stride", position <= stride, when=probes.to_stride)
    if probes.to_words is not None:
        quotient = words >> machine.window_bits - 1
        bench.lemma("reaches_the_words", position <= quotient, when=probes.to_words)


def transfer_stages(issuing: Issuing, transfer: Transfer) -> list[Value]:
    """Returns the stages of a transfer's pipeline, and adds the lemmas that they leave no gap."""
    bench, transferring = issuing.bench, issuing.core.bit_index.transferring
    stages = transfer.probes.moving
    filled = (stage == (issuing.since >= n) for n, stage in enumerate(stages, start=1))
    bench.lemma("transfer_fills_its_stages", *filled, when=transferring)
    drains = (implies(stage, later) for stage, later in pairwise(stages))
    bench.lemma("transfer_drains_its_stages", *drains, when=~transferring)
    own = issuing.is_any(Op.LOAD, Op.STORE)
    bench.lemma("transfer_holds_up_the_next", own, ~issuing.issue, when=Cat(stages).any())
    return stages
