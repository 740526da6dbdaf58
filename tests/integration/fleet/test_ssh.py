"""A run on a repository that exists only on an SSH host, with OpenSSH and the real Claude Code."""

import json

import pytest
from playwright.sync_api import expect

from teamrun.host import control
from tests.integration.fleet.network import ssh_host
from tests.page.browser import button, chromium, field, go, visit
from tests.support.playbook import Playbook, complete, real_product, shell, write
from tests.support.product import Product, Run, chain, new_project, of_the_living, step, until
from tests.support.runs import save_team
from tests.support.terminal import Terminal

ASK = {"id": "ask", "kind": "wait", "question": "Ship it?"}
TEAM = """name: Offloaded
mode: team
nodes:
  - {id: start, kind: start}
  - {id: dev, provider: claude, check: test -s feature.txt}
  - {id: qa, provider: claude, ownWorktree: true}
  - {id: end, kind: end}
edges: [{from: start, to: dev}, {from: dev, to: qa}, {from: qa, to: end}]
"""


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ssh")
    project = new_project(folder / "far" / "home" / "app")
    with (
        real_product(folder / "far", None, [project]) as far,
        ssh_host(folder / "ssh", far) as (link, path),
        Product(folder / "near", env={"PATH": path}) as near,
    ):
        yield near, far, link, project


@pytest.fixture
def rig(machines):
    """Linked, and with no run listed, whatever the test before did."""
    near, far, *_ = machines
    near.configure({})
    far.dismiss_all()
    if len(near.get("/api/machines")) == 1:
        near.cli("machines", "add", "far")
    until(lambda: not (near.get("/api/machines")[1]["unreachable"] or near.get("/api/runs")), "an empty listing")
    return machines


def test_a_run_completes_there_while_the_connection_is_down(rig):
    near, far, link, project = rig
    near.home.teams.mkdir(exist_ok=True)
    (near.home.teams / "offloaded.yaml").write_text(TEAM)
    gate = []

    def when_cut(request):
        until(lambda: gate)
        return write(project / "feature.txt", "made there\n")(request)

    moves = {
        "dev": [when_cut, complete()],
        "qa": [shell("pwd; cat feature.txt; echo ${NEAR_SECRET:-clean}"), complete()],
    }
    far.model.script = playbook = Playbook(lambda step, _: moves[step])
    near.env["NEAR_SECRET"] = "stays-here"

    with Terminal(near, "run", "offloaded", "Build it", "--on", "far", "--folder", "app") as following:
        until(lambda: playbook.requests["dev", 1], "the first brief")
        (listed,) = until(lambda: near.get("/api/runs"))
        following.shows(f"Following run {listed['id']}")
        with link.cut():
            following.shows("The link to far is down")
            gate.append("open")
            assert Run(far, listed["id"]).wait()["status"] == "awaiting-finalization"
            assert "Send this again" in near.cli("finish", listed["id"], code=1).stderr
            control.ask(near.home, "restart")
            assert "The link to far is down" in until(lambda: near.get("/api/runs"))[0]["unreachable"]
        assert following.exit_code() == 0, following.screen
        assert b"The link to far is back" in following.output
        following.shows("Offloaded on far: awaiting-finalization")

    run = Run(near, listed["id"])
    assert run.timeline("check-passed")
    assert all(text in playbook.result("qa", 1, 0) for text in (".worktrees/", "made there", "clean"))
    assert "+made there" in run.get("diff")["patch"]
    with Terminal(near, "attach", run.id, "dev") as console:
        console.shows("feature.txt")
        with link.cut():
            console.shows("Reconnecting")
        console.type("typed meanwhile")
        console.shows("typed meanwhile")
    assert run.steer("finish")["status"] == "finished"


