"""What the service leaves on the side does not pile up."""

import asyncio
import os
import tempfile
import time

import pytest
from temporalio.api.common.v1 import Payload
from temporalio.converter import WorkflowSerializationContext

from teamrun.activities.git.objects import scratch_index
from teamrun.service.temporal import sealing
from teamrun.store import temporary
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
