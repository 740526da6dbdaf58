"""What the host's events mean to a run, given the CLI that they came from."""

from datetime import UTC, datetime

from pydantic import TypeAdapter

from teamrun.agents import claude, state_reports, trust
from teamrun.agents.limit_resets import reset_time
from teamrun.agents.registry import PROVIDERS
from teamrun.domain.allowances import askable
from teamrun.domain.console import COLUMNS, ROWS, ConsoleState, Ending
from teamrun.domain.run import events
from teamrun.domain.run.stalls import Reason
from teamrun.domain.text import printable, shorten
from teamrun.host.messages import Event, Kind
from teamrun.store.home import Home

SCREEN_CHARACTERS = 1500
_FROM_HOST: TypeAdapter[events.FromHost] = TypeAdapter(events.FromHost)


def render(output: str) -> str:
    """The lines that a terminal would show. A CLI draws with cursor moves, so its bytes alone do not read."""
    if not output:
        return ""
    import pyte

    screen = pyte.Screen(COLUMNS, ROWS)
    try:
        pyte.Stream(screen).feed(output)
        lines = screen.display
    except (TypeError, ValueError, IndexError, AssertionError):  # pyte does not know every sequence
        lines = printable(output).splitlines()
    return "\n".join(filter(None, (line.strip() for line in lines)))


def _reason(event: Event, screen: str) -> Reason | None:
    provider = PROVIDERS[event.label]
    if event.kind in {Kind.UNCONFIRMED, Kind.ENDED}:
        return Reason.NO_TOOLS if state_reports.lacks_team_tools(screen) else None
    if event.state is ConsoleState.ERROR:
        return Reason(provider.classify_error(event.report, screen))
    # Some first-run dialogs send no state report: a CLI that has drawn something and waits is showing one.
    if event.state is ConsoleState.BLOCKED or (event.kind is Kind.NOT_READY and screen):
        return Reason(provider.classify_dialog(event.report, screen, ready_before=event.ready_before))
    return Reason.QUEUED if event.state is ConsoleState.QUEUED else None


def _is_answered_by_a_hook(event: Event, home: Home) -> bool:
    """Claude Code shows a permission prompt, and reports it, even while teamrun's hook is answering it."""
    scratch = home.agent_scratch(event.run, event.agent)
    return event.label == claude.Claude.name and claude.answers_prompt(event.report, scratch)


def translate(event: Event, home: Home) -> events.FromHost:
    if event.kind is Kind.POSTED:
        # The host's journal outlives an upgrade, so a call in it may have fields that have since been dropped.
        return _FROM_HOST.validate_python(event.payload | {"seq": event.seq}, extra="ignore")
    if event.refusal:
        names = askable([(event.refusal.kind, event.refusal.what)])
        return events.Refused(seq=event.seq, agent=event.agent, generation=event.generation, names=names)
    screen = "" if event.ending is Ending.EVICTED else render(event.output)  # nobody asks why that one ended
    fields = {
        "seq": event.seq,
        "agent": event.agent,
        "generation": event.generation,
        "output": screen[-SCREEN_CHARACTERS:],
    }
    if event.kind is Kind.HOOK:
        if event.key:
            trust.remember(home.run_scratch(event.run), event.label)
        facts = PROVIDERS[event.label].read_hook(event.payload)
        fields |= {
            "confirms": event.key,
            "state": event.state or ConsoleState.WORKING,
            "conversation": facts.conversation,
            "forgot": facts.forgot,
            "may_have_written": facts.may_have_written,
            "denied": facts.denied and shorten(printable(facts.denied), 600),
        }
    elif event.state is ConsoleState.BLOCKED and _is_answered_by_a_hook(event, home):
        fields |= {"state": ConsoleState.WORKING, "attended": event.attended}
    elif event.kind is Kind.STATE:
        fields |= {"state": event.state, "reason": _reason(event, screen), "attended": event.attended}
        if event.state is ConsoleState.ERROR and (words := state_reports.last_error(event.report, screen)):
            fields["output"] = shorten(printable(words), SCREEN_CHARACTERS)
            fields["resets_at"] = reset_time(words, datetime.now(UTC))
            fields["of_one_model"] = state_reports.is_limit_of_one_model(words)
    elif event.kind is Kind.ENDED:
        fields |= {"ending": event.ending, "exit_code": event.exit_code, "attended": event.attended}
        fields["reason"] = _reason(event, screen)
    else:
        fields |= {"key": event.key, "reason": _reason(event, screen), "attended": event.attended}
    return _FROM_HOST.validate_python({"type": event.kind.value, **fields})
