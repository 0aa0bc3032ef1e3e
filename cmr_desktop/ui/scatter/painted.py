"""Drawing a frame without OpenGL."""

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from cmr_desktop.ui.scatter.scene import Frame

_RIM_SHADE = 0.72


class PaintedRenderer:
    name = "without OpenGL"
    driver = "painted by the processor"

    def render(self, frame: Frame) -> QImage:
        """An image with a clear background."""
        image = QImage(*frame.size, QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(0)
        if len(frame.lines):
            with QPainter(image) as painter:
                painter.setPen(QPen(QColor.fromRgbF(*frame.line_colour), 0))
                painter.drawPath(arrayToQPath(*frame.lines.T, connect="pairs", finiteCheck=False))
        if len(frame.points):
            _stamp(np.frombuffer(image.bits(), np.uint32), frame)
        return image


def _stamp(pixels: np.ndarray, frame: Frame) -> None:
    """Write each point's disc, farthest first: where discs overlap, the last write stands."""
    width, height = frame.size
    radii, colours = frame.points[:, 2:3] / 2, frame.points[:, 3:]
    reach = int(radii.max())
    across, down = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).astype(np.int32)
    inside = radii - np.hypot(across, down, dtype=np.float32)
    x, y = (
        np.clip(frame.points[:, axis], reach, side - reach - 1).astype(np.int32)[:, None]
        for axis, side in enumerate((width, height))
    )
    places = y * width + x + (down * width + across)
    painted = np.where(inside < 1, _packed(colours * _RIM_SHADE), _packed(colours))
    pixels.put(places[inside >= 0], painted[inside >= 0], mode="clip")


def _packed(colours: np.ndarray) -> np.ndarray:
    red, green, blue = (colours * 255).astype(np.uint32).T
    return (0xFF000000 | red << 16 | green << 8 | blue)[:, None]
