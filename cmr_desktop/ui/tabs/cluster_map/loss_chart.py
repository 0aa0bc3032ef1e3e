"""The training cost, a curve for each stage."""

import numpy as np

from cmr_desktop.clustermap.training import Curves
from cmr_desktop.ui.theme import CATEGORIES
from cmr_desktop.ui.widgets.charts import Chart

_MOST_POINTS = 120


class LossChart(Chart):
    def __init__(self) -> None:
        super().__init__("Training cost (loss) at each stage")
        self.setLogMode(y=True)
        self.getAxis("left").setStyle(maxTickLevel=0, maxTextLevel=0)
        self.getViewBox().setDefaultPadding(0.06)
        self.setFixedHeight(112)

    def show_curves(self, curves: Curves) -> None:
        """Stages share the width equally, since one may have a hundred times another's steps."""
        self.showAxis("left", bool(curves))
        lines = self.getPlotItem().listDataItems()
        for line in lines[len(curves) :]:
            self.removeItem(line)
        for at, costs in enumerate(curves.values()):
            starts = np.arange(0, len(costs), -(-len(costs) // _MOST_POINTS))
            means = np.add.reduceat(costs, starts) / np.diff(starts, append=len(costs))
            pen = {"color": CATEGORIES[at % len(CATEGORIES)], "width": 1.5}
            line = lines[at] if at < len(lines) else self.plot(pen=pen, antialias=True)
            line.setData(at + np.linspace(0.04, 0.96, len(means)), np.maximum(means, 1e-9))
        names = (stage.removeprefix("Layer ").removesuffix(" layers") for stage in curves)
        self.getAxis("bottom").setTicks([[(at + 0.5, name) for at, name in enumerate(names)]])
