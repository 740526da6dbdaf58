"""What is offered, and what is said of it."""

import json
import re

from teamrun.agents.bridge.provider import Bridged
from teamrun.agents.clis.unverified import UNVERIFIED
from teamrun.agents.registry import PROVIDERS, VERIFIED
from tests.support import other_clis
from tests.support.real_clis import CLIS, NPM_PACKAGES

DOCS = CLIS.parents[1] / "docs" / "providers.md"


def test_the_docs_name_each_provider_and_the_versions_that_are_tested():
    text, pins = DOCS.read_text(), dict(zip(("claude", "codex"), NPM_PACKAGES, strict=True)) | other_clis.PACKAGES
    listed = re.findall(r"^\| `(\w+)`[^|]*\| ([\d.]+) \|", text, re.MULTILINE)
    assert listed == [(provider.name, re.split("@|==", pins[provider.name])[-1]) for provider in VERIFIED]
    assert not [provider.name for provider in UNVERIFIED if f"`{provider.name}`" not in text]


def test_verified_means_that_the_conformance_suite_installs_that_version():
    assert {provider.name for provider in VERIFIED} == set(other_clis.EVERY_CLI)
    tested = {name: cli.tested for name, cli in PROVIDERS.items() if isinstance(cli, Bridged) and cli.tested}
    assert tested == {name: pin.replace("==", "@").rpartition("@")[2] for name, pin in other_clis.PACKAGES.items()}


def test_doctor_needs_no_service_and_says_what_to_fix(own_product, tmp_path):
    for name in ("goose", "kimi"):
        (tmp_path / name).write_text("#!/bin/sh\ntouch litter; echo version 9.8.7\n")
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "TEAMRUN_BROWSER": "nowhere"}

    found = own_product.json("doctor", env=env)
    clis, checks = ({each["name"]: each for each in found[part]} for part in ("providers", "checks"))
    assert (clis["kimi"]["version"], clis["kimi"]["default"], clis["kimi"]["verified"]) == ("9.8.7", True, True)
    assert "Goose is unverified" in clis["goose"]["problems"][0]
    assert not clis["amp"]["installed"]
    assert not checks["browser"]["ok"]
    assert not own_product.processes()
    assert not (own_product.folder / "litter").exists()

    own_product.configure({"providers": {"claude": {"kind": "acp", "command": ["x"]}}})
    shown = own_product.cli("doctor", env={"PATH": str(tmp_path)}, code=1).stdout
    assert all(words in shown for words in ("git is not on PATH", "cannot be replaced", "amp (unverified)"))


def test_a_project_cannot_describe_a_cli(own_product, project):
    (project / ".teamrun").mkdir()
    (project / ".teamrun" / "settings.toml").write_text('[providers.mine]\nkind = "acp"\ncommand = ["x"]\n')

    assert "a project cannot set it" in json.dumps(own_product.json("doctor", cwd=project, code=1)["checks"])


def test_the_tool_command_is_for_agents(own_product):
    assert "only inside their consoles" in own_product.cli("tool", "team_roster", code=2).stderr
