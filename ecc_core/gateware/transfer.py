"""Moves numbers between the 32-bit operand window and the registers."""

from dataclasses import dataclass

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from fpmm.hdl.pipeline import Taps, register

from ..abi import WINDOW_WORD_BITS
from ..isa.encoding import INSTRUCTION, Op
from ..isa.pipeline import ADDER_CYCLES, OPERAND_CYCLES, PICK_CYCLES, RAM_CYCLES
from ..window import Window, WindowSignature
from .bit_index import BitIndex
from .decode import Decoder

_BIT_INDEX = exact_log2(WINDOW_WORD_BITS)


def _pick(m: Module, word: Value, index: Taps, name: str, first_bits: int) -> Value:
    """Returns one bit of `word` a cycle later, chosen by `index` as it was at the read."""
    size, low = 1 << first_bits, index[OPERAND_CYCLES][:first_bits]
    groups = (word[start : start + size] for start in range(0, len(word), size))
    candidates = register(m, Cat(group.bit_select(low, 1) for group in groups), f"{name}_bits")
    return candidates.bit_select(index[OPERAND_CYCLES + 1][first_bits:], 1)


def indexed_bit(m: Module, operand: Value, bit_index: BitIndex) -> Value:
    """Returns the indexed bit of the word that is read, or 0 outside the register."""
    outside = Taps(m, bit_index.outside, "outside")  # it is itself a cycle late
    bit = _pick(m, operand, Taps(m, bit_index.probed_bit, "bit_index"), "register", 3)
    return register(m, bit & ~outside[OPERAND_CYCLES + PICK_CYCLES - 2], "from_register")


@dataclass(frozen=True)
class Probes:
    """The signals inside `Transfer` that the proofs read."""

    slot: Signal
    index: Signal
    clearing: Signal
    extending: Signal
    shifter: Signal
    moving: list[Value]
    completing: list[Value]


class Transfer(wiring.Component):
    """The unit that does LOAD, STORE, CLEAR and EXTEND, and picks the bit for BIT.

    A bit a cycle through one shift register changes the word size with no barrel shifter::

        cycle   0        2               4           6       7
                index    window address  both words  `bit`   write

    Only the window words that the size reaches are read or written.

    Members
    -------
    instruction : In
        The next instruction to issue.
    issue : In
        `instruction` starts in this cycle.
    window : Out(WindowSignature)
        The operand window's RAM.
    operand : In
        The register's word that holds the indexed bit.
    bit : Out
        The indexed bit, or 0 if the bit index is outside the register.
    storing : Out
        The register must be read at the bit index.
    write : Out
        A word is ready for the register.
    write_word : Out
        The index of the word to write.
    write_data : Out
        The word to write.
    excess : Out
        A LOAD has met a set bit above the size.
    busy : Out
        The next instruction must wait.
    """

    instruction: data.View
    issue: Signal
    window: Window
    operand: Signal
    bit: Signal
    storing: Signal
    write: Signal
    write_word: Signal
    write_data: Signal
    excess: Signal
    busy: Signal

    # Set by `elaborate`.
    probes: Probes

    def __init__(
        self, *, bit_index: BitIndex, window: WindowSignature, word_bits: int, extends: bool
    ) -> None:
        self._extends = extends
        self._slots = window.slots
        self._bit_index = bit_index
        self._index_bits = window.word_index_bits
        super().__init__(
            {
                "instruction": In(INSTRUCTION),
                "issue": In(1),
                "window": Out(window),
                "operand": In(word_bits),
                "write_word": Out(len(bit_index.word)),
                "write_data": Out(word_bits),
                **dict.fromkeys(("bit", "storing", "write", "excess", "busy"), Out(1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bit_index, window, i = self._bit_index, self.window, self.instruction
        word_bits = len(self.operand)
        read, picked, shifted = (
            OPERAND_CYCLES,
            OPERAND_CYCLES + PICK_CYCLES,
            OPERAND_CYCLES + PICK_CYCLES + 1,
        )
        slot = Signal(range(self._slots))
        loading, clearing, extending = Signal(), Signal(), Signal()
        index = Signal(self._index_bits)

        in_word = Taps(m, bit_index.position[:_BIT_INDEX], "in_word")
        inside = Taps(m, bit_index.inside, "inside")
        moving = Taps(m, bit_index.transferring, "moving", reset=True)
        covered = Signal()  # this window word holds some bit below the size
        with m.If(in_word[picked - 1] == 0):
            m.d.sync += covered.eq(inside[picked - 1])

        window_word = Taps(m, bit_index.position[_BIT_INDEX:][: len(index)], "window_word")
        m.d.comb += window.read_address.eq(Cat(window_word[read - RAM_CYCLES], slot))
        from_window = register(m, _pick(m, window.read_data, in_word, "window", 1), "from_window")
        m.d.comb += self.bit.eq(indexed_bit(m, self.operand, bit_index))
        shifter = Signal(max(word_bits, WINDOW_WORD_BITS), reset_less=True)
        incoming = Mux(loading, from_window, self.bit) & inside[picked] & moving[picked]
        m.d.sync += shifter.eq(Cat(shifter[1:], incoming))

        completes = (
            (bit_index.bit == word_bits - 1) & bit_index.in_register & bit_index.transferring
        )
        filled = moving[picked] & covered & register(m, in_word[picked - 1].all(), "word_ends")
        m.d.sync += window.write_enable.eq(clearing | (filled & ~loading))
        completing = Taps(m, completes & loading, "completes", reset=True)
        m.d.comb += [
            self.write.eq(completing[shifted] | extending),
            self.write_data.eq(shifter[-word_bits:]),
            self.excess.eq(loading & moving[picked] & covered & ~inside[picked] & from_window),
            self.storing.eq(bit_index.transferring & ~loading),
            self.busy.eq(clearing | extending | window.write_enable | moving[1] | moving[shifted]),
            window.write_address.eq(Cat(index, slot)),
            window.write_data.eq(shifter[-WINDOW_WORD_BITS:]),
        ]
        m.d.sync += [
            index.eq(index + window.write_enable),
            self.write_word.eq(self.write_word + self.write),
        ]

        with m.If((window.write_enable & (index == (1 << len(index)) - 2)) | (len(index) == 0)):
            m.d.sync += clearing.eq(0)
        decoder = Decoder(m, i, self.issue)
        with m.If(decoder.issued(Op.LOAD, Op.STORE, Op.CLEAR)):
            m.d.sync += [
                slot.eq(i.immediate),
                loading.eq(decoder.is_any(Op.LOAD)),
                clearing.eq(decoder.is_any(Op.CLEAR)),
                shifter.eq(0),
                index.eq(0),
                self.write_word.eq(0),
            ]
        if self._extends:
            # EXTEND's writes wait until the adder, through which they go, is empty.
            begun = Taps(m, decoder.issued(Op.EXTEND), "extend", reset=True)
            with m.If(Cat(begun[n + 1] for n in range(ADDER_CYCLES)).any()):
                m.d.comb += self.busy.eq(1)
            with m.If(self.write_word == bit_index.max_words - 1):
                m.d.sync += extending.eq(0)
            with m.If(begun[ADDER_CYCLES]):
                m.d.sync += [shifter.eq(0), self.write_word.eq(bit_index.words)]
                m.d.sync += extending.eq(bit_index.words != bit_index.max_words)
        stages = ([taps[n + 1] for n in range(shifted)] for taps in (moving, completing))
        self.probes = Probes(slot, index, clearing, extending, shifter, *stages)
        return m
