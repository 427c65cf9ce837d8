"""The checksum by which the register CURVE_ID and the C driver name a curve.

It finds mistakes, but is no defence against a forged curve. A core for one curve compares every
number of a load for itself.
"""

import struct
import zlib

from ecc_core.curves import NAMED, Curve
from ecc_core.curves.curve25519 import CURVE25519, Curve25519Parameters

AnyCurve = Curve | Curve25519Parameters

_WORD = 0xFFFF_FFFF


def checksum(curve: AnyCurve) -> int:
    """Returns two CRC-32s: the low word is of n, and the high word of the other five numbers."""
    numbers = (curve.n, curve.p, curve.a, curve.b, curve.gx, curve.gy)
    of_n, *others = (crc(number.to_bytes((curve.bits + 7) // 8)) for number in numbers)
    return crc(struct.pack("<5I", *others)) << 32 | of_n


def identify(curve_id: int) -> AnyCurve | None:
    """Returns the named curve that has a checksum, if any."""
    return next(
        (each for each in (CURVE25519, *NAMED.values()) if checksum(each) == curve_id), None
    )


def crc(content: bytes) -> int:
    """Returns zlib's CRC-32, but with a register that starts at zero and is not inverted."""
    return zlib.crc32(content, _WORD) ^ _WORD
