"""Offering a run's work as a pull request, and seeing that through.

A watched run stays at its end. It pushes the work, posts the replies that it owes, and then looks at the pull request
whenever its alarm rings. What it finds there goes back to the team, whose next end starts all this again.
While it is held up anywhere until a person comes, it looks only for the pull request's merge or close.
"""

from datetime import datetime, timedelta

from teamrun.domain.github import briefs
from teamrun.domain.github.jobs import JobState, named
from teamrun.domain.publishing import PullRequestState, Sighting
from teamrun.domain.run import outcome
from teamrun.domain.run import results as r
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.commands import Look, Publish, Reply, TakeUp
from teamrun.domain.run.context import RefusedError, Run, listing
from teamrun.domain.run.controls import tell
from teamrun.domain.run.flow import demands, ending, sending_back, transitions
from teamrun.domain.run.scopes import Checkpoint
from teamrun.domain.run.stalls import Reason, moment
from teamrun.domain.run.state import Outcome, Status
from teamrun.domain.run.status import moves, resting_status
from teamrun.domain.run.visit import ROOT, Phase, Visit
from teamrun.domain.run.watch import Watch
from teamrun.domain.team_parts import OnEnd

KIND = "pull-request"
"""Of its entries in the timeline."""
QUIET_PER_PAUSE = 10
"""The pause between looks is this many times shorter than the quiet before it."""
LONGEST_PAUSE = timedelta(minutes=30)
PATIENCE = timedelta(minutes=20)
"""Cycles are few, so news waits this long at most for more: for the other jobs, or the rest of a review."""
FAILURES_BORNE = 5
_MOST_DOUBLINGS = 16
_UNMET = "The pull request was merged before the team had seen to its last news."
OfWatch = Publish | Look | TakeUp | Reply


def current(run: Run) -> Watch | None:
    return watch if (watch := run.state.watch) and watch.is_on and not run.state.closing else None


def _owes_push(run: Run, watch: Watch, end: Visit) -> bool:
    return watch.pushed_end != end.id and (watch.anyway == end.id or not outcome.failures(run, end))


def _due(run: Run, watch: Watch, end: Visit) -> datetime | None:
    """When there is next something to do at this end."""
    if run.halted or end.command or end.stall or run.state.finish_options.request:
        return None
    if _owes_push(run, watch, end) or (watch.unanswered and watch.pushed_end == end.id):
        return watch.not_before or run.now
    return _look_due(run, watch)


def _look_due(run: Run, watch: Watch) -> datetime | None:
    if not watch.pull_request or any(isinstance(each, Look) for each in run.state.pending.values()):
        return None
    return watch.not_before or watch.next_look or run.now


def is_held(run: Run) -> bool:
    """It needs a person before it can get to its end, or do there what the pull request needs."""
    visits = run.state.visits.values()
    rests = any(visit.phase is Phase.ENDED and not visit.stall for visit in visits)
    return bool(visits) and not (run.halted or rests or any(moves(run, visit) for visit in visits))


def next_alarm(run: Run) -> datetime | None:
    if not (watch := current(run)):
        return None
    if is_held(run):
        return _look_due(run, watch)
    return next((_due(run, watch, end) for end in run.in_phase(Phase.ENDED)), None)


def look_while_held(run: Run) -> None:
    if (lapsed := run.state.watch) and lapsed.has_lapsed and not is_held(run):
        lapsed.stall = None
    if (watch := current(run)) and is_held(run) and (due := _look_due(run, watch)) and due <= run.now:
        run.do(Look(rounds=[], unless="", is_held=True))


def keeps_at(run: Run, end: Visit) -> bool:
    """Does what the pull request needs now. True if the run must not be finished for that."""
    state = run.state
    if state.team.on_end is OnEnd.WATCH:
        state.watch = state.watch or Watch()
    if not state.workspace:
        return False
    publish = Publish(workspace=state.workspace, approved_ci=state.approved_ci)
    pushes = state.team.on_end is not OnEnd.WAIT and not (end.released or outcome.failures(run, end))
    if pushes and state.watch and state.watch.has_lapsed:  # the next pull request is watched as the last one was
        state.watch.is_on, state.watch.has_lapsed, state.watch.stall = True, False, None
    if not (watch := current(run)):
        if pushes:
            run.await_command(end, publish)
        return bool(end.command)
    if (due := _due(run, watch, end)) and due <= run.now:
        if _owes_push(run, watch, end):
            publish.watches, publish.anyway, publish.rechecked = True, watch.anyway == end.id, watch.rechecked
            run.await_command(end, publish)
        elif watch.unanswered and watch.pushed_end == end.id:
            run.await_command(end, Reply(rounds=watch.unanswered, has_passed=watch.has_passed))
        else:  # nothing waits for a look, so the run stays at rest
            mark = watch.seen.mark if watch.seen and not _is_in_flux(watch.seen) else ""
            run.do(Look(visit=end.id, rounds=watch.rounds, unless=mark))
    return not state.finish_options.request and bool(end.command or watch.pull_request)


