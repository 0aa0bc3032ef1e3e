"""Colours, icons and the style sheet, in light and dark."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import QByteArray, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from cmr_desktop.core.resources import resource


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str
    stripe: str
    border: str
    text: str
    muted: str
    disabled: str
    accent: str
    accent_hover: str
    on_accent: str
    selection: str
    note: str
    warning: str
    warning_text: str
    problem: str
    problem_text: str


LIGHT = Colours(
    window="#f0f3f6", surface="#ffffff", stripe="#f7f9fb", border="#d3dae1",
    text="#1c2733", muted="#55636f", disabled="#97a3ad",
    accent="#0b62b3", accent_hover="#094f91", on_accent="#ffffff", selection="#d5e7f8",
    note="#e8f1fa", warning="#fff4d9", warning_text="#805600",
    problem="#fde8e6", problem_text="#b3261e",
)  # fmt: skip
DARK = Colours(
    window="#15191e", surface="#1f252c", stripe="#242b33", border="#3a444f",
    text="#e6ebf0", muted="#a3afba", disabled="#69757f",
    accent="#62aef2", accent_hover="#8ac3f6", on_accent="#0b1a28", selection="#274868",
    note="#1d3145", warning="#403517", warning_text="#f2c862",
    problem="#472321", problem_text="#f59b94",
)  # fmt: skip

# Okabe and Ito's colours, which people with colour blindness can tell apart.
CATEGORIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bd1e")
NEUTRAL = "#8a949e"
RAMP = ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725")  # viridis


def colours() -> Colours:
    """The colours in force. A widget that keeps any should refresh them on `PaletteChange`."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def use_scheme(scheme: Qt.ColorScheme) -> None:
    """Light or dark; `Unknown` takes the system's."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.styleHints().setColorScheme(scheme)  # so that the title bar matches
    if scheme is Qt.ColorScheme.Unknown:
        scheme = application.styleHints().colorScheme()
    apply_theme(application, dark=scheme is Qt.ColorScheme.Dark)


def drop_style_sheet() -> None:
    """To replace a sheet takes Qt five times as long as to drop it and set another."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setStyleSheet("")


def apply_theme(application: QApplication, dark: bool) -> None:
    chosen = DARK if dark else LIGHT
    palette = QPalette(QColor(chosen.surface), QColor(chosen.window))
    role = QPalette.ColorRole
    for colour, roles in {
        chosen.surface: (role.Base, role.ToolTipBase),
        chosen.stripe: (role.AlternateBase,),
        chosen.text: (role.Text, role.WindowText, role.ButtonText, role.ToolTipText),
        chosen.muted: (role.PlaceholderText,),
        chosen.accent: (role.Highlight, role.Link, role.Accent),
        chosen.on_accent: (role.HighlightedText,),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText, role.Highlight, role.Accent):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.disabled))
    application.setPalette(palette)
    sheet = Template(resource("style.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(asdict(chosen), icons=resource("icons").as_posix()))


def icon(name: str, colour: str = "text") -> QIcon:
    """One of `resources/icons`, drawn in the named theme colour."""
    return QIcon(_ThemedIcon(name, colour))


class _ThemedIcon(QIconEngine):
    def __init__(self, name: str, colour: str) -> None:
        super().__init__()
        self._name, self._colour = name, colour
        self._source = resource("icons", f"{name}.svg").read_bytes()

    def clone(self) -> "_ThemedIcon":
        return _ThemedIcon(self._name, self._colour)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        colour = getattr(colours(), "disabled" if mode is QIcon.Mode.Disabled else self._colour)
        source = self._source.replace(b"currentColor", colour.encode())
        square = QSize(rect.height(), rect.height())
        QSvgRenderer(QByteArray(source)).render(painter, QRect(rect.topLeft(), square))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap
