"""Drawing a frame with OpenGL, through Qt's own bindings.

It draws off screen, so the rest of the window never depends on the driver, and the pixels can be
checked before they are trusted.
"""

import numpy as np
from PySide6.QtGui import QImage, QOffscreenSurface, QOpenGLContext, QVector2D
from PySide6.QtOpenGL import (
    QOpenGLBuffer,
    QOpenGLFramebufferObject,
    QOpenGLShader,
    QOpenGLShaderProgram,
)

from cmr_desktop.core.resources import resource
from cmr_desktop.ui.scatter.scene import Frame

_POINTS, _LINES, _FLOAT, _COLOUR_BUFFER = 0, 1, 0x1406, 0x4000
_BLEND, _ONE, _ONE_MINUS_SOURCE_ALPHA = 0x0BE2, 1, 0x0303
_PROGRAM_POINT_SIZE, _POINT_SPRITE = 0x8642, 0x8861
_RENDERER, _VERSION = 0x1F01, 0x1F02
_PROBE = Frame(
    (16, 16), np.array([[8, 8, 12, 1, 0, 0]], np.float32), np.zeros(1), np.zeros((0, 2)), (0,) * 4
)


class OpenGLUnavailable(Exception):
    pass


class OpenGLRenderer:
    name = "with OpenGL"

    def __init__(self) -> None:
        self._context, self._surface = QOpenGLContext(), QOffscreenSurface()
        self._surface.create()
        _require(self._context.create() and self._context.makeCurrent(self._surface))
        _require(QOpenGLShaderProgram.hasOpenGLShaderPrograms())
        _require(QOpenGLFramebufferObject.hasOpenGLFramebufferObjects())
        self.driver = ", ".join(map(self._context.functions().glGetString, (_RENDERER, _VERSION)))
        self._points, self._lines = _program("points"), _program("lines")
        self._buffer = QOpenGLBuffer()
        _require(self._buffer.create())
        self._target: QOpenGLFramebufferObject | None = None
        probe = self.render(_PROBE)
        _require(probe.pixelColor(10, 8).red() > 200 and probe.pixelColor(2, 2).alpha() < 50)

    def render(self, frame: Frame) -> QImage:
        """An image with a clear background."""
        _require(self._context.makeCurrent(self._surface))
        if self._target is None or self._target.size().toTuple() != frame.size:
            self._target = QOpenGLFramebufferObject(*frame.size)
        _require(self._target.bind())
        gl = self._context.functions()
        gl.glViewport(0, 0, *frame.size)
        gl.glClearColor(0, 0, 0, 0)
        gl.glClear(_COLOUR_BUFFER)
        for capability in (_BLEND, _PROGRAM_POINT_SIZE, _POINT_SPRITE):
            gl.glEnable(capability)
        gl.glBlendFunc(_ONE, _ONE_MINUS_SOURCE_ALPHA)
        self._lines.bind()
        gl.glUniform4f(self._lines.uniformLocation("colour"), *frame.line_colour)
        self._draw(self._lines, _LINES, frame, frame.lines, {"place": 2})
        self._draw(self._points, _POINTS, frame, frame.points, {"place": 3, "colour": 3})
        return self._target.toImage(False)

    def _draw(
        self,
        program: QOpenGLShaderProgram,
        shape: int,
        frame: Frame,
        vertices: np.ndarray,
        attributes: dict[str, int],
    ) -> None:
        if not len(vertices):
            return
        program.bind()
        program.setUniformValue(program.uniformLocation("size"), QVector2D(*frame.size))
        self._buffer.bind()
        self._buffer.allocate(vertices.tobytes(), vertices.nbytes)
        locations, offset = [program.attributeLocation(name) for name in attributes], 0
        for location, width in zip(locations, attributes.values(), strict=True):
            program.enableAttributeArray(location)
            program.setAttributeBuffer(location, _FLOAT, offset, width, 4 * vertices.shape[1])
            offset += 4 * width
        self._context.functions().glDrawArrays(shape, 0, len(vertices))
        for location in locations:
            program.disableAttributeArray(location)


def _program(name: str) -> QOpenGLShaderProgram:
    program, kinds = QOpenGLShaderProgram(), QOpenGLShader.ShaderTypeBit
    for kind, suffix in ((kinds.Vertex, "vert"), (kinds.Fragment, "frag")):
        source = resource("shaders", f"{name}.{suffix}").read_text(encoding="utf-8")
        _require(program.addShaderFromSourceCode(kind, source))
    _require(program.link())
    return program


def _require(worked: bool) -> None:
    if not worked:
        raise OpenGLUnavailable
