import json

import jsonschema
import pytest

from teamrun.domain.errors import BadInputError, NotFoundError
from teamrun.store.teams import Scope, TeamLibrary
from teamrun.store.teams.parsing import parse
from teamrun.store.teams.schema import SHIPPED_SCHEMA, team_schema
from tests.unit.store.teams.samples import PROVIDERS, SHIP

JUDGES = {
    "audit": ["survey", "rank"],
    "best-of-three": [],
    "bug-hunt": ["repro", "verify"],
    "build-then-verify": ["qa"],
    "feature-squad": ["tester"],
    "release-shield": ["qa", "security"],
    "spec-build-verify": ["verify"],
    "split-and-build": ["plan", "verify"],
}


def test_templates_are_sound_anywhere_and_their_judges_are_read_only(library):
    templates = library.list_teams()
    assert {file.slug: [node.id for node in file.team.agent_steps if node.read_only] for file in templates} == JUDGES
    for file in templates:
        assert (file.findings, file.team.mode) == ([], "team")
        assert not any(step.provider or step.own_check for step in file.team.agent_steps)


@pytest.mark.parametrize("reference", ["ship", "SHIP", "ship IT", "ship.yaml", ".teamrun/teams/ship.yaml"])
def test_a_team_is_found_by_stem_name_or_path(library, project, write, reference):
    path = write(SHIP)
    file = library.find(reference, project)
    assert (file.path, file.scope) == (path, Scope.PROJECT)


def test_the_project_beats_global_which_beats_a_template(library, project):
    for scope in (Scope.GLOBAL, Scope.PROJECT):
        library.duplicate(library.find("bug-hunt", project), "Bug hunt", scope)
        assert library.find("bug hunt", project).scope is scope


def test_two_files_under_one_name_are_both_named(library, project, write):
    write(SHIP, "a.yaml")
    write("{}", "a.json")
    with pytest.raises(BadInputError, match=r"a\.json and .*a\.yaml"):
        library.find("a", project)


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("bug-hnut", "Did you mean 'bug-hunt'"),
        ("no/file.yaml", "no file"),
        ("", "Choose from"),
        ("x/" * 9999, "no file"),
    ],
    ids=["typo", "path", "empty", "long"],
)
def test_an_unknown_team_is_refused_with_help(library, project, reference, words):
    with pytest.raises(NotFoundError, match=words):
        library.find(reference, project)


def test_a_broken_file_is_listed_and_does_not_hide_the_others(library, project, write):
    write("name: [", "broken.yaml")
    write(SHIP).with_name("dangling.yaml").symlink_to("nowhere")
    assert [bool(file.errors) for file in library.list_teams()[:3]] == [True, True, False]
    assert library.find("Ship it", project).require()


def test_a_deleted_template_stays_deleted_until_it_is_restored(library, home, project):
    library.delete(library.find("bug-hunt", project))
    later = TeamLibrary(home, None, PROVIDERS, None)
    with pytest.raises(NotFoundError, match="teams restore"):
        later.find("Bug hunt", project)
    assert [file.slug for file in later.restore_templates()] == ["bug-hunt"]
    assert later.find("bug-hunt", project).scope is Scope.TEMPLATE


def test_a_file_outside_the_folders_of_teams_is_not_deleted(library, project):
    (project / "other.yaml").write_text(SHIP)
    with pytest.raises(BadInputError, match="not in a folder of teams"):
        library.delete(library.find("other.yaml", project))
    (roo := project / ".roo/teams/theirs.json").parent.mkdir(parents=True)
    roo.write_text("{}")
    with pytest.raises(BadInputError, match="only reads"):
        library.delete(library.find("theirs", project))
    assert roo.exists()
    assert (project / "other.yaml").exists()


def test_a_duplicate_keeps_the_comments(library, read):
    copy = library.duplicate(read(SHIP), "Ship more", Scope.GLOBAL)
    assert (copy.slug, copy.path.read_text()) == ("ship-more", SHIP.replace("name: Ship it", "name: Ship more"))


def test_the_shipped_schema_is_the_models():
    assert json.loads(SHIPPED_SCHEMA.read_text()) == team_schema(), f"teamrun teams schema > {SHIPPED_SCHEMA}"


def test_the_schema_takes_the_short_forms_and_no_unknown_key(library):
    schema = jsonschema.Draft202012Validator(team_schema())
    short = SHIP.replace("{command: pytest -q, silenceSeconds: 120}", "make\n    env: {PORT: 80}")
    for text in (SHIP, short, *(file.text for file in library.list_teams())):
        schema.validate(parse(text).data)
    assert not schema.is_valid(parse(SHIP.replace("readOnly", "readonly")).data)
