"""A walk through every screen. `python -m tests.page.tour FOLDER` keeps a screenshot of each."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from teamrun.cli.demo import SAMPLE
from tests.integration.backlog.helpers import add_ticket, add_trigger, ok, save_team, start_ticket
from tests.integration.backlog.test_webhooks import deliver, issue
from tests.page.browser import (
    PHONE,
    added_lines,
    button,
    card,
    chromium,
    dialog,
    go,
    menu,
    navigate,
    row,
    tab,
    use_project,
    visit,
)
from tests.support import repositories
from tests.support.product import Product, chain, step, team

TEMPLATES = ("build-then-verify", "spec-build-verify", "bug-hunt", "release-shield", "feature-squad", "split-and-build")
TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"
SECTIONS = {
    "Board": "Greet in French",
    "Triggers": "The trigger is paused",
    "Library": "No saved agents yet",
    "Digest": "All projects, since",
    "Stats": "Runs by day",
    "Settings": "Agents at once",
}
SETTINGS = {
    "Sandbox": "Allowed in every project",
    "Agent CLIs": "Further logins",
    "Devices": "This device",
    "Machines": "open run",
    "Upkeep": "the logs are in",
}
FAILING = {"check": "test -s bye.sh", "workspace": "worktree"}
USERS_OWN = ("--quiet", "--verbose")
"""Options that the tasks name, and so may be on any screen."""
LOOKS = {"light": {}, "dark": {"color_scheme": "dark"}, "phone": PHONE}


def forty_steps():
    """Eight stages, each with a check that loops, two parallel reviews, a way back and a question."""
    nodes, edges, last = [], [], ("start",)
    for n in range(1, 9):
        build, qa, security, verdict, ask = (f"{name}{n}" for name in ("build", "qa", "security", "verdict", "ask"))
        nodes += [
            {"id": build, "role": f"Builder {n}"},
            {"id": qa, "role": f"QA {n}", "readOnly": True, "check": "make test"},
            {"id": security, "role": f"Security {n}", "readOnly": True, "ownWorktree": True},
            {"id": verdict, "kind": "join"},
            {"id": ask, "kind": "wait", "question": "Go on?"},
        ]
        edges += [(last[0], build, *last[1:]), (build, qa), (build, security), (qa, verdict), (security, verdict)]
        edges += [(verdict, build, {"approved": False}), (verdict, ask, {"approved": True})]
        edges += [(ask, f"build{max(1, n - 2)}")] if n % 2 else [(ask, ask)]
        last = (ask, {"go": True})
    return team(nodes, [*edges, (last[0], "end", last[1])], name="Forty steps", mode="team")


def start_a_race(product, project):
    """Two attempts that end, and one whose command fails."""
    write = 'test "$TEAMRUN_ITEM_TASK" != Boldly && echo "$TEAMRUN_ITEM_TASK" > greeting.txt'
    attempt = chain({"id": "write", "kind": "command", "role": "Writer", "run": write})
    ways = [{"task": way} for way in ("Warmly", "Briefly", "Boldly")]
    race = {"id": "race", "kind": "team", "role": "Three ways", "team": attempt, "each": ways, "keep": "best"}
    definition = chain(race | {"judge": {"provider": "scripted"}}, name="Race")
    return product.start(definition, project, "Word the greeting", workspace="worktree")


def furnish(product, folder):
    """A project with teams, a library, tickets and triggers. Returns a run that asks, a finished one and a race."""
    project = repositories.initialize(folder / "greet")
    repositories.commit(project, {file.name: file.read_text() for file in SAMPLE.iterdir()}, "Greet")
    save_team(project, forty_steps(), "forty")
    (project / ".teamrun/teams/ship.yaml").write_text(TUTORIAL.read_text().split("```yaml")[1].partition("```")[0])
    shutil.copy(SAMPLE / "team.yaml", project / ".teamrun/teams/demo.yaml")
    skill = {"name": "house-style", "scope": "project", "text": "---\ndescription: How we name things\n---\nPlainly."}
    assert product.http.put("/api/library/skills", params={"project": str(project)}, json=skill).is_success
    calls = [
        {"tool": "team_post_note", "arguments": {"text": "The plan:\n\n- parse `--quiet`\n- test it"}},
        {"tool": "team_send", "arguments": {"to": ["qa"], "text": "Look at the empty name first."}},
    ]
    dev = step(
        "dev",
        {"calls": calls, "report": {"details": "It prints nothing but errors."}},
        role="Developer",
        worktree="auto",
    )
    talk = chain(dev, step("qa", role="QA"), mode="team", name="Pair")
    pair = save_team(project, talk, "pair")
    done = start_ticket(product, add_ticket(product, project, "Add a --quiet flag", team=pair))
    done.wait()
    done.steer("finish")
    failed = product.start(chain(step("dev", {"run": "touch bye.sh"})), project, "Say goodbye", **FAILING)
    failed.wait()
    failed.steer("finish")
    race = start_a_race(product, project)
    asking = product.start("demo", project, "Add a --verbose flag")
    held = start_ticket(product, add_ticket(product, project, "Greet in French", team=pair), handoff="manual")
    add_ticket(product, project, "Read the name from a file", worktree=True, waitsFor=[held.get()["ticket"]])
    for trigger in product.get("/api/triggers"):  # the screen shows those of every project
        ok(product.http.delete(f"/api/triggers/{trigger['id']}"))
    add_trigger(product, project, cron="0 3 29 2 *", timezone="America/Argentina/Buenos_Aires", team=pair)
    hook = add_trigger(product, project, webhook="github", events=["issues.opened"], team=pair)
    ok(product.http.post(f"/api/triggers/{hook['id']}/pause"))
    deliver(hook, issue())
    asking.wait()
    held.wait()
    race.wait()
    use_project(product, project)
    return asking, done, race


def screens(page, asking, done, race):  # noqa: PLR0915 - one walk
    """Goes to each screen in turn, and yields its name once it is drawn."""
    on_phone = page.viewport_size == PHONE["viewport"]

    def shows(text):
        expect(page.get_by_text(text).first).to_be_visible()

    def layer(name, text):
        shows(text)
        yield name
        page.keyboard.press("Escape")

    shows("Needs you")
    yield "runs"
    button(page, "New run").click()
    expect(button(dialog(page), "Start")).to_be_enabled()
    yield "new-run"
    page.keyboard.press("Escape")
    go(page, "Inbox")
    expect(row(page, asking)).to_contain_text("Ship it?")
    yield "inbox"
    page.get_by_role("button", name="Notifications").click()
    yield from layer("notifications", "has a question")
    page.get_by_label("Select Say goodbye").check()
    button(page, "Dismiss…").click()
    yield from layer("bulk", "Dismiss 1 run")
    button(page, "Clear the selection").click()
    page.locator("[data-run]", has_text="Say goodbye").click()
    button(page, "Merge…").click()
    yield from layer("merge", "Merge anyway")
    button(page, "Open the failed check").click()
    yield from layer("check-log", "It printed nothing")
    navigate(page, f"/runs/{race.id}?tab=items")
    page.locator(".item > summary").last.click()
    shows("Command failed")
    yield "items"
    page.get_by_role("link", name="Compare").click()
    shows("greeting.txt")
    yield "compare"
    navigate(page, f"/runs/{asking.id}")
    shows("Check failed")
    menu(page, "Controls", "Rewind")
    yield from layer("rewind", "Steps that are undone")
    menu(page, "Controls", "Tell the team")
    yield from layer("tell", "What to change")
    if on_phone:
        yield "overview"
        tab(page, "Graph")
        shows("qaPassed: true")
        yield "graph"
        tab(page, "Consoles")
    expect(page.locator(".xterm-rows")).to_contain_text(">")
    yield "run"
    for name, text in (("Changes", "2 files"), ("Timeline", "Question: Ship it?")):
        tab(page, name)
        expect(page.get_by_role("tabpanel")).to_contain_text(text)
        yield name.lower()
    navigate(page, f"/runs/{asking.id}/review")
    added_lines(page).first.wait_for()
    page.get_by_role("button", name="Comment on ").first.click()
    page.get_by_role("textbox", name="Comment on ").fill("Say what happens with no name.")
    yield "review"
    navigate(page, f"/runs/{done.id}")
    expect(page.get_by_role("heading", level=1)).to_contain_text("--quiet")
    for name, text in (("Notes", "The plan"), ("Messages", "empty name"), ("Report", "nothing but errors")):
        tab(page, name)
        expect(page.get_by_role("tabpanel")).to_contain_text(text)
        yield name.lower()
    go(page, "Teams")
    shows("Bug hunt")
    yield "teams"
    page.get_by_role("link", name="Demo (scripted agents)").click()
    shows("Max cycles per step")
    yield "team"
    card(page, "dev").click()
    shows("Where it works")
    yield "canvas"
    button(page, "qa to dev, qaPassed: false").click()
    page.get_by_label("Value of flag 1").fill("true")
    shows("1 error")
    yield "wire"
    button(page, "Undo").click()
    go(page, "Board")
    page.get_by_role("link", name="Greet in French").click()
    shows("Holds up")
    yield "ticket"
    for name, text in SECTIONS.items():
        go(page, name)
        shows(text)
        yield name.lower()
    for name, text in SETTINGS.items():
        tab(page, name)
        shows(text)
        yield name.lower().replace(" ", "-")


def drawings(page):
    for scope, name in [*(("template", each) for each in TEMPLATES), ("project", "ship"), ("project", "forty")]:
        go(page, "Library")
        expect(page.locator(".wire")).to_have_count(0)
        navigate(page, f"/teams/{scope}/{name}")
        expect(page.locator(".wire-label").first).to_be_visible()
        yield name


def main(out):
    with tempfile.TemporaryDirectory() as folder, Product(Path(folder, "user")) as product, chromium() as browser:
        runs = furnish(product, Path(folder))
        for look, device in LOOKS.items():
            with visit(browser, product, **device) as page:
                for name in screens(page, *runs):
                    page.screenshot(path=out / f"{look}-{name}.png")
                for name in drawings(page) if look == "light" else ():
                    page.screenshot(path=out / f"drawing-{name}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
