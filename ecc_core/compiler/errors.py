"""The compiler's error, and helpers that point it at a line of the user's program."""

import math
import sys
from typing import TypeVar

# By module and not by file, since a dataclass's `__init__` has no file.
_OURS = (f"{__package__}.", "contextlib")

T = TypeVar("T")


class CompileError(ValueError):
    """The error for a program that could give a wrong result, could leak, or does not fit."""


def origin() -> str:
    """Returns the file and line of the innermost call that comes from outside the compiler."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_OURS):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}, line {frame.f_lineno}"


def refusal(message: str, where: str = "") -> CompileError:
    """Returns a `CompileError` about the line `where`, by default the user's current line."""
    return CompileError(f"{message} ({where or origin()})")


def expect(name: str, value: object, kind: type[T], hint: str = "") -> T:
    """Returns `value`, or raises `CompileError` if it is not of type `kind`."""
    if not isinstance(value, kind):
        found = type(value).__name__
        raise refusal(f"{name} must be of type {kind.__name__}, not {found}{hint}")
    return value


def expect_bound(name: str, value: object) -> float:
    """Returns `value`, or raises `CompileError` unless it is a finite number from 0 up."""
    if not (isinstance(value, int | float) and 0 <= value < math.inf):
        raise refusal(f"{name} must be a number from 0 up, not {value!r}")
    return value


def expect_integer(name: str, value: object, low: int, high: int) -> int:
    """Returns `value`, or raises `CompileError` unless it is an integer from `low` to `high`."""
    if not (isinstance(value, int) and low <= value <= high):
        raise refusal(f"{name} must be an integer from {low} to {high}, not {value!r}")
    return value
