"""A team's file and its draft on the canvas are edited in turn, through the routes that the page uses."""

import json
import re
from itertools import count
from random import Random

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from teamrun.api.routes import teams

# Every value that a hand may edit is a word of its own: v1 for a text, s1 for an id. A comment names its step's phase.
TEAM = """\
# About the team. c1
name: Ours   # c2
description: 'v1'
maxCycles: 3 # c3
inputs:
  area: {default: v2}  # c4

nodes:  # c5
  - {id: start, kind: start}
  # c6 p1
  - id: s1   # c7 p1
    phase: p1
    role: "v3"  # c8 p1
    instructions: |  # c9 p1
      v4
      # no comment
    skills:
      # c10 p1
      - v5  # c11 p1
      - v6
    check:
      # c12 p1
      command: v7  # c13 p1
    # model: c14 p1

  # A heading. c15

  - {id: s2, phase: p2, role: v8, env: {A: v9}}  # c16 p2
  - id: s3
    phase: p3
    kind: team
    each: s1  # c17 p3
    team:
      # c18 p3
      nodes:
        - {id: start, kind: start}
        # c19 p4
        - id: s4
          phase: p4
          role: v10  # c20 p4
          instructions: >-
            v11
            folded
        - {
            id: s5,  # c21 p5
            phase: p5,
            # c22 p5
            role: v12,
          }
        - {id: end, kind: end}
      edges:
        - {from: start, to: s4}
        - {from: s4, to: s5}  # c23 p4 p5
        - {from: s5, to: end}
  - {id: end, kind: end}
# c24
edges:
  - {from: start, to: s1}  # c25 p1
  - {from: s1, to: s2}
  # c26 p2 p3
  - from: s2
    to: s3
  - from: s3
    to: end  # c27 p3
# The last word. c28
"""
AWKWARD = ["", ": yes", " # no comment", "\nsecond line\n", " 'single' \"double\"", " ", " é✓"]


def levels(team):
    yield team
    for step in team["nodes"]:
        if isinstance(step.get("team"), dict):
            yield from levels(step["team"])


def word(name):
    return re.compile(rf"(?<![\w-]){name}\b")


class Person:
    def __init__(self, seed):
        self.random, self.numbers = Random(seed), count(100)
        self.removed = set()

    def text(self):
        return f"v{next(self.numbers)}{self.random.choice(AWKWARD)}"

    def edit_by_hand(self, text):
        """The new text, and the word that was replaced in it with its replacement."""
        old = self.random.choice(sorted(set(re.findall(r"\b[vs]\d+\b", text))))
        new = f"{old[0]}{next(self.numbers)}"
        return word(old).sub(new, text).replace("\nedges:", f"\n# c{next(self.numbers)}\nedges:"), old, new

    def edit_on_canvas(self, draft):
        team = self.random.choice(list(levels(draft)))
        step = self.random.choice([each for each in team["nodes"] if each.get("phase")])
        edits = [self.rename, self.move, self.insert_after, self.describe]
        edits += [self.set_key, self.set_key, self.clear_key, self.remove] if step["kind"] == "agent" else []
        self.random.choice(edits)(team, step)

    def describe(self, team, _):
        team["description"] = self.text()

    def move(self, team, step):
        team["layout"][step["id"]] = {"x": next(self.numbers), "y": 0}

    def set_key(self, _, step):
        skills = [*step.get("skills", [])[1:], f"v{next(self.numbers)}"]
        values = {"role": self.text(), "instructions": self.text(), "check": self.text(), "skills": skills}
        key = self.random.choice(list(values))
        step[key] = values[key]

    def clear_key(self, _, step):
        step.pop(self.random.choice(["role", "instructions", "check", "skills", "env"]), None)

    def rename(self, team, step):
        old, new = step["id"], f"s{next(self.numbers)}"
        for part in (*team["nodes"], *team["edges"]):
            part |= {key: new for key in ("id", "each", "from", "to") if part.get(key) == old}
        team["layout"] = {new if key == old else key: place for key, place in team["layout"].items()}

    def insert_after(self, team, step):
        number = next(self.numbers)
        wire = next(each for each in team["edges"] if each["from"] == step["id"])
        team["nodes"].append({"id": f"s{number}", "kind": "agent", "phase": f"p{number}", "role": self.text()})
        team["edges"].append({"from": f"s{number}", "to": wire["to"]})
        wire["to"] = f"s{number}"

    def remove(self, team, step):
        others = [each for each in team["nodes"] if each is not step]
        if any(each.get("each") == step["id"] for each in others) or not any(each.get("phase") for each in others):
            return
        into, out = (next(each for each in team["edges"] if each[end] == step["id"]) for end in ("to", "from"))
        team["nodes"], team["edges"] = others, [each for each in team["edges"] if each is not out]
        team["layout"].pop(step["id"], None)
        into["to"] = out["to"]
        self.removed.add(step["phase"])


@pytest.fixture
def call(library):
    app = FastAPI()
    app.include_router(teams.router)
    app.dependency_overrides[teams.library_of_project] = lambda: library

    def request(method, path, **body):
        response = client.request(method, f"/api/teams/{path}", json=body or None)
        assert response.is_success, response.text
        return response.json()

    with TestClient(app) as client:
        yield request


