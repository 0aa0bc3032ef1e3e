"""The manual, shown from the pages that ship with the program."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from cmr_desktop.core.resources import manual_folder
from cmr_desktop.ui.widgets.parts import row

_FIRST_PAGES = ("tutorial.md", "data.md", "cluster-map.md")
_PICTURE_WIDTH = 760


class HelpWindow(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("CMR Desktop help")
        names = sorted(page.name for page in manual_folder().glob("*.md"))
        self._pages = list(dict.fromkeys([*_FIRST_PAGES, *names]))
        self.contents = QListWidget()
        self.contents.setMaximumWidth(220)
        self.contents.setWordWrap(True)
        self.contents.setSpacing(3)
        self.contents.setAccessibleName("Pages")
        for name in self._pages:
            text = (manual_folder() / name).read_text(encoding="utf-8")
            self.contents.addItem(text.partition("\n")[0].lstrip("# "))
        self.contents.currentRowChanged.connect(lambda at: self.show_page(self._pages[at]))
        self.page = _Page(openLinks=False)
        self.page.setAccessibleName("Page")
        self.page.document().setDocumentMargin(16)
        self.page.anchorClicked.connect(lambda link: self.show_page(link.fileName()))
        layout = row(self.contents, self.page)
        layout.setContentsMargins(10, 10, 10, 10)
        self.setLayout(layout)
        self.resize(1080, 660)

    def show_page(self, name: str) -> None:
        if name in self._pages:
            self.contents.setCurrentRow(self._pages.index(name))
            self.page.setSource(QUrl.fromLocalFile(manual_folder() / name))
            self.show()
            self.raise_()


class _Page(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        if kind != QTextDocument.ResourceType.ImageResource:
            return super().loadResource(kind, name)
        picture = QImage(str(manual_folder() / "images" / QUrl(name).fileName()))
        picture.setDevicePixelRatio(max(1, picture.width() / _PICTURE_WIDTH))
        return picture
