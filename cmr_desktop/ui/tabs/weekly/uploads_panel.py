"""The left of the tab: adding and withdrawing uploads, and the update's settings."""

from collections.abc import Callable

from PySide6.QtWidgets import QListWidget, QWidget

from cmr_desktop.clustermap.weekly.monitor import Monitor
from cmr_desktop.clustermap.weekly.settings import WeeklySettings
from cmr_desktop.clustermap.weekly.uploads import StoredUpload
from cmr_desktop.core.wording import counted, describe_day
from cmr_desktop.records.meaning.dates import as_date
from cmr_desktop.ui.tabs.weekly.conditions_dialog import ConditionsDialog
from cmr_desktop.ui.tabs.weekly.controller import WeeklyController
from cmr_desktop.ui.tabs.weekly.options_dialog import OptionsDialog
from cmr_desktop.ui.widgets.file_dialogs import ask_for_files
from cmr_desktop.ui.widgets.form_dialog import FormDialog
from cmr_desktop.ui.widgets.parts import button, label, row, set_obstacle, stack
from cmr_desktop.workflows import weekly


class UploadsPanel(QWidget):
    def __init__(self, controller: WeeklyController) -> None:
        super().__init__()
        self._controller, self._workspace = controller, controller.workspace
        self._monitor: Monitor | None = None
        self.add_button = button("Add the next upload…", self.choose_upload, "open", primary=True)
        self.demo_button = button("Add a synthetic week", controller.add_demo_upload, "play")
        self.uploads = QListWidget()
        self.uploads.setAccessibleName("Uploads, newest first")
        self.uploads.setSpacing(2)
        self.uploads.setWordWrap(True)
        self.uploads.currentRowChanged.connect(self._show_obstacles)
        self.withdraw_button = button("Withdraw", self._withdraw)
        self.retrain_button = button("Retrain", controller.retrain)
        self.conditions_button = button("Conditions…", self._edit_conditions)
        self.options_button = button("Options…", self._edit_options)
        self.setLayout(
            stack(
                label("Uploads", "heading"),
                self.add_button,
                self.demo_button,
                self.uploads,
                row(self.withdraw_button, self.retrain_button, gap=6),
                row(self.conditions_button, self.options_button, gap=6),
                gap=6,
            )
        )
        self._workspace.changed.connect(self._follow_project)
        controller.activity_changed.connect(self._show_obstacles)
        self._follow_project()

    def choose_upload(self) -> None:
        if paths := ask_for_files(self, "Add the next upload"):
            self._controller.add_upload(paths)

    def _follow_project(self) -> None:
        project = self._workspace.project
        monitor = project.weekly.monitor if project.weekly else None
        if monitor is not self._monitor:
            self._monitor = monitor
            self.uploads.clear()
            self.uploads.addItems(
                [_describe(each) for each in reversed(monitor.uploads if monitor else ())]
            )
        self.demo_button.setVisible(bool(project.extract and project.extract.synthetic))
        self._show_obstacles()

    def _show_obstacles(self) -> None:
        busy = self._controller.busy
        for widget in (self.add_button, self.demo_button):
            set_obstacle(widget, busy or weekly.obstacle(self._workspace.project))
        unready = busy or "Add an upload first." * (self._monitor is None)
        set_obstacle(
            self.retrain_button, unready, "Make a new map of all the uploads, keeping the names"
        )
        set_obstacle(self.conditions_button, unready, "Group codes into conditions")
        set_obstacle(self.options_button, unready, "Regions, the record ID and list sizes")
        set_obstacle(
            self.withdraw_button,
            unready
            or "The only upload cannot be withdrawn." * (self.uploads.count() < 2)
            or "Select an upload first." * (self.uploads.currentRow() < 0),
            "Remove this upload, and bring back the records that it replaced",
        )

    def _withdraw(self) -> None:
        assert self._monitor
        place = self.uploads.count() - 1 - self.uploads.currentRow()
        self._controller.withdraw(place, self._monitor.uploads[place].name)

    def _edit_conditions(self) -> None:
        if monitor := self._monitor:
            dialog = ConditionsDialog(self, monitor)
            self._ask(
                dialog,
                "Edit the conditions",
                lambda: monitor.settings.but(conditions=dialog.conditions),
            )

    def _edit_options(self) -> None:
        if monitor := self._monitor:
            dialog = OptionsDialog(self, monitor, self._workspace.jobs)
            self._ask(dialog, "Change the update’s options", lambda: dialog.settings)

    def _ask(
        self, dialog: FormDialog, description: str, settings: Callable[[], WeeklySettings]
    ) -> None:
        dialog.accepted.connect(lambda: self._controller.change_settings(description, settings()))
        dialog.open()


def _describe(upload: StoredUpload) -> str:
    days = [describe_day(as_date(day)) for day in (*upload.days[:1], *upload.days[-1:])]
    return "\n".join(
        filter(None, [upload.name, counted(len(upload.dataset), "record"), " to ".join(days)])
    )
