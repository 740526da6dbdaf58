"""What comes with a demand: comments on lines of the diff, and text from outside, such as a CI log."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from teamrun.domain.model import Model
from teamrun.domain.text import shorten

MAX_COMMENTS = 200
MAX_COMMENT = 4000
MAX_REVIEW = 50_000
"""The characters of all of a person's comments together."""
CODE_KEPT = 2000
QUOTE_KEPT = 12_000
LineNumber = Annotated[int, Field(ge=1, le=2**31)]


def end_of(text: str, length: int) -> str:
    """A log tells of its failure last."""
    return text if len(text) <= length else "…" + text[len(text) - length + 1 :]


class LineComment(Model):
    path: str = Field(min_length=1, max_length=4096)
    line: LineNumber
    start_line: LineNumber | None = None
    """The first of several lines."""
    side: Literal["old", "new"] = "new"
    """Whether the numbers are those of the file before the change, or after it."""
    code: Annotated[str, AfterValidator(lambda code: shorten(code, CODE_KEPT))] = ""
    """Those lines as they stood."""
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_COMMENT)]

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start_line and self.start_line > self.line:
            raise ValueError("its startLine comes after its line")
        return self


class Comment(LineComment):
    text: Annotated[str, AfterValidator(lambda text: shorten(text, MAX_COMMENT))]
    author: str = ""
    """Whoever wrote it, if that is not the user. It is then quoted as data."""


class Quote(Model):
    title: Annotated[str, AfterValidator(lambda title: shorten(title, 200))]
    text: Annotated[str, AfterValidator(lambda text: end_of(text, QUOTE_KEPT))]


class Feedback(Model):
    comments: list[Comment] = []
    quotes: list[Quote] = []


class Review(Feedback):
    """A person's comments, as they were sent."""

    id: str
    at: datetime
    text: str
    follow_up: str | None = None
    """The run that it started, as its own had closed."""
