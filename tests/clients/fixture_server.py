"""What the conformance suite expects to find upstream, by the names that it asks for."""

import base64

from tests.support.lab import PIXEL
from tests.support.rpc_server import Failure

PNG = base64.b64encode(PIXEL).decode()
IMAGE = {"type": "image", "data": PNG, "mimeType": "image/png"}


def text(words):
    return {"type": "text", "text": words}


def embedded(uri):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "Embedded"}}


TOOLS = {
    "test_simple_text": [text("Plain")],
    "test_image_content": [IMAGE],
    "test_audio_content": [
        {"type": "audio", "data": base64.b64encode(b"RIFF").decode(), "mimeType": "audio/wav"}
    ],
    "test_embedded_resource": [embedded("test://embedded-resource")],
    "test_multiple_content_types": [text("Mixed"), IMAGE, embedded("test://mixed-content-resource")],
    "test_error_handling": [text("It failed")],
    "test_tool_with_progress": [text("Done")],
    "test_logging_tool": [text("Done")],
    "test_streaming_elicitation": [text("Done")],
}
RESOURCES = {
    "test://static-text": {"mimeType": "text/plain", "text": "Static"},
    "test://static-binary": {"mimeType": "image/png", "blob": PNG},
}
PROMPTS = {
    "test_simple_prompt": lambda _: text("Simple"),
    "test_prompt_with_arguments": lambda given: text(f"With {given['arg1']} and {given['arg2']}"),
    "test_prompt_with_embedded_resource": lambda given: embedded(given["resourceUri"]),
    "test_prompt_with_image": lambda _: IMAGE,
}


def read(params):
    uri = params["uri"]
    if uri not in RESOURCES and not uri.startswith("test://template/"):
        raise Failure(-32002, "Not found")
    return {"contents": [{"uri": uri} | RESOURCES.get(uri, {"text": uri})]}


METHODS = {
    "tools/list": lambda _: {"tools": [{"name": name, "description": name} for name in TOOLS]},
    "tools/call": lambda params: {"content": TOOLS[params["name"]], "isError": "error" in params["name"]},
    "resources/list": lambda _: {
        "resources": [{"uri": uri, "name": uri[7:], "description": uri} for uri in RESOURCES]
    },
    "resources/templates/list": lambda _: {
        "resourceTemplates": [{"uriTemplate": "test://template/{id}/data", "name": "t"}]
    },
    "resources/read": read,
    "prompts/list": lambda _: {"prompts": [{"name": name, "description": name} for name in PROMPTS]},
    "prompts/get": lambda params: {
        "messages": [{"role": "user", "content": PROMPTS[params["name"]](params["arguments"])}]
    },
}
