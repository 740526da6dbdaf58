from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamrun.domain.routing import route
from teamrun.domain.team import Team
from teamrun.domain.team_parts import MAX_STEPS, MAX_WAYS_OUT
from teamrun.domain.validation import check_team
from tests.unit.store.teams.samples import PROVIDERS

KINDS = {"start": "start", "end": "end", "j": "join", "k": "join", "w": "wait", "x": "command"}


def team(*edges, without=(), extra=(), settings=None, **steps):
    """An edge is "from>to", alone or with its `when` and `match`. A step's kind follows from its id."""
    connections = []
    for edge in edges:
        ends, *condition = (edge,) if isinstance(edge, str) else edge
        connections.append(dict(zip(("from", "to", "when", "match"), (*ends.split(">"), *condition), strict=False)))
    ids = dict.fromkeys([*(c[key] for c in connections for key in ("from", "to")), *steps])
    nodes = [{"id": i, "kind": KINDS.get(i, "agent"), **steps.get(i, {})} for i in ids if i not in without]
    return Team.model_validate({"name": "t", "nodes": [*nodes, *extra], "edges": connections, **(settings or {})})


def findings(team):
    return check_team(team, PROVIDERS, "claude")


def line(**fields):
    return team("start>a", "a>end", a=fields)


def choice(*ways, **fields):
    """Step a leads to b, c, d... on the given conditions."""
    targets = [f"t{i}" for i in range(len(ways))]
    out = [(f"a>{t}", *(way if isinstance(way, tuple) else (way,))) for t, way in zip(targets, ways, strict=True)]
    return team("start>a", *out, *(f"{t}>end" for t in targets), a=fields)


def terms(*pairs):
    return [{"flag": flag, "equals": value} for flag, value in pairs]


READERS = {"a": {"readOnly": True}, "b": {"readOnly": True}}
FAN = ("start>a", "start>b", "a>j", "b>j", "j>end")
LONG = ("start>a", "start>b", "a>c", ("c>a", {"f": False}), "c>j", "b>j", "j>end")
AREA = {"inputs": {"area": {"default": "src"}}}

ERRORS = [
    (team("a>end"), [("no-start", None)]),
    (team("start>a", "a>a"), [("no-end", None)]),
    (team("start>a", "a>end", "s>a", s={"kind": "start"}), [("several-starts", "s")]),
    (team("start>a", ("a>y", {"f": 1}), "a>end", without=["y"]), [("unknown-step", 1)]),
    (team("start>a", "a>end", "a>end"), [("duplicate-connection", 2)]),
    (choice({"f": 1, "g": 2}, {"g": "2", "f": 1}, {}), [("same-condition", 2)]),
    (choice({"f": True}, ({"f": "true"}, "any"), {}), [("same-condition", 2)]),
    (choice(terms(("f", True), ("f", False)), {}), [("contradiction", 1)]),
    (team("start>a", ("a>start", {"f": 1}), "a>end"), [("into-start", 1)]),
    (team("start>a", "a>end", "end>a"), [("out-of-end", 2)]),
    (team("start>a", ("a>b", {"f": 1}), "a>end"), [("no-way-out", "b")]),
    (team("start>j", "j>k", ("k>j", {"f": 1}), "k>end"), [("join-loop", "j"), ("join-loop", "k")]),
    (team("start>a", "start>b", "a>end", "b>e", e={"kind": "end"}), [("invalid-fan-out", "start")]),
    (team(*FAN, ("a>e", {"f": 1}), e={"kind": "end"}), [("invalid-fan-out", 5)]),
    (team(*FAN, ("a>end", {"f": 1})), [("invalid-fan-out", "start")]),
    (team("start>c", "c>a", "c>b", ("a>c", {"f": 1}), *FAN[2:]), [("invalid-fan-out", 3)]),
    (team("start>d", "d>c", "c>a", "c>b", ("a>d", {"f": 1}), *FAN[2:]), [("invalid-fan-out", 4)]),
    (team(*FAN, "start>c", "c>end"), [("invalid-fan-out", "start")]),
    (team("start>a", "start>b", "a>b", "b>end", **READERS), [("invalid-fan-out", 1)]),
    (line(instructions="In {{inputs.area}}."), [("unknown-input", "a")]),
    (team("start>w", "w>end", w={"question": "{{ inputs.area }}?"}), [("unknown-input", "w")]),
    (team("start>end", settings={"inputs": {"a b": None}}), [("bad-id", None)]),
    (team("start>end", settings={"inputs": {"a-b": None, "A_B": None}}), [("duplicate-id", None)]),
    (team("start>x", "x>end", x={"run": "make", "env": {"A=B": "c"}}), [("bad-value", "x")]),
    (team("start>a", "a>A", "A>end"), [("duplicate-id", "A")]),
    (team("start>a", "a>end", extra=[{"id": "a"}]), [("duplicate-id", "a")]),
    *((team(f"start>{i}", f"{i}>end"), [("bad-id", i)]) for i in ("../a", "a b", "-a", "a.lock", "a\n", "a" * 65)),
    (line(provider="cluade"), [("unknown-provider", "a")]),
    (line(effort="hihg"), [("unknown-effort", "a")]),
    (line(env={"A=B": "c"}), [("bad-value", "a")]),
    (line(skills=["../x"]), [("bad-value", "a")]),
    (line(check={"command": "make", "flag": "needsInput"}), [("bad-value", "a")]),
    (team("start>end", settings={"conventions": "../rules.md"}), [("bad-value", None)]),
    (team("start>end", extra=[{"id": f"n{i}"} for i in range(MAX_STEPS)]), [("too-large", None)]),
    (choice(*({"f": i} for i in range(MAX_WAYS_OUT + 1))), [("too-large", "a")]),
]

