"""Plots as PNG images."""

from io import BytesIO

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tagger.evaluation.findings import Curves, Heatmap


def draw(plot: Curves | Heatmap) -> bytes:
    figure = Figure(figsize=(5.6, 4.2), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.set(title=plot.title, xlabel=plot.x_label, ylabel=plot.y_label)
    if isinstance(plot, Curves):
        _curves(axes, plot)
    else:
        figure.colorbar(axes.imshow(plot.values, vmin=0, vmax=1, interpolation="nearest"))
    image = BytesIO()
    figure.savefig(image, format="png", metadata={"Software": None})
    return image.getvalue()


def _curves(axes: Axes, plot: Curves) -> None:
    if plot.ticks:
        axes.set_xticks(range(len(plot.ticks)), [str(tick) for tick in plot.ticks])
    else:
        axes.plot([0, 1], [0, 1], ":", color="grey", label="Ideal")
    for (label, points), marker in zip(plot.lines.items(), "os^v", strict=False):
        across = [plot.ticks.index(x) if plot.ticks else x for x, _ in points]
        axes.plot(across, [y for _, y in points], marker=marker, label=label)
    axes.set_ylim(0, 1)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
