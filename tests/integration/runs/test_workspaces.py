"""Whatever a run does, the user's own work stays as it was."""

import asyncio
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from teamrun.activities.own_checkouts import put_away
from teamrun.activities.resources import Resources
from teamrun.domain.run.commands import Stop
from tests.support.product import chain, step
from tests.support.repositories import KINDS, build, commit, contents, git, worktree_named, write
from tests.support.runs import ANSWER, BUSY, briefed, ended, project_settings, stall

AUTO_COMMIT = "autoCommit = true\n"


@pytest.mark.parametrize("kind", KINDS)
def test_the_users_work_survives_a_rewind_a_cancel_a_commit_and_a_failed_merge(product, tmp_path, kind):
    user = build(kind, tmp_path)
    user.edit({".teamrun/settings.toml": AUTO_COMMIT})
    before, files = user.fingerprint(), contents(user.root)
    writer = step("dev", {"run": "echo $TEAMRUN_RUN > app.txt; echo new > new.txt"})

    undone = product.start(
        chain(writer, step("qa", ownWorktree=True, check="test -e new.txt -a -e edited.txt")), user.start
    )
    ended(undone)
    assert undone.timeline("check-passed")
    undone.steer("pause")
    undone.steer("rewind", step="dev")
    assert contents(user.root) == files
    undone.steer("cancel")
    assert (user.fingerprint(), contents(user.root)) == (before, files)

    committed = product.start(chain(writer), user.start)
    clashing = product.start(chain(writer, maxCycles=1), user.start, workspace="worktree")
    for run in (committed, clashing):
        ended(run)
    assert "Committed" in committed.steer("finish")["message"]
    assert git(user.root, "show", "--format=", "--name-only").split() == ["app.txt", "new.txt"]
    assert user.fingerprint() == before

    files = contents(user.root)
    assert "app.txt" in clashing.refusal("finish")
    assert clashing.wait()["status"] == "blocked"
    clashing.steer("cancel")
    assert (user.fingerprint(), contents(user.root)) == (before, files)
    assert git(user.root, "show", f"teamrun/{clashing.id}^:app.txt") == clashing.id


def test_eight_runs_cut_checkouts_at_once_and_merge(product, tmp_path):
    user = build("plain", tmp_path)
    user.edit({".teamrun/settings.toml": AUTO_COMMIT})
    before = user.fingerprint()
    qa = step("qa", ownWorktree=True, check=f"test -e $TEAMRUN_RUN.txt && echo $PORT >> {tmp_path}/ports")
    definition = chain(step("dev", {"run": "echo done > $TEAMRUN_RUN.txt"}), qa)
    assert product.http

    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: product.start(definition, user.start, workspace="worktree"), range(8)))
        list(pool.map(ended, runs))
        assert len(set((tmp_path / "ports").read_text().split())) == 8
        assert all("Merged" in each["message"] for each in pool.map(lambda run: run.steer("finish"), runs))
    assert {f"{run.id}.txt" for run in runs} <= set(git(user.root, "ls-tree", "--name-only", "HEAD").split())
    assert len(git(user.root, "worktree", "list").splitlines()) == 1
    assert user.fingerprint() == before


def test_a_commit_takes_neither_the_users_nor_another_runs_files(product, project):
    project_settings(project, AUTO_COMMIT)
    write(project, {"app.txt": "dirty before\n"})
    first = product.start(
        chain(step("dev", {"run": "touch first; echo more >> app.txt"}), ANSWER, step("qa", {"run": "touch too"})),
        project,
    )
    first.wait()
    write(project, {"meanwhile.txt": "the user's\n"})
    first.steer("answer", text="yes")
    ended(first)
    second = product.start(chain(step("dev", {"run": "touch second"})), project, workspace="share")
    ended(second)

    message = first.steer("finish")["message"]
    assert git(project, "show", "--format=", "--name-only").split() == ["app.txt", "first", "too"]
    assert git(project, "show", "HEAD:app.txt") == "one\nmore"
    assert "Only the run's own lines were committed in app.txt." in message
    assert "no step of this run changed them: meanwhile.txt, second." in message
    second.steer("finish")
    assert git(project, "show", "--format=", "--name-only").split() == ["second"]


