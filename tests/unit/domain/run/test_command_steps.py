from teamrun.domain.run.commands import CheckBaseline, RunCheck, Stop
from teamrun.domain.team_parts import Check
from tests.simulator.teams import COMMAND, READ_ONLY, team
from tests.simulator.world import World

BETWEEN = "start>dev>command>qa>end"


def test_it_waits_for_the_turn_before_it_and_hands_on_what_it_was_handed():
    world = World(team(BETWEEN, command=COMMAND, qa=READ_ONLY))
    world.check_writes = ["docs"]
    world.complete("dev", ends_turn=False, report="of dev")
    assert (world.at, world.asked(RunCheck), world.view.moving) == (["command"], [], True)
    world.report("dev", "blocked", "permission-prompt")
    assert world.stall == "permission-prompt"
    world.end_turn("dev")
    handed = world.assignment("qa").incoming
    assert [(each.step, each.report) for each in handed.sources] == [("command", None), ("dev", "of dev")]
    assert handed.sources[0].summary == "`make test` passed."
    world.complete("qa")
    assert (world.view.path, world.view.outcome) == (["dev", "command", "qa"], "passed")
    assert len(world.asked(RunCheck)) == 1, "what it wrote itself is no reason to run it again"


def test_an_agent_cannot_have_it_run_twice_by_completing_again():
    world = World(team("start>dev>command>end", command=COMMAND))
    world.complete("dev")
    assert (world.complete("dev").accepted, len(world.asked(RunCheck))) == (False, 1)


def test_it_runs_again_on_final_files_that_it_has_not_seen():
    world = World(team("start>command>dev>end", command=COMMAND))
    world.edit("dev")
    world.checks = ["fail"]
    world.complete("dev")
    assert world.view.outcome == "failed"


def test_a_failure_that_nothing_tests_stalls_and_is_never_tried_on_the_old_files():
    world = World(team(BETWEEN, command=COMMAND))
    world.checks = ["fail", "cut", "fail"]
    world.edit("dev")
    world.complete("dev")
    assert world.stall == "command-failed"
    world.control("resume")
    assert world.stall == "check-cut-off"
    world.control("recheck")
    world.control("handoff", to="qa")
    world.complete("qa")
    assert (world.view.outcome_reason, world.asked(CheckBaseline)) == ("The command of command failed.", [])


def test_it_routes_on_its_flag_within_the_cycles():
    world = World(
        team("start>command", "command>end if checkPassed", "command>fix>command", command=COMMAND), eager=False
    )
    world.eager, world.checks = True, ["fail"] * 3
    world.settle()
    for _ in range(3):
        world.edit("fix")
        world.complete("fix")
    assert (world.at, world.stall) == (["command"], "max-cycles")
    world.add_cycles(1)
    assert world.view.outcome == "passed"
    world.rewind("command", cycle=2)
    assert world.state.root.cycles == {"command": 2, "fix": 1}


def test_without_a_project_check_it_runs_nothing_and_passes_nothing():
    crew = team("start>command", "command>end if checkPassed", command={"run": True})
    assert World(crew.with_project_check(None)).view.outcome == "unchecked"
    check = Check(command="make all")
    assert World(crew.with_project_check(check), project_check=check).view.outcome == "passed"


def test_a_failed_sibling_stops_it():
    crew = team("start>command>end", "start>a>end", command=COMMAND, a={"on_failure": "cancel-siblings"})
    world = World(crew, held=[RunCheck])
    world.complete("a", failed=True)
    assert [stop.commands for stop in world.asked(Stop)] == [[world.asked(RunCheck)[0].key]]
    assert (world.at, world.view.outcome) == (["end"], "failed")
