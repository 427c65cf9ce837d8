"""Runs a user's Python file, for the one variable that it sets."""

import runpy
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from fpmm.support.files import read_bytes


def is_script(argument: str) -> bool:
    """Returns whether a command line's argument names a Python file."""
    return argument.lower().endswith(".py")


def read_variable(path: Path, name: str, accepts: Callable[[Any], object], kind: str) -> Any:
    """Runs the file at `path`, and returns its variable `name`, which must be `kind`.

    Raises `ValueError`, with the file's line if there is one, if the file or `accepts` fails.
    """
    read_bytes(path)
    directory = str(path.resolve().parent)
    sys.path.insert(0, directory)
    try:
        with redirect_stdout(sys.stderr):  # standard output may have to be JSON
            if accepts(found := runpy.run_path(str(path)).get(name)):
                return found
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise ValueError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from None
    finally:
        sys.path.remove(directory)
    raise ValueError(f"{path} must set `{name}` to {kind}")
