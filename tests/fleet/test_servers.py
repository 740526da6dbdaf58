"""Temporal servers that teamrun did not start: one that refuses its search attributes, and the compose stack."""

import json
import os
import secrets
import socket
import subprocess
import sys
from contextlib import suppress

import docker
import pytest
from testcontainers.compose import DockerCompose

from tests.fleet.network import ROOT, free_port
from tests.fleet.programs import COMPOSE
from tests.support.product import Product, chain, step
from tests.support.temporal import separate_server, stock_cli


def compose_config(**env):
    command = [COMPOSE, "--env-file", os.devnull, "--profile", "teamrun", "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=False)


def finishes(product, project):
    run = product.start(chain(step("dev", {"run": "echo two > app.txt"}, check="grep -q two app.txt")), project)
    assert run.wait()["status"] == "awaiting-finalization"
    return run.steer("finish")


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [([f"Taken{n}=Keyword" for n in range(8)], "cannot have more than"), (["TeamRunStatus=Int"], "another type")],
)
def test_search_attributes_that_are_refused_give_a_warning_and_wedge_nothing(tmp_path, project, attributes, cause):
    with (
        separate_server(*(f"--search-attribute={each}" for each in attributes)) as address,
        Product(tmp_path / "user", env={"TEMPORAL_ADDRESS": address}) as product,
    ):
        (warning,) = [each for each in finishes(product, project)["warnings"] if "search attributes" in each]
        assert cause in warning
        assert warning in product.cli("status").stdout


def test_the_stacks_namespace_makes_teamrun_seal_its_payloads(tmp_path, project):
    """Its script runs here against a development server, whose own namespace stands in the way of the name."""
    with separate_server() as address:
        env = {"TEMPORAL_ADDRESS": address, "TEMPORAL_NAMESPACE": "stack", "HOME": str(tmp_path)}
        script = (ROOT / "deploy" / "namespace.sh").read_text().replace("--namespace default", "--namespace stack")
        with Product(tmp_path / "user", env=env) as product:
            path = f"{os.path.dirname(product.env['TEAMRUN_TEMPORAL_BINARY'])}:/usr/bin:/bin"  # noqa: PTH120
            subprocess.run(["sh", "-c", script], env=env | {"PATH": path}, check=True, capture_output=True)
            run = finishes(product, project)
            history = stock_cli(env, "workflow", "show", "-w", run["workflowId"], "-o", "json").stdout
    start = json.loads(history)["events"][0]["workflowExecutionStartedEventAttributes"]
    assert start["input"]["payloads"][0]["metadata"]["encoding"] == "YmluYXJ5L3RlYW1ydW4tc2VhbGVk"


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


def engine():
    """Looked for only where this test could use one: its published ports are out of reach of an isolated run."""
    if [name for _, name in socket.if_nameindex() if name == "docker0"] or sys.platform != "linux":
        with suppress(docker.errors.DockerException):
            return docker.from_env().ping()
    return False


@pytest.mark.timeout(900)
def test_a_team_runs_on_the_compose_stack(tmp_path, project, monkeypatch):
    if not engine():
        pytest.skip("There is no Docker engine on this network.")
    port = free_port()
    variables = {
        "POSTGRES_PASSWORD": secrets.token_hex(),
        "TEMPORAL_PORT": port,
        "TEMPORAL_UI_PORT": free_port(),
        "COMPOSE_PROJECT_NAME": f"teamrun-test-{port}",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    with DockerCompose(ROOT), Product(tmp_path / "user", env={"TEMPORAL_ADDRESS": f"127.0.0.1:{port}"}) as product:
        assert finishes(product, project)["status"] == "finished"
        assert product.get("/api/status")["temporal"]["sealed"]
