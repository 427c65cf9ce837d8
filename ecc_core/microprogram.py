"""All that a program of your own is written with. The manual is docs/programs.md."""

from .abi import Outcome, Slot
from .commands import Definition
from .compiler import CompileError, Condition, Element, Program, Routine, Variable
from .compiler.field import Field
from .isa import Step, Target
from .sets import CommandSet

__all__ = [
    "CommandSet",
    "CompileError",
    "Condition",
    "Definition",
    "Element",
    "Field",
    "Outcome",
    "Program",
    "Routine",
    "Slot",
    "Step",
    "Target",
    "Variable",
]