def refuse_undoing_a_push(run: Run, checkpoint: Checkpoint) -> None:
    if (watch := current(run)) and watch.pull_request and checkpoint.visit < watch.pushed_at:
        raise RefusedError(
            "That work is on the run's pull request, and a push is never forced. "
            f"Ask for the change with `teamrun tell {run.state.run} TEXT` instead."
        )


def has_news(seen: Sighting) -> bool:
    return bool(seen.conflicts or seen.remarks or named(seen.jobs, JobState.RED))


def _is_in_flux(seen: Sighting) -> bool:
    return has_news(seen) or bool(named(seen.jobs, JobState.RUNNING))


def on_result(run: Run, command: OfWatch, result: r.AnyResult) -> None:
    end, watch = run.state.visits.get(command.visit or 0), current(run)
    if isinstance(command, Look) and (command.is_held or not end):
        if watch:
            _on_looked_from_afar(run, watch, result)
    elif end and end.command == (None if isinstance(command, Look) else command.key):
        _on_result_at(run, watch, end, command, result)


def _on_result_at(run: Run, watch: Watch | None, end: Visit, command: OfWatch, result: r.AnyResult) -> None:
    end.command = None
    for note in result.notes:
        run.log(KIND, note, end.step.id)
    if isinstance(result, r.Published):
        _on_published(run, end, result)
    elif isinstance(result, r.Held):
        end.stall, run.state.held_ci = run.stall(result.reason, result.detail), result.ci_change
    elif isinstance(result, r.Failed | r.Unreachable):
        is_retried = isinstance(result, r.Unreachable) or isinstance(command, Look | Reply)
        if watch and watch.pull_request and is_retried:
            _back_off(run, watch, result)
        elif not isinstance(command, Look):
            end.stall = run.stall(Reason.MACHINE_FAULT, result.cause)
    elif watch:
        _take(run, watch, end, command, result)


def _take(run: Run, watch: Watch, end: Visit, command: OfWatch, result: r.AnyResult) -> None:
    _forget_failures(watch)
    if isinstance(result, r.Looked) and end.phase is Phase.ENDED:
        _on_looked(run, watch, end, result)
    elif isinstance(result, r.TakenUp):
        _on_taken_up(run, watch, end, command, result)
    elif isinstance(command, Reply):
        watch.unanswered = []


def _forget_failures(watch: Watch) -> None:
    watch.failures, watch.not_before, watch.is_limited = 0, None, False
    if watch.stall and watch.stall.reason is Reason.GITHUB_UNREACHABLE:
        watch.stall = None


def is_cut_off(run: Run) -> bool:
    watch = current(run)
    return bool(watch and watch.stall and watch.stall.reason is Reason.GITHUB_UNREACHABLE)


def look_now(run: Run) -> None:
    """A rate limit is waited out all the same."""
    if watch := current(run):
        watch.seen, watch.next_look, watch.stall = None, None, None
        watch.not_before = watch.not_before if watch.is_limited else None


def _back_off(run: Run, watch: Watch, result: r.Failed | r.Unreachable) -> None:
    pause = min(timedelta(seconds=watch.pace * 2 ** min(watch.failures, _MOST_DOUBLINGS)), LONGEST_PAUSE)
    until, was_limited = result.until if isinstance(result, r.Unreachable) else None, watch.is_limited
    watch.failures, watch.is_limited = watch.failures + 1, until is not None
    watch.not_before = max(run.now + pause, until or run.now)
    if until and not was_limited:
        run.log(KIND, f"GitHub's rate limit is reached, so it is left alone until {moment(watch.not_before)}")
    elif not until and watch.failures >= FAILURES_BORNE:
        _stall(run, watch, Reason.GITHUB_UNREACHABLE, result.cause)


def _stall(run: Run, watch: Watch, reason: Reason, detail: str) -> None:
    if not (watch.stall and watch.stall.reason is reason):
        watch.stall = run.stall(reason)
    watch.stall.detail = detail


def _on_published(run: Run, end: Visit, result: r.Published) -> None:
    state, end.released = run.state, True
    if result.moved_to:
        state.root.workspace, state.worktree = result.moved_to.path, result.moved_to
    if not ((watch := current(run)) and result.pace):
        return
    _forget_failures(watch)
    if watch.pull_request and result.pull_request and watch.pull_request.url != result.pull_request.url:
        watch.unanswered = []  # those remarks were made on the last one
    watch.pace, watch.pull_request = result.pace, result.pull_request or watch.pull_request
    if watch.pull_request and watch.pull_request.state is not PullRequestState.OPEN:
        watch.pushed_end = None if result.lacks_work else end.id
        _on_over(run, watch, end, watch.pull_request.state)
        return
    watch.pushed_end, watch.pushed_at, watch.anyway, watch.rechecked = end.id, state.counter, None, False
    watch.pushed_node = end.step.id
    watch.has_passed = outcome.of_end(run, end).unless(result.doubt).outcome is Outcome.PASSED
    watch.seen = watch.news_since = watch.stall = None
    watch.changed_at, watch.next_look = run.now, run.now + timedelta(seconds=watch.pace)
    unattended = [agent for agent in state.agents.values() if not agent.attended]
    if watch.pull_request and (stop := delivery.close(run, unattended)).consoles:
        run.do(stop)


