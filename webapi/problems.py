"""Errors as RFC 9457 problems, or as an OperationOutcome on the FHIR route."""

from http import HTTPStatus

import orjson
from flask import Response, g, request
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from dolencia_core.errors import InputError, ReleaseError, StoreUnavailableError, TooLargeError
from webapi.logs import log

PROBLEM_JSON, FHIR_JSON = "application/problem+json", "application/fhir+json"
FHIR_PATH = "/v1/fhir"
FAULT = "The service failed. Its log has more under this request's id."

_ISSUE_TYPES = {
    401: "login",
    403: "forbidden",
    405: "not-supported",
    413: "too-long",
    415: "not-supported",
    500: "exception",
    503: "transient",
}


def problem(status: int, detail: str, request_id: str) -> bytes:
    fields = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return orjson.dumps(fields | {"request_id": request_id})


def respond(error: Exception) -> Response:
    """The reply to any exception. Only messages written to be shown are shown."""
    if isinstance(error, StoreUnavailableError | ReleaseError):
        error = ServiceUnavailable("The store cannot answer now. Try again shortly.", retry_after=2)
    headers = []
    if isinstance(error, HTTPException):
        status, detail = error.code or 500, error.description or ""
        headers = [(name, value) for name, value in error.get_headers() if name != "Content-Type"]
    elif isinstance(error, InputError):
        status, detail = 413 if isinstance(error, TooLargeError) else 422, str(error)
    else:
        status, detail = 500, FAULT
        log.error("request failed", exc_info=error, extra={"fields": {"request_id": g.request_id}})
    if request.path != FHIR_PATH:
        return Response(problem(status, detail, g.request_id), status, headers, mimetype=PROBLEM_JSON)
    issue = {"severity": "error", "code": _ISSUE_TYPES.get(status, "invalid"), "diagnostics": detail}
    return Response(
        orjson.dumps({"resourceType": "OperationOutcome", "issue": [issue]}), status, headers, mimetype=FHIR_JSON
    )
