"""A person who starts one run, answers its questions and finishes it, and does nothing else for it."""

import time

from tests.campaigns.faults import audit, story
from tests.campaigns.faults.person import Person

LAST_TEXTS_SECONDS = 45


class Player(Person):
    def __init__(self, campaign, number):
        super().__init__(campaign, number)
        order = ("claude", "codex") if number % 2 else ("codex", "claude")
        self.providers = dict(zip(("dev", "qa"), order, strict=True)) if campaign.model else {}

    def _play(self):
        self._start(story.definition(self._checks, self.providers))
        answers = self._answer_to_the_end()
        deadline = time.monotonic() + LAST_TEXTS_SECONDS  # a remark may still be on its way
        while any(kind == "lost message" for kind, _ in audit.of_texts(self._heard())) and time.monotonic() < deadline:
            time.sleep(0.2)
        self._ask("POST", "/finish")
        violations = [*audit.of_texts(self._heard()), *audit.of_acts(acts := self._run.acts())]
        violations += audit.of_checks(self._checks, self._campaign.hosts_killed)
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
        answers = 0
        for view in self._views(5):
            if view["status"] == "awaiting-finalization":
                break
            if question := view["question"]:
                name, answers = question["step"], answers + 1
                text = story.answer(name, view["path"].count(name))
                self._ask("POST", "/answer", text=text, question=question["id"], back=name == "qa")
        return answers

    def _heard(self):
        heard = audit.texts_by_agent(self._run.acts("hear"))
        for name in self.providers:
            if conversation := self._campaign.model.conversations.get((self._task, name)):
                heard[name] = conversation.heard
        return heard
