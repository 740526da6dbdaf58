"""A run's state becomes a tree of scopes and is stored whole, each visit gets a checkpoint, and each end an outcome."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Json = dict[str, Any]


def upgrade() -> None:
    op.add_column("runs", sa.Column("workflow_version", sa.Integer(), nullable=False, server_default="0"))
    op.rename_table("states", "state_changes")
    op.create_table(
        "states",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("run"),
    )
    execute = op.get_bind().exec_driver_sql
    for run in execute("select distinct run from state_changes").scalars().all():
        records = execute("select body from state_changes where run = ? order by number", (run,)).scalars()
        state = _whole([json.loads(body) for body in records])
        visits = [
            json.loads(body) for body in execute("select body from visits where run = ? order by id", (run,)).scalars()
        ]
        checkpoints, undone = _checkpoints(visits, state)
        for visit in map(_visit, visits):
            execute("update visits set body = ? where run = ? and id = ?", (json.dumps(visit), run, visit["id"]))
        said = (each for visit in visits if visit["outgoing"] for each in visit["outgoing"]["exchanges"])
        for number, exchange in enumerate(reversed(dict.fromkeys(map(json.dumps, said))), 1):
            execute("insert into documents values (?, 'exchange', ?, ?)", (run, str(-number), exchange))
        for key, checkpoint in checkpoints.items():
            execute("insert into documents values (?, 'checkpoint', ?, ?)", (run, str(key), json.dumps(checkpoint)))
        last = {visit["id"]: visit for visit in visits if visit["outgoing"]}
        state["results"] = {
            step: _result(last[r["visit"]]) if r["visit"] in last else r for step, r in state["results"].items()
        }
        if state["closing"]:
            _judge(state, visits)
        execute("insert into states values (?, ?)", (run, json.dumps(_state(state) | {"undone": undone})))
    op.drop_table("state_changes")


def _whole(records: list[Json]) -> Json:
    """A state was stored as a whole one, and then the changes to it."""
    tables = {"agents", "results", "left", "pending"}
    state = {"path": [], **{name: {} for name in tables}, **records[0]}
    for changes in records[1:]:
        parts = json.loads(changes["parts"])
        for name in parts.keys() & tables:
            table = state[name] | parts[name]
            parts[name] = {key: table[key] for key in changes["keys"].get(name, table)}
        if "path" in parts:
            parts["path"] = state["path"][: changes["pathKept"]] + parts["path"]
        state |= parts
    return state


def _renamed(part: Json, **names: str | None) -> Json:
    """A name of None drops the field."""
    return {new: value for old, value in part.items() if (new := names.get(old, old))}


def _parsed(part: Json | str) -> Json:
    return dict(json.loads(part)) if isinstance(part, str) else part


def _node(node: Json) -> Json:
    """An outline had a stand-in for instructions on every kind of node."""
    return node if node.get("kind", "agent") == "agent" else _renamed(node, instructions=None)


def _scope_of(branch: Json | None) -> str:
    """A branch was one step deep, so none lies within another."""
    return f"{branch['fork']}.{branch['index']}/" if branch else ""


def _visit(visit: Json) -> Json:
    return _renamed(visit, hold="stall", job="command", branch=None) | {
        "scope": _scope_of(visit["branch"]),
        "step": _node(visit["step"]),
    }


def _boundary(visit: Json) -> int:
    return int(visit["branch"]["fork"] if visit["branch"] else visit["id"])


def _command(command: Json, counter: int) -> Json:
    command = _renamed(command, epoch=None)
    command |= {name: _command(command[name], counter) for name in ("stop", "remake") if command.get(name)}
    if command["do"] == "rewind":
        command["files"] = [command.pop("checkpoint")]
        command["undone"] = _undone(command.pop("since", None) or counter, counter)
    return command


def _undone(first: int, last: int) -> Json:
    return {"scope": "", "after": first - 1, "until": last, "interrupted": []}


def _checkpoint(visit: Json, cycles: Json, results: Json, undone: list[Json]) -> Json:
    """A parallel step's group holds only its own branch, so the run fans out afresh when it goes on from there."""
    files, branch, scope = visit["checkpoint"], visit["branch"], _scope_of(visit["branch"])
    root = {"workspace": files and files["root"], "cycles": cycles, "results": results}
    checkpoint = {"visit": visit["id"], "counter": _boundary(visit), "undone": undone, "scopes": {"": root}}
    if branch:
        scope, fork = _scope_of(branch | {"index": 0}), branch["fork"]
        group = {"id": fork, "parent": "", "origin": branch["origin"], "heads": [visit["step"]["id"]], "meeting": None}
        checkpoint |= {"groups": {fork: group}, "scopes": {"": root, scope: {"id": scope, "group": fork}}}
    return checkpoint | {"visits": {visit["id"]: _visit(visit) | {"scope": scope}}}


def _result(visit: Json) -> Json:
    source, before = visit["outgoing"]["sources"][0], visit["before"]
    kept = (
        {"path": before["root"], "branch": before["branch"] or "HEAD"} if before and visit["step"]["worktree"] else None
    )
    check = source["check"] and source["check"]["executed"]
    summary = "" if source["report"] else source["summary"]
    return {name: source[name] for name in ("visit", "step", "status", "report")} | {
        "summary": summary,
        "checkPassed": check["exitCode"] == 0 if check and not check["cutOff"] else None,
        "onTheRunsFiles": not kept,
        "worktree": kept,
    }


