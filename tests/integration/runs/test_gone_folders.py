"""A run outlives the folders that it worked in."""

from tests.integration.backlog.helpers import add_trigger, ok, outcomes, parking_team
from tests.support.product import chain, new_project, step, until


def test_runs_tickets_and_triggers_follow_a_project_that_was_moved(product, project, tmp_path):
    run = product.start(chain(step("dev", {"run": "echo two > app.txt"})), project)
    run.wait()
    run.steer("finish")
    here = {"project": str(project)}
    ok(product.http.post("/api/tickets", params=here, json={"title": "Later", "column": "todo"}))
    ok(product.http.post("/api/tickets/batch", params=here, json={"env": product.env}))
    until(lambda: product.get("/api/tickets/batch", **here)["over"])
    trigger = add_trigger(product, project, webhook="standard", team=parking_team(project))
    moved, stranger = project.rename(tmp_path / "moved"), new_project(tmp_path / "stranger")

    assert "`teamrun runs` in its new place" in product.http.post(f"/api/triggers/{trigger['id']}/fire", json={}).text
    assert product.get("/api/runs", project=str(stranger)) == []
    [listed] = product.get("/api/runs", project=str(moved))
    assert (listed["id"], listed["project"]) == (run.id, str(moved))
    assert [each["project"] for each in product.get("/api/tickets", project=str(moved))] == [str(moved)]
    assert product.get("/api/tickets/batch", project=str(moved))["project"] == str(moved)
    ok(product.http.post(f"/api/triggers/{trigger['id']}/fire", json={}))
    assert outcomes(product, trigger) == ["failed", "started"]
    assert "+two" in run.get("diff")["patch"]
    assert str(project) not in [each["path"] for each in product.get("/api/projects")]


def test_show_names_no_worktree_that_was_removed(product, project):
    run = product.start(chain(step("dev")), project, workspace="worktree")
    workspace = run.wait()["workspace"]
    assert "Give a new total" in product.cli("budget", run.id, code=2).stderr
    run.steer("finish")
    shown = product.cli("show", run.id).stdout
    assert "its worktree was removed" in shown
    assert workspace not in shown
