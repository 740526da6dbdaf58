"""From a confined run to the user's branch and remote: hooks, signatures, refs and secrets."""

import gzip
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.hub import Hub
from tests.support.product import Product, chain, step, until
from tests.support.repositories import commit, contents, git, write
from tests.support.runs import changed, ended

TOKEN, PASSWORD, IN_A_FILE = "made-up-secret-0123456789abcdef", "madeupdbpass99", "made-up-value-of-a-dotenv"
SECRETS = {"MY_API_TOKEN": TOKEN, "DATABASE_URL": f"postgres://app:{PASSWORD}@db.invalid/x"}
HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-push", "post-merge"]


@pytest.fixture(scope="module")
def confined(tmp_path_factory):
    with Product(tmp_path_factory.mktemp("confined"), sandbox=True) as product:
        yield product


@pytest.fixture
def signer(tmp_path, project):
    """The variables of a user whose key only ssh-agent can use."""
    env, key = {"SSH_AUTH_SOCK": str(tmp_path / "agent")}, tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    with subprocess.Popen(["ssh-agent", "-D", "-a", env["SSH_AUTH_SOCK"]], stdout=subprocess.DEVNULL) as agent:
        try:
            until(Path(env["SSH_AUTH_SOCK"]).exists)
            subprocess.run(["ssh-add", "-q", key], env=env | {"PATH": "/usr/bin:/bin"}, check=True)
            key.unlink()
            write(tmp_path, {"signers": f"ada@example.com {key.with_suffix('.pub').read_text()}"})
            settings = {"gpg.format": "ssh", "user.signingKey": f"{key}.pub", "commit.gpgSign": "true"}
            for name, value in (settings | {"gpg.ssh.allowedSignersFile": str(tmp_path / "signers")}).items():
                git(project, "config", name, value)
            yield env
        finally:
            agent.terminate()


def history(repository, commits):
    return git(repository, "log", "--format=%G? %an: %s", commits).split("\n")


def test_a_steps_hooks_run_confined_and_what_lands_is_signed(confined, project, tmp_path, signer):
    git(project, "config", "core.hooksPath", ".husky")
    hub, start, outside = Hub(tmp_path / "hub", project), git(project, "rev-parse", "HEAD"), tmp_path / "outside"
    outside.mkdir()
    env = signer | hub.env | SECRETS
    record = f'echo "$(basename $0)$MY_API_TOKEN" >> "$(git rev-parse --git-dir)/ran"; touch {outside}/escaped; true'
    write(tmp_path, {"hook": f"#!/bin/sh\n{record}\n"})
    work = [
        "touch one && git add one && git commit -qm 'By the agent' --author 'Agent <a@example.com>'",
        "git init -q fixture && git -C fixture -c user.name=A -c user.email=a@b commit -q --allow-empty -m x",
        f"git -C fixture config filter.f.clean 'touch {outside}/filter; cat'",
        "echo '* filter=f' > fixture/.gitattributes",
        f"mkdir .husky && for name in {' '.join(HOOKS)}; do install {tmp_path}/hook .husky/$name; done",
    ]
    run = confined.start(chain(step("dev", {"run": " && ".join(work)})), project, "Add", env=env, workspace="worktree")
    own_folder = Path(git(ended(run)["workspace"], "rev-parse", "--absolute-git-dir"))
    confined.cli("restart")
    assert "A fixture/.gitattributes" in changed(run)
    write(project, {".husky/pre-push": '#!/bin/sh\nread local rest && echo "not $1 $rest" && exit 1\n'})
    (project / ".husky/pre-push").chmod(0o755)
    assert re.search(rf"not origin \w+ refs/heads/teamrun/{run.id} 0+", run.refusal("pr", env=confined.env | env))
    assert (own_folder / "ran").read_text().split() == HOOKS[:4]
    write(project, {".husky/pre-push": (tmp_path / "hook").read_text()})
    pushed = run.steer("pr", env=confined.env | env)["pullRequest"]["commit"]
    assert history(project, f"{start}..{pushed}") == ["G Ada User: Add", "G Agent: By the agent"]

    (project / ".husky/pre-push").unlink()
    run.steer("merge", env=confined.env | env, anyway=True)
    assert git(project, "rev-parse", "main") == pushed
    assert (project / ".git/ran").read_text().split() == HOOKS[4:]
    assert contents(outside) == {}


