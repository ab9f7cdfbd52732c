"""New settings for an element, with the others that Elementor needs before it heeds them."""

import re
from typing import Any

from gateway.integrations.elementor.data import children_of, formatted_text, objects
from gateway.sdk import Json, as_dict, as_text, dig, invalid
from gateway.sdk.markup import merged, without_variant

_GLOBALS, _DYNAMIC = "__globals__", "__dynamic__"
# Elementor ignores the settings of these groups until the group's switch has a value.
_SWITCHES = (
    (re.compile(r"(\w*background(?:_overlay)?(?:_hover)?)_(?:color|image)"), "background", "classic"),
    (re.compile(r"(\w*typography)_(?!typography)\w+"), "typography", "custom"),
    (re.compile(r"(\w*box_shadow)_box_shadow"), "box_shadow_type", "yes"),
)


def changed(settings: Json, given: Json, is_typed: bool, argument: str) -> Json:
    """`is_typed` is for the elements of version 4, which wrap each value with its type."""
    if is_typed:
        typed = {
            key: _typed(settings.get(key), each, f"{argument}.{key[:60]}") for key, each in given.items()
        }
        return {key: value for key, value in (settings | typed).items() if value is not None}
    result = merged(settings, given)
    for key in (key for key, value in given.items() if value is not None and not key.startswith("__")):
        if dig(result, _DYNAMIC, key):
            raise invalid(
                f"{argument}.{key[:60]}",
                "is filled in by a dynamic tag, so visitors would not get this value",
                f'To end that, also set "{_DYNAMIC}": {{"{key[:60]}": null}}.',
            )
        # A global colour would win over the new value, so the setting is parted from it.
        if dig(result, _GLOBALS, key) and not dig(given, _GLOBALS, key):
            result[_GLOBALS] = result[_GLOBALS] | {key: ""}
        # The id of the old file would win over a new address.
        has_new_address = dig(given, key, "url") not in (None, dig(settings, key, "url"))
        if has_new_address and "id" not in given[key] and "id" in result[key]:
            result[key]["id"] = ""
        _switch_on(result, key, argument)
    return result


def _switch_on(settings: Json, key: str, argument: str) -> None:
    for pattern, ending, value in _SWITCHES:
        if group := pattern.fullmatch(without_variant(key)):
            switch = f"{group[1]}_{ending}"
            if dig(settings, _GLOBALS, switch):
                raise invalid(
                    f"{argument}.{key[:60]}",
                    "follows one of the site's global fonts, so visitors would not get this value",
                    f'To part it from that font, also set "{_GLOBALS}": {{"{switch[:60]}": ""}}.',
                )
            settings[switch] = settings.get(switch) or value


def _typed(held: Any, given: Any, argument: str) -> Any:
    """A plain value takes the type of the one that it replaces."""
    kind, inner = as_text(dig(held, "$$type")), dig(held, "value")
    if given is None or "$$type" in as_dict(given):
        value = given
    elif kind.startswith("html-v") and isinstance(given, str) and isinstance(inner, dict):
        is_wrapped = kind != "html-v2"
        value = held | {
            "value": inner | {"content": {"$$type": "string", "value": given} if is_wrapped else given}
        }
    elif kind and type(given) is type(inner) and not isinstance(given, dict):
        value = held | {"value": given}
    else:
        raise invalid(
            argument,
            "needs its type, since this is an element of Elementor 4",
            'Write it as in {"$$type": "string", "value": "h3"}. `block` in lit-content-get shows the others.',
        )
    for each in list(objects(value)):
        if (text := formatted_text(each)) is not None:
            each["value"]["children"] = children_of(text)
    return value
