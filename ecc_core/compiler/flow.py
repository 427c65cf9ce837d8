"""A program's control flow: commands, routines, loops and branches."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from ..abi import MAX_COMMAND, Outcome
from ..abi.sets import CommandSet
from ..isa.encoding import Op
from ..isa.machine import Machine
from .arithmetic import Arithmetic
from .errors import CompileError, expect, expect_integer, origin, refusal
from .graph import Block, Node
from .values import Condition, Scope

P = ParamSpec("P")
T = TypeVar("T")

_ERRORS = set(Outcome) - {Outcome.SUCCESS, Outcome.NONE}


@dataclass(frozen=True)
class Routine:
    """A subroutine that commands share. It takes and returns values in variables."""

    start: Block


@dataclass(frozen=True)
class Entry:
    """A command's first block, with the set and the source line that defined the command."""

    start: Block
    owner: CommandSet
    origin: str


def statement(
    method: Callable[Concatenate[Any, P], Iterator[T]],
) -> Callable[Concatenate[Any, P], AbstractContextManager[T]]:
    """Like `contextmanager`, but a call without `with` becomes a compile error."""

    @wraps(method)
    def called(flow: "Flow", /, *args: P.args, **kwargs: P.kwargs) -> AbstractContextManager[T]:
        error = refusal(f"{method.__name__} must be used in a `with` statement")
        flow._unentered.append(error)

        def entered() -> Iterator[T]:
            flow._unentered.remove(error)
            yield from method(flow, *args, **kwargs)

        return contextmanager(entered)()

    return called


class Flow(Scope):
    """The part of `Program` that cuts code into blocks. Only `require` may depend on a secret."""

    def __init__(self, machine: Machine) -> None:
        super().__init__()
        self.machine = machine
        self.blocks: list[Block] = []
        self.commands: dict[int, Entry] = {}
        self._command_set = CommandSet(name="the program", define=lambda _: None)
        self._label = ""
        self._nesting: list[object] = []
        self._unentered: list[CompileError] = []

    @statement
    def command(self, code: int) -> Iterator[None]:
        """Defines the command `code` in a `with` block. Reaching the block's end is a success."""
        expect_integer("Command code", code, 1, MAX_COMMAND)
        if first := self.commands.get(code):
            owners = f"{first.owner.name} and {self._command_set.name}"
            raise refusal(f"Command {code:d} must be defined only once, not by {owners}")
        names = {definition.code: definition.name for definition in self._command_set.commands}
        self._label = names.get(code) or getattr(code, "name", f"command {code}")
        self.commands[code] = Entry(self._open(Block()), self._command_set, origin())
        yield
        self._close(Node(Op.HALT, fields={"immediate": Outcome.SUCCESS}))

    @statement
    def routine(self, name: str = "routine") -> Iterator[Routine]:
        """Defines a subroutine in a `with` block. It may call routines that are already defined."""
        self._label = name
        start = self._open(Block())
        yield Routine(start)
        self._close(Node(Op.RETURN))

    def call(self, routine: Routine) -> None:
        """Calls a routine. Elements do not outlive the call, but variables do."""
        if expect("What is called", routine, Routine).start not in self.blocks:
            raise refusal("A routine must not come from another program")
        self._continue(Node(Op.CALL, target=routine.start))

    def succeed(self) -> None:
        """Ends the command with SUCCESS at this point."""
        self._continue(Node(Op.HALT, fields={"immediate": Outcome.SUCCESS}))

    def barrier(self) -> None:
        """Ends the block, so that the scheduler moves no instruction across this point."""
        self._continue(None)

    @statement
    def repeat(self, *, until: Condition) -> Iterator[None]:
        """Runs a `with` block, and repeats it until the condition holds at the block's end."""
        if expect("A condition", until, Condition).source is not None:
            raise refusal(
                "A loop's condition must be one that its body can change: "
                "use at_start, past_size or a flag"
            )
        self.barrier()
        start = self.block
        self._nesting.append(start)
        yield
        self._nesting.pop()
        self._branch(until, start)

    @statement
    def loop(self) -> Iterator[Callable[[Condition], None]]:
        """Repeats a `with` block. The yielded function leaves it if the given condition holds."""
        self.barrier()
        start, after = self.block, Block()
        self._nesting.append(start)
        yield lambda condition: self._branch(~expect("A condition", condition, Condition), after)
        self._nesting.pop()
        self._close(Node(Op.JUMP, target=start))
        self._open(after)

    @statement
    def when(self, condition: Condition) -> Iterator[Callable[[], None]]:
        """Runs a `with` block if `condition` holds. Calling the yielded function begins an else."""
        after = skipped = Block()

        def otherwise() -> None:
            nonlocal after
            if self._nesting[-1:] != [skipped] or after is not skipped:
                raise refusal("An else part must begin once, directly inside its own `when`")
            after = Block()
            self._close(Node(Op.JUMP, target=after))
            self._open(skipped)

        self._branch(condition, skipped)
        self._nesting.append(skipped)
        yield otherwise
        self._nesting.pop()
        self._close(None)
        self._open(after)

    def require(self, condition: Condition, otherwise: Outcome) -> None:
        """Ends the command with an error unless `condition` holds. The host learns which.

        After the error, kept variables and flags hold the values that they were given above this
        line.
        """
        if not isinstance(otherwise, int) or otherwise not in _ERRORS:
            raise refusal(f"A failed requirement must end in an error Outcome, not {otherwise!r}")
        fields = {**self._test(condition, fails=True), "immediate": otherwise}
        self._write_kept()
        self.block.add(Node(Op.HALT, fields=fields), reads=[condition.state], writes=["effects"])
        self.block.may_fail = True

    def _test(self, condition: Condition, *, fails: bool = False) -> dict[str, Any]:
        """Returns the fields of an instruction that acts if the condition holds, or `fails`."""
        source = expect("A condition", condition, Condition).source
        if source not in (None, self.block.writer(condition.state)):
            raise refusal("A condition must be used before the next of its kind is made")
        return {"test": condition.test, "invert": condition.inverted != fails}

    def _branch(self, unless: Condition, target: Block) -> None:
        fields = self._test(unless, fails=True)
        if unless.secret:
            raise refusal("A branch must not depend on a secret: use select")
        tested = None if unless.source is None or unless.source.secret else unless.source
        self._continue(Node(Op.JUMP, fields=fields, target=target, tested=tested))

    def _continue(self, last: Node | None) -> None:
        self._close(last)
        self._open(Block())

    def _open(self, block: Block) -> Block:
        if self._arithmetic is not None:
            raise refusal("Commands and routines must not be nested")
        self._arithmetic = Arithmetic(block, self.machine)
        block.label = self._label
        self.blocks.append(block)
        return block

    def _write_kept(self) -> None:
        for variable, value in self.values.items():
            if variable.assignment.kept and (node := value.node()) is not variable.stored:
                self.block.write_now(variable.assignment, variable.check(node, variable.set_at))
                variable.stored = node

    def _close(self, last: Node | None) -> None:
        if self.block.may_fail:
            self._write_kept()
        updates = []
        for variable, value in self.values.items():
            if (node := value.node()) is not variable.stored:
                where = variable.set_at
                updates.append((variable.assignment, variable.check(node, where), where))
            variable.stored = None
        self.block.assign(updates)
        self.block.last = last
        self.values = {}
        self._arithmetic = None
