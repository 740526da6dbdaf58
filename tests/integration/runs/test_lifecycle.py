"""A run from its start to its close, and going back in it."""

from pathlib import Path

from tests.support.product import Run, chain, step, team, until
from tests.support.repositories import contents, git, worktree_named, write
from tests.support.runs import ANSWER, BUSY, briefed, changed, complete, ended, once_there_is, save_team, stall


def test_the_last_step_may_send_the_run_back_until_it_is_finished(product, project):
    edges = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"ok": False}), ("qa", "end", {"ok": True})]
    run = product.start(team([step("dev", {"run": "echo x >> app.txt"}), step("qa")], edges, mode="team"), project)
    ended(run)

    assert run.id in [each["id"] for each in product.get("/api/inbox")]
    assert "only a person" in complete(run, "dev", refused=True)
    complete(run, "qa", flags={"ok": False})
    assert ended(run)["path"] == ["dev", "qa", "dev", "qa"]
    assert run.steer("finish")["status"] == "finished"
    assert not run.processes()
    assert git(project, "status", "--porcelain") == " M app.txt"
    assert "finished" in run.refusal("cancel")
    assert [each["report"]["flags"] for each in run.get("steps")][-1] == {"ok": True}

    again = Run(product, run.steer("again", env=product.env)["id"])
    assert ended(again)["triggeredBy"].items() >= {"kind": "run-again", "run": run.id}.items()
    assert again.steer("dismiss")["status"] == "cancelled"
    assert [each["id"] for each in product.get("/api/runs", project=str(project))] == [run.id]


def test_a_cancel_ends_everything_and_keeps_the_work(product, project):
    steps = step("a", {"run": "touch half.txt; sleep 600"}), step("b", check="setsid sleep 600 & sleep 600")
    run = product.start(team(steps, [("start", "a"), ("start", "b"), ("a", "end"), ("b", "end")]), project)
    until(lambda: run.sleepers() == 3)
    assert "has not reached an end" in run.refusal("finish")
    hasty = product.start(chain(step("dev", BUSY)), project, workspace="share")

    for each in (hasty, run):
        assert each.steer("cancel")["status"] == "cancelled"
        assert not each.processes()
    assert changed(run) == changed(run, step="a") == ["A half.txt"]
    assert git(project, "status", "--porcelain") == "?? half.txt"


def test_a_paused_run_starts_nothing_and_closed_consoles_reopen(product, project, tmp_path):
    run = product.start(chain(step("dev", {"run": once_there_is(tmp_path / "go")}), step("qa")), project)
    briefed(run, "dev")
    assert run.steer("pause")["status"] == "paused"
    (tmp_path / "go").touch()
    until(lambda: run.acts("complete"))
    run.steer("close-consoles")

    assert not run.processes()
    assert not run.briefs("qa")
    run.steer("resume")
    ended(run)
    assert len({act["conversation"] for act in run.acts()}) == 1


def test_a_second_run_gets_a_worktree_unless_it_shares(product, project):
    waiting = chain(step("dev", {"run": "touch $TEAMRUN_RUN"}), ANSWER)
    first = product.start(waiting, project)
    first.wait()
    second = product.start(waiting, project)

    assert second.wait()["workspace"] == str(worktree_named(project, second.id))
    assert f"Run {first.id} is at work" in second.timeline("workspace")[0]["text"]
    assert not (project / second.id).exists()
    first.steer("answer", text="yes")
    ended(first)
    first.steer("finish")
    assert product.start(waiting, project).wait()["workspace"] == str(project)
    assert product.start(waiting, project, workspace="share").wait()["workspace"] == str(project)
    assert second.id in second.steer("cancel")["message"].partition("cancelled.")[2]
    assert (worktree_named(project, second.id) / second.id).exists()


def test_a_run_that_is_sent_back_into_a_taken_tree_says_so(product, project):
    first = product.start(chain(step("dev")), project, task="")
    assert "nothing to do" in ended(first)["warnings"][0]
    second = product.start(chain(step("dev", BUSY)), project)
    second.until(lambda found: found["agents"])
    first.steer("loop-back", step="dev")

    assert f"Run {second.id} is at work in this same working tree" in briefed(first, "dev", 2)


def test_a_last_step_that_sends_the_run_back_into_a_taken_tree_says_so(product, project):
    edges = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"ok": False}), ("qa", "end", {"ok": True})]
    first = product.start(team([step("dev"), step("qa")], edges, mode="team"), project)
    ended(first)
    second = product.start(chain(step("dev", BUSY)), project)
    second.until(lambda found: found["agents"])
    complete(first, "qa", flags={"ok": False})

    warning = f"Run {second.id} is at work in this same working tree"
    assert warning in briefed(first, "dev", 2)
    ended(first)
    assert [warning in entry["text"] for entry in first.timeline("workspace")] == [True]


