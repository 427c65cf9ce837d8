"""The Lattice ECP5 family (port and mode names from its FPGA Libraries Reference Guide)."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from amaranth import (
    Array,
    Cat,
    ClockSignal,
    Const,
    Instance,
    Module,
    Mux,
    Signal,
    Value,
)
from amaranth.lib import memory
from amaranth.utils import ceil_log2, exact_log2

from ..hdl.pipeline import Taps
from ..layout import crowded
from ..support.words import count_words, join, split
from .description import Family, Router, Synthesis
from .lattice import HIGH, LOW, CarryChainAccumulator, CarryColumn, LatticeLimbs, LatticeMac
from .limbs import replica_model
from .primitive import with_model
from .ram import Ram

_GIVES_B = 0x6C  # only the lowest four bits count: the carry that a column generates


def _pins(prefix: str, value: Value, count: int) -> dict[str, Any]:
    """Returns `count` one-bit ports for `value`, as ECP5 primitives have.

    Spare bits are tied low.
    """
    return {f"{prefix}{bit}": value[bit] if bit < len(value) else LOW for bit in range(count)}


class Ecp5Limbs(LatticeLimbs):
    """`LimbCells` from a MULT18X18D, a chain of CCU2C cells, and a kept TRELLIS_FF."""

    @staticmethod
    def multiplier(x: Value, load: Value, y: Value, product: Value, *, is_signed: bool) -> Instance:
        """nextpnr ignores `REG_OUTPUT_CE`, so the output register must stay on CE0, tied high."""
        ports: dict[str, Any] = {}
        for stage, enable in (("INPUTA", "CE1"), ("INPUTB", "CE0"), ("OUTPUT", "CE0")):
            ports[f"p_REG_{stage}_CLK"] = "CLK0"
            ports[f"p_REG_{stage}_CE"] = enable
            ports[f"p_REG_{stage}_RST"] = "RST0"
        for name in ("SIGNEDA", "SIGNEDB", "SOURCEA", "SOURCEB", "RST0"):
            ports[f"i_{name}"] = Const(is_signed and name.startswith("SIGNED"), 1)
        return Instance(
            "MULT18X18D",
            i_CLK0=ClockSignal(),
            i_CE0=HIGH,
            i_CE1=load,
            **_pins("i_A", x, 18),
            **_pins("i_B", y, 18),
            **_pins("i_C", LOW, 18),
            **_pins("o_P", product, 36),
            **ports,
        )

    @staticmethod
    def carry_cell(
        columns: Sequence[CarryColumn], carry: Value, total: Signal, carry_out: Signal
    ) -> Instance:
        ports: dict[str, Any] = {}
        for half, (propagate, a, b, c) in enumerate(columns):
            ports |= {
                f"p_INIT{half}": Const(propagate << 8 | _GIVES_B, 16),
                f"p_INJECT1_{half}": "NO",
                f"i_A{half}": a,
                f"i_B{half}": b,
                f"i_C{half}": c,
                f"i_D{half}": HIGH,
                f"o_S{half}": total[half],
            }
        return Instance("CCU2C", i_CIN=carry, o_COUT=carry_out, **ports)

    @staticmethod
    def replica(m: Module, name: str, bit: Value) -> Value:
        copy = Signal(name=name)
        ports = {"i_CLK": ClockSignal(), "i_LSR": LOW, "i_DI": bit, "o_Q": copy}
        cell = Instance("TRELLIS_FF", a_keep=1, p_CEMUX="1", p_GSR="DISABLED", **ports)
        m.submodules += with_model(cell, replica_model(copy), (bit,))
        return copy


class Ecp5Accumulator(CarryChainAccumulator):
    """An `Accumulator` in a chain of CCU2C cells."""

    cells = Ecp5Limbs


class MULT18X18D(LatticeMac):
    """The ECP5's DSP cell: its product and registers in a MULT18X18D, and its sum in fabric."""

    accumulator = Ecp5Accumulator
    limbs = Ecp5Limbs


_LANE_BITS = 9
_BLOCK_LANES = 2048
_ROW_BITS = exact_log2(_BLOCK_LANES)


