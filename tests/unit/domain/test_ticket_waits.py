import pytest

from teamrun.domain.backlog.tickets import Column, Move
from teamrun.domain.backlog.waiting import Standing, cycle_in, dead_ends, ready


def standing(column, *waits_for, is_live=False):
    return Standing(Column(column), is_live, list(waits_for))


BOARD = {
    "done": standing("done"),
    "run again": standing("done", is_live=True),
    "in review": standing("review"),
    "parked": standing("backlog"),
    "e": standing("todo", "d"),
    "d": standing("todo", "b", "parked"),
    "c": standing("todo", "run again", "in review", "a"),
    "b": standing("todo", "done", "deleted"),
    "a": standing("todo"),
}


def test_a_ticket_is_ready_once_all_that_it_waits_for_is_done_and_comes_in_the_boards_order():
    assert ready({*"abcde", "deleted"}, BOARD) == ["deleted", "b", "a"]


def test_a_wait_for_what_nobody_works_on_is_a_dead_end_for_all_behind_it():
    reasons = dead_ends(set("abcde"), BOARD)
    assert reasons.keys() == {"d", "e"}
    assert "parked, which is not done" in reasons["d"]
    assert "d, which cannot start" in reasons["e"]


def test_a_cycle_is_named_in_the_direction_of_waiting():
    assert cycle_in({"a": ["b"], "b": ["c"], "c": ["a"], "d": ["a"]}) == [*"abca"]
    assert cycle_in({"a": ["a"]}) == ["a", "a"]
    assert cycle_in({str(number): [str(number + 1)] for number in range(5000)}) == []


@pytest.mark.parametrize(
    ("place", "order"),
    [({}, "13542"), ({"first": True}, "42135"), ({"before": "3"}, "14235"), ({"after": "#3"}, "13425")],
)
def test_moved_tickets_stay_together_in_the_order_given(place, order):
    assert Move(tickets=[4, "2", "#4"], **place).applied_to("12345") == [*order]
