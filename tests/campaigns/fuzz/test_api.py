"""No request gets a server error, a traceback, no answer, or an answer that the schema does not allow."""

import json
import os
import random
from contextlib import suppress

import pytest

from teamrun.api.mcp import offered
from teamrun.cli.management.call import Call
from teamrun.cli.management.server import TOOLS, arguments_of
from teamrun.domain.errors import TeamrunError
from teamrun.domain.model import read_arguments
from teamrun.domain.team_parts import Mode
from teamrun.store.keys import Keys
from tests.campaigns.fuzz import frames, managing
from tests.campaigns.fuzz.campaign import SCALE, SEED
from tests.campaigns.fuzz.confinement import AWKWARD, ODD_ITEMS, TEXTS
from tests.campaigns.fuzz.stage import ASKING, BUILD, staged
from tests.support.product import chain, step, until
from tests.support.runs import BUSY, SUMMARY, briefed


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("fuzz")) as stage:
        yield stage


def test_generated_requests_are_answered_as_the_schema_says(stage):
    from tests.campaigns.fuzz.api import Campaign  # so that only the process that runs this loads schemathesis

    campaign = Campaign(stage)
    operations = campaign.operations if SCALE > 1 else campaign.operations[5::20]
    for operation in operations:
        campaign.run(operation, 3 * SCALE)
    assert not campaign.faults, "\n\n".join(f"{kind}\n{evidence}" for kind, evidence in campaign.faults.items())
    served = {label for label, status in campaign.statuses if status == 200}
    print(f"{campaign.statuses.total()} requests. {len(served)} of {len(operations)} operations also said 200.")
    assert served


def test_half_a_character_and_names_that_are_empty_or_too_long_are_bad_input(stage):
    http = stage.product.http
    draft = json.dumps({"team": ASKING | {"a\ud800": 1}})
    assert http.post("/api/teams/check", content=draft, headers={"content-type": "application/json"}).status_code == 422
    assert http.get("/api/tickets", params={"project": str(stage.project / ("x" * 300))}).status_code == 422
    for name in ("", "x" * 5000):
        query = {"project": str(stage.project), "agent": name}
        assert http.post("/api/tickets/import", params=query, json=["A ticket"]).status_code == 422


def no_traceback(product):
    for log in (product.home.logs / "service.log", product.home.logs / "host.log"):
        assert "Traceback" not in log.read_text(), log.read_text()[-6000:]


def test_malformed_frames_cost_only_their_own_websocket(stage):
    product, chance = stage.product, random.Random(SEED)
    run = product.start(chain(step("dev")), stage.project)
    run.wait()
    console = f"/api/runs/{run.id}/consoles/dev"
    for _ in range(40 * SCALE):
        sent = b"".join(frames.any_frame(chance) for _ in range(chance.randint(1, 3)))
        assert frames.converse(product, chance.choice(["/api/live", console, console]), sent) == 101
    for path in (f"{console}?rows=0", f"{console}%00", "/api/live?here=%ff", "/api/runs/%ff/consoles/dev", "/api/runs"):
        assert frames.converse(product, path, b"") in {403, 404, 422}
    frames.converse(product, console, frames.frame(frames.LAST | frames.TEXT, b'{"keys": "Still there?\\r"}'))
    until(lambda: run.heard("Still there?"))
    no_traceback(product)


def test_malformed_calls_of_another_machine_are_each_answered(stage):
    product, chance = stage.product, random.Random(SEED)
    run = product.start(chain(step("dev")), stage.project)
    run.wait()
    calls = [frames.any_exchange(chance, run.id) for _ in range(40 * SCALE)]
    for call in calls:
        assert product.http.post("/api/machines/exchange", content=call).status_code in {200, 422}, call[:500]
    frames.each_gets_a_reply_over_ssh(product, [*calls[:10], *frames.NO_JSON, b"[]", b'{"opening": 1}'])
    assert product.get("/api/health")
    no_traceback(product)


def tool_calls():
    """Each with one awkward value. `workspaceCwd` is left out, as it names a folder."""
    usual = {"featureSummary": SUMMARY, "to": "qa", "text": "Words.", "items": []}
    for name, tool in offered(Mode.TEAM, with_items=True).items():
        fields = [field for field in tool.input_schema.get("properties", ()) if field != "workspaceCwd"]
        arguments = {field: usual[field] for field in fields if field in usual}
        yield from ({"name": name, "arguments": arguments | {field: odd}} for field in fields for odd in AWKWARD)
    for odd in ODD_ITEMS:
        yield {"name": "team_complete_step", "arguments": {"featureSummary": SUMMARY, "items": odd}}
    yield from ({"name": odd, "arguments": {}} for odd in AWKWARD)
    yield from ({"name": "team_roster", "arguments": {odd: 1}} for odd in TEXTS)


def some_of(calls, count):
    """From the default scale of `make fuzz` on, all."""
    return random.Random(SEED).sample(calls, len(calls) if SCALE >= 10 else min(count * SCALE**2, len(calls)))


def test_awkward_calls_of_the_management_tools_are_answered_or_refused(stage, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(stage.product.env))
    known = {}
    for number, (tool, field, odd) in enumerate(some_of(list(managing.calls()), 5)):
        known = known if number % 30 else stage.restock()
        with suppress(TeamrunError, OSError):  # as the server answers them
            arguments = read_arguments(arguments_of(TOOLS[tool]), managing.usual(tool, known) | {field: odd})
            assert json.dumps(TOOLS[tool](Call("fuzzer", print, folder=stage.project), arguments))
    no_traceback(stage.product)


def usage_of(**changes):
    event = {"event.name": "api_request", "event.timestamp": "2031-01-01T00:00:00Z", "event.sequence": 1, "cost_usd": 1}
    event |= {f"{kind}_tokens": 1 for kind in ("input", "cache_read", "cache_creation", "output")} | changes
    attributes = [{"key": key, "value": {"any": value}} for key, value in event.items()]
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": [{"attributes": attributes}]}]}]}


def test_an_agents_awkward_calls_are_answered_and_give_it_no_money_back(stage):
    product = stage.product
    steps = step("dev", BUSY), step("qa", BUSY), BUILD | {"each": "dev"}
    run = product.start(chain(*steps, mode="team"), stage.project)
    briefed(run, "dev")
    headers = {"authorization": f"Bearer {Keys(product.home).agent_token(run.id, 'dev')}"}
    headers |= {"content-type": "application/json", "accept": "application/json, text/event-stream"}

    def post(path, body):
        return product.http.post(path, content=json.dumps(body), headers=headers)

    calls = list(tool_calls())
    for params in some_of(calls, 15):
        answer = post("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        assert "result" in answer.json() or answer.json()["error"]["code"] in {-32700, -32602}, (params, answer.text)
    assert post("/mcp/usage", usage_of()).is_success
    for field in ("output_tokens", "cost_usd"):
        for amount in (-100, 10**400, float("inf"), float("nan"), "\ud800"):
            assert post("/mcp/usage", usage_of(**{field: amount})).status_code == 422
    assert run.get("report")
    run.steer("cancel")
