"""The model behind the real CLIs. It knows only the conversation that it is sent, so one that was lost shows."""

import json
import re
import time
from dataclasses import dataclass, field

from tests.campaigns.faults import story
from tests.support import real_clis
from tests.support.scripted_model import Text

OPENING = "From teamrun, which runs your team:"
DONE = "the command is done"
_WHO = re.compile(r"You are (\w+) in the team.*?(campaign run \d+)", re.DOTALL)
_BRIEF = re.compile(r"\(step (\w+), cycle (\d+) of")
_RECEIPT = re.compile(r"Receipt (\w+)\.")
_CUT_SHORT = re.compile(r"with the receipt (\w+)")
_WENT_THROUGH = re.compile(f"Accepted|Sent to|already sent|{DONE}")


@dataclass
class Conversation:
    heard: list = field(default_factory=list)
    """The texts from teamrun, and one that it fetched because its CLI had not saved it."""
    done: list = field(default_factory=list)
    """The arguments of the calls that went through since the last brief or answer."""
    replied: set = field(default_factory=set)
    missing: str | None = None
    awaits_reply: bool = False
    recalled: int = 0


def _codex_items(request):
    """("text", None, words), ("call", id, arguments) and ("result", id, words)."""
    for item in request.body["input"]:
        kind = item.get("type", "")
        if item.get("role") == "user":
            yield from (("text", None, block.get("text", "")) for block in item["content"])
        elif kind.endswith("_call_output"):
            yield "result", item["call_id"], _words(item["output"])
        elif kind.endswith("_call"):
            yield "call", item["call_id"], item.get("arguments") or item["input"]


def _claude_items(request):
    for message in request.body["messages"]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "text" and message["role"] == "user":
                yield "text", None, block["text"]
            elif block["type"] == "tool_use":
                yield "call", block["id"], json.dumps(block["input"])
            elif block["type"] == "tool_result":
                yield "result", block["tool_use_id"], _words(block.get("content"))


def _words(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content or [])


def _hear(conversation, text):
    conversation.heard.append(text)
    if _BRIEF.search(text) or "The step is yours again" in text:
        conversation.done = []
    conversation.awaits_reply &= story.REPLY not in text
    if cut := _CUT_SHORT.search(text):
        known = any(cut[1] in _RECEIPT.findall(earlier) for earlier in conversation.heard)
        conversation.missing = None if known else cut[1]


def read(request):
    conversation, calls = Conversation(), {}
    for kind, key, words in (_codex_items if request.api == "responses" else _claude_items)(request):
        if kind == "text":
            for text in words.split(OPENING)[1:]:
                _hear(conversation, text)
        elif kind == "call":
            calls[key] = words
        elif conversation.missing and f"Receipt {conversation.missing}." in words:
            conversation.missing, conversation.recalled = None, conversation.recalled + 1
            text = words.rpartition(OPENING)[2]
            if not ((brief := _BRIEF.search(text)) and any(brief[0] in each for each in conversation.heard)):
                _hear(conversation, text)
        elif calls.get(key) != "{}" and _WENT_THROUGH.search(words):
            conversation.done.append(calls[key])
            conversation.replied |= set(re.findall(rf"{story.REPLY} (\w+)", calls[key]))
            conversation.awaits_reply |= "Question" in calls[key]
    return conversation


class Model:
    def __init__(self):
        self.conversations = {}
        """The latest of each agent, by its run's task and its step."""

    def __call__(self, request):
        conversation = read(request)
        who = _WHO.search("".join(conversation.heard))
        if not (request.tools and who):  # a CLI's own errand, such as a title
            return Text("Nothing to do.")
        self.conversations[who[2], who[1]] = conversation
        time.sleep(0.1)
        return _next(request, conversation, who[1])


def _next(request, conversation, name):
    if conversation.missing:
        return real_clis.team_call(request, "team_get_context", {})
    for text in conversation.heard:
        if "waits for your reply" in text and (receipt := _RECEIPT.findall(text)[-1]) not in conversation.replied:
            return real_clis.team_call(request, "team_send", {"to": "dev", "text": f"{story.REPLY} {receipt}"})
    briefs = [found for text in conversation.heard if (found := _BRIEF.search(text))]
    if not briefs or conversation.awaits_reply:
        return Text("Waiting.")
    return _work(request, conversation, story.OUTCOMES[name][int(briefs[-1][2]) - 1])


def _work(request, conversation, outcome):
    done = "".join(conversation.done)
    if (command := outcome.get("run")) and command not in done:
        return real_clis.shell_call(request, f"{command} && echo {DONE}")
    for call in outcome.get("calls", []):
        if call["arguments"]["text"] not in done:
            return real_clis.team_call(request, call["tool"], call["arguments"])
    if outcome["summary"] in done:
        return Text("Done.")
    answered = {"needsInput": False} if any("The step is yours again" in text for text in conversation.heard) else {}
    report = {"featureSummary": outcome["summary"], "flags": outcome["flags"] | answered}
    return real_clis.team_call(request, "team_complete_step", report)
