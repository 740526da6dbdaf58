"""What we read from people's files and from webhooks."""

import csv
import hmac
import io
import json
import re
import subprocess
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import yaml
from hypothesis import example
from hypothesis import strategies as st

from teamrun.domain import templating
from teamrun.domain.backlog import importing, webhooks
from teamrun.domain.backlog.cron import next_time
from teamrun.domain.backlog.importing.reading import read_tickets
from teamrun.domain.backlog.tickets import Column
from teamrun.domain.errors import BadInputError
from teamrun.domain.settings import Settings
from teamrun.store.home import Home
from teamrun.store.saved_items import Kind, SavedItems
from teamrun.store.settings import check_settings, parse_settings
from teamrun.store.teams.file import Scope, TeamReader
from teamrun.store.teams.parsing import parse
from tests.campaigns.fuzz.campaign import TEXT, altered, any_json, fuzz, json_of, soup
from tests.campaigns.fuzz.samples import SETTINGS
from tests.unit.store.teams.samples import PROVIDERS, SHIP

NOW = datetime(2031, 3, 8, 12, tzinfo=UTC)
AGENTS = [{"mode": "code", "instruction": "{{task}}", "worktree": "auto"}, {"mode": "ask", "instruction": "Look."}]
PHASES = [{"name": "one", "concurrent": True, "requireApproval": True, "agents": AGENTS}]
ROO = {"slug": "ship", "name": "Ship", "phases": [*PHASES, {"name": "two", "agents": AGENTS}]}
YAML = soup(
    *("\n", "  ", "\t", "- ", ": ", "? ", "[", "]", "{", "}", ",", "&a ", "*a", "<<: ", "!!str ", "! ", "|", ">9", "#"),
    *('"', "'", "\\U", "\\ud800", "---\n", "%YAML 1.3\n", "%TAG ", "\r", "\x85", "null", "-1", "id", "when", "9" * 30),
    size=5,
)


FIELDS = ("id", "kind", "when", "match", "check", "budget", "layout", "script", "worktree", "Name", "fallback", "env")
ODD = any_json("start", "end", "join", "dev", "flag", "equals", "command", "time", "{{task}}/", "one", *FIELDS)


def read_team(text, name="ship.yaml"):
    """It gives a team that can run, or errors that can be shown."""
    found = TeamReader(PROVIDERS, "claude").read(Path(name), Scope.FILE, text.encode())
    assert found.team or found.errors
    assert all(finding.model_dump_json() and finding.line for finding in found.findings)
    return found


@fuzz(st.lists(st.tuples(st.integers(0, len(SHIP)), st.integers(0, 20), YAML), min_size=1, max_size=3), count=10)
def test_a_damaged_team_file_gives_a_team_or_findings(damages):
    text = SHIP
    for place, length, junk in damages:
        text = text[:place] + junk + text[place + length :]
    read_team(text)


@fuzz(altered(parse(SHIP).data, ODD, FIELDS) | altered(ROO, ODD, FIELDS), count=10)
def test_any_value_in_a_team_or_roo_file_gives_a_team_or_findings(data):
    read_team(json.dumps(data), "ship.json")


@fuzz(
    json_of(st.none() | st.booleans() | st.integers(-(10**17), 10**17) | TEXT, TEXT.filter("<<".__ne__)), st.booleans()
)
@example("a \x85 b \u2028 c\x7f", False)
def test_a_team_file_in_json_is_read_as_json_is(value, escaped):
    for indent in (None, "\t"):
        assert parse(json.dumps({"name": value}, ensure_ascii=escaped, indent=indent)).data == {"name": value}


@fuzz(st.lists(TEXT, min_size=1, max_size=3), st.booleans(), count=10)
def test_a_roo_file_keeps_each_instruction_in_its_order(instructions, concurrent):
    agents = [{"mode": "code", "instruction": f"Do {each}.".replace("\0", "")} for each in instructions]
    phases = [{"name": name, "concurrent": concurrent, "agents": agents} for name in ("a b", "A-b")]
    team = read_team(json.dumps(ROO | {"phases": phases}), "ship.json").require()
    assert [node.instructions for node in team.nodes if node.role] == [agent["instruction"] for agent in agents] * 2


