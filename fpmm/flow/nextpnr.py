"""Starts a family's nextpnr, from YoWASP or from the path."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ..cells.description import Router
from .tools import run, yowasp


def nextpnr(
    router: Router,
    options: Sequence[str],
    directory: Path,
    *,
    until: Callable[[], bool] = lambda: False,
) -> None:
    """Runs the router once in `directory`. `until` is as for `tools.run`."""
    if program := router.find():
        run(program.name, [str(program), *options], directory, until=until)
    else:
        yowasp(router.tool, options, directory, until=until)
