"""Decision curves, funnel plots and the shapes of effects."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cmr_desktop.core.drafts import round_ratios
from cmr_desktop.reports.document import Chart
from cmr_desktop.reports.formats.layout import ACCENT, INK, MUTED, RULE

Key = dict[str, Any]  # each line by its name, for the legend
Fit = Callable[[str, int], str]  # makes text printable, within so many characters
_OUTSIDE = "#d55e00"
_MOST_NAMED, _ACROSS = 10, 3


def curves(axes: Axes, chart: Chart, x: np.ndarray, fit: Fit) -> Key:
    own, everyone = map(chart.table.values, chart.y)
    top = np.nanmax(np.r_[own, 0.001]) * 1.1
    key = {
        "The model": axes.plot(x, own, color=ACCENT, marker="o", ms=2.5)[0],
        chart.y[1]: axes.plot(x, everyone, "--", color=MUTED)[0],
        "Flag nobody": axes.axhline(0, color=INK, lw=0.8, ls=":"),
    }
    axes.set(xlim=(0, None), ylim=(-top / 6, top))
    return key


def funnel(axes: Axes, chart: Chart, x: np.ndarray, fit: Fit) -> Key:
    y, names = chart.table.values(chart.y[0]), chart.table.columns[0].texts
    key = {
        each.name: axes.plot(each.x, each.y, dash, color=MUTED, lw=0.9)[0]
        for each, dash in zip(chart.guides, ("-", ":", "--"), strict=True)
    }
    is_out = np.isin(chart.table.texts(chart.group), ("Above", "Below"))
    axes.plot(x[~is_out], y[~is_out], "o", color=ACCENT, ms=4, mec="white", mew=0.4)
    axes.plot(x[is_out], y[is_out], "D", color=_OUTSIDE, ms=5)
    for at in np.flatnonzero(is_out & ~np.isnan(x + y))[:_MOST_NAMED]:
        place = x[at], y[at]
        axes.annotate(fit(names[at], 24), place, (-6, -3), textcoords="offset points", ha="right")
    middle = chart.guides[0].y[0]
    reach = 1.4 * np.nanmax(np.abs(np.r_[y, chart.guides[-1].y[-1]] - middle))
    axes.set(xlim=(0, chart.guides[0].x[-1]), ylim=(max(middle - reach, 0), middle + reach))
    return key


def effects(figure: Figure, chart: Chart, fit: Fit) -> None:
    groups, names = (np.array(chart.table.texts(name)) for name in (chart.group, chart.y[1]))
    x, y = chart.table.values(chart.x), chart.table.values(chart.y[0])
    titles = list(dict.fromkeys(groups[y > 0].tolist()))
    rows, ends = (
        -(-len(titles) // _ACROSS),
        (y[y > 0].min(initial=1) / 1.15, y[y > 0].max(initial=1) * 1.15),
    )
    figure.set_figheight(1.75 * max(rows, 1))
    for at, title in enumerate(titles):
        (row, column), own = divmod(at, _ACROSS), (groups == title) & (y > 0)
        axes = figure.add_axes(
            (0.06 + 0.325 * column, (rows - row - 0.8) / rows, 0.27, 0.66 / rows)
        )
        axes.set_title(fit(title, 34), size=8)
        if names[own][0]:
            places = -np.arange(own.sum())
            axes.plot(y[own], places, "o", color=ACCENT, ms=3)
            axes.set(xscale="log", xlim=ends, ylim=(places[-1] - 0.4, 0.8), yticks=[])
            axes.axvline(1, color=RULE, lw=0.9, zorder=0)
            for name, place in zip(names[own], places, strict=True):
                axes.text(ends[0], place + 0.28, f" {fit(name, 40)}", size=5.5)
        else:
            axes.plot(x[own], y[own], color=ACCENT, marker="o", ms=2.5)
            axes.set(yscale="log", ylim=ends)
            axes.axhline(1, color=RULE, lw=0.9, zorder=0)
        ticks = round_ratios(*ends)
        (axes.xaxis if names[own][0] else axes.yaxis).set_ticks(ticks, [f"{t:g}" for t in ticks])
        axes.minorticks_off()
