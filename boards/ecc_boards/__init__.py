"""The coprocessor on a development board, which `fpmm build` takes by name or from a file."""

from .board import Board

__all__ = ["Board"]
