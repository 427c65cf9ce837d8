"""Pipelined modular multipliers and adders, in Amaranth HDL."""

from typing import TYPE_CHECKING

from .support.lazy import on_first_use

if TYPE_CHECKING:
    from . import cells
    from .adder.modular import ModularAdder
    from .hdl.secrecy import Secrecy, declare_ram
    from .inverter.unit import Inverter
    from .multipliers.folding import Folding
    from .multipliers.fpmm import FPMM
    from .multipliers.iddmm import IDDMM
    from .multipliers.interface import Multiplier, Timing
    from .multipliers.mersenne import MersenneBooth, MersenneDSP, MersenneMontgomery, MersenneSerial
    from .multipliers.pe_chain import PEChain
    from .multipliers.rectangular import RectangularFPMM
    from .multipliers.solinas.multiplier import Solinas
    from .multipliers.systolic import Systolic
    from .radix2.unit import Radix2Unit
else:
    __getattr__ = on_first_use(__name__)

__all__ = [
    "FPMM",
    "IDDMM",
    "Folding",
    "Inverter",
    "MersenneBooth",
    "MersenneDSP",
    "MersenneMontgomery",
    "MersenneSerial",
    "ModularAdder",
    "Multiplier",
    "PEChain",
    "Radix2Unit",
    "RectangularFPMM",
    "Secrecy",
    "Solinas",
    "Systolic",
    "Timing",
    "cells",
    "declare_ram",
]
