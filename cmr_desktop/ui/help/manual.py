"""The pages that ship with the program, and searching them."""

import math
import re
import textwrap
from dataclasses import dataclass
from functools import cache

from cmr_desktop.core.resources import manual_folder

_FIRST = (
    "tutorial.md", "data.md", "importing.md", "spells.md", "checks.md",
    "finding-codes.md", "cluster-map.md", "weekly-update.md", "rates.md",
    "uploads.md", "prediction.md", "asthma-screening.md", "chart-review.md", "reports.md",
    "bulletin.md", "feedback.md", "projects.md", "set-up-files.md",
    "keyboard.md", "glossary.md", "it-and-governance.md",
)  # fmt: skip
_HEADING = re.compile(r"^#+ +(.+)$", re.MULTILINE)
_CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
_FILLERS = re.compile(".|an|can|do|does|how|is|my|of|the|to|what|why")
_HEADING_WEIGHT = 4
_BEFORE, _LENGTH = 25, 95


@dataclass(frozen=True)
class Section:
    page: str
    title: str  # the page's
    heading: str
    text: str

    def excerpt(self, words: re.Pattern[str]) -> str:
        at = found.start() if (found := words.search(self.text)) else 0
        start = self.text.rfind(" ", 0, max(at - _BEFORE, 0)) + 1
        return ("…" if start > 0 else "") + textwrap.shorten(
            self.text[start : start + 2 * _LENGTH], _LENGTH, placeholder="…"
        )


def titles() -> dict[str, str]:
    """Each page's, by file name, in reading order."""
    return {section.page: section.title for section in _sections()}


def search(query: str) -> list[Section]:
    """The sections that have every word, best first."""
    patterns = [pattern_for(word) for word in words_in(query)]

    def score(section: Section) -> float:
        return math.prod(
            math.log1p(len(pattern.findall(section.text)))
            + _HEADING_WEIGHT * bool(pattern.search(section.heading))
            + bool(pattern.search(section.title))
            for pattern in patterns
        )

    return sorted(filter(score, _sections()), key=score, reverse=True) if patterns else []


def pattern_for(query: str) -> re.Pattern[str]:
    """Matches any of its words, whatever their ending: "saving" finds "saved"."""
    stems = (re.sub(r"(?<=\w{3})(ing|ed|es|e|s)$", "", word) for word in words_in(query))
    return re.compile(rf"\b(?:{'|'.join(stems)})\w*", re.IGNORECASE)


def anchor(heading: str) -> str:
    """As a link spells it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def words_in(query: str) -> list[str]:
    return [word for word in re.findall(r"\w+", query.lower()) if not _FILLERS.fullmatch(word)]


@cache
def _sections() -> list[Section]:
    names = sorted(page.name for page in manual_folder().glob("*.md"))
    sections = []
    for name in dict.fromkeys([*(name for name in _FIRST if name in names), *names]):
        text = (manual_folder() / name).read_text(encoding="utf-8")
        text = _CODE_BLOCK.sub(lambda block: block[0].replace("#", ""), text)
        _, *parts = map(_plain, _HEADING.split(text))
        for heading, body in zip(parts[::2], parts[1::2], strict=True):
            sections.append(Section(name, parts[0], heading, body))
    return sections


def _plain(markdown: str) -> str:
    unlinked = re.sub(r"!?\[([^\]]*)\]\([^)]*\)", r"\1", markdown)
    return " ".join(re.sub(r"[*`]|-{3,}", "", unlinked).replace("|", " ").split())
