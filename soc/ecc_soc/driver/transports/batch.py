"""Batches of bus accesses. A serial line sends a batch at once, and other buses step by step."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ...registers import WORD_BYTES
from .bus import Bus, DeviceError
from .meter import Meter

MASK_BITS = 16
_POLL_CYCLES = 256


@dataclass(frozen=True)
class Write:
    """A step that writes `words` from `address` on, or all to that address if `fixed`.

    A write that `erases` what was just read may share the round trip of those reads. If a line
    then loses the reply, the transfer raises `LostError`.
    """

    address: int
    words: Sequence[int] = field(repr=False)
    fixed: bool = False
    erases: bool = False


@dataclass(frozen=True)
class Read:
    """A step that reads `count` words from `address` on. After a line fault it may be repeated."""

    address: int
    count: int = 1


@dataclass(frozen=True)
class Wait:
    """A step that polls `address` until the bits of `mask` are all zero, or all one if `high`.

    The timeout is about `cycles`, and a timeout of zero means a single check. `progress` may be
    called with the cycles waited so far.
    """

    address: int
    mask: int
    cycles: int = 0
    high: bool = False
    progress: Callable[[int], None] | None = None

    def __post_init__(self) -> None:
        if not 0 < self.mask < 1 << MASK_BITS:
            raise ValueError(
                f"The mask must be within the low {MASK_BITS} bits, not {self.mask:#x}"
            )

    def is_met(self, word: int) -> bool:
        """Returns whether a word that was read from `address` ends the wait."""
        return word & self.mask == (self.mask if self.high else 0)


Step = Write | Read | Wait


class UnmetError(DeviceError):
    """The `Wait` in `step` timed out. The steps before that one were made, and no later step."""

    def __init__(self, step: Wait) -> None:
        super().__init__(f"The core is still busy after {step.cycles} cycles")
        self.step = step


class LostError(DeviceError):
    """A line lost the reply to some reads, and a later `Write` has erased what they read."""

    def __init__(self) -> None:
        super().__init__(
            "The line lost the command's results, which the core had already erased: "
            "run the command again"
        )


class BatchBus(ABC):
    """The base of a `Bus` that takes a whole batch at once, and counts its traffic in `meter`."""

    meter: Meter
    words: int
    """How many words of steps and data one round trip carries."""

    @abstractmethod
    def transfer(self, steps: Sequence[Step]) -> list[list[int]]:
        """Makes the steps in order, and returns the words of each `Read`."""


def transfer(bus: Bus, steps: Sequence[Step]) -> list[list[int]]:
    """Makes the steps in order on any bus, and returns the words of each `Read`."""
    return bus.transfer(steps) if isinstance(bus, BatchBus) else _one_by_one(bus, steps)


def _one_by_one(bus: Bus, steps: Sequence[Step]) -> list[list[int]]:
    results = []
    for step in steps:
        match step:
            case Write(address, words, fixed):
                for index, word in enumerate(words):
                    bus.write(address + (0 if fixed else WORD_BYTES * index), word)
            case Read(address, count):
                results.append([bus.read(address + WORD_BYTES * index) for index in range(count)])
            case Wait():
                _wait(bus, step)
    return results


def _wait(bus: Bus, step: Wait) -> None:
    waited = 0
    while not step.is_met(bus.read(step.address)):
        if step.progress is not None:
            step.progress(waited)
        if waited >= step.cycles:
            raise UnmetError(step)
        waited += bus.idle(_POLL_CYCLES) or _POLL_CYCLES
