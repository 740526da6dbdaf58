"""Runs that a release left open, at each kind of rest and in mid-step, come to their ends after an upgrade."""

import asyncio
import dataclasses

import psutil
import pytest
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter

from teamrun.service.temporal.sealing import Sealer
from tests.integration.upgrade.open_runs import EDITS, at_work, stories
from tests.integration.upgrade.release import RELEASES, Install, of_the_release
from tests.integration.upgrade.samples import like
from tests.support.product import chain, new_project, step
from tests.support.runs import ANSWER, ended
from tests.support.temporal import separate_server, stock_cli

pytestmark = pytest.mark.timeout(600)
ANSWERED_MEANWHILE = "wait step"


@pytest.fixture(params=RELEASES)
def install(request, tmp_path):
    return Install(tmp_path / "install", RELEASES[request.param])


def shown(run):
    now = run.get()
    return now["status"], now["stalled"] and now["stalled"]["reason"]


def begin_all(product, folder):
    begun = {
        story.name: (story, story.begin(product, new_project(folder / story.name)))
        for story in stories(folder / "gate")
    }
    assert {name: shown(run) for name, (_, run) in begun.items()} == {
        name: story.shown for name, (story, _) in begun.items()
    }
    return begun, {name: run.timeline() for name, (_, run) in begun.items()}


def end_all(begun, timelines, folder):
    for name, (story, run) in begun.items():
        assert like(timelines[name], run.timeline()[: len(timelines[name])]) == timelines[name]
        assert name == ANSWERED_MEANWHILE or shown(run) == story.shown, name
    (folder / "gate").touch()
    for name, (story, run) in begun.items():
        if story.remedy and name != ANSWERED_MEANWHILE:
            run.steer(story.remedy[0], **story.remedy[1])
    for name, (story, run) in begun.items():
        assert ended(run)["path"] == story.path, name
        briefs = {step: len(run.briefs(step)) for step in story.path if step != "ask"}
        assert all(count <= story.path.count(step) for step, count in briefs.items()), (name, briefs)
    assert len(begun[ANSWERED_MEANWHILE][1].timeline("answered")) == 1
    go_back(begun["at its end"][1], begun["in mid-fan-out"][1], begun["rewound"][1], folder)
    for _, run in begun.values():
        assert run.steer("finish")["status"] == "finished"


def go_back(looped, fanned_out, rewound, folder):
    """To checkpoints that the release made."""
    assert [step["undone"] for step in rewound.get("steps")] == [True, True, False, False]
    looped.steer("rewind", step="dev", cycle=2)
    assert ended(looped)["path"][4:] == ["dev", "qa"]
    assert (folder / "at its end" / "app.txt").read_text() == "one\nmore\nmore\n"
    fanned_out.steer("rewind", step="right")
    assert ended(fanned_out)["path"] == ["dev", "left", "right", "left", "right"]


def bring_to_ends(product, folder):
    """The release went on past a red check, and its Finish left a worktree's work uncommitted."""
    green, red = chain(step("dev", EDITS, check="true")), chain(step("dev", EDITS, check="test -e mended"))
    teams = {"green": green, "red": red, "finished green": green, "finished red": red}
    teams["declined"] = chain(step("dev", EDITS), ANSWER | {"approval": True})
    runs = {name: product.start(each, new_project(folder / name), workspace="worktree") for name, each in teams.items()}
    runs["declined"].wait()
    runs["declined"].steer("answer", text="no")
    for name, run in runs.items():
        ended(run)
        if name not in {"green", "red"}:
            run.steer("finish")
    return runs


def judge_ends(runs):
    outcomes = {name: run.get()["outcome"] for name, run in runs.items()}
    assert outcomes == {name: "unchecked" if "green" in name else "failed" for name in runs}
    assert "under teamrun 0.2" in runs["finished green"].get()["outcomeReason"]
    assert f"teamrun recheck {runs['green'].id}" in runs["green"].get()["outcomeReason"]
    runs["green"].steer("recheck")
    assert ended(runs["green"])["outcome"] == "passed"
    assert runs["green"].get("report")["steps"][-1]["check"]["executed"]["exitCode"] == 0

    closed = runs["finished red"]
    assert "The last check of dev failed" in closed.refusal("merge", env=closed.product.env)
    assert "uncommitted work" in closed.get()["keptWork"][0]
    merged = closed.steer("merge", anyway=True, env=closed.product.env)
    assert (merged["keptWork"], merged["outcome"], closed.get("report")["outcome"]) == ([], "failed", "failed")


def test_after_a_stop(install, tmp_path):
    with separate_server() as address, of_the_release(tmp_path / "user", env={"TEMPORAL_ADDRESS": address}) as product:
        product.program = install.program
        begun, timelines = begin_all(product, tmp_path)
        begun["consoles closed"][1].steer("add-cycles", count=1)
        stock_cli(
            product.env,
            "workflow",
            "signal",
            "-w",
            f"teamrun-{begun['approval'][1].id}",
            "--name",
            "add_cycles",
            "--input",
            '{"count": 2}',
        )
        begun["approval"][1].until(lambda run: run["maxCycles"] == 5)
        product.cli("stop")
        parked = f"teamrun-{begun[ANSWERED_MEANWHILE][1].id}"
        stock_cli(product.env, "workflow", "signal", "-w", parked, "--name", "answer", "--input", '{"text": "yes"}')
        install.upgrade()
        end_all(begun, timelines, tmp_path)
        assert [begun[name][1].get()["maxCycles"] for name in ("consoles closed", "approval")] == [4, 5]  # not twice


async def answer_sealed(product, address, run):
    converter = dataclasses.replace(pydantic_data_converter, payload_codec=Sealer(product.home))
    client = await Client.connect(address, data_converter=converter)
    await client.get_workflow_handle(f"teamrun-{run.id}").signal("answer", {"id": "meanwhile", "text": "yes"})


def test_by_a_restart_with_agents_at_work(install, tmp_path):
    with of_the_release(tmp_path / "user", {"maxAgents": 40}) as product:
        product.program = install.program
        begun, timelines = begin_all(product, tmp_path)
        at_ends = bring_to_ends(product, tmp_path)
        address, host = product.json("status")["temporal"]["address"], product.pid("host")
        psutil.Process(product.pid("service")).suspend()
        asyncio.run(answer_sealed(product, address, begun[ANSWERED_MEANWHILE][1]))
        install.upgrade()
        product.cli("restart")
        assert product.pid("host") == host
        end_all(begun, timelines, tmp_path)
        judge_ends(at_ends)
        assert [run.heard("cut short") for story in at_work(tmp_path) for run in [begun[story.name][1]]] == [[]] * 3

        product.configure({})  # the sandbox, which the old host knows nothing of
        project = new_project(tmp_path / "confined")
        stalled = product.start(chain(step("dev", {"run": "touch ran"}, check="touch checked")), project).wait()
        assert "teamrun stop" in str(stalled["stalled"])
        assert not (project / "checked").exists()
