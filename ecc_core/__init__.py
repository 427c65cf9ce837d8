"""A constant-time elliptic-curve coprocessor for any prime curve, in Amaranth HDL."""

from typing import TYPE_CHECKING

from fpmm.lazy import on_first_use

from . import curves
from .abi import Command, Outcome, Slot

if TYPE_CHECKING:
    from .configuration import PRESETS, Configuration
else:
    __getattr__ = on_first_use(
        __name__, {"PRESETS": ".configuration", "Configuration": ".configuration"}
    )

__all__ = ["PRESETS", "Command", "Configuration", "Outcome", "Slot", "curves"]