@fuzz(json_of(st.booleans() | st.integers(0, 999) | st.text("ab :#\n'\"-"), st.text("ab", min_size=1)), st.booleans())
def test_yaml_that_another_library_wrote_is_read_as_it_was_meant(value, flow):
    assert parse(yaml.safe_dump({"name": value}, default_flow_style=flow, width=20)).data == {"name": value}


@fuzz(st.lists(st.sampled_from(templating.NAMES)), st.lists(soup("{{task}}", "\\1", "{", "}"), min_size=4, max_size=4))
def test_a_template_is_filled_in_one_pass(names, texts):
    values = dict(zip(templating.NAMES, texts, strict=True))
    template = "{{other}}".join(f"{{{{ {name} }}}}" for name in names)
    assert templating.fill(template, values) == "{{other}}".join(values[name] for name in names)


@fuzz(soup("{{task}}", "a", "/", ".", "lock", "@", "{", "-", "HEAD", size=5), soup("lock", "HEAD", ".", "-", size=3))
@example("a.{{task}}", "lock")
@example("{{task}}", "HEAD")
def test_a_worktree_that_passes_the_checks_is_a_branch_to_git_for_any_task(template, task):
    if template and templating.names_a_branch(template):
        branch = templating.fill_branch(template, dict.fromkeys(templating.NAMES, task))
        done = subprocess.run(["git", "check-ref-format", "--branch", branch], capture_output=True, check=False)
        assert not done.returncode, branch


@pytest.mark.parametrize("words", ["Review a change", "Use when: a change is ready"])
@pytest.mark.parametrize("ending", ["\n", " \n", "\r\n", "\r"])
def test_a_skill_is_described_however_its_front_matter_was_typed(tmp_path, words, ending):
    skills = SavedItems(Home(tmp_path), None, Kind.SKILLS)
    (tmp_path / "skills/review").mkdir(parents=True)
    (tmp_path / "skills/review/SKILL.md").write_text(ending.join(["---", f"description: {words}", "---", "# Title"]))
    assert skills.find("review").description == words


CRON_FIELD = soup("*", "/", "-", ",", "0", "1", "7", "31", "L", "W", "#", "mon", "feb", "²", "9" * 30, size=4)


@fuzz(st.lists(st.just("*") | CRON_FIELD, min_size=5, max_size=6), st.just("UTC") | soup("UTC", "/", "Europe", size=3))
def test_any_cron_line_is_due_later_or_refused(fields, zone):
    with suppress(BadInputError):
        assert next_time(" ".join(fields), zone, NOW) > NOW


@fuzz(
    st.integers(0, 59),
    st.integers(0, 23),
    st.sampled_from(["America/New_York", "Australia/Lord_Howe", "Europe/Paris"]),
    st.sampled_from([0, 20, 27, 208, 230, 237]),  # days, up to just before the clocks change
)
def test_a_daily_cron_line_is_due_once_on_each_day(minute, hour, zone, ahead):
    times = [NOW + timedelta(days=ahead)]
    for _ in range(4):
        times.append(next_time(f"{minute} {hour} * * *", zone, times[-1]))
    days = [time.astimezone(ZoneInfo(zone)).toordinal() for time in times[1:]]
    assert days == list(range(days[0], days[0] + 4))


_IMPORTERS = "".join(path.read_text() for path in Path(importing.__file__).parent.glob("*.py"))
TRACKERS_WORDS = sorted(set(re.findall(r'"(\w[\w -]{0,24})"', _IMPORTERS)))
"""Every key, column and state that the importers look for."""


@fuzz(any_json(*TRACKERS_WORDS), st.lists(st.sampled_from(TRACKERS_WORDS), max_size=6))
def test_any_json_gives_tickets_or_is_refused(value, keys):
    rich = {"type": "doc", "content": [value, {"type": "table", "content": [value], "attrs": value, "marks": value}]}
    fields = ({"title": "a", name: value} for name in ("body", "issuelinks", "inputs", *keys))
    board = {"cards": [{"name": "a", "pos": value, "idMembers": value}, value], "lists": [value], "actions": value}
    for whole in (value, *fields, {"title": "a", "body": rich}, board):
        assert_read_or_refused(json.dumps(whole).encode())


