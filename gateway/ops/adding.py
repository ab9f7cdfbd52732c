"""Which rows of a list become new sites, and under which ids."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError

from gateway.common.errors import SetupError
from gateway.config import editing
from gateway.config.models import SiteConfig, SiteId
from gateway.config.site_list import Row

_ID = TypeAdapter(SiteId)
_LANGUAGES = {"english": "en", "englisch": "en", "german": "de", "deutsch": "de"}


@dataclass
class Additions:
    new: dict[str, dict[str, object]] = field(default_factory=dict)
    known: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


def plan(rows: Sequence[Row], existing: Mapping[str, SiteConfig], roles: Sequence[str]) -> Additions:
    result = Additions()
    ids_by_url = {site.url: name for name, site in existing.items()}
    # An id that a later row asks for is not given away.
    reserved = {*existing, *(row.cells.get("id", "").lower() for row in rows)}
    for row in rows:
        try:
            entry = _entry(row, roles)
            url = str(entry["url"])
            if url in ids_by_url:
                verb = "is there already" if ids_by_url[url] in existing else "is listed twice"
                result.known.append(f"{url} {verb}, as {ids_by_url[url]}.")
                continue
            site_id = _ID.validate_python(row.cells.get("id", "").lower() or editing.id_for(url, reserved))
            if site_id in existing or site_id in result.new:
                raise SetupError(f"the id {site_id} is taken")
        except SetupError as error:
            result.refused.append(f"{row.place}: {error}")
        except ValidationError as error:
            detail = error.errors()[0]
            message = detail["msg"].removeprefix("Value error, ")
            result.refused.append(": ".join(map(str, (row.place, *detail["loc"][:1], message))))
        else:
            result.new[site_id], ids_by_url[url] = entry, site_id
            reserved.add(site_id)
    return result


def _entry(row: Row, roles: Sequence[str]) -> dict[str, object]:
    if row.problem:
        raise SetupError(row.problem)
    language = row.cells.get("language", "").lower()
    tags = [tag.strip() for tag in re.split(r"[,;|]", row.cells.get("tags", "").lower()) if tag.strip()]
    entry: dict[str, object] = {
        "url": editing.clean_url(row.cells["url"]),
        "allowed_roles": list(roles),
        "name": editing.as_written(row.cells.get("name", "")),
        "tags": [editing.as_written(tag) for tag in dict.fromkeys(tags)],
        "language": _LANGUAGES.get(language) or re.split(r"[-_]", language)[0],
    }
    entry = {key: value for key, value in entry.items() if value}
    SiteConfig.model_validate(entry)
    return entry
