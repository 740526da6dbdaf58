"""Usage, budgets and usage limits with the real Claude Code and Codex."""

import json
import time

import pytest

from bench import overhead
from tests.support.playbook import Playbook, complete, real_product, shell
from tests.support.product import chain, new_project, of_the_living, team, until
from tests.support.runs import once_there_is
from tests.support.scripted_model import USAGE, Call, Failure, Tool

BOTH = ("claude", "codex")
API = {"claude": "messages", "codex": "responses"}
PER_REPLY = sum(USAGE.values())
SUBTASK = "Count the files for me"


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unattended")
    folders = [folder / f"project{number}" for number in range(26)]
    with real_product(folder / "user", None, folders) as product:
        # Only a subscription has usage limits.
        product.env["CLAUDE_CODE_OAUTH_TOKEN"] = product.env.pop("ANTHROPIC_AUTH_TOKEN")
        product.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
        accounts = {f"own-{cli}": {"provider": cli} for cli in BOTH} | {"weekly": {"provider": "claude"}}
        product.configure({"accounts": accounts})
        yield product, lambda: new_project(folders.pop())


@pytest.fixture
def product(rig):
    rig[0].model.requests.clear()
    yield rig[0]
    rig[0].dismiss_all()


@pytest.fixture
def projects(rig):
    return rig[1]


def limit_reply(request, resets_at, claim="five_hour"):
    if request.api == "responses":
        error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at}
        return Failure(429, "The usage limit has been reached", error)
    unified = {"status": "rejected", "reset": str(resets_at), "representative-claim": claim}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in unified.items()}
    return Failure(429, "This request would exceed your account's rate limit.", {"type": "rate_limit_error"}, headers)


def delegate(request):
    if request.api == "messages":
        return Call(Tool("Agent"), {"description": "Count", "prompt": SUBTASK, "subagent_type": "general-purpose"})
    return Call(request.find_tool("spawn_agent"), {"message": SUBTASK, "task_name": "count", "fork_turns": "none"})


@pytest.mark.parametrize("cli", BOTH)
def test_tokens_match_the_server_through_a_subagent_a_compaction_and_a_kill(product, projects, cli):
    def served():
        return PER_REPLY * len(product.model.requests)

    def delegated():
        bodies = (json.dumps(request.body) for request in product.model.requests)
        return any(SUBTASK in body and "From teamrun" not in body for body in bodies)

    def after_the_subagent(request):
        until(delegated, "the subagent")
        return complete()(request)

    playbook = Playbook(lambda step, _: [delegate, after_the_subagent] if step == "one" else [complete()])
    product.model.script = playbook
    steps = [{"id": "one", "provider": cli}, {"id": "two", "provider": cli}]
    pause, last = {"id": "ask", "kind": "wait"}, {"id": "three", "provider": cli}
    run = product.start(chain(*steps, pause, last, compactBetweenSteps=True), projects())
    run.until(
        lambda now: now["question"] and now["agents"][0]["console"] == "idle" and now["usage"]["tokens"] == served()
    )
    of_the_living(run.processes(), "kill")
    run.until(lambda now: now["agents"][0]["console"] == "closed")
    product.cli("restart")
    run.steer("answer", text="yes")
    run.until(lambda now: not now["moving"] and now["agents"][0]["console"] == "idle")
    ended = run.until(lambda now: now["usage"]["tokens"] == served() and not now["usage"]["partial"])

    by_step = ended["usageByStep"]
    assert sum(usage["tokens"] for usage in by_step.values()) == served()
    replies = 1 if cli == "claude" else 2  # Codex signs off after its completion
    assert min(by_step[step]["tokens"] for step in ("two", "three")) >= replies * PER_REPLY
    assert all(usage["seconds"] > 0 for usage in by_step.values())
    assert ended["usage"]["costUsd"] > 0 if cli == "claude" else ended["usage"]["costUsd"] is None
    run.steer("finish")
    assert run.get("report")["usage"]["tokens"] == served()
    shown = product.cli("show", run.id).stdout
    assert f"tokens {served():,}, cost {'$' if cli == 'claude' else 'unknown'}" in shown


