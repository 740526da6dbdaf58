"""Team steps in files: their findings, and that a save keeps them."""

import pytest

from teamrun.store.teams import Scope

CALLER = """\
name: Caller
inputs: {area: {default: src}}
nodes:
  - {id: start, kind: start}
  - {id: plan, readOnly: true}
  - id: build  # one copy for each part
    kind: team
    each: plan
    inputs: {where: "{{inputs.area}}"}
    team:
      inputs: {where: }
      nodes:
        - {id: start, kind: start}
        - {id: dev, instructions: "In {{inputs.where}}."}  # the one that writes
        - {id: docs, kind: Command, run: make docs}
        - {id: end, kind: end}
      edges: [{from: start, to: dev}, {from: dev, to: docs}, {from: docs, to: end}]
  - {id: race, kind: team, team: build-then-verify, each: [a, {id: b, provider: claude}], keep: best, judge: {role: J}}
  - {id: end, kind: end}
edges: [{from: start, to: plan}, {from: plan, to: build}, {from: build, to: race}, {from: race, to: end}]
"""


def found(library, project):
    return [(each.code, each.line, each.message) for each in library.find("caller", project).findings]


@pytest.mark.parametrize(
    ("old", "new", "code", "line", "words"),
    [
        ("each: plan", "each: paln", "unknown-step", 8, "Did you mean 'plan'?"),
        ("each: plan", "each: race", "bad-items", 8, "Only an agent or a command"),
        ("each: plan", "each: {a: b}", "bad-value", 8, "`each` must be a step's id, or a list of items"),
        ("each: plan", "keep: none", "no-effect", 8, "Add `each`"),
        ('each: plan\n    inputs: {where: "{{inputs.area}}"}', "role: B\n", "missing-key", 10, "needs the input where"),
        ('{where: "', '{were: "', "unknown-input", 9, "Did you mean 'where'?"),
        ("inputs.where", "inputs.area", "unknown-input", 14, "Step 'build': in its team: Step 'dev'"),
        ("id: dev,", "id: dev, redOnly: true,", "unknown-key", 14, "Did you mean 'readOnly'?"),
        ("id: dev,", "id: dev, run: make,", "misplaced-field", 14, "is for command steps"),
        ("id: dev,", "id: dev, worktree: auto,", "bad-value", 10, "an item could not merge"),
        ("kind: Command", "kind: comand", "bad-value", 15, "(it is 'comand')"),
        ("team: build-then-verify", "team: caller", "bad-call", 18, "cannot call itself: caller calls caller"),
        ("team: build-then-verify", "team: build-then-verfy", "unknown-team", 18, "Did you mean 'build-then-verify'"),
        ("team: build-then-verify", "team: [x]", "bad-value", 18, "must be a team's name, or a team"),
        ("keep: best", "keep: best, inputs: {x: y}", "unknown-input", 18, "has no input 'x'"),
        ("keep: best", "keep: first", "no-effect", 18, "only `keep: best` has a judge"),
        ("provider: claude", "provider: cluade", "unknown-provider", 18, "Did you mean 'claude'?"),
        ("provider: claude", "after: [a]", "bad-items", 18, "race one another"),
        ("provider: claude", "tsak: x", "unknown-key", 18, "Did you mean 'task'?"),
        ("role: J", "provider: cluade", "unknown-provider", 18, "in its judge"),
    ],
)
def test_one_fault_gives_one_finding(library, project, write, old, new, code, line, words):
    write(CALLER.replace(old, new), "caller.yaml")
    [finding] = found(library, project)
    assert finding[:2] == (code, line)
    assert words in finding[2]


def test_a_circle_of_teams_is_an_error_in_each(library, project, write):
    write(CALLER.replace("build-then-verify", "other"), "caller.yaml")
    write(CALLER.replace("build-then-verify", "caller").replace("Caller", "Other"), "other.yaml")
    assert "caller calls other calls caller" in found(library, project)[0][2]
    assert [len(file.errors) for file in library.list_teams() if file.scope is Scope.PROJECT] == [1, 1]


def test_a_save_of_the_whole_model_changes_only_what_was_edited(library, project, write):
    path = write(CALLER, "caller.yaml")
    file = library.find("caller", project)
    assert file.findings == []
    draft = file.team.model_dump(mode="json") | {"name": "Renamed"}
    library.save(library.accept(draft), "caller", Scope.PROJECT, file.revision)
    assert path.read_text() == CALLER.replace("Caller", "Renamed")
    copy = library.save(file.team, "copy", Scope.PROJECT, None)
    assert "run: make docs" in copy.text