def assert_read_or_refused(content):
    with suppress(BadInputError):
        reading = read_tickets(content, None)
        assert all(each.draft.model_dump_json() for each in reading.additions)
        assert all(each.model_dump_json() for each in reading.left_out)


@fuzz(
    soup("Title", "Status", "ID", "Blocked by", "URL", ",", ";", "\t", '"', "\n", "\r", "\0", "Done", "A-1", "'="),
    st.lists(st.sampled_from(TRACKERS_WORDS), max_size=6).map(",".join),
)
def test_any_table_gives_tickets_or_is_refused(text, columns):
    for whole in (text, f"Title,ID,Blocked by,Status\n{text}", f"Title,{columns}\nOne,{text}"):
        assert_read_or_refused(whole.encode(errors="replace"))


@fuzz(
    st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=3),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_no_cell_of_a_table_is_lost(cells, delimiter, encoding):
    rows = [[f"Ticket {number}", f"a{one}z", f"a{two}z"] for number, (one, two) in enumerate(cells)]
    csv.writer(table := io.StringIO(), delimiter=delimiter).writerows([["Title", "Steps", "Steps"], *rows])
    additions = read_tickets(table.getvalue().encode(encoding), None).additions
    for (title, *texts), each in zip(rows, additions, strict=True):
        assert each.draft.title == title
        assert all(" ".join(text.split()) in " ".join(each.draft.description.split()) for text in texts)


@fuzz(st.lists(st.tuples(TEXT, st.sampled_from(Column)), min_size=1, max_size=3), st.sampled_from(["utf-8", "utf-16"]))
def test_tickets_are_the_same_in_a_list_in_lines_and_in_an_export(bodies, encoding):
    tickets = [{"title": f"Ticket {n}", "body": body, "state": column} for n, (body, column) in enumerate(bodies)]
    forms = (json.dumps(tickets), "\r\n".join(map(json.dumps, tickets)), json.dumps({"data": {"issues": tickets}}))
    for form in forms:
        additions = read_tickets(form.encode(encoding), None).additions
        assert [(each.draft.description, each.draft.column) for each in additions] == [
            (body if body.strip() else "", column) for body, column in bodies
        ]


@fuzz(
    soup("\n", " = ", "[", "]", "{", "}", '"', ".", "inf", "1", "clocks", "start", "quotas", "providers", "maxAgents")
)
def test_any_settings_are_read_or_refused(text):
    with suppress(BadInputError):
        assert_settings_are_kept(parse_settings(text, Path("settings.toml")))


def assert_settings_are_kept(values):
    """A run stores its settings, and reads them again."""
    check_settings(values, Path("settings.toml"), Settings, Home(Path("home")))
    settings = Settings.model_validate(values)
    assert Settings.model_validate_json(settings.model_dump_json()) == settings


@fuzz(altered(SETTINGS, any_json("~/", "/", "port:0", "host:*", "acp", *SETTINGS), list(SETTINGS)), count=10)
def test_any_value_in_the_settings_is_kept_or_refused(values):
    assert_settings_are_kept(SETTINGS)
    with suppress(BadInputError):
        assert_settings_are_kept(values if isinstance(values, dict) else {"sandbox": values})


@fuzz(soup("payload=", "%", "{", "}", '"action":', '"\\ud800"', "```", "@", "\n", "\x1b[2J", "[", "NaN", "9" * 5000))
def test_a_webhook_is_taken_only_as_signed_and_stays_one_quoted_line(text):
    secret, body = webhooks.spell_secret(b"made-up"), text.encode()
    headers = {"x-hub-signature-256": f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}"}
    assert not webhooks.verify("github", secret, headers, body + b" ", NOW)
    payload = webhooks.verify("github", secret, headers, body, NOW).payload
    assert not any(mark in payload.encode() for mark in (b"\n", b"```", b"@", b"\x1b"))
