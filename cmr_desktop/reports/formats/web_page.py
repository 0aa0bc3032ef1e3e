"""The report as one HTML file, with its pictures inside it and no script."""

from base64 import b64encode
from functools import cache

from jinja2 import Environment, StrictUndefined, Template

from cmr_desktop.core.progress import Progress
from cmr_desktop.core.resources import resource
from cmr_desktop.reports.control.protected import REASONS
from cmr_desktop.reports.document import Document, footnote
from cmr_desktop.reports.formats import layout


def write_html(document: Document, progress: Progress) -> bytes:
    progress.check()
    page = _template().render(
        document=document,
        kind=lambda block: type(block).__name__,
        encoded=lambda png: b64encode(png).decode(),
        footnote=footnote,
        reasons=REASONS,
        layout=layout,
    )
    return layout.clean(page).encode()


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=StrictUndefined
    )
    return environment.from_string(resource("report", "page.html").read_text(encoding="utf-8"))
