from tests.campaigns.faults import audit, racer, splitter, story
from tests.campaigns.faults.campaign import Campaign


def test_a_slice_of_the_campaign(tmp_path):
    faults = ["agent", "service", "agent", "temporal", "freeze", "host", "agent", "everything"]
    assert Campaign(tmp_path, seed=1, runs=2, rewinds=2).run(faults)["violations"] == []


def test_the_real_clis_are_resumed_on_their_conversations(tmp_path):
    assert Campaign(tmp_path, seed=1, real=True, runs=1, rewinds=2).run(["agent", "agent", "host"])["violations"] == []


def test_the_audit_sees_each_text_that_is_lost_or_repeated():
    texts = [(agent, " ".join([words, *handed])) for _, agent, words, handed in story.TEXTS]
    texts += [("dev", story.REPLY)] * 3

    def found(texts):
        heard = {name: [text for agent, text in texts if agent == name] for name in story.OUTCOMES}
        return {kind for kind, _ in audit.of_texts(heard)}

    assert not found(texts)
    for number, text in enumerate(texts):
        assert found(texts[:number] + texts[number + 1 :]) & {"lost completion", "lost message", "lost answer"}
        assert found([*texts, text]) & {"step entered again", "repeated message", "repeated answer"}


def test_the_audit_sees_each_item_and_merge_that_is_lost_or_repeated():
    names = [*splitter.ITEMS, "merge-9"]

    def found(begun=names, merged=names, lines=splitter.LINES, landings=1):
        return {kind for kind, _ in splitter.of_items(begun, merged, lines, landings)}

    assert not found()
    assert (found(begun=names[1:]), found(begun=[*names, names[0]])) == ({"lost item"}, {"repeated item"})
    assert found(merged=names[:-1]) == found(lines=splitter.LINES[1:]) == found(landings=0) == {"lost merge"}
    assert found(merged=names * 2) == found(lines=splitter.LINES * 2) == found(landings=2) == {"repeated merge"}


def test_the_audit_of_a_race_sees_a_line_that_is_lost_repeated_or_of_a_dropped_item():
    def found(*lines):
        return [kind for kind, _ in racer.of_lines({"left": "kept", "right": "dropped"}, lines)]

    assert (found("left"), found()) == ([], ["lost merge"])
    assert found("left", "left") == found("left", "right") == ["repeated merge"]
