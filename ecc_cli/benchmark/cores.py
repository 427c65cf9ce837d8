"""The cores that the benchmark knows, and the cycles of everything that a core can do."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ecc_core import PRESETS, Command, Configuration
from ecc_core.config.presets import resolve
from ecc_soc import Peripheral, simulate
from fpmm.cells import ECP5, ICE40, NEXUS, XC7, Family
from fpmm.hdl.elaboration import Design

from . import cycles, kummer, protocols, rsa, stored_keys
from .headline import BASELINE, ELSEWHERE, FAST, FAST_RSA, WIDE

_OWN = {
    FAST_RSA: Configuration(
        sets=("rsa",), max_bits=2048, multiplier=PRESETS[FAST].multiplier, multipliers=1
    ),
    BASELINE: replace(PRESETS["iddmm32"], method="add-always"),
}
ALL = (*PRESETS, WIDE, FAST_RSA, "fast+rsa", BASELINE)


def find(name: str) -> Configuration:
    """Returns a base with its options, or one of the two cores that only the benchmark has."""
    return _OWN.get(name) or resolve(name)


def families(core: Configuration) -> tuple[str, ...]:
    """Returns the FPGA families in which a core's area is measured."""
    candidates = [ECP5, XC7, *[ICE40] * core.compact]
    candidates += [NEXUS] * (core in (PRESETS[name] for name in ELSEWHERE[NEXUS.name]))
    return tuple(
        each.name
        for each in candidates
        if core.fixed_curve or core.sample_multiplier.suits(each.mac)
    )


def peripheral(core: Configuration) -> Callable[[Family], Design]:
    """Returns a function that builds the core's Wishbone peripheral for a family."""
    _ = core.definitions  # compiled once, and not in each thread
    return lambda family: Peripheral(core, family=family)


def count_cycles(core: Configuration) -> dict[str, Any]:
    """Returns `cycles` and `setup_cycles` of k·P by curve, and the cycles of other `operations`."""
    figures, operations = {}, {}
    if core.supports(Command.MULTIPLY):
        figures = cycles.count_cycles(core)
    if core.supports(Command.SIGN) or core.supports(Command.X25519):
        operations |= protocols.count_cycles(core)
    if core.has_drbg:
        with simulate(core) as device:
            for _ in range(2):  # the first call also seeds the generator
                device.random_bytes(32)
            operations["random"] = device.cycles
    if core.key_slots:
        operations |= stored_keys.count_cycles(core)
    if core.supports(Command.MODEXP):
        counts = rsa.count_cycles(core)
        setups = {f"{what}, setup": count for what, count in counts["setup_cycles"].items()}
        operations |= dict(sorted((counts["cycles"] | setups).items()))
    if core.supports(Command.KUMMER_MULTIPLY):
        operations |= kummer.count_cycles(core)
    if core is PRESETS["kummer"]:  # its paper also has a processor with one multiplier
        single = kummer.count_cycles(replace(core, multipliers=1))
        operations |= {f"{what}, one F44": count for what, count in single.items()}
    return figures | {"operations": operations}
