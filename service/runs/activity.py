"""Finding out what a run's steps are doing, from their transcripts and logs. A run that nobody watches pays nothing."""

from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from teamrun.activities.resources import Executing, Resources
from teamrun.agents import tool_calls
from teamrun.domain.activity import Activity, CurrentAction, StepActivity
from teamrun.domain.addresses import place_of
from teamrun.domain.console import ConsoleState
from teamrun.domain.masking import mask
from teamrun.domain.run.agents.agent import Agent
from teamrun.domain.run.context import Run
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.status import is_passive, stall_of
from teamrun.domain.run.visit import Phase, Visit
from teamrun.domain.team import EndNode, StartNode
from teamrun.domain.text import one_line, printable, shorten
from teamrun.domain.usage import Charge, Entry, Usage, spent_since
from teamrun.host.log_files import last_words
from teamrun.store import environments
from teamrun.store.history.transcripts import Transcript

LINES_SHOWN = 5
LOG_TAIL_BYTES = 4096
SUBJECT_SHOWN = 300
TOOL_SHOWN = 40
WHOLE_RUN = "The run"
_PHASES = {Phase.PREPARING: "Preparing", Phase.COMPLETED: "Handing off", Phase.CALLING: "Merging"}


def _without_a_turn(run: Run, visit: Visit, agent: Agent | None) -> CurrentAction | None:
    """None while its agent is at work on the step."""
    if visit.question:
        return CurrentAction(kind="waiting", doing="Asks you", subject=visit.question.text)
    if stall := stall_of(run, visit):
        doing = "Needs you" if stall.needs_you else "Queued" if stall.reason is Reason.QUEUED else "Waits"
        return CurrentAction(kind="waiting", doing=doing, subject=stall.meaning)
    if isinstance(visit.step, EndNode):
        return CurrentAction(kind="busy", doing="Finishing")
    if visit.phase is not Phase.WORKING or not agent:
        return CurrentAction(kind="busy", doing=_PHASES.get(visit.phase, "Working"))
    return _between_turns(run, visit, agent)


def _between_turns(run: Run, visit: Visit, agent: Agent) -> CurrentAction | None:
    if not agent.ready or agent.briefed != visit.id:
        return (
            CurrentAction(kind="waiting", doing="Paused")
            if run.halted
            else CurrentAction(kind="busy", doing="Starting")
        )
    if agent.awaits and agent.at_rest:
        roles = ", ".join(run.state.agents[name].step.title for name in agent.awaits)
        return CurrentAction(kind="waiting", doing="Waits", subject=f"for a reply from {roles}")
    if agent.console is ConsoleState.BACKGROUND:
        return CurrentAction(kind="busy", doing="Working", subject="in the background")
    return None if agent.in_turn else CurrentAction(kind="waiting", doing="Idle")


def _of_command(command: Executing) -> CurrentAction:
    lines = filter(str.strip, last_words(command.log, LOG_TAIL_BYTES).expandtabs().splitlines())
    shown = [shorten(line.rstrip(), SUBJECT_SHOWN) for line in lines][-LINES_SHOWN:]
    return CurrentAction(
        kind="check", doing=command.purpose, subject=command.command, lines=shown, log=command.log.name
    )


class _Look:
    """One look at one run."""

    def __init__(self, resources: Resources, run: str, ledger: list[Entry]) -> None:
        self._resources = resources
        self._run = Run(resources.state(run), datetime.now(UTC))
        self._secrets = environments.load_secrets(resources.home, run)
        self._transcripts = resources.documents.every(run, Transcript)
        self._charges: dict[str | None, list[Charge]] = defaultdict(list)
        for entry in ledger:
            if isinstance(entry.fact, Charge):
                self._charges[entry.agent].append(entry.fact)

    def activity(self) -> Activity:
        state, steps = self._run.state, []
        commands = [each for each in list(self._resources.executing.values()) if each.run == state.run]
        for visit in state.visits.values():
            if command := next((each for each in commands if each.serves(visit.command)), None):
                commands.remove(command)
                steps.append(self._step(visit, _of_command(command)))
            elif not is_passive(visit) and (visit.command or visit.phase is not Phase.ENDED):
                steps.append(self._step(visit, self._action(visit)))
        for command in commands:
            usage = Usage(seconds=self._since(command.since))
            steps.append(StepActivity(**self._safe(_of_command(command)), step="", role=WHOLE_RUN, usage=usage))
        watch = state.stopwatch
        seconds = watch.seconds + (self._since(watch.read_at) if watch.at_work else 0)
        return Activity(
            steps=steps, usage=self._resources.spending(state.run).total.model_copy(update={"seconds": seconds})
        )

    def _since(self, moment: datetime | None) -> float:
        return round(max(0, (self._run.now - (moment or self._run.now)).total_seconds()), 1)

    def _step(self, visit: Visit, action: CurrentAction) -> StepActivity:
        usage = spent_since(self._charges[visit.agent], visit.since)
        usage.seconds = self._since(visit.since)
        role = visit.step.title
        if isinstance(visit.step, StartNode | EndNode):  # their names mean nothing to a person
            role = "" if place_of(visit.step.id) else WHOLE_RUN
        return StepActivity(**self._safe(action), step=visit.step.id, role=role, cycle=visit.cycle, usage=usage)

    def _safe(self, action: CurrentAction) -> dict[str, object]:
        """Masked before it is cut or joined, either of which would disguise a secret."""

        def line(text: str, length: int) -> str:
            return shorten(one_line(mask(printable(text), self._secrets)), length)

        return dict(action) | {"doing": line(action.doing, TOOL_SHOWN), "subject": line(action.subject, SUBJECT_SHOWN)}

    def _action(self, visit: Visit) -> CurrentAction:
        agent = self._run.agent(visit)
        if action := _without_a_turn(self._run, visit, agent):
            return action
        call = self._latest_call(agent) if agent else None
        if not (agent and call) or (visit.since and call.at < visit.since):
            return CurrentAction(kind="thinking", doing="Thinking")
        subject = mask(call.subject, self._secrets).replace(f"{agent.profile.cwd}/", "")
        if call.done:
            return CurrentAction(kind="thinking", doing="Thinking", subject=f"after {call.tool} {subject}")
        return CurrentAction(kind="tool", doing=call.tool, subject=subject)

    def _latest_call(self, agent: Agent) -> tool_calls.ToolCall | None:
        if not (read := tool_calls.TRANSCRIPT_READERS.get(agent.profile.provider)):
            recording = self._resources.home.recording(self._run.state.run, agent.id)
            return tool_calls.latest_call(tool_calls.in_recording(recording))
        own = (each.path for each in self._transcripts if each.agent == agent.id)
        path = next((path for path in own if (agent.conversation or "") in path), None)
        return tool_calls.latest_call(tool_calls.in_transcript(Path(path), read)) if path else None


def activity_of(resources: Resources, run: str, ledger: list[Entry]) -> Activity:
    """It reads files, so call it in a thread."""
    return _Look(resources, run, ledger).activity()
