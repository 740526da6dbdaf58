"""Random teams, random happenings, what must hold throughout, and a person who follows every remedy."""

from contextlib import suppress
from datetime import timedelta
from itertools import count, permutations

from teamrun.domain.addresses import links_to, place_of
from teamrun.domain.console import ConsoleState, Ending
from teamrun.domain.errors import BadInputError
from teamrun.domain.run import commands as c
from teamrun.domain.run import events as e
from teamrun.domain.run.context import Run
from teamrun.domain.run.scopes import parent_of
from teamrun.domain.run.stalls import Reason
from tests.simulator import items
from tests.simulator.files import MARKERS
from tests.simulator.teams import CHECK, COMMAND, READ_ONLY, calling, team
from tests.simulator.world import OUTCOMES, World

OPTIONS = [CHECK, READ_ONLY, {"own_worktree": True}, {"handoff": "manual"}, {"provider": "codex"}, {"role": "twin"}]
OPTIONS += [CHECK, {"check": {"command": "make lint", "advisory": True}}]
OPTIONS += [{"restore_conversation": False}, {"model": "big"}]
OPTIONS += [{"on_failure": "continue"}, {"on_failure": "cancel-siblings"}, {"own_agent": True}, {"worktree": "auto"}]
FALLIBLE = [
    c.Claim,
    c.Prepare,
    c.Measure,
    c.Audit,
    c.Inspect,
    c.Restore,
    c.RunCheck,
    c.CheckBaseline,
    c.Rewind,
    c.Conclude,
]
FALLIBLE += [c.Open, c.Deliver, *items.COMMANDS]
HOPELESS = 60
"""Added cycles. A random team may send work back for ever to items that cannot pass."""
PATHS = ["app.py", "lib.py", "log"]
REFUSABLE = ["port:5432", "host:example.test", "folder:/srv"]
BOOKKEEPING = {"stopwatch", "seen", "entries", "requests", "verdicts"}


def _random_call(dice, calls):
    called = random_team(dice, calls=calls - 1, small=True)
    keep = dice.choice([None, "all", "all", "all", "best", "first", "none"])
    if not keep:
        return calling(called, on_failure=dice.choice(["stall", "continue"]))
    names = "abc"[: dice.choice([0, 1, 2, 2, 3, 3])]
    each = [
        {"id": name, "task": name, "after": list(names[:place][-1:]) * (keep == "all" and dice.random() < 0.3)}
        for place, name in enumerate(names)
    ]
    options = {"parallel": dice.randint(1, 3), "review": dice.random() < 0.1}
    options |= {"judge": {"provider": "claude"}} if keep == "best" else {}
    options |= {
        "check": dice.choice(["make test", "make test", None]),
        "on_failure": dice.choice(["stall", "continue"]),
    }
    return calling(called.mapped(_without_kept_worktree), each=each, keep=keep, **options)


def _without_kept_worktree(node):
    return node.model_copy(update={"worktree": None}) if node.kind == "agent" else node


def random_team(dice, *, loops=True, calls=0, small=False):
    """Reporting `ok` always leads on to the end. Fan-outs and calls may be nested, and branches long."""
    paths, steps, numbers = [], {}, count()

    def node(kind):
        kind = "team" if calls and kind == "s" and dice.random() < (0.25 if small else 0.5) else kind
        name = f"{kind}{next(numbers)}"
        chosen = dice.sample(OPTIONS, dice.randint(0, 2)) if kind == "s" else []
        steps[name] = {key: value for option in chosen for key, value in option.items()}
        steps[name] |= COMMAND if kind == "command" else {}
        steps[name] |= _random_call(dice, calls) if kind == "team" else {}
        return name

    def stretch(here, depth):
        earlier = []
        for _ in range(dice.randint(1, 2 if depth or calls or small else 3)):
            if here != "start" or depth:
                earlier.append(here)
            if depth < 2 and dice.random() < 0.3 / (1 + depth + 2 * small):
                heads = [node(dice.choice(["s"] * 6 + ["command", "wait"])) for _ in range(dice.randint(2, 3))]
                paths.extend(f"{here}>{head}" for head in heads)
                tails = [stretch(head, depth + 1) if dice.random() < 0.3 else head for head in heads]
                here = node(dice.choice(["join", "join", "s", "wait"]))
                paths.extend(f"{tail}>{here}" for tail in tails)
                continue
            following = node(dice.choice(["s", "s", "s", "s", "command", "wait", "join"]))
            paths.append(f"{here}>{following}" + " if ok" * (bool(earlier) and dice.random() < 0.3))
            if loops and earlier and dice.random() < 0.5:
                paths.append(f"{here}>{dice.choice(earlier)} if {dice.choice(['!ok', '!checkPassed and !ok'])}")
            here = following
        return here

    paths.append(f"{stretch('start', 0)}>end")
    steps["end"] = {"failed": dice.random() < 0.1 and not small}
    switches = {name: dice.random() < 0.5 for name in ("free_form", "compact_between_steps")}
    return team(
        *paths,
        mode=dice.choice(["relay", "team"]),
        max_cycles=dice.randint(1, 3),
        on_end=dice.choice(["wait", "pr", "watch"]),
        **switches,
        **steps,
    )


