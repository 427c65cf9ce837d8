"""Parses the command line, and turns results and errors into output and an exit status.

Only the chosen subcommand is imported, and nothing else that is slow to import.
"""

import json
import logging
import sys
import warnings
from argparse import SUPPRESS, Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn

from fpmm.support.cleanup import Stopped, signals_unwind

from .commands import EXTRAS, GROUPS, SUMMARIES
from .console import remark, say

SUCCESS, FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130
_SIGNALLED = 128


class _Parser(ArgumentParser):
    """A parser that raises its errors, and imports the module of its `command` only when used."""

    command: str | None = None

    def parse_known_args(self, *given: Any, **more: Any) -> Any:
        if self.command is not None:
            module, self.command = _import_command(self.command), None
            module.configure(self)
            self.add_argument("--json", action="store_true", help="print one JSON object")
            self.set_defaults(run=module.run)
        return super().parse_known_args(*given, **more)

    def print_help(self, file: Any = None) -> None:
        say(self.format_help(), end="")

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def _import_command(name: str) -> ModuleType:
    if name in EXTRAS:
        from fpmm.support.extras import require

        package, extra = EXTRAS[name]
        require(package, extra=extra)
    return import_module(f"{__package__}.commands.{name}")


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *given: Any, **more: Any) -> NoReturn:
        from importlib.metadata import version

        say(f"fpmm {version('fpmm-ecc')}")
        parser.exit()


def make_parser() -> ArgumentParser:
    """Returns the parser of the whole command line."""
    parser = _Parser(
        prog="fpmm",
        usage="fpmm COMMAND [OPTION ...]",
        description=_overview(),
        epilog="`fpmm COMMAND --help` lists a command's options. Every command takes --json.\n"
        "Exit status: 0 success, 1 a negative verdict or a failed check, 2 bad input.",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    parser.add_argument("--json", action="store_true", help=SUPPRESS)
    subparsers = parser.add_subparsers(prog="fpmm", metavar="COMMAND", required=True, help=SUPPRESS)
    for name, summary in SUMMARIES.items():
        sub = subparsers.add_parser(name, description=summary, allow_abbrev=False)
        sub.command = name
    return parser


def _overview() -> str:
    """Returns the top of the help: what the program is, and its subcommands in groups."""
    width = max(map(len, SUMMARIES))
    lines = ["Runs, exports and checks a public-key accelerator for FPGAs, and its multipliers."]
    for title, group in GROUPS.items():
        lines += ["", f"{title}:", *(f"  {name:{width}}  {text}" for name, text in group.items())]
    return "\n".join(lines)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command line, and returns its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    as_json = "--json" in argv
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("fpmm").setLevel(logging.INFO)
    warnings.filterwarnings("ignore", "(?s).* created but never used")  # of an unused design
    with signals_unwind():
        try:
            if not argv:
                make_parser().print_help()
                return SUCCESS
            return _run(make_parser().parse_args(argv), as_json)
        except ValueError as error:
            return _fail(str(error), BAD_INPUT, as_json)
        except Stopped as stop:
            return _fail(str(stop), _SIGNALLED + stop.number, as_json)
        except KeyboardInterrupt:
            return _fail("Interrupted", INTERRUPTED, as_json)
        except MemoryError:
            return _fail("There is not enough memory", FAILED, as_json)
        except OSError as error:
            return _fail(str(error), FAILED, as_json)
        except _failures() as error:
            return _fail(str(error), FAILED, as_json)


def _run(arguments: Namespace, as_json: bool) -> int:
    from .files.clashes import refuse_clashes, takes_standard_output
    from .options import core_report, line_report
    from .result import Result

    refuse_clashes(arguments)
    show = remark if takes_standard_output(arguments) else say
    ran = arguments.run(arguments)
    cores = [*ran.data.get("cores", ()), *ran.data.get("queues", ())]
    data = ran.data | core_report(arguments, cores) | line_report(arguments)
    result = Result(data, ran.text, ran.passed)
    show(json.dumps(result.data) if as_json else result.for_people())
    return SUCCESS if result.passed else FAILED


def _failures() -> tuple[type[Exception], ...]:
    """Returns the exception types of a core or a tool. They are not imported for --help's exit."""
    if not isinstance(sys.exception(), Exception):
        return ()
    from ecc_soc import DeviceError
    from fpmm.flow import ToolError

    return DeviceError, ToolError


def _fail(message: str, status: int, as_json: bool) -> int:
    # A file's name may hold line breaks or terminal escapes.
    message = "".join(c if c.isprintable() else repr(c)[1:-1] for c in message)
    remark(f"fpmm: error: {message}")
    if as_json:
        with suppress(OSError):
            say(json.dumps({"error": message}))
    return status
