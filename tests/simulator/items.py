"""The commands of team steps and items, carried out on `Files`."""

from teamrun.domain.candidates import Candidate, Combined, Updated
from teamrun.domain.items import checked_list
from teamrun.domain.launch import Plan
from teamrun.domain.run import commands as c
from teamrun.domain.run import results as r
from teamrun.domain.run.splits import Listed
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.spans import Span
from teamrun.domain.team import Item
from tests.simulator.files import MARKERS


def listed(step, items, earlier=()):
    named = checked_list(step, [Item.model_validate(item) for item in items], earlier)
    return {each.id: Listed(listing="1", after=each.after, provider=each.provider, model=each.model) for each in named}


class Items:
    def __init__(self, world):
        self.world, self.files = world, world.files
        self.reported = ["a", "b"]
        """What a step that lists items has reported."""
        self.is_red = lambda _content: False
        """Whether the check fails on merged files, beside the world's `checks`."""
        self.worktrees, self.passed = set(), set()
        self.landings = {}
        """By journal: the command, and its span."""
        self._cut = {}

    def carry_out(self, command):
        """None for a command of another kind."""
        work = getattr(self, f"_{command.do.replace('-', '_')}", None)
        return work(command) if work else None

    def _open_call(self, command):
        step = Plan(team=self.world.teams[command.revision]).team_step(command.step)
        items = step.each if isinstance(step.each, list) else self.reported
        return r.CallOpened(items=listed(step, items) if step.splits else {})

    def _cut_item(self, command):
        root = f"/items/{command.checkout}"
        if root not in self._cut:
            self._cut[root] = command.saved[1] if command.saved else self.files.snapshot(command.workspace).tree
            self.files.put(root, self._cut[root])
            self.worktrees.add(root)
        return r.ItemCut(files=self.files.snapshot(root), base=command.saved[0] if command.saved else self._cut[root])

    def _candidate(self, root, base):
        tree = self.files.snapshot(root).tree
        marked = [path for path, text in self.files.content(tree).items() if text == MARKERS]
        return Candidate(base=base, tree=tree, paths=self.files.changed(base, tree), marked=marked)

    def _save_item(self, command):
        return r.ItemSaved(candidate=self._candidate(command.root, command.base))

    def _update_item(self, command):
        tree, conflicts = self.files.merge(command.candidate.base, command.candidate.tree, command.onto.tree)
        self.files.put(command.root, tree)
        return r.ItemUpdated(updated=Updated(base=command.onto.tree, conflicts=conflicts + command.candidate.marked))

    def _close_item(self, command):
        work = command.candidate or (command.root and self._candidate(command.root, command.base))
        self.worktrees.discard(f"/items/{command.checkout}")
        return r.ItemClosed(work=work if work and work.base != work.tree else None)

    def _combine(self, command):
        base, conflicts = self.files.snapshot(command.workspace), {}
        tree = base.tree
        for name, work in command.candidates.items():
            merged, clashes = self.files.merge(work.base, work.tree, tree)
            if clashes or work.marked:
                conflicts[name] = clashes or work.marked
            else:
                tree = merged
        return r.ItemsCombined(
            combined=Combined(base=base, files=Snapshot(root=base.root, tree=tree), conflicts=conflicts)
        )

    def _verify(self, command):
        outcome = self.world.checks.pop(0) if self.world.checks else "pass"
        outcome = "fail" if self.is_red(self.files.content(command.files.tree)) else outcome
        self.passed |= {command.files.tree} if outcome == "pass" else set()
        return r.Verified(check=self.world.check_result(command.check.check, outcome, command.files.tree))

    def _land(self, command):
        base, files = command.combined.base, command.combined.files
        if command.journal not in self.landings:
            before = self.files.snapshot(base.root)
            merged, clashes = self.files.merge(base.tree, files.tree, before.tree)
            if before.tree != base.tree and (clashes or not command.insist):
                return r.Landed(span=None)
            self.files.put(base.root, merged)
            self.landings[command.journal] = (command, Span(before=before, after=self.files.snapshot(base.root)))
        return r.Landed(span=self.landings[command.journal][1])

    def _sum_up(self, command):
        return r.SummedUp(report=f"sum-{command.key}")

    def _release(self, _):
        self.worktrees.clear()


COMMANDS = [c.OpenCall, c.CutItem, c.SaveItem, c.UpdateItem, c.CloseItem, c.Combine, c.Verify, c.Land, c.SumUp]
