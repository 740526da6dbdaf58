"""The queue's rules, driven against a world in which a tree is the set of candidates that it holds."""

from dataclasses import dataclass, field

from hypothesis import given
from hypothesis import strategies as st

from teamrun.domain.checks import CheckResult, Executed
from teamrun.domain.merge_queue import Combine, Entry, Land, MergeQueue

NAMES = list("abcdefgh")


def tree_of(parts):
    return " ".join(sorted(parts))


@dataclass
class World:
    """Candidates in one of `clashes` conflict, and a tree that holds all of one of `faults` is red."""

    clashes: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    flakes: set = field(default_factory=set)
    """The numbers of the checks that fail for no reason."""
    mended_by: frozenset = frozenset()
    """A tree is red until it holds all of these."""
    check: str = "test"
    queue: MergeQueue = field(default_factory=MergeQueue)
    landed: frozenset = frozenset()
    combined: frozenset = frozenset()
    base: frozenset = frozenset()
    verdicts: list = field(default_factory=list)
    tips: list = field(default_factory=list)
    checks: int = 0
    has_seen: dict = field(default_factory=dict)

    def is_red(self, parts):
        return any(fault <= parts for fault in self.faults) or not self.mended_by <= parts

    def paths(self, name):
        return [f"shared{n}" for n, clash in enumerate(self.clashes) if name in clash]

    def add(self, name):
        self.queue.add(Entry(id=name, check=self.check, paths=[name, *self.paths(name)]))

    def begin(self):
        self.queue = MergeQueue.model_validate_json(self.queue.model_dump_json())
        return self.queue.move or self.queue.next_move()

    def step(self):
        if not (move := self.begin()):
            return False
        if isinstance(move, Combine):
            self.verdicts += self.combine(move.ids)
        elif isinstance(move, Land) and self.base != self.landed:
            self.queue.on_overtaken()
        elif isinstance(move, Land):
            self.landed = self.combined
            self.tips.append(self.landed)
            self.verdicts += self.queue.on_landed()
        else:
            self.checks += 1
            red = self.is_red(self.base if move.on_base else self.combined) or self.checks in self.flakes
            executed = Executed(exit_code=int(red), seconds=10, longest_silence_seconds=0)
            self.verdicts += self.queue.on_verified(CheckResult(command="test", executed=executed, tree="", log=""))
        return True

    def combine(self, ids):
        self.base = self.combined = self.landed
        conflicts = {}
        for name in ids:
            unseen = self.combined - self.has_seen.get(name, set())
            if paths := [path for path in self.paths(name) if any(path in self.paths(other) for other in unseen)]:
                conflicts[name] = paths
            else:
                self.combined |= {name}
        return self.queue.on_combined(tree_of(self.base), tree_of(self.combined), conflicts)

    def drain(self):
        for _ in range(1000):
            if not self.step():
                return
        raise AssertionError("The queue does not come to rest.")

    def play(self, arrivals):
        """Nobody resolves a conflict."""
        for name, steps in arrivals:
            self.add(name)
            for _ in range(steps):
                self.step()
        while self.queue.waiting and not self.queue.red_base:
            self.drain()
            for holder in list(self.queue.reserved):
                self.queue.release(holder)
        return self

    def kinds(self):
        return {verdict.id: verdict.kind for verdict in self.verdicts}


def groups(least):
    return st.lists(st.frozensets(st.sampled_from(NAMES), min_size=least, max_size=3), max_size=3)


ARRIVALS = st.builds(zip, st.permutations(NAMES), st.lists(st.integers(0, 6), min_size=8, max_size=8)).map(list)


def at_once(names):
    return [(name, 0) for name in names]


@given(groups(2), groups(1), ARRIVALS, st.sets(st.integers(1, 12), max_size=1))
def test_whatever_the_order_the_clean_land_once_and_nothing_red_or_conflicted_does(clashes, faults, arrivals, flakes):
    world = World(clashes, faults, flakes).play(arrivals)
    assert sorted(verdict.id for verdict in world.verdicts) == NAMES
    assert world.landed == {verdict.id for verdict in world.verdicts if verdict.has_landed}
    assert not any(world.is_red(tip) or any(len(tip & clash) > 1 for clash in clashes) for tip in world.tips)
    assert world.landed >= set(NAMES).difference(*clashes, *faults)
    for verdict in world.verdicts:
        if verdict.kind == "red":
            assert world.is_red(world.landed | {verdict.id})
        elif verdict.kind == "conflict":
            assert verdict.against
            assert set(verdict.against) <= world.landed


