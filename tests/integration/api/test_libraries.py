"""Projects, teams, providers, settings and the libraries, as the page uses them."""

import asyncio
import json
import re
from pathlib import Path

import pytest
from websockets.sync.client import connect

from teamrun.domain.errors import UnavailableError
from teamrun.service.login_shell import known_environment, login_environment
from tests.support.product import chain, step


@pytest.fixture
def call(product, project):
    def request(method, path, body=None, status=200):
        response = product.http.request(method, f"/api/{path}", params={"project": str(project)}, json=body)
        assert response.status_code == status, response.text
        return response.json()

    return request


def test_projects_are_remembered_from_runs_and_from_opening_the_page(product, project, call):
    def known():
        return str(project) in [each["path"] for each in call("GET", "projects")]

    (project / "sub").mkdir()
    assert not known()
    product.json("ui", cwd=project / "sub")
    assert known()
    call("POST", "projects/forget", {"path": str(project)})
    assert not known()
    product.start(chain(step("dev")), project)
    assert call("GET", "projects")[0]["path"] == str(project)
    assert "git init" in call("POST", "projects", {"path": str(project.parent)}, 422)["error"]
    for path in ("relative", "/a\0b", "~nobody/x", "/" + "x" * 900):
        assert product.http.post("/api/projects", json={"path": path}).json()["error"]


def test_a_save_keeps_comments_and_a_conflict_loses_neither_side(call):
    made = call("POST", "teams", {"name": "Mine", "copyOf": {"scope": "template", "id": "bug-hunt"}})
    path = Path(made["path"])
    path.write_text("# by hand\n" + path.read_text())
    edited = made["team"] | {"maxCycles": 7}

    conflict = call("PUT", "teams/project/mine", {"team": edited, "baseRevision": made["revision"]}, 409)
    assert conflict["current"]["text"] == path.read_text() != made["text"]

    call("PUT", "teams/project/mine", {"team": edited, "baseRevision": conflict["current"]["revision"]})
    assert path.read_text().startswith("# by hand\n")
    assert call("GET", "teams/project/mine")["team"] == edited
    call("PUT", "teams/template/bug-hunt", {"team": edited}, 422)
    call("PUT", "teams/project/broken", {"team": edited | {"edges": []}}, 422)
    assert call("PUT", "teams/project/gone", {"team": edited, "baseRevision": "old"}, 409)["current"] is None


def test_a_half_formed_draft_gets_findings_on_its_steps_and_connections(call):
    draft = chain(step("dev", maxTurns=3))
    draft["edges"].append({"from": "dev", "to": "nowhere"})
    findings = call("POST", "teams/check", {"team": draft})["findings"]
    assert {("unknown-key", "dev", None), ("unknown-step", None, 2)} <= {
        (each["code"], each["node"], each["edge"]) for each in findings
    }
    for junk in ({}, {"nodes": 3, "edges": [None, [], {"when": 1}]}, {"nodes": [{"id": {}}, 1], "edges": {}}):
        assert call("POST", "teams/check", {"team": junk})["findings"]
    large = call("POST", "teams/check", {"team": chain(*(step(f"s{n}") for n in range(230)))})
    assert large["fill"][0] == {"what": "steps", "count": 232, "limit": 250, "near": True}


def test_teams_are_listed_by_last_use_and_a_one_off_is_in_no_list(product, project, call):
    for name in ("a", "b"):
        call("PUT", f"teams/project/{name}", {"team": chain(step("dev"), name=name)})
    one_off = call("POST", "teams/one-off", {"team": chain(step("dev"), name="Once")})
    assert product.start(one_off["path"], project).wait()["status"] == "awaiting-finalization"
    product.start("b", project)

    listing = call("GET", "teams")
    own = [(team["id"], bool(team["lastUsed"])) for team in listing["teams"] if team["scope"] == "project"]
    assert own == [("b", True), ("a", False)]
    assert "Once" not in [team["name"] for team in listing["teams"]]
    assert listing["fill"][0] == {"what": "project teams", "count": 2, "limit": 500, "near": False}

    assert product.json("teams", "list", "--recent", cwd=project) == listing["teams"]
    heading, used, unused, *_ = product.cli("teams", "--recent", cwd=project).stdout.splitlines()
    assert "LAST USED" in heading
    assert (used.split()[0], "never" in used, "never" in unused) == ("b", False, True)


def test_the_page_hears_of_a_file_written_by_hand(product, project):
    url = product.http.base_url.copy_with(scheme="ws", path="/api/files", params={"project": str(project)})
    with connect(str(url), additional_headers={"Authorization": product.http.headers["Authorization"]}) as socket:
        before = json.loads(socket.recv(60))
        (project / ".teamrun/teams").mkdir(parents=True)
        (project / ".teamrun/teams/new.yaml").write_text("name: New")
        after = json.loads(socket.recv(60))
    assert [name for name in before if before[name] != after[name]] == ["teams"]


