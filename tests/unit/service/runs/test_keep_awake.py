"""Which runs keep the machine awake."""

from teamrun.activities.resources import Resources
from teamrun.domain.launch import TriggeredBy
from teamrun.domain.run.execution import Record
from teamrun.store.history.runs import Card
from teamrun.store.home import Home
from tests.simulator.teams import team
from tests.simulator.world import World


def test_a_run_at_work_counts_though_it_is_silent_since_a_restart_and_not_once_it_waits(tmp_path):
    home, world = Home(tmp_path), World(team("start>dev>wait>end"))
    home.create()
    resources = Resources(home, "")
    card = Card(task="", created_at=world.now, triggered_by=TriggeredBy(), warnings=[])
    resources.runs.create(world.state, world.view, card)
    assert resources.runs.moving() == {"r1"}

    world.complete("dev")
    resources.runs.record(Record(state=world.state), world.view)
    assert not resources.runs.moving()