def test_an_offloaded_project_runs_there_notifies_here_and_takes_answers_while_the_link_is_down(rig, project):
    near, far, link, _ = rig
    there = new_project(far.folder / "offloaded")
    near.home.settings.write_text(f'notify = ["no-such://url"]\n{near.home.settings.read_text()}')
    settings = {"offload": {str(project): {"machine": "far", "folder": str(there)}}}
    assert near.http.patch("/api/settings", json={"scope": "global", "changes": settings}).is_success
    asking = save_team(there, chain(ASK, ASK | {"id": "again"}))
    taken, overtaken = (near.start(asking.stem, project, env={"NEAR_SECRET": "stays-here"}) for _ in range(2))
    assert (taken.get()["machine"], taken.get()["project"]) == ("far", str(there))
    assert not any(b"stays-here" in content for content in far.files().values())

    def notices(run):
        return [each for each in reversed(near.get("/api/notifications")) if each["run"] == run.id]

    until(lambda: notices(taken) and notices(overtaken))
    with link.cut():
        until(lambda: near.get("/api/machines")[1]["unreachable"])
        assert "is sent when the link is back" in near.cli("answer", taken.id, "A first thought").stdout
        assert taken.steer("answer", text="Ship")["deferred"]
        overtaken.steer("answer", text="Too late")
        Run(far, overtaken.id).steer("answer", text="From the phone")
        control.ask(near.home, "restart")

    until(lambda: len(notices(taken)) == 2 and len(notices(overtaken)) == 3)
    answers = [[each["exchange"] for each in run.get("report")["steps"]] for run in (taken, overtaken)]
    assert [(first["answer"], second) for first, second in answers] == [("Ship", None), ("From the phone", None)]
    assert [(each["title"], each["failures"]) for each in notices(taken)] == [
        ("Test team has a question on far", [])
    ] * 2
    assert any("You answered: Too late" in each["body"] for each in notices(overtaken))
    at_home = {"team": asking.stem, "folder": str(project)}
    here = near.http.post("/api/runs", params={"machine": near.get("/api/machines")[0]["id"]}, json=at_home)
    assert here.status_code == 404  # only the checkout there has that team


def test_the_page_starts_a_run_there_and_shows_a_dropped_link(rig):
    near, far, link, _ = rig
    project = new_project(far.folder / "second")
    far.home.teams.mkdir(exist_ok=True)
    (far.home.teams / "asking.json").write_text(json.dumps(chain(step("dev"), ASK)))

    with chromium() as browser, visit(browser, near) as page:
        page.goto("/settings/machines")
        expect(page.get_by_role("list", name="Machines")).to_contain_text("Linked")
        button(page, "Run there…").click()
        field(page, "Project").fill(str(project))
        field(page, "Team").fill("asking")
        button(page, "Start").click()
        expect(page.locator(".question")).to_have_text("Ship it?")
        with link.cut():
            expect(page.get_by_text("No link to far")).to_be_visible()
        expect(page.get_by_text("No link to far")).to_be_hidden()
        expect(page.locator(".console[data-standing=live] .xterm-rows")).to_contain_text("Receipt")
        field(page, "Your answer").fill("yes")
        button(page, "Answer").click()
        button(page, "Finish").click()
        expect(page.locator("[data-status=finished]")).to_be_visible()
        go(page, "Runs")
        expect(page.locator("main")).to_contain_text("second · on far · Test team")

        page.goto("/settings/upkeep")
        button(page, "Back up now").click()
        expect(page.locator("main")).to_contain_text("Saved to")
        button(page, "Prune…").click()
        expect(page.get_by_text("There is nothing to remove")).to_be_visible()


@pytest.mark.parametrize(
    ("host", "cause"),
    [
        ({"host": "stranger"}, "Host key verification failed"),
        ({"host": "far", "program": "~/no such/teamrun"}, "No such file"),
        ({"host": "-oProxyCommand=true"}, "host: has a character"),
    ],
)
def test_a_host_that_cannot_be_used_is_refused_with_the_cause(rig, host, cause):
    near = rig[0]
    assert cause in near.http.post("/api/machines", json=host).json()["error"]
    assert [machine["via"] for machine in near.get("/api/machines")] == ["here", "ssh"]


def test_a_start_that_is_refused_there_says_why(rig):
    near = rig[0]
    start = {"team": "bug-hunt", "folder": "~/missing"}
    assert "missing is not a folder" in near.http.post("/api/runs?machine=far", json=start).json()["error"]
    assert "Known are" in near.http.post("/api/runs?machine=nowhere", json=start).json()["error"]
    assert near.http.get("/api/runs/0000").status_code == 404


def test_a_stop_there_holds_and_a_removed_host_is_forgotten(rig):
    near, far, *_ = rig
    far.cli("stop")
    until(lambda: "stopped there" in (near.get("/api/machines")[1]["unreachable"] or ""))
    assert "down" in near.cli("machines", "list").stdout
    assert not control.ask(far.home, "status")

    near.cli("machines", "remove", "far")
    assert (len(near.get("/api/machines")), near.get("/api/runs")) == (1, [])
    until(lambda: "ssh" not in of_the_living(near.processes(), "name"))
