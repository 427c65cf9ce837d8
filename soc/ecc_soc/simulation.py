"""The driver on a simulation of the peripheral's RTL."""

import os
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import fields
from functools import partial
from pathlib import Path

import ecc_core
import fpmm
from ecc_core.abi.commands import Command
from ecc_core.abi.sets import BuiltInSet
from ecc_core.config.configuration import Configuration
from ecc_core.config.presets import PRESETS, Cores, resolve
from ecc_core.key_manager.isa import SECRET_BYTES
from fpmm import sim
from fpmm.sim.cache import compiled_lanes
from fpmm.sim.choose import directory_digest, model_source
from fpmm.support.files import make_private
from fpmm.support.progress import progress_bar

from .driver.accelerator import Accelerator
from .driver.transports.simulated_bus import SimulatedBus
from .gateware.peripheral import Peripheral

# Every register of a whole k·P would fill gigabytes.
_TRACED = re.compile(
    r"clk|rst|irq|bus__\w+|block (primary |core core\d+ )?core (stalled_for"
    r"|sequencer (busy|issue|holds|read_address|instruction)"
    r"|execution (current|registers operand_[ab]|multiplier\d product_word))"
)


def open_simulation(
    core: Cores, vcd: Path | None = None, *, top: type[Peripheral] = Peripheral
) -> sim.Simulation:
    """Returns a simulation of the peripheral's RTL. `top` may be a subclass of `Peripheral`."""
    configuration = resolve(core)
    if vcd is not None:
        make_private(vcd)  # a waveform shows keys
    key = _top_key(configuration, top)
    return sim.simulate(partial(top, configuration), key=key, vcd=vcd, traced=_TRACED.fullmatch)


def lanes_library(configuration: Configuration, top: type[Peripheral]) -> Path | None:
    """Returns the library that runs copies of `open_simulation`'s model, if there can be one."""
    key = _top_key(configuration, top)
    return compiled_lanes(lambda: model_source(top(configuration)), key=key)


def _top_key(configuration: Configuration, top: type[Peripheral]) -> str | None:
    return (known := cache_key(configuration)) and f"{top.__name__} {known}"


def cache_key(configuration: Configuration) -> str | None:
    """Returns the key of a core's cached simulator, or None if the core has a user's code.

    The key stands in for the netlist, which takes seconds to generate.
    """
    if not all(map(_is_all_ours, configuration.kinds)):
        _ = configuration.definitions  # a program's errors come before any hardware is made
        return None
    chosen = {field.name: getattr(configuration, field.name) for field in fields(configuration)}
    chosen |= {"multiplier": configuration.multiplier.__name__}
    chosen |= {"sets": configuration.set_names, "beside": [*map(cache_key, configuration.beside)]}
    return f"{chosen} {source_digest()}"


def source_digest() -> str:
    """Returns a digest that changes whenever the code of `fpmm`, `ecc_core` or `ecc_soc` does."""
    return directory_digest(*map(Path, [*fpmm.__path__, *ecc_core.__path__]), Path(__file__).parent)


def _is_all_ours(configuration: Configuration) -> bool:
    known = any(configuration.multiplier is preset.multiplier for preset in PRESETS.values())
    return known and all(isinstance(each, BuiltInSet) for each in configuration.command_sets)


@contextmanager
def simulate_bus(
    core: Cores = "default",
    *,
    vcd: str | os.PathLike[str] | None = None,
    device_secret: bytes | None = None,
) -> Iterator[SimulatedBus]:
    """Yields the bus of a simulated core, for a driver of your own.

    `core` is a name such as "fast+rsa", a `Configuration`, or a list of those for different cores
    behind one queue. The waveform in `vcd` shows keys.

    A random generator gets the operating system's noise. A key store derives its keys from the 32
    bytes of `device_secret`, which are new random ones unless they are given.
    """
    configuration = resolve(core)
    inputs = secret_inputs(configuration, device_secret)
    with closing(open_simulation(core, None if vcd is None else Path(vcd))) as simulation:
        if inputs:
            simulation.step(1, **inputs)
        yield SimulatedBus(simulation, noise=secrets.randbits if configuration.has_drbg else None)


def secret_inputs(configuration: Configuration, secret: object) -> dict[str, int]:
    """Returns the value for a key store's port `device_secret`, by name: random by default."""
    if not configuration.key_slots:
        if secret is None:
            return {}
        raise ValueError(
            "A device secret needs a core with a key store, such as vault or fast+keys"
        )
    secret = secrets.token_bytes(SECRET_BYTES) if secret is None else secret
    if not isinstance(secret, bytes | bytearray):
        raise TypeError(f"The device secret must be bytes, not {type(secret).__name__}")
    if len(secret) != SECRET_BYTES:
        raise ValueError(f"The device secret must have {SECRET_BYTES} bytes, not {len(secret)}")
    return {"device_secret": int.from_bytes(secret, "little")}


@contextmanager
def simulate(
    core: Cores = "default",
    *,
    vcd: str | os.PathLike[str] | None = None,
    device_secret: bytes | None = None,
) -> Iterator[Accelerator]:
    """Yields an `Accelerator` on a simulated core. The arguments are those of `simulate_bus`."""
    with simulate_bus(core, vcd=vcd, device_secret=device_secret) as bus:
        watcher = None if bus.simulation.compiled else partial(_show_progress, resolve(core))
        yield Accelerator(bus, _watcher=watcher)


def _show_progress(
    configuration: Configuration, command: int, size: int
) -> AbstractContextManager[Callable[[int], None]]:
    """Returns a progress bar for a command, whose length is a rough estimate of its cycles."""
    words = configuration.machine.words(size)
    if command == Command.LOAD_CURVE:
        return progress_bar("Loading the curve", size * (30 + 4 * words))
    products: dict[int, int] = {
        **dict.fromkeys((Command.LOAD_MODULUS, Command.MODEXP_PUBLIC), 35),
        **dict.fromkeys((Command.MODEXP, Command.MODEXP_BLINDED, Command.RSA_SIGN), size + 64),
        Command.CHECK_CURVE: 32 * size,
        Command.RSA_SIGN_CRT: size // 3 + 64,
    }
    length = products.get(command, 8 * size) * configuration.product_cycles(size)
    return progress_bar("Computing", length)
