"""What teamrun approves for an unattended Claude Code."""

import pytest

from teamrun.agents.claude_approval_hook import approves
from teamrun.agents.proxies import loopback_exemption


@pytest.fixture
def approved(tmp_path):
    policy = {
        "hosts": ["*.org", "localhost:5432"],
        "folders": [str(tmp_path)],
        "guarded_names": [".git", ".claude"],
        "plugins": ["mine"],
        "skills": {"lint": True, "mine:shadowed": False},
    }
    return lambda tool, server=None, **arguments: approves(
        {"tool_name": tool, "tool_input": arguments, "cwd": str(tmp_path), "mcp_server": server or {}}, policy
    )


def test_pages_are_fetched_from_the_sandboxs_hosts(approved):
    urls = ["https://Docs.Example.org/a", "http://localhost:5432/"]
    others = ["http://localhost/", "https://example.org.internal/", "https://a.org@localhost/", "file:///a.org"]
    assert [url for url in urls + others if approved("WebFetch", url=url)] == urls


def test_edits_stay_in_the_workspace_and_out_of_the_settings(approved, tmp_path):
    (tmp_path / "out").symlink_to(tmp_path.parent)
    (tmp_path / "hooks").symlink_to(tmp_path / ".git/hooks")
    paths = [".npmrc", str(tmp_path / ".devcontainer/devcontainer.json")]
    others = ["../a", "~/a", "out/a", "hooks/pre-push", "web/.Claude/settings.json", "/etc/a"]
    assert [path for path in paths + others if approved("Write", file_path=path)] == paths


def test_only_the_users_plugins_and_servers_count(approved):
    skills = ["lint", "/lint", "mine:any"]
    assert [name for name in [*skills, "mine", "mine:shadowed", "web:lint"] if approved("Skill", skill=name)] == skills
    servers = [("user", "a"), ("local", "a"), ("plugin", "plugin:mine:a")]
    others = [("project", "a"), ("agent", "a"), ("plugin", "plugin:theirs:a"), ("project", "plugin:mine:a")]
    assert [(s, n) for s, n in servers + others if approved("mcp__a__b", {"source": s, "name": n})] == servers


def test_loopback_joins_the_hosts_that_skip_a_proxy():
    assert loopback_exemption({"NO_PROXY": "a"}) == {}
    assert set(loopback_exemption({"https_proxy": "p", "NO_PROXY": "a"}).values()) == {"a,127.0.0.1"}
    assert set(loopback_exemption({"HTTP_PROXY": "p", "no_proxy": "*"}).values()) == {"*"}
