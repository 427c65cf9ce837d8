"""The FPGA families, and the cells that differ between them: DSP blocks and block RAM."""

from .ecp5 import MULT18X18D
from .family import ECP5, FAMILIES, ICE40, NEXUS, PORTABLE, XC7, Family
from .ice40 import SB_MAC16
from .mac import Mac, Portable
from .nexus import MULT18X18
from .xc7 import DSP48E1

__all__ = [
    "DSP48E1",
    "ECP5",
    "FAMILIES",
    "ICE40",
    "MULT18X18",
    "MULT18X18D",
    "NEXUS",
    "PORTABLE",
    "SB_MAC16",
    "XC7",
    "Family",
    "Mac",
    "Portable",
]
