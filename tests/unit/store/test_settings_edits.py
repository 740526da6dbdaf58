"""A change of a settings file touches only what it names."""

import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamrun.store.edits import OutdatedError
from teamrun.store.home import Home
from teamrun.store.settings import SettingsError
from teamrun.store.settings_edits import change_settings, view_settings
from teamrun.store.toml_edits import rewritten

WRITTEN = """\
# mine
maxAgents = 4  # a laptop
notify = [
  # the phone
  "ntfys://a/b",  # loud
  "ntfys://c/d",  # quiet
]
sandbox.hosts = ["a.example"]
clocks = { start = 30.0 }

[accounts.work]
provider = "claude"  # paid

# by day
[[quotas]]
launches = 1_000  # plenty

# by night
[[quotas]]
hours = 8.0  # asleep
tokens = 5

# at home
[accounts.home]
provider = "codex"
"""
COMMENTS = re.findall("#.*", WRITTEN)


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    home.settings.write_text(WRITTEN)
    return home


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_one_entry_of_a_list_changes_and_every_other_byte_stays(home, ending):
    home.settings.write_bytes(WRITTEN.replace("\n", ending).encode())
    changes = {"notify": ["ntfys://a/b", "ntfys://c/e"], "quotas": [{"launches": 1000}, {"hours": 8, "tokens": 6}]}
    change_settings(home, None, "global", changes)
    expected = WRITTEN.replace("c/d", "c/e").replace("tokens = 5", "tokens = 6")
    assert home.settings.read_bytes().decode() == expected.replace("\n", ending)


def test_a_removed_table_leaves_the_comment_that_heads_the_next(home):
    change_settings(home, None, "global", {"quotas": [{"hours": 8, "tokens": 5}], "accounts": {"work": None}})
    assert "# by night\n[[quotas]]\nhours = 8.0  # asleep\n" in home.settings.read_text()


def test_a_removed_entry_leaves_its_comment_and_nothing_of_its_value():
    text = """a = "#1 \\" #2"  # one\nb = '''\n# no comment\n'''  # two\nc = [\n  1,  # three\n  2,\n]\n"""
    assert rewritten(text, {"c": [2]}) == "# one\n# two\nc = [\n  # three\n  2,\n]\n"


_QUOTAS = [*tomllib.loads(WRITTEN)["quotas"], {"launches": 2}, {"tokens": 5}]
_EDITS = {
    "maxAgents": st.integers(1, 9),
    "setup": st.text("a#\n\"'\\é ", max_size=6),
    "notify": st.lists(st.sampled_from(["ntfys://a/b", "ntfys://c/d", "x"]), max_size=4),
    "sandbox": st.fixed_dictionaries(
        {}, optional={"hosts": st.just(["b"]), "mcpServers": st.just({"a": {"url": "u"}})}
    ),
    "clocks": st.dictionaries(st.sampled_from(["start", "silence"]), st.integers(1, 3)),
    "accounts": st.dictionaries(
        st.sampled_from(["work", "home", "a.b"]),
        st.fixed_dictionaries({"provider": st.just("claude")}, optional={"env": st.just({"A": "1"})}),
    ),
    "quotas": st.lists(st.sampled_from(_QUOTAS), max_size=4),
}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.fixed_dictionaries({}, optional={key: st.none() | edit for key, edit in _EDITS.items()}))
def test_any_edit_means_what_was_asked_and_keeps_the_comments(edits):
    wanted = {key: value for key, value in (tomllib.loads(WRITTEN) | edits).items() if value is not None}
    text = rewritten(WRITTEN, wanted)
    assert tomllib.loads(text) == wanted
    assert [comment for comment in COMMENTS if text.count(comment) != 1] == []


def test_a_faulty_value_is_named_and_hides_no_other(home):
    home.settings.write_text(faulty := WRITTEN.replace("maxAgents = 4", 'maxAgents = "many"'))
    file = view_settings(home, None).user
    assert file.written == tomllib.loads(faulty)
    assert [(fault.location, fault.complaint) for fault in file.faults] == [
        (("maxAgents",), "must be a whole number (it is 'many').")
    ]
    with pytest.raises(SettingsError):
        change_settings(home, None, "global", {"setup": "make"})
    change_settings(home, None, "global", {"maxAgents": 4})
    assert home.settings.read_text() == WRITTEN


def test_a_file_too_deep_to_show_says_so(home):
    home.settings.write_text("deep = " + "[" * 280 + "]" * 280)
    assert "nested too deeply" in view_settings(home, None).user.problem


def test_a_value_is_shown_as_it_is_understood(home):
    home.settings.write_text('sandbox.enabled = "no"')
    assert view_settings(home, None).user.written == {"sandbox": {"enabled": False}}


def test_a_change_of_an_older_revision_is_refused(home):
    revision = view_settings(home, None).user.revision
    change_settings(home, None, "global", {"notify": ["theirs://"]}, revision)
    with pytest.raises(OutdatedError):
        change_settings(home, None, "global", {"notify": ["mine://"]}, revision)


@pytest.mark.parametrize(
    "changes",
    [
        {"temporalUi": "example.com"},
        {"providers": {"Acme": {"kind": "acp", "command": ["acme"], "folders": ["state"]}}},
        {"providers": {"acme": {"kind": "acp", "command": []}}},
        {"check": " "},
        {"quotas": [{"hours": 0, "launches": -1}]},
    ],
)
def test_no_complaint_is_in_the_validators_words(home, changes):
    with pytest.raises(SettingsError) as refused:
        change_settings(home, None, "global", changes)
    assert all(fault.complaint.startswith("must ") for fault in refused.value.faults), refused.value


NAMED = """\
[accounts.work]  # the firm's
provider = "claude"  # paid

[accounts.work.env]
# first
"work" = "at work."  # a variable
LAST = "1"  # the last

[projects."/srv/shop"]  # the shop
allowed = ["work"]
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [("accounts.work", "accounts.job"), ("/srv/shop", "/srv/my shop"), ("LAST", '"a.b"')],
)
def test_a_renamed_entry_keeps_its_place_and_its_comments(old, new):
    renamed = NAMED.replace(old, new)
    assert rewritten(NAMED, tomllib.loads(renamed)) == renamed
