"""Building teams through `teamrun mcp`."""

import subprocess
import sys

import pytest

from teamrun.domain.team import NODE_TYPES
from teamrun.domain.validation.findings import Code
from tests.integration.management.samples import write_roo
from tests.support.product import chain, step

CREW = chain(step("dev", instructions="Build it. " * 30, model="big"), step("qa"), name="Crew")
FILE = ".teamrun/teams/crew.yaml"


@pytest.fixture
def crew(tools):
    tools("teams_save", **CREW)
    return tools.project / FILE


def test_no_tool_answers_a_question_or_lifts_a_cycle_limit(tools):
    assert {tool.name for tool in tools.portal.call(tools.client.list_tools).tools if "backlog" not in tool.name} == {
        *("capabilities_get", "teams_list", "teams_get", "teams_save", "teams_delete", "run_team_phase"),
        *("team_start_run", "team_get_run", "team_finalize_run", "team_cancel_run"),
        *("team_get_digest", "team_get_stats", "project_set_up"),
        *("team_tell_run", "team_follow_up_run"),
        *("team_list_items", "team_steer_item", "team_add_items"),
    }


def test_other_commands_do_not_load_the_server():
    probe = "import sys, teamrun.cli.main; print([name for name in sys.modules if name.startswith('mcp')])"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "[]\n"


def test_the_capabilities_cover_every_key_and_rule_and_their_examples_can_be_saved(tools):
    book = tools("capabilities_get")
    keys = {key for keys in book["nodeKinds"].values() for key in keys}
    assert keys == {field.alias for node in NODE_TYPES.values() for field in node.model_fields.values()}
    assert {*book["validation"]["errors"], *book["validation"]["warnings"]} == set(Code)
    assert all(book["routing"])
    assert len(book["examples"]) == 8
    for example in book["examples"]:
        graph = {key: example.pop(key) for key in ("nodes", "edges")}
        assert tools("teams_save", settings=example, dryRun=True, **graph)["errors"] == []
    assert not (tools.project / ".teamrun/teams").exists()


def test_one_save_mixes_every_kind_of_edit_and_keeps_comments(tools, crew):
    crew.write_text("# Ours.\n" + crew.read_text())
    saved = tools(
        "teams_save",
        team="crew",
        view="whole",
        settings={"maxCycles": 5},
        removeNodes=["qa"],
        removeEdges=[{"from": "start", "to": "dev"}],
        addNodes=[step("lead"), step("spare")],
        addEdges=[
            {"id": "first", "from": "start", "to": "dev"},
            *({"from": a, "to": b} for a, b in [("lead", "dev"), ("dev", "end"), ("spare", "end")]),
        ],
        nodePatches=[{"id": "dev", "model": None, "readOnly": True}],
        edgePatches=[{"id": "first", "to": "lead"}, {"from": "dev", "to": "end", "when": {"ok": True}}],
    )
    team = saved["team"]
    assert team["nodes"][1] == {
        "id": "dev",
        "provider": "scripted",
        "instructions": "Build it. " * 30,
        "readOnly": True,
    }
    assert team["edges"] == [
        {"id": "first", "from": "start", "to": "lead"},
        {"from": "lead", "to": "dev"},
        {"from": "dev", "to": "end", "when": {"ok": True}},
        {"from": "spare", "to": "end"},
    ]
    assert team["maxCycles"] == 5
    assert any("'spare': no path leads to it" in warning for warning in saved["warnings"])
    assert tools("teams_get", team="Crew")["team"] == team
    assert crew.read_text().startswith("# Ours.\n")


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"removeNodes": ["qa"]}, "no connection leaves it"),
        ({"nodePatches": [{"id": "deev", "model": "x"}]}, "Did you mean 'dev'"),
        ({"nodePatches": [{"id": "dev", "readonly": True}]}, "readOnly"),
        ({"removeEdges": ["absent"]}, "no connection with the id"),
        ({"addEdges": [{"from": "dev", "to": "qa"}], "edgePatches": [{"from": "dev", "to": "qa"}]}, "Several"),
        ({"settings": {"maxCycles": 9}, "baseRevision": "old"}, "changed after you read it"),
        ({"addNodes": [{"id": ["x"]}], "addEdges": [{"from": {}}]}, "must be text"),
        ({"nodes": "all"}, "Mend the arguments"),
        (CREW | {"team": None}, "already exists"),
        ({"team": "bug-hunt", "name": "Mine"}, "read-only"),
    ],
)
def test_a_bad_save_says_why_and_changes_nothing(tools, crew, edit, words):
    before = crew.read_text()
    assert words in tools.refusal("teams_save", **{"team": "crew"} | edit)
    assert crew.read_text() == before


def test_a_large_team_comes_as_its_structure_which_cannot_be_saved_back(tools, crew):
    tools("teams_save", team="crew", nodePatches=[{"id": "dev", "instructions": "word " * 15_000}])
    shown = tools("teams_get", team="crew")
    assert (shown["view"], shown["team"]["nodes"][1]["instructionsSize"]) == ("structure", 75_000)
    assert "structure view" in tools.refusal("teams_save", team="crew", nodes=shown["team"]["nodes"])
    one = tools("teams_get", team="crew", node="dev")
    assert (len(one["node"]["instructions"]), len(one["edges"])) == (75_000, 2)
    assert "word word" in crew.read_text()


def test_deleting_takes_all_or_none_and_never_a_template(tools, crew):
    assert "template" in tools.refusal("teams_delete", teamIds=["crew", "bug-hunt"])
    assert crew.exists()
    assert tools("teams_delete", teamIds=["crew"]) == {"deleted": ["crew"]}
    assert "crew" not in [team["id"] for team in tools("teams_list")]


def test_a_roo_team_shows_an_orchestrator_its_phases_and_approvals(tools):
    path = write_roo(tools.project)
    roo = tools("teams_get", team="shop", view="structure")["roo"]
    assert (roo["$source"], [phase["requireApproval"] for phase in roo["phases"]]) == (str(path), [True, False, False])
