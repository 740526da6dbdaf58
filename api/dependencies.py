"""What routes are given."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Query
from fastapi import Path as InPath
from starlette.requests import HTTPConnection, Request

from teamrun.domain.errors import BadInputError
from teamrun.domain.model import NOT_UTF_8
from teamrun.service.service import Service
from teamrun.store.project import find_project

FOLDER = r"^(/|~/|~$)[^\x00]*$"
PLAIN_TEXT: dict[int | str, dict[str, Any]] = {200: {"content": {"text/plain": {}}}}
"""A route's `responses`. A response class would put its refusals down as plain text too."""
_HALF_A_CHARACTER = re.compile(r"[\ud800-\udfff]")


async def whole_text(connection: HTTPConnection) -> None:
    """Refuses half a character, which JSON can spell but no file, database or response can hold."""
    if isinstance(connection, Request) and connection.scope["route"].body_field and await connection.body():
        with suppress(ValueError, RecursionError):  # what is no JSON, the route refuses
            if _HALF_A_CHARACTER.search(json.dumps(await connection.json(), ensure_ascii=False)):
                raise BadInputError(f"The request is refused. {NOT_UTF_8}")


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
Count = Annotated[int, Query(ge=0, le=2**53)]
Here = Annotated[bool, Query(description="Leave out the runs of other machines")]


async def _run(
    service: TheService, run: Annotated[str, InPath(max_length=100, description="An id or a unique prefix")]
) -> str:
    return service.queries.resolve(run)


RunId = Annotated[str, Depends(_run)]


def _folder(project: Annotated[str, Query(max_length=1000, pattern=FOLDER, description="Anywhere inside it")]) -> Path:
    return Path(project).expanduser()


InFolder = Annotated[Path, Depends(_folder)]


def _project(folder: InFolder) -> Path:
    return find_project(folder)


OfProject = Annotated[Path, Depends(_project)]


def _project_if_named(
    project: Annotated[
        str | None, Query(max_length=1000, pattern=FOLDER, description="Left out: only what is global")
    ] = None,
) -> Path | None:
    return _project(_folder(project)) if project else None


InProject = Annotated[Path | None, Depends(_project_if_named)]
