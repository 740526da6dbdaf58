"""From a project without settings to a run that its tests measure, with the sandbox on."""

import json
import tomllib

import pytest

from tests.support import repositories
from tests.support.product import Product, chain, step
from tests.support.runs import save_team
from tests.support.terminal import Terminal

MAKEFILE = "test:\n\tgrep one app.txt\n"


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    with Product(tmp_path_factory.mktemp("init"), sandbox=True) as product:
        yield product


def settings(project):
    return tomllib.loads((project / ".teamrun/settings.toml").read_text())


def test_a_first_run_offers_it_and_asks_about_what_was_refused(product, project):
    product.env["TEST_TOKEN"] = "made-up-token-0123456789"
    needs_token = '\t@test -n "$$TEST_TOKEN" || { echo TEST_TOKEN is not set; false; }\n'
    repositories.commit(project, {"Makefile": MAKEFILE + needs_token})
    breaks_then_mends = step("dev", {"run": "echo two > app.txt"}, {"run": "echo one more > app.txt"}, check=True)
    save_team(project, chain(breaks_then_mends))
    with Terminal(product, "run", "ours", "--worktree", cwd=project) as terminal:
        for question in ("Find and try its test command first?", "refused the variable TEST_TOKEN"):
            terminal.shows(question)
            terminal.type("y\r")
        assert terminal.exit_code() == 0, terminal.screen
    assert settings(project) == {"check": "make test"}
    (run,) = product.json("runs", cwd=project)
    assert (run["outcome"], run["path"]) == ("passed", ["dev", "dev"])


def test_with_yes_it_says_what_it_cannot_work_out_and_allows_nothing(product, project):
    assert "--yes" in product.cli("init", cwd=project, code=2).stderr
    assert "No test command was found" in product.cli("init", "--yes", cwd=project, code=1).stdout
    assert not (project / ".teamrun").exists()

    check = "echo needs OTHER_TOKEN; touch junk; false"
    env = {"OTHER_TOKEN": "made-up-token-9876543210"}
    found = product.json("init", "--yes", "--check", check, "--setup", "true", cwd=project, env=env, code=1)
    assert (found["passed"], found["refused"]) == (False, ["variable:OTHER_TOKEN"])
    assert "junk" in found["notes"][0]
    assert settings(project) == {"setup": "true", "check": check}
    assert product.get("/api/allowances", project=str(project))["allowed"] == []
    assert repositories.git(project, "status", "--porcelain") == "?? .teamrun/"
    assert len(repositories.git(project, "worktree", "list").splitlines()) == 1


def test_a_person_mends_a_command_that_fails(product, project):
    repositories.commit(project, {"Makefile": "test:\n\tfalse\n"})
    answers = {"[e]dit the commands": "e", "installs the dependencies": "", "runs the tests": "grep one app.txt"}
    with Terminal(product, "init", cwd=project) as terminal:
        for question, answer in answers.items():
            terminal.shows(question)
            terminal.type(f"{answer}\r")
        assert terminal.exit_code() == 0, terminal.screen
    assert settings(project) == {"check": "grep one app.txt"}


def test_the_api_takes_the_next_candidate_only_where_it_hides_no_red_tests(product, project):
    repositories.commit(project, {"Makefile": MAKEFILE, "package.json": json.dumps({"scripts": {"test": "false"}})})
    query = {"project": str(project)}
    found = [{"check": each["check"]} for each in product.get("/api/setup", **query)["candidates"]]
    trial = product.http.post("/api/setup/try", params=query, json={"candidates": found, "env": product.env}).json()
    assert (trial["passed"], trial["choice"]["check"]) == (False, "npm test")
    assert "`teamrun init --check 'make test'`" in trial["notes"][-1]
    found[0] = {"check": "not-installed"}
    trial = product.http.post("/api/setup/try", params=query, json={"candidates": found, "env": product.env}).json()
    assert (trial["passed"], trial["notes"]) == (True, ["`not-installed` was tried first, and failed."])
    assert product.http.put("/api/setup", params=query, json=trial["choice"]).is_success
    assert settings(project) == {"check": "make test"}
    assert product.get("/api/setup", **query)["hasCheck"]
