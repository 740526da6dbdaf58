"""A person who starts a run, and cancels, rewinds or tells it at a random moment, most often just as its check ends."""

import itertools
import re
import time

from tests.campaigns.faults import audit, story
from tests.campaigns.faults.person import Person, RefusedError
from tests.support.product import step, team

ENTRIES = ["dev 1", "dev 2", "qa 1"]
"""The step and cycle of each entry on the way to the end."""
SLOW_TO_END = "(trap '' TERM; exec sleep 3600) &"
"""A leftover that ignores SIGTERM, and so stretches the check's clean-up to two seconds."""
DEMANDS = ["Add a blue file too.", "Add a green file too."]


def _definition(check, mode):
    def outcome(entry):
        return {"seconds": 0.1, "run": f"echo {entry} >> trail", "flags": {}}

    nodes = [step("dev", *map(outcome, ENTRIES[:2]), check=check), step("qa", outcome(ENTRIES[2]))]
    edges = [("dev", "dev", {"checkPassed": False}), ("dev", "qa", {"checkPassed": True})]
    return team(nodes, [("start", "dev"), *edges, ("qa", "end")], mode=mode)


class Disturber(Person):
    STUCK = "hang"

    def __init__(self, campaign, number, chance):
        super().__init__(campaign, number)
        self._chance = chance
        self.did = []

    def _play(self):
        chance = self._chance
        self._checks.touch()
        leftover = chance.choice([SLOW_TO_END, f"{story.STRAY};"])
        rewinds, cancels = chance.choice([(0, True), (0, True), (1, True), (1, False), (2, False), *[(0, False)] * 2])
        tells = not (rewinds or cancels)  # after a rewind an agent is rightly told everything again
        check = f"{leftover} sleep 0.2; echo >> {self._checks}; grep -q 'dev 2' trail"
        self._start(_definition(check, "team" if tells else "relay"))
        violations, rewound = [], None
        try:
            for _ in range(min(rewinds, self._campaign.rewinds)):
                self._await_moment()
                rewound = self._rewind() or rewound
            for text in DEMANDS * tells:
                self._await_moment()
                self.did.append("tell")
                self._ask("POST", "/tell", text=text)
            if cancels:
                self._await_moment()
                self.did.append("cancel")
                self._ask("POST", "/cancel")
            else:
                self._await(self._is_at_end)
                violations += self._audit_demands() if tells else self._audit_way(*rewound or (0, 0))
                self._ask("POST", "/finish")
        except RefusedError as error:
            return [("unexplained refusal", str(error))]
        self._await(lambda: self.view["status"] == ("cancelled" if cancels else "finished"))
        return [*violations, *audit.of_remains(self._run, self._project, self._campaign.descendants)]

    def _is_at_end(self):
        return self.view["status"] == "awaiting-finalization"

    def _await(self, condition, seconds=0.1):
        for _ in self._views(seconds):
            if condition():
                return

    def _await_moment(self):
        chance, ended = self._chance, self._checks.stat().st_size
        if chance.random() < 0.7:
            self._await(lambda: self._checks.stat().st_size > ended or self._is_at_end())
            time.sleep(chance.choice([0, chance.uniform(0, 0.3), chance.uniform(0, 2.2)]))
        else:
            time.sleep(chance.uniform(0, 4))

    def _trail(self):
        """The work that the workspace holds. An agent that was killed may have done a piece twice."""
        trail = self._project / "trail"
        return [entry for entry, _ in itertools.groupby(trail.read_text().splitlines() if trail.exists() else [])]

    def _rewind(self):
        """The entry that the run went back to, and when. None if that entry was too new to have a checkpoint."""
        reached, began = max(len(self._trail()), 1), time.time()
        target = self._chance.randrange(min(reached, len(ENTRIES)))
        name, cycle = ENTRIES[target].split()
        try:
            self._ask("POST", "/rewind", step=name, cycle=int(cycle))
        except RefusedError as error:
            if target == reached - 1 and "no checkpoint" in str(error):
                return None
            raise
        self.did.append("rewind")
        return target, began

    def _audit_demands(self):
        heard = audit.texts_by_agent(self._run.acts("hear"))
        for agent, text in itertools.product(("dev", "qa"), DEMANDS):
            if (count := "".join(heard[agent]).count(text)) != 1:
                yield f"{'repeated' if count else 'lost'} demand", f"{agent} heard {text!r} {count} times"
        if self.view["outcome"] != "passed":
            yield "lost demand", f"the run ended {self.view['outcome']}: {self.view['outcomeReason']}"

    def _audit_way(self, target, since):
        """From the last rewind on. Briefs that were heard while it was being asked for may come first."""
        texts = "".join(act["text"] for act in self._run.acts("hear") if act["at"] >= since)
        briefs = [" ".join(found) for found in re.findall(r"\(step (\w+), cycle (\d+) of", texts)]
        rest = ENTRIES[target:]
        for what, found, wanted in [
            ("briefs", briefs[-len(rest) :], rest),
            ("path", self.view["path"][-len(rest) :], [entry.split()[0] for entry in rest]),
            ("work", self._trail(), ENTRIES),
        ]:
            if found != wanted:
                yield "wrong way after rewind", f"from {rest[0]}, the {what} ended {found} instead of {wanted}"
