"""What the sandbox refuses is allowed with one action, and is not asked about again."""

import socket
import sys
import tomllib

from playwright.sync_api import expect

from tests.page.browser import button, chromium, go, visit
from tests.support.product import Product, chain, new_project, step, until
from tests.support.runs import Shell, ended, project_settings, save_team, stall


def dial(server):
    return f"{sys.executable} -c 'import socket; socket.create_connection((\"127.0.0.1\", {port_of(server)})).recv(0)'"


def port_of(server):
    return server.getsockname()[1]


def names(run):
    return [refusal["name"] for refusal in run["refusals"]]


def allow_in_the_inbox(product, port):
    with chromium() as browser, visit(browser, product) as page:
        go(page, "Inbox")
        expect(page.get_by_role("main")).to_contain_text(f"port {port} on this machine")
        expect(page.get_by_role("main")).not_to_contain_text("--")
        button(page, "Allow and check again").click()
        expect(button(page, "Finish")).to_be_visible()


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
        allow_in_the_inbox(product, port_of(database))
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
        project_settings(project, f"setup = '''{dial(other)}; true ${{DEPLOY_TOKEN?}} '''")
        product.cli("allow", "--remove", port_of(database), cwd=project)
        dials = chain(step("dev", {"run": f"until {dial(database)}; do sleep 0.5; done", "complete": False}))
        run = product.start(dials, project, env={"DEPLOY_TOKEN": "made-up"}, workspace="worktree")
        assert "set-up command" in stall(run)["detail"]
        assert "DEPLOY_TOKEN" in run.get()["warnings"][0]
        assert names(run.get()) == [f"port:{port_of(other)}", "variable:DEPLOY_TOKEN"]
        run.steer("allow", allow=names(run.get()), scope="run")
        offered = run.until(lambda now: now["refusals"])
        assert (names(offered), offered["moving"], product.get("/api/inbox")[0]["id"]) == ([needed], True, run.id)
        product.cli("allow", "--run", run.id, "--once", needed)
        until(lambda: run.heard(f"refused you: port {port_of(database)}"), "the agent to be told")
        assert not run.timeline("console"), "its console was reopened"
        assert product.json("allow", cwd=project)["allowed"] == []

        # Turning the sandbox off does not reach an open run, and an answer does.
        run = product.start(needs_it, project)
        stall(run)
        product.configure({"permissions": "full", "sandbox": {"enabled": False}})
        run.steer("recheck")
        assert stall(run)["reason"] == "check-refused"
        run.steer("allow", unconfinedChecks=True)
        assert ended(run)["outcome"] == "passed"
