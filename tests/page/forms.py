"""Files that use every kind of field, with comments all over, and how a test finds its way in their forms."""

from playwright.sync_api import expect

from tests.page.browser import button, tab

SETTINGS = """\
# mine
maxAgents = 4  # a laptop
setup = "make"
check = { command = "pytest", flag = "green", budgetSeconds = 60 }  # quick
notify = [
  # the phone
  "ntfys://ntfy.example.com/mine",  # loud
]

[sandbox]
enabled = false
# for the tests
ports = [5432, 6379]  # databases
hosts = ["a.example"]
mcpServers.docs = { url = "https://docs.example" }

# at work
[accounts.work]
provider = "claude"
env = { CLAUDE_CONFIG_DIR = "~/.work" }  # paid

# by day
[[quotas]]
hours = 24
launches = 10  # plenty

[providers.acme]
kind = "acp"
command = ["acme", "--acp"]

[projects."/srv/shop"]
allowed = ["host:b.example"]

[offload."/srv/big"]
machine = "box"
folder = "~/big"
"""
TEAM = """\
# ours
name: Every field
inputs:
  version: {default: '1'}  # of the product
budget:
  costUsd: 2.5  # a coffee
  time: 90m
nodes:
  - {id: start, kind: start}
  # it does the work
  - id: dev
    provider: scripted
    fallback: {provider: claude}
    instructions: Build it.  # briefly
    env:
      LEVEL: one  # to begin with
    check: {command: make, flag: built}
    script:
      - calls: [{tool: team_post_note}]
  - {id: docs, kind: command, run: make docs}
  # three tries
  - id: race
    kind: team
    team: build-then-verify
    check: make all
    keep: best
    each: [One way, Another way]
  - {id: ask, kind: wait, question: 'Ship it?'}  # last
  - {id: end, kind: end}
edges:
  - {from: start, to: dev}
  - {from: dev, to: dev, when: {built: false}}
  - {from: dev, to: docs}
  - {from: docs, to: race}
  - {from: race, to: ask}
  # round again
  - {from: ask, to: dev, when: {again: true, tries: 1}}
  - {from: ask, to: end}
"""
SETTINGS_TABS = ("General", "Sandbox", "Agent CLIs", "Machines")
WIRE = "ask to dev"


def furnish(product, project):
    """Returns the team's file."""
    product.home.settings.write_text(SETTINGS)
    file = project / ".teamrun/teams/every.yaml"
    file.parent.mkdir(parents=True)
    file.write_text(TEAM)
    return file


def place(page, path):
    """The field of that key, unfolded."""
    found = page.locator(f'[data-field="{path}"]').first
    found.evaluate("(at) => { while (at = at.parentElement) if (at.matches('details')) at.open = true }")
    return found


def control(page, path):
    return place(page, path).locator("input, textarea, select").first


def select(page, part):
    """A step by its id, the wire, or with None the team itself."""
    if (back := button(page, "Back to team settings")).count():
        back.click()
    if part == WIRE:
        page.get_by_role("button", name=WIRE).dispatch_event("click")
    elif part:
        page.locator(f'.react-flow__node[data-id="{part}"]').dispatch_event("click")
    expect(back).to_have_count(int(bool(part)))


def open_tab(page, name):
    tab(page, name)
    expect(page.get_by_role("tab", name=name)).to_have_attribute("aria-selected", "true")


def save_settings(page):
    button(page, "Save").click()
    expect(button(page, "Discard")).to_have_count(0)
