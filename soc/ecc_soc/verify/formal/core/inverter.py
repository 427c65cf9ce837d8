"""The proofs of the inverter: its step at a small width, and its count of steps at the true one."""

from typing import Any, NamedTuple

from amaranth import Cat, Mux, Signal, Value

from fpmm import Inverter
from fpmm.inverter.model import SHORTEST_PASS, STEPS_PER_BIT, count_steps
from fpmm.inverter.schedule import Schedule

from ..harness.bench import Bench, all_of, at_most_one, implies
from ..harness.design import Design
from ..harness.parts import Parts

_LAST_READ = 3  # the cycles from a word's turn to the reading of p's; f, g, d and e come earlier


class _State(NamedTuple):
    zeta: Any  # −δ − ½
    f: Any
    g: Any
    d: Any
    e: Any
    p: Any

    def in_range(self) -> Value:
        """Whether the invariant of the divstep algorithm holds."""
        _, f, g, d, e, p = self
        fits = (p >= 0) & (p < 1 << len(p) - 2)
        return all_of(fits, p[0], f[0], abs(f) <= p, abs(g) <= p, abs(d) < p, abs(e) < p)

    def stepped(self) -> "_State":
        """Bernstein and Yang's divstep, with (e ± d)/2 taken modulo p, in unbounded integers."""
        zeta, f, g, d, e, p = self
        swap = g[0] & (zeta < 0)
        total = Mux(swap, e - d, Mux(g[0], e + d, e))
        total = Mux(total[0], Mux((d < 0) ^ swap, total + p, total - p), total)
        half = Mux(swap, g - f, Mux(g[0], g + f, g)) >> 1
        zeta = (Mux(swap, -zeta - 1, zeta) - 1)[: len(zeta)].as_signed()
        return _State(zeta, Mux(swap, g, f), half, Mux(swap, e, d), total >> 1, p)


def step(word_bits: int, words: int) -> Bench:
    """Returns the bench which shows that each pass of a small inverter computes one divstep."""
    bits = word_bits * words - 2
    parts = Parts(unit := Inverter(word_bits=word_bits, max_words=words, max_bits=bits))
    probes, schedule, period = unit.probes, unit.schedule, max(words, SHORTEST_PASS)
    reach = unit.erase_cycles + 3 * period + 2 * _LAST_READ
    bench = Bench(parts, depth=2 * period + _LAST_READ + 2, reach=reach)
    m = bench.m
    m.d.comb += [unit.words.eq(words), unit.bits.eq(bits)]
    _passes(bench, schedule, unit.erase_cycles)

    index = bench.past(schedule.index, _LAST_READ, reset=False)
    begins = bench.past(schedule.probes.begin, 1)
    zeta, numbers = Signal.like(probes.zeta), []
    with m.If(begins):
        m.d.sync += zeta.eq(probes.zeta)
    reads = [bench.past(word, 2, reset=False) for word in (probes.fg.u, probes.fg.v)]
    reads += [bench.past(word, 1, reset=False) for word in (probes.de.u, probes.de.v)]
    for word in (*reads, probes.modulus):
        numbers.append(number := Signal(word_bits * words, reset_less=True))
        with m.If(index < words):
            m.d.sync += number.word_select(index, word_bits).eq(word)

    def settled(value: Value | int) -> Value:
        """Returns `value` from the end of a pass, delayed until the pass's words are all read."""
        return bench.past(schedule.probes.end & value, _LAST_READ + 1)

    now = _State(bench.past(zeta, 2).as_signed(), *(number.as_signed() for number in numbers))
    before = _State(*(Signal(each.shape(), reset_less=True) for each in now))
    stepping = settled(schedule.probes.stepping)
    with m.If(settled(1)):
        m.d.sync += Cat(before).eq(Cat(now))
    follows = bench.past(stepping, period) & before.in_range()
    for name, ours, theirs in zip(_State._fields, now, before.stepped(), strict=True):
        bench.claim(f"next_{name}", ours == theirs, when=follows)
    bench.claim("stays_in_range", now.in_range(), when=follows)

    # The pass before chose this one's factors, from what it wrote.
    plus, minus = (bench.past(bit, _LAST_READ) for bit in (probes.sign.plus, probes.sign.minus))
    signs = (minus == now.g[0] & (now.zeta < 0), plus == now.g[0] & (now.zeta >= 0))
    bench.lemma("sign_is_the_choice", *signs, when=stepping)
    bench.lemma(
        "sign_of_d_is_kept",
        bench.past(probes.d_negative, period + 1) == (now.d < 0),
        when=stepping,
    )
    bench.goal("a_step_swaps", follows, before.g[0], before.zeta < 0)
    return bench


