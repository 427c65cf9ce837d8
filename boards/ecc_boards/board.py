"""The record of a development board, with what is built for it by default."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache, cached_property
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, NamedTuple

from amaranth.build import Attrs, Platform
from amaranth.build.res import ResourceError
from amaranth_boards.resources import UARTResource

from ecc_core.config.presets import resolve
from fpmm.cells import Family

from . import families
from .part import Part
from .toolchain import Toolchain

SOC_MHZ = 50
"""The CPU's clock in the `soc` top."""


class Ports(NamedTuple):
    """The pins that a top level uses. `reset` is None on a board without a button."""

    clock: Any
    reset: Any
    rx: Any
    tx: Any
    held_high: list[Any]


@dataclass(frozen=True)
class Board:
    """A development board for `fpmm build`, on any part for which there is a toolchain.

    Raises `ValueError` if there is none, or if the platform lacks a clock or a UART.
    """

    platform: type[Platform]
    """The Amaranth platform, with a `default_clk` that comes from a pin."""
    _: KW_ONLY
    rx: str | None = None
    """The pin of the line from the host, at 3.3 V. By default the platform's `uart` is used."""
    tx: str | None = None
    """The pin of the line to the host, at 3.3 V."""
    reset: str | None = None
    """The platform's resource for a reset button. By default it is `default_rst`, if any."""
    core: str | None = None
    """The core to build. By default it follows from the size of the part."""
    clock_mhz: float | None = None
    """The clock rate of the `bridge` top. By default a trial route finds one."""
    soc_core_mhz: float | None = None
    """The core's own clock rate in the `soc` top. By default a trial route finds one."""
    loader: str | None = None
    """The command for `--program`, without the bitstream's name."""
    held_high: Sequence[tuple[str, str]] = ()
    """The pins to drive high, each as the names of a resource and of its subsignal."""
    revisions: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The arguments that differ on each revision of the board. The first is the default."""

    def __post_init__(self) -> None:
        if not (isinstance(self.platform, type) and issubclass(self.platform, Platform)):
            raise ValueError(f"The platform must be a class of Amaranth's, not {self.platform!r}")
        if (self.rx is None) != (self.tx is None):
            raise ValueError("Give both rx and tx, or neither")
        if not isinstance(self.loader, str | None):
            raise ValueError(f"The loader must be a command in a string, not {self.loader!r}")
        resolve(self.core_for("bridge"))
        try:
            self.request(self.platform())
        except (ResourceError, NameError, AttributeError) as error:
            raise ValueError(f"{self.platform.__name__}: {error}") from None

    def request(self, platform: Any) -> Ports:
        """Takes the pins of a top level from `platform`, which is an instance of the board's."""
        name = self.platform.__name__
        clock = platform.resources.get((platform.default_clk, 0))
        if clock is None or clock.clock is None:
            raise ValueError(
                f"{name} must have a default_clk on a pin, with its Clock. An internal "
                "oscillator is too inexact for a UART"
            )
        uart = "uart"
        if self.rx is not None:
            uart, attributes = "host", Attrs(**self.toolchain.pin_attributes)
            platform.add_resources(
                [UARTResource(uart, 0, rx=self.rx, tx=self.tx, attrs=attributes)]
            )
        elif (uart, 0) not in platform.resources:
            raise ValueError(f'{name} has no uart. Name two pins, as in rx="N17", tx="M18"')

        def take(resource: str) -> Any:
            return platform.request(resource, dir="-")

        reset, line = self.reset or platform.default_rst, take(uart)
        high = [getattr(take(resource), subsignal) for resource, subsignal in self.held_high]
        return Ports(take(clock.name), take(reset) if reset else None, line.rx, line.tx, high)

    def at_revision(self, name: str | None) -> "Board":
        """Returns the board with the fields of revision `name`. None is the default revision."""
        if name is not None and name not in self.revisions:
            known = " or ".join(self.revisions) or "left out for this board"
            raise ValueError(f"The revision must be {known}, not {name!r}")
        name = name or next(iter(self.revisions), None)
        return self if name is None else replace(self, **self.revisions[name])

    def core_for(self, top: str) -> str:
        """Returns the board's usual core for the top level `top`."""
        return (self.part.soc_core if top == "soc" else self.core) or self.part.core

    @cached_property
    def toolchain(self) -> Toolchain:
        """The tools for the board's FPGA."""
        name = getattr(self.platform, "device", None)
        for toolchain in _toolchains():
            if toolchain.find_part(str(name)):
                return toolchain
        known = "; ".join(toolchain.known_parts for toolchain in _toolchains())
        raise ValueError(
            f"There is no toolchain for the part {name}, only for: {known}. For another part, put "
            "ecc_soc.BridgedPeripheral in a design of your own, and build that with its vendor's "
            "tools"
        )

    @property
    def part(self) -> Part:
        """The resources of the board's FPGA."""
        part = self.toolchain.find_part(getattr(self.platform, "device", ""))
        assert part
        return part

    @property
    def device(self) -> tuple[str, ...]:
        """The names of the board's FPGA, as its tools want them."""
        return self.toolchain.device(self.platform)

    @property
    def family(self) -> Family:
        """The family of the board's FPGA."""
        return self.toolchain.family


@cache
def _toolchains() -> list[Toolchain]:
    modules = iter_modules(families.__path__, f"{families.__name__}.")
    return [import_module(module.name).TOOLCHAIN for module in modules]
