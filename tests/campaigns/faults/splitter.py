"""A person whose run splits into items that clash, and is merged into a branch that has moved meanwhile."""

import re
from collections import Counter

from tests.campaigns.faults import audit
from tests.campaigns.faults.person import Person, StuckError
from tests.support.product import chain, step
from tests.support.repositories import commit, git

ITEMS = {"left": [], "right": [], "renames": [], "calls": [], "later": ["left"]}
"""Each with those that it comes after. Left and right conflict, and the next two are red only together."""
LINES = ["one", "left", "right", "later", "renamed", "called", "by the person"]
"""What main's files hold in the end."""
CHECK = "sleep 0.3; ! { test -e old-caller.txt && test -e renamed.txt; } && ! grep -q '^<<<' app.txt"
# An agent that was killed may do its work twice, so that changes nothing.
WORK = r"""
sed -i '/^[<=>]\{7\}/d' app.txt
case $TEAMRUN_ITEM in
  left|right) grep -qx $TEAMRUN_ITEM app.txt || echo $TEAMRUN_ITEM >> app.txt;;
  renames) echo renamed > renamed.txt;;
  calls) test -e new-caller.txt || echo called > old-caller.txt;;
  later) grep -qx left app.txt && echo later > later.txt;;
esac
if test -e renamed.txt -a -e old-caller.txt; then mv old-caller.txt new-caller.txt; fi
"""
_BEGUN = re.compile(r"/dev, cycle 1 of.*?## Your item: (\S+)", re.DOTALL)


def _definition():
    items = [{"id": name, "task": f"Do the {name} part.", "after": after} for name, after in ITEMS.items()]
    plan = step("plan", {"seconds": 0.1, "report": {"items": items}}, readOnly=True)
    each = chain(step("dev", {"seconds": 0.2, "run": WORK}), step("qa", {"seconds": 0.1}, readOnly=True))
    return chain(plan, {"id": "build", "kind": "team", "team": each, "each": "plan", "parallel": 4, "check": CHECK})


def of_items(begun, merged, lines, landings):
    """The items that agents began and that the run merged, main's lines, and how often teamrun moved main."""

    def once(names):
        return Counter(re.sub(r"merge-\d+", "the conflict with main", name) for name in names)

    expected = once([*ITEMS, "merge-0"])
    for kind, found, wanted in [
        ("item", once(begun), expected),
        ("merge", once(merged), expected),
        ("merge", Counter(lines), Counter(LINES)),
        ("merge", Counter({"a landing on main": landings}), Counter(["a landing on main"])),
    ]:
        yield from ((f"lost {kind}", name) for name in wanted - found)
        yield from ((f"repeated {kind}", name) for name in found - wanted)


class Splitter(Person):
    def _play(self):
        project = self._project
        self._start(_definition(), workspace="worktree")
        self._await("awaiting-finalization")
        commit(project, {"app.txt": "one\nby the person\n"})
        self._ask("POST", "/finish", onceEnded=True, merge=True)
        self._await("finished")

        begun = [found[1] for text in self._heard() if (found := _BEGUN.search(text))]
        merges = (entry["text"].removeprefix("Merged ") for entry in self._timeline() if entry["kind"] == "merged")
        lines = git(project, "grep", "-h", "", "main").splitlines()
        moves = [line.split(" ", 1) for line in git(project, "reflog", "--format=%H %gs", "main").splitlines()]
        landings = sum(reason.startswith("teamrun") for _, reason in moves)
        violations = list(of_items(begun, [name for each in merges for name in each.split(", ")], lines, landings))
        for tip, _ in moves:
            if {"old-caller.txt", "renamed.txt"} <= set(git(project, "ls-tree", "--name-only", tip).split()):
                violations.append(("red tip", tip))
        if self.view["outcome"] != "passed" or git(project, "status", "--porcelain"):
            violations.append(("lost merge", f"it is {self.view['outcome']}: {git(project, 'status', '--porcelain')}"))
        self.view = None
        return [*violations, *audit.of_remains(self._run, project, self._campaign.descendants)]

    def _await(self, status):
        for view in self._views(5):
            if view["status"] == status and not view["moving"]:
                return
            if view["question"]:
                raise StuckError(f"it asks: {view['question']['text']}")
