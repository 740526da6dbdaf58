"""A run's state machine in a simulated world.

    world = World(team("start>dev>qa>end"))
    world.complete("dev")
    assert world.at == ["qa"]

Each action ends with `settle`: commands succeed, CLIs start and confirm their texts, and then stay in their turn
until the test ends it. To take a hand in that, set `held`, `failures`, `checks`, `deaf` or `stillborn`, or work a
console and call `settle`. With `eager=False` nothing happens but by `moves`, in any order that the caller likes.
"""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count

from teamrun.domain.allowances import AllowanceChange
from teamrun.domain.checks import CheckResult, Executed
from teamrun.domain.console import ConsoleState
from teamrun.domain.errors import NotFoundError
from teamrun.domain.run import checkpoints, machine
from teamrun.domain.run import commands as c
from teamrun.domain.run import events as e
from teamrun.domain.run import results as r
from teamrun.domain.run.context import News, Run
from teamrun.domain.run.state import State, outline
from teamrun.domain.run.view import view
from teamrun.domain.snapshot import Change, ReadOnlyFindings
from tests.simulator.files import Files
from tests.simulator.github import GitHub
from tests.simulator.host import Host
from tests.simulator.items import Items, listed

ROOT = "/project"
OUTCOMES = {
    "pass": Executed(exit_code=0, seconds=1, longest_silence_seconds=0),
    "fail": Executed(exit_code=1, seconds=1, longest_silence_seconds=0),
    "cut": Executed(exit_code=None, cut_off="no output", seconds=120, longest_silence_seconds=120),
}


