"""`--core`: a base with its options, or a Python file with the user's own configuration."""

import sys
from argparse import ArgumentTypeError
from dataclasses import dataclass
from pathlib import Path

from ecc_core import Configuration
from ecc_core.config.presets import resolve

from .scripts import is_script, read_variable


@dataclass(frozen=True)
class NamedCore:
    """A configuration, with the name that `--core` gave for it.

    `sources` are the Python files that define it. `named` is false if `--core` was left out.
    """

    name: str
    configuration: Configuration
    sources: tuple[Path, ...] = ()
    named: bool = True


def find_core(text: str) -> NamedCore:
    """Returns the core that `--core` means."""
    try:
        if not is_script(text):
            return NamedCore(text, resolve(text))
        path = Path(text)
        known = set(sys.modules)
        wanted = "an ecc_core.Configuration, or a list of cores"
        configuration = resolve(read_variable(path, "core", _compiles, wanted))
        imported = (
            getattr(sys.modules[name], "__file__", None) for name in sys.modules.keys() - known
        )
        return NamedCore(path.name, configuration, (path, *map(Path, filter(None, imported))))
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _compiles(value: object) -> bool:
    """Compiles the microcode now, so that an error can name the line of the user's file."""
    return isinstance(value, Configuration | list) and bool(resolve(value).definitions)
