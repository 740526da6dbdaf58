import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.team import AgentStep, Edge
from teamrun.domain.team_parts import Budget, Check
from teamrun.store.teams import OutdatedError, Scope
from teamrun.store.teams import library as library_module
from teamrun.store.teams.editing import rewrite
from teamrun.store.teams.file import TeamReader
from tests.unit.store.teams.samples import PROVIDERS, SHIP


@pytest.fixture
def edit(read, library):
    def edit(change, text=SHIP, name="ship.yaml"):
        file = read(text, name)
        change(file.team)
        library.save(file.team, "ship", Scope.PROJECT, file.revision)
        return file.path.read_bytes().decode()

    return edit


def test_a_save_changes_only_the_lines_of_what_changed(edit):
    def change(team):
        team.nodes[1].provider, team.nodes[2].role = "plain", "QE"

    assert edit(change) == SHIP.replace("provider: claude ", "provider: plain  ").replace("role: QA", "role: QE")


def test_a_new_key_goes_with_its_step_and_a_cleared_one_leaves_the_next_comment(edit):
    def change(team):
        team.description, team.nodes[1].check, team.nodes[1].own_worktree = "Ours.", None, True

    expected = SHIP.replace("check: {command: pytest -q, silenceSeconds: 120}", "ownWorktree: true")
    assert edit(change) == expected.replace("mode: team", "description: Ours.\nmode: team")


def test_comments_move_and_go_with_their_step(edit):
    def change(team):
        del team.nodes[1]
        team.nodes.insert(2, AgentStep(id="docs", instructions="One.\nTwo.\n"))
        team.edges[:4] = [Edge(source="start", target="docs"), Edge(source="docs", target="qa"), team.edges[3]]
        team.edges[2].target = "docs"

    text = edit(change)
    assert "Does the work" not in text
    assert "  # Judges the work.\n  - {id: qa," in text
    assert "# never writes\n  - id: docs\n    instructions: |\n      One.\n      Two.\n  - {id: ship" in text
    assert "  # Back to work.\n  - {from: qa, to: docs, when: {qaPassed: false}}" in text


def rename(team):
    team.name = "Renamed"


def test_line_endings_stay(edit):
    assert edit(rename, SHIP.replace("\n", "\r\n")) == SHIP.replace("Ship it\n", "Renamed\n").replace("\n", "\r\n")


def test_json_stays_json(edit):
    data = {"edges": [{"to": "e", "from": "s"}], "nodes": [{"kind": "start", "id": "s"}, {"id": "e", "kind": "end"}]}
    text = edit(rename, json.dumps(data | {"name": "Old"}), "ship.json")
    assert text == json.dumps(data | {"name": "Renamed"}, indent=2) + "\n"


def test_an_edit_that_would_spread_through_an_anchor_is_refused(edit, project):
    text = SHIP.replace("  - id: dev", "  - &dev\n    id: dev").replace("{id: qa,", "{<<: *dev, id: qa,")
    with pytest.raises(TeamrunError, match="anchors"):
        edit(lambda team: setattr(team.nodes[1], "model", "opus"), text)
    assert (project / ".teamrun/teams/ship.yaml").read_text() == text
    assert "role: Tester" in edit(lambda team: setattr(team.nodes[2], "role", "Tester"), text)


def test_a_save_from_an_outdated_copy_is_refused(read, write, library):
    file = read(SHIP)
    write(SHIP + "# edited by hand\n")
    with pytest.raises(OutdatedError, match="changed after you read it"):
        library.save(file.team, "ship", Scope.PROJECT, file.revision)
    with pytest.raises(OutdatedError, match="already exists"):
        library.save(file.team, "SHIP", Scope.PROJECT, None)
    assert file.path.read_text().endswith("# edited by hand\n")
    file.path.unlink()
    with pytest.raises(OutdatedError, match="was deleted"):
        library.save(file.team, "ship", Scope.PROJECT, file.revision)


