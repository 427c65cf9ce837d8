"""The named cores: the bases, each of which can take options, as in `fast+rsa`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

from .. import multipliers
from ..abi import MAX_MODULUS_BITS
from .configuration import Configuration
from .options import MANY, OPTIONS, behind_one_queue, with_options

Cores = str | Configuration | Sequence[str | Configuration]
"""A core's name or its parameters, or a list of those for different cores behind one queue."""


@dataclass(frozen=True)
class Base:
    """A named core, and what it is for. A comparison core is there to be set beside a paper's."""

    purpose: str
    configuration: Configuration
    is_comparison: bool = False


_basic = partial(Configuration, fast_ecdsa=False, sets=("weierstrass",))
_FAST = Configuration(
    multiplier=multipliers.folding, multipliers=1, inverter="divsteps", large_tables=True
)

BASES = {
    "default": Base("Curves on any FPGA, in the least logic for its speed", Configuration()),
    "fast": Base("The most speed on any curve", _FAST),
    "full": Base(
        "Curves and RSA on one core, as TLS needs",
        Configuration(
            sets=("weierstrass", "curve25519", "rsa"),
            max_bits=MAX_MODULUS_BITS,
            multiplier=multipliers.wide_fpmm,
            inverter="divsteps",
        ),
    ),
    "xc7": Base("The most speed on any curve on a Xilinx 7 series part, which is fast's", _FAST),
    "small": Base(
        "Curves of up to 256 bits on an iCE40UP5K",
        _basic(
            max_bits=256,
            multipliers=1,
            window_bits=4,
            compact=True,
            multiplier=multipliers.short_chain,
        ),
    ),
    "hardened": Base(
        "Blinding and fault detection, for keys from the host", Configuration(hardened=True)
    ),
    "vault": Base(
        "A root of trust: hardened, with keys that stay on the chip",
        Configuration(
            sets=("weierstrass", "curve25519"), hardened=True, inverter="divsteps", key_slots=8
        ),
    ),
    **{
        name: Base(f"The most speed on {name} alone", Configuration(curve=name))
        for name in ("P-256", "Curve25519", "secp256k1", "P-384")
    },
    "iddmm32": Base(
        "Amiet, Curiger and Zbinden's multiplier, with 32-bit words",
        _basic(max_bits=1024, multiplier=multipliers.iddmm32),
        is_comparison=True,
    ),
    "iddmm64": Base(
        "Amiet, Curiger and Zbinden's multiplier, with 64-bit words",
        _basic(max_bits=1024, multiplier=multipliers.iddmm64),
        is_comparison=True,
    ),
    "rectangular": Base(
        "Gallin and Tisserand's multiplier, on the DSP48E1's full 17×24 bits",
        Configuration(multiplier=multipliers.rectangular_fpmm, inverter="divsteps"),
        is_comparison=True,
    ),
    "rsa": Base(
        "RSA alone",
        Configuration(
            sets=("rsa",),
            max_bits=MAX_MODULUS_BITS,
            window_bits=3,
            multiplier=multipliers.paper_chain,
            headroom_bits=2,
        ),
    ),
    "kummer": Base(
        "Gallin and Tisserand's processor for a surface of genus 2",
        _basic(
            sets=("kummer",),
            max_bits=128,
            headroom_bits=8,
            window_bits=2,
            multiplier=multipliers.f44,
        ),
        is_comparison=True,
    ),
}

PRESETS = {name: base.configuration for name, base in BASES.items()}


def resolve(core: Cores) -> Configuration:
    """Returns the configuration that a name such as `fast+rsa`, or a list of cores, stands for."""
    if isinstance(core, Configuration):
        return core
    if isinstance(core, list | tuple) and core:
        return behind_one_queue([*map(resolve, core)])
    if not isinstance(core, str) or core.split("+")[0] not in PRESETS:
        raise ValueError(
            f"Core must be one of {', '.join(PRESETS)}, not {core!r}. "
            f"Options may follow, each after a +: {', '.join(OPTIONS)}, {MANY}"
        )
    return PRESETS.get(core) or _compose(core)


@cache
def _compose(name: str) -> Configuration:
    """The core is compiled only when it is used, since a cached simulator needs no microcode."""
    base, *options = name.split("+")
    try:
        return with_options(PRESETS[base], options)
    except ValueError as error:
        raise ValueError(f"The core {name} cannot be built. {error}") from None