@pytest.mark.parametrize("cli", BOTH)
def test_a_running_tool_is_shown_with_its_cost_and_the_model_is_recorded(product, projects, cli):
    project, secret = projects(), "made-up-0123456789abcdef"
    command = f'echo "{secret}"; {once_there_is("go")}'
    product.model.script = playbook = Playbook(lambda *_: [shell(command), complete()])
    run = product.start(chain({"id": "dev", "provider": cli}), project, env={"API_TOKEN": secret})
    (step,) = until(lambda: [each for each in run.get("activity")["steps"] if each["usage"]["tokens"]])
    tool, model = {"claude": "Bash", "codex": "Run"}[cli], playbook.requests["dev", 1][0].model
    assert (step["doing"], step["subject"]) == (tool, command.replace(secret, "*" * len(secret)))
    (project / "go").touch()
    assert run.wait()["usageByStep"]["dev"]["models"] == [model]
    (row,) = product.get("/api/stats", project=str(project))["models"]
    assert (row["provider"], row["model"], row["mean"]["tokens"] >= PER_REPLY) == (cli, model, True)


def test_a_users_own_telemetry_is_left_alone_and_transcripts_give_a_lower_bound(product, projects):
    product.model.script = playbook = Playbook(lambda *_: [shell("true"), complete()])
    run = product.start(
        chain({"id": "dev", "provider": "claude"}), projects(), env={"CLAUDE_CODE_ENABLE_TELEMETRY": "0"}
    )
    usage = run.until(lambda now: now["usage"]["tokens"] == 2 * PER_REPLY)["usage"]
    assert (len(playbook.requests["dev", 1]), usage["costUsd"], usage["partial"]) == (2, None, True)


@pytest.mark.parametrize(("cli", "part", "total"), [("claude", "costUsd", 0.001), ("codex", "tokens", 400)])
def test_a_budget_stops_an_agent_in_its_turn_and_raising_it_lets_it_go_on(product, projects, cli, part, total):
    product.model.script = Playbook(lambda *_: [shell("sleep 0.3")] * 200)
    run = product.start(chain({"id": "dev", "provider": cli}, budget={part: total}), projects())
    blocked = run.wait()
    assert (blocked["status"], blocked["stalled"]["reason"]) == ("blocked", "budget"), run.story()
    assert blocked["usage"][part] >= total
    until(lambda: not run.processes())
    if cli == "codex":
        assert "Budget tokens instead" in run.refusal("budget", costUsd=5)
    product.model.script = Playbook(lambda *_: [complete()])
    product.cli("budget", run.id, *(["--cost-usd", 5] if cli == "claude" else ["--tokens", 10**6]))
    ended = run.wait()
    assert (ended["status"], ended["path"]) == ("awaiting-finalization", ["dev"]), run.story()


def test_a_limit_holds_every_run_of_the_login_and_ends_by_itself_across_a_restart(product, projects):
    def minute(hours):
        return int(time.time()) // 60 * 60 + hours * 3600  # the CLIs name whole minutes

    resets_at = minute(2)
    product.model.script = lambda request: limit_reply(request, resets_at)
    runs = [product.start(chain({"id": cli, "provider": cli}), projects()) for cli in BOTH]
    for run in runs:
        parked = run.until(lambda now: now["stalled"])
        assert (parked["stalled"]["reason"], parked["stalled"]["needsYou"]) == ("usage-limit", False), run.story()
        assert parked["stalled"]["until"].startswith(time.strftime("%Y-%m-%dT%H:%M", time.gmtime(resets_at)))
    late = product.start(chain({"id": "late", "provider": "claude"}), projects())
    assert late.until(lambda now: now["stalled"])["agents"][0]["console"] == "closed"
    assert product.get("/api/inbox") == []

    def notices():
        ours = {run.id for run in (*runs, late)}
        return sorted(each["title"] for each in product.get("/api/notifications") if each["run"] in ours)

    assert until(lambda: notices()[1:] and notices()) == [f"{cli} has reached a usage limit" for cli in BOTH]

    # Tried again, each login is refused once more. Its reset is this very minute, so the wait is a short one.
    playbook, refused = Playbook(lambda *_: [complete()]), set()

    def refuse_once(request):
        if request.api in refused or not request.tools:
            return playbook(request)
        refused.add(request.api)
        return limit_reply(request, minute(0))

    product.model.script = refuse_once
    late.steer("dismiss")
    for run in runs:
        run.steer("resume")
    for run in runs:
        run.until(lambda now: now["stalled"] or not now["moving"])
    product.cli("stop")

    for run in runs:
        ended = run.wait()
        assert (ended["status"], len(ended["path"])) == ("awaiting-finalization", 1), run.story()
        assert not run.timeline("nudged")
    assert refused == set(API.values())


