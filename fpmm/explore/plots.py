"""Pareto plots. Importing this module imports matplotlib, which is slow."""

from collections.abc import Sequence
from io import BytesIO
from itertools import pairwise, product
from typing import Any

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from ..cells import FAMILIES
from ..multipliers import catalog
from .ranking import AREAS, Limits, Metric, front
from .records import Row, Settings, Status

_MARKERS = "osD^v<>PphX"
_FRONT: dict[str, Any] = {"color": "0.35", "linewidth": 1.2}
_STAR: dict[str, Any] = {"marker": "*", "color": "gold", "mec": "0.2", "ls": ""}
_DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))
_DPI = 110


def draw(
    rows: Sequence[Row], settings: Settings, goal: str, *, limits: Limits, chosen: Row | None
) -> Figure:
    """Plots `goal`, with a panel for each kind of area. Points are numbered as in the CSV."""
    metric = Metric(goal, settings.route)
    figure = Figure(figsize=(15, max(6, 0.2 * len(rows) + 1.8)), dpi=_DPI, layout="constrained")
    FigureCanvasAgg(figure)
    router = FAMILIES[settings.family].router
    time = "estimated time" if router and router.estimate else "time"
    basis = (
        f"in {time}, placed and routed with seed {settings.seed}"
        if settings.route
        else "in cycles: not routed, so clock rates are not compared"
    )
    figure.suptitle(f"Area against {goal}, {settings.bits} bits on {settings.family} ({basis})")
    shown = {n: row for n, row in enumerate(rows, start=1) if row.status == Status.OK}
    panels = dict(zip(AREAS, figure.subplots(1, len(AREAS), sharey=True), strict=True))
    for area, axes in panels.items():
        best = front(rows, metric, area, limits)
        steps = [_place(row, metric, area) for row in best]
        axes.step([x for x, _ in steps], [y for _, y in steps], where="post", **_FRONT)
        if chosen is not None:
            axes.plot(*_place(chosen, metric, area), markersize=22, **_STAR)
        for row in shown.values():
            axes.plot(*_place(row, metric, area), **_style(row))
        _scale(axes, area, list(shown.values()))
    what = "Latency, port to port" if goal == "latency" else "Throughput"
    better = "lower" if goal == "latency" else "higher"
    figure.axes[0].set_ylabel(f"{what} ({metric.unit}): {better} is better")
    _legend(figure, rows, limits, starred=chosen is not None)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for area, axes in panels.items():
        _number(axes, {number: _place(row, metric, area) for number, row in shown.items()})
    return figure


def to_png(figure: Figure) -> bytes:
    """Returns the figure as a PNG file."""
    image = BytesIO()
    figure.savefig(image, format="png", dpi=_DPI)
    return image.getvalue()


def _place(row: Row, metric: Metric, area: str) -> tuple[float, float]:
    return getattr(row, area), abs(metric.cost(row))


def _style(row: Row) -> dict[str, Any]:
    index = list(catalog.DESIGNS).index(row.point.multiplier) % len(_MARKERS)
    fill = "none" if row.mersenne or row.prime else "full"
    return {"marker": _MARKERS[index], "color": f"C{index}", "fillstyle": fill, "ls": "", "ms": 7}


def _scale(axes: Axes, area: str, rows: Sequence[Row]) -> None:
    axes.set_xlabel(AREAS[area])
    axes.grid(color="0.9")
    if not rows:
        axes.set(xticks=[], yticks=[])
        axes.text(0.5, 0.5, "No design was measured in full", ha="center", transform=axes.transAxes)
        return
    axes.set_yscale("log")
    axes.margins(0.08)
    logarithmic: list[Axis] = [axes.yaxis]
    if area == "dsp":  # some designs have none, which a plain logarithm cannot show
        most = max(1, *(row.dsp or 0 for row in rows))
        axes.set_xscale("symlog", base=2, linthresh=1, linscale=0.5)
        axes.set_xticks([0, *(1 << power for power in range(most.bit_length()))])
        axes.set_xlim(-0.4, 1.5 * most)
    else:
        axes.set_xscale("log")
        logarithmic.append(axes.xaxis)
    for axis in logarithmic:
        low, high = axis.get_view_interval()
        steps = (1, 2, 3, 5) if axis is axes.yaxis else (1, 2, 5)
        spaced = ticker.LogLocator(subs=steps) if high > 6 * low else ticker.MaxNLocator(6)
        axis.set_major_locator(spaced)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.7g}"))
        axis.set_minor_locator(ticker.NullLocator())


def _legend(figure: Figure, rows: Sequence[Row], limits: Limits, *, starred: bool) -> None:
    handles = []
    for number, row in enumerate(rows, start=1):
        label = f"{number}  {row.point.name}".replace("$", r"\$")
        if row.status == Status.OK:
            handles.append(Line2D([], [], label=label, **_style(row)))
        else:
            handles.append(Line2D([], [], label=f"{label} ({row.status})", ls=""))
    handles.append(Line2D([], [], label="Pareto front", **_FRONT))
    if starred:
        handles.append(Line2D([], [], label="Recommended", markersize=12, **_STAR))
    if hollow := [row for row in rows if (row.mersenne or row.prime) and row.status == Status.OK]:
        admitted = list(map(limits.of_any_area.allow, hollow))
        label = "Hollow: for one modulus only"
        label += "" if all(admitted) else f",{' some' * any(admitted)} kept off the front"
        handles.append(Line2D([], [], label=label, marker="o", fillstyle="none", ls="", color="k"))
    figure.legend(handles=handles, loc="outside right center", fontsize=9, frameon=False)


def _number(axes: Axes, places: dict[int, tuple[float, float]]) -> None:
    """Labels each point with its number, in the nearest spot that nothing else covers."""
    pixels = {number: axes.transData.transform(place) for number, place in places.items()}
    taken = [box for line in axes.lines for box in _covered(line)]
    for number, (x, y) in pixels.items():
        width = 8 * len(str(number))
        offsets = [
            (right * (reach + width / 2), up * (reach + 6))
            for reach, (right, up) in product((9, 20, 34), _DIRECTIONS)
        ]
        spots = {offset: _box(x + offset[0], y + offset[1], width, 12) for offset in offsets}
        offset = min(spots, key=lambda offset: spots[offset].count_overlaps(taken))
        taken.append(spots[offset])
        leader = {"arrowstyle": "-", "color": "0.6", "lw": 0.6, "shrinkA": 0, "shrinkB": 3}
        axes.annotate(
            str(number),
            places[number],
            offset,
            textcoords="offset pixels",
            ha="center",
            va="center",
            fontsize=8,
            arrowprops=leader if offsets.index(offset) >= len(_DIRECTIONS) else None,
        )


def _covered(line: Line2D) -> list[Bbox]:
    """Returns the boxes, in pixels, that a Pareto front's line or a set of markers covers."""
    corners = line.get_transform().transform(line.get_path().vertices)
    if line.get_linestyle() == "-":
        return [_box(*(a + b) / 2, *abs(a - b) + 1) for a, b in pairwise(corners)]
    size = line.get_markersize() * _DPI / 72
    return [_box(x, y, size, size) for x, y in corners]


def _box(x: float, y: float, width: float, height: float) -> Bbox:
    return Bbox.from_bounds(x - width / 2, y - height / 2, width, height)
