import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.integration.api.browsers import desktop
from tests.integration.backlog.helpers import (
    ASKS,
    add_ticket,
    column_of,
    ok,
    parking_team,
    refused,
    runs_in,
    save_team,
    start_ticket,
    try_start,
)
from tests.support.product import Run, chain, step, until
from tests.support.repositories import git


def commit_automatically(project):
    (project / ".teamrun").mkdir(exist_ok=True)
    (project / ".teamrun" / "settings.toml").write_text("autoCommit = true\n")


def test_twenty_starts_at_once_from_every_surface_give_one_run(product, project):
    ticket = add_ticket(product, project, team=parking_team(project), worktree=True)
    earlier = start_ticket(product, ticket)
    earlier.steer("cancel")
    page = desktop(product)
    surfaces = [
        *[lambda: product.json("tickets", "start", ticket, "--detach", cwd=project, code=None)] * 2,
        *[lambda: try_start(product, ticket).json()] * 6,
        *[lambda: page.post(f"/api/tickets/{ticket}/start").json()] * 6,
        *[lambda: product.http.post(f"/api/runs/{earlier.id}/again", json={"env": product.env}).json()] * 6,
    ]
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda start: start(), surfaces))

    [run] = [answer for answer in answers if "error" not in answer]
    assert {each["id"] for each in runs_in(product, project)} == {run["id"], earlier.id}
    [refusal] = {answer["error"] for answer in answers if "error" in answer}
    assert all(name in refusal for name in (run["id"], "Test team", run["workspace"]))
    assert column_of(product, ticket) == "doing"
    assert run["id"] in refused(product.http.patch(f"/api/tickets/{ticket}", json={"column": "done"}))
    assert run["id"] in refused(product.http.delete(f"/api/tickets/{ticket}"))


def test_work_outlives_a_cancel_and_is_merged_when_the_next_run_is_finished(product, project):
    commit_automatically(project)
    first = save_team(project, chain(step("dev", {"run": "echo begun > begun.txt"}), ASKS), "first")
    second = save_team(project, chain(step("dev", {"run": "cp begun.txt ended.txt"})), "second")
    ticket = product.json("tickets", "add", "Mend it", "-d", "In full.", "--team", first, cwd=project)["id"]
    run = start_ticket(product, ticket, worktree=True)
    worktree = Path(run.wait()["workspace"])
    assert "Mend it\n\nIn full." in run.briefs("dev")[0]
    run.steer("cancel")
    assert column_of(product, ticket) == "todo"
    assert (worktree / "begun.txt").exists()
    assert worktree.name in product.get(f"/api/tickets/{ticket}")["lastRun"]["keptWork"][0]
    assert run.id in ok(product.http.post("/api/prune", json={"olderThanDays": 0, "dryRun": True}))["kept"]

    done = product.json("tickets", "start", ticket, "--team", second, "--finish", cwd=project)

    assert (done["workspace"], done["ticket"], done["triggeredBy"]["kind"]) == (str(worktree), ticket, "command-line")
    assert column_of(product, ticket) == "done"
    assert git(project, "ls-files").split() == ["app.txt", "begun.txt", "ended.txt"]
    assert not worktree.exists()
    assert done["keptWork"] == []


def test_a_ticket_whose_team_is_gone_is_refused_by_name_and_takes_an_agent(product, project):
    ticket = add_ticket(product, project, team=parking_team(project))
    (project / ".teamrun/teams/parks.json").unlink()
    assert f'Ticket {ticket} is assigned to the team "parks", which is gone' in refused(try_start(product, ticket))
    assert "no team or agent" in refused(try_start(product, add_ticket(product, project)))
    assert "nobody" in refused(product.http.patch(f"/api/tickets/{ticket}", json={"agent": "nobody"}))
    assert not runs_in(product, project)

    (project / ".teamrun/agents").mkdir()
    (project / ".teamrun/agents/mender.yaml").write_text("provider: scripted\ninstructions: Mend with care.\n")
    assert ok(product.http.patch(f"/api/tickets/{ticket}", json={"agent": "mender"}))["team"] is None
    run = start_ticket(product, ticket)
    assert (run.wait()["status"], run.get()["workspace"]) == ("awaiting-finalization", str(project))
    assert "Mend with care." in run.briefs("agent")[0]


