"""Making a demand of a run: the agents at work hear it, and work that is over goes back."""

from teamrun.domain.addresses import covers, links_to, place_of
from teamrun.domain.run.agents.agent import Purpose
from teamrun.domain.run.commands import CheckBaseline, Measure, RunCheck, Stop
from teamrun.domain.run.context import RefusedError, Run, listing
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import demands, no_progress, questions, reopening
from teamrun.domain.run.items import merging, racing
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.state import FinishOptions
from teamrun.domain.run.visit import ROOT, Exchange, Phase, Visit
from teamrun.domain.team import AgentStep, TeamStep, WaitStep

_MENDED_BY_ITS_AGENT = {
    Reason.STEP_FAILED,
    Reason.CHECK_FAILED,
    Reason.CHECK_CUT_OFF,
    Reason.NO_ROUTE,
    Reason.MANUAL_HANDOFF,
}


def tell(run: Run, control: Control) -> str:
    if not control.text:
        raise RefusedError("Say what you want the run to know or do.")
    to = (control.to or "").strip("/")
    _refuse_unreachable(run, to)
    return demand(run, control.text, to=to, attached=control.attached, by_person=control.by_person)


def _refuse_unreachable(run: Run, to: str) -> None:
    team = run.state.team
    if not any(map(demands.has_agent, team.nodes)):
        raise RefusedError("The team has no agent that could be told.")
    step = run.graph.nodes.get(to)
    links = links_to(team, place_of(to) if step else f"{to}/") or links_to(team, place_of(to)) or []
    is_item = bool(links and to == f"{links[-1].address}/{links[-1].item}")
    if to and not (demands.has_agent(step) if step else is_item):
        nodes = run.graph.team_of(to).nodes or team.nodes
        known = listing([node.id for node in nodes if demands.has_agent(node)])
        raise RefusedError(f'No agent plays a step "{to}". These can be told: {known}.')
    for link in (link for link in links if link.item):
        items = split.items if (split := run.state.splits.get(link.address)) else {}
        if link.item not in items:
            raise RefusedError(f'{link.address} has no item "{link.item}". It has: {listing(list(items)) or "none"}.')
        if items[link.item].fate.closed:
            raise RefusedError(f"Item {link.address}/{link.item} has closed. Tell the whole run instead.")
    if links and links[-1].is_judging and (race := run.state.splits.get(links[-1].address)) and race.winner:
        raise RefusedError(f"The race is decided for {race.winner}. Take another attempt, or tell the whole run.")


def demand(run: Run, text: str, *, to: str = "", attached: str | None = None, by_person: bool = True) -> str:
    """`text` speaks for the user, so text from outside goes under the key `attached`. Returns what comes of it.

    Only a person's demand brings the cycle that it takes.
    """
    run.log("told", f"{'A person tells' if by_person else 'teamrun tells'} {to or 'the run'}", to or None, text)
    run.hear(Exchange(answer=text, to=to, attached=attached))
    run.note_demand(to, by_person=by_person or demands.is_owed_to_a_person(run))  # it takes the last one's place
    no_progress.forget(run)
    visits = [visit for visit in run.state.visits.values() if covers(to, visit.step.id)]
    for visit in filter(lambda visit: _can_take_back(run, visit), visits):
        if visit.command:
            run.do(Stop(commands=[visit.command]))
        visit.command = None
        questions.reopen(run, visit, "", Purpose.TELL)
    recalled = [end for end in run.in_phase(Phase.OFFERED) if recall_offer(run, end)]
    after_pause = " The run is paused: resume it." * bool(run.state.paused)
    if (last := _resting_at(run)) and (step := reopening.reopen(run, last)):
        if request := run.state.finish_options.request:
            run.reply(request, "The run was not finished: it has been asked for more meanwhile.", accepted=False)
            run.state.finish_options = FinishOptions()
        return f"The work goes back to {run.label(step)}, and on from there.{after_pause}"
    working = (visit for visit in run.in_phase(Phase.WORKING) if visit.agent and covers(to, visit.step.id))
    at_work = [run.label(visit.step) for visit in working]
    now = f"{listing(at_work)} will hear it as soon as the turn under way ends. " if at_work else ""
    now += f"The work of {listing([place_of(end.step.id)[:-1] for end in recalled])} goes back. " * bool(recalled)
    return f"{now}Every later step is told, and the run does not pass until it is done.{after_pause}"


def _may_be_stopped(run: Run, visit: Visit) -> bool:
    return not visit.command or isinstance(run.state.pending[visit.command], Measure | RunCheck | CheckBaseline)


def _can_take_back(run: Run, visit: Visit) -> bool:
    """A writer that has completed, and not yet handed on, gets its step back at no cost in cycles."""
    is_writer = isinstance(visit.step, AgentStep) and not visit.step.read_only
    if not (is_writer and visit.phase is Phase.COMPLETED and visit.outgoing and _may_be_stopped(run, visit)):
        return False
    return visit.stall.reason in _MENDED_BY_ITS_AGENT if visit.stall else not visit.outgoing.has_failure


def _resting_at(run: Run) -> Visit | None:
    """The run's end, a step with no way on, or a wait step after the developer or after the step that is told."""
    if not ((visit := run.state.visit_in(ROOT)) and _may_be_stopped(run, visit)):
        return None
    if isinstance(visit.step, WaitStep) and visit.phase is Phase.ASKING and not visit.incoming.asked_by:
        owing = (step for to, step in demands.unmet(run, run.state.root).items() if to or demands.writes(step))
        return visit if any(step.id in run.state.root.results for step in owing) else None
    return visit if visit.is_runs_end or (visit.stall and visit.stall.reason is Reason.NO_ROUTE) else None


def recall_offer(run: Run, end: Visit) -> bool:
    """An item that waits for the merge queue or the judge goes back to its end, where it is reopened."""
    scope = run.state.scopes[end.scope]
    if not (run.state.demands and scope.item) or run.is_changing_files(scope.id):
        return False
    caller = run.caller(scope.id)
    if run.split(caller).items[scope.item.id].taken or not demands.not_yet_sent_back(run, scope):
        return False
    merging.take_back(run, scope.id)
    if isinstance(caller.step, TeamStep) and caller.step.is_race:
        racing.stop_judging(run, caller)
    end.phase = Phase.PREPARING
    return True
