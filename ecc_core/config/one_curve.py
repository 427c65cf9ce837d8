"""What follows from building a core for one curve."""

from collections.abc import Collection, Sequence
from typing import Any

from fpmm import Timing
from fpmm.multipliers.solinas.plan import MAX_ROWS, plan
from fpmm.support.arguments import check_integer
from fpmm.support.words import count_words

from ..abi import WINDOW_WORD_BITS
from ..curves import Curve, by_name
from ..curves.curve25519 import CURVE25519, Curve25519Parameters
from ..isa.kernels import product_hop
from ..isa.machine import Machine
from ..programs.catalog import SETS

OneCurve = Curve | Curve25519Parameters

PAGES = 12
"""The pages of tables, which share the field unit's registers with the working ones."""

_NAMES_OF_25519 = ("curve25519", "ed25519", "x25519")
_EXPORT_BITS = 3  # an exported sum has a sign, and may be a little above the limbs' reach
_LEAST_WORDS = 2
_FIXED = {
    **dict.fromkeys(("max_bits", "curve_bits"), "its size is the curve's"),
    **dict.fromkeys(("multiplier", "multipliers"), "its multiplier is made for the prime"),
    "inverter": "it has an inverter of its own",
    "compact": "it needs distributed RAM",
    "hardened": "blinding is built only for cores that load their curve, such as hardened or vault",
}


def find_curve(curve: object) -> OneCurve:
    """Returns the curve that a `Configuration` is given, as itself or by name."""
    if isinstance(curve, str):
        return CURVE25519 if curve.lower() in _NAMES_OF_25519 else by_name(curve)
    if not isinstance(curve, Curve) and curve != CURVE25519:
        raise TypeError(f"Curve must be a Curve or a curve's name, not {curve!r}")
    return curve if isinstance(curve, Curve) else CURVE25519


def own_set(curve: OneCurve) -> str:
    """Returns the name of the command set that works on the curve."""
    return "weierstrass" if isinstance(curve, Curve) else "curve25519"


def check_fit(curve: OneCurve, rows: int, sets: Sequence[str], changed: Collection[str]) -> None:
    """Raises `ValueError` unless the curve's core can have the sets and `changed` parameters."""
    check_integer("Rows", rows, 1, MAX_ROWS)
    core = f"A core for {curve.name} alone"
    try:
        plan(curve.p, rows)
    except ValueError as error:
        advice = "A core that loads its prime at run time, such as fast, takes any curve"
        raise ValueError(f"{core} cannot be built. {error}. {advice}") from None
    if (own := own_set(curve)) not in sets:
        raise ValueError(f"{core} must have the set {own}")
    for name in (name for name in sets if name in SETS and name != own):
        raise ValueError(f"{core} cannot have the set {name}, which works modulo other numbers")
    for name in (name for name in _FIXED if name in changed):
        raise ValueError(f"{core} cannot set {name}: {_FIXED[name]}")


def machine_for(curve: OneCurve, rows: int, dense: bool, **common: Any) -> Machine:
    """Returns the sizes and the timing of a core for one curve. Its registers have one length."""
    field = plan(curve.p, rows, dense)
    bits = max(curve.bits + common["headroom_bits"], field.radix.bits + _EXPORT_BITS)
    words = max(_LEAST_WORDS, count_words(bits, WINDOW_WORD_BITS))
    return Machine(
        word_bits=WINDOW_WORD_BITS,
        min_words=words,
        tuned_words=words,
        multipliers=0,
        capacity=0,
        flush_products=0,
        timing=Timing(field.product_cycles, field.interval, product_hop(field)),
        has_inverter=True,
        field=field,
        **common,
    )
