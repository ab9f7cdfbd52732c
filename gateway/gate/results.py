"""Tool results: ours, and a site's made fit for any client."""

from typing import Any

from gateway.common import jsonio
from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json, as_dict, as_list, as_text, dicts_in, dig
from gateway.wordpress import php

_REQUIRED_TEXTS = {
    "image": ("data", "mimeType"),
    "audio": ("data", "mimeType"),
    "resource_link": ("uri", "name"),
}


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def structured(data: Json) -> Json:
    return {"content": [text_block(jsonio.dumps(data))], "structuredContent": data, "isError": False}


def failure(error: GatewayError) -> Json:
    return {"content": [text_block(jsonio.dumps(error.payload()))], "isError": True}


def site_failure(text: str) -> Json:
    return {"content": [text_block(php.scrub(text) or "The site reported an error.")], "isError": True}


def text_of(result: Json) -> str:
    return "\n".join(as_text(block.get("text")) for block in dicts_in(result.get("content")))


def data_of(result: Json) -> Json:
    """A meta-tool's answer, also from adapters that send it as text only."""
    if isinstance(data := result.get("structuredContent"), dict):
        return data
    try:
        return as_dict(jsonio.loads(text_of(result)))
    except ValueError:
        return {}


def from_site(result: Json) -> Json:
    if result.get("isError"):
        return site_failure(text_of(result))
    if "content" not in result and "structuredContent" not in result:
        return structured(result)
    content = result.get("content", [])
    cleaned = {
        "content": list(map(block, content if isinstance(content, list) else [content])),
        "isError": False,
    }
    if (data := result.get("structuredContent")) is not None:
        cleaned["structuredContent"] = data if isinstance(data, dict) else {"result": data}
    return cleaned


def block(item: Any) -> Json:
    """A valid content block. What is not one is passed on as text."""
    if isinstance(item, dict) and item.get("type") == "text" and isinstance(text := item.get("text"), str):
        return text_block(text)
    kind = as_text(as_dict(item).get("type"))
    if (required := _REQUIRED_TEXTS.get(kind)) and all(isinstance(item.get(key), str) for key in required):
        return {"type": kind, **texts_named(item, *required, "title", "description", "mimeType")}
    if kind == "resource" and (resource := resource_contents(item.get("resource"))):
        return {"type": kind, "resource": resource}
    return text_block(item if isinstance(item, str) else jsonio.dumps(item))


def resource_contents(item: Any) -> Json | None:
    contents = texts_named(as_dict(item), "uri", "mimeType", "text", "blob")
    return contents if "uri" in contents and ("text" in contents or "blob" in contents) else None


def prompt(result: Json) -> Json:
    messages = [
        {
            "role": "assistant" if dig(message, "role") == "assistant" else "user",
            "content": block(dig(message, "content")),
        }
        for message in as_list(result.get("messages"))
    ]
    return {**texts_named(result, "description"), "messages": messages}


def texts_named(item: Json, *keys: str) -> Json:
    return {key: item[key] for key in keys if isinstance(item.get(key), str)}
