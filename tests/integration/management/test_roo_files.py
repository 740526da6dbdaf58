"""Finding, checking and converting the phased teams in `.roo/teams`."""

import json

import pytest

from teamrun.domain.errors import BadInputError
from teamrun.store.home import Home
from teamrun.store.teams import Scope, TeamLibrary
from tests.integration.management.samples import SHOP, agent, write_roo


@pytest.fixture
def library(tmp_path):
    return TeamLibrary(Home(tmp_path / "home"), tmp_path, {}, None)


def lines_of(file, findings):
    return [file.text.splitlines()[finding.line - 1].strip() for finding in findings]


def test_a_roo_file_is_found_by_its_slug_with_its_defaults(library, tmp_path):
    path = write_roo(tmp_path)
    file = library.find("shop", tmp_path)
    assert (file.scope, file.phased.source, file.phased.orchestrator_mode) == ("roo", str(path), "architect")
    steps = [step for step in file.require().nodes if step.kind == "agent"]
    roles = ["API planner", "Advisor", "Developer", "Developer", "Security review", "Debugger"]
    assert [step.role for step in steps] == roles
    assert [step.role for step in steps if step.read_only] == ["Advisor"]
    assert "shop" in [each.slug for each in library.list_teams()]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: json.dumps(json.loads(text), separators=(",", ":")),
        lambda text: text.replace("/", "\\/"),
        lambda text: "\t" + text.replace('": ', '":\t') + "\t\n\n",
        lambda text: text.replace('"mode": "ask"', '"mode": "ask", "role": null, "worktree": ""'),
    ],
)
def test_it_reads_the_same_however_it_was_saved(library, tmp_path, saved):
    path = write_roo(tmp_path)
    expected = library.find("shop", tmp_path).require()
    path.write_bytes(saved(path.read_text()).encode())
    assert library.find("shop", tmp_path).require() == expected


def test_every_fault_comes_at_once_with_its_line(library, tmp_path):
    phases = [{"name": "a", "requireAproval": True, "agents": [{"mode": "code"}]}, {"name": "a", "agents": []}]
    write_roo(tmp_path, SHOP | {"phases": phases, "icon": "x"}).rename(tmp_path / ".roo/teams/other.json")
    file = library.find("other", tmp_path)
    wrong = ['"slug": "shop",', '"requireAproval": true,', "{", '"name": "a",', '"agents": []']
    assert lines_of(file, file.errors) == wrong
    assert "requireApproval" in file.errors[1].message
    assert file.errors[2].message == "Phase 1, agent 1: `instruction` is missing. Add it."
    assert lines_of(file, file.warnings) == ['"icon": "x"']


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ('// Ask first.\n\t"requireApproval": true,', "JSON has no comments"),
        ('/* We always want to be asked about this one. */ "requireApproval": true,', "not a known key"),
        ('"label2": "x"\n\t"requireApproval": true,', "commas"),
    ],
)
def test_what_is_not_json_is_refused_by_its_cause_and_never_drops_an_approval(library, tmp_path, written, words):
    path = write_roo(tmp_path)
    path.write_text(path.read_text().replace('"requireApproval": true,', written))
    assert words in library.find("shop", tmp_path).errors[0].message


def test_a_fault_of_the_graph_is_placed_in_the_roo_file(library, tmp_path):
    write_roo(tmp_path, SHOP | {"phases": [{"name": "a", "agents": [agent("code", worktree="my branch")]}]})
    file = library.find("shop", tmp_path)
    assert lines_of(file, file.errors) == ['"worktree": "my branch"']


def test_names_in_any_script_and_names_that_clash_make_distinct_steps(library, tmp_path):
    names = ["設計", "実装", "end", "End"]
    write_roo(tmp_path, SHOP | {"phases": [{"name": name, "agents": [agent("code", role="担当")]} for name in names]})
    assert [step.phase for step in library.find("shop", tmp_path).require().nodes if step.phase] == names


def test_the_converted_file_is_the_same_team_under_the_same_id(library, tmp_path):
    write_roo(tmp_path)
    original = library.find("shop", tmp_path)
    with pytest.raises(BadInputError, match="teams convert shop"):
        library.save(original.team, "shop", Scope.ROO, original.revision)
    library.convert(original, Scope.PROJECT)
    native = library.find("shop", tmp_path)
    assert (native.path.name, native.phased, native.require()) == ("shop.yaml", None, original.team)
    with pytest.raises(BadInputError, match="native team already"):
        library.convert(native, Scope.GLOBAL)
