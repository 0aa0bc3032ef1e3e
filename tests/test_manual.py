import re

from cmr_desktop.core.resources import manual_folder
from cmr_desktop.ui.help.manual import anchor
from tests.locations import ROOT

PAGES = {page.name: page.read_text(encoding="utf-8") for page in manual_folder().glob("*.md")}


def test_every_link_and_picture_in_the_manual_leads_somewhere_within_it():
    for name, text in PAGES.items():
        for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            assert ".." not in target and (manual_folder() / (target or name)).exists(), target
            if heading:
                headings = re.findall(r"^#+ (.+)", PAGES[target or name], re.MULTILINE)
                assert heading in map(anchor, headings), (name, target, heading)


def test_every_test_on_the_validation_page_exists():
    named = re.findall(r"`(\S+\.py)`: `(\w+)`", PAGES["validation.md"])
    assert len(named) > 100
    for file, test in named:
        assert f"def {test}(" in (ROOT / "tests" / file).read_text(encoding="utf-8"), test
