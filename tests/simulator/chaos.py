"""Random teams, random happenings, what must hold throughout, and a person who follows every remedy."""

from datetime import timedelta
from itertools import count, permutations

from teamrun.domain.console import ConsoleState, Ending
from teamrun.domain.run import commands as c
from teamrun.domain.run import events as e
from teamrun.domain.run.context import Run
from teamrun.domain.run.stalls import Reason
from tests.simulator.teams import CHECK, COMMAND, READ_ONLY, team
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
FALLIBLE += [c.Open, c.Deliver]
REFUSABLE = ["port:5432", "host:example.test", "folder:/srv"]
BOOKKEEPING = {"stopwatch", "seen", "entries", "requests", "verdicts"}


def random_team(dice, *, loops=True):
    """Reporting `ok` always leads on to the end. Fan-outs may be nested, and their branches long."""
    paths, steps, numbers = [], {}, count()

    def node(kind):
        name = f"{kind}{next(numbers)}"
        chosen = dice.sample(OPTIONS, dice.randint(0, 2)) if kind == "s" else []
        steps[name] = {key: value for option in chosen for key, value in option.items()}
        steps[name] |= COMMAND if kind == "command" else {}
        return name

    def stretch(here, depth):
        earlier = []
        for _ in range(dice.randint(1, 2 if depth else 3)):
            if here != "start" or depth:
                earlier.append(here)
            if depth < 2 and dice.random() < 0.3 / (1 + depth):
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
    steps["end"] = {"failed": dice.random() < 0.1}
    switches = {name: dice.random() < 0.5 for name in ("free_form", "compact_between_steps")}
    return team(
        *paths,
        mode=dice.choice(["relay", "team"]),
        max_cycles=dice.randint(1, 3),
        on_end=dice.choice(["wait", "pr"]),
        **switches,
        **steps,
    )


class WatchedWorld(World):
    """Checks the run's promises at every event."""

    def __init__(self, *args, **options):
        self.said_anyway = False
        self.green = set()
        """Each gating command, with the trees that it has passed on."""
        self.fed, self.confirmed, self.completed, self.arrivals = [], set(), set(), set()
        super().__init__(*args, **options)

    def feed(self, event):
        state = self.state
        if state.wake_at and state.wake_at <= self.now + timedelta(seconds=1):
            super().feed(e.Tick())
        before = state.model_dump(exclude=BOOKKEEPING) if isinstance(event, e.Request) else None
        self.completed -= {v.id for v in state.visits.values() if v.phase == "working"}
        may_repeat = any(
            v.step.kind == "end" or (v.stall and v.stall.reason in {Reason.NO_ROUTE, Reason.STEP_FAILED})
            for v in state.visits.values()
        )
        effects = super().feed(event)
        self.fed.append(event)
        if before and any(verdict.id == event.id and not verdict.accepted for verdict in effects.verdicts):
            assert (state.model_dump(exclude=BOOKKEEPING), effects.commands) == (before, []), "a refusal changed things"
        if isinstance(event, e.Completion) and any(entry.kind == "completed" for entry in effects.entries):
            visit = state.agents[event.agent].briefed
            assert may_repeat or visit not in self.completed, "a step completed twice"
            self.completed.add(visit)
        if isinstance(event, e.Hooked):
            self.confirmed.add(event.confirms)
        sent = {command.delivery.key for command in effects.commands if isinstance(command, c.Deliver)}
        assert isinstance(event, e.Began) or not sent & self.confirmed, "a confirmed text was sent again"
        self._check_state()
        self._check_outcome(event, effects)
        return effects

    def _check(self, command, outcome):
        result = super()._check(command, outcome)
        if outcome == "pass" and not command.check.advisory and command.root != "/baseline":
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
            assert all(s.status == "completed" and not (s.check and s.check.is_red) for s in last.values()), (
                "not failed"
            )
        self.said_anyway = getattr(event, "anyway", False) or self.said_anyway
        for command in effects.commands if not isinstance(event, e.Began) else ():
            lands = isinstance(command, c.Publish) or (isinstance(command, c.Conclude) and command.may_land)
            assert not lands or outcome in {"passed", "unchecked"} or self.said_anyway, "failed work lands"

    def _check_state(self):
        state, view, size = self.state, self.view, max(len(self.team.nodes), len(self.state.team.nodes))
        assert view.moving or view.question or view.stalled or view.status.closed or self.at == ["end"], "silent"
        places = [visit.scope for visit in state.visits.values()]
        assert not any(a.startswith(b) for a, b in permutations(places, 2)), (
            "a scope is at two places, or beside its branch"
        )
        assert not any(scope.outcome for place in places for scope in state.lineage(place)), "a branch ended early"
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
        deeds += [lambda: console.report(ConsoleState.IDLE, attended=dice.random() < 0.2)] * 3
        deeds += [lambda: world.send(agent, dice.choice(roles), ask=dice.random() < 0.6)] * 3
        deeds += [
            console.prompt,
            lambda: console.report(ConsoleState.BACKGROUND),
            lambda: console.report(ConsoleState.ERROR, dice.choice([Reason.API_ERROR, Reason.USAGE_LIMIT])),
            lambda: console.alarm(dice.choice(["silent", "moving", "overrun"])),
            lambda: world.edit(agent),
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
    step = dice.choice([node.id for node in world.state.team.nodes])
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


def _tries_a_control(world, dice):
    """The view offers a control just where the rules take it."""
    action = dice.choice(["resume", "finish", "recheck", "restore"])
    offered, verdict = action in world.view.controls, world.control(action)
    ambiguous = verdict and "Name the step" in verdict.message
    assert offered == (not verdict or verdict.accepted or bool(ambiguous)), (action, verdict)


def _edit_team(world, dice):
    edited = random_team(dice) if dice.random() < 0.5 else world.team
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
            lambda: world.refusals.update({dice.choice([c.RunCheck, c.Prepare]): dice.sample(REFUSABLE, 2)}),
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


def _follow_remedy(world, stall):
    step = stall.step
    match stall.reason:
        case Reason.MAX_CYCLES:
            return world.add_cycles(1)
        case Reason.NO_ROUTE:
            return world.control("handoff", step=step, to=_onward(world, step), flags={"ok": True})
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
    agent = world.state.agents[console.spec.agent]
    if any(visit.id == agent.briefed and visit.phase == "working" for visit in world.state.visits.values()):
        world.complete(f"@{agent.id}", ends_turn=False, ok=True, **{agent.step.id: True})
    console.report(ConsoleState.IDLE)
    return True


def bring_to_an_end(world, dice):
    """From now on nothing breaks, agents do their steps, and a person does only what the run asks."""
    world.eager, world.failures = True, {}
    for _ in range(400):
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
            verdict = _follow_remedy(world, view.stalled)
        else:
            verdict = world.answer(question=view.question.id, flags={"ok": True})
        assert verdict.accepted, verdict.message
    raise AssertionError(f"The remedies lead nowhere: {world.view}")
