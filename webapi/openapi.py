"""The OpenAPI description, made from the models, and a viewer for it that needs no network."""

from collections.abc import Sequence
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from flask import Blueprint
from flask_swagger_ui import get_swaggerui_blueprint
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from webapi import replies, requests
from webapi.problems import FHIR_JSON, FHIR_PATH, PROBLEM_JSON
from webapi.routes import reply

Json = dict[str, Any]
Model = type[BaseModel]

_REF = "#/components/schemas/{model}"
_GUARDED = (401, 403, 503)
_READING = (*_GUARDED, 400, 413, 415, 422)


def blueprint(keyed: bool) -> Blueprint:
    description = describe(keyed)
    viewer = {"app_name": "Dolencia", "layout": "BaseLayout", "validatorUrl": None, "oauth2RedirectUrl": None}
    routes = Blueprint("docs", __name__)
    routes.add_url_rule("/openapi.json", "openapi", lambda: reply(description))
    routes.register_blueprint(get_swaggerui_blueprint("/docs", "/openapi.json", viewer))
    return routes


def describe(keyed: bool) -> Json:
    used: list[Model] = []

    def content(media_type: str, *models: Model) -> Json:
        used.extend(models)
        refs = [{"$ref": _REF.format(model=model.__name__)} for model in models]
        return {media_type: {"schema": refs[0] if len(refs) == 1 else {"anyOf": refs}}}

    def get(name: str, summary: str, answer: Json, errors: Sequence[int], **more: object) -> Json:
        is_fhir = FHIR_JSON in answer
        error = content(FHIR_JSON, replies.OperationOutcome) if is_fhir else content(PROBLEM_JSON, replies.Problem)
        responses = {
            str(status): {"description": HTTPStatus(status).phrase, "content": answer if status == 200 else error}
            for status in (200, *sorted(errors))
        }
        security: list[Json] = [{"key": []}] if keyed and 401 in errors else []
        return {"get": {"operationId": name, "summary": summary, "responses": responses, "security": security, **more}}

    def post(name: str, summary: str, answer: Json, *models: Model) -> Json:
        plain = {"text/plain": {"schema": {"type": "string"}}} if "text" in models[0].model_fields else {}
        body = {"required": True, "content": content("application/json", *models) | plain}
        query = [p | {"required": False} for p in _parameters(models[0]) if p["name"] in requests.IN_QUERY]
        return {"post": get(name, summary, answer, _READING, requestBody=body, parameters=query)["get"]}

    def json(model: Model) -> Json:
        return content("application/json", model)

    code = {"name": "code", "in": "path", "required": True, "schema": {"type": "string"}}
    paths = {
        "/v1/annotate": post(
            "annotate", "Find and code diseases", json(replies.Annotated), requests.NoteRequest, requests.BatchRequest
        ),
        FHIR_PATH: post("fhir", "Get a note as FHIR R4", content(FHIR_JSON, replies.Bundle), requests.FhirRequest),
        "/v1/link": post("link", "Code terms that stand in no note", json(replies.Linked), requests.LinkRequest),
        "/v1/concepts": get(
            "search",
            "Search the concepts",
            json(replies.Matches),
            (*_GUARDED, 413, 422),
            parameters=_parameters(requests.SearchRequest),
        ),
        "/v1/concepts/{code}": get(
            "concept", "Get one concept", json(replies.ReleasedConcept), (*_GUARDED, 404), parameters=[code]
        ),
        "/healthz": get("health", "Whether the process answers", json(replies.Alive), (403,)),
        "/readyz": get("ready", "Whether it can annotate", json(replies.Ready), (403, 503)),
        "/metrics": get("metrics", "Prometheus metrics", {"text/plain": {"schema": {"type": "string"}}}, (401, 403)),
    }
    _, schemas = models_json_schema([(model, "validation") for model in used], ref_template=_REF)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Dolencia",
            "version": version("dolencia"),
            "description": "Finds diseases in Spanish clinical text and links them to SNOMED CT.",
        },
        "paths": paths,
        "components": {"schemas": schemas["$defs"], "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    }


def _parameters(model: Model) -> list[Json]:
    return [
        {"name": name, "in": "query", "required": model.model_fields[name].is_required(), "schema": schema}
        for name, schema in model.model_json_schema()["properties"].items()
    ]