@pytest.mark.parametrize(("cli", "other"), [BOTH, BOTH[::-1]])
def test_a_fallback_takes_over_and_its_unchanged_loop_stops_early(product, projects, cli, other):
    playbook = Playbook(lambda *_: [complete(done=False)])
    product.model.script = lambda request: (
        limit_reply(request, int(time.time()) + 7200) if request.api == API[cli] else playbook(request)
    )
    step = {"id": "dev", "provider": cli, "account": f"own-{cli}", "fallback": other}
    edges = [("start", "dev"), ("dev", "dev", {"done": False}), ("dev", "end", {"done": True})]
    run = product.start(team([step], edges, maxCycles=9), projects())
    blocked = run.wait()
    assert (blocked["stalled"]["reason"], blocked["path"]) == ("no-progress", ["dev", "dev"]), run.story()
    assert "reached a usage limit" in playbook.requests["dev", 1][0].user_text


def test_a_limit_on_one_model_leaves_the_others_free(product, projects):
    product.model.script = lambda request: limit_reply(request, int(time.time()) + 5 * 86400, "seven_day_sonnet")
    sonnet = {"id": "dev", "provider": "claude", "account": "weekly", "model": "sonnet"}
    held = product.start(chain(sonnet), projects())
    assert "Sonnet limit" in held.until(lambda now: now["stalled"])["stalled"]["detail"], held.story()

    haiku = sonnet | {"model": "haiku"}
    falling_back = sonnet | {"fallback": {key: haiku[key] for key in ("provider", "account", "model")}}
    for step in (haiku, falling_back):
        product.model.script = Playbook(lambda *_: [complete()])
        ended = (run := product.start(chain(step), projects())).wait()
        assert ended["status"] == "awaiting-finalization", run.story()
        assert not [warning for warning in ended["warnings"] if "limit" in warning]
        assert "haiku" in product.model.script.requests["dev", 1][0].model
    assert held.get()["stalled"]["reason"] == "usage-limit"


@pytest.mark.parametrize(
    "failure",
    [Failure(400, "Something passing"), Failure(429, "Too many requests", {"type": "rate_limit_error"})],
    ids=["error", "throttle"],
)
def test_an_api_error_or_a_throttle_is_retried_in_seconds(product, projects, failure):
    playbook = Playbook(lambda *_: [complete()])
    product.model.script = lambda request: playbook(request) if "cut short" in request.user_text else failure
    runs = [product.start(chain({"id": cli, "provider": cli}), projects()) for cli in BOTH]
    for run in runs:
        assert run.wait()["status"] == "awaiting-finalization", run.story()
        assert "ended on an error. It is tried again by itself" in run.story()


@pytest.mark.parametrize("mode", overhead.LIMITS)
def test_what_teamrun_adds_to_a_request_is_small_and_no_status_costs_a_turn(product, projects, mode):
    size, turns = overhead.overhead(product, projects(), "claude", mode)
    assert size <= overhead.LIMITS[mode]
    assert turns == 0
