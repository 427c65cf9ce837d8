"""The register map: the one definition that the gateware, the driver and the manual share."""

from dataclasses import dataclass
from typing import Literal

from ecc_core.abi import EXTRA_SLOT_BITS, MAX_COMMAND, Slot

IDENTITY = int.from_bytes(b"FPMM", "big")
MAP_VERSION = 1  # released drivers refuse any other, so the map grows only by addition

WORD_BYTES = 4
ADDRESS_BITS = 14
WINDOW_BASE = 0x2000
SLOT_BYTES = 0x200
EXTRA_BASE = 0x1000
EXTRA_SLOT_BYTES = EXTRA_SLOT_BITS // 8

Access = Literal["R", "W", "RW", "RW1C"]


@dataclass(frozen=True)
class Field:
    """Some bits of a register."""

    name: str
    low: int
    width: int
    meaning: str

    def of(self, word: int) -> int:
        """Its value in a word that was read."""
        return word >> self.low & (1 << self.width) - 1


@dataclass(frozen=True)
class Register:
    """One word of the map, with one kind of access. Bits that are in no field read as zero."""

    name: str
    address: int
    access: Access
    fields: tuple[Field, ...]
    locked_while_busy: bool = False


def _whole(name: str, address: int, access: Access, meaning: str, **more: bool) -> Register:
    return Register(name, address, access, (Field("value", 0, 32, meaning),), **more)


BUSY = Field("busy", 0, 1, "A command, or the erasure that follows a reset, is running")
NEEDS_ENTROPY = Field("needs_entropy", 1, 1, "The core has an entropy pool, and it is not full")
OUTCOME = Field("outcome", 8, 8, "How the last command ended; NONE while busy")
DONE = Field("done", 0, 1, "A command has ended, well or badly")
REFUSED = Field("refused", 1, 1, "A bus access was acknowledged but not carried out")

ID = _whole("ID", 0x00, "R", f"{IDENTITY:#010x}, the letters FPMM")
VERSION = _whole("VERSION", 0x04, "R", f"{MAP_VERSION}, the version of this map")
MAX_BITS = _whole("MAX_BITS", 0x08, "R", "The largest SIZE that this core takes")
SIZE = _whole(
    "SIZE", 0x0C, "RW", "The numbers' bits, for a command that takes a size", locked_while_busy=True
)
COMMAND = _whole("COMMAND", 0x10, "W", "Starts that command", locked_while_busy=True)
STATUS = Register("STATUS", 0x14, "R", (BUSY, NEEDS_ENTROPY, OUTCOME))
CYCLES = _whole("CYCLES", 0x18, "R", "The cycles for which the last command has been busy")
EVENTS = Register("EVENTS", 0x1C, "RW1C", (DONE, REFUSED))
IRQ_ENABLE = Register(
    "IRQ_ENABLE",
    0x20,
    "RW",
    tuple(
        Field(f.name, f.low, 1, f"`irq` is high while EVENTS.{f.name} is") for f in EVENTS.fields
    ),
)
COMMANDS = _whole("COMMANDS", 0x24, "R", "Bit c is set if this core has the command c")
ABORT = _whole("ABORT", 0x28, "W", "Any write stops the core, erases it and unloads it")
ENTROPY = _whole("ENTROPY", 0x2C, "W", "Random bits for the entropy pool, if that has room")

FEATURES = Register(
    "FEATURES",
    0x40,
    "R",
    tuple(
        Field(name, bit, 1, meaning)
        for bit, (name, meaning) in enumerate(
            {
                "present": "The core has this register and those below",
                "weierstrass": "It has the commands on Weierstrass curves",
                "curve25519": "It has X25519 and Ed25519",
                "rsa": "It has modular powers and RSA",
                "kummer": "It has the Kummer commands",
                "kummer_aliases": "Its commands 24 and 25 are those too, and not a user's",
                "own": "It has commands of a user's own",
                "hardened": "It is hardened",
                "entropy": "It has an entropy pool",
            }.items()
        )
    ),
)
CURVE_BITS = _whole("CURVE_BITS", 0x44, "R", "The largest SIZE that the commands on curves take")
SLOTS = _whole("SLOTS", 0x48, "R", "How many slots the window has")
SECRET_SLOTS = _whole("SECRET_SLOTS", 0x4C, "R", "Bit s is set if slot s is write-only")
RESULT_SLOTS = _whole("RESULT_SLOTS", 0x50, "R", "Bit s is set if slot s is read-only")

COMMAND_LISTS = (
    COMMANDS,
    *(
        _whole(f"COMMANDS_{n}", 0x50 + 4 * n, "R", f"As COMMANDS, for the command {32 * n} + c")
        for n in range(1, MAX_COMMAND // 32 + 1)
    ),
)

REGISTERS = (
    *(ID, VERSION, MAX_BITS, SIZE, COMMAND, STATUS, CYCLES),
    *(EVENTS, IRQ_ENABLE, COMMANDS, ABORT, ENTROPY),
    *(FEATURES, CURVE_BITS, SLOTS, SECRET_SLOTS, RESULT_SLOTS, *COMMAND_LISTS[1:]),
)


def slot_address(slot: int) -> int:
    """The byte address of a slot's least significant word."""
    if slot < len(Slot):
        return WINDOW_BASE + SLOT_BYTES * slot
    return EXTRA_BASE + EXTRA_SLOT_BYTES * (slot - len(Slot))


def slot_bytes(slot: int) -> int:
    """The room that the map has for a slot."""
    return SLOT_BYTES if slot < len(Slot) else EXTRA_SLOT_BYTES
