"""The runs of nextpnr, which end even if its placer or its router does not."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ..cells.description import Router
from .nextpnr import nextpnr
from .tools import ToolError
from .watchdog import Watchdog

_log = logging.getLogger(__name__)


def place_and_route(router: Router, options: Sequence[str], directory: Path, *, log: str) -> None:
    """Places and routes a design, and leaves the last run's log in the file `log` of `directory`.

    Raises `ToolError` if nextpnr fails or is stuck.
    """
    for each in router.runs(options, directory, directory / log):
        _run(router, each, directory, log)


def _run(router: Router, options: Sequence[str], directory: Path, log: str) -> None:
    """Runs nextpnr with the family's placer, and again with the usual one if that is unsettled."""
    for placement in (router.placer_options(), ()):
        watchdog = Watchdog(directory / log)
        command = [*options, "--quiet", "--log", log, *placement]
        nextpnr(router, command, directory, until=watchdog.should_stop)
        if not watchdog.should_stop():
            return
        if not (placement and watchdog.is_unsettled):
            raise ToolError(watchdog.failure or "The design cannot be placed: nextpnr is stuck")
        _log.info("The static placer does not settle, so nextpnr's usual one takes over")
