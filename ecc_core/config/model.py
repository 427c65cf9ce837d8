"""The instruction-level model of a preset or a configuration."""

from ..isa.model import Interpreter
from .configuration import Configuration
from .presets import resolve


class Model(Interpreter):
    """A core that runs an instruction at a time, with no clock and no compiler for C++.

    Set `size` and `slots`, call `run`, and read `slots`. `Model.of` makes one.

    Attributes
    ----------
    size : int
        What the host has written to SIZE.
    slots : dict of int to int
        The operand window, which here hides no secret.
    trace : list of int
        The addresses that the last command ran.
    """

    @classmethod
    def of(cls, core: str | Configuration = "default") -> "Model":
        """The model of a preset or a configuration, as it is after a reset."""
        configuration = resolve(core)
        loose = configuration.sample_multiplier if configuration.machine.excess > 1 else None
        return cls(configuration.machine, configuration.microcode, loose)
