"""The team that every run of the campaign plays, and all that its agents must be told on the way."""

from tests.support.product import step, team

PATH = ["dev", "dev", "gate", "left", "right", "qa", "dev", "gate", "left", "right", "qa"]
QUESTIONS = 3
REPLY = "A scripted reply to"
STRAY = "(env -i setsid sleep 3600 > /dev/null 2>&1 &)"
"""Leaves a process with no parent, no variables and a session of its own, as a CLI that is killed can."""


def summary(name, cycle):
    return f"The agent went through step {name} in cycle {cycle}, and hands on."


def answer(name, number):
    return f"Answer {number} to {name}."


def _outcome(name, cycle, **more):
    return {"seconds": 0.2, "summary": summary(name, cycle), "flags": {}, **more}


def _say(tool, to, text):
    return [{"tool": tool, "arguments": {"to": to, "text": text}}]


OUTCOMES = {
    "dev": [
        _outcome("dev", n, run=f"touch built-{n}", calls=_say("team_ask", "qa", f"Question {n} of dev."))
        for n in (1, 2, 3)
    ],
    "left": [_outcome("left", n, calls=_say("team_send", "dev", f"Remark {n} of left.")) for n in (1, 2)],
    "right": [_outcome("right", n, run=STRAY) for n in (1, 2)],
    "qa": [_outcome("qa", 1, flags={"needsInput": True, "good": False}), _outcome("qa", 2, flags={"good": True})],
}


def _brief(name, cycle, *handed):
    return ("brief", name, f"(step {name}, cycle {cycle} of", handed)


# The kind of text, who must hear it, the words that tell it, and what it must carry.
TEXTS = [
    _brief("dev", 1),
    _brief("dev", 2, summary("dev", 1)),
    _brief("dev", 3, summary("qa", 1)),
    *(_brief(name, n, summary("dev", n + 1), answer("gate", n)) for name in ("left", "right") for n in (1, 2)),
    *(_brief("qa", n, summary("left", n), summary("right", n)) for n in (1, 2)),
    *(("message", "qa", f"Question {n} of dev.", ()) for n in (1, 2, 3)),
    *(("message", "dev", f"Remark {n} of left.", ()) for n in (1, 2)),
    ("answer", "qa", f"your question:\n\n{answer('qa', 1)}", ()),
]


def definition(check_log, providers):
    """A loop through a check, a wait, a fan-out with an own checkout, a question, and a loop back."""
    check = f'echo "$(date +%s) $(ls built-* | wc -l)" >> {check_log}; {STRAY}; sleep 0.3; test -f built-2'
    fields = {"dev": {"check": check}, "right": {"ownWorktree": True}, "qa": {"readOnly": True}}
    nodes = [
        {"id": name, "provider": providers[name], **fields.get(name, {})}
        if name in providers
        else step(name, *outcomes, **fields.get(name, {}))
        for name, outcomes in OUTCOMES.items()
    ]
    edges = [
        ("start", "dev"),
        ("dev", "dev", {"checkPassed": False}),
        ("dev", "gate", {"checkPassed": True}),
        *(edge for name in ("left", "right") for edge in (("gate", name), (name, "qa"))),
        ("qa", "dev", {"good": False}),
        ("qa", "end", {"good": True}),
    ]
    return team([*nodes, {"id": "gate", "kind": "wait", "question": "Go on?"}], edges, mode="team", freeForm=True)
