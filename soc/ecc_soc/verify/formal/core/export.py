"""The contract of an EXPORT, which one proof shows of the field unit, and others assume."""

from amaranth import Mux, Signal, Value

from ..harness.bench import Bench, all_of, implies

EXPORT_LEAD = 6
"""The most cycles for which an EXPORT's first word may be awaited."""


class Export:
    """A monitor of the flag `exporting`, which must soon follow `issued`, for `words` cycles.

    Attributes
    ----------
    given, waited : Value
        The words that have come, and the cycles for which none has.
    done : Value
        No word is owed.
    is_legal : Value
        `exporting` keeps the contract in this cycle.
    """

    def __init__(self, bench: Bench, issued: Value, exporting: Value, words: int) -> None:
        self.given = given = Signal(range(words + 1), init=words, name="exported_words")
        bench.m.d.sync += given.eq(Mux(issued, 0, given + exporting))
        self.waited = bench.cycles_of(given == 0, "export_waited", EXPORT_LEAD)
        self.done = given == words
        self.is_legal = all_of(
            given <= words,
            implies(given != 0, exporting == ~self.done),
            implies(given == 0, self.waited <= EXPORT_LEAD),
            implies((given == 0) & (self.waited == EXPORT_LEAD), exporting),
        )
