"""Decoding that is done by the time an instruction issues."""

from amaranth import Module, Value
from amaranth.lib import data

from fpmm.hdl.pipeline import is_among, register

from ..isa.encoding import Op, Test


class Decoder:
    """Makes registered flags that decode the next instruction.

    An instruction stands still for two cycles before it issues, so the flags are ready in time.
    """

    def __init__(self, m: Module, instruction: data.View, issue: Value) -> None:
        self._instruction = instruction
        self._issue = issue
        # A flag may first be asked for inside `m.If`, so the flags have a module of their own.
        m.submodules.decoder = self.module = Module()

    def is_any(self, *ops: Op, when: Value | int = 1) -> Value:
        """Whether the next instruction is one of `ops`, and `when`, a function of it, holds."""
        name = "_".join(["is", *(op.name.lower() for op in ops)])
        return self.flag(self.has_op(*ops) & when, name)

    def has_op(self, *ops: Op) -> Value:
        """Whether the next instruction is one of `ops`, with no register."""
        return is_among(self._instruction.op.as_value(), (op.value for op in ops))

    def has_test(self, *tests: Test) -> Value:
        """Whether the next instruction has one of `tests`, with no register."""
        return is_among(self._instruction.test.as_value(), (test.value for test in tests))

    def issued(self, *ops: Op, when: Value | int = 1) -> Value:
        """Whether an instruction starts in this cycle for which `is_any` holds."""
        return self._issue & self.is_any(*ops, when=when)

    def flag(self, value: Value, name: str) -> Value:
        """Returns a register that holds `value`, which must depend on the instruction alone."""
        return register(self.module, value, name)
