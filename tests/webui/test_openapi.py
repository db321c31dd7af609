"""Schemathesis sends what the API's description allows, and what it forbids."""

import pytest
import schemathesis
from hypothesis import HealthCheck, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from indexer.accounts import Accounts
from indexer.library import Library
from indexer.pipeline.waiting import finish_work
from indexer.settings import Settings
from tests.webui.samples import PASSWORD, add
from webui.app import create_app

CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    with Library(Settings.from_environment(library=folder, encoder="classic")) as library:
        Accounts(library).add("ana", PASSWORD)
        for variant in range(3):
            add(library, variant=variant, owner="ana", tags=["cat"], taken="2019:07:14")
        finish_work(library)
        yield library


@pytest.fixture(scope="module")
def token(library):
    return Accounts(library).issue("ana", "api", "fuzzing").secret


@pytest.fixture(scope="module")
def description(library):
    return schemathesis.openapi.from_wsgi("/api/v1/openapi.json", create_app(library))


schema = schemathesis.pytest.from_fixture("description")


@schema.parametrize()
@settings(max_examples=10, derandomize=True, suppress_health_check=list(HealthCheck))
def test_no_request_causes_a_server_error(case, token):
    answer = case.call_and_validate(headers={"Authorization": f"Bearer {token}"}, checks=CHECKS)
    assert answer.status_code != 401