def comments(text, unless_of=()):
    found = re.findall(r"#.*?\b(c\d+)\b(.*)", text)
    return sorted(name for name, phases in found if not set(phases.split()) & set(unless_of))


def untouched_lines(text, before, after):
    """Those of the file's steps, where nothing of the step has changed."""
    steps = [step for step in before["nodes"] if step in after["nodes"] and step["phase"]]
    names = [name for step in steps for name in (step["phase"], *re.findall(r"\bv\d+", json.dumps(step)))]
    return {line for line in text.splitlines() if any(word(name).search(line) for name in names) and "from" not in line}


@pytest.mark.parametrize("seed", range(10))
def test_what_is_stored_is_what_was_shown_and_nothing_untouched_changes(call, write, seed):
    person, path = Person(seed), write(TEAM)
    base = call("GET", "project/ship")
    for _ in range(4):
        draft = json.loads(json.dumps(base["team"]))
        for _ in range(person.random.randint(1, 3)):
            person.edit_on_canvas(draft)
        text, old, new = person.edit_by_hand(path.read_text())
        write(text)
        file = call("GET", "project/ship")

        merged = call("POST", "merge", base=base["team"], mine=draft, theirs=file["team"])
        whole = call("POST", "merge", base=base["team"], mine=draft, theirs=base["team"])["withMine"]
        assert new in json.dumps(merged["withTheirs"])
        if not merged["clashes"]:
            assert merged["withMine"] == merged["withTheirs"] == json.loads(word(old).sub(new, json.dumps(whole)))
        elif word(old).search(json.dumps(whole)):  # a list is one value
            assert [clash["what"].rpartition(": ")[2] for clash in merged["clashes"]] == ["Skills"]
        else:
            assert merged["withMine"] == whole
        shown = merged[person.random.choice(["withMine", "withTheirs"])]
        if any(each["severity"] == "error" for each in call("POST", "check", team=shown)["findings"]):
            assert "Removed" in [clash["mine"] for clash in merged["clashes"]]  # it came back beside its replacement
            shown = merged["withMine"]

        base = call("PUT", "project/ship", team=shown, baseRevision=file["revision"])
        stored = path.read_text()
        assert base["team"] == shown == call("GET", "project/ship")["team"]
        assert comments(stored, person.removed) == comments(text, person.removed)
        assert untouched_lines(text, file["team"], shown) - set(stored.splitlines()) <= comment_lines_of_wires(text)


def comment_lines_of_wires(text):
    return {line for line in text.splitlines() if re.search(r"\bc(23|25|26|27)\b", line)}


@pytest.mark.parametrize("way", ["copy", "again"])
def test_a_draft_takes_its_comments_into_a_new_file(call, write, way):
    path = write(TEAM)
    file = call("GET", "project/ship")
    draft = file["team"] | {"maxCycles": 9}
    path.unlink()
    if way == "copy":
        made = call("POST", "copy", team=draft, name="Ours", baseText=file["text"])
    else:
        made = call("PUT", "project/ship", team=draft, baseText=file["text"])
    assert made["text"] == TEAM.replace("maxCycles: 3", "maxCycles: 9")


def test_a_step_that_one_side_removed_and_the_other_edited_stays_or_goes_with_its_connections(call, write):
    write(TEAM)
    base = call("GET", "project/ship")["team"]
    mine, theirs = json.loads(json.dumps(base)), json.loads(json.dumps(base).replace('"v8"', '"Tester"'))
    mine["nodes"].pop(2)
    del mine["edges"][1:3]
    merged = call("POST", "merge", base=base, mine=mine, theirs=theirs)
    assert merged["clashes"] == [{"what": "Tester", "mine": "Removed", "theirs": "Kept, with edits"}]
    assert (merged["withMine"], merged["withTheirs"]) == (mine, theirs)


@pytest.mark.parametrize("junk", [{}, {"nodes": [1], "edges": None}, {"nodes": [{"id": "a"}] * 2}])
def test_a_half_formed_draft_is_merged_as_far_as_it_goes(call, write, junk):
    write(TEAM)
    base = call("GET", "project/ship")["team"]
    merged = call("POST", "merge", base=base, mine=junk | {"name": "Ours"}, theirs=base | {"name": "Theirs"})
    assert merged["withMine"] == junk | {"name": "Theirs"}


def test_a_draft_runs_under_its_teams_id(call, write):
    write(TEAM)
    team = call("GET", "project/ship")["team"]
    assert [call("POST", "one-off", team=team, id=given)["id"] for given in ("ship", None)] == ["ship", "ours"]


def test_findings_for_the_canvas_name_steps_by_their_titles(call, write):
    write(TEAM)
    team = call("GET", "project/ship")["team"]
    team["edges"].append({"from": "s1", "to": "s3"})
    fan_out = next(each for each in call("POST", "check", team=team)["findings"] if each["code"] == "invalid-fan-out")
    assert fan_out["message"].startswith("Connection s1 -> s3: s2, s3 run at once, as their connections from s1 ")
    assert fan_out["problem"].startswith("v8, s3 run at once, as their connections from v3 ")
    team["nodes"][3]["team"]["nodes"][1]["onFailure"] = "shrug"
    assert call("POST", "check", team=team)["findings"][0]["problem"].startswith("“On failure” must be ")
