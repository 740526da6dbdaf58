"""A person steers a split run at random moments, while its agents and the machine do nothing wrong.

So every loss is the rules' own. Each piece of work is a file of its own, which says what its agent had been told.
"""

from random import Random

from teamrun.domain.addresses import covers, place_of
from teamrun.domain.console import ConsoleState
from teamrun.domain.run import commands as c
from teamrun.domain.run import events as e
from teamrun.domain.run.context import Run
from teamrun.domain.run.splits import DEMANDED, Fate, Listed
from teamrun.domain.run.stalls import Reason
from teamrun.domain.snapshot import Worktree
from teamrun.domain.team_parts import Budget, Check
from tests.simulator.chaos import WatchedWorld, follow_remedy
from tests.simulator.files import MARKERS
from tests.simulator.teams import CHECK, LOOP, READ_ONLY, calling, team
from tests.simulator.world import ROOT

PORT = "port:5432"
CLASHING = {"a", "b"}
"""These items also write the same file."""
RED_TOGETHER = {"a", "c"}
"""Until an agent that sees the work of both has mended it."""


def _is_red(files):
    return files.keys() >= RED_TOGETHER and "mended" not in files


def _split(dice, *, nests):
    inner = _split(dice, nests=False) if nests else None
    called = dice.choice([team("start>dev>end"), team(*LOOP, mode="team", qa=READ_ONLY, dev=CHECK, max_cycles=2)])
    keep = dice.choice(["all"] * 4 + ["first", "best"])
    each = [{"id": name, "task": name} for name in "abcd"[: dice.randint(2, 2 if nests else 4)]]
    each[-1]["after"] = ["a"] * (keep == "all" and dice.random() < 0.5)
    options = {"judge": {"provider": "claude"}} if keep == "best" else {}
    called = team("start>team>end", team=inner) if nests else called
    return calling(called, each=each, keep=keep, parallel=dice.randint(1, 4), **options)


def random_split_team(dice):
    steps = {"team": _split(dice, nests=dice.random() < 0.15), "max_cycles": dice.randint(1, 3)}
    steps |= {"budget": Budget(time=dice.uniform(20, 300))} if dice.random() < 0.3 else {}
    return dice.choice(
        [
            lambda: team("start>team>end", **steps),
            lambda: team("start>plan>team>qa>end", plan=READ_ONLY, qa=READ_ONLY, **steps),
            lambda: team("start>team>qa", "qa>end if ok", "qa>fix if !ok", "fix>qa", qa=READ_ONLY, **steps),
        ]
    )()


class RacedWorld(WatchedWorld):
    def __init__(self, seed):
        self.dice = dice = Random(seed)
        self.asked_for, self.told, self.excused, self.taken = set(), {}, set(), set()
        self.written, self.saved = {}, set()
        """Each piece of work with its step, and those that some snapshot has kept."""
        worktree = dice.choice([None, Worktree(path=ROOT, branch="teamrun/r1")])
        self.needs_port = dice.random() < 0.4
        check = Check(command="make test")
        super().__init__(random_split_team(dice), eager=False, project_check=check, worktree=worktree)
        self.items.is_red = _is_red

    def feed(self, event):
        self.asked_for |= {event.id} if isinstance(event, e.Control) else set()
        return super().feed(event)

    def carry_out(self, command):
        if isinstance(command, c.RunCheck | c.Verify) and self.needs_port and not self.state.allowances.answers(PORT):
            self.checks, self.refusals[type(command)] = ["fail"], [PORT]
        if isinstance(command, c.Conclude) and command.may_land:
            self._check_what_lands(command)
        roots = [root for root, _ in command.open_items.values()] if isinstance(command, c.Release) else []
        roots += [each.root for each in command.files] if isinstance(command, c.Rewind) else []
        self.saved.update(*map(self.files.at, roots))
        super().carry_out(command)
        # A save only reads, so one whose visit has been taken back does no harm.
        if isinstance(command, c.CloseItem) or (isinstance(command, c.SaveItem) and command.visit in self.state.visits):
            at_work = {each.spec.profile.cwd for each in self.host.consoles.values() if each.in_turn}
            assert command.root not in at_work, "an item is saved while its agent works"
        if isinstance(command, c.CloseItem) and (work := self.results[-1].work):
            self.saved.update(self.files.content(work.tree))

    def work(self, console):
        agent = self.state.agents.get(console.spec.agent)
        visit = agent and self.state.visits.get(agent.briefed)
        if visit and visit.phase == "working":
            if not visit.step.read_only:
                self._write(visit, agent)
            choice = (
                {"winner": self.dice.choice(each).id} if (each := Run(self.state, self.now).attempts(visit)) else {}
            )
            self.complete(f"@{agent.id}", ends_turn=False, ok=True, **choice)
        console.report(ConsoleState.IDLE)

    def _write(self, visit, agent):
        said = [each.delivery.said[1] for each in self.host.heard if each.agent == agent.id and each.delivery.said]
        self.written[name := f"work{len(self.written)}"] = visit.step.id
        self.files.write(visit.root, name, (visit.step.id, max(said, default=0)))
        if CLASHING & set(visit.step.id.split("/")) or self.files.at(visit.root).get("log") == MARKERS:
            self.files.write(visit.root, "log")
        if (item := place_of(visit.step.id).split("/")[-2:][0]) in RED_TOGETHER:
            self.files.write(visit.root, item, "done")
        if _is_red(self.files.at(visit.root)):
            self.files.write(visit.root, "mended", "done")

    def _check_what_lands(self, command):
        tree, pieces = self.files.snapshot(ROOT).tree, self.files.at(ROOT)
        assert command.passed_tree == tree, "what lands is not what passed"
        assert ("make test", tree) in self.green, "what lands has not been checked"
        assert MARKERS not in pieces.values(), "markers land"
        assert not _is_red(pieces), "what lands is red"
        pieces = [piece for name, piece in pieces.items() if name in self.written]
        items = {f"{item.step}/{item.id}": item for item in self.view.items}
        for address, item in items.items():
            is_there = any(covers(address, step) for step, _ in pieces)
            is_excused = any(covers(address, each) for each in self.excused | self.taken)
            if item.status == "kept":
                assert is_there or is_excused, f"{address} is kept, and its work is not there"
            elif not Run(self.state, self.now).graph.nodes[item.step].is_race:
                assert self.excused, f"it passed without {address}, which nobody dropped"
        for number, to in self.told.items():
            is_left = any(covers(each, to) or covers(to, each) for each in self.excused | self.taken)
            is_out = any(covers(address, to) and item.status != "kept" for address, item in items.items())
            is_met = any(heard >= number for step, heard in pieces if covers(to, step) or f"/{DEMANDED}-" in step)
            assert is_met or is_left or is_out or to.count("/") > 1, (
                f"it passed, and no work meets what {to!r} was told"
            )

    def check_remains(self):
        assert self.asked_for <= {verdict.id for verdict in self.record.verdicts}, "a request got no answer"
        assert (self.host.consoles, self.state.pending, self.items.worktrees) == ({}, {}, set())
        lost = {name: step for name, step in self.written.items() if name not in {*self.saved, *self.files.at(ROOT)}}
        assert not lost, "work is neither merged nor saved"


