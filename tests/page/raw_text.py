"""Text that was meant for a terminal or a program, and must not reach a screen."""

import re

from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.state import Status

_NAMES = "|".join(name for name in (*Status, *Reason) if "-" in name and name != "half-typed")
KINDS = {
    "an option": r"(?<![\w-])--[a-z][a-z-]+",
    "a command about a run": r"\bteamrun [a-z-]+ [0-9a-f]{10}\b",
    "a raw status": rf"(?<![\w-])(?:{_NAMES})(?![\w-])",
    "markup": r"\*\*\w[^*\n]*\*\*|`[^`\n]+`",
    "a validator's words": (
        r"\b(?:String|Input|Value|List|Dictionary) should\b|\bField required\b|\bValue error\b"
        r"|\bExtra inputs\b|\bshould match pattern\b|\bvalidation errors? for\b"
    ),
    "a missing value": r"\bundefined\b|\bNaN\b|\[object Object\]|Invalid Date",
}
# Consoles, logs, files and what is being typed are shown as they are.
_SHOWN_TEXT = """() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
  for (let node; (node = walker.nextNode()); ) {
    const holder = node.parentElement.closest("option")?.closest("select") ?? node.parentElement;
    if (holder.checkVisibility() && !holder.closest("pre, textarea, .xterm, .mono")) found.push(node.data);
  }
  return found.join("\\n");
}"""


def raw_text_in(text):
    return [f"{kind}: {found}" for kind, pattern in KINDS.items() for found in re.findall(pattern, text)]


def raw_text_on(page, users_own=()):
    """`users_own` are words that the test has itself put into tasks and notes."""
    return [fault for fault in raw_text_in(page.evaluate(_SHOWN_TEXT)) if not fault.endswith(tuple(users_own))]
