"""Command sets: the groups of commands from which a core's microcode is put together."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any

from . import MIN_BITS, Outcome
from .commands import Command, Definition
from .internal import Internal


@dataclass(frozen=True)
class Run:
    """One command of a known answer, with its size, its operands and its expected results.

    The numbers go by their names in the command's `Definition`.
    """

    command: Definition
    size: int
    operands: Mapping[str, int] = field(default_factory=dict)
    results: Mapping[str, int] = field(default_factory=dict)
    outcome: Outcome = Outcome.SUCCESS


@dataclass(frozen=True)
class KnownAnswer:
    """A named sequence of commands that the self-test and the exported testbench run in order."""

    name: str
    runs: Sequence[Run]


KnownAnswers = Callable[[int, bool], Iterable[KnownAnswer]]


@dataclass(frozen=True, kw_only=True)
class Features:
    """The parameters of a `Configuration` that shape the built-in sets' microcode."""

    method: str = "window"
    fast_ecdsa: bool = False
    hardened: bool = False
    inline_step: bool = False
    """A product is too quick to hide a call, so the loop of k·P repeats the code of its step."""
    shares: bool = False
    """The core has a key store, and so the `Internal` commands."""
    both_curves: bool = False
    """A Weierstrass curve and Curve25519 stay loaded together, each with its tables."""
    curve: Any = None
    """The parameters of the only curve, on a core that is built for one."""
    table_sets: tuple[str, ...] = ()
    """The names of the core's sets that have tables, in the order in which they share the pages."""

    @property
    def has_comb(self) -> bool:
        """Whether the core has a fixed-base table."""
        return self.fast_ecdsa and self.method == "window" and not self.hardened


@dataclass(frozen=True, kw_only=True, eq=False)
class CommandSet:
    """The record of a group of commands: their code, and what they need of a core.

    Attributes
    ----------
    name : str
        The set's name in messages.
    define : (Program) -> None
        Defines the commands. It runs once, when the core is built.
    commands : tuple of Definition
        The commands' records. The compiler refuses code that differs from its record, and makes
        a record from the code for a command that has none.
    wide : bool
        Whether the commands take sizes up to the core's `max_bits`. If not, they stop at its
        `curve_bits`, and need less RAM.
    least_bits, headroom_bits : int
        A core with smaller sizes or less headroom refuses the set.
    blinds : bool
        The set's claim that it blinds its secrets. Without that claim, a hardened core refuses a
        set that takes a secret.
    known_answers : (largest size, hardened) -> iterable of KnownAnswer
        Short checks for a core with that largest size, which is hardened or not.
    """

    name: str
    define: Callable[[Any], None]
    commands: tuple[Definition, ...] = ()
    wide: bool = True
    least_bits: int = MIN_BITS
    headroom_bits: int = 2
    blinds: bool = False
    known_answers: KnownAnswers | None = None

    def __call__(self, program: Any) -> None:
        self.define(program)

    def answers(self, bits: int, hardened: bool, curve: Any = None) -> Iterable[KnownAnswer]:
        """Returns the known answers for a core, which may be built for one `curve`."""
        return self.known_answers(bits, hardened) if self.known_answers else ()

    def obstacle(self, *, bits: int, headroom_bits: int, hardened: bool) -> str | None:
        """Returns why a core with those parameters cannot have the set, or None if it can."""
        if headroom_bits < self.headroom_bits:
            return f"its formulas need {self.headroom_bits} headroom bits, not {headroom_bits}"
        if bits < self.least_bits:
            return f"it needs sizes of {self.least_bits} bits, and the core's stop at {bits}"
        if hardened and not self.blinds and any(record.secrets for record in self.commands):
            return NO_BLINDING
        return None


NO_BLINDING = "it has no blinding, which a hardened core promises (a set claims it by blinds=True)"


@dataclass(frozen=True, kw_only=True, eq=False)
class BuiltInSet(CommandSet):
    """The record of a set that the drivers know, in `ecc_core/programs/NAME/record.py`.

    Such a set reads its kept variables only under a flag that its load has set. A load clears the
    other sets' flags, so the built-in sets keep their constants and tables in the same registers.
    `Features.both_curves` makes an exception of two sets.

    Attributes
    ----------
    summary : str
        What the set does, for the register map and for `fpmm presets`.
    feature_bit : int
        The bit of FEATURES that announces the set.
    products_per_bit : int
        The drivers' time limit for a command: more products than it makes for each bit of the size.
    slower : mapping of Command to int
        That limit, for the commands that need a larger one.
    failed_check : Outcome
        What a core with a key store answers in place of FAULT, when a result fails its check
        because of the host's own numbers.
    table_commands : tuple of Command
        Those of `commands` that only a core with a fixed-base table has.
    stored_key_load : Command or None
        The command that loads a curve for the key store, if that can keep keys for this set.
    stored_key_commands : tuple of Command
        The key manager's commands that a key store gains with this set.
    one_curve_answers : (curve) -> iterable of KnownAnswer
        What takes the place of `known_answers` on a core that is built for that curve.
    """

    summary: str
    feature_bit: int
    products_per_bit: int
    slower: Mapping[int, int] = field(default_factory=dict)
    failed_check: Outcome = Outcome.BAD_OPERAND
    table_commands: tuple[Command, ...] = ()
    stored_key_load: Command | None = None
    stored_key_commands: tuple[Command, ...] = ()
    one_curve_answers: Callable[[Any], Iterable[KnownAnswer]] | None = None

    def __post_init__(self) -> None:
        if self.known_answers is None:
            raise TypeError(f"The built-in set {self.name} must have known_answers")

    def answers(self, bits: int, hardened: bool, curve: Any = None) -> Iterable[KnownAnswer]:
        if curve and self.one_curve_answers:
            return self.one_curve_answers(curve)
        return super().answers(bits, hardened)

    def codes(self, features: Features) -> set[int]:
        """Returns the codes of the set's commands on a core with the given features."""
        absent: list[int] = [*(() if features.has_comb else self.table_commands)]
        absent += () if features.shares else Internal
        return {record.code for record in self.commands}.difference(absent)


def commands_beside(record: str) -> Callable[[Any], None]:
    """Returns the `define` of the `commands.py` beside the module `record`, imported when called.

    That module loads Amaranth, which a record must not.
    """
    return partial(_define, record)


def _define(record: str, program: Any) -> None:
    import_module("..commands", record).define(program)
