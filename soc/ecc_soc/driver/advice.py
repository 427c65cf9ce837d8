"""Names the cores that have a command, for the error about a core that lacks it."""

from functools import cache
from typing import TYPE_CHECKING

from ecc_core.abi import MAX_BITS
from ecc_core.abi.commands import BUILT_IN, Command
from ecc_core.curves import Curve
from ecc_core.programs.catalog import SET_OF

from ..curve_id import AnyCurve

if TYPE_CHECKING:
    from ecc_core.config.configuration import Configuration

_EXAMPLE_BASE = "fast"


@cache
def presets_with(command: int, bits: int = 0, curve: AnyCurve | None = None) -> str:
    """Returns the advice for a user who needs `command` on numbers of `bits` bits, or on `curve`.

    An example is "choose the preset full or rsa, or an option as in fast+rsa".
    """
    # These load Amaranth, which a board's driver needs only here.
    from ecc_core.config.options import OPTIONS, with_options
    from ecc_core.config.presets import BASES, PRESETS

    if command not in BUILT_IN:
        return "no preset would do"
    usual = (name for name, base in BASES.items() if not base.is_comparison)
    usual = (name for name in usual if PRESETS[name].fixed_curve in (None, curve))
    names = [name for name in usual if _can_run(PRESETS[name], command, bits)]
    ways = []
    if names:
        ways.append(f"the preset {' or '.join(filter(None, (', '.join(names[:-1]), names[-1])))}")
    if _EXAMPLE_BASE not in names:
        adding = (name for name in OPTIONS if name != "wide")  # which adds no command
        cores = ((name, with_options(PRESETS[_EXAMPLE_BASE], [name])) for name in adding)
        if option := next((name for name, core in cores if _can_run(core, command, bits)), None):
            ways.append(f"an option as in {_EXAMPLE_BASE}+{option}")
    if ways:
        return f"choose {', or '.join(ways)}"
    if 0 < bits <= MAX_BITS:
        return f"build a core from a Configuration with max_bits={bits}"
    return "no preset would do"


def _can_run(core: "Configuration", command: int, bits: int) -> bool:
    is_wide = command in SET_OF and SET_OF[command].wide
    return core.supports(Command(command)) and bits <= (
        core.max_bits if is_wide else core.curve_limit
    )


def too_large(what: str, bits: int, limit: int, command: int) -> str:
    """Returns the error for a curve or a modulus of `bits`, where `command` takes only `limit`."""
    return (
        f"The {what} is too large: {bits} bits, and the core takes {limit}: "
        f"{presets_with(command, bits)}"
    )


def other_curve(own: AnyCurve | None, wanted: AnyCurve) -> str:
    """Returns the error for a core that is built for the curve `own`, or for one with no name."""
    load = Command.LOAD_CURVE if isinstance(wanted, Curve) else Command.LOAD_25519
    name = "another curve" if own and wanted.name == own.name else wanted.name
    return f"{built_for(own)}, not for {name}: {presets_with(load, wanted.bits, wanted)}"


def no_core_for(curve: AnyCurve) -> str:
    """Returns the error for a curve that none of the different cores behind a queue takes."""
    return f"No core here takes {curve.name}: add one for that curve, or one for any such as fast"


def built_for(own: AnyCurve | None) -> str:
    """Returns the words that a core is built for the curve `own`, or for one with no name."""
    is_named = own is not None and own.name != Curve.name
    return f"This core is built for {own.name if own and is_named else 'one custom curve'} alone"
