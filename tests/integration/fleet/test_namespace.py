"""Two homes in separate network namespaces, which share a Temporal server and nothing else."""

import json
from pathlib import Path

import pytest

from teamrun.store.machines import new_shared_key, shared_key
from tests.integration.fleet.network import Island
from tests.support.product import Run, chain, new_project, step, until
from tests.support.temporal import separate_server, stock_cli
from tests.support.terminal import Terminal

ASK = {"id": "ask", "kind": "wait", "question": "Ship it?"}
LISTENING, LOOPBACK = "0A", "0100007F"  # as /proc spells them
TEAM = "# The {} version\n"


@pytest.fixture(scope="module")
def temporal():
    with separate_server() as address:
        yield address


@pytest.fixture(scope="module")
def islands(temporal, tmp_path_factory):
    """The desk's payloads are plain, and the laptop's are sealed."""
    folder = tmp_path_factory.mktemp("fleet")
    with Island(folder / "desk", temporal) as desk, Island(folder / "laptop", temporal, sealPayloads=True) as laptop:
        yield desk, laptop


@pytest.fixture
def both(islands):
    yield islands
    for each in islands:
        for run in each.get("/api/runs", here=True):
            Run(each, run["id"]).steer("dismiss")


@pytest.fixture
def strangers(both):
    """With no key, or after another test has joined them with different ones."""
    if shared_key(both[1].home):
        both[1].cli("machines", "join", stdin=new_shared_key())
        for each in both:
            until(lambda each=each: "share no key" in str(links(each)), "the two to part")
    return both


@pytest.fixture
def joined(both):
    desk, laptop = both
    if not shared_key(desk.home) or shared_key(desk.home) != shared_key(laptop.home):
        laptop.cli("machines", "join", stdin=desk.cli("machines", "key").stdout)
    for each in both:
        until(lambda each=each: links(each) == [None], "the two to reach each other")
    return both


def links(product):
    return [machine["unreachable"] for machine in product.get("/api/machines")[1:]]


def seen_from(product, run):
    until(lambda: run.id in {each["id"] for each in product.get("/api/runs")}, "the run to be listed")
    return Run(product, run.id)


def test_without_the_key_a_run_is_seen_and_signalled_and_nothing_is_opened(strangers, project, tmp_path):
    desk, laptop = strangers
    plain = desk.start(chain(step("dev"), ASK), project)
    sealed = laptop.start(chain(ASK), new_project(tmp_path / "other"))
    plain.wait(), sealed.wait()

    afar = seen_from(laptop, plain)
    assert (afar.get()["machine"], afar.get()["question"]["text"]) == ("desk", "Ship it?")
    assert [each["id"] for each in laptop.get("/api/inbox")] == [sealed.id]
    assert "teamrun machines join" in laptop.http.get(f"/api/runs/{plain.id}/timeline").json()["error"]
    assert "no longer open" in afar.refusal("answer", text="yes", question="gone")
    assert not afar.steer("answer", text="yes")["deferred"]
    plain.until(lambda now: now["status"] == "awaiting-finalization")

    seen_from(desk, sealed)
    assert "teamrun machines join" in desk.http.post(f"/api/runs/{sealed.id}/cancel").json()["error"]
    assert sealed.get()["status"] == "waiting"
    sealed.steer("dismiss")
    assert "That is no key" in laptop.cli("machines", "join", stdin="hunter2\n", code=2).stderr


@pytest.mark.parametrize("owning", [0, 1])
def test_each_sees_answers_cancels_and_opens_the_run_of_the_other(joined, project, owning):
    owner, other = joined[owning], joined[1 - owning]
    run = owner.start(chain(step("dev", {"run": "echo two >> app.txt"}), ASK, step("qa"), mode="team"), project)
    run.wait()
    afar = seen_from(other, run)

    assert f"Test team on {owner.folder.name}" in other.cli("runs").stdout
    until(lambda: run.id in {each["id"] for each in other.get("/api/inbox")})
    until(lambda: afar.timeline() == run.timeline())  # an agent may end its turn between the two
    assert "+two" in afar.get("diff")["patch"]
    with Terminal(other, "attach", run.id[:6], "dev") as terminal:
        terminal.shows("do the thing")
        terminal.type("typed from afar\r")
        until(lambda: run.heard("typed from afar"))
    afar.steer("answer", text="yes")
    assert afar.wait()["path"] == ["dev", "ask", "qa"]
    assert afar.steer("cancel")["status"] == run.get()["status"] == "cancelled"
    afar.steer("dismiss")
    until(lambda: run.id not in {each["id"] for each in other.get("/api/runs")})


