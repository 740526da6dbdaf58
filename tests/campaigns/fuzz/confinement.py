"""Keeps generated requests inside the stage, and makes them meet real data and awkward values.

A field is generated freely only if it is listed here. One that names a folder, a program or a provider gets a value of
the stage's. Every other is left out: hosts, URLs, listen addresses, and whatever the API gains until it is listed.
"""

from copy import deepcopy

from tests.campaigns.fuzz.stage import SPLITTING

_FREE = {
    *("id", "task", "handoff", "workspace", "triggeredBy", "kind", "run", "trigger", "phase", "context", "step"),
    *("cycle", "dismissed", "limit", "here", "after", "version", "maxBytes", "from", "offset", "tokens", "costUsd"),
    *("time", "type", "text", "question", "back", "count", "to", "confirmed", "onlyAtEnd", "action", "scope", "name"),
    *("copyOf", "teams", "baseRevision", "role", "instructions", "model", "effort", "readOnly"),
    *("upTo", "column", "title", "description", "worktree", "parallel", "finish"),
    *("cron", "timezone", "catchUp", "webhook", "events", "perMinute", "maxOpen", "key", "olderThanDays", "dryRun"),
    *("savedWork", "tickets", "waitsFor", "before", "first", "change", "ticket", "device", "team", "agent"),
    *("onEnd", "search", "renames", "since", "visit", "tree", "days", "until", "anyway", "despitePr", "into", "reason"),
    *("comments", "code", "line", "side", "startLine", "onward", "merge", "onceEnded", "watch", "baseText", "was"),
    *("longestSilenceSeconds", "runChecks", "unconfinedChecks", "mine", "theirs", "base"),
}
_MAY_BE_PATHS = {"team", "agent", "name", "id"}
TEXTS = ("", " ", "\x00", "a\ud800", "\x1b[2J", "%", "..", "-x", "é" * 300, "x" * 5000, "İß\u202e", "a\r\nb")
NUMBERS = (0, -1, 2**31, 2**63, 10**400, 1e308, 1e-320, float("inf"), float("nan"))
AWKWARD = [
    *TEXTS,
    *NUMBERS,
    None,
    [],
    ["a\ud800"],
    {"a\ud800": 1},
    {"a": "\ud800"},
    {"a": 10**400},
    {"a": float("nan")},
]
ODD_ITEMS = [
    *([odd] for odd in AWKWARD),
    *([{"task": "Do.", key: odd}] for key in ("id", "task", "inputs", "provider", "model") for odd in AWKWARD),
    *([{"task": "Do.", "after": [odd], "inputs": {"tone": odd}}] for odd in AWKWARD),
]
_SETTINGS = ({"autoCommit": False}, {"maxAgents": 5}, {"clocks": {"silence": None}}, {"clocks": 1}, {"x": [None]})
_PLAIN_SETTINGS = ("maxAgents", "watchSeconds", "trustedReviewers", "quotas", "projects", "permissions")
_REFUSABLE = ("port:5432", "port:0", "host:example.test", "host:*", "variable:MADE_UP", "folder:", "socket:x")


class Confinement:
    def __init__(self, stage, random):
        self._project, self._env, self._random = stage.project, stage.product.env, random
        self.known = {}

    def __call__(self, value, name=None):
        if name in self.known and not isinstance(value, dict) and self._random.random() < 0.7:
            return self._random.choice(self.known[name])
        if isinstance(value, dict):
            return self.draft() if name in {"team", "mine", "theirs", "base"} else self._fields(value)
        if isinstance(value, list):
            return [self(item, name) for item in value]
        value = self._awkward(value)
        return value.replace("/", "") if name in _MAY_BE_PATHS and isinstance(value, str) else value

    def tickets(self):
        """The schema says only that an import is a file."""
        return [{"title": "Imported", "description": "Words", "column": "todo", "id": 1}] * self._random.randint(1, 2)

    def _fields(self, given):
        choose = self._random.choice
        pinned = {
            **dict.fromkeys(("project", "folder", "path"), self._folder),
            "env": lambda: self._env,
            "provider": lambda: choose(["scripted", "scripted", None, "no-such-cli"]),
            "check": lambda: {"command": "true", "silenceSeconds": self._awkward(60)},
            "wait": lambda: choose([0, 0, -1, "nan"]),
            "changes": lambda: choose([*_SETTINGS, {choose([*_PLAIN_SETTINGS, *TEXTS]): choose(AWKWARD)}]),
            **dict.fromkeys(("allow", "ignore", "remove"), lambda: [self._awkward(choose(_REFUSABLE))]),
            "inputs": lambda: {self._awkward("tone"): self._awkward("dry")},
            "items": lambda: choose([["More"], [{"task": "More", "after": ["a"]}], choose(ODD_ITEMS)]),
            "outcomes": lambda: {choose(["ask", "build/ask", *TEXTS]): [{self._awkward("ok"): choose(AWKWARD)}]},
            "flags": lambda: {self._awkward("ok"): self._awkward(choose([True, 1, "yes"]))},
        }
        if given.keys() & {"line", "tree"}:  # its path is of a file in the diff
            pinned["path"] = lambda: self._awkward("app.txt")
        if "name" in given and given.keys() & {"cron", "webhook"} and choose([True, False]):
            # Hardly any generated trigger has a team, and only one way to fire.
            left_out = choose([{"agent", "webhook", "events"}, {"agent", "cron", "timezone"}])
            whole = {"cron": "", "webhook": "standard"} | {k: v for k, v in given.items() if v} | {"team": "asking"}
            given = {name: value for name, value in whole.items() if name not in left_out}
        kept = (name for name in given if name in pinned or name in _FREE)
        return {name: pinned[name]() if name in pinned else self(given[name], name) for name in kept}

    def _awkward(self, value):
        if isinstance(value, bool) or value is None or self._random.random() > 0.15:
            return value
        return self._random.choice(TEXTS if isinstance(value, str) else NUMBERS)

    def _folder(self):
        odd = self._random.choice([".git", "app.txt", "gone", *(f"x{text}" for text in TEXTS)])
        return f"{self._project}/{odd}" if self._random.random() < 0.15 else str(self._project)

    def draft(self):
        choose, draft = self._random.choice, deepcopy(SPLITTING)
        of_team = ["name", "description", "maxCycles", "layout", "edges", "inputs", "onEnd", "budget", *TEXTS]
        of_step = ["each", "parallel", "keep", "judge", "inputs", "review", "onFailure", "kind"]
        part, fields = choose([(draft, of_team), (draft["nodes"][2], of_step)])
        if choose([True, False]):  # a merge needs two that are sound
            part[choose(fields)] = choose([*AWKWARD, "Fine", "Fine", choose(ODD_ITEMS)])
        return draft
