"""What a watched pull request waits for, in words."""

from teamrun.domain.amounts import counted
from teamrun.domain.github.jobs import JobState, named
from teamrun.domain.publishing import PullRequest, Sighting
from teamrun.domain.run.context import Run, listing
from teamrun.domain.run.flow.watching import current, has_news, is_held
from teamrun.domain.run.stalls import moment
from teamrun.domain.run.visit import Phase
from teamrun.domain.run.watch import Watch


def _on_github(seen: Sighting) -> str:
    if has_news(seen):
        return "There is news for the team, which gets it as soon as CI and the reviewers pause."
    for state, words in (
        (JobState.STILL_RED, "CI is red, and the team found nothing to change: {}."),
        (JobState.RUNNING, "It waits for CI: {}."),
        (JobState.RED_ON_BASE, "CI is red on the base too, so that is not the team's to mend: {}."),
        (JobState.STOPPED, "CI was cancelled, or waits for someone's approval: {}."),
    ):
        if names := named(seen.jobs, state):
            return words.format(listing(names))
    if seen.is_draft:
        return "It waits for a person to review the draft, and to mark it as ready."
    return "It is approved, and waits for a person to merge it." if seen.is_approved else "It waits for a review."


def _waits_for(run: Run, watch: Watch) -> str:
    end = next(iter(run.in_phase(Phase.ENDED)), None)
    if run.halted or is_held(run):
        how = (
            "is paused, and does not look at it"
            if run.halted
            else "cannot go on, and looks only for a merge or a close"
        )
        return f"It waits for you: the run {how} meanwhile."
    if not end:
        return "It waits for the team, whose work is pushed at the run's end."
    if watch.not_before:
        cause = "GitHub's rate limit is reached" if watch.is_limited else "GitHub could not be asked"
        return f"{cause}. It is tried again at {moment(watch.not_before)}."
    if watch.pushed_end != end.id:
        return "The latest work is being pushed." if end.command else "The latest work has failed, so it is not pushed."
    if not watch.seen:
        return "It waits for CI and for a review."
    ignored = f" It ignores {counted(watch.seen.strangers, 'remark')} from people who may not write there."
    return _on_github(watch.seen) + ignored * bool(watch.seen.strangers)


def watched(run: Run) -> PullRequest | None:
    if not ((watch := current(run)) and watch.pull_request):
        return None
    due = watch.not_before or watch.next_look
    facts = {
        "watching": True,
        "waits_for": _waits_for(run, watch),
        "jobs": watch.seen.jobs if watch.seen else [],
        "next_look": due if is_held(run) or (run.in_phase(Phase.ENDED) and not run.halted) else None,
    }
    return watch.pull_request.model_copy(update=facts)