def _steer(world, dice):
    items = [f"{item.step}/{item.id}" for item in world.view.items] or ["team/a"]
    item, steps = dice.choice(items), [node.id for node in world.team.nodes[1:] if node.kind != "end"]

    def tell(to=""):
        if world.control("tell", text="More", to=to).accepted:
            world.told[world.state.last_said] = to

    def undo():
        ways = [each for each in world.record.checkpoints.values() if each.before_rewind]
        return ways and world.control("rewind", checkpoint=ways[-1].model_copy(deep=True))

    deeds = {
        tell: 3,
        lambda: tell(item): 3,
        lambda: world.rewind(dice.choice(steps)): 3,
        lambda: world.rewind(f"{item}/dev"): 4,
        undo: 2,
        lambda: world.control("loop-back", step=f"{item}/dev"): 1,
        lambda: world.control("add-items", step="team", items={"e": Listed(listing="2")}): 0.5,
        lambda: world.control("finish", merge=True): 3,
        lambda: world.control("finish", merge=True, once_ended=True): 1,
        lambda: world.control("cancel"): 0.7,
        lambda: world.allow(PORT): 2,
        lambda: world.add_cycles(1): 1,
        lambda: _raise_budget(world, dice.choice([20, 1000])): 1,
        lambda: world.control("retry-item", step=item): 2,
        lambda: world.control("drop-item", step=item).accepted and world.excused.add(item): 1,
        lambda: world.taken.add(item) or world.take(item): 1,
        lambda: world.control(dice.choice(["pause", "resume"])): 1,
        world.restart: 1,
    }
    dice.choices(list(deeds), list(deeds.values()))[0]()


def _raise_budget(world, seconds):
    return world.request(e.RaiseBudget, budget=Budget(time=world.state.stopwatch.seconds + seconds + 0.5))


def _a_person_left_a_demand_unmet(world):
    """By dropping the item that was to meet it, or by taking an attempt before that had heard it."""
    if any(f"/{DEMANDED}-" in item for item in world.excused):
        return True
    latest = max((demand.number for demand in world.state.demands.values()), default=0)
    return any(
        f"{step}/{name}" in world.taken and split.items[name].heard < latest
        for step, split in world.state.splits.items()
        for name in split.with_fate(Fate.KEPT)
    )


def _do_as_asked(world):
    view = world.view
    assert not view.moving, "the run says that it moves, and nothing is pending"
    if view.outcome == "failed" and _a_person_left_a_demand_unmet(world):
        verdict = world.control("cancel")
    elif not view.stalled:
        assert view.outcome == "passed", f"{view.outcome_reason} {view.question}"
        verdict = world.control("finish", merge=True)
    elif view.stalled.reason is Reason.BUDGET:
        verdict = _raise_budget(world, 100)
    elif view.stalled.reason is Reason.CHECK_REFUSED:
        verdict = world.allow(PORT)
    else:
        world.excused |= {place_of(view.stalled.step)[:-1]} if view.stalled.reason is Reason.ITEM_FAILED else set()
        verdict = follow_remedy(world, view.stalled)
    assert not verdict or verdict.accepted, verdict.message


def race(seed):
    world = RacedWorld(seed)
    dice = world.dice
    left, rate = dice.randint(1, 12), dice.choice([0.01, 0.03, 0.1])
    for _ in range(20_000):
        working = [each for each in world.host.consoles.values() if each.in_turn]
        happenings = [*world.moves(), *working]
        if world.state.closed and not happenings:
            world.check_remains()
            return world
        if left and dice.random() < (rate if happenings else 0.7):
            left -= 1
            _steer(world, dice)
            rate = dice.choice([0.01, 0.03, 0.3])
        elif not happenings:
            _do_as_asked(world)
        elif (happening := dice.choice(happenings)) in working:
            world.work(happening)
        else:
            happening()
    raise AssertionError(f"The run comes to no end: {world.view}")
