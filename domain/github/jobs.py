"""CI's jobs on a pull request: which of them are the team's to mend, and which files configure them."""

import re
from collections.abc import Collection, Iterable
from enum import StrEnum

from teamrun.domain.model import Model
from teamrun.domain.text import printable

JOBS_KEPT = 30
LOG_SHOWN = 6000
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)
_CI_FILE = re.compile(
    r"(\.github/(workflows|actions|scripts)|\.(gitea|forgejo)/workflows|\.(buildkite|ci|circleci|semaphore|teamcity|tekton))/"
    r"|\.(gitlab-ci|woodpecker|azure-pipelines)[./]"
    r"|(.*/)?(jenkinsfile[^/]*|action\.ya?ml)$"
    r"|\.?(appveyor|azure-pipelines|bitbucket-pipelines|buildspec|cirrus|cloudbuild|drone|travis)[^/]*\.(ya?ml|star)$",
    re.IGNORECASE | re.DOTALL,
)


class JobState(StrEnum):
    """In the order in which they matter."""

    RED = "red"
    STILL_RED = "still-red"
    """The team has had it, and has changed nothing."""
    RUNNING = "running"
    RED_ON_BASE = "red-on-base"
    STOPPED = "stopped"
    """It was cancelled, or waits for someone's approval."""
    PASSED = "passed"


class Job(Model):
    id: str
    name: str
    state: JobState
    url: str | None = None


def named(jobs: Iterable[Job], state: JobState) -> list[str]:
    return [job.name for job in jobs if job.state is state]


def judge(jobs: Iterable[Job], of_base: Collection[Job], taken: Collection[str]) -> list[Job]:
    """A red job stays red only if the base does not explain it, and it is not among those that the team has `taken`."""
    red_on_base, running_on_base = named(of_base, JobState.RED), named(of_base, JobState.RUNNING)

    def state_of(job: Job) -> JobState:
        if job.state is not JobState.RED:
            return job.state
        if job.name in red_on_base:
            return JobState.RED_ON_BASE
        if job.id in taken:
            return JobState.STILL_RED
        return JobState.RUNNING if job.name in running_on_base else JobState.RED

    judged = (job.model_copy(update={"state": state_of(job)}) for job in jobs)
    return sorted(judged, key=lambda job: (list(JobState).index(job.state), job.name))[:JOBS_KEPT]


def failure_in(log: str) -> str:
    """The part of a job's log that leads up to its last error. The clean-up that follows says nothing."""
    text = _TIMESTAMP.sub("", printable(log))
    before, error, after = text.rpartition("##[error]")
    return (before + error + after.partition("\n")[0] if error else text)[-LOG_SHOWN:].strip()


def configures_ci(path: str) -> bool:
    return bool(_CI_FILE.match(path))
