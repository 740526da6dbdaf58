import json

from tests.support.repositories import write

CONVENTIONS = ".roo/teams/rules/shop.md"


def agent(mode, instruction="Do {{task}}.", **fields):
    return {"mode": mode, "instruction": instruction, **fields}


SHOP = {
    "slug": "shop",
    "name": "Shop crew",
    "conventions": CONVENTIONS,
    "phases": [
        {
            "name": "plan",
            "label": "Planning → specs",
            "concurrent": True,
            "requireApproval": True,
            "agents": [
                agent("architect", "{{team}}/{{phase}}: plan {{task}}\nSo far: <{{context}}>", role="API planner"),
                agent("ask"),
            ],
        },
        {
            "name": "build",
            "agents": [
                agent("code", "Build from <{{context}}>", worktree="work/{{team}}-api"),
                agent("code", worktree="auto"),
            ],
        },
        {"name": "review", "concurrent": True, "agents": [agent("security-review", "<{{context}}>"), agent("debug")]},
    ],
}


def write_roo(project, team=SHOP, *, conventions=True):
    """With tabs, as such files usually have."""
    write(project, {f".roo/teams/{team['slug']}.json": json.dumps(team, indent="\t", ensure_ascii=False)})
    if conventions:
        write(project, {CONVENTIONS: "Prices are in cents.\n"})
    return project / ".roo" / "teams" / f"{team['slug']}.json"


def context_in(brief):
    return json.loads(brief.partition("<")[2].rpartition(">")[0])
