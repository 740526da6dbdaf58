import json
from contextlib import asynccontextmanager, contextmanager
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp_types import Implementation

from tests.support.product import TEAMRUN, new_project
from tests.support.repositories import git


class Tools:
    """`teamrun mcp`, through the official client."""

    def __init__(self, portal, client, project):
        self.portal, self.client, self.project = portal, client, project

    def begin(self, tool, progress=None, **arguments):
        return self.portal.start_task_soon(partial(self.client.call_tool, tool, arguments, progress_callback=progress))

    def __call__(self, tool, **arguments):
        return answer_of(self.begin(tool, **arguments))

    def refusal(self, tool, **arguments):
        result = self.begin(tool, **arguments).result()
        assert result.is_error, result.content[0].text
        return result.content[0].text


def answer_of(call):
    result = call.result()
    assert not result.is_error, result.content[0].text
    return json.loads(result.content[0].text)


@asynccontextmanager
async def _connected(project, env):
    server = StdioServerParameters(command=str(TEAMRUN), args=["mcp"], env=env, cwd=project)
    async with Client(server, client_info=Implementation(name="outsider", version="1")) as client:
        yield client


@contextmanager
def tools_in(project, env):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(_connected(project, env)) as client:
        yield Tools(portal, client, project)


@pytest.fixture(scope="session")
def shared_tools(shared_product, tmp_path_factory):
    with tools_in(new_project(tmp_path_factory.mktemp("managed") / "project"), shared_product.env) as tools:
        yield tools


@pytest.fixture
def tools(shared_tools, product):  # noqa: ARG001 - it ends the test's runs
    yield shared_tools
    git(shared_tools.project, "clean", "-fdq")
