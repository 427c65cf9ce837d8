"""The list of FPGA families. Each is defined in a module of its own, beside its cells."""

from .description import Family
from .ecp5 import ECP5
from .ice40 import ICE40
from .mac import Mac, Portable
from .nexus import NEXUS
from .ram import InferredRam
from .xc7 import XC7

PORTABLE = Family("portable", Portable, InferredRam)

FAMILIES = {family.name: family for family in (PORTABLE, ECP5, XC7, ICE40, NEXUS)}


def family_of(cell: type[Mac]) -> Family:
    """Returns the family whose DSP cell is `cell` or a base class of it, or else `PORTABLE`."""
    return next((family for family in FAMILIES.values() if issubclass(cell, family.mac)), PORTABLE)


def synthesisable() -> list[str]:
    """Returns the names of the families that Yosys can synthesise for."""
    return [name for name, family in FAMILIES.items() if family.synthesis]


def find_target(family: str | Family) -> Family:
    """Returns the family to synthesise for, given as itself or by name.

    Raises `ValueError` for a family with no synthesis script.
    """
    if isinstance(family, Family):
        family.require_synthesis()
        return family
    if family not in synthesisable():
        raise ValueError(f"Family must be one of {', '.join(synthesisable())}, not {family!r}")
    return FAMILIES[family]
