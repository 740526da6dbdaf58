"""An open run must go on after a restart: the histories of this version of the workflow replay on today's code."""

import asyncio
import json
import lzma

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from temporalio.client import WorkflowHistory
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.worker import Replayer
from temporalio.workflow import NondeterminismError

from teamrun.domain.errors import UnavailableError
from teamrun.domain.run.execution import WORKFLOW_VERSION
from teamrun.store.history import tables
from teamrun.store.history.database import Database
from teamrun.workflows.sandbox import RUNNER
from teamrun.workflows.team_run import TeamRun
from tests.integration.temporal.record import HISTORIES

RECORDED = sorted(HISTORIES.glob(f"{WORKFLOW_VERSION}-*"))


def text_of(history):
    return lzma.decompress(history.read_bytes()).decode()


def replay(text):
    replayer = Replayer(workflows=[TeamRun], data_converter=pydantic_data_converter, workflow_runner=RUNNER)
    workflow = json.loads(text)["events"][0]["workflowExecutionStartedEventAttributes"]["workflowId"]
    return asyncio.run(
        replayer.replay_workflow(WorkflowHistory.from_json(workflow, text), raise_on_replay_failure=False)
    )


@pytest.mark.parametrize("history", RECORDED, ids=lambda path: path.stem)
def test_a_recorded_history_replays(history):
    assert replay(text_of(history)).replay_failure is None


def test_a_history_that_today_would_go_otherwise_is_caught():
    changed = text_of(RECORDED[0]).replace('"name":"deliver"', '"name":"measure"')
    assert isinstance(replay(changed).replay_failure, NondeterminismError)


def test_the_migrations_make_the_tables_that_the_code_describes(tmp_path):
    with Database(tmp_path / "history.db").transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_database_of_a_newer_version_is_refused(tmp_path):
    with Database(tmp_path / "history.db").transaction() as connection:
        connection.exec_driver_sql("update alembic_version set version_num = '9999'")
    with pytest.raises(UnavailableError, match="newer teamrun"):
        Database(tmp_path / "history.db")