def test_an_own_checkout_is_measured_on_its_own_code(product, project):
    commit(project, {".gitignore": ".venv\n.env\n", ".worktreeinclude": ".env\n", "src/code_.py": "ok = False\n"})
    write(project, {".env": "FROM_DOTENV=yes\n"})
    venv.create(project / ".venv", symlinks=True)
    (next(project.glob(".venv/lib/*/site-packages")) / "editable.pth").write_text(f"{project}/src\n")
    setup = f"test -e {project}/online && {sys.executable} -m venv --without-pip .venv"
    project_settings(project, f'setup = "{setup}"')
    active = {
        "VIRTUAL_ENV": f"{project}/.venv",
        "PATH": f"{project}/.venv/bin:/usr/bin:/bin",
        "PYTHONPATH": f"{project}/src",
    }
    check = f"""
        test -z "$VIRTUAL_ENV$FROM_DOTENV" && grep -q yes .env && ! echo "$PATH" | grep -F {project}/.venv &&
        PYTHONPATH="$PYTHONPATH:src" python -B -c 'import code_; assert code_.ok'"""
    own = step(
        "own",
        {"run": "echo 'ok = True' > src/code_.py"},
        ownWorktree=True,
        check=check,
        env={"PATH": ".venv/bin:${PATH}"},
    )
    run = product.start(
        chain(own, step("main", check={"command": "python -B -c 'import code_; assert code_.ok'", "advisory": True})),
        project,
        env=active,
    )

    assert "The set-up command" in stall(run)["detail"]
    assert not run.briefs("own")
    (project / "online").touch()
    run.steer("resume")
    ended(run)
    assert [entry["step"] for entry in run.timeline("check-passed")] == ["own"]
    assert "AssertionError" in Path(run.timeline("check-failed")[0]["detail"].partition("log ")[2]).read_text()


def test_an_idle_own_checkout_goes_with_the_consoles_and_comes_back_as_it_was(product, project):
    commit(project, {".gitignore": "built\n"})
    project_settings(project, 'setup = "touch built"')
    idle = step("idle", {"run": "echo found > notes.txt; rm app.txt"}, ownWorktree=True)
    run = product.start(chain(idle, step("busy", BUSY, ownWorktree=True), mode="team"), project)
    briefed(run, "busy")
    checkout, in_use = (worktree_named(project, f"{run.id}.{name}") for name in ("idle", "busy"))
    files = contents(checkout)

    said = run.steer("close-consoles")["message"]
    assert "Files are saved in" in said
    assert "idle comes back with its console, without its ignored files" in said
    assert (checkout.exists(), in_use.exists()) == (False, True)
    run.steer("open-console", agent="idle")
    run.until(lambda now: now["agents"][0]["console"] == "idle")
    assert contents(checkout) == files

    overtaken = Stop(run=run.id, consoles={"idle": 1}, checkouts=["idle", "busy"])  # as when it is tried again
    assert asyncio.run(put_away(Resources(product.home, ""), overtaken)) == []
    assert (checkout.exists(), in_use.exists()) == (True, True)

    run.steer("close-consoles")
    run.steer("resume")
    run.steer("loop-back", step="idle")
    run.until(lambda now: now["path"] == ["idle", "busy"] * 2)
    assert contents(checkout) == files


def test_a_step_may_remove_its_worktree_and_a_locked_checkout_stays(product, project):
    git(project, "branch", "base")
    commit(project, {"later.txt": "not on the base\n"})
    project_settings(project, 'baseBranch = "base"')
    locker = step("locker", {"run": "git worktree lock ."}, ownWorktree=True, check="test ! -e later.txt")
    remover = step("remover", {"run": f"git -C {project} worktree remove --force $PWD"})
    run = product.start(chain(locker, remover), project, workspace="worktree")

    ended(run)
    assert run.timeline("check-passed")
    message = run.steer("finish")["message"]
    assert "is gone" in message
    assert "lock" in message.partition(".locker")[2]
    assert (worktree_named(project, f"{run.id}.locker") / "app.txt").exists()


def test_a_step_that_merges_and_removes_its_worktree_hands_over_to_the_next(product, project):
    there = f"git -C {project}"
    commands = [
        "touch done && git add done && git -c user.name=A -c user.email=a@example.com commit -m Done",
        f"{there} merge teamrun/$TEAMRUN_RUN && {there} worktree remove $PWD && {there} branch -d teamrun/$TEAMRUN_RUN",
    ]
    steps = step("ship", {"run": " && ".join(commands)}), step("tell", {"run": "cp done told"})
    run = product.start(chain(*steps, mode="team"), project, workspace="worktree")

    assert Path(ended(run)["workspace"], "told").exists()
    assert "worktree was made again" in run.briefs("tell")[0]
    assert run.steer("finish")["status"] == "finished"


def test_a_checkout_that_cannot_be_made_stops_the_run(product, project, tmp_path):
    write(tmp_path, {"trees": "a file in the way\n"})
    product.configure({"worktreeFolder": f"{tmp_path}/trees"})
    run = product.start(chain(step("dev", {"run": "touch wrote"}, ownWorktree=True)), project)

    assert f"{tmp_path}/trees" in stall(run)["detail"]
    assert not run.acts()
