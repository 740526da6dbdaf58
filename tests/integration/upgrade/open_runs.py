"""A run at each kind of rest, and in mid-step. A release brings it there, and today's code must bring it to its end."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tests.support.product import chain, step, team, until
from tests.support.runs import ANSWER, briefed, calling, once_there_is, project_settings

EDITS = {"run": "echo more >> app.txt"}
MEET = {"id": "meet", "kind": "join"}
LOOP = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"ok": False}), ("qa", "end", {"ok": True})]
FAN_OUT = [("start", "dev"), ("dev", "left"), ("dev", "right"), ("left", "meet"), ("right", "meet"), ("meet", "end")]
REFUSES, PASSES = {"flags": {"ok": False}}, {"flags": {"ok": True}}


def at_rest(run):
    run.wait()


@dataclass(frozen=True)
class Story:
    name: str
    definition: dict
    shown: tuple[str, str | None]
    """The run's status and the reason of its stall, at the upgrade."""
    path: list[str]
    """At its end."""
    remedy: tuple[str, dict] | None = None
    """What a person does after the upgrade."""
    reach: Callable = at_rest
    launch: dict = field(default_factory=dict)
    settings: str = ""

    def begin(self, product, project):
        if self.settings:
            project_settings(project, self.settings)
        run = product.start(self.definition | {"name": self.name}, project, **self.launch)
        self.reach(run)
        return run


def _then(action, **fields):
    def reach(run):
        run.wait()
        run.steer(action, **fields)
        run.wait()

    return reach


def _in_its_check(run):
    until(lambda: run.timeline("checking"))


def _one_branch_done(run):
    briefed(run, "right")
    run.until(lambda now: [each["id"] for each in now["steps"]] == ["right"])


def resting(gate):
    """`gate` is a file that is made after the upgrade."""
    answer, resume, hand_off = ("answer", {"text": "yes"}), ("resume", {}), ("handoff", {})
    asks, twice, qa = {"flags": {"needsInput": True}}, ["dev", "qa", "dev", "qa"], step("qa", REFUSES, PASSES)
    waiting, parked = ("waiting", None), chain(step("dev", EDITS), ANSWER, step("qa"))
    silent_check = {"command": f"test -e {gate} || sleep 600", "silenceSeconds": 1}
    return [
        Story("wait step", parked, waiting, ["dev", "ask", "qa"], answer),
        Story("in a worktree", parked, waiting, ["dev", "ask", "qa"], answer, launch={"workspace": "worktree"}),
        Story("consoles closed", parked, waiting, ["dev", "ask", "qa"], answer, _then("close-consoles")),
        Story("approval", chain(ANSWER | {"approval": True}, step("dev")), waiting, ["ask", "dev"], answer),
        Story("agent's question", chain(step("dev", asks)), waiting, ["dev"], ("answer", {"text": "x", "back": True})),
        Story(
            "question in a branch",
            team([step("dev"), step("left", ownWorktree=True), step("right", asks), MEET], FAN_OUT, mode="team"),
            waiting,
            ["dev", "left", "right"],
            answer,
        ),
        Story("at its end", team([step("dev", EDITS), qa], LOOP), ("awaiting-finalization", None), twice),
        Story(
            "rewound",
            chain(step("dev", EDITS), ANSWER),
            waiting,
            ["dev", "ask", "dev", "ask"],
            answer,
            _then("rewind", step="dev"),
        ),
        Story(
            "out of cycles",
            team([step("dev", EDITS), qa], LOOP, maxCycles=1),
            ("blocked", "max-cycles"),
            twice,
            ("add-cycles", {"count": 1}),
        ),
        Story(
            "no progress",
            team([step("dev"), step("qa", REFUSES, REFUSES, PASSES)], LOOP),
            ("blocked", "no-progress"),
            [*twice, "dev", "qa"],
            resume,
        ),
        Story(
            "over budget",
            chain(step("dev", {"run": once_there_is(gate)}), budget={"time": 2}),
            ("blocked", "budget"),
            ["dev"],
            ("budget", {"time": 9000}),
        ),
        Story(
            "no route",
            team([step("dev"), step("qa", {"flags": {"ok": "maybe"}})], LOOP),
            ("awaiting-finalization", "no-route"),
            ["dev", "qa"],
            ("handoff", {"to": "end"}),
        ),
        Story("manual", chain(step("dev", handoff="manual")), ("waiting", "manual-handoff"), ["dev"], hand_off),
        Story("failed", chain(step("dev", {"report": {"failed": True}})), ("waiting", "step-failed"), ["dev"], resume),
        Story("idle", chain(step("dev", {"complete": False})), ("waiting", "no-completion"), ["dev"], hand_off),
        Story(
            "check cut off",
            chain(step("dev", check=silent_check)),
            ("waiting", "check-cut-off"),
            ["dev"],
            ("recheck", {}),
        ),
        Story(
            "read-only broken",
            chain(step("qa", EDITS, readOnly=True)),
            ("waiting", "read-only-broken"),
            ["qa"],
            ("restore", {}),
        ),
        Story(
            "set-up failed",
            chain(step("dev")),
            ("waiting", "machine-fault"),
            ["dev"],
            resume,
            launch={"workspace": "worktree"},
            settings=f'setup = "test -e {gate}"',
        ),
        Story("paused", chain(step("dev")), ("paused", "paused"), ["dev"], resume, _then("pause")),
    ]


def at_work(gate):
    works, running = {"run": f"{once_there_is(gate)}; echo done >> app.txt"}, ("running", None)
    writes = {"calls": [calling("team_send", to="qa", text="Start with the parser.")]}
    return [
        Story(
            "in mid-step",
            chain(step("dev", writes), step("qa", works), step("docs"), mode="team"),
            running,
            ["dev", "qa", "docs"],
            reach=lambda run: briefed(run, "qa"),
        ),
        Story(
            "in mid-check",
            chain(step("dev", check=once_there_is(gate)), step("qa")),
            running,
            ["dev", "qa"],
            reach=_in_its_check,
        ),
        Story(
            "in mid-fan-out",
            team([step("dev"), step("left", EDITS, worktree="auto"), step("right", works), MEET], FAN_OUT),
            running,
            ["dev", "left", "right"],
            reach=_one_branch_done,
        ),
    ]


def stories(gate):
    return resting(gate) + at_work(gate)
