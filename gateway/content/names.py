"""What warnings and errors call a type, an item and a field: keys and ids for tools, labels for people."""

import html

from gateway.common.jsonio import Json
from gateway.common.messages import Message, joined, marked, reworded
from gateway.common.text import printable
from gateway.common.translation import _
from gateway.content.fields import Field, name_of


def of_type(name: str) -> Message:
    return reworded(name, _label_of(name))


def of_item(item_type: str, item_id: int | str | None, title: str, type_label: str = "") -> Message:
    """`type_label` is what the site calls a type that the gateway does not know."""
    name = printable(f"new {item_type}" if item_id is None else f"{item_type} {item_id}", 160)
    for_people: str = _label_of(item_type, type_label)
    if words := title_for_people(item_type, item_id, title):
        for_people = Message("{type} “{title}”", type=for_people, title=printable(words, 60))
    return reworded(f"{name} “{printable(title, 60)}”" if title else name, for_people)


def of_field(field: Field) -> Message:
    """Tools read it as diffs and matches call it."""
    return of_declared(field.key, field.for_pages())


def of_declared(key: str, declared: Json) -> Message:
    """From what a change has stored of the field."""
    return reworded(name_of(key), _field_label(declared))


def of_argument(field: Field) -> Message:
    """Tools read it as they give it."""
    return reworded(field.argument_name, _field_label(field.for_pages()))


def title_for_people(item_type: str, item_id: int | str | None, title: str) -> str:
    """The settings, and a widget without a title, have one that is made up for tools."""
    is_made_up = item_type == "wp_settings" or title == str(item_id).rpartition("-")[0]
    return "" if is_made_up else html.unescape(title[:500])


def _field_label(declared: Json) -> Message:
    label = marked(printable(declared["label"], 80))
    return joined([label, printable(declared["of"], 80)], ", ") if declared["of"] else label


def _label_of(item_type: str, sites_own: str = "") -> Message:
    from gateway.content.site_kinds import label_of  # It imports every kind, and each kind imports this.

    general = _("Term") if item_type.startswith("term:") else _("Item")
    return marked(label_of(item_type) or sites_own or general)
