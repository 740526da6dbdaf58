"""What Temporal's own CLI can do to a run, with the home's key and without it."""

import base64
import json
import subprocess

import httpx2
import psutil
import pytest

from tests.support.product import TEAMRUN, Product, chain, step, team, until
from tests.support.repositories import worktree_named
from tests.support.temporal import separate_server, stock_cli

ASK = {"id": "ask", "kind": "wait", "question": "Ship it?"}
SUMMARY = "A summary that is long enough for the tool to take."


@pytest.fixture
def owner(product):
    return product.env | product.json("env")


@pytest.fixture
def stranger(owner):
    """Another account on this machine: it finds the port, and has no key."""
    return {"HOME": "/nonexistent", "TEMPORAL_ADDRESS": owner["TEMPORAL_ADDRESS"]}


def signal(env, run, name, *inputs):
    options = [word for value in inputs for word in ("--input", json.dumps(value))]
    stock_cli(env, "workflow", "signal", "-w", f"teamrun-{run.id}", "--name", name, *options)


def history(env, run):
    return json.loads(stock_cli(env, "workflow", "show", "-w", f"teamrun-{run.id}", "-o", "json").stdout)["events"]


def raw(payload):
    """The options that send a payload again exactly as a history holds it."""
    metadata = (
        f"--input-meta={name}={base64.b64decode(value).decode()}" for name, value in payload["metadata"].items()
    )
    return ["--input-base64", f"--input={payload['data']}", *metadata]


def settled(run):
    """The run, once every signal sent so far has been taken."""
    run.steer("pause")
    return run.steer("resume")


def test_a_run_is_answered_given_a_cycle_and_read_with_the_stock_cli(product, project, owner):
    dev = step("dev", {"flags": {"done": False}}, {"flags": {"done": True}})
    edges = [("start", "dev"), ("dev", "dev", {"done": False}), ("dev", "ask", {"done": True}), ("ask", "end")]
    run = product.start(team([dev, ASK], edges, maxCycles=1), project)
    workflow = run.wait()["workflowId"]
    query = "TeamRunStatus = 'blocked' AND TeamRunStep = 'dev' AND TeamRunTeam = 'Test team'"
    until(lambda: workflow in stock_cli(owner, "workflow", "list", "--query", query).stdout, "the listing")

    script = f"""eval "$({TEAMRUN} env)"
        temporal workflow signal -w {workflow} --name add_cycles --input '{{"count": 1}}'
        {TEAMRUN} log {run.id} >/dev/null"""
    subprocess.run(["sh", "-ec", script], env=product.env, check=True, capture_output=True)
    run.until(lambda now: now["question"])
    state = json.loads(stock_cli(owner, "workflow", "query", "-w", workflow, "--name", "state", "-o", "json").stdout)
    assert state["queryResult"][0]["path"] == ["dev", "dev", "ask"]
    assert "Ship it?" in stock_cli(owner, "workflow", "metadata", "-w", workflow).stdout

    signal(owner, run, "answer", {"txet": "yes"})
    signal(owner, run, "answer", {"text": "yes"})
    run.until(lambda now: now["status"] == "awaiting-finalization")
    assert "text: Field required" in run.timeline("ignored")[0]["detail"]


def test_its_ui_is_behind_the_login_and_renders_summaries(product):
    assert "<strong>bold</strong>" in product.http.get("/temporal/render", params={"content": "**bold**"}).text
    assert product.http.get("/temporal/api/v1/namespaces/default").json()["namespaceInfo"]["name"] == "default"
    assert httpx2.get(product.json("status")["temporal"]["ui"], trust_env=False).status_code == 401


def test_a_step_is_completed_from_outside(product, project, owner):
    run = product.start(chain(step("dev", {"seconds": 600})), project)
    until(lambda: run.briefs("dev"))
    signal(owner, run, "complete_step", {"featureSummary": SUMMARY})
    assert run.until(lambda now: now["status"] == "awaiting-finalization")["path"] == ["dev"]


def test_a_stranger_can_neither_read_answer_nor_complete(product, project, stranger):
    nodes = [
        step("dev", {"seconds": 600}),
        step("other", {"flags": {"needsInput": True}}),
        {"id": "meet", "kind": "join"},
    ]
    edges = [("start", "dev"), ("start", "other"), ("dev", "meet"), ("other", "meet"), ("meet", "end")]
    run = product.start(team(nodes, edges), project)
    before = run.until(lambda now: now["question"] and all(each["phase"] != "preparing" for each in now["steps"]))

    signal(stranger, run, "answer", {"text": "yes"})
    signal(stranger, run, "complete_step", {"featureSummary": SUMMARY, "step": "dev"})
    signal(stranger, run, "control", {"action": "handoff"}, "one", "too many")
    signal(stranger, run, "add_cycles")

    after = settled(run)
    assert (after["question"], after["steps"]) == (before["question"], before["steps"])
    events = history(stranger, run)
    start = events[0]["workflowExecutionStartedEventAttributes"]["input"]["payloads"][0]
    assert b"scripted" not in base64.b64decode(start["data"])


