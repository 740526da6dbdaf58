from tests.support.product import chain, new_project, step


def test_runs_and_tickets_follow_a_project_that_was_moved(product, project, tmp_path):
    run = product.start(chain(step("dev", {"run": "echo two > app.txt"})), project)
    run.wait()
    run.steer("finish")
    assert product.http.post("/api/tickets", params={"project": str(project)}, json={"title": "Later"}).is_success
    moved, stranger = project.rename(tmp_path / "moved"), new_project(tmp_path / "stranger")

    assert product.get("/api/runs", project=str(stranger)) == []
    assert [(each["id"], each["project"]) for each in product.get("/api/runs", project=str(moved))] == [
        (run.id, str(moved))
    ]
    assert [each["project"] for each in product.get("/api/tickets", project=str(moved))] == [str(moved)]
    assert "+two" in run.get("diff")["patch"]
    assert str(project) not in [each["path"] for each in product.get("/api/projects")]
