"""Finding, trying and saving the check of a project with many packages."""

import json

from bench.scale.page import screens
from bench.scale.prose import source
from tests.page.browser import button, dialog, field
from tests.support.repositories import commit, git

PACKAGES, FILES = 10, 10
_CI = "jobs:\n  test:\n    steps:\n      - run: make test\n"


def tour(watch, home):
    files = {"Makefile": "test:\n\tgrep -q one app.txt\n", ".github/workflows/ci.yml": _CI}
    for number in range(PACKAGES * home.times):
        files[f"packages/p{number}/package.json"] = json.dumps({"name": f"p{number}", "scripts": {"test": "vitest"}})
        files |= {f"packages/p{number}/src/rule{n}.ts": source(n) for n in range(FILES)}
    commit(home.project, files, "Packages")
    saved, wanted = home.project / ".teamrun/settings.toml", {"check": "make test"}
    for set_up in (
        lambda: watch.command("init", "--yes", linear=True),
        lambda: watch.tool("project_set_up", linear=True),
        lambda: watch.route("PUT /api/setup", body=wanted),
    ):
        set_up()
        saved.unlink()
    watch.route("GET /api/setup", linear=True)
    assert watch.route("POST /api/setup/try", body={"candidates": [wanted], "env": home.product.env}, linear=True)[
        "passed"
    ]
    with screens(watch, home) as screen:
        button(screen.page, "New run").click()
        button(screen.page.get_by_role("region", name="First set-up"), "Set up").click()
        field(dialog(screen.page), "Check").wait_for()
        screen.submits("sets a project up", "Try and save", "role=button[name='Done']", linear=True)
    saved.unlink()
    git(home.project, "reset", "--hard", "HEAD~")
