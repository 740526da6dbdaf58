"""What we read from terminals and replies."""

import base64
import json
from datetime import UTC, datetime, timedelta

from hypothesis import example
from hypothesis import strategies as st

from teamrun.agents.bridge.text_tools import calls_in
from teamrun.agents.limit_resets import reset_time
from teamrun.agents.state_reports import message
from teamrun.domain.masking import mask
from teamrun.domain.text import printable
from teamrun.host.draft import Draft
from teamrun.host.terminal import Scanner, masked_report
from tests.campaigns.fuzz.campaign import CUTS, TEXT, chunks, fuzz, soup

NOW = datetime(2030, 12, 30, 23, 58, 30, tzinfo=UTC)
OUTPUT = soup(
    *("\x1b", "\x1b[", "\x1b]", "\x1b]7501;", "\x1b\\", "\x07", "state=idle", ":", "?", "\x1b]11;?", "\x1b[c", "6n"),
    *("\x1b[?2026$p", "\x1b[>1u", "\x1b[>4;2m", "\x1b[31m", "text", "x" * 4090),
)
PASTE, PASTED = "\x1b[200~", "\x1b[201~"
KEYS = ("a", "\r", "\n", "\\", "\x7f", "\x15", "\x03", "\x10", "\x1b[A", "\x1b[D", "\x1b[I", "\x1b[<0;1;1M", "\x1b\r")


def scan(pieces):
    scanner = Scanner()
    found = [scanner.feed(piece) for piece in (*pieces, b"\x07")]
    reports = [report for each in found for report in each.reports]
    return b"".join(each.display for each in found), b"".join(each.answers for each in found), reports


@fuzz(OUTPUT, CUTS)
@example(f"\x1b]7501;{'x' * 4096}\x07", [4103])
@example(f"\x1b]7501;{'x' * 4091}\x1b\\", [4099])
def test_a_terminal_is_read_the_same_however_its_output_is_split(output, cuts):
    assert scan(chunks(output.encode(), cuts)) == scan([output.encode()])


@fuzz(st.text("ab\r\né"), st.dictionaries(st.text("abc", min_size=1), st.text("a=+/", max_size=50), min_size=1), CUTS)
def test_a_report_is_read_whole_and_leaves_the_text_round_it_alone(text, report, cuts):
    sequence = "\x1b]7501;" + ":".join(f"{key}={value}" for key, value in report.items()) + "\x1b\\"
    assert scan(chunks(f"{text}{sequence}{text}".encode(), cuts)) == (f"{text}{text}\x07".encode(), b"", [report])


@fuzz(TEXT, TEXT)
def test_a_secret_in_the_message_of_a_report_is_masked(before, after):
    report = {"state": "error", "msg": base64.b64encode(f"{before}made-up-key{after}".encode()).decode().rstrip("=")}
    assert message(masked_report(report, ["made-up-key"])) == f"{before}***********{after}"


def follow(pieces):
    draft = Draft()
    submitted = [draft.feed(piece) for piece in pieces]
    return any(submitted), bool(draft)


@fuzz(st.lists(st.sampled_from([*KEYS, f"{PASTE}a\rb{PASTED}"])))
def test_keys_count_the_same_one_by_one_as_together(keys):
    assert follow(keys) == follow(["".join(keys)])


@fuzz(st.text("a\r\n\x7f\x15", min_size=1), CUTS)
@example("a\r", [6])
def test_a_paste_is_a_draft_and_submits_nothing_however_it_is_split(text, cuts):
    """Only an Escape that comes alone is taken for the key."""
    first, *rest = chunks(f"[200~{text}{PASTED}", [cut or 1 for cut in cuts])
    assert follow([f"\x1b{first}", *rest]) == (False, True)
    assert follow([f"\x1b{first}", *rest, "\r"]) == (True, False)


@fuzz(soup("\x1b", "[", "]", "\x07", "\\", "0;1", "m", "\r", "\n", "\x9b", "("))
def test_printable_text_holds_no_control_character_and_stays_as_it_is(text):
    shown = printable(text)
    assert all(each in "\n\t" or " " <= each < "\x7f" or each > "\x9f" for each in shown)
    assert printable(shown) == shown


@fuzz(st.text("abé"), st.lists(st.text("abé", min_size=2, max_size=5), max_size=3))
def test_no_secret_survives_masking(text, secrets):
    masked = mask(text, sorted(secrets, key=len, reverse=True))
    assert len(masked) == len(text)
    assert not any(secret in masked for secret in secrets)


@fuzz(
    soup(
        *("resets", "try again", " in ", " at ", "Feb", "\u017fep", "29", "0", "2031", ", ", "12", ":", "pm", "(", ")"),
        *("UTC", "../", "9999d", "1.5", "h", "\u0663"),
    )
)
@example("try again in " + "9999d" * 400)
@example("resets \u017fep 3, 9am")
def test_any_words_give_a_reset_that_is_not_long_past_or_none(words):
    assert (reset_time(words, NOW) or NOW) > NOW - timedelta(minutes=11)


SPELLINGS = {
    "days": ("d", " day", " days"),
    "hours": ("h", " hr", " hrs", " hour", " hours"),
    "minutes": ("m", " min", " mins", " minute", " minutes"),
    "seconds": ("s", " sec", " second", " seconds"),
    "milliseconds": ("ms", " milliseconds"),
}
SPANS = st.fixed_dictionaries(
    {}, optional={unit: st.tuples(st.integers(1, 999), st.sampled_from(each)) for unit, each in SPELLINGS.items()}
).filter(bool)


@fuzz(SPANS, st.sampled_from([" ", ", ", " and "]), CUTS)
@example({"milliseconds": (500, " milliseconds")}, " ", [])
@example({"hours": (2, " hrs"), "minutes": (5, " min")}, " and ", [])
def test_a_wait_is_read_right_however_it_is_spelled_and_wrapped(spans, joint, cuts):
    words = joint.join(f"{spans[unit][0]}{spans[unit][1]}" for unit in SPELLINGS if unit in spans)
    expected = NOW + timedelta(**{unit: count for unit, (count, _) in spans.items()})
    assert reset_time("\n".join(chunks(f"Limit reached. Try again in {words}.", cuts)), NOW) == expected
    assert reset_time("Your quota resets in 1 month.", NOW) is None


@fuzz(st.lists(TEXT, unique=True, max_size=3), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["```", "  ````"]))
@example(["a"], "\r\n", "```")
def test_each_fenced_call_is_found_with_its_arguments(notes, newline, fence):
    blocks = [f"{fence}teamrun team_post_note\n{json.dumps({'text': note})}\n{fence}" for note in notes]
    reply = "\nSome words, and ``` too.\n".join(["", *blocks, ""]).replace("\n", newline)
    assert [json.loads(arguments)["text"] for _, arguments in calls_in(reply, "")] == notes
    assert not calls_in(reply, f"As in {reply}")
