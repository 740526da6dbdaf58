"""The cap on agents alive at once, and accounts: both need settings of their own."""

import pytest

from tests.support.product import Product, chain, new_project, step, team, until
from tests.support.runs import calling, ended, once_there_is


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    settings = {"maxAgents": 2, "accounts": {"other": {"provider": "scripted"}}}
    with Product(tmp_path_factory.mktemp("capped"), settings) as product:
        yield product


def _count_agents(product, into):
    """A command that writes down how many agents of this home are alive."""
    agents = f"ps -ww -eo pgid,args | grep '[t]eamrun.agents.scripted_cli.*{product.home.root}'"
    return f"{agents} | sort -un | wc -l >> {into}"  # by process group: a fork looks like its parent for a moment


def test_five_roles_in_two_runs_finish_under_a_cap_of_two(capped, tmp_path):
    steps = [step(name, {"run": _count_agents(capped, tmp_path / "alive")}) for name in "abcde"]
    edges = [("start", "a"), *(edge for name in "bcd" for edge in (("a", name), (name, "e"))), ("e", "end")]
    runs = [capped.start(team(steps, edges, mode="team"), new_project(tmp_path / name)) for name in "xy"]

    for run in runs:
        ended(run)
        assert sorted(
            act["step"] for act in until(lambda run=run: run.acts("complete")[4:] and run.acts("complete"))
        ) == list("abcde")
    assert set((tmp_path / "alive").read_text().split()) <= {"1", "2"}


def test_a_queued_step_says_so_and_an_evicted_asker_gets_its_reply(capped, project, tmp_path):
    hog = capped.start(chain(step("hog", {"run": once_there_is(tmp_path / "free")})), new_project(tmp_path / "other"))
    until(lambda: hog.briefs("hog"))
    ask = calling("team_ask", to="qa", text="Which port?")
    dev = step("dev", {"run": once_there_is(tmp_path / "go"), "calls": [ask]})
    run = capped.start(chain(dev, step("qa"), mode="team"), project)
    until(lambda: run.briefs("dev"))
    third = capped.start(chain(step("late")), new_project(tmp_path / "third"))

    queued = third.until(lambda found: found["stalled"])
    assert (queued["stalled"]["reason"], queued["status"], queued["moving"]) == ("queued", "running", True)
    (tmp_path / "go").touch()
    ended(run)
    ended(third)
    asked, completed = run.acts("call 0", "dev")[0], until(lambda: run.acts("complete", "dev"))[0]
    assert asked["conversation"] == completed["conversation"]
    assert asked["pid"] != completed["pid"]
    assert len(run.heard("A scripted reply")) == 1
    hog.steer("cancel")


def test_another_account_is_another_conversation_and_a_step_returns_to_its_own(capped, project):
    qa = step("qa", {"flags": {"ok": False}}, {"flags": {"ok": True}}, account="other")
    edges = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"ok": False}), ("qa", "end", {"ok": True})]
    run = capped.start(team([step("dev"), qa], edges), project)

    ended(run)
    dev, judge, dev_again, judge_again = (act["conversation"] for act in run.acts("work"))
    assert dev == dev_again != judge == judge_again