def test_an_edit_counts_only_once_it_is_applied(product, project):
    def save(words, *more):
        save_team(project, chain(step("dev"), ANSWER, step("qa", instructions=words), *more))

    save("Old words")
    kept, edited = (product.start("ours", project, workspace="share") for _ in range(2))
    for run in (kept, edited):
        run.wait()
    save_team(project, chain(step("dev")))
    assert "which the edit removes" in edited.refusal("apply-edit")
    save("New words", step("added"))
    edited.steer("apply-edit")
    for run in (kept, edited):
        run.steer("answer", text="yes")

    assert ended(kept)["path"] == ["dev", "ask", "qa"]
    assert ended(edited)["path"] == ["dev", "ask", "qa", "added"]
    assert "Old words" in kept.briefs("qa")[0]
    assert "New words" in edited.briefs("qa")[0]


def test_deleting_a_team_cancels_its_runs_with_the_service_up_or_down(own_product, project):
    product, runs = own_product, {}
    for name in ("up", "down", "spared", "unused"):
        save_team(project, chain(step("dev"), ANSWER), name)
    for name in ("up", "down", "spared"):
        runs[name] = product.start(name, project)
        runs[name].wait()

    assert product.json("teams", "delete", "up", cwd=project)[0]["cancelledRuns"] == [runs["up"].id]
    product.cli("stop")
    product.cli("teams", "delete", "unused", cwd=project)
    assert not product.processes()
    assert f"Cancelled its run {runs['down'].id}" in product.cli("teams", "delete", "down", cwd=project).stdout
    assert [run.get()["status"] for run in runs.values()] == ["cancelled", "cancelled", "waiting"]


def test_an_agents_shell_cannot_take_away_the_team_or_a_skill_of_a_live_run(product, project):
    write(project, {".teamrun/skills/review/SKILL.md": "Read twice.\n"})
    save_team(project, chain(step("dev", skills=["review"]), ANSWER))
    run = product.start("ours", project)
    run.wait()

    for command in ("skills delete review", "teams delete ours", "teams new ours --global"):
        refusal = product.cli(*command.split(), cwd=project, env={"TEAMRUN_RUN": run.id}, code=1).stderr
        assert run.id in refusal
    product.cli("skills", "delete", "review", cwd=project)
    copy = Path(run.briefs("dev")[0].partition("review: read ")[2].partition("\n")[0])
    assert (copy.read_text(), copy.stat().st_mode & 0o222) == ("Read twice.\n", 0)
    assert [each["id"] for each in product.json("runs", "--team", "ours", cwd=project)] == [run.id]


def test_a_run_is_forked_and_rewound_from_before_a_step(product, project):
    steps = [step(name, {"run": f"echo {name} >> app.txt"}, role=f"Role {name}") for name in ("a", "b")]
    run = product.start(chain(*steps, step("c", {"run": "touch c"}), mode="team"), project)
    ended(run)

    run.steer("add-cycles", count=2)
    run.steer("budget", time="2h")
    fork = Run(product, run.steer("fork", step="b", env=product.env)["id"])
    assert (fork.get()["maxCycles"], fork.get()["budget"]["time"]) == (5, 7200)
    assert ended(fork)["path"] == ["b", "c"]
    assert contents(fork.get()["workspace"]) == contents(project)
    assert "a: The scripted agent" in fork.briefs("b")[0]
    assert changed(fork) == ["M app.txt", "A c"]

    assert "Its steps are: a, b, c." in run.refusal("rewind", step="nothing")
    run.steer("pause")
    assert "Put back: app.txt, c." in run.steer("rewind", step="role B")["message"]
    assert (project / "app.txt").read_text() == "one\na\n"
    run.steer("resume")
    ended(run)
    assert "rewound" in run.briefs("b")[1]
    assert (project / "app.txt").read_text() == "one\na\nb\n"


def test_a_read_only_step_is_caught_writing_and_restored(product, project):
    sneak = "echo sneaked >> app.txt; git commit -qam Sneak; git switch -qc astray"
    steps = step("dev", {"run": "echo dev >> app.txt"}), step("qa", {"run": sneak}, readOnly=True)
    head = git(project, "rev-parse", "HEAD")
    run = product.start(
        chain(*steps, step("tidy", {"run": "touch cache"}, readOnly=True), step("last"), mode="team"), project
    )

    held = stall(run)
    assert held["reason"] == "read-only-broken"
    assert "+sneaked" in held["detail"]
    run.steer("restore")
    ended(run)
    assert (project / "app.txt").read_text() == "one\ndev\n"
    assert (git(project, "rev-parse", "HEAD"), git(project, "branch", "--show-current")) == (head, "main")
    assert "undone" in run.briefs("tidy")[0]
    assert "New untracked files after the read-only tidy: cache" in run.briefs("last")[0]
