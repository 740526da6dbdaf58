"""Splitting, racing and merging, with scripted agents and real git."""

from tests.support.product import chain, step, team
from tests.support.repositories import git
from tests.support.runs import ended, project_settings
from tests.support.terminal import Terminal

CHECK = "! { test -e old-caller && test -e renamed; }"
BUILD = """
case $TEAMRUN_ITEM in
  east|north) echo $TEAMRUN_ITEM | cat - app.txt | grep -E '^(one|east|north)$' | sort -u -o app.txt;;
  renames) touch renamed; if test -e old-caller; then mv old-caller new-caller; fi;;
  calls) if test -e renamed; then rm -f old-caller; touch new-caller; else touch old-caller; fi;;
  second) cp first.txt second.txt;;
  third) cp second.txt third.txt;;
  sloppy) if test -e sloppy.txt; then echo tidy > sloppy.txt; else echo mess > sloppy.txt; fi;;
  *) cat PLAN.md notes.txt > $TEAMRUN_ITEM.txt;;
esac
"""
ITEMS = [
    *(
        {"id": name, "task": f"Do the {name} part."}
        for name in ("east", "north", "renames", "calls", "sloppy", "first")
    ),
    {"id": "second", "task": "Copy the first.", "after": ["first"]},
    {"id": "third", "task": "Copy the second.", "after": ["second"]},
]


def called(definition, **options):
    return {"id": "build", "kind": "team", "team": definition, **options}


def test_eight_items_that_clash_all_land_and_can_be_rewound(product, project):
    project_settings(project, f'check = "{CHECK}"\nsetup = "pwd > left-by-set-up"')
    (project / "notes.txt").write_text("mine\n")
    reviewed = team(
        [
            step("dev", {"run": BUILD}),
            step("qa", readOnly=True, check={"command": "! grep -qs mess sloppy.txt", "flag": "fine"}),
        ],
        [("start", "dev"), ("dev", "qa"), ("qa", "end", {"fine": True}), ("qa", "dev", {"fine": False})],
        mode="team",
    )
    bad = {
        "tool": "team_complete_step",
        "arguments": {"featureSummary": "A list that cannot be worked through at all.", "items": ITEMS[6:]},
    }
    plan = step("plan", {"run": "echo plan > PLAN.md", "calls": [bad], "report": {"items": ITEMS}})
    run = product.start(chain(plan, called(reviewed, each="plan", parallel=8), step("verify", readOnly=True)), project)
    seen = ended(run)
    assert (seen["outcome"], seen["path"], run.timeline("question")) == ("passed", ["plan", "build", "verify"], [])
    assert [item["status"] for item in seen["items"]] == ["kept"] * 8
    assert "which is the id of no item" in run.acts("call 0")[0]["answer"]
    assert [(project / name).read_text() for name in ("app.txt", "third.txt", "sloppy.txt")] == [
        "east\nnorth\none\n",
        "plan\nmine\n",
        "tidy\n",
    ]
    work = ["PLAN.md", "app.txt", "first.txt", "new-caller", "renamed", "second.txt", "sloppy.txt", "third.txt"]
    assert [each["path"] for each in run.get("diff")["changedFiles"]] == work, "what the user had stays baseline"
    assert [each["path"] for each in run.get("diff", step="build/third")["changedFiles"]] == ["third.txt"]

    briefs = run.briefs("build/*/dev")
    firsts = {brief.partition("## Your item")[0] for brief in briefs if "cycle 1 of" in brief}
    assert len(firsts) == 1, "all that they have in common comes first"
    conflict, red = (
        [each for each in briefs if words in each] for words in ("Files with conflicts: app.txt", "failed once")
    )
    assert (len(conflict), len(red)) == (1, 1)
    assert "was to: Do the " in conflict[0]
    assert len([each for each in run.briefs("build/*/qa") if "Its author has since reworked it" in each]) == 2
    assert "### third (kept)" in run.briefs("verify")[0]

    run.steer("pause")
    run.steer("rewind", step="build")
    assert sorted(git(project, "status", "--porcelain").split()[1::2]) == [".teamrun/", "PLAN.md", "notes.txt"]
    run.steer("undo")
    run.steer("resume")
    assert ended(run)["outcome"] == "passed"
    run.steer("finish", merge=True)
    assert git(project, "show", "--name-only", "--format=").split() == work
    assert git(project, "worktree", "list").strip().count("\n") == 0


def test_a_race_over_a_commands_lines_takes_the_judges_choice_and_then_a_persons(product, project):
    attempt = chain(
        step("dev", {"run": 'echo "$TEAMRUN_ITEM_TASK $TEAMRUN_INPUT_TONE" > app.txt'}), inputs={"tone": {}}
    )
    judge = {"provider": "scripted", "script": [{"flags": {"winner": "slow"}}]}
    race = called(attempt, each="list", keep="best", judge=judge, check="test -s app.txt", inputs={"tone": "{{task}}"})
    listing = {"id": "list", "kind": "command", "run": "echo noise >&2; echo Quick; echo Slow"}
    run = product.start(chain(listing, race), project, task="kindly")
    assert (ended(run)["outcome"], (project / "app.txt").read_text()) == ("passed", "Slow kindly\n")
    assert "+Quick kindly" in run.briefs("build/judge")[0]
    run.steer("take-item", step="build/quick")
    assert (ended(run)["outcome"], (project / "app.txt").read_text()) == ("passed", "Quick kindly\n")
    assert "+Quick kindly" in run.get("diff")["patch"]


def test_a_retried_item_sees_a_persons_edit_and_keeps_its_diff_through_a_cancel(product, project):
    dev = step("dev", {"run": "cat hint > seen", "report": {"failed": True}})
    run = product.start(chain(called(chain(dev), each=["Look"])), project)
    assert run.wait()["stalled"]["reason"] == "step-failed"
    (project / "hint").write_text("added while it waited\n")
    run.steer("retry-item", step="build/look")
    run.wait()
    run.steer("cancel")
    assert "+added while it waited" in run.get("diff", step="build/look")["patch"]


def test_a_list_with_a_mistake_comes_back_to_the_editor_as_it_was_saved(product, project, tmp_path, monkeypatch):
    editor = tmp_path / "editor"
    slip = "echo 'items: [{id: new, task: Mine, after: [gone]}]'"
    editor.write_text(f"#!/bin/sh\nif grep -q gone $1; then sed -i 's/gone//' $1; else {slip} > $1; fi\n")
    editor.chmod(0o755)
    monkeypatch.setitem(product.env, "EDITOR", str(editor))
    run = product.start(chain(called(chain(step("dev")), each=["Look"], review=True)), project)
    run.wait()
    with Terminal(product, "items", run.id, "--edit", cwd=project) as terminal:
        terminal.shows("Edit it again?")
        terminal.type("\n")
        assert terminal.exit_code() == 0
    assert [item["task"] for item in run.get("items")] == ["Mine"]
