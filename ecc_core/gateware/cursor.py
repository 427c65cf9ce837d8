"""The size, and a bit position that walks within it."""

from amaranth import Module, Mux, Shape, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from fpmm.pipeline import register

from ..abi import MIN_BITS, WINDOW_WORD_BITS
from ..isa import INSTRUCTION, TAKING, Op, Size, Step, Target
from ..machine import Machine, Microcode
from .decode import Decoder


class Cursor(wiring.Component):
    """The unit that holds the size and the cursor.

    It counts the position both flat and as (word, bit), so that nothing has to divide. It reaches
    any place by walking there from 0, a bit a cycle. SIZE finds the number of words that way,
    and LOAD and STORE move a bit at each step.

    Members
    -------
    instruction : In
        The next instruction to issue.
    issue : In
        It starts now.
    requested_size : In
        What the host has written to SIZE.
    size_fits : Out
        The next instruction, if it is a SIZE, may take that.
    wide : Out
        The size is too large for the narrow registers.
    words : Out
        The length of a register.
    position : Out
        The cursor.
    word : Out
        The word that it is in.
    bit : Out
        Its place in that word.
    inside : Out
        It is below the size.
    in_register : Out
        Its walk has not yet passed the last word.
    outside : Out
        A cycle ago, it was above or below the register.
    walking : Out
        It is on its way.
    transferring : Out
        This cycle's position is part of a LOAD or a STORE.
    """

    instruction: data.View
    issue: Signal
    requested_size: Signal
    size_fits: Signal
    wide: Signal
    words: Signal
    position: Signal
    word: Signal
    bit: Signal
    inside: Signal
    in_register: Signal
    outside: Signal
    walking: Signal
    transferring: Signal

    def __init__(self, *, machine: Machine, microcode: Microcode, max_words: int) -> None:
        self._machine = machine
        self._microcode = microcode
        self.max_words = max_words
        positions = range(max_words * machine.word_bits + 3 * WINDOW_WORD_BITS)
        super().__init__(
            {
                "instruction": In(INSTRUCTION),
                "issue": In(1),
                "requested_size": In(32),
                "words": Out(range(max_words + 1), init=max_words),
                "position": Out(positions),
                "word": Out(range(max_words)),
                "bit": Out(range(machine.word_bits)),
                **dict.fromkeys(("size_fits", "inside", "in_register"), Out(1)),
                **dict.fromkeys(("wide", "outside", "walking", "transferring"), Out(1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        machine, i, position = self._machine, self.instruction, self.position
        top_bit = Signal(range(machine.max_bits), init=machine.max_bits - 1)
        last_word = Signal.like(self.word, name="last_word", init=self.words.init - 1)
        in_digit = Signal(range(machine.window_bits))
        past_size = Signal(range(machine.headroom_bits))
        sizing, to_top, to_end = Signal(), Signal(), Signal()
        up, down = Signal(), Signal()
        word = Signal(range(2 * self.max_words + 2), name="far_word")  # it sees either overrun
        m.d.comb += self.word.eq(word)

        decoder = Decoder(m, i, self.issue)
        rewind = decoder.issued(Op.SEEK, Op.SIZE, Op.LOAD, Op.STORE)
        forward = Signal()

        def at(name: str, counter: Value, value: Value | int) -> Value:
            """counter == value, from a register. `value` is not 0."""
            before = (
                value - 1 if isinstance(value, int) else register(m, value - 1, f"{name}_before")
            )
            return register(m, ~rewind & Mux(forward, counter == before, counter == value), name)

        at_size = at("at_size", position, top_bit)
        word_ends = at("word_ends", self.bit, machine.word_bits - 1)
        digit_ends = at("digit_ends", in_digit, machine.window_bits - 1)
        window_word_ends = at(
            "window_word_ends", position[: exact_log2(WINDOW_WORD_BITS)], WINDOW_WORD_BITS - 1
        )
        has_headroom = at("has_headroom", past_size, machine.headroom_bits - 1)
        if machine.headroom_bits == 2:  # `past_size` also rests one short of that, while inside
            has_headroom &= past_size
        register_ends = word_ends & register(m, self.word == last_word, "in_last_word")
        arrived = (
            (sizing & has_headroom)
            | (to_top & digit_ends & (at_size | ~self.inside))
            | (to_end & register_ends)
        )
        if self._microcode.uses(Op.SEEK, Target.WORDS):
            to_words, quotient = Signal(), self.words[machine.window_bits - 1 :]
            next_position = Mux(rewind, 0, Mux(forward, position + 1, position))
            arrived |= to_words & register(m, next_position == quotient, "at_words")
            with m.If(rewind | arrived):
                wanted = decoder.is_any(Op.SEEK, when=i.immediate[:2] == Target.WORDS.value)
                m.d.sync += to_words.eq(rewind & wanted)
        transferred = ~self.inside & ~self.in_register & window_word_ends
        m.d.comb += forward.eq(up | (self.walking & ~arrived))
        m.d.sync += [
            self.outside.eq(word >= self.words),
            last_word.eq(self.words - 1),
            up.eq(self.issue & (i.step == Step.UP)),
            down.eq(self.issue & (i.step == Step.DOWN)),
        ]

        with m.If(forward):
            m.d.sync += [
                position.eq(position + 1),
                self.bit.eq(Mux(word_ends, 0, self.bit + 1)),
                word.eq(word + word_ends),
                in_digit.eq(Mux(digit_ends, 0, in_digit + 1)),
                self.inside.eq(self.inside & ~at_size),
                self.in_register.eq(self.in_register & ~register_ends),
                past_size.eq(past_size + ~self.inside),
            ]
        at_word_start = register(m, self.bit == 0, "at_word_start")
        just_past = register(m, position == register(m, top_bit + 1, "size"), "just_past")
        with m.If(down):
            m.d.sync += [
                position.eq(position - 1),
                self.bit.eq(Mux(at_word_start, machine.word_bits - 1, self.bit - 1)),
                word.eq(word - at_word_start),
                self.inside.eq(self.inside | just_past),
            ]
        with m.If(arrived | (self.transferring & transferred)):
            states = (self.walking, sizing, to_top, to_end, self.transferring)
            m.d.sync += [state.eq(0) for state in states]
        with m.If(sizing):
            enough = self.word >= machine.min_words
            m.d.sync += self.words.eq(Mux(enough, self.word + 1, machine.min_words))

        def seeks(target: Target) -> Value:
            return decoder.is_any(Op.SEEK, when=i.immediate[:2] == target.value)

        with m.If(rewind):
            counters = (position, word, self.bit, in_digit, past_size)
            m.d.sync += [counter.eq(0) for counter in counters]
            m.d.sync += [
                self.inside.eq(1),
                self.in_register.eq(1),
                self.walking.eq(~seeks(Target.START)),
                sizing.eq(decoder.is_any(Op.SIZE)),
                to_top.eq(seeks(Target.TOP)),
                to_end.eq(seeks(Target.END)),
                self.transferring.eq(decoder.is_any(Op.LOAD, Op.STORE)),
            ]
        self._change_size(m, decoder, top_bit)
        return m

    def _change_size(self, m: Module, decoder: Decoder, top_bit: Signal) -> None:
        """The size that was taken stays in `whole`, since the host may have asked for another."""
        machine, requested, choice = self._machine, self.requested_size, self.instruction.immediate
        whole = Signal.like(top_bit, name="whole_top_bit")
        narrow_top = machine.narrow_bits - 1

        def is_size(*sizes: Size) -> Value:
            return decoder.is_any(Op.SIZE, when=choice[: Shape.cast(Size).width].matches(*sizes))

        def fits(limit: int) -> Value:
            return register(m, (requested >= MIN_BITS) & (requested <= limit), f"fits_{limit}")

        m.d.comb += self.size_fits.eq(fits(machine.max_bits))
        changes: dict[Size, Value | int] = {}
        if self._microcode.uses(Op.SIZE, Size.HALF):
            changes |= {Size.HALF: whole >> 1, Size.WHOLE: whole}
        if machine.has_two_widths:
            changes |= {Size.NARROW: narrow_top, Size.WHOLE: whole}
            m.d.sync += self.wide.eq(top_bit > narrow_top)
            is_narrow, fits_narrow = is_size(Size.TAKE_NARROW), fits(machine.narrow_bits)
            with m.If(is_narrow):
                m.d.comb += self.size_fits.eq(fits_narrow)
            with m.If(self.issue & is_narrow):
                m.d.sync += [top.eq(narrow_top) for top in (top_bit, whole)]
        with m.If(self.issue & is_size(*TAKING) & self.size_fits):
            m.d.sync += [top.eq(requested - 1) for top in (top_bit, whole)]
        for size, top in changes.items():
            with m.If(self.issue & is_size(size)):
                m.d.sync += top_bit.eq(top)
