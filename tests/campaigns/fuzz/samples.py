"""Sound inputs that use every key, for the fuzzers to spoil. They are read, and never run."""

_CALLED = {
    "mode": "team",
    "inputs": {"tone": {"description": "How it reads", "default": "plain"}},
    "nodes": [{"id": "start", "kind": "start"}, {"id": "dev"}, {"id": "end", "kind": "end"}],
    "edges": [{"from": "start", "to": "dev"}, {"from": "dev", "to": "end"}],
}
ITEMS = [
    "A bare task",
    {"id": "a", "task": "One", "inputs": {"tone": "dry"}, "provider": "claude", "model": "big"},
    {"id": "b", "task": "Two", "after": ["a"]},
]
_STEPS = [
    {"id": "list", "kind": "command", "run": {"command": "ls", "flag": "listed"}, "env": {"AREA": "src"}},
    {"id": "port", "kind": "team", "team": _CALLED, "each": "list", "parallel": 2, "onFailure": "continue"},
    {"id": "build", "kind": "team", "team": _CALLED, "each": ITEMS, "review": True, "check": "make test"},
    {"id": "race", "kind": "team", "team": _CALLED, "each": ["x", "y"], "keep": "best", "judge": {"model": "big"}},
    {"id": "once", "kind": "team", "team": _CALLED, "inputs": {"tone": "{{inputs.area}} {{task}}"}},
    {"id": "qa", "instructions": "{{inputs.area}}", "fallback": "plain", "check": True, "onFailure": "continue"},
    {"id": "ship", "kind": "wait", "question": "Ship {{inputs.area}}?", "approval": True},
]
_WAY = ["start", *(step["id"] for step in _STEPS), "end"]
SPLIT = {
    "name": "Split",
    "inputs": {"area": {"description": "Where to look", "default": "src"}},
    "needsTask": True,
    "onEnd": "watch",
    "budget": {"time": "1h30m", "tokens": 1000, "costUsd": 2.5},
    "nodes": [{"id": "start", "kind": "start"}, *_STEPS, {"id": "end", "kind": "end", "failed": False}],
    "edges": [{"from": source, "to": target} for source, target in zip(_WAY, _WAY[1:], strict=False)],  # noqa: RUF007
}
SETTINGS = {
    "check": {"command": "make test", "silenceSeconds": 60, "advisory": False},
    "setup": "make install",
    "permissions": "workspace",
    "sandbox": {
        "hosts": ["example.test"],
        "ports": [5432],
        "sockets": ["/run/db.sock"],
        "folders": ["~/data"],
        "variables": ["NPM_TOKEN"],
        "unconfinedChecks": False,
        "mcpServers": {"docs": {"command": "docs"}},
    },
    "projects": {"/work": {"allowed": ["port:5432", "host:example.test"], "ignored": ["folder:/srv"]}},
    "accounts": {"work": {"provider": "claude", "env": {"KEY": "made-up"}}},
    "providers": {"mine": {"kind": "acp", "command": ["mine"], "tools": "mcp", "folders": ["~/.mine"]}},
    "worktreeFolder": "~/trees",
    "clocks": {"start": 20},
    "trustedReviewers": ["@review[bot]"],
    "watchSeconds": 30,
    "quotas": [{"provider": "claude", "hours": 5, "costUsd": 10}],
    "offload": {"/work": {"machine": "big", "folder": "~/work"}},
}
