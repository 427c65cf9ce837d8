"""Moves numbers a word in each cycle, where a register's words are those of the operand window."""

from dataclasses import dataclass

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from fpmm.cells.ram import Ram
from fpmm.hdl.pipeline import Taps, is_among, register
from fpmm.hdl.secrecy import Secrecy, declare_ram
from fpmm.support.words import split

from ..abi import MAX_SLOTS, WINDOW_WORD_BITS
from ..isa.encoding import CONSTANT_SLOT, INSTRUCTION, Op
from ..isa.pipeline import READ_CYCLES
from ..window import Window, WindowSignature
from .bit_index import BitIndex
from .decode import Decoder
from .transfer import indexed_bit

_BIT_INDEX = exact_log2(WINDOW_WORD_BITS)


@dataclass(frozen=True)
class Probes:
    """The signals inside `WordTransfer` that the proofs read."""

    slot: Signal
    index: Signal
    moving: Signal
    clearing: Signal
    loading: Signal
    exports: Signal


class WordTransfer(wiring.Component):
    """The `Transfer` of a core for one curve, which also has the ROM of constants.

    All that core's registers have one length, so EXTEND has nothing to do::

        cycle   0       1          4          5
                issue   address    word 0     word 0 is written, without its bits above the size

    Members
    -------
    instruction, issue, window, operand, bit, write, write_word, write_data, excess, busy
        As for `Transfer`, but `operand` streams a STORE's register from word 0.
    exporting, exported : In
        A word of an EXPORT's result, which is zero at other times.
    """

    instruction: data.View
    issue: Signal
    window: Window
    operand: Signal
    exporting: Signal
    exported: Signal
    bit: Signal
    write: Signal
    write_word: Signal
    write_data: Signal
    excess: Signal
    busy: Signal

    # Set by `elaborate`.
    probes: Probes

    def __init__(
        self,
        *,
        bit_index: BitIndex,
        window: WindowSignature,
        constants: tuple[int, ...],
        ram: type[Ram],
    ) -> None:
        self._bit_index, self._ram = bit_index, ram
        self._slot_words = 1 << window.word_index_bits
        self._constants = [
            word for each in constants for word in split(each, WINDOW_WORD_BITS, self._slot_words)
        ]
        super().__init__(
            {
                "instruction": In(INSTRUCTION),
                **dict.fromkeys(("issue", "exporting"), In(1)),
                "window": Out(window),
                **dict.fromkeys(("operand", "exported"), In(WINDOW_WORD_BITS)),
                "write_word": Out(len(bit_index.word)),
                "write_data": Out(WINDOW_WORD_BITS),
                **dict.fromkeys(("bit", "write", "excess", "busy"), Out(1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        window, words, top_bit = self.window, self._bit_index.max_words, self._bit_index.top_bit
        decoder, in_slot = Decoder(m, self.instruction, self.issue), exact_log2(self._slot_words)
        slot, index = Signal(range(MAX_SLOTS)), Signal(range(max(words, self._slot_words)))
        moving, loading, storing, clearing, constant, exports = (
            Signal(name=name)
            for name in ("moving", "loading", "storing", "clearing", "constant", "exports")
        )
        with m.If(moving):
            m.d.sync += index.eq(index + 1)
        ends = Mux(clearing, index == self._slot_words - 1, index == words - 1)
        m.d.sync += moving.eq(moving & ~ends)
        with m.If(self.write):
            m.d.sync += [self.write_word.eq(self.write_word + 1), exports.eq(0)]
        with m.If(decoder.issued(Op.LOAD, Op.STORE, Op.CLEAR, Op.EXPORT)):
            kinds = {Op.LOAD: loading, Op.STORE: storing, Op.CLEAR: clearing, Op.EXPORT: exports}
            m.d.sync += [flag.eq(decoder.is_any(op)) for op, flag in kinds.items()]
            m.d.sync += [
                slot.eq(self.instruction.immediate),
                constant.eq((self.instruction.immediate & CONSTANT_SLOT).any()),
                moving.eq(~decoder.is_any(Op.EXPORT)),
                index.eq(0),
                self.write_word.eq(0),
            ]

        now, top_word = READ_CYCLES, top_bit[_BIT_INDEX:]
        under_way = Taps(m, moving, "under_way", reset=True)
        below = Taps(m, moving & ~clearing & (index < top_word), "below", reset=True)
        on_top = Taps(m, moving & ~clearing & (index == top_word), "on_top", reset=True)
        places = range(WINDOW_WORD_BITS)
        inside = Cat(is_among(top_bit[:_BIT_INDEX], places[place:]) for place in places)
        inside = register(m, inside, "inside")
        mask = register(m, Mux(below[now - 1], -1, Mux(on_top[now - 1], inside, 0)), "mask")
        m.d.comb += window.read_address.eq(Cat(index[:in_slot], slot))
        read = register(m, self._read(m, Cat(index[:in_slot], slot), constant), "read")
        word = Mux(loading, read, self.operand) & mask | self.exported
        word = register(m, word, "word", width=WINDOW_WORD_BITS)
        beyond = Cat((read & ~inside).word_select(n, 8).any() for n in range(WINDOW_WORD_BITS // 8))
        beyond = register(m, beyond, "beyond")
        stores = Mux(clearing, under_way[now], storing & (below[now] | on_top[now]))
        m.d.sync += [
            self.write.eq(loading & under_way[now] | self.exporting),
            window.write_enable.eq(stores),
        ]
        stages = Cat(under_way[cycle] for cycle in range(now + 1))
        busy = Signal()
        m.d.sync += busy.eq(stages.any() | self.exporting)
        m.d.comb += [
            self.write_data.eq(word),
            window.write_data.eq(word),
            window.write_address.eq(Cat(Taps(m, index[:in_slot], "index")[now + 1], slot)),
            self.excess.eq(loading & on_top[now + 1] & beyond.any()),
            self.busy.eq(moving | busy | exports),
            self.bit.eq(indexed_bit(m, self.operand, self._bit_index)),
        ]
        self.probes = Probes(slot, index, moving, clearing, loading, exports)
        return m

    def _read(self, m: Module, address: Value, constant: Value) -> Value:
        """Returns the word of the window or of the constants, two cycles after its address."""
        if not self._constants:
            return self.window.read_data
        rom = self._ram(
            width=WINDOW_WORD_BITS, depth=len(self._constants), contents=self._constants
        )
        m.submodules.constants = declare_ram(rom, Secrecy.PUBLIC)
        m.d.comb += rom.read_address.eq(address)
        return Mux(constant, rom.read_data, self.window.read_data)
