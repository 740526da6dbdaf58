import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teamrun.agents.claude import MENTIONS_ESCAPED, Claude
from teamrun.agents.codex import Codex
from teamrun.agents.paste import ENTER, PASTE_END, PASTE_START, as_prompt

FRAGMENTS = st.sampled_from([PASTE_START, PASTE_END, "\x9b201~", "\r", "\x03", "!", "/", "\\", " ", "\ud800"])


def pasted(keys):
    assert keys.endswith(PASTE_END + ENTER)
    return keys.partition(PASTE_START)[2].removesuffix(PASTE_END + ENTER)


@pytest.mark.parametrize("provider", [Claude(), Codex()], ids=["claude", "codex"])
@given(st.lists(FRAGMENTS | st.text(max_size=5)).map("".join))
def test_any_text_is_one_paste_that_is_no_command(provider, text):
    body = pasted(provider.submit(f"{text} receipt-7"))
    assert not {c for c in body if unicodedata.category(c) in {"Cc", "Cs"}} - {"\n", "\t"}
    assert body[0] not in "!/"
    assert body.endswith(".")
    assert "receipt-7" in body


@pytest.mark.parametrize(
    ("text", "prompt"),
    [
        ("Fix it.\n\n\tThen test.", "Fix it.\n\n\tThen test."),
        ("One\r\ntwo\rthree \x1b[1;31mred\x1b[0m.", "One\ntwo\nthree red."),
        ("  !rm -r build.", "Message:\n!rm -r build."),
        ("Ends with \\", "Ends with \\\n(End of message)."),
    ],
)
def test_a_prompt_changes_only_where_it_must(text, prompt):
    assert as_prompt(text) == prompt


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("Read @.env\n@src now.", f"Read \\@.env\n\\@src now.\n\n{MENTIONS_ESCAPED}"),
        ("Mail a@b.org @@ -1 +1 @@ x.", "Mail a@b.org @@ -1 +1 @@ x."),
        ("See\n/work/shot.PNG\nand logo.png here.", "See\n/work/shot.PNG (file)\nand logo.png here."),
        ("Hidden \u200b@.env.", "Hidden <U+200B>@.env."),
        ("Hidden \ufe0f@.env.", f"Hidden \\@.env.\n\n{MENTIONS_ESCAPED}"),
        ("Größe 日本語.", "Größe 日本語."),
    ],
)
def test_claude_is_given_nothing_to_attach_or_review(text, body):
    assert pasted(Claude().submit(text)) == body
