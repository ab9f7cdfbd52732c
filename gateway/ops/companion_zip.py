"""The companion plugin, as the zip that WordPress installs."""

import functools
import io
import re
import zipfile
from pathlib import Path

FOLDER = "lit-companion"
_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package in a wheel, beside it in a checkout.
_SOURCES = _PACKAGE / "companion" if (_PACKAGE / "companion").is_dir() else _PACKAGE.parent / "companion"
_TIME = (2020, 1, 1, 0, 0, 0)  # The same sources give the same bytes, so a checksum can be compared.


@functools.cache
def version() -> str:
    return str(re.findall(r"Version: +(\S+)", (_SOURCES / f"{FOLDER}.php").read_text())[0])


def build() -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(_SOURCES.rglob("*.php")):
            entry = zipfile.ZipInfo(f"{FOLDER}/{path.relative_to(_SOURCES).as_posix()}", _TIME)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
