"""Check this computer: the self-test, with a result that IT can file."""

from collections.abc import Callable
from itertools import chain

from PySide6.QtWidgets import QDialogButtonBox, QPlainTextEdit, QWidget

from cmr_desktop.core.progress import Progress
from cmr_desktop.ui.help.diagnostics import describe_computer
from cmr_desktop.ui.help.installation import check_installation
from cmr_desktop.ui.jobs import Job, JobRunner
from cmr_desktop.ui.scatter.choice import Renderer, crashed_drivers, forgive_drivers
from cmr_desktop.ui.widgets.banner import Banner
from cmr_desktop.ui.widgets.form_dialog import FormDialog
from cmr_desktop.ui.widgets.parts import button, label
from cmr_desktop.workflows.self_test import Check, self_test

_PURPOSE = "This runs each analysis on made-up records. It neither reads nor changes your work."


class CheckDialog(FormDialog):
    def __init__(
        self, parent: QWidget, jobs: JobRunner, renderer: Renderer, save: Callable[[str], None]
    ) -> None:
        self.text, self.graphics = QPlainTextEdit(readOnly=True, tabChangesFocus=True), Banner()
        super().__init__(
            parent, "Check this computer", label(_PURPOSE), self.text, self.graphics, verb=None
        )
        self._renderer = renderer
        self.text.setAccessibleName("Result")
        self.save_button = button("Save the result…", lambda: save(self.text.toPlainText() + "\n"))
        self.save_button.setEnabled(False)
        self.buttons.addButton(self.save_button, QDialogButtonBox.ButtonRole.ActionRole)
        if crashed_drivers():
            said = "A graphics driver crashed while drawing the 3D map, so it is being avoided."
            self.graphics.say(said, "warning", ("Try it again", self._forgive))
        self.resize(820, 560)
        self._show([], "in progress")
        self.banner.say("Checking, which takes about a minute once any analysis has finished…")
        job = Job(_run, self._conclude, on_partial=lambda so_far: self._show(so_far, "in progress"))
        self.finished.connect(lambda: job.cancel())
        jobs.start_long(job)

    def _conclude(self, checks: list[Check]) -> None:
        failed = [check.name for check in checks if not check.passed]
        self._show(checks, "FAILED" if failed else "passed")
        if failed:
            self.banner.problem(f"Failed: {', '.join(failed)}. Save the result and send it to IT.")
        else:
            self.banner.say("Every check passed.")
        self.save_button.setEnabled(True)

    def _show(self, checks: list[Check], verdict: str) -> None:
        lines = (f"{'Passed' if c.passed else 'FAILED'}  {c.name}: {c.found}" for c in checks)
        heading, computer = f"CMR Desktop check: {verdict}", describe_computer(self._renderer)
        self.text.setPlainText("\n".join([heading, "", *lines, "", computer]))

    def _forgive(self) -> None:
        forgive_drivers()
        self.graphics.say("The driver will be tried when CMR Desktop next starts.")


def _run(progress: Progress) -> list[Check]:
    checks, unwatched = list[Check](), Progress(cancelled=progress.cancelled)
    for check in chain(check_installation(unwatched), self_test(unwatched)):
        checks.append(check)
        progress.partial(checks.copy)
    return checks
