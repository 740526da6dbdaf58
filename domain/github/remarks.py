"""What people write on an issue or a pull request, and which of it asks something of the team."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from teamrun.domain.model import Model
from teamrun.domain.text import printable

BEFORE_THE_RUN = "0"
"""The key of a round that stands for all those of the run that this one follows up."""
_SIGNATURE = re.compile(r"(?:^|\n)<!-- teamrun [0-9a-f]+ -->\s*\Z")
_BOTS_COMMAND = re.compile(r"\s*/[\w-]+( +\S+){0,2}\s*")
_CODE_OR_HIDDEN = re.compile(r"(^```.*?(?:^```|\Z)|`[^`\n]*`)|<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Remark:
    id: str
    author: str
    text: str
    thread: int | None = None
    """For a comment on a line: the first comment there. None for a review's own text, and in the conversation."""
    place: str = ""
    code: str = ""
    is_settled: bool = False
    """Its thread is resolved, or it is the text of an approval or of a dismissed review."""

    @property
    def is_ours(self) -> bool:
        """Teamrun posts under the user's login, so only the signature tells. One that is quoted does not count."""
        return bool(_SIGNATURE.search(self.text))

    @property
    def asks(self) -> bool:
        return bool(visible(self.text)) and not (self.is_settled or self.is_ours or _BOTS_COMMAND.fullmatch(self.text))


@dataclass(frozen=True)
class Topic:
    """What gets one reply: the news in a thread, or one remark outside any."""

    new: list[Remark]
    earlier: list[Remark] = field(default_factory=list)
    """What the thread held already, without strangers' remarks."""


class Owed(Model):
    """A reply that is due."""

    label: str
    """What the team was told to call it."""
    thread: int | None
    author: str
    excerpt: str


class Round(Model):
    """What went from the pull request to the team at one time."""

    key: str
    commit: str
    """The pull request's, at that time."""
    taken: list[str] = []
    """The ids of its remarks and jobs."""
    owed: list[Owed] = []


class Strangers(Model):
    since: dict[str, datetime] = {}
    """By login: when GitHub last said that they may not write to the repository."""


def visible(text: str) -> str:
    """Without HTML comments: whoever read it on GitHub has not seen those."""
    return _CODE_OR_HIDDEN.sub(lambda found: found[1] or "", printable(text)).strip()


def signature(token: bytes) -> str:
    return f"<!-- teamrun {token[:12].hex()} -->"


def unheard(remarks: Iterable[Remark], taken: Collection[str]) -> list[Remark]:
    return [remark for remark in remarks if remark.asks and remark.id not in taken]


def topics(remarks: Sequence[Remark], taken: Collection[str], is_trusted: Callable[[str], bool]) -> list[Topic]:
    by_thread: dict[int | str, Topic] = {}
    for remark in unheard(remarks, taken):
        if is_trusted(remark.author):
            by_thread.setdefault(remark.thread or remark.id, Topic([])).new.append(remark)
    for remark in remarks:
        topic = by_thread.get(remark.thread or "")
        if topic and (remark.id in taken or remark.is_ours) and is_trusted(remark.author):
            topic.earlier.append(remark)
    return list(by_thread.values())
