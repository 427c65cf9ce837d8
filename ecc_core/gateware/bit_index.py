"""The operand size, and the bit index that moves through a number of that size."""

from dataclasses import dataclass
from functools import cache

from amaranth import Cat, Module, Mux, Shape, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from fpmm.hdl.pipeline import Taps, register

from ..abi import MIN_BITS, WINDOW_WORD_BITS
from ..isa.encoding import INSTRUCTION, TAKING, TARGET_BITS, Op, Size, Step, Target
from ..isa.machine import Machine, Microcode
from .decode import Decoder


@dataclass(frozen=True)
class Probes:
    """The signals inside `BitIndex` that the proofs read."""

    moving: Signal
    forward: Signal
    overshot: Signal
    down: Signal
    sizing: Signal
    to_top: Signal
    to_end: Signal
    to_words: Signal | None
    to_stride: Signal | None
    stride: Signal | None
    far_word: Signal
    in_digit: Signal
    past_size: Signal
    word_ends: Value
    digit_ends: Value
    whole_top_bit: Signal
    spare_top_bit: Signal | None


class BitIndex(wiring.Component):
    """Holds the operand size and the bit index, which chooses the bit that BIT and transfers use.

    The bit index is counted both flat and as (word, bit), so that nothing has to divide. A seek
    reaches any position by counting up from 0, a bit a cycle, but for LARGEST.
    SIZE finds the number of words by a
    seek, and LOAD and STORE move a bit at each step of one. A seek goes one bit too far and steps
    back, so that the counters' enable can come from a register.

    Members
    -------
    instruction : In
        The next instruction to issue.
    issue : In
        `instruction` starts in this cycle.
    requested_size : In
        What the host has written to SIZE.
    size_fits : Out
        `requested_size` is in the range that the next instruction, if it is a SIZE, accepts.
    wide : Out
        The size is too large for the narrow registers.
    swapped : Out
        The size has been swapped with the spare one an odd number of times.
    words : Out
        The words in a register, at the current size.
    top_bit : Out
        The size, less one.
    position : Out
        The bit index.
    word : Out
        The word of a register that holds the indexed bit.
    bit : Out
        The indexed bit's position within `word`.
    probed_word, probed_bit : Out
        Where a BIT or a STORE reads: at the bit index or, for a BIT that leaps, a stride above the
        last bit read.
    inside : Out
        The bit index is below the size.
    in_register : Out
        The current seek has not yet passed the register's last word.
    outside : Out
        A cycle ago, the bit index was above or below the register.
    seeking : Out
        A seek or a transfer is moving the bit index.
    transferring : Out
        This cycle's position is part of a LOAD or a STORE.
    """

    instruction: data.View
    issue: Signal
    requested_size: Signal
    size_fits: Signal
    wide: Signal
    swapped: Signal
    words: Signal
    top_bit: Signal
    position: Signal
    word: Signal
    bit: Signal
    probed_word: Signal
    probed_bit: Signal
    inside: Signal
    in_register: Signal
    outside: Signal
    seeking: Signal
    transferring: Signal

    # Set by `elaborate`.
    probes: Probes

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
                "top_bit": Out(range(machine.max_bits), init=machine.max_bits - 1),
                **dict.fromkeys(("word", "probed_word"), Out(range(max_words))),
                **dict.fromkeys(("bit", "probed_bit"), Out(range(machine.word_bits))),
                **dict.fromkeys(("size_fits", "swapped", "inside", "in_register"), Out(1)),
                **dict.fromkeys(("wide", "outside", "seeking", "transferring"), Out(1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        machine, i, position = self._machine, self.instruction, self.position
        top_bit = self.top_bit
        last_word = Signal.like(self.word, name="last_word", init=self.words.init - 1)
        in_digit = Signal(range(machine.window_bits))
        past_size = Signal(range(machine.headroom_bits))
        sizing, to_top, to_end = Signal(), Signal(), Signal()
        moving, overshot, down = Signal(), Signal(), Signal()
        word = Signal(range(2 * self.max_words + 2), name="far_word")  # it sees either overrun
        m.d.comb += self.word.eq(word)

        decoder = Decoder(m, i, self.issue)
        transfers = () if machine.field else (Op.LOAD, Op.STORE)  # a `WordTransfer` needs no seek
        rewind = decoder.issued(Op.SEEK, Op.SIZE, *transfers)
        forward = Signal()

        @cache
        def seeks(*targets: Target) -> Value:
            return decoder.is_any(Op.SEEK, when=i.immediate[:TARGET_BITS].matches(*targets))

        at_word_start = register(m, self.bit == 0, "at_word_start")
        just_past = register(m, position == register(m, top_bit + 1, "size"), "just_past")

        def at(name: str, counter: Value, value: Value | int, above: Value | None = None) -> Signal:
            """Returns a register that says whether `counter` equals `value`, which must not be 0.

            After a step down, the result is right only if `above` is given: a flag that the counter
            was `value` + 1.
            """
            before = (
                value - 1 if isinstance(value, int) else register(m, value - 1, f"{name}_before")
            )
            flag = Signal(name=name, reset_less=True)
            # As gates, so that the comparison, which is the deepest logic here, comes last.
            stays = flag if above is None else Mux(down, above, flag)
            m.d.sync += flag.eq(
                (forward & ~rewind) & (counter == before) | ~(forward | rewind) & stays
            )
            return flag

        at_size = at("at_size", position, top_bit, just_past)
        word_ends = at("word_ends", self.bit, machine.word_bits - 1, at_word_start)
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
        states = [
            (sizing, decoder.is_any(Op.SIZE)),
            (to_top, seeks(Target.TOP)),
            (to_end, seeks(Target.END)),
            (self.transferring, decoder.is_any(*transfers)),
        ]
        to_words = to_stride = stride = None
        if self._microcode.uses(Op.SEEK, Target.WORDS):
            to_words, quotient = Signal(), self.words[machine.window_bits - 1 :]
            next_position = Mux(rewind, 0, Mux(forward, position + 1, position))
            arrived |= to_words & register(m, next_position == quotient, "at_words")
            states.append((to_words, seeks(Target.WORDS)))
        m.d.comb += [self.probed_word.eq(self.word), self.probed_bit.eq(self.bit)]
        if self._microcode.uses(Op.MARK):
            to_stride = Signal()
            stride = self._leap(m, decoder)
            arrived |= to_stride & at("at_stride", position, stride)
            states.append((to_stride, seeks(Target.STRIDE)))
        transferred = ~self.inside & ~self.in_register & window_word_ends
        stops = arrived | (self.transferring & transferred)
        jumps = self._microcode.uses(Op.SEEK, Target.LARGEST)
        at_once = seeks(Target.START, *[Target.LARGEST] * jumps)
        goes_on = Mux(rewind, ~at_once, moving & ~stops)
        m.d.sync += [
            self.outside.eq(word >= self.words),
            last_word.eq(self.words - 1),
            moving.eq(goes_on),
            forward.eq(goes_on | self.issue & decoder.flag(i.step == Step.UP, "steps_up")),
            overshot.eq(arrived),
            down.eq(overshot | self.issue & decoder.flag(i.step == Step.DOWN, "steps_down")),
            self.seeking.eq(Mux(rewind, ~at_once, moving | overshot)),
        ]

        with m.If(forward | down):
            step = Cat(1, down).as_signed()
            m.d.sync += [position.eq(position + step), self.bit.eq(self.bit + step)]
        if machine.word_bits != 1 << len(self.bit):
            with m.If(down & at_word_start):
                m.d.sync += self.bit.eq(machine.word_bits - 1)
            with m.Elif(forward & ~down & word_ends):
                m.d.sync += self.bit.eq(0)
        with m.If(forward):
            m.d.sync += [
                word.eq(word + word_ends),
                in_digit.eq(Mux(digit_ends, 0, in_digit + 1)),
                self.inside.eq(self.inside & ~at_size),
                self.in_register.eq(self.in_register & ~register_ends),
                past_size.eq(past_size + ~self.inside),
            ]
        with m.If(down):
            m.d.sync += [
                word.eq(word - at_word_start),
                self.inside.eq(self.inside | just_past),
            ]
        # As gates, so that synthesis makes no clock enable, which is slower to reach.
        m.d.sync += [
            state.eq(rewind & begins | ~rewind & state & ~stops) for state, begins in states
        ]
        with m.If(sizing):
            enough = self.word >= machine.min_words
            m.d.sync += self.words.eq(Mux(enough, self.word + 1, machine.min_words))

        with m.If(rewind):
            counters = (position, word, self.bit, in_digit, past_size)
            m.d.sync += [counter.eq(0) for counter in counters]
            m.d.sync += [self.inside.eq(1), self.in_register.eq(1)]
        if jumps:
            top = machine.max_bits + -machine.max_bits % machine.window_bits - 1
            top_word, top_place = divmod(top, machine.word_bits)
            with m.If(Taps(m, self.issue & seeks(Target.LARGEST), "jumping", reset=True)[1]):
                m.d.sync += [
                    position.eq(top),
                    word.eq(top_word),
                    self.bit.eq(top_place),
                    word_ends.eq(top_place == machine.word_bits - 1),
                    *(flag.eq(top < machine.max_bits) for flag in (self.inside, at_size)),
                ]
        whole = self._change_size(m, decoder, top_bit)
        self.probes = Probes(
            *(moving, forward, overshot, down, sizing, to_top, to_end, to_words, to_stride, stride),
            *(word, in_digit, past_size, word_ends, digit_ends),
            whole_top_bit=whole,
            spare_top_bit=self._swap_size(m, decoder, whole),
        )
        return m

    def _leap(self, m: Module, decoder: Decoder) -> Signal:
        """Lets BIT read a stride above the last bit read. Returns the stride."""
        stride, words, bits = (
            Signal.like(counter, name=f"stride_{counter.name}")
            for counter in (self.position, self.word, self.bit)
        )
        with m.If(decoder.issued(Op.MARK)):
            m.d.sync += [stride.eq(self.position), words.eq(self.word), bits.eq(self.bit)]
        if (swaps := self._swaps(decoder)) is not None:
            marked = Cat(stride, words, bits)
            spare = Signal(len(marked), name="spare_stride")
            with m.If(swaps):
                m.d.sync += [marked.eq(spare), spare.eq(marked)]
        last_word = Signal.like(self.word, name="last_word_read")
        last_bit = Signal.like(self.bit, name="last_bit_read")
        with m.If(decoder.issued(Op.BIT)):
            m.d.sync += [last_word.eq(self.probed_word), last_bit.eq(self.probed_bit)]
        word, bit = register(m, last_word + words, "word_sum"), register(m, last_bit + bits, "sum")
        carry = bit >= self._machine.word_bits
        word = register(m, word + carry, "leap_word", width=len(self.word))
        bit = register(
            m, Mux(carry, bit - self._machine.word_bits, bit), "leap_bit", width=len(self.bit)
        )
        with m.If(decoder.flag(self.instruction.leap, "leaps") & ~self.transferring):
            m.d.comb += [self.probed_word.eq(word), self.probed_bit.eq(bit)]
        return stride

    def _change_size(self, m: Module, decoder: Decoder, top_bit: Signal) -> Signal:
        """Adds the logic of SIZE. Returns the register that holds the full size, less one.

        A program can halve or narrow the size and later restore it from that register, since by
        then the host may have written another value to SIZE.
        """
        machine, requested, choice = self._machine, self.requested_size, self.instruction.immediate
        whole = Signal.like(top_bit, name="whole_top_bit")
        narrow_top = machine.narrow_bits - 1

        def is_size(*sizes: Size) -> Value:
            return decoder.is_any(Op.SIZE, when=choice[: Shape.cast(Size).width].matches(*sizes))

        def fits(limit: int) -> Value:
            low, high = requested[: limit.bit_length()], requested[limit.bit_length() :]
            return register(m, Cat(low >= MIN_BITS, low <= limit, ~high.any()), "fits").all()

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
        return whole

    def _swaps(self, decoder: Decoder) -> Value | None:
        """Returns the condition that a SWAP is issued, or None if the microcode has none."""
        if not self._microcode.uses(Op.SIZE, Size.SWAP):
            return None
        choice = self.instruction.immediate[: Shape.cast(Size).width]
        return decoder.issued(Op.SIZE, when=choice == Size.SWAP.value)

    def _swap_size(self, m: Module, decoder: Decoder, whole: Signal) -> Signal | None:
        """Adds the spare size, if the microcode swaps. Returns its register: the size less one."""
        if (swaps := self._swaps(decoder)) is None:
            return None
        narrow_bits = self._machine.narrow_bits
        spare = Signal(range(narrow_bits), name="spare_top_bit", init=MIN_BITS - 1)
        with m.If(swaps):
            m.d.sync += [top.eq(spare) for top in (self.top_bit, whole)]
            m.d.sync += spare.eq(Mux(self.wide, narrow_bits - 1, whole))
            m.d.sync += self.swapped.eq(~self.swapped)
        return spare
