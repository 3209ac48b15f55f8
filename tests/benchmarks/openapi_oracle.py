"""Judges a request by its OpenAPI document with `jsonschema`, sharing no code with restest.

It reads the dialects of 2.0, 3.0 and 3.1 at once. What a document gets wrong beyond use (a
dangling reference, an unknown type, a pattern that does not compile) allows anything.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import jsonschema
import regex
import yaml
from jsonschema import Draft202012Validator, ValidationError

Errors = Iterator[ValidationError]
Schema = dict[str, Any]

STANDARD: Any = Draft202012Validator.VALIDATORS
TYPES = {"null", "boolean", "integer", "number", "string", "array", "object"}
FORMATS = jsonschema.FormatChecker(["date", "date-time", "time", "email", "ipv4", "ipv6", "uuid"])
# OpenAPI says to ignore parameters with the first three names; the client writes the last two.
IGNORED_HEADERS = {"accept", "authorization", "content-type", "content-length", "host"}
SCALARS = {
    "null": r"~|null|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9]\d*)",
    "float": r"-?\d+(\.\d*)?[eE][-+]?\d+|-?\d*\.\d+",
    "merge": r"<<",
}


class Yaml12(yaml.CSafeLoader):
    """PyYAML reads YAML 1.1, in which `no` is false and a date is no string."""


Yaml12.yaml_implicit_resolvers = {
    None: [
        (f"tag:yaml.org,2002:{tag}", re.compile(f"({pattern})$"))
        for tag, pattern in SCALARS.items()
    ]
}


@cache
def load(path: Path) -> Any:
    """A document in which each reference names its file."""
    data = path.read_bytes()
    try:
        parsed = json.loads(data)
    except ValueError:
        parsed = yaml.load(data, Yaml12)

    def anchor(member: Schema) -> Schema:
        if isinstance(member.get("$ref"), str):
            file, _, pointer = member["$ref"].partition("#")
            member["$ref"] = f"{path.parent / file if file else path}#{pointer}"
        return member

    return json.loads(json.dumps(parsed), object_hook=anchor)


def follow(reference: str) -> Any:
    file, _, pointer = reference.partition("#")
    try:
        node = load(Path(file))
        for step in unquote(pointer).split("/")[1:]:
            name = step.replace("~1", "/").replace("~0", "~")
            node = node[int(name) if isinstance(node, list) else name]
    except (OSError, LookupError, ValueError):
        return {}
    return node


def resolved(node: Any) -> Any:
    return resolved(follow(node["$ref"])) if isinstance(node, dict) and "$ref" in node else node


def parts(schema: Any) -> Iterator[Schema]:
    if isinstance(schema, dict):
        yield schema
        for part in [*schema.get("allOf", []), follow(schema.get("$ref", "#"))]:
            if part:
                yield from parts(part)


def is_read_only(holder: Schema, name: str) -> bool:
    members = (part.get("properties", {}).get(name) for part in parts(holder))
    return any(part.get("readOnly") for member in members for part in parts(member))


def check_reference(validator: Any, reference: Any, value: Any, _: Schema) -> Errors:
    yield from validator.descend(value, follow(reference))


def check_type(validator: Any, named: Any, value: Any, schema: Schema) -> Errors:
    names = named if isinstance(named, list) else [named]
    if TYPES.issuperset(map(str, names)):
        yield from STANDARD["type"](validator, names, value, schema)


def check_required(validator: Any, names: Any, value: Any, schema: Schema) -> Errors:
    if isinstance(names, list):
        sent = [name for name in names if not is_read_only(schema, name)]
        yield from STANDARD["required"](validator, sent, value, schema)


def check_properties(validator: Any, members: Schema, value: Any, schema: Schema) -> Errors:
    for name in members.keys() & value.keys() if isinstance(value, dict) else []:
        member = members[name]
        if is_read_only(schema, name):
            yield ValidationError(f"{name} is readOnly")
        elif value[name] is not None or not is_nullable(member):
            yield from validator.descend(value[name], member, path=name)


def is_nullable(schema: Any) -> bool:
    return any(part.get("nullable") or part.get("x-nullable") for part in parts(schema))


def check_items(validator: Any, items: Any, value: Any, schema: Schema) -> Errors:
    yield from STANDARD["prefixItems" if isinstance(items, list) else "items"](
        validator, items, value, schema
    )


def check_pattern(_: Any, pattern: str, value: Any, __: Schema) -> Errors:
    try:
        if isinstance(value, str) and not regex.search(pattern, value):
            yield ValidationError(f"{value!r} does not match {pattern}")
    except regex.error:
        return


def exclusive(keyword: str, bound: str) -> Any:
    """Before 3.1, it is a switch beside the bound."""

    def check(validator: Any, limit: Any, value: Any, schema: Schema) -> Errors:
        if limit is not False:
            limit = schema.get(bound) if limit is True else limit
            yield from (
                STANDARD[keyword](validator, limit, value, schema) if limit is not None else []
            )

    return check


def passing_null(check: Any) -> Any:
    def checked(validator: Any, rule: Any, value: Any, schema: Schema) -> Errors:
        if value is not None or not (schema.get("nullable") or schema.get("x-nullable")):
            yield from check(validator, rule, value, schema) or []

    return checked


KEYWORDS = STANDARD | {
    "$ref": check_reference,
    "type": check_type,
    "required": check_required,
    "properties": check_properties,
    "items": check_items,
    "pattern": check_pattern,
    "exclusiveMinimum": exclusive("exclusiveMinimum", "minimum"),
    "exclusiveMaximum": exclusive("exclusiveMaximum", "maximum"),
}
extend: Any = jsonschema.validators.extend
Validator = extend(
    Draft202012Validator, {name: passing_null(check) for name, check in KEYWORDS.items()}
)


def misfits(schema: Any, value: Any, place: str) -> Iterator[str]:
    for error in Validator(schema, format_checker=FORMATS).iter_errors(value):
        yield f"{place}{error.json_path[1:]}: {error.validator}: {error.message[:160]}"


def problems(document: Path, method: str, path: str, case: Schema) -> Iterator[str]:
    """Each way in which a test case, as `restest sample` prints it, breaks the document."""
    root = load(document)
    item = resolved((root.get("x-ms-paths", {}) | root["paths"])[path])
    operation = item[method.lower()]
    written = map(resolved, (item.get("parameters") or []) + (operation.get("parameters") or []))
    declared = {(one["in"], one["name"]): one for one in written if "in" in one and "name" in one}
    body = case.get("body")
    sent = {(one["in"].lower(), one["name"]): one["value"] for one in case["parameters"]}
    if body:
        sent |= {key: body["value"] for key in declared if key[0] == "body"}
        if isinstance(body["value"], dict):
            sent |= {("formData", name): value for name, value in body["value"].items()}

    for (location, name), parameter in declared.items():
        if (location, name) in sent:
            holder = next(iter(parameter.get("content", {}).values()), parameter)
            yield from misfits(holder.get("schema", parameter), sent[location, name], name)
        elif parameter.get("required"):
            ignored = location == "header" and name.lower() in IGNORED_HEADERS
            if not ignored and (location != "path" or f"{{{name}}}" in path):
                yield f"{name}: missing"

    described = resolved(operation.get("requestBody", {}))
    content = described.get("content", {})
    if body and content:
        media = content.get(body["mediaType"], next(iter(content.values()))) or {}
        yield from misfits(media.get("schema", {}), body["value"], "body")
    elif described.get("required"):
        yield "body: missing"
