"""A person who steers a split run at random moments, then cancels it or does what it asks until it is merged."""

import itertools
import socket
import time
from collections import Counter
from contextlib import suppress

from tests.campaigns.faults import audit
from tests.campaigns.faults.person import Person, RefusedError, StuckError
from tests.campaigns.faults.splitter import CHECK, ITEMS, WORK
from tests.support.product import chain, step
from tests.support.repositories import commit, git

LINES = {"left": "left", "right": "right", "renames": "renamed", "calls": "called", "later": "later"}
"""What each item adds."""
MOMENTS = ["split", "item-started", "entered", "completed", "checking", "check-passed", "merged", "sent-back", "ended"]
"""Kinds of entry in the timeline. Each is written as something begins that a control can cut across."""
DEEDS = {
    "rewind": 3,
    "rewind item": 3,
    "undo": 1,
    "tell": 2,
    "tell item": 2,
    "merge": 2,
    "merge later": 1,
    "finish": 1,
    "grant": 2,
    "cycles": 1,
    "budget": 1,
    "retry item": 2,
    "drop item": 1,
    "take item": 1,
    "commit": 1,
}


def _definition(chance, check):
    keep = chance.choice(["all", "all", "all", "first", "best"])
    names = ITEMS if keep == "all" else dict.fromkeys(["left", "right", "renames"], ())
    items = [{"id": name, "task": f"Do the {name} part.", "after": after} for name, after in names.items()]
    dev = step("dev", {"seconds": 0.2, "run": WORK})
    each = chain(dev, *[step("qa", readOnly=True)] * chance.randint(0, 1), maxCycles=chance.choice([1, 3]))
    build = {"id": "build", "kind": "team", "team": each, "each": "plan", "parallel": 3, "keep": keep, "check": check}
    build |= {"judge": {"provider": "scripted"}} if keep == "best" else {}
    budget = {"budget": {"time": chance.randint(2, 15)}} if chance.random() < 0.3 else {}
    return chain(step("plan", {"report": {"items": items}}, readOnly=True), build, **budget)


def of_lines(statuses, lines, taken=()):
    """Main holds the line of each kept item once, and of no other. One that was `taken` may not have written yet."""
    found = Counter(lines)
    for name, line in LINES.items():
        is_kept = statuses.get(name) == "kept"
        if found[line] > is_kept:
            yield "repeated merge", f"{name} is {statuses.get(name)}, and main has its line {found[line]} times"
        elif is_kept and not (found[line] or taken):
            yield "lost merge", f"{name} is kept, and main lacks its line"


