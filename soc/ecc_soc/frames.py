"""The frames on the serial line: the one definition that the bridge and its driver share.

A frame is 98 bits, least significant first: the 64 of `LAYOUT`, their CRC-32/JAMCRC, and two
zeros. Each byte carries seven of them above its bit 0, which is set only in a frame's first byte.
"""

import zlib
from collections.abc import Iterator, Mapping
from itertools import accumulate

from fpmm.words import join, split

from .registers import ADDRESS_BITS

VERSION = 1
BAUD = 115_200

Layout = Mapping[str, int]
"""The fields' widths, least significant first."""

LAYOUT = {
    "data": 32,
    "address": ADDRESS_BITS - 2,  # of a word
    "write": 1,
    "open": 1,  # no access: the reply's data is a GREETING
    "reply": 1,
    "closed": 1,  # in a reply: no access, because nothing has opened the bridge since reset
    "sequence": 16,
}
GREETING = {"version": 8, "clock_khz": 24}
LAYOUT_BITS = sum(LAYOUT.values())

BITS_PER_BYTE = 7
FRAME_BYTES = 14
MARK = 1


def encode(fields: Mapping[str, int]) -> bytes:
    """The frame with those fields of `LAYOUT`, and zero in the others."""
    return _seal(pack(LAYOUT, fields))


def decode(frame: bytes) -> dict[str, int] | None:
    """A frame's fields, or None if it is damaged."""
    bits = join((byte >> 1 for byte in frame), BITS_PER_BYTE) % (1 << LAYOUT_BITS)
    return unpack(LAYOUT, bits) if frame == _seal(bits) else None


def pack(layout: Layout, fields: Mapping[str, int]) -> int:
    """The bits of those fields, with zero in the others."""
    return sum(fields.get(name, 0) % (1 << width) << low for name, low, width in _places(layout))


def unpack(layout: Layout, bits: int) -> dict[str, int]:
    """The fields of those bits."""
    return {name: (bits >> low) % (1 << width) for name, low, width in _places(layout)}


def _places(layout: Layout) -> Iterator[tuple[str, int, int]]:
    return zip(layout, accumulate(layout.values(), initial=0), layout.values(), strict=False)


def last_frame(received: bytes) -> bytes:
    """The bytes from the last mark on."""
    marks = [index for index, byte in enumerate(received) if byte & MARK]
    return received[marks[-1] :] if marks else b""


def _seal(bits: int) -> bytes:
    check = zlib.crc32(bits.to_bytes(LAYOUT_BITS // 8, "little")) ^ 0xFFFFFFFF
    first, *others = split(bits | check << LAYOUT_BITS, BITS_PER_BYTE, FRAME_BYTES)
    return bytes([first << 1 | MARK, *(group << 1 for group in others)])
