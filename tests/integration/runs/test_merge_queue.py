"""Runs that land on one branch: the check passes on what lands, and what does not merge goes back to its agent."""

import os
import signal
from pathlib import Path

import pytest

from tests.support.product import Run, chain, step, until
from tests.support.repositories import commit, git, write
from tests.support.runs import changed, ended, once_there_is, project_settings, save_team

RESOLVES = {"run": "sed -i '/^[<=>]\\{7\\}/d' CHANGELOG"}
LIBRARY = {
    "lib.sh": "greet() { :; }\n",
    "test.sh": "set -e; . ./lib.sh; for t in t_*; do [ ! -e $t ] || . ./$t; done\n",
}
RENAMES, CALLS = {"lib.sh": "hello() { :; }\n"}, {"run": "echo greet > t_new"}


def tips(project):
    return git(project, "rev-list", "--walk-reflogs", "main").split()


def add_ticket(product, project, title, team="ours"):
    ticket = {"title": title, "team": team, "column": "todo"}
    assert product.http.post("/api/tickets", params={"project": str(project)}, json=ticket).is_success


def test_ten_tickets_that_each_add_a_changelog_line_all_land(product, project, tmp_path):
    checked = tmp_path / "checked"
    commit(project, {"CHANGELOG": "Changes\n"})
    earlier = len(tips(project))
    project_settings(project, f"check = '! grep -q \"^[<=>]\" CHANGELOG && git hash-object CHANGELOG >> {checked}'")
    save_team(project, chain(step("dev", {"run": "echo $TEAMRUN_RUN >> CHANGELOG"}, RESOLVES), maxCycles=2))
    for number in range(10):
        add_ticket(product, project, f"Part {number}")
    batch = product.json("tickets", "run", "--parallel", "3", "--merge", cwd=project)
    runs = [item["run"] for item in batch["items"]]
    assert sorted((project / "CHANGELOG").read_text().split()) == sorted(["Changes", *runs])
    assert {(run["status"], run["outcome"]) for run in batch["runs"].values()} == {("finished", "passed")}
    landed = {git(project, "rev-parse", f"{tip}:CHANGELOG") for tip in tips(project)[:-earlier]}
    assert landed <= set(checked.read_text().split())
    assert git(project, "log", "--oneline", "--diff-merges=first-parent", "-G^<{7}", "main") == ""


def test_of_two_tickets_that_are_red_only_together_one_goes_back(product, project):
    commit(project, LIBRARY)
    project_settings(project, 'check = "sh test.sh"')
    waits = {"run": "echo greet > t_new; until git grep -q hello main; do sleep 0.05; done"}
    save_team(project, chain(step("dev", waits, {"run": "echo hello > t_new"})))
    save_team(project, chain(step("dev", {"run": "sed -i s/greet/hello/ lib.sh"})), "renames")
    add_ticket(product, project, "Call greet")
    add_ticket(product, project, "Rename greet", "renames")
    run = Run(product, product.json("tickets", "run", "--parallel", "2", "--merge", cwd=project)["items"][0]["run"])
    assert (project / "t_new").read_text() == "hello\n"
    assert all(words in run.briefs("dev")[1] for words in ("Rename greet", "+hello()", "greet: not found"))
    assert not any(git(project, "grep", "-c", "greet", tip, "--", "t_new", check=False) for tip in tips(project))


def test_a_conflict_goes_back_in_its_conversation_until_cycles_run_out(product, project):
    commit(project, {"CHANGELOG": "Changes\n"})
    adds = {"run": "echo ours >> CHANGELOG; echo new > feature.txt"}
    team = chain(step("dev", adds, {}, RESOLVES), step("qa", {}, readOnly=True), maxCycles=2, mode="team")
    run = product.start(team, project, workspace="worktree")
    ended(run)
    commit(project, {"CHANGELOG": "Changes\ntheirs\n", "other.txt": "other\n"}, "Add the other line")
    head = git(project, "rev-parse", "main")
    assert "conflicts with main in CHANGELOG" in run.refusal("merge")
    assert "still conflict markers" in run.until(lambda seen: seen["status"] == "blocked")["stalled"]["detail"]
    assert git(project, "rev-parse", "main") == head
    product.cli("add-cycles", run.id, "1")
    assert run.until(lambda seen: seen["status"] == "finished")["landing"]["mergedInto"] == "main"

    assert all(words in run.briefs("dev")[1] for words in ("Add the other line", "+theirs"))
    assert len({act["conversation"] for act in run.acts("hear", "dev")}) == 1
    assert all(words in run.briefs("qa")[-1] for words in ("conflicted in CHANGELOG", "+ours\n theirs"))
    assert (project / "CHANGELOG").read_text() == "Changes\nours\ntheirs\n"
    assert changed(run) == ["M CHANGELOG", "A feature.txt"]
    assert git(project, "rev-parse", "main^") == head
    assert git(project, "log", "--oneline", "--diff-merges=first-parent", "-G^<{7}", "main") == ""


