"""A list of sites as people keep it: plain addresses, or a table as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gateway.common.errors import SetupError
from gateway.config.loading import read_file

_SEPARATORS = ",;\t|"
_COLUMNS = ("url", "id", "name", "tags", "language")
_ADDRESS = re.compile(r"https?://\S+|[^\s@/]+\.[^\s@/.]{2,}(/\S*)?", re.IGNORECASE)
# A code fence, or the rule under a table's header. A list that is pasted from a chat or a wiki has them.
_MARKDOWN = re.compile(r"^[ \t]*(?:(?:```|~~~)[`~\w \t]*|\|[ :|-]*)(?=\r?$)", re.MULTILINE)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Row:
    place: str  # Where it was written, for messages.
    cells: dict[str, str] = field(default_factory=dict)
    problem: str = ""


def read(path: Path) -> list[Row]:
    raw = read_file(path)
    if raw.startswith(_WORKBOOKS):
        raise SetupError(f"{path} is a workbook. Save it as CSV first.")
    try:
        rows = parse(raw.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise SetupError(f'{path}, line {line}: not UTF-8. Save it as "CSV UTF-8".') from None
    except csv.Error as error:
        raise SetupError(f"{path} cannot be read as a table: {error}") from None
    if not rows:
        raise SetupError(f"{path} names no site. Write one address per line, or a table with a column `url`.")
    return rows


def parse(text: str) -> list[Row]:
    text = _MARKDOWN.sub("", text)
    for separator in _SEPARATORS:
        lines = _lines(text, separator)
        for header_number, cells in lines:
            header = [cell.lower() for cell in cells]
            if "url" in header:
                if twice := [name for name in _COLUMNS if header.count(name) > 1]:
                    raise SetupError(
                        f"Line {header_number}: there are two columns named {twice[0]}. Rename one."
                    )
                return [_row(number, header, cells, separator) for number, cells in lines]
    return list(_addresses(text))


def _lines(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    number = 1
    for cells in reader:
        if "".join(cells).strip():
            yield number, [cell.strip() for cell in cells]
        number = reader.line_num + 1


def _row(number: int, header: list[str], cells: list[str], separator: str) -> Row:
    place = f"Line {number}"
    if any(cells[len(header) :]):
        return Row(place, problem=f"it has more cells than the header; quote a cell that holds {separator!r}")
    if any(_ADDRESS.search(cell.partition("\n")[2]) for cell in cells if cell.count(separator)):
        return Row(place, problem="a quote is not closed, so it takes in the lines after it")
    known = {
        name: " ".join(cell.split()) for name, cell in zip(header, cells, strict=False) if name in _COLUMNS
    }
    if not known.get("url"):
        return Row(place, problem="it has no url")
    return Row(place, {name: cell for name, cell in known.items() if cell})


def _addresses(text: str) -> Iterator[Row]:
    """Lines above the first address are a title."""
    has_begun = False
    for number, line in enumerate(text.splitlines(), 1):
        words = re.findall(r'[^\s,;|"]+', re.sub(r"(^|\s)#.*", "", line))
        found = [word for word in words if _ADDRESS.fullmatch(word)]
        yield from (Row(f"Line {number}", {"url": address}) for address in found)
        if has_begun and words and not found:
            yield Row(f"Line {number}", problem="it holds no address such as https://example.com")
        has_begun = has_begun or bool(found)