def test_an_import_is_all_or_nothing_and_can_be_repeated(product, project):
    team = parking_team(project)
    faulty = json.dumps([{"title": "One"}, {"title": "Two", "team": "nobody"}])
    assert "nobody" in product.cli("tickets", "import", "-", stdin=faulty, cwd=project, code=2).stderr
    query = {"project": str(project), "team": team}
    first, second = (
        ok(product.http.post("/api/tickets/import", params=query, json=titles)) for titles in (["A", "B"], ["B", "C"])
    )
    assert (first["new"], second["new"]) == (2, 1)
    listed = product.get("/api/tickets", project=str(project))
    assert [(each["title"], each["team"]) for each in listed] == [("A", team), ("B", team), ("C", team)]


def test_ten_tickets_go_three_at_a_time_past_a_question_and_a_restart(own_product, project, tmp_path):
    product, gate = own_product, tmp_path / "gate"
    commit_automatically(project)
    work = f'until [ -e {gate} ]; do sleep 0.2; done; echo done > "$TEAMRUN_RUN.txt"'
    team = save_team(project, chain(step("dev", {"run": work})))
    asking = add_ticket(product, project, "Asks", team=parking_team(project))
    others = [add_ticket(product, project, f"Ticket {number}") for number in range(9)]

    def batch():
        return product.get("/api/tickets/batch", project=str(project))

    def at_work():
        runs = [run for run in runs_in(product, project) if run["moving"]]
        assert len(runs) <= 3
        return runs

    product.cli("tickets", "run", "--parallel", 3, "--team", team, "--finish", "--detach", cwd=project)
    until(lambda: sum(run["path"] == ["dev"] for run in at_work()) == 3)
    assert len({run["workspace"] for run in runs_in(product, project)} - {str(project)}) == 4
    product.cli("restart")
    gate.touch()
    until(lambda: not at_work() and not batch()["moving"])

    assert [column_of(product, ticket) for ticket in (asking, *others)] == ["doing", *["done"] * 9]
    assert len(runs_in(product, project)) == 10
    assert len(git(project, "ls-files").split()) == 10
    Run(product, batch()["items"][0]["run"]).steer("answer", text="yes")
    until(lambda: batch()["over"])
    assert column_of(product, asking) == "done"
    assert "ready" not in {notice["kind"] for notice in product.get("/api/notifications")}
    assert not list((product.home.private / "environments").iterdir())


def test_a_batch_does_not_finish_a_run_whose_approval_was_declined(product, project):
    team = save_team(project, chain({"id": "ship", "kind": "wait", "approval": True}))
    add_ticket(product, project, "Risky", team=team)

    def item():
        return product.get("/api/tickets/batch", project=str(project))["items"][0]

    product.cli("tickets", "run", "--finish", "--detach", cwd=project)
    run = Run(product, until(lambda: item()["run"]))
    run.wait()
    run.steer("answer", text="no")
    assert "answered no" in until(lambda: item()["problem"])
    assert "ship was answered no" in product.cli("show", run.id).stdout
    assert run.get()["status"] == "awaiting-finalization"


def test_a_batch_names_what_it_could_not_start_and_goes_on(product, project):
    unassigned, fine = add_ticket(product, project), add_ticket(product, project, team=parking_team(project))
    done = product.cli("tickets", "run", cwd=project, code=1)
    assert f"\nTicket {unassigned} has no team or agent" in f"\n{done.stdout}"
    assert (column_of(product, unassigned), column_of(product, fine)) == ("todo", "doing")
