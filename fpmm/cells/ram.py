"""The block RAM cell, and its portable form."""

from abc import abstractmethod
from collections.abc import Sequence

from amaranth import Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import register


class Ram(wiring.Component):
    """A block RAM with one write port and one read port. Given `contents`, it is a ROM.

    A read of the address that is being written in the same cycle is undefined. Whoever builds
    one says what it holds, with `fpmm.declare_ram`.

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
        That word, two cycles later.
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


class InferredRam(Ram):
    """A portable `Ram`, which leaves the choice of primitive to the synthesiser."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.cells = cells = memory.Memory(
            shape=self.width,
            depth=self.depth,
            init=self.contents,
            attrs={"ram_style": "block", "no_rw_check": "1"},
        )
        if not self.contents:
            write = cells.write_port(granularity=self.width // self.lanes)
            m.d.comb += [
                write.addr.eq(self.write_address),
                write.data.eq(self.write_data),
                write.en.eq(self.write_enable),
            ]
        read = cells.read_port()
        m.d.comb += [
            read.addr.eq(self.read_address),
            self.read_data.eq(register(m, read.data, "held")),
        ]
        return m
