"""docs/recipes.md, run as it is written. test_watching.py and real_clis/test_ci.py run the other two recipes."""

import shutil

import pytest

from tests.support.hub import Hub
from tests.support.product import Run, until
from tests.support.recipes import Recipe, script_template
from tests.support.repositories import commit, git


@pytest.fixture
def product(product):
    yield product
    shutil.rmtree(product.home.teams)


@pytest.fixture
def project(project):
    commit(project, {".teamrun/settings.toml": "check = '! grep -rl broken --include=*.py .'"})
    return project


def test_a_backlog_is_merged_by_morning_but_for_one_ticket_that_needs_a_hint(product, project, tmp_path):
    recipe, hub = Recipe("Clear a backlog overnight"), Hub(tmp_path / "hub", project)
    hub.open_issue(1, "Log slow queries", "Those over a second.")
    hub.open_issue(2, "Round totals to the cent", "10.04 should be 10.05.")
    first = f'if mkdir {tmp_path}/first; then echo fine; else echo broken; fi > "$TEAMRUN_RUN.py"'
    dev = [{"run": first}, {"run": 'echo mended > "$TEAMRUN_RUN.py"'}]
    script_template(product, "build-then-verify", {"dev": dev}, maxCycles=1)
    env = product.env | hub.env

    def batch():
        return product.get("/api/tickets/batch", project=str(project))

    recipe.run("tickets import", project, env)
    until(lambda: not batch()["moving"])
    [blocked] = [Run(product, each["id"]) for each in product.get("/api/inbox")]
    digest = recipe.run("digest", project, env)
    assert all(words in digest for words in ("Log slow queries", "Round totals", blocked.id))
    assert git(project, "grep", "-h", "", "main", "--", "*.py") == "fine"

    recipe.run("add-cycles", project, env, run_id=blocked.id)
    until(lambda: batch()["over"])
    assert "Round once" in blocked.briefs("dev")[1]
    assert sorted(path.read_text() for path in project.glob("*.py")) == ["fine\n", "mended\n"]
    assert [each["column"] for each in product.get("/api/tickets", project=str(project))] == ["done", "done"]
    assert hub.tip("main") != git(project, "rev-parse", "main")


def test_a_migration_reaches_the_branch_whole_once_its_failed_item_is_retried(product, project, tmp_path):
    recipe = Recipe("A large migration")
    old = "import requests\n"
    before = commit(project, {"src/fetch.py": old, "src/upload.py": old, "src/sums.py": "import math\n"})
    port = 'sed -i s/requests/httpx/ "$TEAMRUN_ITEM_TASK"'
    slip = f'if [ "$TEAMRUN_ITEM_TASK" = src/upload.py ] && mkdir {tmp_path}/once; then echo broken > src/oops.py; fi'
    script_template(product, "build-then-verify", {"dev": [{"run": f"{port}; {slip}"}]}, maxCycles=1)
    recipe.save(project)

    recipe.run("run migrate", project, product.env, code=3)
    run = Run(product, product.get("/api/runs", project=str(project))[0]["id"])
    assert [item["status"] for item in run.get()["items"]] == ["kept", "waiting"]
    assert git(project, "rev-parse", "main") == before

    recipe.run("--retry", project, product.env)
    assert (run.get()["status"], run.get()["outcome"]) == ("finished", "passed")
    assert run.heard("Stream the file")
    assert git(project, "diff", "--name-only", before, "main").split() == ["src/fetch.py", "src/upload.py"]
    assert {(project / "src" / name).read_text() for name in ("fetch.py", "upload.py")} == {"import httpx\n"}


def test_of_three_attempts_the_one_that_a_person_prefers_is_merged(product, project):
    recipe = Recipe("Best of three")
    script_template(product, "best-of-three", {"dev": [{"run": 'echo fast > "$TEAMRUN_ITEM.py"'}]})

    recipe.run("run best-of-three", project, product.env)
    assert not list(project.glob("*.py"))
    read = recipe.run("report", project, product.env)
    assert all(words in read for words in ("small.py", "race/judge", "+++ b/thorough.py"))
    recipe.run("--take", project, product.env)
    recipe.run("merge", project, product.env)
    assert git(project, "ls-files", "*.py") == "thorough.py"
    assert product.json("show", "last", cwd=project)["outcome"] == "passed"
