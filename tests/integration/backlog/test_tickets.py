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

    table = "Summary,Issue key,Status,Votes,Blocked by\n{},S-1,{},3,\nPay,S-2,To Do,,S-1\nDrop,S-3,Won't Do,,\n"
    told = product.cli("tickets", "import", "-", stdin=table.format("Cart", "To Do"), cwd=project).stderr
    assert all(each in told for each in ("2 new", 'marked "Won\'t Do": S-3 Drop', "Fields left out: Votes"))
    cart, pay = product.get("/api/tickets", project=str(project))[3:]
    assert (cart["source"]["key"], pay["waitingFor"]) == ("S-1", [cart["id"]])
    told = product.cli("tickets", "import", "-", stdin=table.format("Renamed", "Done"), cwd=project).stderr
    assert all(each in told for each in ("0 new, 2 already there", f"Ticket {cart['id']} is closed in this file"))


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
    assert "has no team or agent" in product.get(f"/api/tickets/{unassigned}")["problem"]
    assert f"Ticket {unassigned} could not start" in [each["title"] for each in product.get("/api/notifications")]
    assert ok(product.http.patch(f"/api/tickets/{unassigned}", json={"team": "parks"}))["problem"] is None


def test_tickets_start_in_their_order_each_with_the_work_that_it_waits_for(product, project):
    def ticket(title, command, **fields):
        team = save_team(project, chain(step("dev", {"run": command})), title)
        return add_ticket(product, project, title, team=team, **fields)

    def order():
        return [each["id"] for each in product.get("/api/tickets", project=str(project))]

    base = ticket("base", "echo base > base.txt")
    top = ticket("top", "cp base.txt top.txt", waitsFor=[base])
    parked = add_ticket(product, project, "Parked", column="backlog")
    stuck = add_ticket(product, project, "Stuck", waitsFor=[parked])
    cycle = product.cli("tickets", "edit", base, "--waits-for", top, cwd=project, code=2).stderr
    assert f"{base} waits for {top}" in cycle
    assert "no ticket" in refused(product.http.patch(f"/api/tickets/{top}", json={"waitsFor": ["99999"]}))
    assert f"waits for ticket {base}, which is not done" in refused(try_start(product, top))
    product.cli("tickets", "move", stuck, top, "--first", cwd=project)
    assert order() == [stuck, top, base, parked]

    told = product.cli("tickets", "run", "--parallel", 3, "--finish", cwd=project, code=1).stdout
    assert f"Ticket {stuck}: It waits for ticket {parked}, which is not done and is not being worked on" in told
    assert f"Ticket {top} waits for {base}, and starts once that work is merged" in told
    assert [column_of(product, each) for each in (base, top)] == ["review", "todo"]
    [run] = product.get(f"/api/tickets/{base}/runs")
    product.cli("merge", run["id"], cwd=project)
    until(lambda: column_of(product, top) == "review")
    assert git(project, "show", f"{product.get(f'/api/tickets/{top}')['lastRun']['branch']}:top.txt").strip() == "base"

    last = ticket("last", "true", waitsFor=[top], worktree=True)
    product.cli("tickets", "move", top, "--column", "done", cwd=project)
    assert "is not in the branch that is checked out" in refused(try_start(product, last))
    git(project, "merge", "--squash", product.get(f"/api/tickets/{top}")["lastRun"]["branch"])
    git(project, "commit", "-m", "Squashed")
    start_ticket(product, last).steer("cancel")
    ok(product.http.post("/api/tickets/delete", json={"tickets": [parked, base]}))
    assert product.get(f"/api/tickets/{stuck}")["waitsFor"] == []


def test_a_worktree_waits_until_work_that_was_left_in_the_checkout_is_committed(product, project):
    first = add_ticket(product, project, team=save_team(project, chain(step("dev", {"run": "echo new > new.txt"}))))
    second = add_ticket(product, project, team=parking_team(project), waitsFor=[first], worktree=True)
    run = start_ticket(product, first)
    run.wait()
    run.steer("finish")
    assert "whose work is not committed" in refused(try_start(product, second))
    git(project, "add", "new.txt")
    git(project, "commit", "-m", "By hand")
    assert Path(start_ticket(product, second).wait()["workspace"], "new.txt").exists()


def test_a_batch_that_starts_no_more_still_merges_its_runs(product, project, tmp_path):
    gate = tmp_path / "gate"
    team = save_team(project, chain(step("dev", {"run": f"until [ -e {gate} ]; do sleep 0.2; done; touch new.txt"})))
    skipped, first, second = (add_ticket(product, project, title, team=team) for title in "ABC")
    product.cli("tickets", "run", first, second, "--merge", "--detach", cwd=project)
    until(lambda: column_of(product, first) == "doing")
    product.cli("tickets", "stop", cwd=project)
    gate.touch()
    until(lambda: product.get("/api/tickets/batch", project=str(project))["over"])
    assert [column_of(product, each) for each in (skipped, first, second)] == ["todo", "done", "todo"]
