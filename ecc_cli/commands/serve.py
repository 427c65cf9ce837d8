"""Put a simulated board on a pseudo-terminal, for --device, and print its path."""

import json
import logging
import signal
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from typing import NoReturn

from ecc_soc.driver.simulated_board import pseudo_terminal, serve, simulated_board

from .. import options
from ..console import say

_log = logging.getLogger("fpmm.serve")


def configure(parser: ArgumentParser) -> None:
    options.add_core(parser)


def run(arguments: Namespace) -> NoReturn:
    """The path is all its output, and comes first. Being stopped is how it succeeds."""
    with (
        pseudo_terminal() as (descriptor, path),
        simulated_board(options.configuration(arguments)) as line,
        suppress(KeyboardInterrupt),
    ):
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's & ignores it
        say(
            json.dumps({"device": path} | options.core_report(arguments))
            if arguments.json
            else path
        )
        _log.info("Serving the %s core until Ctrl-C", arguments.core.name)
        serve(line, descriptor)
    raise SystemExit(0)
