"""Where no sandbox can be made, nothing runs unconfined unless a person says so."""

import json
import re
import subprocess
import tomllib

from playwright.sync_api import expect

from tests.page.browser import button, chromium, dialog, menu, visit
from tests.support.product import TEAMRUN, Product, chain, step
from tests.support.runs import Shell, save_team

# The limit is that of a user namespace of the command's own, so the machine's stays as it is.
WITHOUT_NAMESPACES = ["unshare", "-Ur", "sh", "-c", 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"', "-"]
REMEDY = "user.max_user_namespaces=15000"


def without_namespaces(product, *arguments):
    """A service that this starts has none either."""
    argv = [*WITHOUT_NAMESPACES, TEAMRUN, *arguments, "--json"]
    return json.loads(
        subprocess.run(argv, env=product.env, cwd=product.folder, capture_output=True, check=False).stdout
    )


def test_a_start_asks_once_and_the_demo_and_rehearsals_run(tmp_path, project):
    save_team(project, chain(step("dev", {"run": "true"}, check="true")))
    with Product(tmp_path / "user", sandbox=True) as product:
        row = next(each for each in without_namespaces(product, "doctor")["checks"] if each["name"] == "sandbox")
        assert (row["ok"], row["required"], REMEDY in row["detail"]) == (False, True, True)
        without_namespaces(product, "token")
        assert product.json("demo")["status"] == "finished"
        product.cli("teams", "rehearse", "ours", cwd=project)

        refusal = product.cli("run", "ours", cwd=project, code=1).stderr
        assert (REMEDY in refusal, "--no-sandbox" in refusal, product.json("runs", cwd=project)) == (True, True, [])
        product.cli("run", "ours", "--no-sandbox", cwd=project, env={"TEAMRUN_RUN": "another"}, code=1)
        product.cli("run", "ours", "--no-sandbox", "--finish", cwd=project)
        trigger = product.json("triggers", "add", "nightly", "--team", "ours", "--cron", "0 3 1 1 *", cwd=project)
        assert REMEDY in product.http.post(f"/api/triggers/{trigger['id']}/fire").json()["detail"]

        with Shell(product, "run", "ours", "--finish", cwd=project) as terminal:
            terminal.expect(REMEDY)
            terminal.expect("[y/N]")
            terminal.type("y\r")
            terminal.expect("The sandbox is off")
            assert terminal.exit_code() == 0
        first = product.json("runs", cwd=project)[0]["id"]
        assert tomllib.loads(product.home.settings.read_text()) == {"sandbox": {"enabled": False}}
        assert product.http.post(f"/api/triggers/{trigger['id']}/fire").json()["outcome"] == "started"

        product.dismiss_all()
        product.configure({})
        with chromium() as browser, visit(browser, product) as page:
            page.goto(f"/runs/{first}")
            for answer in ("Do not start", "Go on without a sandbox"):
                assert product.home.settings.read_text() == ""
                menu(page, "Controls", "Run again")
                expect(dialog(page)).to_contain_text(REMEDY)
                button(page, answer).click()
            expect(page).not_to_have_url(re.compile(first))
        assert len(product.json("runs", cwd=project)) == 1
