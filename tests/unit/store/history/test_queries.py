"""What the history is asked again and again costs the same however much it holds. The measure is SQLite's own steps."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from teamrun.domain.backlog.tickets import Addition, Column, TicketDraft
from teamrun.domain.backlog.triggers import Firing, FiringOutcome
from teamrun.domain.launch import TriggeredBy
from teamrun.domain.notices import Notice
from teamrun.domain.run.context import Entry
from teamrun.domain.run.state import Status
from teamrun.domain.usage import Spending
from teamrun.store.history.database import Database
from teamrun.store.history.documents import AgentMessage, Documents
from teamrun.store.history.maintenance import Maintenance
from teamrun.store.history.notes import Notes
from teamrun.store.history.notices import Notices
from teamrun.store.history.projects import Projects
from teamrun.store.history.runs import Card, Runs
from teamrun.store.history.tickets import Tickets
from teamrun.store.history.triggers import Triggers
from teamrun.store.history.workspaces import Workspaces
from tests.simulator.teams import LINE, team
from tests.simulator.world import ROOT, World

NOW = datetime.now(UTC)
FIRING = Firing(trigger="hook", key="new", delivery="new", at=NOW, outcome=FiringOutcome.PENDING)
QUESTIONS = {
    "a project's runs": lambda h: h.runs.listing(ROOT, None, 5, dismissed=False),
    "all runs": lambda h: h.runs.listing(None, None, 5, dismissed=True),
    "all listed runs": lambda h: h.runs.listing(None, None, 5, dismissed=False),
    "a team's runs": lambda h: h.runs.listing(None, "CREW", 5, dismissed=True),
    "a team's runs in a project": lambda h: h.runs.listing(ROOT, "CREW", 5, dismissed=True),
    "a team's listed runs": lambda h: [h.runs.listing(where, "crew", 5, dismissed=False) for where in (None, ROOT)],
    "open runs": lambda h: h.runs.open(),
    "recent runs": lambda h: h.runs.open_since(NOW - timedelta(days=1)),
    "named runs": lambda h: (h.runs.details(["r1"]), h.documents.of_runs(["r1"], Spending), h.runs.resolve("r1")),
    "who has a workspace": lambda h: h.workspaces.claim("r1", ROOT, share=False),
    "a ticket's run": lambda h: h.runs.last_of_ticket("1"),
    "a page of the timeline": lambda h: h.runs.timeline("r1", limit=5, newest=True, tools=False),
    "projects": lambda h: (h.projects.listing(), h.projects.team_uses(Path(ROOT))),
    "the last notes": lambda h: h.notes.read("r1", (end := h.notes.length("r1")) - 20, end),
    "new notes": lambda h: h.notes.unread("r1", "qa"),
    "the last messages": lambda h: h.documents.letters("r1", "qa", 5),
    "a page of tickets": lambda h: h.tickets.last_runs(h.tickets.listing(ROOT, Column.TODO, limit=5)),
    "deliveries": lambda h: (h.notices.schedule(), h.notices.take("phone", 0), h.notices.feed(5)),
    "reading notices": lambda h: h.notices.mark_read(10**9),
    "firings": lambda h: (h.triggers.earlier(FIRING), h.triggers.pending(), h.triggers.latest("hook", 5)),
    "what to prune": lambda h: (h.maintenance.closed_before(NOW - timedelta(days=90)), h.maintenance.forks("r1")),
    "removing a run": lambda h: h.maintenance.remove("past7"),
}


def _history(path, count):
    """One open run with much said in it, behind `count` closed ones, of which the later half is dismissed."""
    database, world = Database(path), World(team(*LINE))
    kinds = (Runs, Documents, Notes, Notices, Projects, Tickets, Triggers, Maintenance, Workspaces)
    history = SimpleNamespace(steps=0, **{kind.__name__.lower(): kind(database) for kind in kinds})
    card = Card(task="", created_at=NOW - timedelta(days=50), triggered_by=TriggeredBy(), warnings=[])
    history.runs.create(world.state, world.view, card)
    history.tickets.add(ROOT, [Addition(str(number), TicketDraft(title="A ticket")) for number in range(count)])
    values = {
        "then": (NOW - timedelta(days=30)).isoformat(),
        "entry": Entry(at=NOW, kind="entered", text="").model_dump_json(),
        "letter": AgentMessage(at=NOW, sender="dev", to=["qa"], text="", expects_reply=False).model_dump_json(),
        "notice": Notice(at=NOW, kind="test", run=None, title="", body="", url="/").model_dump_json(),
        "firing": FIRING.model_dump_json(),
    }
    numbers = f"with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < {count})"
    with database.transaction() as connection:
        for rows in (
            (
                "runs (id, created, closed, project, team, status, dismissed, epoch, ticket, card, view) select "
                f"'past' || n, :then, :then, project, 'other', '{Status.FINISHED}', n > {count} / 2, 1, n, "
                "card, view from runs,"
            ),
            "entries (run, seq, body) select 'r1', n, :entry from",
            "notes select 'r1', 4 * n - 4, 4 * n, 'dev', 'note' from",
            "documents select 'r1', 'letter', n, :letter from",
            "mail (run, message, agent) select 'r1', n, 'qa' from",
            "notices (key, run, body, read) select n, 'past' || n, :notice, 1 from",
            "deliveries select n, 'phone', 1, null, null from",
            "firings select 'hook', n, n, n, 'started', null, :firing from",
        ):
            connection.exec_driver_sql(f"{numbers} insert into {rows} numbers", values)

        def count_step():
            history.steps += 1

        connection.connection.driver_connection.set_progress_handler(count_step, 1)
    return history


@pytest.fixture(scope="module")
def histories(tmp_path_factory):
    return [_history(tmp_path_factory.mktemp("history") / "history.db", count) for count in (150, 1500)]


@pytest.mark.parametrize("question", QUESTIONS)
def test_ten_times_the_history_takes_no_more_steps(histories, question):
    for history in histories:
        history.steps = 0
        QUESTIONS[question](history)
    usual, large = (history.steps for history in histories)
    assert 0 < large <= 1.2 * usual


def test_notes_are_read_across_their_seams(histories):
    notes = histories[0].notes
    assert [notes.read("r1", *span) for span in ((0, 2), (3, 9), (4, 8), (600, 600))] == ["no", "enoten", "note", ""]