def test_a_stranger_starts_nothing_and_replays_nothing(product, project, owner, stranger):
    definition = chain(ASK, ASK | {"id": "again"}, step("dev"))
    first, second = (product.start(definition, project) for _ in range(2))
    first.wait(), second.wait()
    signal(owner, first, "answer", {"text": "yes"})
    first.until(lambda now: now["path"] == ["ask", "again"])
    events = history(stranger, first)
    started = events[0]["workflowExecutionStartedEventAttributes"]
    signals = [event.get("workflowExecutionSignaledEventAttributes", {}) for event in events]
    answer = next(each for each in signals if each.get("signalName") == "answer")["input"]["payloads"][0]

    for run in (first, second):
        stock_cli(stranger, "workflow", "signal", "-w", f"teamrun-{run.id}", "--name", "answer", *raw(answer))
    assert (settled(first)["path"], settled(second)["path"]) == (["ask", "again"], ["ask"])

    first.steer("cancel")
    start = ["workflow", "execute", "--type=TeamRun", f"--task-queue={started['taskQueue']['name']}", "-o", "json"]
    copied = raw(started["input"]["payloads"][0])
    for options in (
        ["-w", "own"],
        ["-w", "plain", "--input", "{}"],
        ["-w", "copy", *copied],
        ["-w", f"teamrun-{first.id}", *copied],
    ):
        assert json.loads(stock_cli(stranger, *start, *options).stdout)["status"] == "COMPLETED"
    assert [run["status"] for run in product.get("/api/runs")] == ["waiting", "cancelled"]
    assert not first.acts()


def test_temporal_takes_no_request_from_a_web_page(product, project):
    run = product.start(chain(ASK), project)
    listening = {
        each.laddr for each in psutil.Process(product.pid("temporal")).net_connections() if each.status == "LISTEN"
    }
    assert {address.ip for address in listening} == {"127.0.0.1"}
    for address in listening:
        url = f"http://127.0.0.1:{address.port}/api/v1/namespaces/default/workflows/teamrun-{run.id}/terminate"
        try:
            httpx2.post(url, content="{}", headers={"Origin": "https://example.com"}, trust_env=False, timeout=2)
        except httpx2.TransportError:
            continue  # the gRPC ports
    assert settled(run)["question"]


@pytest.mark.parametrize("action", ["cancel", "terminate"])
def test_ending_the_workflow_leaves_no_orphan_and_loses_no_work(product, project, stranger, action):
    nodes = [
        step("dev", {"run": "echo work > work.txt; setsid sleep 600 >/dev/null 2>&1 &"}),
        step("qa", {"seconds": 600}, ownWorktree=True),
    ]
    run = product.start(chain(*nodes, mode="team"), project)
    until(lambda: run.briefs("qa"))

    stock_cli(stranger, "workflow", action, "-w", f"teamrun-{run.id}")

    run.until(lambda now: now["status"] == "cancelled")
    assert not run.processes()
    assert not worktree_named(project, f"{run.id}.qa")
    assert (project / "work.txt").read_text() == "work\n"


@pytest.mark.parametrize("reapply", ["None", "All"])
def test_a_reset_stalls_before_any_step_runs_again(product, project, stranger, reapply):
    run = product.start(chain(step("one"), ASK, step("two")), project)
    run.wait()
    exclude = ["--reapply-exclude", "All"] if reapply == "None" else []
    stock_cli(
        stranger, "workflow", "reset", "-w", f"teamrun-{run.id}", "--type=FirstWorkflowTask", "--reason=x", *exclude
    )

    assert run.until(lambda now: now["stalled"])["stalled"]["reason"] == "reset"
    run.steer("resume")
    run.steer("answer", text="yes")
    assert run.wait()["path"] == ["one", "ask", "two"]
    assert [len(run.briefs(name)) for name in ("one", "two")] == [1, 1]


def test_the_users_own_server_is_used_with_plain_payloads(tmp_path, project):
    with separate_server() as address, Product(tmp_path / "user", env={"TEMPORAL_ADDRESS": address}) as product:
        run = product.start(chain(step("dev"), ASK), project)
        run.wait()
        signal(product.env, run, "answer", {"text": "yes"})
        run.until(lambda now: now["status"] == "awaiting-finalization")
        status = product.json("status")
        assert (status["pids"]["temporal"], status["temporal"]["address"]) == (None, address)
