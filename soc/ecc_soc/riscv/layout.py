"""The numbers that the system's gateware, its boot ROM and the host agree on."""

from ecc_core.abi import MAX_BITS

ROM_BASE = 0x0000_0000
RAM_BASE = 0x1000_0000
UART_BASE = 0x2000_0000
ECC_BASE = 0x3000_0000
MIN_VERSION_BASE = 0x4000_0000

ROM_BYTES = 8 << 10
RAM_BYTES = 64 << 10
MAX_IMAGE_BYTES = RAM_BYTES - (4 << 10)  # the rest is the stack
BAUD = 115_200

NUMBER_BYTES = MAX_BITS // 8
KEY_BASE = ROM_BASE + ROM_BYTES - (12 + 8 * NUMBER_BYTES)
SCHEME_ECDSA = 1
SCHEME_ED25519 = 2
FRAME_MARK = int.from_bytes(b"FPB1", "little")  # its last letter is the frame's version
STAMPED_FRAME_MARK = int.from_bytes(b"FPB2", "little")
STAMP_MARK = int.from_bytes(b"\0\0FV", "little")  # an illegal instruction, so no program starts so
STAMP_BYTES = 8
MAX_VERSION = (1 << 32) - 1


def header() -> str:
    """Returns system_map.h, which defines this module's numbers for C."""
    numbers = {name: value for name, value in globals().items() if isinstance(value, int)}
    return "".join(f"#define SYSTEM_{name} {value:#x}u\n" for name, value in numbers.items())
