"""Phased teams in the running product."""

from pathlib import Path

from tests.integration.backlog.helpers import add_ticket, save_team, start_ticket
from tests.integration.management.samples import CONVENTIONS, context_in, write_roo
from tests.support.product import Run, chain, step
from tests.support.repositories import git, write


def test_a_roo_file_runs_as_it_is_once_its_conventions_exist(product, project):
    write_roo(project, conventions=False)
    command = ("run", "shop", "a {{team}} cart", "--provider", "scripted")
    assert CONVENTIONS in product.cli(*command, cwd=project, code=2).stderr
    assert CONVENTIONS in product.json("teams", "check", "shop", cwd=project)["findings"][0]["message"]
    assert f"in {project}." in product.cli("teams", "rehearse", "shop", cwd=project, code=2).stderr
    assert product.get("/api/runs", project=str(project), dismissed=True) == []

    write_roo(project)
    asking = product.json(*command, cwd=project, code=3)
    assert (asking["agents"], "Planning → specs" in asking["question"]["text"]) == ([], True)
    run = Run(product, asking["id"])
    run.steer("answer", text="yes")
    ended = run.wait()
    assert (ended["status"], len(ended["agents"])) == ("awaiting-finalization", 6), run.story()

    [planner], [builder] = run.briefs("plan-api-planner"), run.briefs("build-developer")
    assert planner.index("Prices are in cents.") < planner.index("shop/plan: plan a {{team}} cart\nSo far: <null>")
    assert [result["role"] for result in context_in(builder)["plan"]] == ["API planner", "Advisor"]
    built = context_in(run.briefs("review-security-review")[0])["build"]
    assert [result["branch"] for result in built] == ["work/shop-api", f"teamrun/{run.id}-build-developer-2"]
    assert all(result["worktree"] in run.briefs("review-debugger")[0] for result in built)


def test_a_kept_worktree_outlives_its_run_and_the_next_goes_on_from_it(product, project):
    write(project, {"mine.txt": "uncommitted\n"})
    work = {"run": "echo more >> feature.txt", "report": {"details": "THE DESIGN", "failed": True}}
    crew = chain(
        step("dev", work, worktree="work/cart", onFailure="continue"), step("qa", instructions="<{{context}}>")
    )
    for _ in range(2):
        run = product.start(crew, project)
        assert run.wait()["status"] == "awaiting-finalization", run.story()
        [result] = context_in(run.briefs("qa")[0])["dev"]
        assert (result["status"], result["details"]) == ("failed", "THE DESIGN")
        assert "mine.txt" not in run.briefs("dev")[0]
        assert result["worktree"] in run.steer("finish")["message"]
    assert Path(result["worktree"], "feature.txt").read_text() == "more\nmore\n"
    assert git(result["worktree"], "branch", "--show-current").strip() == "work/cart"
    assert not (project / "feature.txt").exists()
    assert "was there already" in run.story()


def test_work_kept_apart_and_a_failed_step_are_told_wherever_the_run_is_summed_up(product, project):
    dev = step("dev", {"run": "echo new > feature.txt"}, worktree="work/cart", check="test -e feature.txt")
    team = save_team(project, chain(dev, step("qa", {"report": {"failed": True}}, onFailure="continue")))
    run = start_ticket(product, ticket := add_ticket(product, project, team=team))
    [kept] = run.wait()["keptWork"]
    assert kept.endswith("on the branch work/cart. It is not merged: commit it there, then run `git merge work/cart`.")
    report = run.get("report")
    assert (report["risks"], report["keptWork"]) == (["Not done: qa (failed)."], [kept])
    assert run.steer("finish")["message"] == f"Run {run.id} is finished. {kept}"
    assert f"Failed: Step qa failed.\n{kept}" in product.cli("tickets", "show", ticket, cwd=project).stdout


def test_a_rewind_undoes_in_kept_worktrees_what_it_undoes_in_the_run(product, project):
    steps = [
        step(name, {"run": f"echo {name} >> work.txt"}, worktree=branch)
        for name, branch in zip("abcd", "xxyz", strict=True)
    ]
    run = product.start(chain(*steps), project)
    run.wait()
    shared, last, merging = (Path(run.get("results")[name][0]["worktree"]) for name in "bcd")
    git(last, "switch", "-c", "mine")
    git(last, "commit", "--allow-empty", "--message=Mine")
    git(merging, "merge", "--no-ff", "--no-commit", "mine")
    run.steer("pause")

    message = run.steer("rewind", step="b")["message"]
    assert (shared / "work.txt").read_text() == "a\n"
    assert (last / "work.txt").read_text() == "c\n"
    assert f"{last} is not rewound: it is no longer on the branch y." in message
    assert f"{merging} is not rewound: {merging} is in the middle of a merge" in message
    saved = git(project, "for-each-ref", "--format=%(refname)", f"refs/teamrun/{run.id}/saved")
    assert message.startswith("Undone: b (cycle 1), c (cycle 1), d (cycle 1). Put back: work.txt. ")
    assert message.count(saved.rpartition("/")[0]) == 1
    assert git(project, "cat-file", "blob", f"{saved}:work.txt") == "a\nb"


def test_a_branch_that_is_checked_out_elsewhere_stalls_the_step(product, project):
    git(project, "switch", "-c", "busy")
    run = product.start(chain(step("dev", worktree="busy")), project)
    assert f"checked out in {project}" in run.wait()["stalled"]["detail"]
    git(project, "switch", "-")
    run.steer("resume")
    assert run.wait()["status"] == "awaiting-finalization"


def test_two_runs_never_work_on_one_named_branch_at_once(product, project):
    crew = chain(step("dev", {"seconds": 600}, worktree="shared"))
    first = product.start(crew, project)
    first.until(lambda run: run["agents"])
    assert f"Run {first.id} is at work" in product.start(crew, project).wait()["stalled"]["detail"]
