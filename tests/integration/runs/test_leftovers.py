"""What the service leaves on the side does not pile up."""

import asyncio
import os
import tempfile
import time

import pytest
from temporalio.api.common.v1 import Payload
from temporalio.converter import WorkflowSerializationContext

from teamrun.activities.git.objects import scratch_index
from teamrun.activities.resources import Resources
from teamrun.service import moved_projects
from teamrun.service.temporal import sealing
from teamrun.store import temporary
from teamrun.store.history.projects import Projects
from teamrun.store.home import Home
from teamrun.store.keys import Keys


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    home.create()
    Keys(home).create()
    return home


def test_an_index_that_a_kill_left_goes_once_no_git_can_be_using_it(home, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", None)
    temporary.keep_in(home)
    with scratch_index() as old, scratch_index() as recent:
        os.utime(old.parent, (0, 0))
        temporary.keep_in(home)
        assert list(home.temporary.iterdir()) == [recent.parent]


def test_a_signal_from_outside_opens_for_no_other_run_after_its_owner_is_forgotten(home, monkeypatch):
    def opens_for(workflow):
        bound = sealer.with_context(WorkflowSerializationContext(namespace="default", workflow_id=workflow))
        return asyncio.run(bound.decode(sealed)) == [Payload(data=b"1")]

    sealer = sealing.Sealer(home)
    sealed = asyncio.run(sealer.encode_from_outside([Payload(data=b"1")]))
    assert opens_for("first")
    sealing.forget_owners(home, lambda _: True)
    assert not opens_for("second")

    later = time.time() + 2 * sealing.CLAIM_SECONDS
    monkeypatch.setattr(time, "time", lambda: later)
    sealing.forget_owners(home, lambda workflow: workflow != "first")
    assert opens_for("first")
    sealing.forget_owners(home, lambda _: True)
    assert not opens_for("second")
    assert not list((home.private / "signal-owners").iterdir())


def test_listings_of_one_folder_search_the_projects_once(home, tmp_path, monkeypatch):
    searches, resources = [], Resources(home, "")
    monkeypatch.setattr(Projects, "listing", lambda _: searches.append(1) or [])
    monkeypatch.setattr(moved_projects, "AGAIN_SECONDS", float("inf"))
    for _ in range(3):
        asyncio.run(moved_projects.follow_move(resources, tmp_path))
    assert searches == [1]