WARNINGS = [
    (choice({" f": True}, {}), [("flag-spaces", 1)]),
    (team(("start>a", {"f": True}), "a>end"), [("start-condition", 0)]),
    (choice({"f": True}), [("open-case", "a")]),
    (choice({"f": "yes"}, {"f": "no"}), [("open-case", "a")]),
    (choice({"f": True}, {"g": True}, {}), [("equal-match", 2)]),
    (team("start>end", "a>end"), [("unreachable", "a")]),
    (team("start>a", ("a>b", {"f": 1}), "a>end", "b>b"), [("endless", "b")]),
    (team(*FAN, a={"readOnly": True}), [("shared-tree", "start")]),
    (team(*LONG, a={"readOnly": True}, b={"readOnly": True}), [("shared-tree", "start")]),
    (team(*LONG, a={"worktree": "same"}, b={"worktree": "same"}), [("shared-tree", "start")]),
    (team(*LONG, a={"ownWorktree": True}), [("no-effect", "c")]),
    (team("start>x", "x>end", x={"run": "make {{inputs.area}}"}, settings=AREA), [("unknown-placeholder", "x")]),
    (team("start>x", ("x>a", {"ok": True}), "x>end", "a>end", x={"run": "make"}), [("check-flag", 1)]),
    (line(provider="plain", effort="high"), [("no-effect", "a")]),
    (choice({"checkpassed": True}, {}, check="make"), [("check-flag", 1)]),
    (choice({"checkPassed": "yes"}, {}, check="make"), [("check-flag", 1)]),
    (team("start>end", settings={"freeForm": True}), [("no-effect", None)]),
]

SOUND = [
    team("start>end"),
    team(*FAN, **READERS),
    team(*LONG, a={"worktree": "auto"}),
    team(*LONG, ("j>a", {"g": False}), b={"ownWorktree": True}),
    team("start>a", "start>w", "a>end", "w>end"),
    team("start>x", "start>k", "k>a", "k>b", "x>j", *FAN[2:], x={"run": True}, **READERS),
    team("start>a", "a>end", a={"instructions": "{{inputs.area}}, not ${{ inputs.ref }}"}, settings=AREA),
    team(*FAN, a={"ownWorktree": True}),
    team("start>c", ("c>end", {"f": True}), "c>a", "c>b", "a>c", "b>c", **READERS),
    team("start>w", ("w>w", {"again": True}), "w>end"),
    choice({"f": True}, {"f": False}),
    choice({"f": True, "g": True}, ({"f": False, "g": False}, "any")),
    choice({"f": True}, {"g": True}, {"f": True, "g": True}, {}),
    choice({"checkPassed": True}, {"checkPassed": False}, {"checkTimedOut": True}, check="make"),
    choice({"checkPassed": True}, {"checkPassed": False, "checkTimedOut": False}, check="make"),
]


def places(team):
    return [(f.severity, f.code, f.node if f.edge is None else f.edge) for f in findings(team)]


@pytest.mark.parametrize(("faulty", "expected"), ERRORS, ids=[expected[0][0] for _, expected in ERRORS])
def test_an_error_is_tied_to_its_step_or_connection(faulty, expected):
    assert places(faulty) == [("error", *finding) for finding in expected]


@pytest.mark.parametrize(("faulty", "expected"), WARNINGS, ids=[expected[0][0] for _, expected in WARNINGS])
def test_a_warning_is_tied_to_its_step_or_connection(faulty, expected):
    assert places(faulty) == [("warning", *finding) for finding in expected]


@pytest.mark.parametrize("sound", SOUND)
def test_a_sound_team_has_no_findings(sound):
    assert findings(sound) == []


def test_an_end_that_cannot_be_reached_is_an_error():
    assert places(team("start>a", "a>a", end={})) == [("error", "no-path", "start"), ("warning", "unreachable", "end")]


def test_messages_offer_the_nearest_name():
    assert "Did you mean 'claude'?" in findings(line(provider="Cluade"))[0].message
    assert "Did you mean 'claude'?" in check_team(line(), PROVIDERS, "cluade")[0].message
    assert "Choose from low, medium, high." in findings(line(effort="zzz"))[0].message


def test_an_open_case_is_spelled_out():
    [finding] = findings(choice({"f": True}, {"f": False, "g": True}))
    assert "f=false, g=false" in finding.message


def test_conditions_too_intricate_to_settle_get_a_warning():
    wide = [({f"f{i}_{n}": True for n in range(20)}, "any") for i in range(MAX_WAYS_OUT)]
    assert "open-case" in [finding.code for finding in findings(choice(*wide))]


conditions = st.tuples(
    st.dictionaries(st.sampled_from("fgh"), st.booleans(), min_size=1), st.sampled_from(["all", "any"])
)


@settings(max_examples=200)
@given(st.lists(conditions, min_size=1, max_size=6))
def test_a_case_is_open_exactly_when_some_flags_take_no_connection(ways):
    drawn = choice(*ways)
    leaving = [edge for edge in drawn.edges if edge.source == "a"]
    every_report = (dict(zip("fgh", values, strict=True)) for values in product([True, False], repeat=3))
    stalls = any(not route(leaving, flags) for flags in every_report)
    assert ("open-case" in [finding.code for finding in findings(drawn)]) == stalls
