"""Two runs and a person share one checkout, at random. Each line that anyone writes is unique, and names its writer."""

import os
import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import count

import pytest

from teamrun.activities.git import GitError, commit_run, own_work, require_branch, reversal_of, reverse, snapshot
from teamrun.activities.git.publishing import Push, carried_along, commit_aside, push
from teamrun.activities.git.remote_branches import read_remote
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.spans import Span
from tests.support.repositories import commit, contents, git, initialize, write
from tests.unit.activities.git.helpers import committer, everything
from tests.unit.activities.git.one_step import since, trail_of

SEEDS = int(os.environ.get("INTERLEAVINGS", "4"))
MOVES = 30


@dataclass
class Run:
    name: str
    baseline: Snapshot
    spans: list[Span] = field(default_factory=list)
    written: dict[int, set[str]] = field(default_factory=dict)
    """The lines that anyone wrote within each span, by its place in `spans`."""
    rewound: list[int] | None = None
    """What the last rewind took back, followed by the rewind itself."""

    @property
    def trail(self):
        return trail_of(self.baseline, *self.spans)

    def lines(self, places=None):
        places = [at for at, span in enumerate(self.spans) if not span.undone] if places is None else places
        return {line for at in places for line in self.written.get(at, ())}


class Story:
    def __init__(self, seed, folder):
        self.random, self.numbers, self.outcomes = random.Random(seed), count(), Counter()
        self.root, self.remote = initialize(folder / "project"), initialize(folder / "remote", "--bare")
        commit(self.root, {name: self.text("start") for name in ("a", "b", "c", "d")})
        git(self.root, "remote", "add", "origin", self.remote)
        git(self.root, "push", "--quiet", "origin", "main")
        self.add_file("person")
        self.runs = [Run(name, snapshot(self.root)) for name in ("A", "B")]

    def line(self, writer):
        return f"{writer}-{next(self.numbers)}\n"

    def text(self, writer):
        return "".join(self.line(writer) for _ in range(8))

    def on_disk(self):
        return {line for content, _ in contents(self.root).values() for line in content.decode().split()}

    def lines_of(self, *trees, root=None):
        return set(git(root or self.root, "grep", "-h", "", *trees, check=False).split())

    def some_file(self):
        return self.root / self.random.choice(sorted(contents(self.root)))

    def add_file(self, writer):
        write(self.root, {f"new-{next(self.numbers)}": self.text(writer)})

    def edit(self, writer):
        file = self.some_file()
        lines = file.read_text().splitlines(keepends=True)
        at = self.random.choice([len(lines), self.random.randrange(len(lines))])
        lines[at : at + (self.random.random() < 0.3)] = [self.line(writer)]
        file.write_text("".join(lines))

    def move(self, _writer):
        self.some_file().rename(self.root / f"moved-{next(self.numbers)}")

    def commit_all(self, _writer=None):
        git(self.root, "add", "--all")
        git(self.root, "commit", "--quiet", "--allow-empty", "--message", "Mine")

    def stage(self, _writer):
        git(self.root, "add", self.some_file())

    def switch(self, _writer):
        """To a new private branch with a commit of its own, or back."""
        if git(self.root, "branch", "--show-current") == "main":
            git(self.root, "switch", "--quiet", "--create", f"private-{next(self.numbers)}")
            commit(self.root, {f"private-{next(self.numbers)}": self.text("private")})
        else:
            git(self.root, "switch", "--quiet", "main", check=False)

    def person(self, _run):
        acts = [self.edit, self.add_file, self.move, self.commit_all, self.stage, self.switch]
        self.random.choices(acts, [8, 1, 1, 2, 1, 2])[0]("person")

    def step(self, run):
        if git(self.root, "branch", "--show-current") != "main":
            self.switch("person")
        before, lines = snapshot(self.root), self.on_disk()
        self.random.choices([self.edit, self.add_file, self.move], [8, 1, 1])[0](run.name)
        if self.random.random() < 0.15:
            self.edit("during")
        run.written[len(run.spans)] = self.on_disk() - lines
        run.spans.append(since(before))
        work = own_work(self.root, run.trail, run.spans[-1].after)
        assert self.lines_of(work.after.tree) - self.lines_of(work.before.tree) <= run.lines()
        assert run.lines([len(run.spans) - 1]) <= self.lines_of(work.after.tree)

    def take_back(self, run, places):
        lines, head = self.on_disk(), git(self.root, "rev-parse", "HEAD")
        reversal = reversal_of([run.spans[at] for at in places], snapshot(self.root))
        files = contents(self.root)
        reverse(run.name, reversal)
        changed = {path for path, _ in files.items() ^ contents(self.root).items()}
        assert changed == {change.path for change in reversal.discarded}
        assert lines - run.lines(places) <= self.on_disk()
        assert git(self.root, "rev-parse", "HEAD") == head
        for at in places:
            run.spans[at].undone = True
        run.spans.append(since(reversal.found, undone=True))
        return lines

    def rewind(self, run):
        if standing := [at for at, span in enumerate(run.spans) if not span.undone]:
            places = standing[self.random.randrange(len(standing)) :]
            lines = self.take_back(run, places)
            run.rewound = [*places, len(run.spans) - 1]
            run.written[len(run.spans) - 1] = self.on_disk() - lines
            if self.random.random() < 0.3:
                self.undo(run)
                assert self.on_disk() == lines

    def undo(self, run):
        if run.rewound:
            *places, rewind = run.rewound
            self.take_back(run, range(rewind, len(run.spans)))
            for at in places:
                run.spans[at].undone = False
            run.rewound = None

    def finish(self, run):
        files, before = contents(self.root), self.lines_of("HEAD")
        commit_run(self.root, run.trail, f"By {run.name}", committer())
        assert git(self.root, "branch", "--show-current") == "main"
        assert self.lines_of("HEAD") - before <= run.lines()
        assert (before - self.lines_of("HEAD")).isdisjoint(self.on_disk()) or self.is_only_moved(before)
        assert contents(self.root) == files
        self.runs[self.runs.index(run)] = Run(f"{run.name[0]}{next(self.numbers)}", snapshot(self.root))

    def is_only_moved(self, before):
        """A step moved a file, and the person has moved it on: the commit has it in the step's place or in none."""
        lost = (before - self.lines_of("HEAD")) & self.on_disk()
        holders = {path for path, (text, _) in contents(self.root).items() if lost & set(text.decode().split())}
        return all(path.startswith("moved") for path in holders)

    def pull_request(self, run):
        require_branch(self.root, run.trail)
        untouched, start = everything(self.root), run.baseline.head
        made = commit_aside(
            self.root, run=run.name, trail=run.trail, now=snapshot(self.root), message="Work", committer=committer()
        )
        assert everything(self.root) == untouched
        if made.commit:
            remote = read_remote(self.root, "origin", committer().env)
            carried_along(self.root, remote, made.commit, start, run.baseline.branch)
            push(self.root, remote, Push(made.commit, f"teamrun/{run.name}", None), committer())
            assert self.lines_of(f"teamrun/{run.name}", root=self.remote) - self.lines_of(start) <= run.lines()
            assert set(git(self.root, "log", "--format=%s", f"{start}..{made.commit}").split("\n")) == {"Work"}

    def play(self):
        acts = [self.step, self.person, self.rewind, self.undo, self.finish, self.pull_request]
        for act in self.random.choices(acts, [8, 8, 3, 1, 1, 2], k=MOVES):
            files = contents(self.root)
            try:
                act(self.random.choice(self.runs))
            except GitError as refusal:
                self.refused(str(refusal), files)
            else:
                self.outcomes[act.__name__] += 1

    def refused(self, reason, files):
        assert "cannot be told apart" in reason or "git switch main" in reason
        assert contents(self.root) == files


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_persons_lines_survive_and_are_never_a_runs_work(seed, tmp_path):
    story = Story(seed, tmp_path)
    story.play()
    assert story.outcomes.total() > MOVES / 2
