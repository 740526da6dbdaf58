"""Tickets through `teamrun mcp`."""

from tests.integration.backlog.helpers import parking_team
from tests.integration.management.conftest import answer_of


def test_agents_that_ask_for_the_next_ticket_at_once_each_get_another(tools, product):
    team = parking_team(tools.project)
    first = tools("backlog_create", title="First", description="In full.", team=team)["id"]
    second = tools("backlog_create", title="Second")["id"]
    tools("backlog_create", title="Some day", column="backlog", team=team)
    later = tools("backlog_create", title="Later", team=team)["id"]
    assert tools("backlog_edit", ticket=later, waitsFor=[int(first)])["waitingFor"] == [first]
    tools("backlog_move", tickets=[later], first=True)
    assert [each["id"] for each in tools("backlog_list", column="todo")["tickets"]] == [later, first, second]

    calls = [tools.begin("backlog_start_next", team=team) for _ in range(2)]
    runs = {run["ticket"]: run["id"] for run in map(answer_of, calls)}

    assert {each["id"]: each["run"] for each in tools("backlog_list", column="doing")["tickets"]} == runs
    assert runs.keys() == {first, second}
    assert "No ticket in todo" in tools.refusal("backlog_start_next")
    assert product.http.post(f"/api/runs/{runs[first]}/pause").is_success
    ticket = tools("backlog_get", ticket=int(first))
    assert (ticket["description"], ticket["run"]["triggeredBy"]["agent"]) == ("In full.", "outsider")
    assert ticket["run"]["stalled"]["reason"] == "paused"
