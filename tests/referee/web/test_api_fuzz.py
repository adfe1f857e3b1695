"""Schemathesis against a running site. No generated host is ever sent, so the site calls only our mocks."""

import json

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.referee.web.api_site import shared_site  # noqa: F401
from tests.serving import ORGANISER

pytestmark = pytest.mark.slow

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


class OwnHostsOnly(requests.Session):
    """Edits the bytes that are about to be sent, so that no way of generating a body gets past it."""

    def __init__(self, bot_url):
        super().__init__()
        self.trust_env = False
        self.sent = 0
        self.ours = {"url": bot_url, "allowed_hosts": ["127.0.0.1"]}
        self.ours |= {"image": None, "allowed_registries": [], "runtime_image": ""}

    def send(self, request, **more):
        if request.body and request.path_url != "/api/v1/teams/roster":
            try:
                body = json.loads(request.body)
            except ValueError:
                request.body = b"{"
            else:
                if isinstance(body, dict):
                    body |= {key: ours for key, ours in self.ours.items() if body.get(key) is not None}
                request.body = json.dumps(body).encode()
            request.prepare_content_length(request.body)
        self.sent += 1
        return super().send(request, **more | {"allow_redirects": False})


def test_generated_requests_get_only_the_replies_that_the_document_allows(site, mock_bot):
    for name in "ab":
        site.bot(name, url=mock_bot().url)
    league = site.finished(site.league(["a", "b"]))["id"]
    game = site.get(f"/leagues/{league}/sets")["items"][0]["games"][0]["id"]
    ladder = site.post("/ladders", {"name": "Practice", "sets": 1, "rules": {"max_hands": 1}})["id"]
    real = {"league": league, "ladder": ladder, "name": "a", "game": game}
    session = OwnHostsOnly(mock_bot().url)
    statuses = []

    def fuzz(operation, mode):
        @seed(1)
        @settings(
            max_examples=12 if operation.body else 4,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode), st.sampled_from([True, False]))
        def run(case, on_real_things):
            if on_real_things and case.path_parameters:
                case.path_parameters = {key: real[key] for key in case.path_parameters}
            headers = {"Authorization": f"Bearer {ORGANISER}"}
            reply = case.call(base_url=f"{site.url}/api/v1", session=session, headers=headers)
            case.validate_response(reply, checks=CHECKS)
            statuses.append(reply.status_code)
            assert session.sent == len(statuses)

        run()

    schema = schemathesis.openapi.from_dict(site.get("/openapi.json"))
    schema.config.generation.update(with_security_parameters=False)
    for found in schema.get_all_operations():
        operation = found.ok()
        fuzz(operation, GenerationMode.POSITIVE)
        if operation.body or operation.query:
            fuzz(operation, GenerationMode.NEGATIVE)
    assert {*statuses} >= {200, 201, 204, 400, 404, 409}
