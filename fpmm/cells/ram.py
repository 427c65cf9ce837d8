"""The block RAM cell, and its portable form."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import reduce
from operator import and_, or_
from typing import Any, ClassVar

from amaranth import Module, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from ..hdl.pipeline import register

ROM_ADDRESS, ROM_WORD = "rom_address", "rom_word"
"""The names under which a ROM's ports outlast synthesis, so that its netlist can be read out."""
ICE40_ROW_BITS = 16
_ICE40_ROW_WORDS = 8  # at the narrowest


def rom_memory(
    words: Sequence[int], width: int, *, row_bits: int = ICE40_ROW_BITS, **options: Any
) -> memory.Memory:
    """Returns a ROM that starts with `words`, in its low `width` bits, and survives synthesis.

    Yosys 0.71's `synth_ice40` loses bits in each 16-bit row of a block RAM that is only partly
    defined. So the depth is rounded up to whole rows, and filler columns are added until those that
    vary, which are all that Yosys stores, are a multiple of `row_bits`. Nothing reads the filler,
    so synthesis drops any block that holds only that.
    """
    words = [*words, *[0] * (-len(words) % _ICE40_ROW_WORDS)]
    filler = -(reduce(or_, words) ^ reduce(and_, words)).bit_count() % row_bits
    ones = (1 << filler) - 1 << width
    filled = [word | ones * (address & 1) for address, word in enumerate(words)]
    return memory.Memory(shape=width + filler, depth=len(filled), init=filled, **options)


class Ram(wiring.Component):
    """A block RAM with one write port and one read port. Given `contents`, it is a ROM.

    A read of the address that is being written in the same cycle is undefined. Declare what each
    RAM holds with `fpmm.declare_ram`.

    Members
    -------
    write_address : In
        The word to write.
    write_data : In(width)
        What to store there.
    write_enable : In(lanes)
        A bit for each of `lanes` equal parts of a word.
    read_address : In
        The word to read.
    read_data : Out(width)
        The word at `read_address`, two cycles later.
    """

    latency = 2

    write_address: Signal
    write_data: Signal
    write_enable: Signal
    read_address: Signal
    read_data: Signal

    def __init__(
        self, *, width: int, depth: int, lanes: int = 1, contents: Sequence[int] = ()
    ) -> None:
        if width % lanes:
            raise ValueError(f"Lanes must divide the width {width}, not {lanes!r}")
        self.width = width
        self.depth = depth
        self.lanes = lanes
        self.contents = contents
        super().__init__(
            {
                "write_address": In(range(depth)),
                "write_data": In(width),
                "write_enable": In(lanes),
                "read_address": In(range(depth)),
                "read_data": Out(width),
            }
        )

    @abstractmethod
    def elaborate(self, platform: object) -> Module: ...

    def _drive_read_data(self, m: Module, word: Value) -> None:
        """Drives `read_data` and, for a ROM, the wires `ROM_ADDRESS` and `ROM_WORD`."""
        m.d.comb += self.read_data.eq(word)
        if self.contents:
            for name, port in ((ROM_ADDRESS, self.read_address), (ROM_WORD, self.read_data)):
                m.d.comb += Signal(len(port), name=name, attrs={"keep": 1}).eq(port)


class InferredRam(Ram):
    """A portable `Ram`, which leaves the choice of primitive to the synthesiser."""

    _rom_row_bits: ClassVar[int] = ICE40_ROW_BITS

    def elaborate(self, platform: object) -> Module:
        m, attrs = Module(), {"ram_style": "block", "no_rw_check": "1"}
        if self.contents:
            words = [*self.contents, *[0] * (self.depth - len(self.contents))]
            cells = rom_memory(words, self.width, row_bits=self._rom_row_bits, attrs=attrs)
        else:
            cells = memory.Memory(shape=self.width, depth=self.depth, init=[], attrs=attrs)
            write = cells.write_port(granularity=self.width // self.lanes)
            m.d.comb += [
                write.addr.eq(self.write_address),
                write.data.eq(self.write_data),
                write.en.eq(self.write_enable),
            ]
        m.submodules.cells = cells
        read = cells.read_port()
        m.d.comb += read.addr.eq(self.read_address)
        self._drive_read_data(m, register(m, read.data, "held", width=self.width))
        return m


class UnpaddedRam(InferredRam):
    """An `InferredRam` whose ROMs have no filler columns, which only the iCE40 needs."""

    _rom_row_bits = 1
