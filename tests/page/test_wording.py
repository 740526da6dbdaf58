"""The service's messages, as the page rewords them."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

from teamrun.domain.run.stalls import Reason, Stall, explain
from tests.page.raw_text import raw_text_in

WORDING = Path(__file__).parents[2] / "ui/src/parts/wording.ts"
RUN = "0123456789"
REWORDED = {
    f"Go on with `teamrun resume {RUN}`.": "Go on with “Resume”.",
    "Change it, or say with --column where such tickets go.": "Change it, or say with “Column” where such tickets go.",
    f"Mend that and run `teamrun merge {RUN}`, or add --anyway.": (
        "Mend that and choose “Merge”, or choose “Merge anyway”."
    ),
    f"It is merged when it reaches its end again: `teamrun wait {RUN}`.": "It is merged when it reaches its end again.",
    f"The run was not finished. See `teamrun show {RUN}`.": "The run was not finished.",
    f"Run {RUN} is finished.": f"[The run](/runs/{RUN}) is finished.",
    f"`make` failed. Its log is /home/a/runs/{RUN}/checks/qa-1-7.log.": (
        f"`make` failed. [Open its log](/runs/{RUN}?check=qa-1-7.log)."
    ),
    "Run `teamrun machines key` on one, and give that to `teamrun machines join` on the other.": (
        "Choose “Show this machine's key” on one, and give that to “Join” on the other."
    ),
    # A project's own check is no remedy, nor is what a tool has said.
    "The run has failed. `git diff --check` fails on its final files.": (
        "The run has failed. `git diff --check` fails on its final files."
    ),
    "It failed. The CLI said: unknown option --name": "It failed. The CLI said: unknown option --name",
    "`pytest --name x` passed on its final files.": "`pytest --name x` passed on its final files.",
}


def for_the_page(messages, function="forThePage"):
    script = f"""
        import {{ {function} }} from {json.dumps(WORDING.as_uri())};
        console.log(JSON.stringify({json.dumps(list(messages))}.map({function})));
    """
    node = [Path(sys.executable).with_name("node"), "--input-type=module"]
    return json.loads(subprocess.run(node, input=script, capture_output=True, text=True, check=True).stdout)


def test_commands_and_options_become_the_names_of_buttons_and_fields():
    assert for_the_page(REWORDED) == [{"text": text, "inTerminal": ""} for text in REWORDED.values()]


def test_what_only_a_terminal_can_do_is_folded_and_the_facts_stay():
    remedy = f"On its branch, run `git merge main`. Then run `teamrun merge {RUN}` again."
    kept = "It is not merged: commit it there, then run `git merge fix`."
    assert for_the_page([f"The work conflicts. {remedy}", f"It is kept. {kept}"]) == [
        {
            "text": "The work conflicts.",
            "inTerminal": "On its branch, run `git merge main`.\nThen choose “Merge” again.",
        },
        {"text": "It is kept. It is not merged.", "inTerminal": kept},
    ]


def test_no_mark_inside_code_ends_a_sentence():
    firsts = ["`! ls broken` fails on its final files.", "It ran `cd . && a ? b`!", "One ` stands alone."]
    assert for_the_page([f"{first} Mend it." for first in firsts], "inShort") == firsts


def test_no_stall_has_a_command_or_an_option_in_its_remedy():
    now = datetime.now(UTC)
    stalls = [explain(Stall(reason=reason, since=now, until=now), RUN, "dev") for reason in Reason]
    shown = [each["text"] for each in for_the_page(stall.remedy for stall in stalls)]
    assert all(shown)
    assert [text for text in shown if "teamrun " in text or raw_text_in(text.replace("`", ""))] == []
