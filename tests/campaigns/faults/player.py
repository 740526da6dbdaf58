"""A person who starts one run, answers its questions and finishes it, and does nothing else for it."""

import json
import time
import uuid
from collections import defaultdict

import httpx2

from tests.campaigns.faults import audit, story
from tests.support.product import Run, new_project

STUCK_SECONDS = 100
LAST_TEXTS_SECONDS = 45


class StuckError(Exception):
    pass


class Player:
    def __init__(self, campaign, number):
        self._campaign, self._product = campaign, campaign.product
        self._task, self._project = f"campaign run {number}", campaign.project(number)
        self._checks = self._project.with_suffix(".checks")
        order = ("claude", "codex") if number % 2 else ("codex", "claude")
        self.providers = dict(zip(("dev", "qa"), order, strict=True)) if campaign.model else {}
        self.view = None
        self._run = None

    def play(self):
        """The violations."""
        try:
            violations = self._play()
        except StuckError as error:
            violations = [("needed help", str(error))]
        if violations and self._run:
            timeline = self._ask("GET", "/timeline")
            lines = (f"{each['at'][11:23]} {each['text']} {each['detail']}\n" for each in timeline)
            self._project.with_suffix(".story").write_text("".join(lines) + json.dumps([self.view, self._heard()]))
            self._ask("POST", "/dismiss")
        return [(kind, f"{self._project}: {evidence}") for kind, evidence in violations]

    def _play(self):
        team_file = new_project(self._project).with_suffix(".json")
        team_file.write_text(json.dumps(story.definition(self._checks, self.providers)))
        launch = {"team": str(team_file), "folder": str(self._project), "task": self._task, "env": self._product.env}
        self._run = Run(self._product, self._ask("POST", "", **launch)["id"])
        answers = self._answer_to_the_end()
        deadline = time.monotonic() + LAST_TEXTS_SECONDS  # a remark may still be on its way
        while any(kind == "lost message" for kind, _ in audit.of_texts(self._heard())) and time.monotonic() < deadline:
            time.sleep(0.2)
        self._ask("POST", "/finish")
        violations = [*audit.of_texts(self._heard()), *audit.of_acts(acts := self._run.acts())]
        violations += audit.of_checks(self._checks)
        violations += audit.of_remains(self._run, self._project, self._campaign.descendants)
        if self.view["path"] != story.PATH:
            violations.append(("step entered again", f"the path was {self.view['path']}"))
        if answers != story.QUESTIONS:
            violations.append(("lost answer", f"{answers} answers were needed"))
        if len({act["conversation"] for act in acts}) != len(story.OUTCOMES) - len(self.providers):
            violations.append(("conversation lost", "a scripted agent had two"))
        self.view = None
        return violations

    def _answer_to_the_end(self):
        answers, version, moved = 0, "", time.monotonic()
        while True:
            changes = self._ask("GET", "/changes", after=2**53, version=version, wait=5)
            if not self.view or changes["run"]["path"] != self.view["path"]:
                moved = time.monotonic()
            self.view, version = changes["run"], changes["version"]
            if self.view["status"] == "awaiting-finalization":
                return answers
            if question := self.view["question"]:
                name, answers = question["step"], answers + 1
                text = story.answer(name, self.view["path"].count(name))
                self._ask("POST", "/answer", text=text, question=question["id"], back=name == "qa")
            if time.monotonic() - max(moved, self._campaign.last_fault) > STUCK_SECONDS:
                raise StuckError(f"it stands at {self.view['path']}, stalled as {self.view['stalled']}")

    def _heard(self):
        heard, agents = defaultdict(list), {}
        for act in self._run.acts("hear"):
            agent = agents.setdefault(act["conversation"], act["text"].partition("You are ")[2].partition(" ")[0])
            heard[agent].append(act["text"])
        for name in self.providers:
            if conversation := self._campaign.model.conversations.get((self._task, name)):
                heard[name] = conversation.heard
        return heard

    def _ask(self, method, path, **fields):
        """As the command line does, a request that was cut is sent again under its id."""
        path = f"/api/runs{f'/{self._run.id}' if self._run else ''}{path}"
        given = {"params": fields} if method == "GET" else {"json": {"id": uuid.uuid4().hex, **fields}}
        began = time.monotonic()
        while time.monotonic() - max(began, self._campaign.last_fault) < STUCK_SECONDS:
            try:
                response = self._campaign.http.request(method, path, **given)
            except httpx2.TransportError as error:
                problem = repr(error)
            else:
                if response.is_success:
                    return response.json()
                problem = response.text
                if response.status_code != httpx2.codes.SERVICE_UNAVAILABLE:
                    break
            time.sleep(0.2)
        raise StuckError(f"{method} {path}: {problem}")