class WatchedWorld(World):
    """Checks the run's promises at every event."""

    def __init__(self, *args, **options):
        self.said_anyway = False
        self.merges = {}
        self.green = set()
        """Each gating command, with the trees that it has passed on."""
        self.fed, self.confirmed, self.completed, self.arrivals = [], set(), set(), set()
        super().__init__(*args, **options)

    def feed(self, event):
        state = self.state
        while state.wake_at and state.wake_at <= self.now + timedelta(seconds=1):
            super().feed(e.Tick())
        before = state.model_dump(exclude=BOOKKEEPING) if isinstance(event, e.Request) else None
        self.completed -= {v.id for v in state.visits.values() if v.phase == "working"}
        may_repeat = any(
            v.step.kind == "end" or (v.stall and v.stall.reason in {Reason.NO_ROUTE, Reason.STEP_FAILED})
            for v in state.visits.values()
        )
        briefed = (agent := state.agents.get(getattr(event, "agent", None))) and agent.briefed
        effects = super().feed(event)
        self.fed.append(event)
        if before and any(verdict.id == event.id and not verdict.accepted for verdict in effects.verdicts):
            assert (state.model_dump(exclude=BOOKKEEPING), effects.commands) == (before, []), "a refusal changed things"
        if isinstance(event, e.Completion) and any(entry.kind == "completed" for entry in effects.entries):
            visit = briefed
            assert may_repeat or visit not in self.completed, "a step completed twice"
            self.completed.add(visit)
        if isinstance(event, e.Hooked):
            self.confirmed.add(event.confirms)
        sent = {command.delivery.key for command in effects.commands if isinstance(command, c.Deliver)}
        assert isinstance(event, e.Began) or not sent & self.confirmed, "a confirmed text was sent again"
        self._check_state()
        self._check_outcome(event, effects)
        self._check_merges(effects if not isinstance(event, e.Began) else None)
        return effects

    def _check(self, command, outcome):
        result = super()._check(command, outcome)
        if (
            outcome == "pass"
            and not command.check.advisory
            and command.root != "/baseline"
            and "/items/" not in command.root
        ):
            self.green.add((command.check.command, result.snapshot.tree))
        return result

    def _check_outcome(self, event, effects):
        """By what the world has seen, and not by the run's own account of its checks."""
        state, outcome = self.state, self.view.outcome
        if outcome == "passed" and not state.closing:
            end, wanted = self.visit("end"), state.project_check.command if state.project_check else "make test"
            assert (wanted, end.after.tree) in self.green, "passed, though no check passed on its final files"
        if outcome in {"passed", "unchecked"}:
            standing = (visit for _, visit in sorted(self.record.visits.items()) if not state.is_undone(visit))
            last = {visit.step.id: visit.outgoing.sources[0] for visit in standing if visit.before and visit.outgoing}
            last = {step: each for step, each in last.items() if not self._is_of_items(step)}
            assert not any(item.status in {"queued", "running", "waiting", "merging"} for item in self.view.items)
            assert all(s.status == "completed" and not (s.check and s.check.is_red) for s in last.values()), (
                "not failed"
            )
        if outcome == "passed" and state.demands.get("") and not state.splits:
            heard = (each.delivery.said[1] for each in self.host.heard if each.delivery.said)
            assert max(heard, default=0) >= state.demands[""].number, "passed, though no agent heard a demand"
        self.said_anyway = getattr(event, "anyway", False) or self.said_anyway
        for command in effects.commands if not isinstance(event, e.Began) else ():
            lands = isinstance(command, c.Publish) or (isinstance(command, c.Conclude) and command.may_land)
            assert not lands or outcome in {"passed", "unchecked"} or self.said_anyway, "failed work lands"

    def _is_of_items(self, step):
        links = links_to(self.state.team, place_of(step))
        return links is None or any(link.step.splits for link in links)

    def _check_merges(self, effects):
        for command in (each for each in (effects.commands if effects else ()) if isinstance(each, c.Land)):
            visit, (base, files) = self.state.visits[command.visit], (command.combined.base, command.combined.files)
            content, split = self.files.content(files.tree), Run(self.state, self.now).split(visit)
            assert MARKERS not in map(content.get, self.files.changed(base.tree, files.tree)), "markers land"
            is_gated = visit.step.merge_check and not split.queue.gates_only_the_whole
            assert not is_gated or files.tree in self.items.passed, "what lands has not passed"
            if visit.step.is_race:
                assert (len(command.items), split.with_fate("kept")) == (1, []), "a race has two winners"
        if effects and effects.visits:
            landings = self.items.landings.values()
            merges = {id(visit.after): visit for visit in effects.visits.values() if visit.is_merge}
            self.merges |= {
                visit.id: (visit, command)
                for visit in merges.values()
                for command, span in landings
                if (visit.step.id, visit.before, visit.after) == (command.step, span.before, span.after)
            }
            standing = (command for visit, command in self.merges.values() if not self.state.is_undone(visit))
            taken = [(command.split, item) for command in standing for item in command.items]
            assert self.state.undone or len(taken) == len(set(taken)), "an item was taken twice"

    def _check_state(self):
        state, view, size = self.state, self.view, max(len(self.team.nodes), len(self.state.team.nodes))
        calls = [visit for visit in state.visits.values() if visit.phase == "calling"]
        for scope in (scope for scope in state.scopes.values() if scope.call):
            assert parent_of(scope.id) in {visit.scope for visit in calls}, "a copy has outlived its step"
            assert state.visits_within(scope.id), "a copy is nowhere"
        assert {item.scope for split in state.splits.values() for item in split.items.values()} - {None} == {
            scope.id for scope in state.scopes.values() if scope.item
        }
        assert view.moving or view.question or view.stalled or view.status.closed or self.at == ["end"], "silent"
        places = [visit.scope for visit in state.visits.values() if visit.phase != "calling"]
        assert not any(a.startswith(b) for a, b in permutations(places, 2)), (
            "a scope is at two places, or beside its branch"
        )
        assert not any(scope.outcome for place in places for scope in state.lineage(place)), "a branch ended early"
        if not any(node.kind == "team" for crew in self.teams.values() for node in crew.nodes):
            assert max(map(len, (state.visits, state.root.left, state.groups))) <= size
            assert len(state.agents) <= 3 * size


