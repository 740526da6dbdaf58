"""The merge queue: which candidates to try together, and what a conflict or a red check means.

Its driver asks `next_move`, carries the move out, and reports what came of it. One move is under way at a time.
"""

from collections.abc import Collection
from typing import Annotated, Literal

from pydantic import Field

from teamrun.domain.checks import CheckResult
from teamrun.domain.model import Model

MOST_TOGETHER = 64
MOST_PATHS = 50
"""Of a candidate's paths. They only spare agents needless conflicts, so the list need not be whole."""
MOST_RECENT = 20
MOST_NAMED = 5
PATIENCE = 2
"""How often in a row a landing yields to a base that has changed under it."""

RedBaseAnswer = Literal["hold", "merge"]


class Entry(Model):
    id: str
    check: str = ""
    """Names what must pass on the merged result. Only entries with the same are tried together. Empty: nothing."""
    paths: list[str] = []
    passed_tree: str | None = None
    """Files that this check has passed on already."""
    is_alone: bool = False
    """It is tried with no other."""
    comes_back: bool = True
    """False: no agent would resolve its conflict, so it is told of one at once, and nobody waits for it."""


class Combine(Model):
    """Merge these onto the base as it is now, in order, leaving out each that conflicts."""

    move: Literal["combine"] = "combine"
    ids: list[str]


class Verify(Model):
    """Run set-up and the check: on the combined tree, or on the base alone."""

    move: Literal["verify"] = "verify"
    ids: list[str]
    on_base: bool = False


class Land(Model):
    """Make the combined tree the new base, unless the base has changed."""

    move: Literal["land"] = "land"
    ids: list[str]
    insist: bool = False
    """The base keeps changing, as under a person's hands, so only changes to the same files are to stop it."""


Move = Annotated[Combine | Verify | Land, Field(discriminator="move")]


class Verdict(Model):
    """A candidate has left the queue. Unless it has landed, it may come back mended."""

    id: str
    kind: Literal["landed", "unchecked", "conflict", "red"]
    paths: list[str] = []
    """Those that conflict."""
    against: list[str] = []
    """The latest landings that it may clash with."""
    check: CheckResult | None = None
    """The red run. Of a candidate that has landed, one that did not repeat: the check is flaky."""

    @property
    def has_landed(self) -> bool:
        return self.kind in {"landed", "unchecked"}


class Trial(Model):
    """Candidates that merge cleanly, on their way to landing."""

    ids: list[str]
    check: str
    base: str
    tree: str
    stage: Literal["merged", "base", "base again", "passed", "unchecked"] = "merged"
    red: CheckResult | None = None


class Suspicion(Model):
    """Candidates that are red together on one base."""

    ids: list[str]
    base: str
    tree: str
    red: CheckResult


