"""The multipliers by name, with the options that each takes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..cells import PORTABLE, Family
from .folding import Folding
from .fpmm import FPMM
from .fpmm.spec import parse_spec
from .iddmm import IDDMM
from .interface import Multiplier
from .mersenne import MersenneBooth, MersenneDSP, MersenneMontgomery, MersenneSerial
from .pe_chain import PEChain
from .rectangular import RectangularFPMM
from .solinas.multiplier import Solinas
from .systolic import Systolic


@dataclass(frozen=True)
class Design:
    make: Callable[..., Multiplier]
    options: tuple[str, ...] = ()
    cells: tuple[str, ...] = ()
    """The arguments that `make` takes from a family: `cell` (the DSP block), `ram`, or `family`."""


def _fpmm(
    *,
    family: Family,
    spec: str | None = None,
    variant: str | None = None,
    ram: str | None = None,
    **options: Any,
) -> FPMM:
    if spec is not None:
        bits, backpressure = options.pop("bits", None), options.pop("backpressure", True)
        if options or variant or ram:
            raise ValueError("A spec sets all of the FPMM's options, so it goes with no other")
        return FPMM(**parse_spec(spec, bits=bits, family=family), backpressure=backpressure)
    storage = family.ram if ram == "block" else None
    return FPMM(small=variant == "small", ram=storage, cell=family.mac, **options)


DESIGNS = {
    "fpmm": Design(
        _fpmm,
        ("word_bits", "slots", "latency_reduction", "variant", "ram", "spec", "min_bits"),
        ("family",),
    ),
    "fpmm-17x24": Design(RectangularFPMM, ("min_bits",), ("cell",)),
    "systolic": Design(Systolic, ("words",), ("cell",)),
    "mersenne-montgomery": Design(MersenneMontgomery),
    "mersenne-serial": Design(MersenneSerial),
    "mersenne-booth": Design(MersenneBooth),
    "mersenne-dsp": Design(MersenneDSP, ("dsp",), ("cell",)),
    "pe-chain": Design(PEChain, ("elements", "word_bits", "words", "min_bits"), ("cell", "ram")),
    "iddmm": Design(IDDMM, ("word_bits", "min_bits"), ("cell",)),
    "folding": Design(Folding, ("min_bits",), ("cell",)),
    "solinas": Design(Solinas, ("prime", "rows"), ("cell",)),
}


def make(name: str, *, family: Family = PORTABLE, **options: Any) -> Multiplier:
    """Returns the multiplier of that name, built from a family's cells.

    Every design takes `bits` and `backpressure`, and then its own `Design.options`.
    """
    if name not in DESIGNS:
        raise ValueError(f"Multiplier must be one of {', '.join(DESIGNS)}, not {name!r}")
    design = DESIGNS[name]
    for option in options.keys() - {"bits", "backpressure", *design.options}:
        raise ValueError(f"The {name} multiplier has no option {option.replace('_', '-')}")
    cells = {"cell": family.mac, "ram": family.ram, "family": family}
    return design.make(**{key: cells[key] for key in design.cells}, **options)
