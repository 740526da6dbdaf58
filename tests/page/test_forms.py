"""The forms of settings, teams and the library."""

import re
import tomllib
from typing import get_args

import pytest
from playwright.sync_api import expect
from pydantic import BaseModel

from teamrun.domain.settings import Settings
from teamrun.domain.team import AgentStep, CalledTeam, Judge, Team
from tests.page import forms
from tests.page.browser import button, card, dialog, field, menu, navigate, serious_violations

_PATHS = "() => [...document.querySelectorAll('[data-field]')].map((each) => each.dataset.field)"
_SHARE_A_FORM = {Judge: AgentStep, CalledTeam: Team}
_ON_THE_CANVAS = {("Team", "nodes"), ("Team", "edges"), ("Team", "layout"), ("BaseNode", "kind")}
_IN_A_CONDITION = {("Term", "flag"), ("Term", "equals")}


@pytest.fixture
def page(blank_page):
    return blank_page


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield _SHARE_A_FORM.get(annotation, annotation)
    for argument in get_args(annotation):
        yield from models_in(argument)


def owner(model, name):
    """The class that brings the field in."""
    return [each for each in model.__mro__ if name in getattr(each, "model_fields", {})][-1].__name__, name


def every_field(model, seen):
    seen.add(model)
    for name, declared in model.model_fields.items():
        yield owner(model, name)
        for inner in set(models_in(declared.annotation)) - seen:
            yield from every_field(inner, seen)


def fields_on(value, path):
    """Those that a path passes through, from a model's instance. Below a value that is not set, from its type."""
    models = [type(value)]
    while path:
        if isinstance(value, dict | list):
            key = next(
                key for key in (value if isinstance(value, dict) else range(99)) if f"{path}.".startswith(f"{key}.")
            )
            value, path = value[key], path[len(str(key)) + 1 :]
            continue
        model = type(value) if isinstance(value, BaseModel) else models[0]
        key, _, path = path.partition(".")
        name, declared = next((name, each) for name, each in model.model_fields.items() if each.alias == key)
        yield owner(model, name)
        value, models = getattr(value, name, None), list(models_in(declared.annotation))


def test_every_field_of_the_models_has_a_place_in_plain_words(page, product, project):
    forms.furnish(product, project)
    settings = Settings.model_validate(tomllib.loads(forms.SETTINGS))
    team = Team.model_validate(product.get("/api/teams/project/every", project=str(project))["team"])
    placed = _ON_THE_CANVAS | _IN_A_CONDITION

    def look_over(document, form, *, colours):
        expect(page.locator("[data-field]").first).to_be_visible()
        placed.update(found for path in page.evaluate(_PATHS) for found in fields_on(document, path))
        page.evaluate("document.querySelectorAll('.field-fold').forEach((fold) => { fold.open = true })")
        words = " ".join(form.locator("label, legend, summary, .mantine-InputWrapper-description").all_inner_texts())
        assert not re.findall(r"`|\*\*|\s--\w", words)
        # Contrast is the slowest rule, and all forms are made of the same fields.
        assert serious_violations(page, ["label", "select-name", "button-name", *["color-contrast"] * colours]) == []

    page.goto("/settings")
    for name in forms.SETTINGS_TABS:
        forms.open_tab(page, name)
        look_over(settings, page.locator("main"), colours=name == "General")
    navigate(page, "/teams/project/every")
    card(page, "end").wait_for()
    restorable = []
    for part in (None, "dev", "docs", "race", "ask", "end", forms.WIRE):
        forms.select(page, part)
        look_over(team, page.locator(".panel"), colours=part == "dev")
        restorable += page.locator(".field:has(> .field-restore)").evaluate_all("all => all.map(e => e.dataset.field)")
    assert {*every_field(Settings, set()), *every_field(Team, set())} - placed == set()
    # The page knows the defaults: it offers to reset just what the file sets to something else.
    assert restorable == ["nodes.1.check.flag", "nodes.3.keep"]


def test_settings_show_a_fault_beside_its_field_and_lose_nothing_to_it(page, product, project):
    file, own = product.home.settings, project / ".teamrun/settings.toml"
    forms.furnish(product, project)
    file.write_text("colour = 1\n" + forms.SETTINGS.replace("maxAgents = 4", 'maxAgents = "many"'))
    own.write_text('setup = "npm ci"\n')
    page.goto("/settings")
    expect(field(page, "Agents at once")).to_have_value("many")
    expect(forms.place(page, "maxAgents")).to_contain_text("This must be a whole number")
    expect(forms.place(page, "setup")).to_contain_text("This project has its own: npm ci")
    button(page, "Take out Colour").click()
    field(page, "Agents at once").fill("4")
    field(page, "Check command").clear()
    field(page, "Check command").fill("pytest")
    button(page, "Add address").click()
    page.keyboard.type("slack:/nope")
    button(page, "Save").click()
    expect(forms.place(page, "notify.1").get_by_text("no address that Apprise can read")).to_be_in_viewport()
    expect(page.get_by_text("Nothing was saved")).to_be_in_viewport()
    button(page, "Remove address 2").click()
    forms.save_settings(page)
    assert file.read_text() == forms.SETTINGS

    for changes in (
        {"quotas": [{"provider": "cluade", "launches": 1}]},
        {"sandbox": {"hosts": ["https://a.example/"]}},
    ):
        refusal = product.http.patch("/api/settings", json={"scope": "global", "changes": changes})
        assert (refusal.status_code, len(refusal.json()["faults"])) == (422, 1)

    forms.open_tab(page, "Project")
    expect(forms.place(page, "check.command")).to_contain_text("From General")
    button(page, "Reset Set-up command").click()
    expect(field(page, "Set-up command")).to_have_attribute("placeholder", "make")
    forms.save_settings(page)
    assert own.read_text() == ""


def test_the_library_renames_in_place_and_a_prompt_is_set_apart(page, product, project):
    skills = project / ".teamrun/skills"
    (skills / "tidy").mkdir(parents=True)
    for name, text in {"skills/tidy/SKILL.md": "Leave no files.", "skills/tidy/run.sh": "true"}.items():
        (project / ".teamrun" / name).write_text(text)
    prompt = {"name": "brevity", "scope": "project", "text": "Be brief."}
    assert product.http.put("/api/library/prompts", params={"project": str(project)}, json=prompt).is_success
    team = forms.furnish(product, project)
    team.write_text(loading := forms.TEAM.replace("    env:", "    skills: [tidy]  # always\n    env:"))
    page.goto("/library/skills")
    page.get_by_text("Leave no files.").click()
    field(page, "Name").fill("neat")
    menu(dialog(page), "Saved prompts", "brevity")
    button(dialog(page), "Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert sorted(str(path.relative_to(skills)) for path in skills.rglob("*")) == [
        "neat",
        "neat/SKILL.md",
        "neat/run.sh",
    ]
    assert (skills / "neat/SKILL.md").read_text() == "Leave no files.\n\nBe brief."
    assert team.read_text() == loading.replace("tidy", "neat")
