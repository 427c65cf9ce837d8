"""The proof of a whole multiplier: every size, under a set of schedules."""

import gc
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction

from ..multipliers.interface import Multiplier
from . import schedules as graphs
from .algebra.polynomials import combine
from .algebra.values import Value
from .claim import prove_product
from .graph import Graph
from .ports import Machine
from .refusal import NotProvedError, Place
from .search import Search
from .signed_claim import prove_signed_product
from .symbols import Symbols
from .witness import FailingInput, find_failing_input

SCHEDULES = ("fixed", "bursts", "all")
_QUICK_CYCLES = 100_000
_MOST_CYCLES = 4_000_000


@dataclass(frozen=True)
class Failure:
    """Why a proof stopped. Only a `failing_input` shows that the design is wrong."""

    reason: str
    signal: str | None
    """The path in the design of the signal at fault, if there is one."""
    cycle: int | None
    """The cycle of the failure, counted from power-on, in the first schedule that shows it."""
    words: int | None
    """The operand size, in words, that was being proved."""
    failing_input: FailingInput | None


@dataclass(frozen=True)
class Proof:
    """What was shown about a multiplier."""

    proved: bool
    sizes: tuple[int, ...]
    """The operand sizes, in words, that were proved. With `proved`, these are all the sizes."""
    schedules: str | None
    """The set of handshake schedules that the proof covers: `fixed`, `bursts` or `all`."""
    excess: float | None
    """Products are below a·b/R + `excess`·p."""
    assumptions: tuple[str, ...]
    failure: Failure | None


_NOTHING = Proof(False, (), None, None, (), None)


def prove_multiplier(
    unit: Multiplier,
    *,
    schedules: str | None = None,
    progress: Callable[[int], None] = lambda sizes: None,
) -> Proof:
    """Proves on its netlist that a multiplier is right for every odd modulus and all operands.

    A product is right if it is congruent to a·b/R and below `product_bound`, for a modulus of up to
    `modulus_bits` and operands below `operand_bound`, at every size. A right design may still not
    be proved.

    Parameters
    ----------
    unit : Multiplier
        One that has not been elaborated yet.
    schedules : str
        `fixed` is one run with bursts, pauses and changes of modulus. `bursts` adds every run
        without a pause, and `all` every run. By default it is `bursts`, if that is quick.
    progress : function
        Is told how many sizes are done.
    """
    if not isinstance(unit, Multiplier):
        raise TypeError(f"Unit must be a Multiplier, not {unit!r}")
    if unit.has_signed_limbs and unit.fixed_modulus is None:
        raise ValueError("A multiplier with signed limbs must have a fixed modulus")
    if schedules not in (None, *SCHEDULES):
        raise ValueError(f"Schedules must be one of {', '.join(SCHEDULES)}, not {schedules!r}")
    with _without_collection():
        try:
            machine = Machine(unit)
        except NotProvedError as error:
            return replace(_NOTHING, failure=Failure(str(error), *error.place, None, None))
        except RecursionError:
            reason = "The logic is too deep, or a word feeds itself through an operator"
            return replace(_NOTHING, failure=Failure(reason, None, None, None, None))
        proof, doubtful = _attempt(machine, schedules, progress)
        if doubtful:  # a product's variables may have been taken away before its traces had gone
            machine.tags *= 2
            proof, _ = _attempt(machine, schedules, progress)
    return proof


def _attempt(
    machine: Machine, schedules: str | None, progress: Callable[[int], None]
) -> tuple[Proof, bool]:
    """Returns the proof, and whether it stopped at a product that is right by itself and for which
    no failing input was found.
    """
    assumed = (f"{name} behaves as its model does" for name in sorted(machine.primitives))
    proof, size = replace(_NOTHING, assumptions=tuple(assumed)), None
    try:
        schedules, chosen = _explore(machine, schedules)
        for words in range(machine.unit.min_words, machine.unit.max_words + 1):
            size = _Size(machine, words)
            gc.collect()
            excess = max(size.prove(chosen), proof.excess or 0)
            proof = replace(proof, sizes=(*proof.sizes, words), schedules=schedules, excess=excess)
            progress(len(proof.sizes))
    except NotProvedError as error:
        words, found = (size.words, size.failing_input()) if size else (None, None)
        failure = Failure(str(error), *error.place, words, found)
        return replace(proof, failure=failure), bool(size and not size.alone and not found)
    except RecursionError:
        reason = "A value is cut into too many parts for the method"
        return replace(proof, failure=Failure(reason, None, None, size and size.words, None)), False
    return replace(proof, proved=True), False


def _explore(machine: Machine, schedules: str | None) -> tuple[str, list[Graph]]:
    chosen = [graphs.fixed(machine)]
    if schedules == "fixed":
        return schedules, chosen
    explore = graphs.every if schedules == "all" else graphs.bursts
    if graph := explore(machine, _MOST_CYCLES if schedules else _QUICK_CYCLES):
        return schedules or "bursts", [*chosen, graph]
    if schedules:
        raise NotProvedError(f"These schedules take more than {_MOST_CYCLES:,} cycles to explore")
    return "fixed", chosen


class _Size:
    """The proof at one size: one product by itself for each tag, and then that every schedule gives
    the same words.
    """

    def __init__(self, machine: Machine, words: int) -> None:
        self._machine, self.words = machine, words
        self._symbols = Symbols(machine.unit, words)
        self._search = Search(machine, self._symbols)
        self._right: dict[tuple[int, int, int], Value] = {}
        self._excess = Fraction(0)
        self.alone = True

    def prove(self, chosen: list[Graph]) -> float:
        """Proves this size, and returns the products' excess, rounded up."""
        used = {
            step.operands[:2]
            for graph in chosen
            for edges in graph.edges
            for edge in edges
            for step in edge.steps
            if step.operands and graph.words(edge.target) == self.words
        }
        for tag, context in sorted(used):
            graph = graphs.alone(self._machine, self.words, tag, context)
            self._search.run(graph, self._note, quiet=True)
        self.alone = False
        for graph in chosen:
            self._search.run(graph, self._compare)
        return (math.floor(self._excess * (1 << 32)) + 1) / (1 << 32)

    def failing_input(self) -> FailingInput | None:
        """Returns a failing input on the path to the step that was not proved, if one is found."""
        trail = self._search.trail
        return find_failing_input(self._machine, trail, self.alone) if trail else None

    def _note(self, which: tuple[int, int, int], word: Value, place: Place) -> None:
        self._right[which] = word
        tag, context, index = which
        if index == self.words - 1:
            product = [self._right[tag, context, each] for each in range(self.words)]
            pair, modulus = self._symbols.pair(tag), self._symbols.moduli[context]
            if self._machine.unit.has_signed_limbs:
                excess = prove_signed_product(self._symbols, product, pair, place)
            else:
                excess = prove_product(self._symbols, product, pair, modulus, place)
            self._excess = max(self._excess, excess)

    def _compare(self, which: tuple[int, int, int], word: Value, place: Place) -> None:
        right = self._right[which]
        if word is not right and not (
            word.samples == right.samples
            and self._symbols.operators.lemmas.zero(
                combine((1, word.polynomial), (-1, right.polynomial))
            )
        ):
            raise NotProvedError("A product may depend on the schedule or on other products", place)


@contextmanager
def _without_collection() -> Iterator[None]:
    """Pauses garbage collection, which would spend half of the time on objects that stay in use."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