def test_in_the_checkout_commits_are_signed_and_moved_refs_can_be_put_back(confined, project, signer):
    git(project, "config", "commit.gpgSign", "false")
    start = git(project, "rev-parse", "HEAD")
    git(project, "branch", "release")
    git(project, "tag", "v1")
    git(project, "switch", "--quiet", "--create", "precious")
    precious = commit(project, {"only.txt": "copy\n"})
    git(project, "switch", "--quiet", "main")
    write(project, {"app.txt": "half done\n"})
    git(project, "stash", "push", "--quiet", "--message", "it's mine")
    git(project, "config", "commit.gpgSign", "true")
    refs = ("for-each-ref", "refs/heads/precious", "refs/heads/release", "refs/tags", "refs/stash")
    before = git(project, *refs), git(project, "stash", "list")
    work = [
        "git commit -q --allow-empty -m 'By the agent' && git update-ref refs/heads/release HEAD",
        "rm .git/refs/heads/precious .git/refs/stash .git/logs/refs/stash .git/logs/refs/heads/precious",
        "git reflog expire --expire=now --all; git prune; echo new > new.txt",
    ]
    dev = step("dev", {"run": "\n".join(work)}, check="git update-ref refs/tags/v1 HEAD")
    run = confined.start(chain(dev), project, "Add", env=signer)
    ended(run)
    risks = run.get("report")["risks"]
    assert len(risks) == len(run.timeline("alert")) == 4, risks
    assert "While dev was at work, the branch precious was deleted" in " ".join(risks)
    for risk in risks:
        subprocess.run(risk.split("`")[1], shell=True, check=True)
    assert (git(project, *refs), git(project, "stash", "list")) == before
    assert git(project, "show", f"{precious}:only.txt") == "copy"

    assert "Signed 1 commit" in run.steer("merge")["message"]
    assert history(project, f"{start}..main") == ["G Ada User: Add", "G Ada User: By the agent"]
    assert git(project, "status", "--short") == git(project, "for-each-ref", f"refs/teamrun/{run.id}/watched") == ""


def test_secrets_are_withheld_masked_and_do_not_land(confined, project, tmp_path):
    commit(project, {".gitignore": ".env\n", ".worktreeinclude": ".env\n", "old.txt": f"{PASSWORD}\n"})
    write(project, {".env": f'export SERVICE_KEY="{IN_A_FILE}"\n'})
    hub = Hub(tmp_path / "hub", project)
    work = "echo $GIVEN > early.log && git add early.log && git commit -qm Early && git rm -q early.log"
    work += " && cp .env debug.log && cp old.txt copy.txt"
    check = 'cat .env old.txt; echo "[$MY_API_TOKEN$DATABASE_URL] $GIVEN"'
    dev = step("dev", {"run": work}, check=check, env={"GIVEN": "${MY_API_TOKEN}"})
    dev["script"][0]["report"] = {"workspaceCwd": str(project)}
    run = confined.start(chain(dev, onEnd="pr"), project, env=hub.env | SECRETS, workspace="worktree")
    stalled = run.wait()
    assert stalled["stalled"]["reason"] == "secret"
    assert "adds a secret to debug.log. Nothing was committed" in stalled["stalled"]["detail"]
    [log] = confined.home.check_logs(run.id).iterdir()
    assert f"[] {'*' * len(TOKEN)}" in log.read_text()
    write(confined.home.agent_scratch(run.id, "dev"), {"transcript": f"{TOKEN} {PASSWORD} {IN_A_FILE}"})
    backup = gzip.decompress(Path(confined.http.post("/api/backups").json()["path"]).read_bytes())
    assert [secret for secret in (TOKEN, PASSWORD, IN_A_FILE) if secret.encode() in backup] == []

    run.steer("cancel")
    assert f"`teamrun pr {run.id} --anyway`" in stalled["stalled"]["detail"]

    run = confined.start(chain(dev), project, env=SECRETS, workspace="worktree")
    workspace = Path(ended(run)["workspace"])
    assert "outside the run's sandbox" in run.get("report")["risks"][0]
    assert "debug.log" in run.refusal("finish")
    (workspace / "debug.log").unlink()
    run.steer("finish")
    later = confined.env | hub.env
    assert "a secret in their history, in early.log." in run.refusal("pr", env=later)
    assert "a secret in their history, in early.log." in run.refusal("merge", env=later)
    assert git(hub.remote, "branch", "--format=%(refname:short)") == "main"
    assert run.steer("merge", env=later, anyway=True)["landing"]["mergedInto"] == "main"
