"""A run's pull request, as the results of its commands tell of it."""

from teamrun.domain.github import jobs
from teamrun.domain.landing import SentBack
from teamrun.domain.publishing import PullRequest, Sighting
from teamrun.domain.run import commands as c
from teamrun.domain.run import results as r

PACE = 30


class GitHub:
    def __init__(self, world):
        self.world, self.state, self.pushes = world, "open", 0
        self.jobs, self.of_base, self.remarks, self.conflicts = [], [], [], False
        self.is_undecided = False
        self.ci_change = ""
        """The digest of what the work changes in CI's files."""
        self.limited_until = self._pushed = None
        self.taken, self.answered = {}, []
        """By round: what went to the team. And the remarks that have had a reply."""

    def job(self, name, state, *, on_base=False):
        job = jobs.Job(id=f"{name} {self.pushes}", name=name, state=state)
        listed = self.of_base if on_base else self.jobs
        listed[:] = [*(each for each in listed if each.name != name), job]

    def _news(self, rounds):
        taken = {each for key in rounds for each in self.taken[key]}
        return jobs.judge(self.jobs, self.of_base, taken), [each for each in self.remarks if each not in taken]

    def _publish(self, command):
        if self.ci_change not in {"", command.approved_ci}:
            return r.Held(reason="ci-changed", detail="It changes ci.yml.", ci_change=self.ci_change)
        if self.state == "open" and self.world.trees[command.workspace] != self._pushed:
            self.pushes, self.jobs, self.conflicts = self.pushes + 1, [], False
            self._pushed = self.world.trees[command.workspace]
        opened = PullRequest(url="https://github.example/o/r/pull/7", branch="b", commit="c", state=self.state)
        lacks_work = self.world.trees[command.workspace] != self._pushed
        return r.Published(pull_request=opened, lacks_work=lacks_work, pace=PACE if command.watches else None)

    def _look(self, command):
        judged, remarks = self._news(command.rounds)
        mark = str((self.state, self.jobs, self.remarks, self.conflicts))
        seen = Sighting(mark=mark, state=self.state, conflicts=self.conflicts, jobs=judged, remarks=len(remarks))
        if command.is_held:
            is_whole = self.state == "merged" and self.world.trees[self.world.state.workspace] == self._pushed
            return r.Looked(sighting=Sighting(mark=mark, state=self.state), has_all_files=is_whole, pace=PACE)
        return r.Looked(sighting=None if mark == command.unless else seen, is_undecided=self.is_undecided, pace=PACE)

    def _take_up(self, command):
        judged, remarks = self._news(command.rounds)
        taken = self.taken[command.key] = [job.id for job in judged if job.state == "red"] + remarks
        sent = SentBack(step="dev", why="It conflicts.", report="merge") if self.conflicts else None
        return r.TakenUp(demand="See to it." if taken else "", sent_back=sent, changed_files=self.conflicts)

    def _reply(self, command):
        self.answered += [each for key in command.rounds for each in self.taken[key] if each in self.remarks]
        return r.Done()

    def carry_out(self, command):
        deeds = {c.Publish: self._publish, c.Look: self._look, c.TakeUp: self._take_up, c.Reply: self._reply}
        if not (deed := deeds.get(type(command))):
            return None
        if self.limited_until and self.world.now < self.limited_until:
            return r.Unreachable(cause="API rate limit exceeded.", until=self.limited_until)
        return deed(command)
