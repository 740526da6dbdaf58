import json

import pytest

from teamrun.domain.backlog.importing.reading import read_tickets
from teamrun.domain.backlog.tickets import Column
from teamrun.domain.errors import BadInputError

ONE, TWO = {"title": "Café", "description": "a\nb"}, {"title": "404", "column": "done"}
PLAIN = json.dumps([ONE, TWO], ensure_ascii=False)
TABLE = 'Title,DESCRIPTION,Status\nCafé,"a\nb",To Do\n404,,✅ Done\n'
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
    return [(each.title, each.description, each.column) for each in drafts(read_tickets(content, otherwise))]


def drafts(reading):
    return [each.draft for each in reading.additions]


def reading_of(content, **options):
    return read_tickets((content if isinstance(content, str) else json.dumps(content)).encode(), None, **options)


def left_out(reading):
    return {each.title: each.reason for each in reading.left_out}


@pytest.mark.parametrize(
    "content",
    [
        *(PLAIN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
        f"{json.dumps(ONE)}\r\n\r\n{json.dumps(TWO)}\r\n".encode(),
        (json.dumps([ONE]) + json.dumps([TWO])).encode(),
        *(json.dumps(shape).encode() for shape in SHAPES),
        *(TABLE.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
        *(TABLE.replace(",", delimiter).replace("\n", "\r\n").encode() for delimiter in ";\t"),
        f"sep=,\nOur backlog,,\n,,\n{TABLE}\n,,\nTotal,,\n".encode(),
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
        (b"Who,When\nAnn,Today", "name that column Title"),
        (b"Key,Type,Status,Labels\nA-1,Task,Open,", "name that column Title"),
        (b'Title,Notes\na,b\nc,"never closed\nd,e', "line 3 has a quotation mark"),
        (b"Title,Status\nCut, copy,Done", "line 2 has more cells"),
        (b"Title,Notes,,,\nCut, copy, paste,soon", "line 2 has more cells"),
        (b"Title,Notes,Status\nCut,first\nsecond,Done", 'line 3 has the state "Done" in another column'),
        (b"Title,Notes,Status,Owner\nCut, copy,soon,Done,", 'line 2 has the state "Done" in another column'),
        (b"PK\x03\x04", "CSV UTF-8"),
        (b"ID,Title,Blocked by\nA-1,One,A-2\nA-2,Two,A-1", '"One" waits for "Two" waits for "One"'),
        (b'[{"title": "a", "b": ' + b"[" * 99 + b"]" * 99 + b"}]", "nested"),
        (b"[" * 100_000, "nested"),
    ],
)
def test_a_file_that_cannot_be_read_for_sure_is_refused_with_its_cause(content, cause):
    with pytest.raises(BadInputError, match=cause):
        read(content)


def test_rows_of_uneven_length_are_pointed_out():
    [note] = reading_of("Title,Notes,Owner\na,b,Ann\nc,first\nsecond,Bo").remarks.notes
    assert "split wrongly: see line 3, 4." in note
    assert reading_of("Title,Notes\na,b,\nc,d,").remarks.notes == []


@pytest.mark.parametrize("kind", ["image/png", "image/svg+xml;charset=utf-8"])
def test_an_embedded_image_is_named_and_does_not_crowd_out_the_text_after_it(kind):
    reading = reading_of([{"title": "a", "body": f"See ![it](data:{kind};base64,{'iV+/' * 50_000}==), then mend it."}])
    assert drafts(reading)[0].description == "See ![it](embedded-file-left-out), then mend it."
    assert (list(reading.remarks.omitted), reading.remarks.notes) == (["files embedded in text"], [])


def test_a_field_named_like_a_switch_is_kept_unless_it_says_yes_or_no():
    advice, switched = drafts(reading_of("Title,Watch,Worktree\na,The talk of 2024,No\nb,Yes,TRUE"))
    assert (advice.watch, advice.description) == (False, "## Other fields\n\n- Watch: The talk of 2024")
    assert (switched.watch, switched.worktree, switched.description) == (True, True, "")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"Outward issue link (Blocks)": "A-2"}, {}),
        ({"issuelinks": [{"type": {"name": "Blocks"}, "outwardIssue": {"key": "A-2"}}]}, {}),
        ({"relations": {"nodes": [{"type": "blocks", "relatedIssue": {"identifier": "A-2"}}]}}, {}),
        ({}, {"inverseRelations": {"nodes": [{"type": "blocks", "issue": {"identifier": "A-1"}}]}}),
        ({"blocks": "A-2, B-9"}, {"Blocked by": "Cut, copy"}),
    ],
)
def test_a_link_that_blocks_counts_from_either_end(first, second):
    reading = reading_of([{"key": "A-1", "title": "Cut, copy", **first}, {"key": "A-2", "title": "Paste", **second}])
    one, two = reading.additions
    assert (one.waits_for, two.waits_for, reading.remarks.notes) == ([], [one.key], [])


