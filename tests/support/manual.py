"""The README and the pages under docs/, parsed."""

import re
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt

from tests.support import ROOT

PAGES = {
    path: MarkdownIt().enable("table").parse(path.read_text())
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


@dataclass
class Sample:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


SAMPLES = [
    Sample(path.name, token.map[0] + 1, token.info, token.content)
    for path, tokens in PAGES.items()
    for token in tokens
    if token.type in ("fence", "code_block")
]


def samples(language):
    return [sample for sample in SAMPLES if sample.language == language]


def inline(path):
    return [child for token in PAGES[path] for child in token.children or ()]


def links(path):
    pictures = re.findall(r'<img src="(.*?)"', path.read_text())
    return [token.attrs["href"] for token in inline(path) if token.type == "link_open"] + pictures


def anchors(path):
    """As GitHub makes them from headings."""
    headings = (text.content for tag, text in pairwise(PAGES[path]) if tag.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code_spans(pages=PAGES):
    return [token.content for path in pages for token in inline(path) if token.type == "code_inline"]


def table_rows(page):
    """Each row's cells as they are written, with the heading that the table stands under."""
    for before, token in pairwise(PAGES[ROOT / "docs" / page]):
        if before.type == "heading_open":
            heading = token.content
        elif token.type == "tr_open":
            cells = []
        elif before.type == "td_open":
            cells.append(token.content)
        elif token.type == "tr_close" and cells:
            yield heading, cells


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def defined_tests():
    sources = (path.read_text() for path in ROOT.glob("tests/**/test_*.py"))
    return {name for source in sources for name in re.findall(r"def (test_\w+)", source)}
