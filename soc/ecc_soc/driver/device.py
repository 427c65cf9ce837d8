"""Registers, slots and commands, with no check on the numbers that go through them."""

import secrets
from collections.abc import Callable

from ecc_core.abi import WINDOW_WORD_BITS, Outcome, Slot, slot_name
from ecc_core.commands import KUMMER_ALIASES, Command
from fpmm.words import count_words, join, split

from .. import registers
from .bus import Bus, DeviceError

_POLL_CYCLES = 256
_TELLTALES = {"weierstrass": Command.MULTIPLY, "curve25519": Command.X25519, "rsa": Command.MODEXP}
_MOST_ENTROPY_WORDS = 1024  # far more than any pool holds


class Device:
    """One peripheral on a bus. It refuses a core whose register map it does not know.

    Attributes
    ----------
    max_bits, curve_bits, slots : int
        What its registers of those names hold.
    commands : int
        Bit c is set if it has the command c.
    features : frozenset of str
        The fields of FEATURES that are set.
    """

    def __init__(self, bus: Bus) -> None:
        self.bus = bus
        found = bus.read(registers.ID.address), bus.read(registers.VERSION.address)
        if found != (registers.IDENTITY, registers.MAP_VERSION):
            raise DeviceError(f"No known core answers: ID is {found[0]:#x}, VERSION is {found[1]}")
        self.max_bits = bus.read(registers.MAX_BITS.address)
        self.commands = bus.read(registers.COMMANDS.address)
        self.curve_bits, self.slots, self.features = self.max_bits, len(Slot), frozenset[str]()
        self._discover()
        # Far more than the slowest core needs, but an end all the same.
        self._timeout = 100 * self.max_bits * (self.max_bits // 16 + 16) ** 2
        self.wait()

    def write_slot(self, slot: int, value: int, bits: int) -> None:
        """Writes every word that a number of `bits` bits takes."""
        words = split(value, WINDOW_WORD_BITS, count_words(bits, WINDOW_WORD_BITS))
        for address, word in zip(self._addresses(slot, bits), words, strict=True):
            self.bus.write(address, word)

    def read_slot(self, slot: int, bits: int) -> int:
        """The number of `bits` bits in a slot."""
        return join(map(self.bus.read, self._addresses(slot, bits)), WINDOW_WORD_BITS)

    def abort(self) -> None:
        """Stops any command, and waits for the erasure."""
        self.bus.write(registers.ABORT.address, 1)
        self.wait()

    def fill_pool(self, draw: Callable[[int], int] = secrets.randbits) -> None:
        """Feeds a core that wants random numbers. By default they are the operating system's."""
        for _ in range(_MOST_ENTROPY_WORDS):
            if not registers.NEEDS_ENTROPY.of(self.bus.read(registers.STATUS.address)):
                return
            self.bus.write(registers.ENTROPY.address, draw(WINDOW_WORD_BITS))
        raise DeviceError("The core's entropy pool does not fill")

    def check_success(self) -> None:
        """Raises unless the success stands: a hardened core may withdraw it during a read."""
        if registers.OUTCOME.of(self.bus.read(registers.STATUS.address)) != Outcome.SUCCESS:
            raise DeviceError("The core has no result: its last command did not end in success")

    def run(
        self, command: int, progress: Callable[[int], None] | None = None
    ) -> tuple[Outcome, int]:
        """Starts a command and waits for it. Returns its outcome and the cycles that it took."""
        self.bus.write(registers.COMMAND.address, command)
        code = registers.OUTCOME.of(self.wait(progress))
        if code not in set(Outcome):
            raise DeviceError(f"The core ended with the unknown outcome {code:#x}")
        return Outcome(code), self.bus.read(registers.CYCLES.address)

    def wait(self, progress: Callable[[int], None] | None = None) -> int:
        """Returns STATUS once the core is idle. `progress` is told the cycles waited so far."""
        for waited in range(0, self._timeout, _POLL_CYCLES):
            status = self.bus.read(registers.STATUS.address)
            if not registers.BUSY.of(status):
                return status
            if progress is not None:
                progress(waited)
            self.bus.idle(_POLL_CYCLES)
        raise DeviceError(f"The core is still busy after {self._timeout} cycles")

    def check_slot(self, slot: int, bits: int) -> None:
        """Raises unless the core has that slot, with room for `bits` bits."""
        if not (isinstance(slot, int) and 0 <= slot < self.slots):
            raise ValueError(f"A slot must be from 0 to {self.slots - 1}, not {slot!r}")
        if bits > (room := 8 * registers.slot_bytes(slot)):
            raise ValueError(f"{slot_name(slot)} holds {room} bits, not {bits}")

    def _addresses(self, slot: int, bits: int) -> range:
        self.check_slot(slot, bits)
        start, step = registers.slot_address(slot), registers.WORD_BYTES
        return range(start, start + step * count_words(bits, WINDOW_WORD_BITS), step)

    def _discover(self) -> None:
        """A core without FEATURES refuses the read. Its commands then tell what it has."""
        bus, refused = self.bus, registers.REFUSED
        was_refused = refused.of(bus.read(registers.EVENTS.address))
        if word := bus.read(registers.FEATURES.address):
            self.features = frozenset(f.name for f in registers.FEATURES.fields if f.of(word))
            self.curve_bits = bus.read(registers.CURVE_BITS.address)
            self.slots = bus.read(registers.SLOTS.address)
            further = (bus.read(register.address) for register in registers.COMMAND_LISTS[1:])
            self.commands = join([self.commands, *further], WINDOW_WORD_BITS)
            return
        if not was_refused:
            bus.write(registers.EVENTS.address, 1 << refused.low)
        names = {name for name, command in _TELLTALES.items() if self.commands >> command & 1}
        if all(self.commands >> code & 1 for code in KUMMER_ALIASES):
            names |= {"kummer", "kummer_aliases"}
        self.features = frozenset(names)