def test_settings_change_key_by_key_and_keep_comments(project, call):
    file = project / ".teamrun/settings.toml"
    file.parent.mkdir()
    file.write_text('# ours\nsetup = "make"  # slow\nbaseBranch = "main"\n')

    changes = {"setup": "make all", "baseBranch": None, "provider": "scripted"}
    view = call("PATCH", "settings", {"scope": "project", "changes": changes})
    assert file.read_text() == (saved := '# ours\nsetup = "make all"  # slow\nprovider = "scripted"\n')
    assert view["effective"]["setup"] == "make all"
    assert [each["name"] for each in call("GET", "providers") if each["default"] and each["installed"]] == ["scripted"]

    for bad in ({"permissions": "full"}, {"autoCommit": "perhaps"}, {"setup": [None]}):
        call("PATCH", "settings", {"scope": "project", "changes": bad}, 422)
    assert file.read_text() == saved
    file.write_text("=")
    assert "not valid TOML" in call("GET", "settings")["project"]["problem"]


def test_a_skill_and_a_saved_agent_reach_a_brief_and_the_step_keeps_its_copy(product, project, call):
    text = "---\ndescription: >\n  How we\n  test\n---\nBody\n"
    skill = call("PUT", "library/skills", {"name": "testing", "scope": "project", "text": text})
    assert skill["description"] == "How we test"
    fields = step("x", instructions="Be thorough.", skills=["testing"], env={"LEVEL": "1"})
    agent = call("PUT", "library/agents", {"name": "Careful one", "scope": "project", "step": fields})
    call("PUT", "teams/project/t", {"team": chain(agent["step"])})

    file = Path(agent["path"])
    file.write_text("# by hand\n" + file.read_text())
    save = {"name": "Careful one", "scope": "project", "step": fields | {"instructions": "Be quick."}}
    call("PUT", "library/agents", save | {"baseRevision": agent["revision"]}, 409)
    call("PUT", "library/agents", save | {"baseRevision": call("GET", "library/agents")[0]["revision"]})
    assert file.read_text().startswith("# by hand\n")

    run = product.start("t", project)
    run.wait()
    [brief] = run.briefs("careful-one")
    assert "Be thorough." in brief
    kept = Path(re.search(r"testing: read (\S+)", brief)[1])  # the run's own copy
    assert kept.read_text() == Path(skill["path"]).read_text()


def test_a_projects_prompt_hides_a_global_one_and_names_cannot_leave_the_folder(call):
    for scope in ("global", "project"):
        call("PUT", "library/prompts", {"name": "Review", "scope": scope, "text": scope})
    assert [(i["text"], i["hidden"]) for i in call("GET", "library/prompts")] == [("project", False), ("global", True)]
    for scope in ("global", "project"):
        assert call("DELETE", f"library/prompts/{scope}/Review")["text"] == scope
    call("GET", "library/prompts/project/Review", status=404)
    for name in ("../up", "..", "", "a/b", "a\n", "x" * 65):
        call("PUT", "library/skills", {"name": name, "scope": "project", "text": "x"}, 422)


def test_deleting_teams_in_bulk_cancels_their_runs_or_does_nothing(product, project, call):
    teams = [{"scope": "project", "id": name} for name in ("a", "b")]
    for team in teams:
        call("PUT", f"teams/project/{team['id']}", {"team": chain({"id": "ask", "kind": "wait"})})
    run = product.start("a", project)

    call("POST", "teams/delete", {"teams": [*teams, {"scope": "project", "id": "c"}]}, 404)
    assert run.wait()["status"] == "waiting"
    assert [team["cancelledRuns"] for team in call("POST", "teams/delete", {"teams": teams})] == [[run.id], []]
    assert run.get()["status"] == "cancelled"
    assert not list((project / ".teamrun/teams").iterdir())


def test_skills_from_the_command_line(product, project):
    added = product.json("skills", "add", "lint", "-", cwd=project, stdin="# Lint \x1b[2Jfirst\n")
    script = Path(added["path"]).with_name("lint.sh")
    script.write_text("true")
    assert [skill["id"] for skill in product.json("skills", "list", cwd=project)] == ["lint"]
    assert product.cli("skills", "show", "lint", cwd=project).stdout == "# Lint first\n"
    product.cli("skills", "delete", "lint", cwd=project)
    assert list(script.parent.iterdir()) == [script]


def test_the_login_shell_is_asked_once_for_many_callers_and_again_after_a_failure(tmp_path, monkeypatch):
    shell = tmp_path / "shell"
    shell.write_text('#!/bin/sh\necho >> asked; test -e mended && FROM_LOGIN=yes exec sh -c "$4"\n')
    shell.chmod(0o755)
    monkeypatch.setenv("SHELL", str(shell))

    async def ask():
        with pytest.raises(UnavailableError, match="login shell"):
            await login_environment(tmp_path)
        assert "FROM_LOGIN" not in known_environment(tmp_path)
        (tmp_path / "mended").touch()
        return [*await asyncio.gather(*(login_environment(tmp_path) for _ in range(5))), known_environment(tmp_path)]

    assert {env["FROM_LOGIN"] for env in asyncio.run(ask())} == {"yes"}
    assert (tmp_path / "asked").read_text() == "\n\n"
