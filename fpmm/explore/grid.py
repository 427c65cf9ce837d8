"""The grid of designs that a sweep tries: each multiplier, with several sets of options."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, cast

from ..cells import Family
from ..multipliers import catalog
from ..multipliers.fpmm import FPMM
from ..multipliers.interface import Multiplier, unbuilt
from ..multipliers.solinas.primes import choose_prime, spell

Options = dict[str, Any]


@dataclass(frozen=True)
class Point:
    """A multiplier of the catalog, with the options that it does not leave at their defaults."""

    multiplier: str
    options: Options = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The design's name within a sweep, such as `fpmm slots=2 word-bits=34`."""
        options = (f"{key.replace('_', '-')}={self.options[key]}" for key in sorted(self.options))
        return " ".join([self.multiplier, *options])

    def make(self, bits: int, family: Family) -> Multiplier:
        """Builds the multiplier for a modulus of `bits`, from the cells of `family`."""
        return catalog.make(self.multiplier, bits=bits, family=family, **self.options)


def _fpmm(bits: int, family: Family) -> list[Options]:
    """Returns the FPMM's grid. More pipeline slots than fill the pipeline only add latency."""
    grid: list[Options] = []
    for digits in (1, 2, 3, 4):
        width = {"word_bits": digits * family.digit_bits}
        full = cast(FPMM, unbuilt(Point("fpmm", width).make(bits, family))).slots
        grid += [width | {"slots": slots} for slots in sorted({1, min(2, full), full})]
        if digits == 2:
            grid += [grid[-1] | {"variant": "small"}, grid[-1] | {"ram": "block"}]
    return grid


def _pe_chain(bits: int, family: Family) -> list[Options]:
    """Returns the chain's grid.

    Elements stop helping at about an eighth of the words, and the grid goes to twice that.
    """
    most = max(4, (bits // family.digit_bits + 1) // 4)
    return [{"elements": count} for count in (1, 2, 4, 8, 16, 32) if count <= most]


def _systolic(bits: int, family: Family) -> list[Options]:
    return [{"words": words} for words in (8, 16, 32, 64) if words <= max(8, bits // 4)]


_GRIDS: dict[str, Callable[[int, Family], list[Options]]] = {
    "fpmm": _fpmm,
    "pe-chain": _pe_chain,
    "systolic": _systolic,
    "iddmm": lambda bits, family: [{"word_bits": width} for width in (16, 32, 64)],
    "mersenne-dsp": lambda bits, family: [{"dsp": count} for count in (1, 4, 16)],
    "solinas": lambda bits, family: [{"rows": rows} for rows in (1, 2, 4)],
}


def points(
    bits: int, family: Family, multipliers: Iterable[str] = (), prime: str | None = None
) -> list[Point]:
    """Returns the grid of `multipliers`, or of the whole catalog.

    At least one point can be built. A design that takes a prime gets `prime`, or else the default
    prime of that width.
    """
    wanted = {multipliers} if isinstance(multipliers, str) else {*multipliers} or {*catalog.DESIGNS}
    for name in sorted(wanted - catalog.DESIGNS.keys()):
        raise ValueError(f"Multiplier must be one of {', '.join(catalog.DESIGNS)}, not {name!r}")
    grid = [
        Point(name, options)
        for name in catalog.DESIGNS
        if name in wanted
        for options in _options(name, bits, family, prime)
    ]
    refusals = []
    for point in grid:
        try:
            unbuilt(point.make(bits, family))
        except ValueError as error:
            refusals.append(f"{point.multiplier}: {error}")
        else:
            return grid
    raise ValueError(f"No chosen multiplier can be built ({refusals[0]})")


def _options(name: str, bits: int, family: Family, prime: str | None) -> list[Options]:
    try:
        grid = _GRIDS[name](bits, family) if name in _GRIDS else [{}]
        if "prime" in catalog.DESIGNS[name].options:
            grid = [options | {"prime": spell(choose_prime(prime, bits))} for options in grid]
        return grid
    except ValueError:  # the size is out of its range, which its one row will say
        return [{}]
