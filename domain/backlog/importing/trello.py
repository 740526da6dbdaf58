"""A Trello board keeps a card's list, checklists, comments and members beside the cards. This puts them together."""

from collections import defaultdict

from teamrun.domain.backlog.importing.records import NAME_LENGTH, Json, Remarks, is_set, name_of


def _objects(value: Json) -> list[dict[str, Json]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _by_id(value: Json) -> dict[str, dict[str, Json]]:
    return {str(each.get("id")): each for each in _objects(value)}


def _position(each: dict[str, Json]) -> float:
    return position if isinstance(position := each.get("pos"), int | float) else 0


def _name(value: Json) -> str:
    return name_of(value)[:NAME_LENGTH]


def checklists(value: Json) -> str:
    """As Markdown."""
    lines = []
    for checklist in sorted(_objects(value), key=_position):
        lines += ["", name_of(checklist)]
        for item in sorted(_objects(checklist.get("checkItems")), key=_position):
            lines.append(f"- [{'x' if item.get('state') == 'complete' else ' '}] {name_of(item)}")
    return "\n".join(lines).strip()


def comments(actions: Json) -> list[dict[str, Json]]:
    """Oldest first, each with the id of its card."""
    return [
        {"author": action.get("memberCreator"), "text": data.get("text"), "idCard": str(card.get("id"))}
        for action in reversed(_objects(actions))
        if action.get("type") == "commentCard"
        for data in _objects([action.get("data")])
        for card in _objects([data.get("card", {})])
    ]


def _custom_fields(card: dict[str, Json], names: dict[str, str]) -> dict[str, Json]:
    return {
        f"Custom field ({names.get(str(item.get('idCustomField')), 'unnamed')})": (
            item.get("value") or names.get(str(item.get("idValue")))
        )
        for item in _objects(card.get("customFieldItems"))
    }


def is_board(value: dict[str, Json]) -> bool:
    return isinstance(value.get("cards"), list) and isinstance(value.get("lists"), list)


def cards(board: dict[str, Json], remarks: Remarks) -> list[dict[str, Json]]:
    """In the order in which the board shows them."""
    remarks.omit("the board's own settings and history")
    lists, members, custom = _by_id(board["lists"]), _by_id(board.get("members")), _by_id(board.get("customFields"))
    options = (option for field in custom.values() for option in _objects(field.get("options")))
    names = {key: _name(field) for key, field in custom.items()}
    names |= {
        str(each.get("id")): _name(value.get("text")) for each in options for value in _objects([each.get("value")])
    }
    parts: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)
    for kind, found in (
        ("checklists", _objects(board.get("checklists"))),
        ("comments", comments(board.get("actions"))),
    ):
        for part in found:
            parts[kind, str(part.get("idCard"))].append(part)

    def place(card: dict[str, Json]) -> tuple[float, float]:
        return _position(lists.get(str(card.get("idList")), {})), _position(card)

    def whole(card: dict[str, Json]) -> dict[str, Json]:
        its_list, people = lists.get(str(card.get("idList")), {}), card.get("idMembers")
        joined = {kind: parts.pop((kind, str(card.get("id"))), []) for kind in ("checklists", "comments")}
        joined["members"] = [_name(members.get(str(each))) for each in people] if isinstance(people, list) else []
        joined |= _custom_fields(card, names)
        own = {name: each for name, each in card.items() if name != "customFieldItems" and is_set(each)}
        return {"list": _name(its_list), "listArchived": its_list.get("closed"), **joined, **own}

    return [whole(card) for card in sorted(_objects(board["cards"]), key=place)]
