"""The images that the boot ROM takes: their version stamps, and the frames that carry them."""

import struct

from fpmm.support.arguments import check_integer

from . import layout

STAMP_MARK = layout.STAMP_MARK.to_bytes(4, "little")


def stamp(image: bytes, version: int) -> bytes:
    """Returns an image with `version` in front, in the place of any that it has, to be signed."""
    check_integer("The version", version, 0, layout.MAX_VERSION)
    _, program = split_stamp(image)
    return STAMP_MARK + version.to_bytes(4, "little") + program


def split_stamp(image: bytes) -> tuple[int | None, bytes]:
    """Returns an image's version, or None if it has no stamp, and its program.

    Raises `ValueError` for a program that is empty or does not fit the RAM.
    """
    version = None
    if image.startswith(STAMP_MARK):
        version = int.from_bytes(image[len(STAMP_MARK) : layout.STAMP_BYTES], "little")
        image = image[layout.STAMP_BYTES :]
    if not 0 < len(image) <= layout.MAX_IMAGE_BYTES:
        limit = layout.MAX_IMAGE_BYTES
        raise ValueError(f"An image must have from 1 to {limit:,} bytes, not {len(image):,}")
    return version, image


def frame(image: bytes, signature: bytes) -> bytes:
    """Returns the bytes that carry a signed image, stamped or not, to the boot ROM over the UART.

    `signature` is r and s, each as wide as the curve, or Ed25519's.
    """
    version, program = split_stamp(image)
    mark, *more = [layout.FRAME_MARK] if version is None else [layout.STAMPED_FRAME_MARK, version]
    words = mark, len(program), len(signature), *more
    return struct.pack(f"<{len(words)}I", *words) + signature + program
