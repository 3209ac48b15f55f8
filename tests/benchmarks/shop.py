"""A shop's OpenAPI document: 20 operations for each department."""

from typing import Any

Json = dict[str, Any]

TEXT: Json = {"type": "string", "maxLength": 80}
ID: Json = {"type": "string"}


def _object(required: list[str], **properties: Json) -> Json:
    return {"type": "object", "required": required, "properties": properties}


def _list(items: Json) -> Json:
    return {"type": "array", "items": items}


def _ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


SCHEMAS: Json = {
    "Money": _object(
        ["amount", "currency"],
        amount={"type": "number", "minimum": 0},
        currency={"type": "string", "enum": ["EUR", "USD", "GBP"]},
    ),
    "Address": _object(
        ["street", "city"], street=TEXT, city=TEXT, zip={"type": "string", "pattern": "^[0-9]{5}$"}
    ),
    "Product": _object(
        ["id", "name", "price"],
        id=ID | {"readOnly": True},
        name=TEXT,
        price=_ref("Money"),
        tags=_list(TEXT),
        inStock={"type": "boolean"},
    ),
    "Customer": _object(
        ["id", "email"],
        id=ID | {"readOnly": True},
        name=TEXT,
        email={"type": "string", "format": "email"},
        address=_ref("Address"),
    ),
    "Order": _object(
        ["id", "customerId", "lines"],
        id=ID | {"readOnly": True},
        customerId=ID,
        lines=_list(
            _object(["productId"], productId=ID, quantity={"type": "integer", "minimum": 1})
        ),
        shipTo=_ref("Address"),
        due={"type": "string", "format": "date-time"},
    ),
    "Review": _object(
        ["id", "stars"],
        id=ID | {"readOnly": True},
        stars={"type": "integer", "minimum": 1, "maximum": 5},
        text=TEXT,
    ),
}


def _content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def _operation(status: str, reply: Json | None, body: Json | None = None) -> Json:
    declared = {"description": "done"} | (_content(reply) if reply else {})
    operation: Json = {"responses": {status: declared, "404": {"description": "not there"}}}
    return operation | ({"requestBody": {"required": True} | _content(body)} if body else {})


def _collection(path: str, name: str) -> Json:
    def keys(template: str) -> list[Json]:
        names = [part[1:-1] for part in template.split("/") if part.startswith("{")]
        return [{"name": key, "in": "path", "required": True, "schema": ID} for key in names]

    thing, item = _ref(name), f"{path}/{{{name.lower()}Id}}"
    paging = [
        {"name": "limit", "in": "query", "schema": {"type": "integer", "maximum": 100}},
        {"name": "sort", "in": "query", "schema": {"type": "string", "enum": ["asc", "desc"]}},
        {"name": "search", "in": "query", "schema": TEXT},
    ]
    return {
        path: {
            "parameters": keys(path),
            "get": _operation("200", _list(thing)) | {"parameters": paging},
            "post": _operation("201", thing, thing),
        },
        item: {
            "parameters": keys(item),
            "get": _operation("200", thing),
            "put": _operation("200", thing, thing),
            "delete": _operation("204", None),
        },
    }


def document(departments: int = 1) -> Json:
    paths: Json = {}
    for department in range(departments):
        base = f"/department{department}" if department else ""
        paths |= _collection(f"{base}/products", "Product")
        paths |= _collection(f"{base}/customers", "Customer")
        paths |= _collection(f"{base}/orders", "Order")
        paths |= _collection(f"{base}/products/{{productId}}/reviews", "Review")
    return {
        "openapi": "3.0.3",
        "info": {"title": "Shop", "version": "1"},
        "paths": paths,
        "components": {"schemas": SCHEMAS},
    }
