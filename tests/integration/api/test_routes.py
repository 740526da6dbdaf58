"""What each credential opens, tried on the application's own table of routes, so that a new one cannot be forgotten."""

import json
import re

from fastapi.routing import iter_route_contexts

from teamrun.api.app import whole_api
from teamrun.service.fleet.streams import SHARED_ROUTES
from teamrun.store.keys import Keys
from tests.integration.api.browsers import bearer, desktop, log_in, pairing, stranger
from tests.support.product import TEAMRUN, chain, new_project, step
from tests.support.runs import ANSWER, BUSY, SUMMARY, briefed, call, mcp

UPGRADE = {
    "connection": "upgrade",
    "upgrade": "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": "A" * 22 + "==",
}
OPEN_TO_ALL = {"/manifest.json", "/icon.svg", "/icon.png", "/worker.js", "/offline.html"}
OF_THE_PAGE = ("/", "/index.html", "/login", "/runs/x", "/assets/x.js", "/icon%2F..%2Fassets%2Fx.svg", "/mcp/")


def every_route():
    """A method, a path, and the headers of a WebSocket. Each part of a path is spelled as a webhook's id is."""
    app = whole_api()
    for context in iter_route_contexts(app.routes):
        path = re.sub(r"\{[^}]*\}", "0" * 16, context.path).replace(f"/codec/{'0' * 16}", "/codec/decode")
        is_socket = "WebSocket" in type(context.original_route).__name__
        for method in context.methods or (["GET"] if is_socket else ["GET", "POST", "DELETE"]):
            yield method, path, UPGRADE if is_socket else {}
    for path in (*OF_THE_PAGE, *OPEN_TO_ALL):  # what no route answers, the page's files do
        yield "GET", path, {}


def let_in(client, headers, refusal):
    answers = ((path, client.request(method, path, headers=headers | more)) for method, path, more in every_route())
    return {path for path, answer in answers if answer.status_code != refusal}


def test_every_route_refuses_a_missing_token_and_each_lesser_token_opens_only_its_own(product, remote):
    keys, inside, outside = Keys(product.home), stranger(product.http.base_url), stranger(remote)
    routes, agent = list(every_route()), bearer(keys.agent_token("run", "dev"))
    assert {"/api/live", "/api/files", "/api/openapi.json", "/mcp", f"/temporal{'0' * 16}"} <= {r[1] for r in routes}
    assert sum(bool(upgrade) for _, _, upgrade in routes) >= 3

    assert let_in(inside, {}, 401) == OPEN_TO_ALL
    assert let_in(inside, agent, 401) == OPEN_TO_ALL | {"/mcp", "/mcp/usage"}
    assert let_in(inside, bearer(keys.codec_token), 401) == OPEN_TO_ALL | {"/codec/decode"}
    assert let_in(inside, bearer(keys.monitoring_token), 401) == OPEN_TO_ALL | {"/api/health", "/api/metrics"}
    for headers in ({}, agent, bearer(keys.user_token), {"cookie": desktop(product).headers["cookie"]}):
        assert let_in(outside, headers, 401) - {"/login"} == OPEN_TO_ALL


def test_every_route_refuses_other_hosts_and_other_sites(product, remote):
    user, inside, outside = bearer(Keys(product.home).user_token), stranger(product.http.base_url), stranger(remote)
    cookie = {"cookie": desktop(product).headers["cookie"]}
    paired = {"cookie": log_in(pairing(product)).headers["cookie"]}
    assert not let_in(inside, user | {"host": "other.test"}, 403)
    assert not let_in(inside, user | {"origin": "http://other.test"}, 403)
    assert not let_in(inside, cookie | {"origin": "http://127.0.0.1:1"}, 403)
    assert not let_in(outside, paired | {"host": product.http.base_url.netloc.decode()}, 403)
    assert not let_in(outside, paired | {"origin": "null"}, 403)
    assert let_in(inside, cookie | {"sec-fetch-site": "same-site"}, 401) == OPEN_TO_ALL | {"/login"}


def test_other_machines_are_served_no_route_about_logins_settings_or_upkeep():
    shared = {path.split("/")[2] for _, path, _ in every_route() if SHARED_ROUTES.fullmatch(path)}
    assert shared == {"runs", "inbox", "live", "projects", "providers", "teams", "health", "machines"}


def test_an_agents_token_reaches_only_its_own_step_of_its_own_run(product, project, tmp_path):
    ours = product.start(chain(step("dev", BUSY), step("qa"), mode="team"), project)
    theirs = product.start(chain(ANSWER, step("dev")), new_project(tmp_path / "other"))
    briefed(ours, "dev")
    call(ours, "dev", "team_post_note", text="Ours alone.")
    assert "Ours alone." not in call(theirs, "dev", "team_read_notes")
    for tool in ("team_read_notes", "team_cancel_run"):
        assert mcp(ours, "dev", "tools/call", name=tool, arguments={"run": theirs.id})["isError"]
    call(ours, "qa", "team_complete_step", refused=True, featureSummary=SUMMARY)

    token = Keys(product.home).agent_token(ours.id, "dev")
    for altered in (token.replace(ours.id, theirs.id), token.replace(b"dev".hex(), b"qa".hex(), 1), token[:-1]):
        assert product.http.post("/mcp", headers=bearer(altered), json={}).status_code == 401
    ours.steer("cancel")
    assert "cancelled" in call(ours, "dev", "team_read_notes", refused=True)


def test_the_command_line_refuses_to_let_an_agent_steer_its_own_run(product, project, tmp_path):
    said = tmp_path / "said"
    tries = f'{TEAMRUN} add-cycles "$TEAMRUN_RUN" 5 --json > {said}'
    run = product.start(chain(step("dev", {"run": tries}), ANSWER), project)
    assert run.wait()["maxCycles"] == 3
    assert "is for a person" in json.loads(said.read_text())["error"]
    assert "is for a person" in product.cli("answer", run.id[:5], "yes", env={"TEAMRUN_RUN": run.id}, code=1).stderr
    product.cli("answer", run.id, "yes", env={"TEAMRUN_RUN": "another"})
