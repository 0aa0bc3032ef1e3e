"""The manual's window: its contents or what a search found, beside the page."""

from PySide6.QtCore import QEvent, QRegularExpression, QSignalBlocker, QSize, Qt, QTimer, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeySequence,
    QShortcut,
    QTextCursor,
    QTextDocument,
    QTextTable,
    QTextTableFormat,
)
from PySide6.QtWidgets import (
    QDialog,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QTextBrowser,
    QTextEdit,
    QWidget,
)

from cmr_desktop.core.resources import manual_folder
from cmr_desktop.ui.help import manual
from cmr_desktop.ui.theme import colours, icon
from cmr_desktop.ui.widgets.parts import digit_width, holder, label, row, stack

_PICTURE_WIDTH = 700
_SIDE_WIDTH = 40  # in digits' widths
_LIST_EDGES = 28  # its frame, spacing and scroll bar
_TYPING_PAUSE_MS, _AFTER_DRAWING_MS = 200, 20
_MOST_FOUND = 20
_PLACE = Qt.ItemDataRole.UserRole


class HelpWindow(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("CMR Desktop help")
        self.query = QLineEdit(placeholderText="Search the help", clearButtonEnabled=True)
        self.query.setAccessibleName("Search the help")
        self.query.addAction(icon("search", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.found = label(look="muted")
        self.contents = QListWidget()
        self.contents.setWordWrap(True)
        self.contents.setSpacing(3)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.setAccessibleName("Pages")
        self.page = _Page(openLinks=False)
        self.page.setAccessibleName("Page")
        side = holder(stack(self.query, self.found, self.contents))
        side.setFixedWidth(_SIDE_WIDTH * digit_width(self))
        layout = row(side, self.page)
        layout.setContentsMargins(10, 10, 10, 10)
        self.setLayout(layout)
        self.resize(1100, 660)

        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._list)
        self.query.textChanged.connect(lambda text: self._pause.start() if text else self._list())
        self.query.returnPressed.connect(self.contents.setFocus)
        self.contents.currentItemChanged.connect(self._follow_list)
        self.page.anchorClicked.connect(
            lambda link: self.show_page(link.fileName() or self.page.name, link.fragment())
        )
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.begin_search)
        self._list()

    def show_page(self, name: str, anchor: str = "") -> None:
        if name in (names := list(manual.titles())):
            self.query.clear()
            self.contents.setCurrentRow(names.index(name))
            self._come_forward()
            self.page.go_to(name, anchor)

    def begin_search(self) -> None:
        if not self.page.name:
            self.contents.setCurrentRow(0)
        self._come_forward()
        self.query.setFocus()
        self.query.selectAll()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.PaletteChange and self.page.name:
            bar = self.page.verticalScrollBar()
            place, self.page.name = bar.value(), ""  # a page keeps the colours it was read in
            self._follow_list(self.contents.currentItem())
            bar.setValue(place)
        super().changeEvent(event)

    def _come_forward(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()

    def _list(self) -> None:
        self._pause.stop()
        query = self.query.text() if manual.words_in(self.query.text()) else ""
        with QSignalBlocker(self.contents):  # or each page would be shown as its row went
            self.contents.clear()
        self.found.setVisible(bool(query))
        if not query:
            for name, title in manual.titles().items():
                self._add(title, name, "")
            self.page.setExtraSelections([])
            return
        sections, words = manual.search(query), manual.pattern_for(query)
        self.found.setText(
            f"Sections found: {len(sections)}" if sections else "Nothing found. Try fewer words."
        )
        for section in sections[:_MOST_FOUND]:
            place = ": ".join(dict.fromkeys([section.title, section.heading]))
            item = self._add("", section.page, manual.anchor(section.heading))
            item.setData(Qt.ItemDataRole.AccessibleTextRole, place)
            look = holder(stack(label(place, "strong"), label(section.excerpt(words)), gap=1), 4)
            self.contents.setItemWidget(item, look)
            width = self.contents.width() - _LIST_EDGES
            item.setSizeHint(QSize(width, look.heightForWidth(width)))
        # In a turn of its own, since laying out a page takes as long as the search.
        QTimer.singleShot(_AFTER_DRAWING_MS, self, self._show_best)

    def _show_best(self) -> None:
        if self.query.text() and not self.contents.currentItem():
            self.contents.setCurrentRow(0)

    def _add(self, text: str, name: str, anchor: str) -> QListWidgetItem:
        item = QListWidgetItem(text, self.contents)
        item.setData(_PLACE, (name, anchor))
        return item

    def _follow_list(self, item: QListWidgetItem | None) -> None:
        if item:
            self.page.go_to(*item.data(_PLACE))
            if manual.words_in(self.query.text()):
                self.page.mark(manual.pattern_for(self.query.text()).pattern)


class _Page(QTextBrowser):
    name = ""

    def go_to(self, name: str, anchor: str) -> None:
        document = self.document()
        if name != self.name:
            self.name = name
            self.setMarkdown((manual_folder() / name).read_text(encoding="utf-8"))
            document.setDocumentMargin(16)
            self._rule_tables()
        top, block = 0.0, document.begin().next()
        while block.isValid():
            if block.blockFormat().headingLevel() and manual.anchor(block.text()) == anchor:
                document.size()  # finishes laying it out
                top = document.documentLayout().blockBoundingRect(block).top()
                break
            block = block.next()
        self.verticalScrollBar().setValue(round(top))

    def mark(self, pattern: str) -> None:
        words = QRegularExpression(pattern, QRegularExpression.PatternOption.CaseInsensitiveOption)
        marks, cursor = [], QTextCursor(self.document())
        while (cursor := self.document().find(words, cursor)).hasSelection():
            mark = QTextEdit.ExtraSelection()
            mark.cursor = cursor
            mark.format.setBackground(QColor(colours().selection))
            marks.append(mark)
        self.setExtraSelections(marks)

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        if kind != QTextDocument.ResourceType.ImageResource:
            return None
        picture = QImage(str(manual_folder() / "images" / QUrl(name).fileName()))
        picture.setDevicePixelRatio(max(1, picture.width() / _PICTURE_WIDTH))
        return picture

    def _rule_tables(self) -> None:
        for table in self.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                look = table.format()
                look.setCellPadding(4)
                look.setBorderBrush(QColor(colours().border))
                look.setBorderStyle(QTextTableFormat.BorderStyle.BorderStyle_Solid)
                look.setBorder(1)
                look.setBorderCollapse(True)
                look.setTopMargin(8)
                look.setBottomMargin(8)
                table.setFormat(look)