class MergeQueue(Model):
    waiting: list[Entry] = []
    move: Move | None = None
    trial: Trial | None = None
    suspicion: Suspicion | None = None
    green: tuple[str, str] | None = None
    """The check and tree of the latest base that is known to pass."""
    reserved: dict[str, list[str]] = {}
    """The paths in which a candidate's conflicts are being resolved. Others that touch them wait, as they would
    otherwise overtake it, and have it resolve again and again."""
    recent: list[Entry] = []
    red_base: CheckResult | None = None
    """Nothing lands, as the base is red by itself. A new candidate, an answer or `look_again` starts another try."""
    answer: RedBaseAnswer | None = None
    has_news: bool = False
    """A candidate has come since the trial was put together."""
    overtaken: int = 0

    @property
    def needs_answer(self) -> bool:
        return self.red_base is not None and self.answer is None

    @property
    def gates_only_the_whole(self) -> bool:
        """Merges are not checked, so the driver owes one check when the last has landed."""
        return self.answer == "merge"

    def add(self, entry: Entry) -> None:
        if any(each.id == entry.id for each in self.waiting):
            return
        entry = entry.model_copy(update={"paths": entry.paths[:MOST_PATHS]})
        self.waiting.insert(0 if self.reserved.pop(entry.id, None) else len(self.waiting), entry)
        self.look_again()

    def release(self, name: str) -> None:
        """A candidate that was sent back will not return soon, so nobody waits for it."""
        self.reserved.pop(name, None)

    def withdraw(self, name: str) -> bool:
        """False if it is too late, as the candidate is being landed."""
        if isinstance(self.move, Land) and name in self.move.ids:
            return False
        self.release(name)
        self._remove([name])
        if self.suspicion and name in self.suspicion.ids:
            self.suspicion = None
        if self.trial and name in self.trial.ids:
            self.trial = None
        if self.move and name in self.move.ids:  # it may be back, with other work, before the move has ended
            self.move = self.move.model_copy(update={"ids": []})
        if not self.waiting:
            self.red_base = None
        return True

    def decide(self, answer: RedBaseAnswer) -> None:
        self.answer = answer
        if answer == "merge":
            self.look_again()

    def look_again(self) -> None:
        self.red_base, self.has_news = None, True

    def waits_for(self, name: str) -> str | None:
        """The candidate whose resolution this one waits for."""
        paths = {path for entry in self.waiting if entry.id == name and entry.comes_back for path in entry.paths}
        return next((holder for holder, held in self.reserved.items() if not paths.isdisjoint(held)), None)

    def next_move(self) -> Move | None:
        """None while a move is under way, or nothing can be done."""
        if self.move or self.red_base:
            return None
        if not (trial := self.trial):
            self.move, self.has_news = Combine(ids=ids) if (ids := self._batch()) else None, False
        elif trial.stage in {"passed", "unchecked"}:
            self.move = Land(ids=trial.ids, insist=self.overtaken >= PATIENCE)
        else:
            self.move = Verify(ids=trial.ids, on_base=trial.stage != "merged")
        return self.move

    def on_failed(self) -> None:
        """The move could not be carried out, and `next_move` offers it again."""
        self.move = None

    def on_combined(self, base: str, tree: str, conflicts: dict[str, list[str]]) -> list[Verdict]:
        ids, self.move = self.move.ids if self.move else [], None
        entries = {entry.id: entry for entry in self.waiting}
        if not ids:
            return []
        if self.suspicion and (self.suspicion.base != base or conflicts):
            self.suspicion = None
        merged = [name for name in ids if name not in conflicts]
        # A conflict with a candidate that has not landed is none yet, since that one may be red.
        with_base = ids[: ids.index(merged[0])] if merged else ids
        verdicts = [verdict for name in with_base if (verdict := self._send_back(entries[name], conflicts[name]))]
        if any(map(self.waits_for, merged)):
            self.suspicion = None
        elif merged:
            self.trial = Trial(ids=merged, check=entries[merged[0]].check, base=base, tree=tree)
            if self.green == (self.trial.check, tree) or any(entries[name].passed_tree == tree for name in merged):
                self.trial.stage = "passed"
            if not self.trial.check or self.gates_only_the_whole:
                self.trial.stage = "unchecked"
        return verdicts

    def on_verified(self, result: CheckResult) -> list[Verdict]:
        """A check that was cut off has not passed: a merge can make tests hang."""
        self.move, trial, passed = None, self.trial, result.executed.passed
        if not trial:
            return []
        if trial.stage == "merged" and passed:
            trial.stage = "passed"
        elif trial.stage == "merged":
            trial.red = result
            if self.green == (trial.check, trial.base):
                return self._narrow(trial, result)
            trial.stage = "base"
        elif passed and trial.red:
            self.green = (trial.check, trial.base)
            return self._narrow(trial, trial.red)
        elif trial.stage == "base":
            trial.stage = "base again"
        else:
            self.trial, self.suspicion = None, None
            # Together with those that came meanwhile, the candidates may yet mend the base.
            self.red_base = None if self.has_news else result
        return []

    def on_landed(self) -> list[Verdict]:
        trial, suspicion = self.trial, self.suspicion
        self.move, self.trial, self.suspicion, self.overtaken = None, None, None, 0
        if not trial:
            return []
        self.recent = [*self.recent, *self._remove(trial.ids)][-MOST_RECENT:]
        if trial.stage == "unchecked":
            return [Verdict(id=name, kind="unchecked") for name in trial.ids]
        self.green = (trial.check, trial.tree)
        if suspicion and (rest := [name for name in suspicion.ids if name not in trial.ids]):
            self.suspicion = suspicion.model_copy(update={"ids": rest, "base": trial.tree})
        flake = suspicion.red if suspicion and suspicion.tree == trial.tree else None
        return [Verdict(id=name, kind="landed", check=flake) for name in trial.ids]

    def on_overtaken(self) -> None:
        """The base changed before the landing, so what was checked is not what would land."""
        self.move, self.trial, self.suspicion = None, None, None
        self.overtaken += 1

    def _batch(self) -> list[str]:
        if self.suspicion:
            return self.suspicion.ids[: max(1, len(self.suspicion.ids) // 2)]
        held = {path for paths in self.reserved.values() for path in paths}
        free = [entry for entry in self.waiting if held.isdisjoint(entry.paths) or not entry.comes_back]
        if free and free[0].is_alone:
            return [free[0].id]
        return [entry.id for entry in free if entry.check == free[0].check and not entry.is_alone][:MOST_TOGETHER]

    def _send_back(self, entry: Entry, paths: list[str]) -> Verdict | None:
        paths = paths[:MOST_PATHS]
        entry.paths = list(dict.fromkeys([*paths, *entry.paths]))[:MOST_PATHS]
        if self.waits_for(entry.id):
            return None
        self._remove([entry.id])
        self.reserved |= {entry.id: paths} if entry.comes_back else {}
        against = [each.id for each in self.recent if not set(paths).isdisjoint(each.paths)]
        return Verdict(id=entry.id, kind="conflict", paths=paths, against=against[-MOST_NAMED:])

    def _narrow(self, trial: Trial, red: CheckResult) -> list[Verdict]:
        """The trial is red on a green base. A candidate is blamed once the same tree has been red twice."""
        earlier, self.trial = self.suspicion, None
        if earlier and len(trial.ids) == 1 and earlier.tree == trial.tree:
            self.suspicion = None
            self._remove(trial.ids)
            against = [each.id for each in self.recent[-MOST_NAMED:]]
            return [Verdict(id=trial.ids[0], kind="red", check=red, against=against)]
        self.suspicion = Suspicion(ids=trial.ids, base=trial.base, tree=trial.tree, red=red)
        return []

    def _remove(self, ids: Collection[str]) -> list[Entry]:
        removed = [entry for entry in self.waiting if entry.id in ids]
        self.waiting = [entry for entry in self.waiting if entry.id not in ids]
        return removed