def random_flags(dice):
    choices = [{"ok": True}] * 3 + [{"ok": False}] * 2
    return dice.choice([*choices, {}, {"OK": True}, {"ok": 3}, {"needsInput": True}, {"ok": True, "needsInput": True}])


def _console_does(world, dice, console):
    agent, state = f"@{console.spec.agent}", console.state
    deeds = [lambda: console.end(exit_code=dice.choice([1, -9]), attended=dice.random() < 0.3)]
    if not console.ready:
        deeds.append(lambda: console.alarm("not-ready", reason=dice.choice([None, Reason.LOGIN])))
    elif console.in_turn:
        roles = [node.title for node in world.state.team.agent_steps] or ["nobody"]
        early = {"ends_turn": dice.random() < 0.5, "failed": dice.random() < 0.1, "report": dice.choice([None, "r"])}
        deeds += [lambda: world.complete(agent, **early, **random_flags(dice))] * 8
        deeds += [lambda: _does_its_step(world, dice, console)] * 8 * ("/" in console.spec.step)
        deeds += [lambda: console.report(ConsoleState.IDLE, attended=dice.random() < 0.2)] * 3
        deeds += [lambda: world.send(agent, dice.choice(roles), ask=dice.random() < 0.6)] * 3
        deeds += [
            console.prompt,
            lambda: console.report(ConsoleState.BACKGROUND),
            lambda: console.report(ConsoleState.ERROR, dice.choice([Reason.API_ERROR, Reason.USAGE_LIMIT])),
            lambda: console.alarm(dice.choice(["silent", "moving", "overrun"])),
            lambda: world.edit(agent, dice.choice(PATHS)),
            lambda: world.refuse(agent, dice.choice(REFUSABLE)),
        ]
    else:
        deeds.append(lambda: console.report(ConsoleState.WORKING, attended=True))
        if console.awaited:
            deeds.append(console.swallow)
        elif state.free and not console.has_mail:
            deeds.append(lambda: console.end(Ending.EVICTED))
    dice.choice(deeds)()


