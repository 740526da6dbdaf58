"""What a run makes of the pull request of one that it builds on."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from teamrun.activities import landing
from teamrun.activities.git import publishing, remote_branches
from teamrun.activities.git.inclusion import lacks_work
from teamrun.activities.github.gh import Api, GitHubError, require_gh
from teamrun.activities.pull_requests import glance_at
from teamrun.activities.resources import Resources
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.github.remarks import BEFORE_THE_RUN, Round
from teamrun.domain.publishing import PullRequest, PullRequestState
from teamrun.domain.run.state import State
from teamrun.domain.team_parts import OnEnd


def up_to_date(resources: Resources, run: str, env: Mapping[str, str]) -> PullRequest:
    """The run's pull request. Where GitHub cannot be asked, as it was last seen."""
    opened = resources.documents.get(run, PullRequest)
    if opened.state is not PullRequestState.MERGED:
        with suppress(GitHubError, BadInputError):
            require_gh(env, "A pull request")
            glance_at(resources, run, Api.at(opened.url, env))
    return resources.documents.get(run, PullRequest)


def pass_on(resources: Resources, source: State, heir: str, opened: PullRequest) -> None:
    """The heir adds to it, and does not answer again what has been answered there."""
    documents, watch = resources.documents, source.watch
    answered = [key for key in watch.rounds if key not in watch.unanswered] if watch else []
    rounds = documents.several(source.run, Round, [BEFORE_THE_RUN, *answered]).values()
    taken = [each for earlier in rounds for each in earlier.taken]
    documents.put(heir, Round(key=BEFORE_THE_RUN, commit=opened.commit, taken=taken), BEFORE_THE_RUN)
    documents.put(heir, opened)
    if not source.worktree:
        publishing.continue_aside(Path(source.project), heir, opened.commit)


def unpulled(resources: Resources, run: str, start: str, env: Mapping[str, str]) -> str | None:
    """The remote's branch, newly fetched, if the run's work was merged there and `start` lacks it."""
    opened, project = resources.documents.find(run, PullRequest), resources.project(run)
    base = landing.cut_from(resources.state(run))
    if not (base and opened and opened.state is PullRequestState.MERGED and lacks_work(project, start, opened.commit)):
        return None
    remote = publishing.push_remote(project)
    tip = remote_branches.fetch(project, remote, base, env)
    has_it_changed = remote_branches.holds(project, start, tip)  # on its way in
    return None if has_it_changed else f"refs/remotes/{remote}/{base}"


def base_after(resources: Resources, source: State, env: Mapping[str, str]) -> str | None:
    """After a merge on GitHub, the project lacks the work until the user pulls. A run that pushes need not wait."""
    start = (source.worktree and resources.settings(source.run).base_branch) or "HEAD"
    remote = unpulled(resources, source.run, start, env)
    if remote and not (source.worktree and source.team.on_end is not OnEnd.WAIT):
        base, opened = landing.cut_from(source), resources.documents.get(source.run, PullRequest)
        raise TeamrunError(
            f"The work of {source.run} was merged as {opened.url}, and {source.project} is behind {base} there, so a "
            f"follow-up could lack that work. Run `git switch {base}` and `git pull` in it, then try again."
        )
    return remote