def test_of_simultaneous_saves_one_wins(read, library, project):
    file = read(SHIP)

    def save(name):
        return library.save(file.team.model_copy(update={"name": name}), "ship", Scope.PROJECT, file.revision)

    with ThreadPoolExecutor(4) as pool:
        saves = [pool.submit(save, name) for name in "abcd"]
    assert [save.result() for save in saves if not save.exception()] == [library.find("ship", project)]
    assert sum(isinstance(save.exception(), OutdatedError) for save in saves) == 3


def test_errors_block_a_save_and_warnings_do_not(edit, project):
    with pytest.raises(BadInputError, match="no connection leaves it"):
        edit(lambda team: team.edges.pop())
    assert (project / ".teamrun/teams/ship.yaml").read_text() == SHIP
    assert "checkPassed: false" not in edit(lambda team: team.edges.pop(2))


@pytest.mark.parametrize("broken", [b"name: [", SHIP.encode("utf-16")], ids=["syntax", "utf-16"])
def test_a_file_that_cannot_be_read_is_not_overwritten(read, library, broken):
    team = read(SHIP).team
    file = read(broken)
    with pytest.raises(BadInputError):
        library.save(team, "ship", Scope.PROJECT, file.revision)
    assert file.path.read_bytes() == broken


@pytest.mark.parametrize(
    ("slug", "scope", "words"), [("bug-hunt", Scope.TEMPLATE, "read-only"), ("../x", Scope.GLOBAL, "cannot name")]
)
def test_a_save_to_the_wrong_place_is_refused(read, library, slug, scope, words):
    with pytest.raises(BadInputError, match=words):
        library.save(read(SHIP).team, slug, scope, None)


def test_a_full_list_takes_no_more_teams(read, write, library):
    for number in range(library_module.MAX_TEAMS - 1):
        write("", f"{number}.yaml")
    with pytest.raises(TeamrunError, match="limit"):
        library.save(read(SHIP).team, "one-more", Scope.PROJECT, None)


LAYOUTS = [
    "",
    SHIP,
    SHIP.replace("\n  ", "\n"),
    SHIP.replace("  - id: dev", "  -\n    id: dev").rstrip(),
    SHIP.replace(" {command: pytest -q, silenceSeconds: 120}", "\n        command: make\n        flag: checkPassed"),
    SHIP.replace(
        "- {from: qa, to: dev, when: {qaPassed: false}}", "- from: qa\n    to: dev\n    when:\n      qaPassed: no"
    ),
    "{name: x, nodes: [{id: start, kind: start}, {id: dev}], edges: []}",
]
words = st.one_of(
    st.sampled_from(["true", "1.10", "null", "a: b", "# c", "a\n", "a\n\n", " a\nb", "a\n # b\nc", "- a", "<<", "'"]),
    st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), min_size=1, max_size=8),
)


@given(st.sampled_from(LAYOUTS), st.data())
def test_what_is_saved_reads_back_the_same(layout, data):
    path, reader = Path("ship.yaml"), TeamReader(PROVIDERS, None)
    team = reader.read(path, Scope.FILE, (layout or SHIP).encode()).team
    team.name = data.draw(st.just(team.name) | words)
    for node in team.nodes[1:3]:
        node.provider = data.draw(st.just(node.provider) | st.none() | words)
        node.instructions = data.draw(st.just(node.instructions) | words)
        node.env = data.draw(st.dictionaries(st.sampled_from(["A", "on", "NULL"]), words, max_size=2))
        node.check = data.draw(st.sampled_from([node.check, None, Check(command="true"), Check(command="x", flag="y")]))
    team.nodes = data.draw(st.permutations([*team.nodes, AgentStep(id="new")]))[1:]
    team.edges = data.draw(st.permutations([*team.edges, Edge(source="qa", target="dev", when={"a": 1})]))[1:]
    assert reader.read(path, Scope.FILE, rewrite(layout, team, path).encode()).team == team


@pytest.mark.parametrize(("seconds", "written"), [(12240, "3h24m"), (172805, "48h5s"), (0.5, "0.5")])
def test_amounts_are_written_as_a_person_would(edit, seconds, written):
    def change(team):
        team.budget = Budget(cost_usd=3, time=seconds)

    assert f"budget:\n  costUsd: 3\n  time: {written}\n" in edit(change)
