"""No request gets a server error, a traceback, no answer, or an answer that the schema does not allow."""

import json

import pytest

from tests.fuzz.campaign import SCALE
from tests.fuzz.stage import ASKING, staged


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("fuzz")) as stage:
        yield stage


def test_generated_requests_are_answered_as_the_schema_says(stage):
    from tests.fuzz.api import Campaign

    campaign = Campaign(stage)
    operations = campaign.operations if SCALE > 1 else campaign.operations[5::16]
    for operation in operations:
        campaign.run(operation, 3 * SCALE)
    assert not campaign.faults, "\n\n".join(f"{kind}\n{evidence}" for kind, evidence in campaign.faults.items())
    served = {label for label, status in campaign.statuses if status == 200}
    print(f"{campaign.statuses.total()} requests. {len(served)} of {len(operations)} operations also said 200.")
    assert served


def test_half_a_character_and_a_name_that_is_too_long_are_bad_input(stage):
    http = stage.product.http
    draft = json.dumps({"team": ASKING | {"a\ud800": 1}})
    assert http.post("/api/teams/check", content=draft, headers={"content-type": "application/json"}).status_code == 422
    assert http.get("/api/tickets", params={"project": str(stage.project / ("x" * 300))}).status_code == 422
