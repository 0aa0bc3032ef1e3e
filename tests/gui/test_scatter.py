"""The scatter, by its pixels, with and without OpenGL."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent

from cmr_desktop.ui.scatter import choice
from cmr_desktop.ui.scatter import view as scatter
from cmr_desktop.ui.scatter.camera import AXIS_VIEWS, Camera
from cmr_desktop.ui.scatter.opengl import OpenGLRenderer, OpenGLUnavailable
from cmr_desktop.ui.scatter.painted import PaintedRenderer
from cmr_desktop.ui.scatter.scene import Scene

POINTS = np.array([[1, 0.2, 0.2], [0.2, 1, 0.2], [0.2, 0.2, 1], [0.2, 0, 1]], np.float32)
LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


def unavailable(*_):
    raise OpenGLUnavailable


@pytest.fixture(params=[OpenGLRenderer, PaintedRenderer])
def view(request, application, qtbot, monkeypatch, tmp_path):
    monkeypatch.setattr(choice, "local_folder", lambda: tmp_path)
    if request.param is PaintedRenderer:
        monkeypatch.setattr(choice, "OpenGLRenderer", unavailable)
    view = scatter.ScatterView(lambda point: f"<b>{point}")
    qtbot.addWidget(view)
    view.resize(500, 400)
    view.show_scene(Scene(POINTS, POINTS, np.full(4, 11.0)))
    view.show()
    qtbot.waitExposed(view)
    assert type(view.renderer) is request.param
    return view


def place(view, point):
    return QPoint(*view.camera.project(POINTS, view.extent)[point, :2].astype(int).tolist())


def colour_at(view, point):
    return pytest.approx(
        view.grab().toImage().pixelColor(place(view, point)).getRgbF()[:3], abs=0.02
    )


def drag(qtbot, view, button, path, modifier=Qt.KeyboardModifier.NoModifier):
    qtbot.mousePress(view, button, modifier, path[0])
    for step in path[1:]:
        qtbot.mouseMove(view, step)
    qtbot.mouseRelease(view, button, modifier, path[-1])


def test_each_point_is_drawn_in_the_colour_of_its_position(view):
    for point, position in enumerate(POINTS):
        assert tuple(position) == colour_at(view, point)


def test_the_nearer_point_hides_the_farther(view):
    view.look(AXIS_VIEWS["Y"])
    assert place(view, 2) == place(view, 3)
    assert tuple(POINTS[3]) == colour_at(view, 2)


def test_boxes_are_drawn_as_wire_frames(view):
    before = view.grab().toImage()
    view.show_scene(Scene(POINTS, POINTS, np.full(4, 11.0), False, np.full((1, 3), 0.4), 0.2))
    after = view.grab().toImage()
    changed = np.frombuffer(before.constBits(), "u4") != np.frombuffer(after.constBits(), "u4")
    assert 300 < changed.sum() < 1000  # twelve edges of about 40 pixels


def test_it_carries_on_when_opengl_fails_later(view, monkeypatch):
    monkeypatch.setattr(OpenGLRenderer, "render", unavailable)
    assert tuple(POINTS[0]) == colour_at(view, 0)


def test_click_and_lasso_pick_points(view, qtbot):
    with qtbot.waitSignal(view.clicked) as clicked:
        qtbot.mouseClick(view, LEFT, pos=place(view, 1) + QPoint(3, 2))
    assert clicked.args == [1, False]
    corners = [
        place(view, 0) + QPoint(*step) for step in ((-20, -20), (20, -20), (20, 20), (-20, 20))
    ]
    with qtbot.waitSignal(view.lassoed) as lassoed:
        drag(qtbot, view, LEFT, corners, Qt.KeyboardModifier.ShiftModifier)
    assert lassoed.args[0].encloses(POINTS).tolist() == [0]


def test_orbit_pan_zoom_and_reset(view, qtbot):
    start, path = place(view, 0), [QPoint(100, 100), QPoint(130, 120)]
    drag(qtbot, view, RIGHT, path)
    assert (place(view, 0) - start - QPoint(30, 20)).manhattanLength() <= 2
    drag(qtbot, view, LEFT, path)
    assert (view.camera.yaw, view.camera.pitch) != (Camera().yaw, Camera().pitch)
    pointer, none = place(view, 0), Qt.KeyboardModifier.NoModifier
    view.wheelEvent(
        QWheelEvent(
            QPointF(pointer),
            QPointF(),
            QPoint(),
            QPoint(0, 240),
            Qt.MouseButton.NoButton,
            none,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
    )
    assert view.camera.zoom > 1.4
    assert (place(view, 0) - pointer).manhattanLength() <= 2
    qtbot.keyClick(view, Qt.Key.Key_Home)
    qtbot.waitUntil(lambda: place(view, 0) == start)
