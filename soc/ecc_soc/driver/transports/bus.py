"""The interface through which the driver reaches a core, and the error for a faulty core."""

from typing import Protocol

OBSOLETE_CORE = (
    "This core was built from release 0.1.0, and can leak a word of a key: "
    "rebuild it with this release"
)


class DeviceError(Exception):
    """The core did not behave as a working one does."""


class Bus(Protocol):
    """What the driver needs of a bus: 32-bit accesses, at byte offsets from the core's base."""

    def read(self, address: int) -> int:
        """Returns the word at a byte offset."""
        ...

    def write(self, address: int, value: int) -> None:
        """Writes a word at a byte offset."""
        ...

    def idle(self, cycles: int) -> int | None:
        """Lets at least that many of the core's cycles pass, unless it returns another count."""
        ...
