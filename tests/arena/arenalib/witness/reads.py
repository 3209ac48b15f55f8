"""Picks the operations of a document that only read."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

PARAMETER = re.compile(r"\{([^{}]*)\}")
_POSTS_THAT_LIST = ("filter", "search", "list", "get", "fetch")
# GETs that act, that make a credential or a file, or that never end.
_NOT_READS = re.compile(
    r"\b(log-?(in|out)|sign-?(in|out)|authentication|reset|refresh|rotate|verify|delete|download"
    r"|stream)\b|(session|export|[_-]token)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Read:
    method: str
    template: str
    inputs: dict[str, Any]  # the schema of each query parameter, or of each field of a POST's body
    required: frozenset[str]

    @property
    def name(self) -> str:
        return f"{self.method} {self.template}"

    @property
    def collection(self) -> str:
        """The shape of the path under which its records have their own URLs."""
        parent, _, last = self.template.rstrip("/").rpartition("/")
        return shape(parent if last in _POSTS_THAT_LIST else self.template)

    def path(self, values: tuple[str, ...]) -> str:
        rest = iter(values)
        return PARAMETER.sub(lambda _: quote(next(rest), safe=""), self.template)


def shape(template: str) -> str:
    return PARAMETER.sub("{}", template).rstrip("/")


def stem(template: str) -> str:
    """A path's shape up to its last parameter: the resource that it is about."""
    return shape(template[: template.rfind("}") + 1])


def may_act(template: str) -> bool:
    return bool(_NOT_READS.search(shape(template)))


def reads_of(document: dict[str, Any]) -> list[Read]:
    paths = {re.sub(r"/:(\w+)", r"/{\1}", path): item for path, item in document["paths"].items()}
    readable = {shape(template) for template, item in paths.items() if "get" in item}
    found = []
    for template, item in paths.items():
        parent, _, last = shape(template).rpartition("/")
        if may_act(template):
            continue
        listed_by_get = parent in readable and not parent.endswith("}")
        if "get" in item:
            found.append(_get(document, template, item))
        elif "post" in item and last in _POSTS_THAT_LIST and not listed_by_get:
            found.append(_post(document, template, item["post"]))
    return found


def _get(document: dict[str, Any], template: str, item: dict[str, Any]) -> Read:
    declared = [*item.get("parameters", []), *item["get"].get("parameters", [])]
    query = [p for p in (_resolved(document, p) for p in declared) if p.get("in") == "query"]
    inputs = {p["name"]: _resolved(document, p.get("schema", p)) for p in query}
    return Read("GET", template, inputs, frozenset(p["name"] for p in query if p.get("required")))


def _post(document: dict[str, Any], template: str, operation: dict[str, Any]) -> Read:
    content = _resolved(document, operation.get("requestBody", {})).get("content", {})
    schema = _resolved(document, content.get("application/json", {}).get("schema", {}))
    inputs: dict[str, Any] = {}
    for part in (schema, *schema.get("allOf", [])):
        inputs |= _resolved(document, part).get("properties", {})
    return Read("POST", template, inputs, frozenset())


def _resolved(document: dict[str, Any], node: dict[str, Any]) -> dict[str, Any]:
    while "$ref" in node:
        steps, node = node["$ref"].split("/")[1:], document
        for step in steps:
            node = node.get(step.replace("~1", "/"), {})
    return node