class World:
    def __init__(self, team, *, eager=True, held=(), deaf=False, stillborn=False, **state):
        self.team, self.eager = team, eager
        self.state = State(run="r1", project=ROOT, machine="here", team=outline(team), **state)
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.host = Host()
        self.record = News()
        self.commands = []
        """All that the machine has asked for."""
        self.todo, self.results = [], []
        self.held = set(held)
        """Kinds of command that are not carried out for now."""
        self.failures = {}
        """By kind of command: why the next one fails."""
        self.checks = []
        """Keys of OUTCOMES for the next checks. After those, they pass."""
        self.refusals = {}
        """By kind of command: what the sandbox refuses the next one."""
        self.check_writes = []
        """What each of the next checks writes."""
        self.baseline_check = "pass"
        self.deaf, self.stillborn = deaf, stillborn
        """The CLIs confirm no text, or exit before they are ready."""
        self.files = Files()
        self.trees = self.files.trees
        """The files of each workspace, as a number."""
        self.items, self.teams = Items(self), {self.state.revision: team}
        self.github = GitHub(self)
        self._ids = map(str, count(1))
        self.feed(e.Began())
        self.settle()

    # What a test looks at

    @property
    def view(self):
        return view(Run(self.state, self.now))

    @property
    def at(self):
        return sorted(visit.step.id for visit in self.state.visits.values())

    @property
    def stall(self):
        return (stalled := self.view.stalled) and stalled.reason

    @property
    def statuses(self):
        return {item.id: item.status for item in self.view.items}

    def visit(self, step):
        return next(visit for visit in self.state.visits.values() if visit.step.id == step)

    def agent(self, step):
        """Wherever a step is asked for, `@name` is that very agent."""
        return step[1:] if step.startswith("@") else self.state.agents_by_step.get(step, step)

    def console(self, step):
        return self.host.consoles[self.agent(step)]

    def asked(self, kind):
        return [command for command in self.commands if isinstance(command, kind)]

    def heard(self, step):
        """The purposes of the texts that the step's agent confirmed."""
        return [command.delivery.purpose for command in self.host.heard if command.agent == self.agent(step)]

    def assignment(self, step):
        return next(o.assignment for o in reversed(self.host.heard) if o.assignment and o.assignment.step == step)

    def logged(self, kind):
        return [entry for entry in self.record.entries if entry.kind == kind]

    # What agents and people do. A request returns its verdict, if that has come.

    def complete(self, step, *, ends_turn=True, failed=False, report=None, workspace=None, writing="", **flags):
        request, agent = next(self._ids), self.agent(step)
        summary = f"The work of {step}."
        fields = {"failed": failed, "report": report or request, "workspace": workspace, "flags": flags}
        played = self.state.agents.get(agent)
        fields["snapshot"] = played and self._snapshot(workspace or played.profile.cwd)
        self.host.post(e.Completion(id=request, agent=agent, feature_summary=summary, writing=writing, **fields))
        if ends_turn and agent in self.host.consoles and self.console(step).in_turn:
            self.console(step).report(ConsoleState.IDLE)
        return self._verdict(request)

    def send(self, step, *to, text=None, ask=False):
        request = next(self._ids)
        self.host.post(e.Message(id=request, agent=self.agent(step), to=to, expects_reply=ask, digest=text or request))
        return self._verdict(request)

    def report(self, step, state, reason=None, *, attended=False):
        self.console(step).report(ConsoleState(state), reason, attended=attended)
        self.settle()

    def refuse(self, step, *names):
        self.console(step).emit(e.Refused, names=names)
        self.settle()

    def end_turn(self, step):
        self.report(step, "idle")

    def alarm(self, step, kind):
        self.console(step).alarm(kind)
        self.settle()

    def edit(self, step=None, path="app.py", text=None):
        """Change a tracked file: a step's agent does, or nobody that teamrun knows of."""
        self.files.write(self.console(step).spec.profile.cwd if step else ROOT, path, text)
        if step:
            self.console(step).emit(e.Hooked, may_have_written=True)
            self.settle()

    def wait(self, **span):
        """Let time pass: that long, or until the run's alarm."""
        end = self.now + timedelta(**span) if span else self.state.wake_at
        while (due := self.state.wake_at) and due <= end:
            self.now = max(self.now, due - timedelta(seconds=1))
            self.feed(e.Tick())
            self.settle()
        self.now = max(self.now, end)

    def reboot(self, **options):
        self.host.reboot(**options)
        self.settle()

    def request(self, kind, **fields):
        request = next(self._ids)
        self.feed(kind(id=request, **fields))
        return self._verdict(request)

    def control(self, action, **fields):
        return self.request(e.Control, action=action, **fields)

    def answer(self, text="yes", **fields):
        return self.request(e.Answer, text=text, **fields)

    def allow(self, *names, **change):
        change = AllowanceChange(allow=names, **change)
        return self.control("allow", allowances=self.state.allowances.changed(change))

    def add_cycles(self, number):
        return self.request(e.AddCycles, count=number)

    def listed(self, step, items, action):
        earlier = split.items if action == "add-items" and (split := self.state.splits.get(step)) else ()
        return listed(Run(self.state, self.now).graph.nodes[step], items, earlier)

    def add_items(self, step, *items, action="add-items"):
        return self.control(action, step=step, items=self.listed(step, items, action))

    def take(self, item):
        return self.control("take-item", step=item, checkpoint=self.checkpoint(item.rpartition("/")[0]))

    def apply_edit(self, team):
        self.teams[self.state.revision + 1] = team
        return self.control(
            "apply-edit", team=outline(team), project_check=self.state.project_check, revision=self.state.revision + 1
        )

    def checkpoint(self, step, cycle=None):
        with suppress(NotFoundError):
            return checkpoints.find(self.state, self.record.visits.values(), self.record.checkpoints.get, step, cycle)
        return None

    def rewind(self, step, cycle=None):
        return self.control("rewind", step=step, checkpoint=self.checkpoint(step, cycle))

    def restart(self, *, after_reset=False):
        """A new execution of the workflow: it has only the stored state, and asks again for what was under way."""
        self.state = State.model_validate_json(self.state.model_dump_json())
        self.todo, self.results = [], []
        self.feed(e.Began(after_reset=after_reset))
        self.settle()

    # What happens by itself

    def feed(self, event):
        self.now += timedelta(seconds=1)
        effects = machine.step(self.state, event, self.now)
        effects.visits = {key: visit.model_copy(deep=True) for key, visit in effects.visits.items()}  # as stored
        self.record.add(effects)
        self.commands += effects.commands
        self.todo += effects.commands
        return effects

    def moves(self):
        """All that could happen next with no agent or person deciding anything."""
        if self.host.journal:
            yield lambda: self.feed(self.host.journal.popleft())
        for index in range(len(self.results)):
            yield lambda index=index: self.feed(self.results.pop(index))
        for command in self.todo:
            if type(command) not in self.held:
                yield partial(self.carry_out, command)
        for console in self.host.consoles.values():
            if console.state is ConsoleState.STARTING and self.stillborn:
                yield partial(console.end, exit_code=1, output="no such option")
            elif console.state is ConsoleState.STARTING or console.interrupted:
                yield partial(console.report, ConsoleState.IDLE)
            elif console.awaited and console.state.free:
                yield console.swallow if self.deaf else console.confirm

    def settle(self):
        for _ in range(5000):
            if not (self.eager and (move := next(self.moves(), None))):
                return
            move()
        raise AssertionError("The run never comes to rest.")

    def release(self):
        self.held.clear()
        self.settle()

    def carry_out(self, command):
        self.todo.remove(command)
        fields = {"key": command.key, "refused": self.refusals.pop(type(command), [])}
        if failure := self.failures.pop(type(command), None):
            if isinstance(command, c.Rewind | c.SaveItem | c.CloseItem):  # it closes the consoles first
                self.host.carry_out(command)
            self.results.append(r.Failed(cause=failure, **fields))
        else:
            self.host.carry_out(command)
            self.results.append(self._outcome(command).model_copy(update=fields))

    def _snapshot(self, root):
        return self.files.snapshot(root)

    def _put_back(self, snapshot):
        discarded = self._snapshot(snapshot.root)
        self.files.put(snapshot.root, snapshot.tree)
        return discarded

    def _prepare(self, command):
        step = Run(self.state, self.now).graph.nodes.get(command.step)
        apart = command.own_checkout or (step and step.works_apart)
        root = f"/worktrees/{command.step}" if apart else command.workspace
        if command.own_checkout or root not in self.trees:
            self.trees[root] = self.trees[command.workspace]
        return r.Prepared(checkpoint=self._snapshot(command.workspace), before=self._snapshot(root))

    def _check(self, command, outcome):
        if wrote := self.check_writes.pop(0) if self.check_writes else "":
            self.files.write(command.root, "report.txt")
        now = self._snapshot(command.root)
        return r.Checked(snapshot=now, check=self.check_result(command.check, outcome, now.tree, wrote))

    def check_result(self, check, outcome, tree, wrote=""):
        fields = {"command": check.command, "advisory": check.advisory, "tree": tree, "wrote": wrote}
        return CheckResult(executed=OUTCOMES[outcome], log="check.log", **fields)

    def _outcome(self, command):
        changes = [Change(status="M", path="app.py")]
        result = self.items.carry_out(command) or self.github.carry_out(command) or r.Done()
        match command:
            case c.Claim():
                result = r.Claimed(workspace=ROOT, worktree=self.state.worktree)
            case c.Prepare():
                result = self._prepare(command)
            case c.Measure():
                result = r.Measured(snapshot=self._snapshot(command.root))
            case c.Audit():
                now = self._snapshot(command.since.root)
                result = r.Audited(snapshot=now, changes=changes * now.differs_from(command.since))
            case c.Inspect():
                result = r.Inspected(findings=ReadOnlyFindings(tracked=changes), patch="")
            case c.Restore():
                self._put_back(command.before)
            case c.Rewind():
                result = r.Rewound(discarded=[self._put_back(files) for files in command.files])
            case c.RunCheck():
                result = self._check(command, self.checks.pop(0) if self.checks else "pass")
            case c.CheckBaseline():
                result = self._check(command.check.model_copy(update={"root": "/baseline"}), self.baseline_check)
        return result

    def _verdict(self, request):
        self.settle()
        return next((verdict for verdict in reversed(self.record.verdicts) if verdict.id == request), None)


def refused(verdict, *words):
    return not verdict.accepted and all(word in verdict.message for word in words)
