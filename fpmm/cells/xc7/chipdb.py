"""Adds the DSP48E1's delays to a copy of nextpnr's chip database.

Without them the placer and the router take every path into or out of a DSP block for one with time
to spare. The copy only guides those two: the clock rate comes from `timing.py` in any case.

The layout is that of `himbaechel/chipdb.h` in nextpnr. All fields have 32 bits. A pointer is
relative to its own address, and a slice is a pointer and a count.
"""

import re
import struct
from collections.abc import Collection, Iterator

from .delays import CLOCK, DspDelays, bus_of

_MAGIC, _VERSION = 0x00CA7CA7, 6
# The offsets of fields, and the sizes of records.
_CHIP_TILE_TYPES, _CHIP_SPEED_GRADES, _CHIP_NAMES = 28, 68, 76
_TILE_TYPE, _TILE_BELS, _TILE_WIRES = 40, 4, 12
_BEL, _BEL_TYPE, _BEL_PINS = 36, 4, 24
_BEL_PIN, _WIRE, _CELL_TIMING, _GRADE_CELLS = 12, 48, 12, 20
_LEAST_DSP_PINS = 400


class _Database:
    def __init__(self, data: bytes) -> None:
        self.data = bytearray(data)
        self.chip = self.pointer(0)

    def number(self, address: int) -> int:
        return struct.unpack_from("<i", self.data, address)[0]

    def pointer(self, address: int) -> int:
        return address + self.number(address)

    def records(self, address: int, size: int) -> range:
        """Returns the address of each record in the slice at `address`."""
        start = self.pointer(address)
        return range(start, start + size * self.number(address + 4), size)

    def name(self, index: int) -> str:
        """Returns a string of the database, or nothing for one that is compiled into nextpnr."""
        names = self.pointer(self.chip + _CHIP_NAMES)
        if index < self.number(names):
            return ""
        start = self.pointer(self.records(names + 4, 4)[index - self.number(names)])
        return self.data[start : self.data.index(0, start)].decode()

    def append(self, *numbers: int) -> int:
        """Adds fields at the end, and returns the address of the first."""
        self.data += bytes(-len(self.data) % 4)
        address = len(self.data)
        self.data += struct.pack(f"<{len(numbers)}i", *numbers)
        return address

    def point(self, address: int, target: int, count: int) -> None:
        """Writes a slice at `address`."""
        struct.pack_into("<ii", self.data, address, target - address, count)


def with_dsp_delays(chipdb: bytes, dsps: Collection[DspDelays]) -> bytes | None:
    """Returns the database with one timing for all DSP blocks: the slowest of `dsps` on each pin.

    Returns None if the database has a layout that we don't know, or times DSP blocks already.
    """
    try:
        base = _Database(chipdb)
        if (base.number(base.chip), base.number(base.chip + 4)) != (_MAGIC, _VERSION):
            return None
        kind, pins = next(_dsp_bels(base))
        table = base.pointer(base.chip + _CHIP_SPEED_GRADES) + _GRADE_CELLS
        cells = {
            base.number(cell): (base.pointer(cell + 4), base.number(cell + 8))
            for cell in base.records(table, _CELL_TIMING)
        }
    except (struct.error, IndexError, ValueError, StopIteration):
        return None
    if kind in cells:
        return None
    cells[kind] = _add_pins(base, pins, dsps)
    start = base.append(*(field for each in sorted(cells) for field in (each, 0, 0)))
    base.point(table, start, len(cells))
    for index, each in enumerate(sorted(cells)):
        base.point(start + index * _CELL_TIMING + 4, *cells[each])
    return bytes(base.data)


def _dsp_bels(base: _Database) -> Iterator[tuple[int, dict[str, int]]]:
    """Yields a DSP block's type, and the string index of each pin, whose wire tells its name."""
    for tile in base.records(base.chip + _CHIP_TILE_TYPES, _TILE_TYPE):
        wires = base.records(tile + _TILE_WIRES, _WIRE)
        for bel in base.records(tile + _TILE_BELS, _BEL):
            if len(pins := base.records(bel + _BEL_PINS, _BEL_PIN)) >= _LEAST_DSP_PINS:
                names = (base.name(base.number(wires[base.number(pin + 4)])) for pin in pins)
                found = [re.fullmatch(r"DSP48_\w+\.(\w+?)(INV_OUT)?", name) for name in names]
                named = {f[1]: base.number(pin) for f, pin in zip(found, pins, strict=True) if f}
                if CLOCK in named:
                    yield base.number(bel + _BEL_TYPE), named


def _add_pins(
    base: _Database, pins: dict[str, int], dsps: Collection[DspDelays]
) -> tuple[int, int]:
    """Adds the timing of each pin, as that of a register. Returns their address and their count."""
    arcs = {pins[CLOCK]: 0}
    for pin, index in pins.items():
        setup = max(dsp.setup(pin) or 0 for dsp in dsps)
        output = max(max(dsp.outputs.get(bus_of(pin), {}).values(), default=0) for dsp in dsps)
        if pin != CLOCK and (setup or output):
            # The clock and its edge, and then four corners each of setup, hold and output delay.
            arcs[index] = base.append(pins[CLOCK], 0, *[setup] * 4, *[0] * 4, *[output] * 4)
    start = len(base.data)
    for index, arc in sorted(arcs.items()):
        record = base.append(index, index == pins[CLOCK], 0, 0, 0, 0)
        if arc:
            base.point(record + 16, arc, 1)
    return start, len(arcs)
