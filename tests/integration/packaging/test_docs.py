"""The README and docs/ hold together, and name what the product has."""

import re
import tomllib

import click
import pytest

from teamrun.cli.main import teamrun
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.state import Status
from teamrun.domain.settings import CustomProvider, Settings
from teamrun.domain.team import AgentStep, CommandStep, Team, WaitStep
from teamrun.domain.team_parts import ScriptedOutcome
from teamrun.store.home import Home
from teamrun.store.teams import TeamLibrary
from tests.support.recipes import BLOCK, CHECKOUT
from tests.unit.store.teams.samples import PROVIDERS

DOCS = CHECKOUT / "docs"
PAGES = [CHECKOUT / "README.md", *sorted(DOCS.glob("*.md"))]


def blocks(language):
    return [text for page in PAGES for kind, text in BLOCK.findall(page.read_text()) if kind == language]


def prose(page):
    return BLOCK.sub("", page.read_text())


def spans(page):
    return re.findall(r"`([^`\n]+)`", prose(page))


def shown(program):
    """The words after the program's name, in each command line and each span of code."""
    lines = [line for block in blocks("sh") for line in block.splitlines()]
    texts = [re.sub(r" #.*", "", text) for text in (*lines, *(span for page in PAGES for span in spans(page)))]
    return [words for text in texts for words in re.findall(rf"(?:^|\(|\| |&& |\d ){program} ([^|&)]+)", text)]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {"", *(re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)}


def options(command):
    return {"--help", *(name for option in command.params for name in (*option.opts, *option.secondary_opts))}


def every_option(command):
    return options(command).union(*map(every_option, getattr(command, "commands", {}).values()))


def test_every_link_leads_somewhere():
    pages = [*PAGES, CHECKOUT / "CHANGELOG.md"]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))]
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), (page.name, link)
        assert not anchor or anchor in anchors(target), (page.name, link)
    assert {link for page, link in links if page == PAGES[0]} >= {f"docs/{page.name}" for page in PAGES[1:]}


def test_every_command_shown_exists_and_every_command_is_shown():
    seen = set()
    for line in shown("teamrun"):
        command, words = teamrun, line.split()
        while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
            assert words[0] in command.commands, line
            seen.add(command := command.commands[words.pop(0)])
        assert set(re.findall(r"--[a-z-]+", re.sub(r'".*?"', "", line))) <= options(command), line
    assert [name for name, command in teamrun.commands.items() if command not in seen] == []


def test_every_option_named_alone_exists():
    for_users = (page for page in PAGES if page.stem not in {"architecture", "figures"})
    named = {span.split()[0] for page in for_users for span in spans(page) if span.startswith("--")}
    assert named - every_option(teamrun) == set()


def test_every_make_target_shown_exists():
    targets = re.findall(r"^(\w+):", (CHECKOUT / "Makefile").read_text(), re.MULTILINE)
    assert {line.split()[0] for line in shown("make")} - set(targets) == set()


@pytest.mark.parametrize(
    ("page", "models", "values"),
    [
        ("settings", [Settings], []),
        ("providers", [CustomProvider], []),
        ("teams", [Team, AgentStep, CommandStep, WaitStep, ScriptedOutcome], []),
        ("runs", [], [*Status, *Reason]),
    ],
)
def test_every_key_and_status_is_named(page, models, values):
    names = {*values, *(field.alias for model in models for field in model.model_fields.values())}
    assert names - {span.partition(".")[0] for span in spans(DOCS / f"{page}.md")} == set()


def test_the_settings_shown_load():
    for example in blocks("toml"):
        assert Settings.model_validate(tomllib.loads(example)) != Settings()


def test_the_whole_teams_shown_are_sound(tmp_path):
    library = TeamLibrary(Home(tmp_path / "home"), None, PROVIDERS, "claude")
    examples = [example for example in blocks("yaml") if example.startswith("name:")]
    assert examples
    for number, example in enumerate(examples):
        (file := tmp_path / f"{number}.yaml").write_text(example)
        assert list(library.find(str(file), tmp_path).findings) == []
