"""YAML to plain values, remembering the line of every key."""

import os
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

Location = tuple[str | int, ...]

MAX_DEPTH = 16
MAX_VALUES = 500_000
_ODD_SPACE = re.compile(r"[^\S \t\r]")
_VARIABLE = re.compile(r"\$\{([^}]*)\}")


@dataclass(frozen=True)
class Mistake:
    line: int
    location: Location
    message: str

    @property
    def key(self) -> str:
        return ".".join(str(part) for part in self.location)


class Unreadable(Exception):
    def __init__(self, line: int, message: str) -> None:
        self.mistake = Mistake(line, (), message)


@dataclass
class Document:
    """Scalars stay text, so that `007` and `no` mean what was typed. The models convert them."""

    value: Any = None
    lines: dict[Location, int] = field(default_factory=dict)
    mistakes: list[Mistake] = field(default_factory=list)
    _values_read: int = 0

    @classmethod
    def parse(cls, source: str) -> "Document":
        document = cls()
        if (root := compose(source)) is not None:
            document.value = document._read(root, ())
        return document

    def line_of(self, location: Location) -> int:
        while location and location not in self.lines:
            location = location[:-1]
        return self.lines.get(location, 1)

    def complain(self, location: Location, message: str) -> None:
        self.mistakes.append(Mistake(self.line_of(location), location, message))

    def _read(self, node: yaml.Node, location: Location) -> Any:
        self._values_read += 1
        if len(location) > MAX_DEPTH or self._values_read > MAX_VALUES:
            raise Unreadable(_line(node), f"aliases expand past {MAX_VALUES} values or {MAX_DEPTH} levels")
        if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag:
            raise Unreadable(_line(node), "a value that starts with ! needs quotes")
        if isinstance(node, yaml.MappingNode):
            return self._read_mapping(node, location)
        if isinstance(node, yaml.SequenceNode):
            self.lines.update({(*location, index): _line(item) for index, item in enumerate(node.value)})
            return [self._read(item, (*location, index)) for index, item in enumerate(node.value)]
        if node.tag.endswith(":null"):
            return None
        return _VARIABLE.sub(lambda match: self._variable(match[1], location), node.value)

    def _read_mapping(self, node: yaml.MappingNode, location: Location) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise Unreadable(_line(key_node), "a key must be a plain name")
            here = (*location, key_node.value)
            if key_node.tag.endswith(":merge"):
                sources = self._read(value_node, here)
                for source in sources if isinstance(sources, list) else [sources]:
                    if not isinstance(source, dict):
                        raise Unreadable(_line(key_node), "<< takes a mapping or a list of mappings")
                    merged = source | merged
            elif key_node.value in own:
                message = f"duplicate key, first on line {self.lines[here]}"
                self.mistakes.append(Mistake(_line(key_node), here, message))
            else:
                self.lines[here] = _line(key_node)
                own[key_node.value] = self._read(value_node, here)
        return merged | own

    def _variable(self, name: str, location: Location) -> str:
        value = os.environ.get(name, "")
        if not value:
            self.complain(location, f"the environment variable {name} is not set, or empty")
        return value


def compose(source: str) -> yaml.Node | None:
    try:
        depth = 0
        # Depth is checked on the events, because the composer would recurse without a limit.
        for event in yaml.parse(source, yaml.CSafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise Unreadable(_line(event), f"nested deeper than {MAX_DEPTH} levels")
        root: yaml.Node | None = yaml.compose(source, yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        # str(error) is not used, because it quotes the line, which may hold a secret.
        number = error.problem_mark.line if error.problem_mark else 0
        advice = _advice(source.split("\n")[: number + 1])
        problem = " ".join(filter(None, (error.context, error.problem)))
        raise Unreadable(number + 1, f"not valid YAML: {problem}{advice}") from None
    except yaml.reader.ReaderError as error:
        before = source.encode()[: error.position]
        raise Unreadable(before.count(b"\n") + 1, "holds a control character; save it as UTF-8") from None
    return root


def _advice(lines_read: list[str]) -> str:
    line = lines_read[-1]
    if line.startswith("```"):
        return " (remove the lines with ```)"
    if "\t" in line:
        return " (indent with spaces, not tabs)"
    if re.search(r"[\[ ,]\*|\$\{", line):
        return " (put quotes around values with * or ${…})"
    # The parser may stumble over one of these only lines later.
    odd = [number for number, text in enumerate(lines_read, 1) if _ODD_SPACE.search(text)]
    return f" (line {odd[-1]} has a no-break or other special space; retype it)" if odd else ""


def _line(item: yaml.Node | yaml.Event) -> int:
    return item.start_mark.line + 1 if item.start_mark else 1
