"""A refusal is in plain words, and its remedy works."""

import pytest
from pydantic import ValidationError

from teamrun.domain.backlog.tickets import TicketDraft
from teamrun.domain.errors import BadInputError
from teamrun.domain.model import explain_errors
from teamrun.domain.team import Team
from teamrun.domain.team_parts import Budget
from teamrun.service.usage.budget_support import check_budget
from tests.support.product import chain, step


@pytest.mark.parametrize(
    ("model", "fields", "said"),
    [
        (TicketDraft, {"title": " "}, "title: must not be blank"),
        (TicketDraft, {"title": "A", "team": "b", "agent": "c"}, "Name a team or an agent, not both"),
        (Budget, {"tokens": "many"}, "tokens: must be a valid integer"),
    ],
)
def test_bad_fields_are_told_plainly(model, fields, said):
    with pytest.raises(ValidationError) as refused:
        model.model_validate(fields)
    assert explain_errors(refused.value.errors()).startswith(said)


@pytest.mark.parametrize(("provider", "unit"), [("codex", "tokens"), ("aider", "time")])
def test_a_refused_cost_budget_suggests_one_that_can_be_counted(provider, unit):
    team = Team.model_validate(chain(step("dev", provider=provider)))
    with pytest.raises(BadInputError, match=f"Budget {unit} instead"):
        check_budget(team, Budget(cost_usd=5), {})
