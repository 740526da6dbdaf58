"""Temporal servers that teamrun did not start: one that refuses its search attributes, and the compose stack."""

import asyncio
import base64
import json
import os
import secrets
import subprocess
from contextlib import suppress

import docker
import pytest
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode
from testcontainers.compose import DockerCompose

from teamrun.domain.run.search_attributes import SEARCH_ATTRIBUTE_NAMES
from teamrun.host.listener import reserve_port
from teamrun.service.temporal import search_attributes
from tests.integration.fleet.network import ROOT
from tests.integration.fleet.programs import COMPOSE
from tests.support.product import Product, chain, step, temporal_binary, until
from tests.support.temporal import separate_server, stock_cli


def compose_config(**env):
    command = [COMPOSE, "--env-file", os.devnull, "--profile", "teamrun", "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=False)


def finishes(product, project):
    run = product.start(chain(step("dev", {"run": "echo two > app.txt"}, check="grep -q two app.txt")), project)
    assert run.wait()["status"] == "awaiting-finalization"
    return run.steer("finish")


def warning_of(run):
    (warning,) = [each for each in run["warnings"] if "search attributes" in each]
    return warning


def test_search_attributes_that_are_refused_give_a_warning_and_wedge_nothing(tmp_path, project):
    with (
        separate_server(*(f"--search-attribute=Taken{n}=Keyword" for n in range(8))) as address,
        Product(tmp_path / "user", env={"TEMPORAL_ADDRESS": address}) as product,
    ):
        warning = warning_of(finishes(product, project))
        assert "cannot have more than" in warning
        assert warning in product.cli("status").stdout


def test_without_an_operator_service_a_query_tells_whether_the_search_attributes_are_there():
    """Temporal Cloud refuses that service."""

    async def refuse(_request):
        raise RPCError("Request unauthorized.", RPCStatusCode.PERMISSION_DENIED, b"")

    async def register(address, namespace):
        client = await Client.connect(address, namespace=namespace)
        client.operator_service.list_search_attributes = refuse
        return await search_attributes.register(client)

    keywords = (f"--search-attribute={name}=Keyword" for name in SEARCH_ATTRIBUTE_NAMES)
    with separate_server(*keywords) as address:
        assert asyncio.run(register(address, "default")) is None
    mistyped = (
        f"--search-attribute={name}={kind}"
        for name, kind in zip(SEARCH_ATTRIBUTE_NAMES, ["Text", *["Keyword"] * 4], strict=True)
    )
    with separate_server(*mistyped) as address, pytest.raises(RPCError, match=r"TeamRunStatus|Text"):
        asyncio.run(register(address, "default"))


def test_the_stacks_namespace_seals_payloads_for_good_and_an_attribute_of_another_type_is_left_alone(tmp_path, project):
    """The stack's script runs here against a development server, where the name `default` is taken."""
    with separate_server() as address:
        env = {"TEMPORAL_ADDRESS": address, "TEMPORAL_NAMESPACE": "stack", "HOME": str(tmp_path)}
        script = (ROOT / "deploy" / "namespace.sh").read_text().replace("--namespace default", "--namespace stack")
        path = f"{temporal_binary().parent}:/usr/bin:/bin"
        subprocess.run(["sh", "-c", script], env=env | {"PATH": path}, check=True, capture_output=True)
        stock_cli(env, "operator", "search-attribute", "create", "--name=TeamRunStatus", "--type=Int")
        with Product(tmp_path / "user", env=env) as product:
            until(lambda: product.get("/api/status")["temporal"]["sealed"], "the namespace's mark to be read")
            stock_cli(env, "operator", "namespace", "update", "--namespace=stack", "--data=teamrun-payloads=plain")
            product.cli("restart")
            run = finishes(product, project)
        history = stock_cli(env, "workflow", "show", "-w", run["workflowId"], "-o", "json").stdout
    start = json.loads(history)["events"][0]["workflowExecutionStartedEventAttributes"]
    assert base64.b64decode(start["input"]["payloads"][0]["metadata"]["encoding"]) == b"binary/teamrun-sealed"
    assert "another type" in warning_of(run)


def test_the_compose_file_is_valid_pinned_and_on_loopback_only():
    done = compose_config(POSTGRES_PASSWORD="made-up")
    assert not done.returncode, done.stderr
    services = json.loads(done.stdout)["services"]
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", [])} == {"127.0.0.1"}
    assert "ports" not in services["postgres"]
    assert all("." in each["image"].partition(":")[2] for each in services.values() if "build" not in each)
    assert [name for name, each in services.items() if each.get("profiles")] == ["teamrun"]


def test_the_compose_file_has_no_default_password():
    done = compose_config()
    assert done.returncode
    assert "POSTGRES_PASSWORD" in done.stderr


def has_engine():
    with suppress(docker.errors.DockerException):
        return docker.from_env().ping()
    return False


@pytest.mark.timeout(900)
def test_a_team_runs_on_the_compose_stack(tmp_path, project, monkeypatch):
    if not has_engine():
        pytest.skip("There is no Docker engine.")
    port = reserve_port()
    variables = {
        "POSTGRES_PASSWORD": secrets.token_hex(),
        "TEMPORAL_PORT": port,
        "TEMPORAL_UI_PORT": reserve_port(),
        "COMPOSE_PROJECT_NAME": f"teamrun-test-{port}",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    with DockerCompose(ROOT), Product(tmp_path / "user", env={"TEMPORAL_ADDRESS": f"127.0.0.1:{port}"}) as product:
        assert finishes(product, project)["status"] == "finished"
        assert product.get("/api/status")["temporal"]["sealed"]
