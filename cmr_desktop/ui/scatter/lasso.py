"""Which points lie inside an outline drawn on the screen."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter, QPolygonF

from cmr_desktop.ui.scatter.camera import Camera


@dataclass(frozen=True, eq=False)
class Lasso:
    camera: Camera
    mask: np.ndarray  # the screen's pixels, true inside the outline

    @classmethod
    def drawn(cls, outline: QPolygonF, camera: Camera, size: tuple[int, int]) -> "Lasso":
        image = QImage(*size, QImage.Format.Format_ARGB32)
        image.fill(0)
        with QPainter(image) as painter:
            painter.setBrush(Qt.GlobalColor.black)
            painter.drawPolygon(outline, Qt.FillRule.WindingFill)
        return cls(camera, np.frombuffer(image.constBits(), np.uint32).reshape(size[::-1]) > 0)

    def encloses(self, positions: np.ndarray) -> np.ndarray:
        """The indices of the positions inside it, whether or not they were drawn."""
        height, width = self.mask.shape
        x, y, _ = self.camera.project(positions, (width, height)).T
        seen = np.flatnonzero((x >= 0) & (x < width) & (y >= 0) & (y < height))
        return seen[self.mask[y[seen].astype(np.int32), x[seen].astype(np.int32)]]