def count(design: Design) -> Bench:
    """Returns the bench for the inverter's count of divsteps: the least above 9437·bits/4096."""
    assert design.core.execution.inversion is not None
    unit = design.core.execution.inversion.inverter
    assert isinstance(unit, Inverter)
    schedule = unit.schedule
    bench = design.bench(schedule, [], depth=4, reach=unit.erase_cycles + 5 * SHORTEST_PASS)
    stepping, ends = schedule.probes.stepping, schedule.probes.end
    sizes = Cat(schedule.words, schedule.bits)
    working = schedule.busy & ~schedule.erasing
    steady = sizes == bench.past(sizes, reset=False)
    bench.assume("The sizes hold during an inversion.", steady, when=working)
    fit = (schedule.words >= 1, schedule.words <= unit.max_words, schedule.bits <= unit.max_bits)
    bench.assume("The sizes are within the inverter's range.", *fit)
    _passes(bench, schedule, unit.erase_cycles)

    per_bit, per_step = STEPS_PER_BIT
    steps = Signal(range(count_steps(unit.max_bits) + 2))  # this pass is the divstep of that number
    bench.m.d.sync += steps.eq(Mux(schedule.erasing, 0, steps + ends))
    enough = steps * per_step > schedule.bits * per_bit
    bench.claim("closes_at_the_bound", schedule.closing == enough, when=stepping & ends)
    bench.claim(
        "never_passes_the_bound", (steps - 1) * per_step <= schedule.bits * per_bit, when=stepping
    )
    bench.claim(
        "gives_after_the_last",
        schedule.giving == bench.past(schedule.closing),
        when=bench.past(ends),
    )
    credit, counted = schedule.probes.credit, schedule.probes.counted
    balance = credit == counted * per_bit - steps * per_step
    limits = (
        credit >= -per_step,
        credit < per_bit - per_step,
        counted <= schedule.bits,
        steps != 0,
    )
    bench.lemma("credit_is_the_balance", balance, *limits, when=stepping)
    fresh = ~stepping & ~schedule.giving & ~schedule.erasing
    bench.lemma("count_starts_at_zero", credit == 0, counted == 0, steps == 0, when=fresh)
    bench.goal("the_result_is_given", schedule.giving)
    return bench


def _passes(bench: Bench, schedule: Schedule, erase_cycles: int) -> None:
    """Claims that a pass takes a cycle a word, at least five, and erasure `erase_cycles`."""
    probes = schedule.probes
    idle, stepping = probes.idle, probes.stepping
    period = Mux(schedule.words < SHORTEST_PASS, SHORTEST_PASS, schedule.words)
    working = ~idle & ~schedule.erasing
    bench.claim("pass_ends", probes.end == working & (schedule.index == period - 1))
    bench.claim("pass_is_short", schedule.index < period, when=working)
    erased_for = probes.erased_for
    ending = probes.erased == schedule.erasing & (erased_for == erase_cycles - 1)
    bench.claim("erasure_ends", ending, implies(schedule.erasing, erased_for < erase_cycles))
    bench.lemma("one_phase", at_most_one(idle, stepping, schedule.giving, schedule.erasing))
    bench.lemma("idle_is_at_the_start", schedule.index == 0, ~probes.begin, when=idle)
    starts = working & (schedule.index == 0)
    bench.lemma("pass_begins", probes.begin == starts, when=~schedule.erasing)
    bench.lemma("loading_has_begun", stepping | schedule.giving, when=starts)
