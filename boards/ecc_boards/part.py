"""The record of an FPGA: its resources, from its data sheet, and the cores that suit it."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True, kw_only=True)
class Part:
    """An FPGA's resources, in the units of a synthesis report, and its usual cores."""

    lut: int
    ff: int
    bram: int | Fraction
    dsp: int
    core: str
    """The usual core of the `bridge` top."""
    only_core: bool = False
    """Whether `core` is the only base that fits."""
    soc_core: str | None = None
    """The usual core of the `soc` top, or None if that top does not fit."""
    soc_sha2: bool = True
    """Whether the `soc` top leaves enough block RAM to add the hash engine to its core."""

    @property
    def resources(self) -> dict[str, int]:
        """The count of each resource."""
        return {name: getattr(self, name) for name in ("lut", "ff", "bram", "dsp")}

    def fits(self, area: Mapping[str, int]) -> bool:
        """Returns whether no count of `area` exceeds the part's. Routing may still fail."""
        return all(area[name] <= most for name, most in self.resources.items())
