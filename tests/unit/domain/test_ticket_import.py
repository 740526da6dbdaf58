import json

import pytest

from teamrun.domain.backlog.importing import read_tickets
from teamrun.domain.backlog.tickets import Column
from teamrun.domain.errors import BadInputError

ONE, TWO = {"title": "Café", "description": "a\nb"}, {"title": "404", "column": "done"}
PLAIN = json.dumps([ONE, TWO], ensure_ascii=False)
LINES = [{"type": "paragraph", "content": [{"type": "text", "text": line}]} for line in "ab"]
SHAPES = [
    {"tickets": [{"Title": " Café ", "Description": ["a", "b"]}, {"TITLE": 404, "Status": "Done", "body": None}]},
    [{"number": 7, "title": "Café", "body": "a\nb", "state": "OPEN"}, {"title": "404", "body": "", "state": "CLOSED"}],
    {"To do": [ONE], "Done": ["404"]},
    {
        "issues": [
            {"key": "A-1", "fields": {"summary": "Café", "description": {"type": "doc", "content": LINES}}},
            {"key": "A-2", "fields": {"summary": "404", "status": {"name": "Done"}}},
        ]
    },
    {
        "name": "A board",
        "lists": [{"id": "1", "name": "To Do"}, {"id": "2", "name": "Done"}],
        "cards": [
            {"name": "Café", "desc": "a\nb", "idList": "1"},
            {"name": "Archived", "idList": "1", "closed": True},
            {"name": "404", "idList": "2"},
        ],
    },
]


def read(content, otherwise=None):
    return [(each.title, each.description, each.column) for _, each in read_tickets(content, otherwise)]


@pytest.mark.parametrize(
    "content",
    [
        *(PLAIN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
        f"{json.dumps(ONE)}\r\n\r\n{json.dumps(TWO)}\r\n".encode(),
        (json.dumps([ONE]) + json.dumps([TWO])).encode(),
        *(json.dumps(shape).encode() for shape in SHAPES),
    ],
)
def test_the_same_tickets_come_out_of_every_shape(content):
    assert read(content) == [("Café", "a\nb", "todo"), ("404", "", "done")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "0 tickets"),
        (b'[{"title": "a"},\n]', "line"),
        (PLAIN.encode("cp1252"), "UTF-8"),
        (b'[{"title": "a", "title": "b"}]', "twice"),
        (b'["a", {"body": "b"}]', "Ticket 2 of the file: It has no title"),
        (b'[{"title": "a", "status": "Parked"}]', "--column"),
        (b"[" * 100_000, "nested"),
    ],
)
def test_a_file_that_cannot_be_read_for_sure_is_refused_with_its_cause(content, cause):
    with pytest.raises(BadInputError, match=cause):
        read(content)


def test_a_named_column_takes_only_the_tickets_of_unknown_state():
    content = b'[{"title": "a", "status": "Parked"}, "b", {"title": "c", "status": "closed"}]'
    assert [column for *_, column in read(content, Column.BACKLOG)] == ["backlog", "backlog", "done"]
