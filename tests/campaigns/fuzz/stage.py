"""A service with some data of each kind, which can start no agent CLI, `ssh` or `gh`."""

import json
import shutil
from contextlib import contextmanager

from tests.support.product import Product, chain, new_project, step, team
from tests.support.repositories import git
from tests.support.runs import ANSWER, calling, save_team

ASKING = chain(ANSWER, name="Asking")
_TONE = {"inputs": {"tone": {"default": "plain"}}}
BUILD = {"id": "build", "kind": "team", "team": chain(ANSWER, **_TONE), "each": ["a", "b"], "review": True}
_SIDE_BY_SIDE = [("start", "ask"), ("start", "build"), ("ask", "end"), ("build", "end")]
SPLITTING = team([ANSWER, BUILD], _SIDE_BY_SIDE, name="Asking", **_TONE)
"""It waits with a question, and with a list to review."""
_WORK = {"run": "echo two > app.txt", "calls": [calling("team_post_note", text="A note.")]}
_WORKING = chain(step("dev", _WORK, check="echo checked"), ANSWER, name="Working")
_PHASED = {"slug": "phased", "name": "P", "phases": [{"name": "a", "agents": [{"mode": "code", "instruction": "Do."}]}]}


def _programs(folder):
    folder.mkdir(parents=True)
    for name in ("git", "sh", "cat", "bash", "basename", "sed", "uname"):
        (folder / name).symlink_to(shutil.which(name))
    shell = folder / "login-shell"  # a real one would read the machine's profile, and its PATH
    shell.write_text('#!/bin/sh\nexec sh -c "$4"\n')
    shell.chmod(0o755)
    return {"PATH": str(folder), "SHELL": str(shell)}


@contextmanager
def staged(folder):
    with Product(folder / "user", {"provider": "scripted"}, _programs(folder / "bin")) as product:
        yield Stage(product, new_project(folder / "project"))


class Stage:
    def __init__(self, product, project):
        self.product, self.project = product, project
        save_team(project, _WORKING, "working")
        self._worked = product.start("working", project)
        self._worked.wait()
        self._asking = None

    def _make(self, method, path, **body):
        return self.product.http.request(method, path, params={"project": str(self.project)}, json=body)

    def restock(self):
        """Puts back what requests have used up, and returns real values by the name of their field."""
        product, project = self.product, self.project
        save_team(project, SPLITTING, "asking")
        (project / ".roo/teams").mkdir(parents=True, exist_ok=True)
        (project / ".roo/teams/phased.json").write_text(json.dumps(_PHASED))
        self._make("DELETE", "/api/tickets/batch")
        if not self._asking or self._asking.get()["status"] != "waiting":
            self._asking = product.start("asking", project)
            self._asking.wait()
        for run in product.get("/api/runs"):
            if run["id"] not in {self._asking.id, self._worked.id}:
                product.http.post(f"/api/runs/{run['id']}/dismiss")
        for trigger in product.get("/api/triggers"):
            product.http.delete(f"/api/triggers/{trigger['id']}")
        for kind in ("skills", "prompts"):
            self._make("PUT", f"/api/library/{kind}", name="ours", scope="project", text="Be brief.")
        self._make("PUT", "/api/library/agents", name="ours", scope="project", step=step("dev"))
        trigger = self._make("POST", "/api/triggers", name="ours", team="asking", webhook="github").json()
        logs = [log.name for log in (product.home.run_folder(self._worked.id) / "checks").glob("*.log")]
        return {
            "run": [self._asking.id, self._worked.id],
            "ticket": [self._make("POST", "/api/tickets", title="Ours", team="asking").json()["id"]],
            "trigger": [trigger["id"]],
            "team": ["asking", "asking", "phased"],
            "agent": [None, None, "ours"],
            "name": ["ours", *logs],
            "scope": ["project", "global"],
            "step": ["dev", "ask", "build", "build", "build/a", "build/a/ask"],
            "to": ["ask", "end", "build/a"],
            "tree": [git(project, "rev-parse", "HEAD^{tree}")],
            "into": [None, None, "other"],
            "question": [None],
            "baseRevision": [None],
            "cron": ["0 3 1 1 *"],
            "timezone": ["Europe/Paris"],
        }