def test_a_wait_that_cannot_be_kept_is_named_beside_one_that_can():
    reading = reading_of("ID,Title,Blocked by\n1,One,\n2,Two,#1; #9")
    assert reading.additions[1].waits_for == [reading.additions[0].key]
    assert reading.remarks.notes == ['"Two" does not wait for "9": this file gave no such ticket.']


def test_a_named_column_takes_only_the_tickets_of_unknown_state():
    content = b'[{"title": "a", "status": "Parked"}, "b", {"title": "c", "status": "closed"}]'
    assert [column for *_, column in read(content, Column.BACKLOG)] == ["backlog", "backlog", "done"]


def test_a_state_like_no_column_is_kept_and_named_and_its_ticket_waits_in_the_backlog():
    reading = reading_of("Title,Status\na,Ready for release")
    [draft] = drafts(reading)
    assert (draft.column, draft.description) == ("backlog", "## Other fields\n\n- Status: Ready for release")
    assert '"Ready for release" (1)' in reading.remarks.notes[0]


@pytest.mark.parametrize(
    "fields",
    [
        *({"status": state} for state in ("Won't Do", "Canceled", "Idea rejected", "Closed - duplicate", "Done (May)")),
        {"status": {"name": "Live", "statusCategory": {"key": "done"}}},
        {"state": {"name": "Nope", "type": "canceled"}},
        {"status": "Done", "resolution": {"name": "Won't Fix"}},
        {"status": "Todo", "content": {"state": "CLOSED"}},
        {"status": "Todo", "archivedAt": "2031-03-08T12:00:00Z"},
        {"status": "Verified", "Resolved": "08/Mar/31 9:15 AM"},
        {"state": "closed", "state_reason": "not_planned"},
        {"state": "open", "pull_request": {"url": "https://api.github.com/repos/o/r/pulls/1"}},
        {"content": {"type": "PullRequest"}},
        {"web_url": "https://gitlab.example/o/r/-/merge_requests/4", "state": "opened"},
        {"labels": [{"name": "wontfix"}]},
        *({name: "Closed"} for name in ("Current State", "Bug status", "Section/Column")),
        {"fieldValues": {"nodes": [{}, {"name": "Done", "field": {"name": "Status"}}]}},
    ],
    ids=str,
)
def test_what_is_closed_archived_or_rejected_is_no_work_whatever_column_is_asked_for(fields):
    reading = read_tickets(json.dumps([{"title": "a", **fields}]).encode(), Column.TODO)
    assert [each.column for each in drafts(reading)] == ["done"] or (
        not reading.additions and len(reading.left_out) == 1
    )


def test_a_reopened_issue_is_work_though_it_was_once_closed():
    issue = {"title": "a", "state": "opened", "closed_at": "2031-03-08", "pull_request": None, "archived": False}
    assert [each.column for each in drafts(reading_of([issue]))] == ["todo"]


