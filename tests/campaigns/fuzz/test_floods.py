"""Inputs as large as they may be, made to set a parser backtracking or multiplying."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest

from teamrun.agents import refusals, state_reports
from teamrun.agents.bridge.text_tools import calls_in
from teamrun.agents.limit_resets import reset_time
from teamrun.domain import templating
from teamrun.domain.backlog.importing.reading import read_tickets
from teamrun.domain.errors import BadInputError
from teamrun.domain.settings import Settings
from teamrun.domain.text import printable
from teamrun.host.draft import Draft
from teamrun.host.terminal import Scanner
from teamrun.store.home import Home
from teamrun.store.settings import check_settings
from teamrun.store.teams.file import Scope, TeamReader
from teamrun.store.text import MAX_FILE_BYTES
from tests.campaigns.fuzz.campaign import SCALE, capped
from tests.unit.store.teams.samples import PROVIDERS


def team(text):
    TeamReader(PROVIDERS, None).read(Path("team.yaml"), Scope.FILE, text.encode()).require()


def settings(text):
    check_settings(f"{text}a = 1", Path("settings.toml"), Settings, Home(Path("home")))


def classify_error(text):
    return refusals.refusal_in(text), state_reports.classify_error({}, text), state_reports.last_error({}, text)


READERS = {
    "terminal": lambda text: Scanner().feed(text.encode()),
    "draft": lambda text: Draft().feed(text),
    "printable": printable,
    "template": templating.names_a_branch,
    "reset": lambda text: reset_time(text, datetime.now(UTC)),
    "reply": lambda text: calls_in(text, ""),
    "tickets": lambda text: read_tickets(text.encode(), None),
    "refusal": refusals.refusal_in,
    "error": classify_error,
    "settings": settings,
    "team": team,
}
# Each is a reader, a beginning, and what is repeated after it. The first were once slow, and are all that CI tries.
ONCE_SLOW = [
    ("reply", "", "```teamrun team_a\n"),
    ("refusal", "", "Tunnel connection failed"),
    ("settings", "", "a."),
]
OTHERS = [
    *(("terminal", "", piece) for piece in ("\x1b]7501;", "\x1b]7501;" + "x" * 4000, "\x1b[?", "\x1b[c")),
    *(("draft", "", piece) for piece in ("a", "\x10   ", "a\x7f", "\x1b[200~", "\x1b]", "a\n\x15")),
    ("draft", "\x1b[<", "1;"),
    *(("printable", "", piece) for piece in ("\r", "\x1b]", "\x1b[0")),
    *(("template", "{{", piece) for piece in (" ", "{{", "{{task")),
    *(("reset", "resets in", piece) for piece in ("1d", "1", "1.", "resets in 1m", "resets 1pm(a")),
    *(("reply", "", piece) for piece in ("`", " ", "\n", "```teamrun team_a\n{}\n```\n")),
    *(("error", "", piece) for piece in ("hit your ", "\N{BLACK SQUARE}", "\N{BLACK SQUARE}\n     ")),
    *(("tickets", "", piece) for piece in ("[", '{"data":', "1 ", "9", " ")),
    *(("tickets", "Title,Status\n", piece) for piece in ("a,b\n", ",", '"', '""', "\n", "\r", "a ", "Title,Status\n")),
    *(("tickets", "Title,Blocked by,Status,Description\na,", piece) for piece in ("a;", "1")),
    *(("tickets", "Title,Description\na,", piece) for piece in ("data:a;base64,", "[~accountid:", "M;")),
    ("tickets", '[{"title":"a",', '"content":{'),
    *(("tickets", "Title", piece) for piece in (",", ";a", ",Labels")),
    *(("settings", "", piece) for piece in ("a=[", "[[a]]\n", "#")),
    ("settings", "[", "a."),
    *(("team", "", piece) for piece in ("[", "{", "- ", "? ", "a: 1\n", "a ", "\n", "---\n", "&a ", "#\n", "'")),
    ("team", "nodes:\n", "- {id: a, rol: x}\n"),
    ("team", "name: a\nnodes: []\nedges:\n", "- {from: a, to: b}\n"),
    ("team", "a: &a {b: c}\nd:\n  <<: [", "*a,"),
]


@pytest.mark.parametrize(
    ("reader", "start", "piece"), ONCE_SLOW + OTHERS * (SCALE > 1), ids=lambda each: repr(each[:12])
)
def test_a_flood_is_read_or_refused_within_the_caps(reader, start, piece):
    with capped(), suppress(BadInputError):
        READERS[reader](start + piece * ((MAX_FILE_BYTES - 100) // len(piece.encode())))


@pytest.mark.parametrize("form", ["[{}]", "{{<<: [{}], more: [{}]}}"])
def test_aliases_that_multiply_are_refused(form):
    levels = (f"l{n + 1}: &l{n + 1} " + form.replace("{}", ", ".join([f"*l{n}"] * 9)).format() for n in range(12))
    with capped(), pytest.raises(BadInputError, match="counting what aliases repeat"):
        team("\n".join(["l0: &l0 {a: b}", *levels]))
