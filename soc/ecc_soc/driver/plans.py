"""Plans: a protocol's steps, written once for a single call and for a batch of jobs.

A plan is a generator. It yields each `Operation` that it needs of the core, and is sent the
results, or has the core's `RefusedError` thrown into it. Its return value is the protocol's result.
"""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Generic, TypeVar

from ecc_core.abi.commands import Definition

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Setup:
    """A command that loads a curve or a modulus, with its size and its operands."""

    command: Definition
    size: int
    numbers: Mapping[str, int]


class Erase(Enum):
    """Whether a batch erases its command's results, and what follows if the reply is lost."""

    NO = auto()
    OR_REPEAT = auto()
    """The command is run again, which must be harmless."""
    OR_FAIL = auto()
    """The call raises `LostError`."""


@dataclass(frozen=True)
class Operation:
    """One command, with what must be loaded for it. The results are the `outputs` of `record`."""

    setup: Setup
    record: Definition
    operands: Mapping[str, int] = field(repr=False)
    erase: Erase = Erase.NO
    is_setup: bool = False
    """A serial line counts its traffic as setup."""


Plan = Generator[Operation, list[int], _Result]


class Progress(Generic[_Result]):
    """A plan that has begun.

    Attributes
    ----------
    operation : Operation or None
        What the plan needs next, or None if it has ended.
    result
        What it returned.
    """

    result: _Result

    def __init__(self, plan: Plan[_Result]) -> None:
        self._plan, self.operation = plan, None
        self._resume(plan.__next__)

    def answer(self, perform: Callable[[Operation], list[int]]) -> None:
        """Gives the plan whatever `perform` returns or raises for its operation."""
        assert self.operation is not None
        try:
            results = perform(self.operation)
        except BaseException as error:
            failure = error
            self._resume(lambda: self._plan.throw(failure))
        else:
            self._resume(lambda: self._plan.send(results))

    def _resume(self, step: Callable[[], Operation]) -> None:
        self.operation = None
        try:
            self.operation = step()
        except StopIteration as end:
            self.result = end.value
