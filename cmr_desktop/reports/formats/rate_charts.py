"""Seasons over each other, and small charts of recent weeks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from cmr_desktop.core import week_axis
from cmr_desktop.core.week_axis import LEVEL_COLOURS, LEVELS, PROVISIONAL, WEEKS_IN_SEASON
from cmr_desktop.reports.document import Chart
from cmr_desktop.reports.formats.layout import ACCENT, INK, MUTED

Fitted = Callable[[str, int], str]  # text, cut to so many characters
_GREY, _INTERVAL = "#a3adb6", "#b9d3ec"
_PEOPLE = "List size"
_MOST_PANELS, _PANELS_ACROSS = 18, 6
_LEFT, _FOOT, _HEAD = 0.42, 0.33, 0.2  # in inches, as are the rest
_WEEK_LABEL, _CHARACTER = 0.36, 0.066


def seasons(figure: Figure, chart: Chart, fitted: Fitted) -> None:
    table = chart.table
    names = np.array(table.texts(chart.panel) if chart.panel else [""] * len(table))
    panels = list(dict.fromkeys(names.tolist()))
    across = 1 if len(panels) == 1 else 2 if len(panels) <= 6 else 3
    height = 2.25 if not chart.panel else 1.5 if len(panels) <= 4 else 1.3
    years = sorted(set(table.texts(chart.group)))
    for name, axes in zip(panels, _grid(figure, len(panels), across, height, 0.2), strict=True):
        _season(axes, chart, np.flatnonzero(names == name), years)
        axes.set_title(fitted(name, _characters(axes)), loc="left", size=8, weight="bold", pad=3)
    keys = {
        years[-1]: _look(0),
        "".join(years[-2:-1]): _look(1),
        week_axis.span(years[:-2]): _look(2),
    }
    handles = [Line2D([], [], label=name, **look) for name, look in keys.items() if name]
    figure.legend(handles=handles, loc="upper right", ncols=3, borderaxespad=0.1, borderpad=0.2)
    _name_unit(figure, chart)


def panels(figure: Figure, chart: Chart, fitted: Fitted) -> None:
    table = chart.table
    weeks, (y, low, high) = table.texts(chart.x), map(table.values, chart.y)
    is_hidden = table[chart.y[0]].why[: len(table)] > 0
    if any(each.name == _PEOPLE for each in table.columns):  # a group with no list has no rate
        is_hidden &= ~np.isnan(table.values(_PEOPLE))
    drawn = week_axis.panels(table.texts(chart.group), np.where(is_hidden, 0, y), _MOST_PANELS)
    if not drawn:
        return
    x = week_axis.weeks_back(weeks)
    top = week_axis.panels_top(np.nan_to_num(y), np.nan_to_num(high), drawn.values())
    down = -(-len(drawn) // _PANELS_ACROSS)
    grid = _grid(figure, len(drawn), max(-(-len(drawn) // down), 3), 1.35, 0.16, is_shared=True)
    for (name, rows), axes in zip(drawn.items(), grid, strict=True):
        _current(axes, x[rows], y[rows], low[rows], high[rows], is_hidden[rows], 1.2)
        _finish(axes, (weeks[-1], 0, int(x.min()), 0), top, 3)
        axes.set_xlim(x.min() - 0.5, 0.5 - 0.08 * x.min())
        axes.set_title(fitted(name, _characters(axes)), loc="left", size=7.5, weight="bold", pad=3)
    _name_unit(figure, chart)


def _name_unit(figure: Figure, chart: Chart) -> None:
    figure.text(0.005, 1 - 0.03 / figure.get_figheight(), chart.up, va="top", color=MUTED)


def _grid(
    figure: Figure, count: int, across: int, height: float, above: float, is_shared: bool = False
) -> list[Axes]:
    """Charts that share a scale have it only on the left."""
    figure.set_figheight(whole := above + height * -(-count // across))
    width, grid = figure.get_figwidth(), []
    start, gap = (_LEFT, 0.1) if is_shared else (0, _LEFT)
    each = (width - start - 0.1) / across
    for down, place in (divmod(at, across) for at in range(count)):
        left, foot = (
            start + place * each + gap * (not is_shared),
            whole - above - (down + 1) * height + _FOOT,
        )
        box = left / width, foot / whole, (each - gap) / width, (height - _FOOT - _HEAD) / whole
        grid.append(axes := figure.add_axes(box))
        axes.tick_params(labelsize=6.5, length=2, pad=2, labelleft=not (is_shared and place))
    return grid


def _season(axes: Axes, chart: Chart, rows: np.ndarray, years: list[str]) -> None:
    table = chart.table
    x = np.array(table.texts(chart.x), int)[rows]
    y, low, high, *limits = (table.values(name)[rows] for name in chart.y)
    year = np.array(table.texts(chart.group))[rows]
    for back, name in list(enumerate(years[::-1]))[:0:-1]:
        axes.plot(*_broken(x[year == name], y[year == name]), **_look(back), marker="o", ms=1)
    now, starts = year == years[-1], np.array([each[-1] for each in limits])
    _current(axes, x[now], y[now], low[now], high[now], table[chart.y[0]].why[rows][now] > 0, 1.8)
    is_unsure = np.array([PROVISIONAL in note for note in table.texts("Note")])[rows]
    axes.plot(x[is_unsure], y[is_unsure], "o", color=ACCENT, mfc="white", ms=4)
    top = week_axis.chart_top(np.nanmax(np.r_[y, high[now], 0]), starts)
    line = top * 0.12 / _size(axes)[1]
    for level, foot, head in week_axis.bands(starts, top):
        axes.axhspan(foot, head, color=LEVEL_COLOURS[level], alpha=0.13, lw=0, zorder=0)
        if level:
            axes.axhline(foot, color=LEVEL_COLOURS[level], lw=0.7, ls="--", zorder=1)
        if level and head - foot > 1.1 * line:
            words = f"{LEVELS[level]}, from {foot:,.10g}"
            axes.text(WEEKS_IN_SEASON, foot + line / 4, words, ha="right", size=6.5, color=MUTED)
    week = table.texts("Week")[rows[-1]]
    _finish(axes, (week, int(x[-1]), 1, max(WEEKS_IN_SEASON, int(x.max()))), top, 4)


def _look(seasons_back: int) -> dict[str, Any]:
    looks = (ACCENT, 1.8), (INK, 0.8), (_GREY, 0.7)
    return dict(zip(("color", "lw"), looks[min(seasons_back, 2)], strict=True))


def _current(
    axes: Axes,
    x: np.ndarray,
    y: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    is_hidden: np.ndarray,
    width: float,
) -> None:
    along, lows, highs = _broken(x, low, high)
    axes.fill_between(along, lows, highs, color=_INTERVAL, lw=0.8, alpha=0.8)
    axes.plot(*_broken(x, y), color=ACCENT, lw=width, marker="o", ms=width + 0.6, clip_on=False)
    axes.plot(
        x[is_hidden],
        0 * x[is_hidden],
        "o",
        color=MUTED,
        mfc="white",
        mew=0.5,
        ms=2.4,
        clip_on=False,
        zorder=4,
    )


def _broken(x: np.ndarray, *values: np.ndarray) -> list[np.ndarray]:
    """With a gap wherever a week is missing."""
    gaps = np.flatnonzero(week_axis.breaks(x)) + 1
    return [np.insert(each.astype(float), gaps, np.nan) for each in (x, *values)]


def _finish(axes: Axes, weeks: tuple[str, int, int, int], top: float, numbers: int) -> None:
    ticks = week_axis.ticks(*weeks, max(int(_size(axes)[0] // _WEEK_LABEL), 1))
    axes.set_xticks([place for place, _ in ticks], [name for _, name in ticks])
    axes.set(xlim=(weeks[2] - 1, weeks[3] + 1), ylim=(0, top))
    axes.yaxis.set_major_locator(MaxNLocator(numbers, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter("{x:,.10g}")
    axes.yaxis.grid(True)


def _size(axes: Axes) -> tuple[float, float]:
    return axes.bbox.width / axes.figure.dpi, axes.bbox.height / axes.figure.dpi


def _characters(axes: Axes) -> int:
    return int(_size(axes)[0] / _CHARACTER)
