"""Index definitions and Kibana objects."""

import json
from importlib.resources import files
from typing import Any, Literal

Role = Literal["concepts", "files", "lock"]


def definition(role: Role) -> dict[str, Any]:
    """The settings and mappings of one of a store's indices."""
    return dict(json.loads((files(__name__) / f"{role}.json").read_bytes()))


def concepts_definition(dimensions: int) -> dict[str, Any]:
    """The concept index for an encoder's size of vector."""
    body = definition("concepts")
    body["mappings"]["properties"]["vector"]["dims"] = dimensions
    return body


def kibana_objects(prefix: str) -> bytes:
    """The saved objects of the store with this index prefix, as the NDJSON that Kibana imports."""
    text = (files(__name__) / "kibana.json").read_text(encoding="utf-8").replace("PREFIX", prefix)
    return "".join(f"{json.dumps(saved)}\n" for saved in json.loads(text, object_hook=_with_json_strings)).encode()


def _with_json_strings(fields: dict[str, Any]) -> dict[str, Any]:
    """Kibana wants ``panelsJSON`` and its like as JSON inside a string. The file keeps them readable."""
    return {name: json.dumps(value) if name.endswith("JSON") else value for name, value in fields.items()}
