"""What the sandbox refuses is allowed with one action, and is not asked about again."""

import socket
import sys
import tomllib

from playwright.sync_api import expect

from tests.page.browser import button, chromium, go, visit
from tests.support.product import Product, chain, new_project, step
from tests.support.runs import BUSY, Shell, ended, project_settings, save_team, stall


def dial(server):
    return f"{sys.executable} -c 'import socket; socket.create_connection((\"127.0.0.1\", {port_of(server)})).recv(0)'"


def port_of(server):
    return server.getsockname()[1]


def names(run):
    return [refusal["name"] for refusal in run["refusals"]]


def test_refusals_are_answered_once(tmp_path):
    project = new_project(tmp_path / "project")
    listen = socket.create_server
    with (
        Product(tmp_path / "user", sandbox=True) as product,
        listen(("127.0.0.1", 0)) as database,
        listen(("127.0.0.1", 0)) as telemetry,
        listen(("127.0.0.1", 0)) as other,
    ):
        needed, harmless = f"port:{port_of(database)}", f"port:{port_of(telemetry)}"

        # A check that needs a server.
        needs_it = chain(step("dev", {"run": "echo two >> app.txt"}, check=dial(database)))
        run = product.start(needs_it, project)
        assert (stall(run)["reason"], names(run.get())) == ("check-refused", [needed])
        assert f"teamrun allow --run {run.id} {needed}" in product.cli("inbox").stdout
        inside = {"TEAMRUN_RUN": run.id}
        assert "for a person" in product.cli("allow", "--run", run.id, needed, env=inside, code=1).stderr
        with chromium() as browser, visit(browser, product) as page:
            go(page, "Inbox")
            expect(page.get_by_role("main")).to_contain_text(f"port {port_of(database)} on this machine")
            expect(page.get_by_role("main")).not_to_contain_text("--")
            button(page, "Allow and check again").click()
            expect(button(page, "Finish")).to_be_visible()
        assert (ended(run)["outcome"], run.get()["path"]) == ("passed", ["dev"])
        run.steer("cancel")

        # One that is red for its own reasons, on a terminal. The server is not asked about again.
        red = f"{dial(database)} && echo connected; {dial(telemetry)}; false"
        save_team(project, chain(step("dev", {"run": "date +%N >> app.txt"}, check=red), maxCycles=2))
        with Shell(product, "run", "ours", cwd=project) as terminal:
            terminal.expect("count it as [f]ailed")
            assert names(product.get("/api/inbox")[0]) == [harmless]
            terminal.type("f\r")
            terminal.expect("Cycles to add")
        assert product.get("/api/inbox")[0]["refusals"] == []
        product.dismiss_all()
        answers = {"allowed": [needed], "ignored": [harmless]}
        assert tomllib.loads(product.home.settings.read_text())["projects"] == {str(project): answers}
        assert not (project / ".teamrun/settings.toml").exists()

        # Set-up and a console, for one run only.
        project_settings(project, f"setup = '''{dial(other)} '''")
        product.cli("allow", "--remove", port_of(database), cwd=project)
        run = product.start(
            chain(step("dev", BUSY | {"run": f"{dial(database)} || true"})), project, workspace="worktree"
        )
        assert "set-up command" in stall(run)["detail"]
        run.steer("allow", allow=names(run.get()), scope="run")
        assert product.json("allow", cwd=project)["allowed"] == []