def _person_does(world, dice):
    if world.state.splits and dice.random() < 0.4:
        _steers_items(world, dice)
        return
    called = {visit.step.id for visit in world.record.visits.values() if "/" in visit.step.id}
    step = dice.choice([*(node.id for node in world.state.team.nodes), *sorted(called)])
    here, flags = dice.choice([None, *world.at]), random_flags(dice)
    dice.choice(
        [
            lambda: world.control(dice.choice(["pause", "close-consoles", "finish", "recheck", "restore"])),
            lambda: world.control("resume"),
            lambda: world.control("resume"),
            lambda: world.control("finish", once_ended=True),
            lambda: world.control("finish", merge=True, anyway=dice.random() < 0.2),
            lambda: world.control("open-console", agent=dice.choice([*world.state.agents, "nobody"])),
            lambda: world.control("handoff", step=here, flags=flags),
            lambda: world.control("handoff", step=here, to=_onward(world, here) if here else step),
            lambda: world.control("loop-back", step=step, confirmed=True),
            lambda: world.answer(flags=flags, back=dice.random() < 0.3),
            lambda: world.answer(flags=flags),
            lambda: world.answer(dice.choice(["hold", "merge"])),
            lambda: world.control("tell", text="More", to=dice.choice([None, None, here, step])),
            lambda: world.add_cycles(1),
            lambda: world.allow(
                dice.choice(REFUSABLE), **{dice.choice(["ignore", "remove"]): dice.sample(REFUSABLE, 1)}
            ),
            lambda: _tries_a_control(world, dice),
            lambda: world.rewind(step),
            lambda: _edit_team(world, dice),
            lambda: dice.random() < 0.1 and world.control("cancel"),
        ]
    )()


def _steers_items(world, dice):
    step = dice.choice(list(world.state.splits))
    item = f"{step}/{dice.choice('abcd')}"
    with suppress(BadInputError, KeyError, AttributeError):  # as the service refuses a list, or a step that is gone
        extra = dice.choice([None] * 4 + ["add-items", "set-items"])
        listed = extra and world.listed(step, ["d"], extra)
        if listed:
            item = step
    if item == step:
        world.control(extra, step=step, items=listed)
    elif dice.random() < 0.35:
        world.take(item)
    else:
        world.control(dice.choice(["retry-item", "drop-item"]), step=item)


def _tries_a_control(world, dice):
    """The view offers a control just where the rules take it."""
    action = dice.choice(["resume", "finish", "recheck", "restore"])
    while world.state.wake_at and world.state.wake_at <= world.now + timedelta(seconds=1):
        world.feed(e.Tick())  # it would come between the offer and the control
    offered, verdict = action in world.view.controls, world.control(action)
    ambiguous = verdict and "Name the step" in verdict.message
    assert offered == (not verdict or verdict.accepted or bool(ambiguous)), (action, verdict)


def _edit_team(world, dice):
    edited = random_team(dice, calls=int(bool(world.state.splits))) if dice.random() < 0.5 else world.team
    world.apply_edit(edited.model_copy(update={"mode": world.team.mode, "max_cycles": dice.randint(1, 3)}))


