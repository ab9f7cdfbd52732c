"""Cells for CSV files that people open in a spreadsheet."""

import re

# Where the list separator is a semicolon, Excel begins a new cell after each one.
_FORMULA = re.compile(r'(^|;)(?=[\s"]*[=+@-])')


def inert(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return _FORMULA.sub(r"\1'", cell)
