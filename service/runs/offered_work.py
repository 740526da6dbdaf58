"""What a follow-up makes of its source's pull request."""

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


def require_pulled(resources: Resources, source: State, opened: PullRequest, env: Mapping[str, str]) -> None:
    """After a merge on GitHub, the project lacks the work until the user pulls."""
    project, base = Path(source.project), landing.cut_from(source)
    start = (source.worktree and resources.settings(source.run).base_branch) or "HEAD"
    if not (base and lacks_work(project, start, opened.commit)):
        return
    tip = remote_branches.fetch(project, publishing.push_remote(project), base, env)
    if not remote_branches.holds(project, start, tip):  # else the work was changed on its way in
        raise TeamrunError(
            f"The work of {source.run} was merged as {opened.url}, and {project} is behind {base} there, so a "
            f"follow-up could lack that work. Run `git switch {base}` and `git pull` in it, then try again."
        )
