"""The values of the registers by which a driver learns what a core has."""

from collections.abc import Iterable

from ecc_core import Configuration
from ecc_core.abi.sets import BuiltInSet
from fpmm.support.words import split

from .. import registers
from ..curve_id import checksum
from ..registers import Register


def constants(configuration: Configuration) -> dict[Register, int]:
    """Returns the value of each constant register of a core."""
    microcode, lists = configuration.microcode, registers.COMMAND_LISTS
    sets = {s.name if isinstance(s, BuiltInSet) else "own" for s in configuration.command_sets}
    has = dict.fromkeys(("present", *sets), True) | {
        "hardened": configuration.hardened,
        "entropy": microcode.uses_entropy and not configuration.has_drbg,
        "sha2": configuration.has_sha2,
        "drbg": configuration.has_drbg,
        "key_store": configuration.key_slots > 0,
        "both_curves": configuration.keeps_both_curves,
        "one_curve": configuration.fixed_curve is not None,
    }
    curve_id = checksum(curve) if (curve := configuration.fixed_curve) else 0
    return {
        registers.ID: registers.IDENTITY,
        registers.VERSION: registers.MAP_VERSION,
        registers.MAX_BITS: configuration.max_bits,
        registers.FEATURES: _mask(f.low for f in registers.FEATURES.fields if has.get(f.name)),
        registers.CURVE_BITS: configuration.curve_limit,
        **dict(zip(registers.CURVE_IDS, split(curve_id, 32, 2), strict=True)),
        registers.SLOTS: microcode.slots,
        registers.SECRET_SLOTS: _mask(microcode.secret_slots),
        registers.RESULT_SLOTS: _mask(microcode.result_slots),
        **dict(zip(lists, split(_mask(configuration.definitions), 32, len(lists)), strict=True)),
        **({registers.KEY_SLOTS: configuration.key_slots} if configuration.has_drbg else {}),
    }


def _mask(bits: Iterable[int]) -> int:
    return sum(1 << bit for bit in bits)