def test_jiras_table_keeps_every_repeated_column_and_names_its_people():
    reading = reading_of(
        "Summary,Issue key,Issue id,Status,Reporter,Reporter Id,Labels,Labels,Description,"
        "Custom field (Acceptance criteria),Comment,Comment,Inward issue link (Blocks),Custom field (Rank)\n"
        "Mend the cart,SHOP-7,107,To Do,Sam,5f:a1,ui,cart,See [this|https://design.example],"
        '"It adds up.\nIt is quick.",'
        '"Ask [~accountid:5f:a1], please",Seen again,SHOP-8,0|i0001z:\n'
        "Price the goods,SHOP-8,108,To Do,,,,,,,,,,\n"
    )
    cart, prices = reading.additions
    assert cart.draft.description == (
        "See [this|https://design.example]\n\n## Acceptance criteria\n\nIt adds up.\nIt is quick.\n\n"
        "## Comment\n\n- Ask @Sam, please\n- Seen again\n\n"
        "## Other fields\n\n- Reporter: Sam\n- Labels: ui, cart\n- Inward issue link (Blocks): SHOP-8"
    )
    assert (cart.draft.source.kind, cart.draft.source.key, cart.waits_for) == ("jira", "SHOP-7", [prices.key])
    assert list(reading.remarks.omitted) == ["Issue id", "Reporter Id", "Custom field (Rank)"]


def node(kind, *content, **attributes):
    inner = [{"type": "text", "text": each} if isinstance(each, str) else each for each in content]
    return {"type": kind, "content": inner, "attrs": attributes}


def test_jiras_rich_text_keeps_links_mentions_lists_code_and_tables():
    link = {"type": "text", "text": "the layout", "marks": [node("link", href="https://design.example")]}
    description = node(
        "doc",
        node(
            "paragraph",
            link,
            ", ",
            node("inlineCard", url="https://errors.example/42"),
            " ",
            node("mention", text="@Sam"),
        ),
        node("orderedList", node("listItem", node("paragraph", "Open"), node("bulletList", node("listItem", "Twice")))),
        node("codeBlock", "pay()", language="js"),
        node("table", *(node("tableRow", node("tableCell", one), node("tableCell", two)) for one, two in ("ab", "cd"))),
        node("aKindOfTomorrow", node("paragraph", "Still here"), title="More"),
    )
    comment = {"self": "x", "author": {"displayName": "Ann"}, "body": node("doc", node("paragraph", "Agreed"))}
    blocked = {
        "type": {"name": "Blocks", "inward": "is blocked by"},
        "inwardIssue": {"key": "S-2", "fields": {"summary": "B"}},
    }
    fields = {"summary": "A", "description": description, "comment": {"comments": [comment], "total": 1}}
    issue = {
        "key": "S-1",
        "self": "https://shop.example/rest/api/3/issue/1",
        "fields": fields | {"issuelinks": [blocked]},
    }
    first, second = reading_of({"issues": [issue, {"key": "S-2", "fields": {"summary": "B"}}]}).additions
    assert first.draft.description == (
        "[the layout](https://design.example), https://errors.example/42 @Sam\n\n1. Open\n   - Twice\n\n"
        "```js\npay()\n```\n\n| a | b |\n|---|---|\n| c | d |\n\nMore\n\nStill here\n\n"
        "## Other fields\n\n- Comment: Ann: Agreed\n- Issuelinks: is blocked by S-2 B"
    )
    assert (first.draft.source.url, first.waits_for) == ("https://shop.example/browse/S-1", [second.key])


def test_a_jira_sprint_gives_its_name_and_not_its_goal():
    sprint = {"id": 4, "name": "Sprint 4", "boardId": 1, "goal": "Rewrite the shop"}
    reading = reading_of([{"key": "S-1", "fields": {"summary": "A", "customfield_7": [sprint]}}])
    assert drafts(reading)[0].description == "## Other fields\n\n- Customfield 7: Sprint 4"
    assert list(reading.remarks.omitted) == ["details of customfield_7"]


