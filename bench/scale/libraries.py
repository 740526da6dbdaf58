"""Teams, skills, saved prompts and saved agents."""

import json

from bench.scale.home import long_team
from bench.scale.page import screens
from tests.page.browser import button, card, field
from tests.support.product import chain, step

PHASED = {"slug": "phased", "name": "P", "phases": [{"name": "one", "agents": [{"mode": "code", "instruction": "Go"}]}]}


def _team_commands(watch):
    for name in ("teams", "teams list"):
        watch.command(name, linear=True)
    for name in ("show", "check"):
        watch.command(f"teams {name}", "long", linear=True)
    watch.command("teams show", "bug-hunt", note="of a template")
    watch.command("teams schema")
    watch.command("teams rehearse", "short", linear=True)  # it copies the project
    watch.command("teams new", "New")
    watch.command("teams duplicate", "long", "Copy", linear=True)
    watch.command("teams convert", "phased")
    watch.command("teams delete", "new", "bug-hunt")
    watch.command("teams restore")


def _team_routes(watch, home):
    team = long_team(home.steps)
    watch.route("GET /api/teams", linear=True)
    for name in ("check", "one-off"):
        watch.route(f"POST /api/teams/{name}", body={"team": team}, linear=True)
    watch.route("POST /api/teams", body={"name": "New"})
    read = watch.route("GET /api/teams/{scope}/{team}", "project", "copy", linear=True)
    save = {"team": team | {"name": "Edited"}, "baseRevision": read["revision"]}
    watch.route("PUT /api/teams/{scope}/{team}", "project", "copy", body=save, linear=True)
    watch.route("POST /api/teams/merge", body={"base": team, "mine": save["team"], "theirs": team}, linear=True)
    watch.route("POST /api/teams/whole", body=team, linear=True)
    watch.route("POST /api/teams/copy", body={"team": team, "name": "Draft", "baseText": read["text"]}, linear=True)
    watch.route("POST /api/teams/roo/{team}/convert", "phased", body={"scope": "global"})
    watch.route("POST /api/teams/delete", body={"teams": [{"scope": "project", "id": "new"}]})
    watch.route("POST /api/teams/restore")
    short = {"team": chain(step("dev", check="true")), "env": home.product.env}
    watch.route("POST /api/teams/try", body=short)
    rehearsal = watch.route("POST /api/rehearsals", body=short, linear=True)  # it copies the project
    assert watch.route("POST /api/rehearsals/{run}", rehearsal["id"], linear=True)["verdict"]


def _on_the_page(watch, home):
    with screens(watch, home) as screen:
        page, last = screen.page, home.steps[-1]
        screen.shows("the teams", "/teams", "text=No 1", linear=True)
        screen.shows("the long team", "/teams/project/copy", f".react-flow__node[data-id={last}]", linear=True)
        screen.does("selects a step", lambda: card(page, last).dispatch_event("click"), "text=Where it works")
        field(page, "Role").focus()
        screen.does("types a step's role", lambda: page.keyboard.type("Closer"), ".card-title:has-text('Closer')")
        screen.does("saves the long team", button(page, "Save").click, "text='Saved'", linear=True)


def _team_tools(watch):
    watch.tool("capabilities_get")
    watch.tool("teams_list", linear=True)
    watch.tool("teams_get", {"team": "copy"}, linear=True)
    watch.tool("teams_save", {"team": "copy", "nodePatches": [{"id": "s1", "role": "Second"}]}, linear=True)
    watch.tool("teams_delete", {"teamIds": ["team1"]})
    phase = {"team_slug": "phased", "phase_name": "one", "task": "a task", "provider": "scripted"}
    assert watch.tool("run_team_phase", phase)["done"]


def _saved_items(watch):
    for name in ("skills", "skills list"):
        watch.command(name, linear=True)
    for name in ("add", "show", "delete"):
        watch.command(f"skills {name}", "new")
    watch.route("GET /api/library/agents", linear=True)
    watch.route("GET /api/library/{kind}", "skills", linear=True)
    new = {"name": "new", "scope": "project"}
    watch.route("PUT /api/library/agents", body=new | {"step": {"id": "new"}})
    watch.route("PUT /api/library/{kind}", "prompts", body=new | {"text": "A prompt."})
    for method in ("GET", "DELETE"):
        watch.route(f"{method} /api/library/{{kind}}/{{scope}}/{{name}}", "prompts", "project", "new")


def tour(watch, home):
    (home.project / ".roo/teams").mkdir(parents=True)
    (home.project / ".roo/teams/phased.json").write_text(json.dumps(PHASED))
    _team_commands(watch)
    _team_routes(watch, home)
    _on_the_page(watch, home)
    _team_tools(watch)
    _saved_items(watch)
