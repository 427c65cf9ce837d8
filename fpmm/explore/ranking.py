"""The ranking of designs: in time if they were routed, and in cycles if not."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from .records import Row, Status

GOALS = ("latency", "throughput")
AREAS = {"lut": "LUTs", "dsp": "DSP blocks"}


@dataclass(frozen=True)
class Metric:
    """A goal to rank designs by, with its unit. `column` is its name in the CSV and in JSON."""

    goal: str
    routed: bool

    def __post_init__(self) -> None:
        if self.goal not in GOALS:
            raise ValueError(f"Goal must be {' or '.join(GOALS)}, not {self.goal!r}")

    @property
    def column(self) -> str:
        if self.goal == "latency":
            return "latency_ns" if self.routed else "latency_cycles"
        return "products_per_us" if self.routed else "products_per_kilocycle"

    @property
    def unit(self) -> str:
        if self.goal == "latency":
            return "ns" if self.routed else "cycles"
        return "products per microsecond" if self.routed else "products per 1,000 cycles"

    def of(self, row: Row) -> float | None:
        """Returns the row's figure in `unit`, or None if it was not measured."""
        # Unrouted, a cycle stands for a nanosecond and so a thousand for a microsecond.
        mhz = row.fmax_mhz if self.routed else 1000
        if mhz is None or row.latency_cycles is None or row.interval_cycles is None:
            return None
        if self.goal == "throughput":
            return mhz / row.interval_cycles
        return 1000 * row.latency_cycles / mhz if self.routed else row.latency_cycles

    def cost(self, row: Row) -> float:
        """Returns the row's figure, signed so that less is better.

        The row's status must be `ok`.
        """
        value = self.of(row)
        assert value is not None
        return value if self.goal == "latency" else -value


@dataclass(frozen=True)
class Limits:
    """The bounds on a recommendation.

    `mersenne` admits designs for 2ⁿ − 1 alone, and `prime` those for that prime alone.
    """

    max_dsp: int | None = None
    max_lut: int | None = None
    mersenne: bool = False
    prime: str | None = None

    @property
    def of_any_area(self) -> "Limits":
        """The same limits, for the modulus alone."""
        return replace(self, max_dsp=None, max_lut=None)

    def allow(self, row: Row) -> bool:
        """Returns whether the design was measured in full, and is within the bounds."""
        bounds = ((row.dsp, self.max_dsp), (row.lut, self.max_lut))
        return (
            row.status == Status.OK
            and (self.mersenne if row.mersenne else row.prime in (None, self.prime))
            and all(most is None or (used or 0) <= most for used, most in bounds)
        )


def recommend(rows: Iterable[Row], metric: Metric, limits: Limits) -> Row | None:
    """Returns the best row within the limits. Ties go to the fewest DSP blocks, and then LUTs."""
    return min(
        filter(limits.allow, rows),
        key=lambda row: (metric.cost(row), row.dsp, row.lut, row.bram, row.ff, row.point.name),
        default=None,
    )


def front(rows: Iterable[Row], metric: Metric, area: str, limits: Limits) -> list[Row]:
    """Returns the Pareto front of `area` against `metric`, smallest design first.

    Of the limits, only those on the modulus count.
    """
    rivals = list(filter(limits.of_any_area.allow, rows))

    def costs(row: Row) -> tuple[int, float]:
        return getattr(row, area), metric.cost(row)

    def beaten(row: Row) -> bool:
        own = costs(row)
        return any(c != own and c[0] <= own[0] and c[1] <= own[1] for c in map(costs, rivals))

    return sorted((row for row in rivals if not beaten(row)), key=costs)