def _lapse(run: Run, watch: Watch, how: PullRequestState, step: str | None = None) -> None:
    watch.is_on, watch.has_lapsed, watch.stall = False, True, None
    run.log(KIND, f"The pull request was {how}", step)


def _on_over(run: Run, watch: Watch, end: Visit, how: PullRequestState) -> None:
    state, end.stall, end.released = run.state, None, True
    _lapse(run, watch, how, end.step.id)
    state.finishes_at_end = how is PullRequestState.MERGED and watch.pushed_end == end.id
    if how is PullRequestState.CLOSED:
        state.unfinished_because = "Its pull request was closed, and not merged."
    elif not state.finishes_at_end:
        state.unfinished_because = "Its pull request was merged without the run's latest work, which is not pushed."


def _on_looked_from_afar(run: Run, watch: Watch, result: r.AnyResult) -> None:
    """News for the team waits until the run is back at its end."""
    if isinstance(result, r.Failed | r.Unreachable):
        _back_off(run, watch, result)
    if not isinstance(result, r.Looked):
        return
    _forget_failures(watch)
    _plan_next_look(run, watch, result)
    if not result.sighting or (how := result.sighting.state) is PullRequestState.OPEN:
        return
    if end := next((each for each in run.in_phase(Phase.ENDED) if not each.command), None):
        _on_over(run, watch, end, how)
    elif result.has_all_files and _has_only_begun_a_round(run, watch):
        _give_up_the_round(run, watch)
    else:
        _lapse(run, watch, how)
        watch.stall = run.stall(Reason.PULL_REQUEST_OVER, f"It was {how}.")


def _has_only_begun_a_round(run: Run, watch: Watch) -> bool:
    """It ran out of cycles or budget on the pull request's news, before any step had a verdict on that."""
    has_results = any(result.visit > watch.pushed_at for result in run.state.results.values())
    is_blocked = is_held(run) and resting_status(run) is Status.BLOCKED
    return is_blocked and watch.pushed_node in run.graph.nodes and not (has_results or demands.is_owed_to_a_person(run))


def _give_up_the_round(run: Run, watch: Watch) -> None:
    """The run goes back to the end at which it pushed, and has its files measured there."""
    handoff = transitions.redirected(next(iter(run.state.visits.values())).incoming, _UNMET)
    run.state.demands.pop("", None)
    transitions.abandon(run, ROOT)
    if end := transitions.arrive(run, ROOT, watch.pushed_node, handoff):
        watch.pushed_end = end.id
        _on_over(run, watch, end, PullRequestState.MERGED)


def _plan_next_look(run: Run, watch: Watch, result: r.Looked) -> None:
    watch.pace = result.pace
    watch.was_undecided = result.is_undecided and not watch.was_undecided  # it is asked once more, soon
    quiet = timedelta() if watch.was_undecided else run.now - (watch.changed_at or run.now)
    watch.next_look = run.now + max(timedelta(seconds=watch.pace), min(quiet / QUIET_PER_PAUSE, LONGEST_PAUSE))


def _on_looked(run: Run, watch: Watch, end: Visit, result: r.Looked) -> None:
    before, seen = watch.seen, result.sighting or watch.seen
    if seen != before:
        watch.seen, watch.changed_at = seen, run.now
    _plan_next_look(run, watch, result)
    if not seen:
        return
    if seen.state is not PullRequestState.OPEN:
        _on_over(run, watch, end, seen.state)
        return
    if watch.pushed_end != end.id:  # the run has failed, and is a person's to send back
        return
    watch.news_since = (watch.news_since or run.now) if has_news(seen) else None
    if (still_red := named(seen.jobs, JobState.STILL_RED)) and not watch.news_since:
        _stall(run, watch, Reason.JOB_STILL_RED, listing(still_red))
    else:
        watch.stall = None
    awaits_jobs = named(seen.jobs, JobState.RUNNING) and not (seen.remarks or seen.conflicts)
    has_settled = seen == before and not awaits_jobs
    if watch.news_since and run.state.workspace and (has_settled or run.now - watch.news_since >= PATIENCE):
        run.await_command(end, TakeUp(workspace=run.state.workspace, rounds=watch.rounds))


def _on_taken_up(run: Run, watch: Watch, end: Visit, command: OfWatch, result: r.TakenUp) -> None:
    watch.news_since = None
    if result.sent_back:
        sending_back.to_writer(run, end, result.sent_back)
    if result.demand:
        watch.rounds.append(command.key)
        watch.unanswered.append(command.key)
        tell.demand(run, result.demand, attached=briefs.attachment(command.key), by_person=False)
    if result.sent_back or result.demand:
        watch.seen = None
    elif result.changed_files:
        watch.pushed_end, watch.rechecked = None, isinstance(command, Publish)
        ending.look_again(run)


def approve_ci_change(run: Run) -> None:
    run.state.approved_ci = run.state.held_ci
    run.log("control", "A person approves the change to CI's configuration")
