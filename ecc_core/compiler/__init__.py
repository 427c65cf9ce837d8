"""The compiler, which turns formulas written in Python into microcode."""

from .errors import CompileError
from .flow import Routine
from .program import Program, compile_sets
from .values import Condition, Element, Table, Variable

__all__ = [
    "CompileError",
    "Condition",
    "Element",
    "Program",
    "Routine",
    "Table",
    "Variable",
    "compile_sets",
]
