"""Telling a run, reviewing it, and following it up, through the commands and the API."""

import re

from tests.support import repositories
from tests.support.product import Run, chain, step, team
from tests.support.runs import briefed, changed, ended

EDGES = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"ok": False}), ("qa", "end", {"ok": True})]
COMMENT = {"path": "app.txt", "line": 1, "side": "new", "code": "ours", "text": "Say whose it is."}


def crew(*work):
    dev = step("dev", *({"run": each} for each in work), check="! grep -q '<<<<' app.txt")
    return team([dev, step("qa", readOnly=True)], EDGES, mode="team")


def follow_up(run, text):
    started = run.product.cli("follow-up", run.id, text, "--detach", "--json")
    assert "Conversations go on for dev, qa" in started.stderr
    return Run(run.product, run.product.get("/api/runs")[0]["id"], None)


def test_a_review_reopens_the_work_and_a_follow_up_resolves_its_conflict(product, project):
    resolve = "if grep -q '<<<<' app.txt; then echo both > app.txt; else echo ours > app.txt; fi"
    run = product.start(crew(resolve, "echo more > more.txt"), project, "Make it ours", workspace="worktree")
    ended(run)
    assert "needs a comment" in run.refusal("review")
    assert "still open" in run.refusal("follow-up", text="More")
    for _ in range(2):
        run.steer("review", id="first", comments=[COMMENT])
    assert ended(run)["path"] == ["dev", "qa"] * 2
    to_dev, to_qa = briefed(run, "dev", 2), briefed(run, "qa", 2)
    assert "Comment 1, on app.txt, line 1:\n```\nours\n```\nSay whose it is." in to_dev
    assert all(words in to_qa for words in ("Say whose it is.", "whether it was met", "A more.txt"))
    assert "M app.txt" not in to_qa
    (review,) = run.get("reviews")
    assert review["comments"][0]["text"] == "Say whose it is."

    assert set(run.steer("finish")["controls"]) == {"follow-up", "review", "merge"}
    assert f"teamrun follow-up {run.id}" in product.cli("tell", run.id, "More", code=1).stderr
    repositories.commit(project, {"app.txt": "theirs\n"}, "Make it theirs")
    assert f"teamrun follow-up {run.id}" in product.cli("merge", run.id, code=1).stderr
    heir = follow_up(run, "Make it merge")
    assert (ended(heir)["outcome"], heir.get()["task"]) == ("passed", "Make it merge (follows up: Make it ours)")
    assert {run.id, heir.id} & {each["id"] for each in product.get("/api/inbox")} == {heir.id}
    assert (run.get()["continuedBy"], run.get()["controls"]) == (heir.id, [])
    assert f"teamrun tell {heir.id}" in run.refusal("follow-up", text="Twice")
    assert changed(heir) == ["M app.txt", "A more.txt"]
    assert all(words in briefed(run, "dev", 3) for words in ("Make it merge", "Resolve the conflicts in app.txt"))
    heir.steer("finish")
    assert f"teamrun follow-up {heir.id}" in run.refusal("follow-up", text="Twice")
    assert f"Run {heir.id} has gone on with this work" in run.refusal("merge", env=product.env)
    assert "Task: Make it merge (follows up" in product.cli("inbox").stdout
    heir.steer("merge", env=product.env)
    assert re.search("Merged into +main", product.cli("show", heir.id).stdout)
    assert ((project / "app.txt").read_text(), (project / "more.txt").exists()) == ("both\n", True)

    last = Run(product, heir.steer("review", comments=[COMMENT], env=product.env)["id"], None)
    assert ended(last)["task"].startswith("Deal with the review's comment.")
    assert (changed(last), heir.get("reviews")[-1]["followUp"]) == (["M app.txt"], last.id)
    assert len({act["conversation"] for act in run.acts(step="dev")}) == 1


def test_uncommitted_work_in_the_checkout_goes_on_in_a_follow_up_and_a_fork_owes_a_tell(product, project):
    run = product.start(crew("echo ours > $TEAMRUN_RUN.txt"), project)
    ended(run)
    assert "goes back to dev" in product.cli("tell", run.id, "Add a flag too").stdout
    ended(run)
    fork = Run(product, run.steer("fork", step="qa", cycle=1, env=product.env)["id"], None)
    assert ended(fork)["path"] == ["qa", "dev", "qa"]
    assert len(fork.heard("Add a flag too")) == 2
    run.steer("finish")
    heir = follow_up(run, "One more")
    ended(heir)
    heir.steer("merge")
    assert sorted(repositories.git(project, "ls-files").split()) == sorted(
        ["app.txt", f"{run.id}.txt", f"{heir.id}.txt"]
    )


def test_a_split_that_has_ended_takes_a_tell_as_a_new_item(product, project):
    called = chain(step("dev", {"run": "touch $TEAMRUN_ITEM"}))
    run = product.start(chain({"id": "build", "kind": "team", "each": ["first"], "team": called}), project)
    ended(run)
    run.steer("tell", text="Add a flag too")
    assert [item["status"] for item in ended(run)["items"]] == ["kept", "kept"]
    assert (len(run.heard("Add a flag too")), len(changed(run)), len(run.get("items"))) == (1, 2, 2)
