"""Checks a journal of calls against the description of Compute that ships in Google's Python client."""

import json
import re
import sys
import uuid
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from googleapiclient.errors import HttpError

Json = dict[str, Any]

API: Json = json.loads((files("googleapiclient") / "discovery_cache/documents/compute.v1.json").read_bytes())
TYPES: dict[str, type] = {"object": dict, "array": list, "string": str, "integer": int, "boolean": bool}
METHODS: list[Json] = [method for resource in API["resources"].values() for method in resource["methods"].values()]


def misfits(value: object, schema: Json, where: str) -> Iterator[str]:
    schema = API["schemas"][schema["$ref"]] if "$ref" in schema else schema
    if type(value) is not TYPES[schema["type"]]:
        yield f"{where} is not of type {schema['type']}"
    elif isinstance(value, dict):
        for name, field in value.items():
            known = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
            yield from misfits(field, known, f"{where}.{name}") if known else [f"{where}.{name} is no field"]
    elif isinstance(value, list):
        for item in value:
            yield from misfits(item, schema["items"], f"{where}[]")
    elif isinstance(value, str):
        pattern = r"\d+" if schema.get("format") in ("int64", "uint64") else schema.get("pattern", "(?s).*")
        if value not in schema.get("enum", [value]) or not re.fullmatch(pattern, value):
            yield f"{where} cannot be {value!r}"


def find(verb: str, path: str) -> tuple[Json, dict[str, str]] | None:
    """The method that a request calls, and the parameters in its path."""
    parts = path.removeprefix("/" + API["servicePath"]).split("/")
    for method in METHODS:
        template = method["path"].split("/")
        if method["httpMethod"] == verb and len(template) == len(parts):
            pairs = [(name, part) for name, part in zip(template, parts, strict=True) if name != part]
            if all(name.startswith("{") for name, _ in pairs):
                return method, {name.strip("{}"): part for name, part in pairs}
    return None


def request_faults(method: Json, given: dict[str, str], body: str) -> Iterator[str]:
    known = API["parameters"] | method["parameters"]
    yield from (f"{name} is missing" for name, schema in known.items() if schema.get("required") and name not in given)
    for name, value in given.items():
        yield from misfits(value, known[name], name) if name in known else [f"{name} is no parameter"]
    if "requestId" in known and not uuid.UUID(given.get("requestId", "0" * 32)).int:
        yield "a write has no requestId"
    replied = API["schemas"][method["response"]["$ref"]]["properties"]
    if "fields" in given and not all(name in replied for name in given["fields"].split(",")):
        yield f"fields cannot be {given['fields']!r}"
    if "request" in method:
        yield from misfits(json.loads(body), method["request"], "request")
    elif body:
        yield "it takes no body"


def reply_faults(method: Json, status: int, reply: str) -> Iterator[str]:
    if status == 200:
        yield from misfits(json.loads(reply), method["response"], "reply")
    else:
        details = HttpError(SimpleNamespace(status=status, reason=""), reply.encode()).error_details
        if not isinstance(details, list) or not all("reason" in detail for detail in details):
            yield "Google's client finds no reason in the error"


def faults(call: Json) -> Iterator[str]:
    url = urlsplit(call["url"])
    found = find(call["method"], url.path)
    if found is None:
        yield "there is no such method"
        return
    method, in_path = found
    yield from request_faults(method, in_path | dict(parse_qsl(url.query)), call["body"])
    if call["status"] is not None:
        yield from reply_faults(method, call["status"], call["reply"])


def main() -> None:
    calls: list[Json] = json.loads(Path(sys.argv[1]).read_bytes())
    found = {f"{call['method']} {call['url']}: {fault}" for call in calls for fault in faults(call)}
    if found or not calls:
        sys.exit("\n".join(sorted(found)) or "the journal is empty")


if __name__ == "__main__":
    main()