def test_a_closed_runs_merge_is_checked_and_refused_with_a_remedy(product, project):
    commit(project, LIBRARY)
    project_settings(project, 'check = "sh test.sh"')
    run = product.start(chain(step("dev", CALLS)), project, workspace="worktree")
    ended(run)
    worktree = Path(run.steer("finish")["workspace"])
    commit(project, RENAMES | {"t_broken": "false\n"})
    assert "on main by itself" in run.refusal("merge")
    commit(project, {"t_broken": "true\n"})
    assert "the work is red" in (refusal := run.refusal("merge"))
    assert ("`git merge main`" in refusal, (project / "t_new").exists()) == (True, False)
    git(worktree, "merge", "--quiet", "--no-edit", "main")
    write(worktree, {"t_new": "hello\n"})
    assert run.steer("merge")["outcome"] == "passed"
    assert ((project / "t_new").read_text(), git(project, "worktree", "list").count("\n")) == ("hello\n", 0)


def test_work_in_the_checkout_is_checked_again_once_other_work_has_landed(product, project):
    commit(project, LIBRARY)
    run = product.start(chain(step("dev", CALLS, check="sh test.sh")), project)
    ended(run)
    commit(project, RENAMES)
    assert "have changed since the run's check" in run.refusal("merge")
    assert "t_new" not in git(project, "ls-files")


def test_a_merge_survives_a_kill_of_the_service_during_its_check(product, project, tmp_path):
    began, go = tmp_path / "began", tmp_path / "go"
    check = f"test ! -e other.txt || {{ touch {began}; {once_there_is(go)}; }}"
    run = product.start(chain(step("dev", {"run": "touch feature.txt"}, check=check)), project, workspace="worktree")
    ended(run)
    commit(project, {"other.txt": "other\n"})
    run.steer("finish", onceEnded=True, merge=True)
    until(began.exists)
    began.unlink()
    os.kill(product.pid("service"), signal.SIGKILL)
    until(began.exists)
    go.touch()
    assert run.until(lambda seen: seen["status"] == "finished")["outcome"] == "passed"
    assert ((project / "feature.txt").exists(), git(project, "worktree", "list").count("\n")) == (True, 0)


@pytest.mark.parametrize(("keep", "items"), [("all", 2), ("first", 1)])
def test_a_step_that_split_gets_a_new_item_for_the_conflict(product, project, keep, items):
    commit(project, {"CHANGELOG": "Changes\n"})
    works = {"run": f"if grep -q '<<<' CHANGELOG; then {RESOLVES['run']}; else echo ours >> CHANGELOG; fi"}
    each, called = [{"task": "Add ours", "inputs": {"tone": "dry"}}], chain(step("dev", works), inputs={"tone": {}})
    build = {"id": "build", "kind": "team", "team": called, "each": each, "keep": keep}
    run = product.start(chain(build | {"check": "! grep -q '<<<' CHANGELOG"}), project, workspace="worktree")
    ended(run)
    commit(project, {"CHANGELOG": "Changes\ntheirs\n"})
    run.steer("finish", onceEnded=True, merge=True)
    seen = run.wait()
    assert (seen["status"], seen["outcome"], len(seen["items"])) == ("finished", "passed", items), run.story()
    assert (project / "CHANGELOG").read_text() == "Changes\nours\ntheirs\n"


def test_a_step_is_told_of_the_markers_that_a_rewind_brings_back(product, project):
    commit(project, {"CHANGELOG": "Changes\n"})
    dev = step("dev", {"run": "echo ours >> CHANGELOG"}, RESOLVES)
    run = product.start(chain(dev, {"id": "ask", "kind": "wait", "question": "Go on?"}), project, workspace="worktree")
    run.wait()
    commit(project, {"CHANGELOG": "Changes\ntheirs\n"})
    run.steer("finish", onceEnded=True, merge=True)
    run.steer("answer", text="yes")
    run.until(lambda seen: seen["path"].count("ask") == 2 and not seen["moving"])
    run.steer("rewind", step="dev", cycle=1)
    run.wait()
    assert "there are conflict markers in CHANGELOG" in run.briefs("dev")[2]