class Racer(Person):
    STUCK = "hang"

    def __init__(self, campaign, number, chance):
        super().__init__(campaign, number)
        self._chance, self._seen, self._port = chance, 0, None
        self._told, self._taken, self._amounts = {}, set(), itertools.count(1)
        self._is_apart = chance.random() < 0.6
        self.did = []

    def _play(self):
        chance = self._chance
        with socket.create_server(("127.0.0.1", 0), backlog=1024) as database:
            self._port = database.getsockname()[1]
            dial = f"bash -c ': </dev/tcp/127.0.0.1/{self._port}' && " * (chance.random() < 0.5)
            self._checks.touch()
            check = f"{dial}{{ {CHECK}; }} && echo $(grep -h '' *.txt) >> {self._checks}"
            self._start(_definition(chance, check), **{"workspace": "worktree"} if self._is_apart else {})
            deeds = chance.choices(list(DEEDS), list(DEEDS.values()), k=chance.randint(2, 6))
            for deed in deeds + ["cancel"] * (chance.random() < 0.4):
                self._await_moment()
                with suppress(RefusedError):  # a control may come at the wrong moment
                    self._do(deed)
                    self.did.append(deed)
            self._see_through()
        return [*self._audit_branch(), *self._audit_items(), *self._audit_demands(), *self.remains()]

    def _news(self):
        """The kinds of the timeline's new entries."""
        entries = self._ask("GET", "/timeline", after=self._seen)
        self._seen = entries[-1]["id"] if entries else self._seen
        return {entry["kind"] for entry in entries}

    def _await_moment(self):
        chance = self._chance
        awaited, pause = chance.choice([None, *MOMENTS]), chance.choice([0, 0, chance.uniform(0, 0.5)])
        self._news()
        for view in self._views(1):
            if not awaited or awaited in self._news() or not (view["moving"] or self._follow_remedy(view)):
                break
        time.sleep(pause)

    def _do(self, deed):
        chance, number = self._chance, next(self._amounts)
        items = [item["id"] for item in self.view["items"] if item["status"] in {"running", "waiting", "merging"}]
        name = chance.choice(items or list(ITEMS))
        item, text = f"build/{name}", f"Mind demand {number}."
        if deed == "commit":
            return self._is_apart and commit(self._project, {"app.txt": f"one\nby the person {number}\n"})
        route, fields = {
            "rewind": ("rewind", {"step": chance.choice(["plan", "build", "build"])}),
            "rewind item": ("rewind", {"step": f"{item}/dev"}),
            "tell": ("tell", {"text": text}),
            "tell item": ("tell", {"text": text, "to": item}),
            "merge later": ("finish", {"onceEnded": True, "merge": True}),
            "grant": ("allow", {"allow": [f"port:{self._port}"], "scope": "run"}),
            "cycles": ("add-cycles", {"count": 1}),
            "budget": ("budget", {"time": self.view["usage"]["seconds"] + chance.choice([3, 600])}),
        }.get(deed) or (deed.replace(" ", "-"), {"step": item} if deed.endswith("item") else {})
        self._ask("POST", f"/{route}", **fields)
        self._told |= {text: fields.get("to") and name} if route == "tell" else {}
        self._taken |= {name} if deed == "take item" else set()
        return None

    def _follow_remedy(self, view):
        """False if the run asks for nothing."""
        if view["question"]:
            raise StuckError(f"it asks: {view['question']['text']}")
        if not (stalled := view["stalled"]):
            return False
        deed = {"max-cycles": "cycles", "budget": "budget", "check-refused": "grant"}.get(stalled["reason"])
        if not deed:
            raise StuckError(f"it is stalled as {stalled}")
        with suppress(RefusedError):
            self._do(deed)
        return True

    def _see_through(self):
        for view in self._views(1):
            if view["status"] in {"finished", "cancelled"}:
                return
            if not (view["moving"] or self._follow_remedy(view)):
                if view["outcome"] == "failed" or view["unfinishedBecause"]:
                    raise StuckError(f"it is {view['outcome']}: {view['outcomeReason']} {view['unfinishedBecause']}")
                self._do("merge later")

    def _lines(self, tip):
        return git(self._project, "grep", "-h", "", tip).splitlines()

    def _landings(self):
        moves = (line.split(" ", 1) for line in git(self._project, "reflog", "--format=%H %gs", "main").splitlines())
        return [tip for tip, reason in moves if reason.startswith("teamrun")]

    def _audit_branch(self):
        passed = [sorted(line.split()) for line in self._checks.read_text().splitlines()]
        for number, tip in enumerate(self._landings()):
            if sorted(" ".join(self._lines(tip)).split()) not in passed:
                yield "unchecked tip", f"{tip} holds {self._lines(tip)}"
            if number:
                yield "repeated merge", f"main was moved again, to {tip}"

    def _audit_items(self):
        statuses = {item["id"]: item["status"] for item in self.view["items"]}
        for name in statuses:
            with suppress(RefusedError):  # one that never started has none
                self._ask("GET", "/diff", step=f"build/{name}")
        if self.view["outcome"] == "passed" and self.view["status"] == "finished":
            is_race = "later" not in statuses
            raced_again = is_race and (self._told or "commit" in self.did)  # on top of the first winner's work
            if not raced_again and (self._landings() or "finish" not in self.did):
                yield from of_lines(statuses, self._lines("main"), self._taken)
            if not (is_race or "drop item" in self.did) and set(statuses.values()) != {"kept"}:
                yield "lost item", f"the run passed with {statuses}"

    def _audit_demands(self):
        kept = {item["id"] for item in self.view["items"] if item["status"] == "kept"} - self._taken
        for text, name in self._told.items() if self.view["outcome"] == "passed" else ():
            hearers = {act["step"] for act in self._run.acts("hear") if text in act["text"]}
            if (not name or name in kept) and not any(each.endswith("/dev") for each in hearers):
                yield "lost demand", f"the run passed, though only {hearers or 'nobody'} heard {text!r}"

    def remains(self):
        """A run's own worktree stays where it holds work that was not merged."""
        own = self.view["workspace"] if self._is_apart and self.view["keptWork"] else None
        found = audit.of_remains(self._run, self._project, self._campaign.descendants)
        return [(kind, evidence) for kind, evidence in found if evidence.split()[0] != own]