@given(groups(1), ARRIVALS, st.lists(st.tuples(st.integers(0, 30), st.sampled_from([*NAMES, "outsider"])), max_size=4))
def test_withdrawals_and_a_moving_base_let_nothing_unchecked_land(faults, arrivals, upsets):
    world, withdrawn = World(faults=faults), set()
    for moment in range(200):
        if moment < len(arrivals):
            world.add(arrivals[moment][0])
        world.begin()
        for name in (name for when, name in upsets if when == moment):
            if name == "outsider":
                world.landed |= {f"outsider{moment}"}
            elif any(entry.id == name for entry in world.queue.waiting) and world.queue.withdraw(name):
                withdrawn.add(name)
        world.step()
    assert not any(map(world.is_red, world.tips))
    assert world.landed.isdisjoint(withdrawn)
    assert sorted([*withdrawn, *(verdict.id for verdict in world.verdicts)]) == NAMES


@given(st.lists(st.integers(0, 4), min_size=12, max_size=12))
def test_no_clean_candidate_of_twelve_waits_longer_than_two_checks(pauses):
    world, came, left = World(), {}, {}
    for number, pause in enumerate([*pauses, 100]):
        if number < len(pauses):
            world.add(str(number))
            came[str(number)] = world.checks
        for _ in range(pause):
            world.step()
            left = dict.fromkeys(world.landed, world.checks) | left
    assert max(left[name] - came[name] for name in came) <= 2


@given(ARRIVALS, st.integers(0, 8))
def test_candidates_that_all_conflict_each_resolve_once(arrivals, slowness):
    world, away = World(clashes=[frozenset(NAMES)]), {}
    for moment in range(400):
        for name in (name for place, (name, pause) in enumerate(arrivals) if place * 7 + pause == moment):
            world.add(name)
        known = len(world.verdicts)
        world.step()
        for verdict in world.verdicts[known:]:
            if verdict.kind == "conflict":
                world.has_seen[verdict.id], away[moment + slowness] = world.landed, verdict.id
        if moment in away:
            world.add(away.pop(moment))
    assert world.landed == set(NAMES)
    assert len(world.verdicts) == 2 * len(NAMES) - 1


def test_a_culprit_is_found_by_halving_and_tried_twice():
    world = World(faults=[frozenset("f")]).play(at_once(NAMES))
    assert world.kinds() == dict.fromkeys(NAMES, "landed") | {"f": "red"}
    assert world.checks == 7


def test_a_red_that_does_not_repeat_lands_as_a_flake():
    for names in ("a", "abc"):
        world = World(flakes={1}).play(at_once(names))
        assert world.landed == set(names)
        assert world.verdicts[-1].check.is_red


def test_a_red_base_is_asked_about_once():
    held = World(mended_by=frozenset("abc")).play(at_once("a"))
    assert held.queue.needs_answer
    held.queue.decide("hold")
    held.play(at_once("b"))
    assert (held.landed, held.queue.needs_answer, bool(held.queue.red_base)) == (set(), False, True)
    assert held.play(at_once("c")).kinds() == dict.fromkeys("abc", "landed")

    merging = World(mended_by=frozenset("abc")).play(at_once("a"))
    merging.queue.decide("merge")
    checks = merging.checks
    assert merging.play(at_once("b")).kinds() == dict.fromkeys("ab", "unchecked")
    assert (merging.checks, merging.queue.gates_only_the_whole) == (checks, True)


def test_no_check_runs_without_one_or_on_a_tree_that_has_passed():
    unchecked, passed = World(check="").play(at_once("ab")), World()
    passed.queue.add(Entry(id="a", check="test", passed_tree="a"))
    passed.drain()
    assert (unchecked.kinds(), unchecked.checks) == (dict.fromkeys("ab", "unchecked"), 0)
    assert (passed.kinds(), passed.checks) == ({"a": "landed"}, 0)
