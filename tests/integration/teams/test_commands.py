import json
from itertools import pairwise

import pytest
from click.testing import CliRunner

from teamrun.cli.teams.commands import teams
from teamrun.domain.errors import BadInputError, NotFoundError, TeamrunError
from teamrun.domain.team_parts import MAX_STEPS
from tests.unit.store.teams.samples import SHIP


@pytest.fixture
def run(home, project, monkeypatch):
    monkeypatch.chdir(project / ".teamrun")
    home.create()
    home.settings.write_text('provider = "claude"')

    def run(*arguments, exit_code=0):
        result = CliRunner().invoke(teams, arguments, env={"TEAMRUN_HOME": str(home.root)}, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return run


def own_teams(run):
    return [(team["id"], team["scope"]) for team in run("list", "--json") if team["scope"] != "template"]


def test_teams_are_created_copied_and_deleted(run):
    assert run("new", "My team", "--json")["id"] == "my-team"
    assert run("check", "My team", "--json")["errors"] == 0
    assert run("duplicate", "my-team", "--global", "--json")["id"] == "my-team-copy"
    with pytest.raises(TeamrunError, match="already exists"):
        run("new", "my team")
    with pytest.raises(NotFoundError):
        run("delete", "my-team", "nonsense")
    assert own_teams(run) == [("my-team", "project"), ("my-team-copy", "global")]
    assert "teams restore" in run("delete", "my-team", "My team", "my-team-copy", "bug-hunt")
    assert own_teams(run) == []
    assert [team["id"] for team in run("restore", "--json")] == ["bug-hunt"]


@pytest.mark.parametrize("name", ["", "!!!", "x" * 300])
def test_a_name_that_cannot_be_used_creates_nothing(run, name):
    with pytest.raises(BadInputError):
        run("new", name)
    assert own_teams(run) == []


def test_check_exits_2_on_errors_only(run, write):
    path = write(SHIP.replace("to: end", "to: ned"))
    assert f"{path}:30: error: Connection ship -> ned: there is no step 'ned'." in run("check", "ship", exit_code=2)
    result = run("check", "ship", "--run", "--json", exit_code=2)
    assert (result["ok"], result["checks"], result["findings"][-1]["edge"]) == (False, None, 5)
    assert "see `teamrun teams check ship`" in run("list")
    write(SHIP.replace("  - {from: dev, to: dev, when: {checkPassed: false}}\n", ""))
    assert "warning: Step 'dev': no connection matches checkPassed=false" in run("check", "ship")


def test_show_prints_a_teams_text_as_text(run, write):
    write(SHIP.replace("role: QA", r'role: "Q\e]0;title\aA"'))
    shown = run("show", "ship")
    assert "check `pytest -q`" in shown
    assert "\x1b" not in shown
    assert run("show", "ship", "--json")["nodes"][2]["readOnly"] is True


def test_outside_a_repository_teams_are_listed_and_a_path_is_checked(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loose.yml").write_text(SHIP)
    assert "build-then-verify" in run("list")
    assert run("check", "loose.yml", "--json")["ok"]
    assert run("schema", "--json") == json.loads(run("schema"))
    with pytest.raises(BadInputError, match="--global"):
        run("new", "mine")


def test_missing_conventions_are_a_warning_in_the_file_and_in_a_draft_and_a_near_limit_is_shown(run, write, library):
    names = ["start", *(f"s{number}" for number in range(MAX_STEPS - 2)), "end"]
    draft = {
        "name": "Long",
        "conventions": "RULES.md",
        "nodes": [{"id": name, "kind": name if name in {"start", "end"} else "agent"} for name in names],
        "edges": [{"from": source, "to": target} for source, target in pairwise(names)],
    }
    write(json.dumps(draft, indent=1), "long.json")

    assert [finding.code for finding in library.check(draft)[1]] == ["no-conventions"]
    said = run("check", "long")
    assert "long.json:3: warning: No run can start here" in said
    assert f"There are {MAX_STEPS} steps; the limit is {MAX_STEPS}." in said
    assert run("--json")[0]["warnings"] == 1
