"""A home filled to a size. One run of the long team is really made; the past is copied from a real, short run."""

import itertools
import json
import sqlite3
import statistics
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from bench._readings import cpu_seconds
from teamrun.domain.team import Team
from teamrun.store.team_folders import TEMPLATES
from teamrun.store.teams.editing import rewrite
from tests.page.browser import chromium
from tests.support.hub import Hub
from tests.support.product import Product, chain, new_project, step, team, until
from tests.support.repositories import git

TIMES = 10
STEPS, TEAMS, SHELVED, TRIGGERS = 20, 20, 20, 5
PAST_RUNS, TICKETS, ENTRIES, LETTERS, NOTES = 5000, 400, 2000, 200, 1000
NOTE = f"{'A note. ' * 124}Ends.\n\n\n"
DIFF_FILES, DIFF_LINES = 10, 1000
OLD_RUNS = 10
"""How many runs there are of each of two ages, for `prune`."""
COMPARED = 15


@dataclass
class Home:
    product: Product
    project: Path
    times: int
    gh: dict
    """The environment in which `gh` is a stand-in."""
    stack: ExitStack
    """Closes what is opened on first use."""
    figures: dict = field(default_factory=dict)

    @cached_property
    def browser(self):
        return self.stack.enter_context(chromium())

    @cached_property
    def long_run(self):
        """A run that has been through every step, and is parked on its question."""
        self.write_talk(run := _run_the_long_team(self))
        return run

    @property
    def steps(self):
        return [f"s{number}" for number in range(STEPS * self.times)]

    def start(self, name, **launch):
        return self.product.start(name, self.project, workspace="worktree", **launch)

    def write_diff(self, folder):
        for number in range(DIFF_FILES * self.times):
            Path(folder, f"new{number}.txt").write_text("".join(f"{number}, line {n}\n" for n in range(DIFF_LINES)))

    @contextmanager
    def database(self):
        with closing(sqlite3.connect(self.product.home.history, timeout=60)) as database, database:
            yield database

    def write_talk(self, run):
        """Notes, messages and a timeline."""
        now, size = datetime.now(UTC).isoformat(), len(NOTE)
        entry = json.dumps({"at": now, "kind": "message", "text": "s1 wrote to s0", "detail": "A few words. " * 5})
        letter = json.dumps({"at": now, "sender": "s1", "to": ["s0"], "text": NOTE, "expectsReply": False})
        with self.database() as database:
            for count, statement in (
                (NOTES, f"notes select :run, n * {size}, n * {size} + {size}, 's1', :note"),
                (ENTRIES, "entries (run, seq, body) select :run, -1 - n, :entry"),
                (LETTERS, "documents select :run, 'letter', n, :letter"),
                (LETTERS, "mail (run, message, agent) select :run, n, 's0'"),
            ):
                values = {"run": run.id, "note": NOTE, "entry": entry, "letter": letter}
                _insert(database, count * self.times, f"{statement} from numbers", values)


def _insert(database, count, statement, values):
    numbers = f"numbers(n) as (select 0 union all select n + 1 from numbers where n + 1 < {count})"
    database.execute(f"with recursive {numbers} insert into {statement}", values)


def long_team(steps):
    """After its steps, a question leads to each of the stalls that a command resolves."""
    nodes = [
        *(step(name, instructions=f"Do part {name} of the task, with tests.") for name in steps),
        step("gate", handoff="manual"),
        {"id": "ask", "kind": "wait", "question": "What next?"},
        step("slow", check={"command": "sleep 60", "silenceSeconds": 0.05}),
        step("reader", {"run": "echo more >> app.txt"}, readOnly=True),
    ]
    edges = [*itertools.pairwise(["start", *steps, "gate", "ask"]), ("slow", "ask"), ("reader", "ask")]
    edges += [*(("ask", name, {"to": name}) for name in ("slow", "reader")), ("ask", "end")]
    return team(nodes, edges, name="Long", maxCycles=20, blockUnchangedLoops=False)


def _write_libraries(home):
    folder = home.project / ".teamrun"
    (folder / "teams").mkdir(parents=True)
    (home.project / ".gitignore").write_text(".teamrun\n.roo\n")
    talking = chain(step("s0", {"seconds": 3600}), *map(step, home.steps[1:]), name="Talking", mode="team")
    teams = {"long": long_team(home.steps), "talking": talking, "short": chain(step("dev"), name="Short")}
    for slug, data in teams.items():
        path = folder / "teams" / f"{slug}.yaml"
        path.write_text(rewrite("", Team.model_validate(data), path))
    usual = (TEMPLATES / "feature-squad.yaml").read_text()
    for number in range(TEAMS * home.times):
        (folder / "teams" / f"team{number}.yaml").write_text(usual.replace("name: Feature squad", f"name: No {number}"))
    for number in range(SHELVED * home.times):
        for path, text in {
            f"skills/skill{number}/SKILL.md": f"---\ndescription: When to use it.\n---\n{NOTE}",
            f"prompts/prompt{number}.md": NOTE,
            f"agents/agent{number}.yaml": "role: Reviewer\nprovider: scripted\n",
        }.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)


