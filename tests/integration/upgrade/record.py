"""`python -m tests.integration.upgrade.record NAME` adds a backup to those that must open after an upgrade.

It holds the database, with a run at each kind of rest and in mid-step. Record under a new name after a release, with
the released code. Never replace a sample: it stands for users' data.
"""

import sys
import tempfile
from pathlib import Path

from tests.integration.backlog.helpers import ASKS, add_ticket, add_trigger, ok, save_team, start_ticket
from tests.integration.upgrade.open_runs import stories
from tests.support.product import Product, chain, new_project, step, team, until
from tests.support.runs import BUSY, briefed, calling

SAMPLES = Path(__file__).parent / "samples"
FOLDER = "/FOLDER"
"""In a sample that is SQL, it stands for the folder that held the home and the project."""


def finished(product, project):
    """A ticket's run, which went twice round a check."""
    note = calling("team_post_note", text="Mind the cache.")
    dev = step(
        "dev",
        {"calls": [note]},
        {"report": {"risks": ["Untested on Sundays"]}},
        check="mkdir .git/tried && exit 1; exit 0",
    )
    edges = [("start", "dev"), ("dev", "dev", {"checkPassed": False}), ("dev", "end", {"checkPassed": True})]
    name = save_team(project, team([dev], edges, name="Finished"), "finished")
    run = start_ticket(product, add_ticket(product, project, "Mend the cache", team=name))
    run.wait()
    run.steer("finish")


def parked(product, project):
    """A trigger's run."""
    name = save_team(project, chain(step("plan"), ASKS, name="Parked"), "parked")
    trigger = add_trigger(product, project, name="Nightly", team=name, cron="0 0 29 2 *", timezone="UTC")
    ok(product.http.post(f"/api/triggers/{trigger['id']}/fire", json={}))
    until(lambda: product.get("/api/inbox"))


def in_mid_step(product, project):
    spec = step("spec", {"calls": [calling("team_send", to="build", text="Start with the parser.")]})
    run = product.start(chain(spec, step("build", BUSY), name="At work", mode="team"), project)

    briefed(run, "build")


def main(name):
    settings = {"machineName": "machine"}
    with tempfile.TemporaryDirectory(prefix="sample-") as folder, Product(Path(folder, "user"), settings) as product:
        for number, story in enumerate(stories(Path(folder, "gate"))):
            story.begin(product, new_project(Path(folder, f"project-{number}")))
        project = new_project(Path(folder, "project"))
        finished(product, project)
        parked(product, project)
        in_mid_step(product, project)
        add_ticket(product, project, "Write the manual", description="All of it.", column="backlog")
        product.cli("backup", "create", SAMPLES / f"{name}.tar.gz")


if __name__ == "__main__":
    main(sys.argv[1])
