"""The cores' times, side by side. Importing this module imports matplotlib, which is slow."""

from io import BytesIO

from matplotlib import ticker
from matplotlib.figure import Figure

from .headline import BASELINE
from .report import IPECC, Figures

MARK = "fpmm bench"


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
    image = BytesIO()
    figure.savefig(image, format="png", metadata={"Software": MARK})
    return image.getvalue()