def _tallies(name, moment):
    """Of twenty teams with four steps each, on five models, of which one reports no cost."""
    figures = f"project, {moment}, n % 3 > 0, 1 + n % 3, 300 + n % 900, 90000 + n, iif(n % 5, n % 70 / 10.0, null), 0"
    ending = "iif(n % 7, 'passed', 'failed'), iif(n % 7, 'landed', 'failed')"
    of_a_run = f"{name}, {ending}, {figures}, {moment}, {moment}"
    yield f"run_tallies select 'No ' || (n % 20), {of_a_run} from numbers, runs where id = :run"
    for each in ("'plan'", "'dev'", "'qa'", "'docs'"):
        key = f"'No ' || (n % 20), {each}, 'claude', 'model-' || (n % 5), {name}, {each}"
        yield f"step_tallies select {key}, {each}, {figures} from numbers, runs where id = :run"


def _write_past(home):
    """Each ticket has had one of the runs, and each run a notice and its hidden refs."""
    run, tickets = home.start("short"), TICKETS * home.times
    run.wait()
    until(lambda: home.product.get("/api/notifications"))
    run.steer("finish")
    home.product.get("/api/stats")  # or the service's first search for untallied runs may find the copies
    drafts = [{"title": f"Ticket {number}", "description": NOTE[:300], "team": "short"} for number in range(tickets)]
    assert home.product.http.post("/api/tickets/import", params={"project": home.project}, json=drafts).is_success
    name, ticket = "printf('past%06d', n)", f"case when n < {tickets} then n + 1 end"
    days = f"case when n < {OLD_RUNS} then 300 when n < {2 * OLD_RUNS} then 200 else 30 end"
    moment = f"strftime('%Y-%m-%dT%H:%M:%S+00:00', 'now', -({days}) || ' days', n || ' seconds')"
    with home.database() as database:
        for statement in (
            (
                "runs (id, created, closed, project, team, status, dismissed, epoch, ticket, card, view) "
                f"select {name}, {moment}, {moment}, project, team, status, 0, 1, {ticket}, "
                f"card, replace(view, id, {name}) from numbers, runs where id = :run"
            ),
            f"states select {name}, replace(body, run, {name}) from numbers, states where run = :run",
            f"documents select {name}, kind, key, body from numbers, documents where run = :run and kind = 'inputs'",
            f"entries (run, seq, body) select {name}, seq, body from numbers, entries where run = :run and seq < 3",
            *_tallies(name, moment),
            f"notices (key, run, body, read) select {name}, {name}, body, 1 from numbers, notices where run = :run",
        ):
            _insert(database, PAST_RUNS * home.times, statement, {"run": run.id})
    tree = git(home.project, "rev-parse", "HEAD^{tree}").strip()
    with (home.project / ".git/packed-refs").open("w") as refs:  # as `git gc` leaves them
        refs.write("# pack-refs with: peeled fully-peeled sorted \n")
        for number, kept in itertools.product(range(PAST_RUNS * home.times), range(3)):
            refs.write(f"{tree} refs/teamrun/past{number:06}/kept/{kept:040}\n")


def _run_the_long_team(home):
    """The long run's last hand-offs are timed, when it has the most behind it."""
    run = home.product.start("long", home.project, env=home.gh)
    marks = []
    for left in (COMPARED, 0):
        while (entered := len((view := run.get())["path"])) < len(home.steps) - left:
            assert view["moving"], run.story()
            time.sleep(0.3)
        marks.append((entered, cpu_seconds(home.product)))
    run.wait()
    steps = [heard["at"] - earlier["at"] for earlier, heard in itertools.pairwise(run.acts("hear"))][-COMPARED:]
    (first, cpu_before), (last, cpu_after) = marks
    label = f"A scripted step with its hand-off, the last of {len(home.steps)}"
    home.figures[label] = (
        f"{1000 * statistics.median(steps):.0f} ms, CPU {1000 * (cpu_after - cpu_before) / (last - first):.0f} ms"
    )
    home.write_diff(home.project)
    run.steer("handoff")
    run.wait()
    return run


@contextmanager
def filled_home(folder, times):
    with Product(folder / "user") as product, ExitStack() as stack:
        project = new_project(folder / "project")
        home = Home(product, project, times, Hub(folder / "hub", project).env, stack)
        _write_libraries(home)
        _write_past(home)
        yield home