def _mishap(world, dice):
    old = dice.choice(world.fed)
    dice.choice(
        [
            lambda: world.feed(old) if not isinstance(old, e.Began) else None,
            lambda: world.restart(after_reset=dice.random() < 0.1),
            lambda: world.reboot(wait_for_word=dice.random() < 0.2),
            lambda: world.failures.update({dice.choice(FALLIBLE): "It broke."}),
            lambda: world.checks.extend(dice.choices(list(OUTCOMES), [1, 3, 1], k=2)),
            lambda: world.check_writes.append(dice.choice("ab")),
            lambda: world.refusals.update({dice.choice([c.RunCheck, c.Prepare, c.Verify]): dice.sample(REFUSABLE, 2)}),
            world.edit,
        ]
    )()


def stir(world, dice):
    """One random happening."""
    roll, moves, consoles = dice.random(), list(world.moves()), list(world.host.consoles.values())
    if moves and roll < 0.72:
        dice.choice(moves)()
    elif consoles and dice.random() < 0.7:
        _console_does(world, dice, dice.choice([each for each in consoles if each.in_turn] * 3 + consoles))
    else:
        dice.choice([_person_does, _mishap])(world, dice)


def _onward(world, step):
    edges = Run(world.state, world.now).graph.leaving(step)
    return edges[0].target if edges else None


def follow_remedy(world, stall):  # noqa: PLR0911 - a case for each stall
    step = stall.step
    match stall.reason:
        case Reason.MAX_CYCLES if world.state.splits and world.state.added_cycles > HOPELESS:
            return world.control("cancel")
        case Reason.MAX_CYCLES:
            return world.add_cycles(1)
        case Reason.NO_ROUTE:
            return world.control("handoff", step=step, to=_onward(world, step), flags={"ok": True})
        case Reason.TEAM_FAILED:
            return world.control("handoff", step=step, to=_onward(world, step))
        case Reason.ITEM_FAILED:
            return world.control("drop-item", step=place_of(step)[:-1])
        case Reason.MANUAL_HANDOFF:
            return world.control("handoff", step=step)
        case Reason.CHECK_CUT_OFF | Reason.FINAL_CHECK_CUT_OFF | Reason.CHECK_FAILED | Reason.COMMAND_FAILED:
            return world.control("recheck", step=step)
        case Reason.CHECK_REFUSED:
            return world.allow(ignore=[refusal.name for refusal in world.view.refusals])
    return world.control("restore", step=step) if stall.reason is Reason.READ_ONLY_BROKEN else world.control("resume")


def _agents_work(world, dice):
    """One agent does as it was told, or a clock of the host runs out. False if nothing is left to happen."""
    busy = [each for each in world.host.consoles.values() if each.in_turn or each.state is ConsoleState.BACKGROUND]
    if not busy:
        return False
    console = dice.choice(busy)
    _does_its_step(world, dice, console)
    return True


def _does_its_step(world, dice, console):
    agent = world.state.agents.get(console.spec.agent)
    visit = agent and world.state.visits.get(agent.briefed)
    if visit and visit.phase == "working":
        if "/" in visit.step.id and not visit.step.read_only:
            marked = [path for path, text in world.files.at(visit.root).items() if text == MARKERS]
            for path in marked or [dice.choice(PATHS)]:
                world.files.write(visit.root, path)
        choice = {"winner": dice.choice(each).id} if (each := Run(world.state, world.now).attempts(visit)) else {}
        world.complete(f"@{agent.id}", ends_turn=False, ok=True, **{agent.step.id: True}, **choice)
    if world.host.consoles.get(console.spec.agent) is console:
        console.report(ConsoleState.IDLE)


def bring_to_an_end(world, dice):
    """From now on nothing breaks, agents do their steps, and a person does only what the run asks."""
    world.eager, world.failures = True, {}
    for _ in range(2000):
        world.settle()
        if _agents_work(world, dice):
            continue
        if world.state.wake_at and world.view.moving:
            world.wait()
            continue
        view = world.view
        assert not view.moving, "the run says that it moves, and nothing is pending"
        if view.status.closed or (world.at == ["end"] and not view.stalled):
            return
        if view.stalled:
            verdict = follow_remedy(world, view.stalled)
        else:
            text = "merge" if world.visit(view.question.step).phase == "calling" else "yes"
            verdict = world.answer(text, question=view.question.id, flags={"ok": True})
        assert verdict.accepted, verdict.message
    raise AssertionError(f"The remedies lead nowhere: {world.view}")
