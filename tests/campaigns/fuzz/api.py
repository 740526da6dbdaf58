"""Schemathesis makes requests for each operation of the OpenAPI schema, and holds the answers to that schema."""

import json
import random
from collections import Counter
from urllib.parse import quote, urlencode

import httpx2
import hypothesis
import requests
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from tests.campaigns.fuzz.campaign import SEED, seeded
from tests.campaigns.fuzz.confinement import Confinement

RESTOCK_EVERY = 15
_CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


class Campaign:
    def __init__(self, stage):
        self._stage = stage
        self._confine = Confinement(stage, random.Random(SEED))
        schema = schemathesis.openapi.from_dict(stage.product.get("/api/openapi.json"))
        self.operations = [found.ok() for found in schema.get_all_operations()]
        self.statuses = Counter()
        self.faults = {}

    def run(self, operation, count):
        modes = schemathesis.GenerationMode
        cases = [*self._cases(operation, modes.POSITIVE, count), *self._cases(operation, modes.NEGATIVE, count // 3)]
        for number, case in enumerate(cases):
            if not self._confine.known or (operation.method.upper() != "GET" and not number % RESTOCK_EVERY):
                self._confine.known = self._stage.restock()
            self._try(case)

    def _cases(self, operation, mode, count):
        cases = []

        @seeded(max(count, 1), phases=[hypothesis.Phase.generate])
        @hypothesis.given(operation.as_strategy(mode))
        def collect(case):
            cases.append(case)

        try:
            collect()
        except (hypothesis.errors.Unsatisfiable, schemathesis.core.control.SkipTest):
            assert not mode.is_positive, f"No request can be made for {operation.label}"
        return cases

    def _request(self, case):
        parts = {name: quote(str(value), "", errors="surrogatepass") for name, value in self._fields(case).items()}
        query = {name: value for name, value in self._confine(case.query or {}).items() if value is not None}
        url = f"{case.path.format(**parts)}?{urlencode(query, errors='surrogatepass')}"
        has_body = isinstance(case.body, dict | list | str | int | float)
        body = self._confine.tickets() if case.path.endswith("/import") else case.body
        body = self._confine.draft() if case.path.endswith("/teams/whole") else self._confine(body)
        content = json.dumps(body) if has_body else ""
        return self._stage.product.http.build_request(
            case.method, url, content=content, headers={"content-type": "application/json"}
        )

    def _fields(self, case):
        """A part of a path is never empty, or the request would be for another route."""
        confined = self._confine(case.path_parameters or {})
        names = (each.name for each in case.operation.path_parameters)
        return {name: str(confined.get(name)).replace("/", "").lstrip(".") or "x" for name in names}

    def _try(self, case):
        request = self._request(case)
        try:
            answer = self._stage.product.http.send(request)
            self.statuses[case.operation.label, answer.status_code] += 1
            case.validate_response(_for_schemathesis(answer), checks=_CHECKS)
        except FailureGroup as group:
            for failure in group.exceptions:
                self._note(case, request, failure.title, f"{failure.message[:300]} {answer.text[:300]}")
        except httpx2.TransportError as error:
            self._note(case, request, "No answer", repr(error))

    def _note(self, case, request, kind, evidence):
        shown = f"{str(request.url)[:300]} {request.content[:600]}\n{evidence}"
        self.faults.setdefault(f"{case.operation.label}: {kind}", shown)


def _for_schemathesis(answer):
    request = requests.Request(answer.request.method, str(answer.request.url)).prepare()
    headers = {name: [value] for name, value in answer.headers.items()}
    return schemathesis.Response(answer.status_code, headers, answer.content, request, elapsed=0, verify=False)
