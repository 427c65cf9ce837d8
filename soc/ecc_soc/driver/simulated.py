"""The driver on a simulation of the peripheral's RTL."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path

import ecc_core
import fpmm
from ecc_core.abi import Command
from ecc_core.configuration import PRESETS, Configuration, resolve
from fpmm import sim
from fpmm.progress import progress_bar
from fpmm.sim.choose import source_digest

from ..gateware.peripheral import Peripheral
from .accelerator import Accelerator
from .bus import SimulatedBus

# Every register of a whole k·P would fill gigabytes.
_TRACED = re.compile(
    r"clk|rst|irq|bus__\w+|block (primary )?core (stalled_for"
    r"|sequencer (busy|issue|holds|read_address|instruction)"
    r"|execution (current|registers operand_[ab]|multiplier\d product_word))"
)


def open_simulation(core: str | Configuration, vcd: Path | None = None) -> sim.Simulation:
    """The peripheral with portable cells. If its code is all ours, that is its cache key."""
    configuration = resolve(core)
    packages = (fpmm, ecc_core, sys.modules[__name__.partition(".")[0]])
    key = None
    presets = PRESETS.values()
    if any(configuration.multiplier is preset.multiplier for preset in presets) and any(
        configuration.program is preset.program for preset in presets
    ):
        parameters = {k: getattr(v, "__qualname__", v) for k, v in asdict(configuration).items()}
        key = f"{parameters} {source_digest(*packages)}"
    make = partial(Peripheral, configuration)
    return sim.simulate(make, key=key, vcd=vcd, traced=_TRACED.fullmatch)


@contextmanager
def simulate(
    core: str | Configuration = "default", *, vcd: str | os.PathLike[str] | None = None
) -> Iterator[Accelerator]:
    """An `Accelerator` on a simulated core. The waveform in `vcd` shows keys."""
    simulation = open_simulation(core, None if vcd is None else Path(vcd))
    try:
        watcher = None if simulation.compiled else partial(_show_progress, resolve(core))
        yield Accelerator(SimulatedBus(simulation), _watcher=watcher)
    finally:
        simulation.close()


def _show_progress(
    configuration: Configuration, command: int, size: int
) -> AbstractContextManager[Callable[[int], None]]:
    """The bar's length is a rough estimate, from the products or the sums that a bit takes."""
    unit = configuration.sample_multiplier
    words = configuration.machine.words(size)
    if command == Command.LOAD_CURVE:
        return progress_bar("Loading the curve", size * (30 + 4 * words))
    products: dict[int, int] = {
        **dict.fromkeys((Command.LOAD_MODULUS, Command.MODEXP_PUBLIC), 35),
        **dict.fromkeys((Command.MODEXP, Command.MODEXP_BLINDED, Command.RSA_SIGN), size + 64),
        Command.RSA_SIGN_CRT: size // 3 + 64,
    }
    length = products.get(command, 8 * size) * unit.timing(words).port_latency
    return progress_bar("Computing", length)
