"""The cores' times, side by side. Importing this module imports matplotlib, which is slow."""

from io import BytesIO
from itertools import cycle

from matplotlib import ticker
from matplotlib.figure import Figure

from .headline import BASELINE
from .labels import OPERATIONS
from .report import IPECC, Figures

MARK = "fpmm bench"
_IN_SOFTWARE = {"verify_with_table": "verify_ms", "ecdh": "mul_ms", "sign": "sign_ms"}


def draw(figures: Figures) -> bytes:
    """Returns a PNG with a bar for the time of k·P on each routed core, and on IPECC."""
    bars = [(IPECC["time_ms"], IPECC["system"], "0.65")]
    for name, core in figures["cores"].items():
        if time := core.get("time_ms", {}).get("P-256"):
            colour = "0.65" if name == BASELINE else "tab:blue"
            label = f"{name}, {core['ecp5']['dsp']} DSP"
            if name.split("+")[0] == "P-256":
                label, colour = f"{label}, fixed prime", "tab:orange"
            bars.append((time, label, colour))
    times, labels, colours = zip(*sorted(bars, reverse=True), strict=True)
    figure = Figure(figsize=(8, 1.2 + 0.35 * len(bars)), dpi=100, layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.barh(labels, times, color=colours), fmt="%.2f", padding=3)
    axes.set(xlabel="milliseconds (less is better)", title="256-bit k·P on an ECP5, speed grade 6")
    axes.set_xlim(0, 1.08 * max(times))
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    return _png(figure)


def draw_rates(figures: Figures) -> bytes:
    """Returns a PNG of the jobs a second against the number of cores, with a line for each part."""
    figure = Figure(figsize=(10, 3.4), dpi=100, layout="constrained")
    software = figures.get("software", {})
    for axes, (kind, key) in zip(
        figure.subplots(1, len(_IN_SOFTWARE)), _IN_SOFTWARE.items(), strict=True
    ):
        lines: dict[str, list[tuple[int, int]]] = {}
        for name, queue in figures["queues"].items():
            for part, rates in queue["jobs_a_second"].items():
                if kind in rates:
                    label = f"{name.rpartition('+')[0]} on an {part}"
                    lines.setdefault(label, []).append((queue["cores"], rates[kind]))
        for (label, points), marker in zip(lines.items(), cycle("os^Dv")):
            axes.plot(*zip(*sorted(points), strict=True), marker=marker, label=label)
        if milliseconds := software.get(key):
            label = f"{software['version']}, one CPU core"
            axes.axhline(1000 / milliseconds, color="0.45", linestyle="--", label=label)
        axes.set(title=OPERATIONS[kind], xlabel="cores", ylim=(0, None))
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("jobs a second")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=3,
        frameon=False,
    )
    return _png(figure)


def _png(figure: Figure) -> bytes:
    image = BytesIO()
    figure.savefig(image, format="png", metadata={"Software": MARK})
    return image.getvalue()
