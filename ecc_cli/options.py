"""Options that several subcommands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import ecc_soc
from ecc_core import PRESETS, Command, Configuration
from ecc_core.programs.catalog import METHODS

from .files.cores import find_core
from .files.disk import waveform
from .files.passphrase import Passphrase


def integer_from(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        try:
            value = int(text)
        except ValueError:
            value = low - 1
        if not low <= value <= high:
            raise ArgumentTypeError(f"must be an integer from {low} to {high}, not {text!r}")
        return value

    return parse


def output_path(text: str) -> Path:
    if text in ("", "-"):
        raise ArgumentTypeError("must be the name of a file")
    return Path(text)


def add_passphrase(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--passphrase-file",
        dest="passphrase",
        type=Passphrase,
        default=Passphrase(),
        metavar="FILE",
        help="its first line unlocks an encrypted key (default: ask)",
    )


def add_vcd(parser: ArgumentParser) -> None:
    parser.add_argument("--vcd", type=Path, metavar="FILE", help="record a waveform; it shows keys")


def add_method(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--method", choices=METHODS, help="default: window. double-and-add leaks the scalar"
    )


def add_core(parser: Any, default: str | None = "default", note: str = "default: default") -> None:
    """`parser` may be a group of arguments."""
    parser.add_argument(
        "--core",
        type=find_core,
        default=default,
        metavar="PRESET|FILE",
        help=f"{', '.join(PRESETS)}, or a Python file that sets `core` ({note})",
    )


def add_simulated_core(parser: ArgumentParser) -> None:
    """What `accelerator` needs: a preset to simulate, or a board in its place."""
    add_core(parser, note="default: default, or rsa")
    add_vcd(parser)
    parser.add_argument(
        "--device", metavar="PORT", help="use the board on this serial port, and its own core"
    )


def configuration(arguments: Namespace) -> Configuration:
    chosen, method = arguments.core.configuration, getattr(arguments, "method", None)
    return replace(chosen, method=method) if method else chosen


def board_port(arguments: Namespace) -> str | None:
    """`--device`, unless it comes with an option that only a simulation can honour."""
    port = getattr(arguments, "device", None)
    for option in ("vcd", "method"):
        if port is not None and getattr(arguments, option, None) is not None:
            raise ValueError(f"--{option} needs a simulation, so it cannot go with --device")
    return port


def place(arguments: Namespace) -> str:
    """Where the command runs, in words."""
    if (port := board_port(arguments)) is not None:
        return f"the board at {port}"
    return f"a simulation of the {arguments.core.name} core's RTL"


def _require_built_in_commands(arguments: Namespace) -> None:
    core = arguments.core.configuration
    if core.program and set(core.microcode.commands) & set(Command) == {Command.WIPE}:
        raise ValueError(
            f"The {arguments.core.name} core has only commands of its own, which run from Python: "
            "choose another --core"
        )


def max_bits(arguments: Namespace) -> int:
    if (port := board_port(arguments)) is not None:
        with ecc_soc.connect(port) as device:
            return device.max_bits
    _require_built_in_commands(arguments)
    return arguments.core.configuration.max_bits


@contextmanager
def accelerator(arguments: Namespace) -> Iterator[ecc_soc.Accelerator]:
    if (port := board_port(arguments)) is not None:
        with ecc_soc.connect(port) as device:
            yield device
        return
    _require_built_in_commands(arguments)
    with simulated(arguments) as device:
        yield device


@contextmanager
def simulated(arguments: Namespace) -> Iterator[ecc_soc.Accelerator]:
    with (
        waveform(arguments.vcd) as vcd,
        ecc_soc.simulate(configuration(arguments), vcd=vcd) as device,
    ):
        yield device


def cycle_counts(device: ecc_soc.Accelerator) -> dict[str, int]:
    return {"cycles": device.cycles, "setup_cycles": device.setup_cycles}
