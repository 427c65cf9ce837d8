"""The base class of each family's PLL, which chooses dividers within the data sheet's limits."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import ceil
from typing import Any

from amaranth import Module, Signal

MIN_MHZ, MAX_MHZ = 16, 275  # what every family's can give


@dataclass(frozen=True)
class Dividers:
    """A PLL's dividers.

    The oscillator runs at input / `reference` × `feedback`, and the clock at the oscillator's rate
    / `output`.
    """

    reference: int
    feedback: int
    output: int


class Pll(ABC):
    """A PLL that makes the design's clock from the one on a pin.

    `mhz` is the highest rate that it can give, up to `limit_mhz`. Given `core_limit_mhz`, the
    same oscillator also makes `core_clock`, at `core_mhz`. That needs `has_core_clock`.
    """

    detector_mhz: tuple[int, int]
    oscillator_mhz: tuple[int, int]
    max_feedback: int
    min_feedback, max_reference = 2, 16
    outputs: range | tuple[int, ...] = range(1, 129)
    has_core_clock = False

    def __init__(
        self, input_mhz: float, limit_mhz: float, core_limit_mhz: float | None = None
    ) -> None:
        for limit in (limit_mhz, core_limit_mhz):
            if limit is not None and not MIN_MHZ <= limit <= MAX_MHZ:
                raise ValueError(f"The clock must be from {MIN_MHZ} to {MAX_MHZ} MHz, not {limit}")
        self._core_limit = core_limit_mhz and Fraction(core_limit_mhz)
        self.input_mhz = Fraction(input_mhz)
        choices = list(self._choices(Fraction(limit_mhz)))
        if not choices:
            raise ValueError(
                f"This part's PLL cannot make a clock from the board's {input_mhz:g} MHz: it needs "
                f"at least {self.detector_mhz[0]} MHz"
            )
        # Among equals, the fastest detector and a central oscillator have the least jitter.
        self.dividers = max(
            choices,
            key=lambda d: (self._rate(d), self._core_rate(d), -d.reference, -self._off(d)),
        )
        self.mhz = float(self._rate(self.dividers))
        self.core_mhz = float(self._core_rate(self.dividers)) or None
        self.core_clock = Signal(name="own_clock")

    def _core_rate(self, dividers: Dividers) -> Fraction:
        if not self._core_limit:
            return Fraction(0)
        return self._rate(dividers) * dividers.output / self._core_output(dividers)

    def _core_output(self, dividers: Dividers) -> int:
        assert self._core_limit
        return ceil(self._rate(dividers) * dividers.output / self._core_limit)

    def _rate(self, dividers: Dividers) -> Fraction:
        return self.input_mhz * dividers.feedback / (dividers.reference * dividers.output)

    def _off(self, dividers: Dividers) -> Fraction:
        return abs(2 * self._rate(dividers) * dividers.output - sum(self.oscillator_mhz))

    def _choices(self, limit_mhz: Fraction) -> Iterator[Dividers]:
        feedbacks = range(self.min_feedback, self.max_feedback + 1)
        for reference, feedback in product(range(1, self.max_reference + 1), feedbacks):
            detector = self.input_mhz / reference
            rates = (detector, self.detector_mhz), (detector * feedback, self.oscillator_mhz)
            if all(low <= rate <= high for rate, (low, high) in rates):
                least = ceil(detector * feedback / limit_mhz)
                if enough := [output for output in self.outputs if output >= least]:
                    yield Dividers(reference, feedback, enough[0])

    @abstractmethod
    def add(self, m: Module, pin: Any, clock: Signal, locked: Signal) -> None:
        """Adds the primitive to `m`, from `pin` to `clock`. `locked` is asynchronous."""
