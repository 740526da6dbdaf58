import pytest

from teamrun.domain.capabilities import Capabilities
from teamrun.domain.errors import BadInputError
from teamrun.domain.launch import Launch
from teamrun.domain.settings import Settings
from teamrun.domain.team import Team
from teamrun.service.runs.casting import cast
from tests.support.product import chain

KNOWN = {
    "claude": Capabilities(title="Claude Code", efforts=("low", "high")),
    "codex": Capabilities(title="Codex", efforts=("low", "ultra")),
    "aider": Capabilities(title="Aider"),
}
DEV, QA = {"id": "dev", "model": "large", "effort": "high"}, {"id": "qa", "provider": "codex", "model": "other"}


def players(*nodes, **chosen):
    launch = Launch(team="any", folder="/", **chosen)
    team = cast(Team.model_validate(chain(*nodes)), launch, KNOWN, "claude", Settings())
    return {(step.provider, step.model, step.effort) for step in team.players()}


def test_a_model_and_an_effort_reach_every_step_and_item():
    race = {"id": "race", "kind": "team", "team": chain(DEV), "each": [{"task": "a", "model": "own"}, "b"]}
    assert players(DEV, race, model="small", effort="low") == {("claude", "small", "low")}
    assert players(DEV, QA, provider="codex", model="small") == {("codex", "small", None)}
    assert players(DEV, QA, effort="low") == {("claude", "large", "low"), ("codex", "other", "low")}


def test_a_fallback_keeps_its_own_model():
    step = DEV | {"fallback": {"provider": "codex", "model": "other"}}
    assert players(step, model="small") == {("claude", "small", "high"), ("codex", "other", None)}


@pytest.mark.parametrize(
    ("chosen", "complaint"),
    [
        ({"model": "small"}, "uses Claude Code and Codex"),
        ({"effort": "hihg"}, "Did you mean 'high'"),
        ({"effort": "high"}, "Codex has no effort 'high'"),
        ({"effort": "low", "provider": "aider"}, "Leave the effort out"),
    ],
)
def test_what_a_cli_cannot_take_is_refused(chosen, complaint):
    with pytest.raises(BadInputError, match=complaint):
        players(DEV, QA, **chosen)