def _checkpoints(visits: list[Json], state: Json) -> tuple[dict[int, Json], list[Json]]:
    """One for each visit, counted from those before it, and what rewinds undid. A cycle that comes again shows one."""
    cycles: Json = {}
    results = {step: result for step, result in state["results"].items() if result["visit"] < 0}  # a fork's source's
    undone: list[Json] = []
    before: dict[int, tuple[Json, Json]] = {}
    entered: dict[tuple[str, int], int] = {}
    checkpoints = {}
    for visit in visits:
        step, boundary = visit["step"]["id"], _boundary(visit)
        if visit["cycle"] <= cycles.get(step, 0) and (first := entered.get((step, visit["cycle"]))):
            (cycles, results), undone = before[first], [*undone, _undone(first, boundary - 1)]
        entered[step, visit["cycle"]] = boundary
        checkpoints[visit["id"]] = _checkpoint(visit, *before.setdefault(boundary, (cycles, results)), undone)
        cycles = cycles | {step: visit["cycle"]}
        if visit["agent"] and visit["outgoing"]:
            results = results | {step: _result(visit)}
    return checkpoints, undone


def _judge(state: Json, visits: list[Json]) -> None:
    """A closed run is not looked at again, so its outcome goes into its state and into its stored view."""
    execute, run = op.get_bind().exec_driver_sql, state["run"]
    kinds = execute("select json_extract(body, '$.kind') from entries where run = ? order by id", (run,)).scalars()
    has_ended = [kind for kind in kinds if kind in {"entered", "ended"}][-1:] == ["ended"]
    roles = {visit["step"]["id"]: visit["step"].get("role") or visit["step"]["id"] for visit in visits}
    failed = {
        step: f"The last check of {roles.get(step, step)} failed."
        if result["status"] == "completed"
        else f"Step {roles.get(step, step)} {'failed' if result['status'] == 'failed' else 'was cancelled'}."
        for step, result in state["results"].items()
        if result["status"] != "completed" or result.get("checkPassed") is False
    }
    faults = list(failed.values())
    if visits and _was_declined(visits[-1]):
        faults.append("An approval was answered no.")
    if not has_ended:
        faults.append("It was finished short of an end.")
    shown: Json = {"failedSteps": list(failed)}
    if has_ended or state["closing"]["status"] == "finished":
        unproved = "It ended under teamrun 0.2, which did not check a run's final files."
        outcome, reason = "failed" if faults else "unchecked", " ".join(faults) or unproved
        state["closing"]["judgement"] = {"outcome": outcome, "reason": reason}
        shown |= {"outcome": outcome, "outcomeReason": reason}
    execute("update runs set view = json_patch(view, ?) where id = ?", (json.dumps(shown), run))


def _was_declined(visit: Json) -> bool:
    exchanges = visit["outgoing"]["exchanges"] if visit["outgoing"] else []
    return bool(visit["step"].get("approval") and visit["target"] and exchanges != visit["incoming"]["exchanges"])


def _tree(state: Json) -> Json:
    tables = ("workspace", "cycles", "results", "returns", "retired")
    root = {name: state.pop(name) for name in tables if name in state} | {"agentsByStep": state.pop("agentOf")}
    left, forks = state.pop("left"), state.pop("forks")
    branches = [visit["branch"] for visit in (*state["visits"].values(), *left.values()) if visit["branch"]]
    scopes, groups = {"": root | {"left": {step: _visit(visit) for step, visit in left.items()}}}, {}
    for branch in branches:
        number, fork = branch["fork"], forks[str(branch["fork"])]
        groups[number] = _renamed(fork, arrivals=None) | {"id": number, "parent": "", "origin": branch["origin"]}
        for index in range(len(fork["heads"])):
            scope = _scope_of(branch | {"index": index})
            scopes[scope] = {"id": scope, "group": number, "outcome": fork["arrivals"].get(str(index))}
    return {"scopes": scopes, "groups": groups, "visits": {key: _visit(each) for key, each in state["visits"].items()}}


def _state(state: Json) -> Json:
    if start := state["startFrom"]:
        visit = start["visit"]
        results = {step: each for step, each in state["results"].items() if each["visit"] < _boundary(visit)}
        state["startFrom"] = _checkpoint(visit, start["cycles"], results, []) | {"files": visit["checkpoint"]}
    if state.get("unfinishedBecause", "").startswith("The approval"):
        for visit in state["visits"].values():
            visit["incoming"]["declined"] = ["an approval was answered no"]
    state |= _tree(state)
    team = _parsed(state["team"])
    return _renamed(state, version=None, edition=None, passedTree=None) | {
        "team": team | {"nodes": list(map(_node, team["nodes"]))},
        "agents": {
            name: _renamed(each, trouble="stall") | {"step": _parsed(each["step"])}
            for name, each in state["agents"].items()
        },
        "pending": {key: _command(each, state["counter"]) for key, each in state["pending"].items()},
        "closing": state["closing"] and _renamed(state["closing"], job="command"),
    }
