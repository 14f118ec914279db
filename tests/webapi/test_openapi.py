import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode, checks

from webapi import create_app

PATHS = [
    "/v1/annotate",
    "/v1/fhir",
    "/v1/link",
    "/v1/concepts",
    "/v1/concepts/{code}",
    "/healthz",
    "/readyz",
    "/metrics",
]
CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def api(annotator):
    return schemathesis.openapi.from_wsgi("/openapi.json", create_app(annotator))


def test_the_description_is_valid_and_has_every_route(api):
    api.validate()
    served = {rule.rule.replace("<code>", "{code}") for rule in api.app.url_map.iter_rules() if "/v1/" in rule.rule}
    assert set(api.raw_schema["paths"]) == set(PATHS) >= served


@pytest.mark.parametrize("path", PATHS)
def test_no_fault_and_no_breach_of_the_description(api, path):
    [operation] = api[path].values()

    @given(operation.as_strategy(GenerationMode.POSITIVE) | operation.as_strategy(GenerationMode.NEGATIVE))
    @settings(max_examples=30, suppress_health_check=list(HealthCheck))
    def check(case):
        rejection = [] if case.media_type == "text/plain" else [checks.negative_data_rejection]  # Any text is a note.
        case.call_and_validate(checks=CHECKS + rejection)

    check()
