"""From a request's bytes to validated models and documents. No message quotes what was sent."""

import codecs
import json
from typing import Any, TypeVar

from flask import request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge, UnsupportedMediaType

from dolencia_core import limits
from dolencia_core.errors import InputError, TooLargeError
from dolencia_core.records import Document, Failure, Span
from webapi.offsets import Utf16
from webapi.requests import IN_QUERY, Note, Settings

Model = TypeVar("Model", bound=BaseModel)

_CHARSETS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "iso8859-1", "iso8859-15", "cp1252", "cp850", "ascii")
_TOO_LARGE = (("string_too_long", "text"), ("too_long", "documents"), ("too_long", "terms"))
_MOST_FAULTS = 5


def receive() -> None:
    """Wait for the whole body. One sent in chunks states no length, so one byte too many is read to tell."""
    request.max_content_length = limits.REQUEST_BYTES + 1
    stated = request.content_length or 0
    try:
        size = stated if stated > limits.REQUEST_BYTES else len(request.get_data())
    except Exception:  # Each WSGI server has its own exceptions for this.
        raise BadRequest("The body was cut short, or its chunks are malformed. Send it again.") from None
    if size > limits.REQUEST_BYTES:
        raise RequestEntityTooLarge(f"The body is over the limit of {limits.REQUEST_BYTES:,} bytes. Split it.")
    if size < stated:
        raise BadRequest("The body is shorter than its Content-Length.")


def body(*, plain: bool) -> dict[str, Any]:
    """The body's fields. If ``plain``, a text/plain body is taken as the field ``text``."""
    if plain and request.mimetype == "text/plain":
        return {"text": _text()}
    if not request.is_json:
        raise UnsupportedMediaType(f"Send Content-Type: application/json{' or text/plain' * plain}.")
    try:  # Faster parsers refuse a whole batch for one half of a surrogate pair.
        fields = json.loads(_text().removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise BadRequest(f"The body is not JSON: see line {error.lineno}, column {error.colno}.") from None
    except (ValueError, RecursionError):
        raise BadRequest("The body has a number too long, or nesting too deep, to read.") from None
    if not isinstance(fields, dict):
        raise InputError("The body must be a JSON object.")
    return fields


def with_query(model: type[Model], fields: dict[str, Any]) -> Model:
    """Validate the body's fields, and those of the query string that it lacks."""
    query = {name: request.args[name] for name in IN_QUERY if name in request.args and name in model.model_fields}
    settings = validated(Settings, {name: query[name] for name in Settings.model_fields.keys() & query}, strict=False)
    return validated(model, query | settings.model_dump(exclude_unset=True) | fields)


def validated(model: type[Model], fields: object, strict: bool | None = None) -> Model:
    try:
        return model.model_validate(fields, strict=strict)
    except ValidationError as error:
        faults = error.errors(include_url=False, include_context=False, include_input=False)[:_MOST_FAULTS]
    messages = dict.fromkeys(_message(model, fault["type"], fault["loc"], fault["msg"]) for fault in faults)
    too_large = all((fault["type"], *fault["loc"]) in _TOO_LARGE for fault in faults)
    raise (TooLargeError if too_large else InputError)(" ".join(messages))


def document(note: Note, offsets: str, position: int = 1) -> Document:
    spans = None if note.mentions is None else tuple(Span(span.start, span.end) for span in note.mentions)
    if spans and offsets == "utf16":
        spans = tuple(map(Utf16(note.text).span_in, spans))
    return Document(str(position if note.id is None else note.id), note.text, spans)


def batch_item(item: object, offsets: str, position: int) -> Document | Failure:
    """A bad item keeps its id, if that much of it is sound."""
    try:
        return document(validated(Note, item), offsets, position)
    except InputError as error:
        try:
            name = Note(id=item.get("id") if isinstance(item, dict) else None, text="", mentions=None).id
        except ValidationError:
            name = None
        return Failure(str(position if name is None else name), str(error))


def _text() -> str:
    try:
        charset = codecs.lookup(request.mimetype_params.get("charset", "utf-8")).name
    except (LookupError, ValueError):
        charset = ""
    if charset not in _CHARSETS:
        raise UnsupportedMediaType("The charset is not known. Use UTF-8, UTF-16, ISO-8859-1 or windows-1252.")
    try:
        return request.get_data().decode(charset)
    except UnicodeError:
        raise BadRequest(f"The body is not {charset}. Name its charset in the Content-Type header.") from None


def _message(model: type[BaseModel], kind: str, place: tuple[int | str, ...], message: str) -> str:
    if kind == "extra_forbidden":  # Its place is the caller's own text.
        return f"A field is not known. The fields are: {', '.join(model.model_fields)}."
    if kind == "string_unicode":
        message = "Input has half of a surrogate pair, and is not Unicode"
    elif kind == "model_type":
        message = "Input should be an object"
    path = ".".join(map(str, place[:1] if place[:1] == ("id",) else place))
    return f"{path}: {message}." if path else f"{message}."
