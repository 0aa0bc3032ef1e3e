"""Turning a run, a colouring and a selection into a scene."""

import numpy as np
from PySide6.QtGui import QColor

from cmr_desktop.clustermap.run import MapRun
from cmr_desktop.clustermap.segmentation import UNCLUSTERED
from cmr_desktop.records.coding import spread
from cmr_desktop.ui.scatter.scene import Legend, Marker, Scene
from cmr_desktop.ui.tabs.cluster_map.palettes import Colouring, Palette, palette_for
from cmr_desktop.ui.tabs.cluster_map.selection import Selection
from cmr_desktop.ui.theme import colours

_POINT, _UNCLUSTERED_POINT = 7.0, 4.0
_CROWDED = 300  # clusters, beyond which points shrink so as not to hide one another
_LARGEST_HALO = 24
_MOST_MARKERS = 1000
_MOST_EXTRA_POINTS = 2000
_FADE = 0.72


def forming_scene(positions: np.ndarray) -> Scene:
    return Scene(positions, positions, np.full(len(positions), 5.0))


def map_scene(
    run: MapRun, colouring: Colouring | str, selection: Selection | None, boxes: bool, numbers: bool
) -> tuple[Scene, np.ndarray]:
    """The scene, and the row of each of its points."""
    clusters, rows = run.clusters, run.clusters.drawn_rows
    palette = palette_for(run, colouring)
    chosen: np.ndarray | bool = False
    if selection:
        rows = np.union1d(rows, selection.rows[spread(len(selection.rows), _MOST_EXTRA_POINTS)])
        flags = np.zeros(len(clusters.labels), bool)
        flags[selection.rows] = True
        chosen = flags[rows]
    rgb = _rgb(*palette.colours)[palette.shades(rows)] if palette else run.map.positions[rows]
    if selection:
        rgb = np.where(np.c_[chosen], rgb, rgb + _FADE * (_rgb(colours().surface) - rgb))
    sizes = np.where(clusters.labels[rows] == UNCLUSTERED, _UNCLUSTERED_POINT, _POINT)
    if len(clusters.numbers) > _CROWDED or not run.segmentation.drivers:
        sizes *= 0.7
    scene = Scene(
        positions=run.map.positions[rows],
        colours=rgb,
        sizes=sizes + chosen,
        in_front=chosen,
        box_corners=run.segmentation.drawn_corners[: None if boxes else 0],
        box_size=1 / run.segmentation.boxes,
        markers=_markers(run, palette, selection) if numbers else (),
        legend=palette.legend if palette else Legend(),
    )
    return scene, rows


def _markers(
    run: MapRun, palette: Palette | None, selection: Selection | None
) -> tuple[Marker, ...]:
    clusters, numbers = run.clusters, run.clusters.numbers
    selected = np.isin(numbers, selection.clusters if selection and selection.whole else ())
    order = np.lexsort((-clusters.sizes[numbers], ~selected))[:_MOST_MARKERS]
    numbers = numbers[order]
    positions = run.map.positions[clusters.typical_rows[numbers]]
    if palette:
        # A tight cluster shows only its front point, so its halo gives the mix of colours.
        rows, counts = clusters.drawn_rows, np.zeros((len(clusters.sizes), len(palette.colours)))
        np.add.at(counts, (clusters.labels[rows], palette.shades(rows)), 1)
        shares = counts[numbers] / counts[numbers].sum(axis=1, keepdims=True)
        slices = [tuple(zip(palette.colours, each, strict=True)) for each in shares.tolist()]
    else:
        slices = [((QColor.fromRgbF(*place).name(), 1.0),) for place in positions.tolist()]
    radii = 4 + _LARGEST_HALO * np.sqrt(clusters.sizes[numbers] / clusters.sizes.max())
    texts = map(str, numbers.tolist())
    return tuple(map(Marker, texts, positions, slices, radii.tolist(), selected[order].tolist()))


def _rgb(*names: str) -> np.ndarray:
    return np.array([(c.redF(), c.greenF(), c.blueF()) for c in map(QColor, names)], np.float32)