def test_nothing_listens_beyond_loopback_and_logins_are_not_shared(joined, temporal):
    desk, laptop = joined
    tables = (Path(f"/proc/{desk.pid('service')}/net/{name}").read_text() for name in ("tcp", "tcp6"))
    sockets = [line.split() for table in tables for line in table.splitlines()]
    assert {each[1].partition(":")[0] for each in sockets if each[3] == LISTENING} == {LOOPBACK}
    for path in ("login-links", "machines/key", "backups"):
        assert "not served to other" in laptop.http.post(f"/api/{path}?machine=desk", json={}).json()["error"]

    line = f"{desk.get('/api/machines')[0]['id']}-machine"
    call = json.dumps({"stream": "x", "opening": {"method": "GET", "path": "/api/runs"}, "wait": 1})
    outsider = {"TEMPORAL_ADDRESS": temporal, "HOME": "/nonexistent"}
    asked = stock_cli(outsider, "workflow", "query", "-w", line, "--name=exchange", "--input", call, "-o", "json")
    assert [payload.get("data") for payload in json.loads(asked.stdout)["queryResult"]["payloads"]] == [None]


@pytest.mark.parametrize("how", ["cut", "silenced"])
def test_a_cut_in_mid_step_loses_nothing(joined, project, tmp_path, how):
    desk, laptop = joined
    gate = tmp_path / "gate"
    work = f"touch {tmp_path}/begun; until test -e {gate}; do sleep 0.1; done; echo work > work.txt"
    run = desk.start(chain(step("dev", {"run": work}, check="test -s work.txt"), step("qa")), project)
    afar = seen_from(laptop, run)
    until((tmp_path / "begun").exists)

    with getattr(desk.link, how)():
        gate.touch()
        assert "The link to desk is down" in afar.until(lambda now: now["unreachable"])["unreachable"]
        until((project / "work.txt").exists)
        assert desk.http.get("/api/health").status_code == 503

    done = afar.until(lambda now: now["status"] == "awaiting-finalization" and not now["unreachable"])
    assert done["path"] == ["dev", "qa"]
    assert [len(run.briefs(name)) for name in ("dev", "qa")] == [1, 1]
    assert afar.timeline("check-passed")
    run.steer("dismiss")


def test_an_answer_and_a_global_team_wait_for_a_machine_that_is_off(joined, project):
    desk, laptop = joined
    run = laptop.start(chain(ASK, step("dev")), project)
    seen_from(desk, run).until(lambda now: now["question"])
    until(lambda: [each["question"] for each in desk.get("/api/inbox") if each["id"] == run.id])
    laptop.cli("stop")

    said = desk.cli("answer", run.id, "go on").stdout
    assert "takes effect when it returns" in said
    assert "no link" in desk.cli("runs").stdout
    desk.home.teams.mkdir(exist_ok=True)
    (desk.home.teams / "late.yaml").write_text(TEAM.format("late"))

    laptop.switch_on()
    assert run.until(lambda now: now["status"] == "awaiting-finalization")["path"] == ["ask", "dev"]
    assert "go on" in run.briefs("dev")[0]
    until((laptop.home.teams / "late.yaml").exists)
    until(lambda: links(desk) == [None])


def test_global_teams_follow_the_user_and_no_version_is_lost(joined):
    here, there = (each.home.teams / "shared.yaml" for each in joined)
    here.parent.mkdir(exist_ok=True)
    here.write_text(TEAM.format("first"))
    until(lambda: links(joined[1]) and there.exists())
    there.write_text(TEAM.format("second"))
    until(lambda: links(joined[0]) and here.read_text() == TEAM.format("second"))
    here.unlink()
    until(lambda: links(joined[1]) and not there.exists())

    kept = [path.read_text() for each in joined for path in each.home.root.glob("replaced-teams/shared.*")]
    assert kept == [TEAM.format("first"), TEAM.format("second")]