class DP16KD(Ram):
    """The block RAM cell, in DP16KD blocks of 512 × 36, 1024 × 18 or 2048 × 9 bits.

    A deeper shape spares a multiplexer after the blocks. Past 2048 words there are several rows of
    blocks, and each has the shape that its own words need. The blocks are instantiated, since Yosys
    never infers their output register, which sets the clock.
    """

    def _shape(self, row: int) -> tuple[int, int]:
        """Returns the depth of the blocks in `row`, and the 9-bit lanes in each of their words."""
        words = 1 << ceil_log2(self.depth - row * _BLOCK_LANES)
        words = min(max(words, _BLOCK_LANES // 4), _BLOCK_LANES)
        return words, _BLOCK_LANES // words

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # Cut the word into pieces that each fit a 9-bit lane and have one write enable.
        lane_width = self.width // self.lanes
        pieces = [
            (lane, slice(start, min(start + _LANE_BITS, (lane + 1) * lane_width)))
            for lane in range(self.lanes)
            for start in range(lane * lane_width, (lane + 1) * lane_width, _LANE_BITS)
        ]
        rows = []
        for row in range(count_words(self.depth, _BLOCK_LANES)):
            _, lanes = self._shape(row)
            word = Signal(self.width, name=f"row{row}")
            for column in range(count_words(len(pieces), lanes)):
                block = self._block(m, row, pieces[column * lanes :][:lanes], word)
                m.submodules[f"block{row}_{column}"] = block
            rows.append(word)
        selected = Taps(m, self.read_address[_ROW_BITS:], "row")[2] if len(rows) > 1 else 0
        self._drive_read_data(m, Value.cast(Array(rows)[selected]))
        return m

    def _block(
        self, m: Module, row: int, pieces: list[tuple[int, slice]], word: Signal
    ) -> Instance:
        data_in, data_out, enables = Signal(4 * _LANE_BITS), Signal(4 * _LANE_BITS), Signal(4)
        depth, lanes = self._shape(row)
        bits_used = exact_log2(depth)
        # The address fills the top of 14 pins. Below it are the enables, if there are several.
        below = Cat(enables[: lanes * (lanes > 1)], Const(0, 14))[: 14 - bits_used]
        for index, (lane, bits) in enumerate(pieces):
            m.d.comb += [
                data_in.word_select(index, _LANE_BITS).eq(self.write_data[bits]),
                word[bits].eq(data_out.word_select(index, _LANE_BITS)),
                enables[index].eq(self.write_enable[lane]),
            ]
        ports: dict[str, Any] = {}
        for side in "AB":
            ports |= {
                f"p_DATA_WIDTH_{side}": lanes * _LANE_BITS,
                f"p_REGMODE_{side}": "OUTREG",
                f"p_CSDECODE_{side}": "0b000",
                f"i_CLK{side}": ClockSignal(),
                f"i_OCE{side}": HIGH,
                f"i_RST{side}": LOW,
                **_pins(f"i_CS{side}", LOW, 3),
            }
        if lanes == 4:  # both ports' pins together carry one word
            ports |= _pins("i_DIB", data_in[18:], 18) | _pins("o_DOA", data_out[:18], 18)
            ports |= _pins("o_DOB", data_out[18:], 18)
        else:
            ports |= _pins("i_DIB", LOW, 18) | _pins("o_DOB", data_out[:18], 18)
        write = enables.any() & (self.write_address[_ROW_BITS:] == row)
        addresses = self.write_address[:bits_used], self.read_address[:bits_used]
        words = self._initial_words(row, [bits for _, bits in pieces])
        block = Instance(
            "DP16KD",
            p_RESETMODE="SYNC",
            p_ASYNC_RESET_RELEASE="SYNC",
            p_GSR="DISABLED",
            i_WEA=HIGH,
            i_CEA=write,
            i_WEB=LOW,
            i_CEB=HIGH,
            **_pins("i_ADA", Cat(below, addresses[0]), 14),
            **_pins("i_ADB", Cat(Const(0, len(below)), addresses[1]), 14),
            **_pins("i_DIA", data_in[:18], 18),
            **_initial_values(words, lanes),
            **ports,
        )
        model = partial(self._model, row, words, data_out)
        return with_model(block, model, (write, enables, data_in, *addresses))

    def _model(
        self, row: int, words: list[int], data_out: Signal, m: Module, *pins: Signal
    ) -> None:
        write, enables, data_in, write_address, read_address = pins
        depth, lanes = self._shape(row)
        cells = memory.Memory(shape=lanes * _LANE_BITS, depth=depth, init=words)
        m.submodules.cells = cells
        write_port, read_port = cells.write_port(granularity=_LANE_BITS), cells.read_port()
        m.d.comb += [
            write_port.en.eq(Mux(write, enables, 0)),
            write_port.addr.eq(write_address),
            write_port.data.eq(data_in),
            read_port.addr.eq(read_address),
        ]
        m.d.sync += data_out.eq(read_port.data)

    def _initial_words(self, row: int, pieces: list[slice]) -> list[int]:
        return [
            join(((value & ((1 << bits.stop) - 1)) >> bits.start for bits in pieces), _LANE_BITS)
            for value in self.contents[row * _BLOCK_LANES :][:_BLOCK_LANES]
        ]


def _initial_values(words: list[int], lanes: int) -> dict[str, Any]:
    """Returns a block's INITVAL parameters. Each holds sixteen 18-bit half words, 20 bits apart.

    A parameter must be a string of 80 hexadecimal digits: Lattice's model reads a number as X.
    """
    halves = split(join(words, lanes * _LANE_BITS), 2 * _LANE_BITS, _BLOCK_LANES // 2)
    return {
        f"p_INITVAL_{line:02X}": f"0x{join(halves[16 * line :][:16], 20):080X}"
        for line in range(64)
    }


class _Nextpnr(Router):
    def runs(self, options: Sequence[str], directory: Path, log: Path) -> Iterator[list[str]]:
        return crowded.runs(options, directory, log)


# ABC's usual script saves LUTs by letting every path grow as deep as the deepest, and takes a wire
# for a quarter of its real delay. This one gives each path its least depth, for 1% more LUTs.
_MAP_LUTS = "abc9 -maxlut 4 -W 1200 -script +&scorr;&sweep;&dc2;&dch,-f;&if,-W,1200,-F,0,-A,0"

ECP5 = Family(
    "ecp5",
    MULT18X18D,
    DP16KD,
    synthesis=Synthesis(
        f"synth_ecp5 -nowidelut -top top -run :map_luts; {_MAP_LUTS}; clean; "
        "synth_ecp5 -run map_cells:",
        {
            "MULT18X18D": ("dsp", 1),
            "LUT4": ("lut", 1),
            "CCU2C": ("lut", 2),
            "TRELLIS_DPR16X4": ("lut", 6),
            "TRELLIS_FF": ("ff", 1),
            "DP16KD|PDPW16KD": ("bram", 1),
            "PFUMX|L6MUX21": ("lut", 0),
        },
        models="fpmm.netlist.ecp5",
    ),
    router=_Nextpnr(
        "nextpnr-ecp5",
        ("--85k", "--package", "CABGA381", "--speed", "6", "--lpf-allow-unconstrained"),
        # The usual placer often leaves a block RAM far from its logic.
        ("--placer", "static"),
    ),
)
