"""What each of an agent's tools takes. The agent is shown these models as schemas."""

from typing import Annotated, Literal

from pydantic import Field

from teamrun.domain.model import Model

PAGE = 20_000
MAX_PAGE = 80_000
MAX_TEXT = 250_000
Text = Annotated[str, Field(min_length=1, max_length=MAX_TEXT)]
Offset = Annotated[int, Field(ge=0, le=2**40)]


class Nothing(Model):
    pass


class NotesPage(Model):
    max_bytes: int = Field(default=PAGE, ge=1, le=MAX_PAGE)
    origin: Annotated[Literal["head", "tail"], Field(alias="from")] = "tail"
    offset: Offset = 0


class Note(Model):
    text: Text


class TimelinePage(Model):
    last: int = Field(default=50, ge=1, le=500)


class DiffPage(Model):
    since: Literal["run", "step"] = "run"
    offset: Offset = 0


class Ask(Model):
    to: str = Field(max_length=200)
    text: Text


class Send(Model):
    to: str | list[str] = Field(min_length=1, max_length=200)
    text: Text
    expects_reply: bool = False