def test_one_issue_has_one_identity_in_each_of_githubs_exports():
    url = "https://github.com/o/r/issues/7"
    exports = (
        [{"url": "https://api.github.com/repos/o/r/issues/7", "html_url": url, "number": 7, "title": "A", "body": "B"}],
        [{"url": url, "number": 7, "title": "Renamed", "body": "B", "state": "OPEN"}],
        {"items": [{"id": "PVTI_1", "title": "A", "content": {"url": url, "number": 7, "title": "A", "body": "B"}}]},
        {"data": {"repository": {"issues": {"edges": [{"node": {"url": url, "title": "A", "body": "B"}}]}}}},
    )
    for export in exports:
        [draft] = drafts(reading_of(export))
        assert (draft.description, draft.source.kind, draft.source.number, draft.source.identity) == (
            "B",
            "github",
            7,
            url,
        )


def test_tickets_that_are_merely_numbered_are_not_taken_for_githubs_issues():
    assert drafts(reading_of([{"number": 1, "title": "A", "description": "B"}]))[0].source.kind == "other"


def test_gitlabs_table_gives_its_source():
    table = "Title,Description,Issue ID,URL,State\nA,'- b,12,https://git.example/o/r/-/issues/12,Open"
    [draft] = drafts(reading_of(table))
    assert (draft.description, draft.source.kind, draft.source.number) == ("- b", "gitlab", 12)


def test_a_tables_team_is_ours_only_if_the_project_has_it():
    table = "Title,Team\nA,crew\nB,Sales"
    ours, theirs = drafts(reading_of(table, knows=lambda _kind, name: name == "crew"))
    assert (ours.team, theirs.team, theirs.description) == ("crew", None, "## Other fields\n\n- Team: Sales")
    linear = reading_of(
        "ID,Team,Title,Cycle Name,Archived\nE-1,crew,A,,\nE-2,crew,B,,Sat Mar 08 2031", knows=lambda *_: True
    )
    assert ([each.team for each in drafts(linear)], left_out(linear)) == ([None], {"E-2 B": "archived"})


def test_a_trello_card_gets_its_checklist_comments_and_members_and_an_archived_list_is_named():
    board = {
        "lists": [{"id": "1", "name": "To Do"}, {"id": "2", "name": "Old", "closed": True}],
        "members": [{"id": "m", "fullName": "Ann"}],
        "cards": [
            {"id": "b", "name": "Second", "idList": "1", "pos": 2},
            {"id": "a", "name": "First", "idList": "1", "pos": 1, "idMembers": ["m"]},
            {"id": "c", "name": "Forgotten", "idList": "2"},
        ],
        "checklists": [{"idCard": "a", "name": "Steps", "checkItems": [{"name": "Plan", "state": "complete"}]}],
        "actions": [
            {"type": "commentCard", "memberCreator": {"fullName": "Bo"}, "data": {"card": {"id": "a"}, "text": "Soon"}}
        ],
    }
    first, second = drafts(reading := reading_of(board))
    assert (
        first.description
        == "## Checklists\n\nSteps\n- [x] Plan\n\n## Other fields\n\n- Comments: Bo: Soon\n- Members: Ann"
    )
    assert (second.title, left_out(reading)) == ("Second", {"Forgotten": "in an archived list"})


def test_a_file_of_ones_own_keeps_every_text_and_tells_of_what_is_too_long_or_there_twice():
    one = {
        "title": "A",
        "body": "B",
        "notes": "C",
        "acceptanceCriteria": ["D, then E", "F"],
        "plan": {"first_step": "G"},
    }
    long = {"title": "T" * 600, "body": "x" * 200_000}
    reading = reading_of({"project": "Shop", "tasks": [one, one | {"notes": "Other"}, one, long]})
    first, second, third = drafts(reading)
    assert first.description == (
        "B\n\n## Acceptance criteria\n\n- D, then E\n- F\n\n## Other fields\n\n- Notes: C\n- Plan: First step: G"
    )
    assert "Notes: Other" in second.description
    assert (len(third.title), len(third.description)) == (500, 100_000)
    assert (left_out(reading), list(reading.remarks.omitted)) == ({"A": "in the file twice"}, ["project"])
    assert "cut off" in reading.remarks.notes[0]
