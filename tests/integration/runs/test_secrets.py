"""A variable reaches its agent and its check, and is kept nowhere."""

import gzip
import io
import json
import subprocess
from pathlib import Path

from teamrun.host.log_files import append_masked
from tests.support.product import of_the_living, step, team, temporal_binary, until
from tests.support.runs import SUMMARY, call, calling, complete, ended, project_settings, stall

SECRET, LOGIN = "made-up-s3cr3t-value", "made-up-account-key"
BY_NAME, IN_A_URL = "made-up-and-named-by-no-step", "made-up-apprise-token"


def test_a_secret_is_masked_however_the_writes_split_it(tmp_path):
    text = f"a {SECRET}{SECRET} made-up z".encode()
    for size in range(1, len(text)):
        with (tmp_path / str(size)).open("a+b", buffering=0) as file:
            source = io.BytesIO(text)
            while chunk := source.read(size):
                append_masked(file, chunk, [SECRET])
        assert (tmp_path / str(size)).read_text() == f"a {'*' * 2 * len(SECRET)} made-up z"


def files_of(product):
    """All but what an open run and its consoles keep, which is where the secrets are meant to be."""
    meant = ("private/environments/*", "private/hooks/*.secrets")
    return {path: content for path, content in product.files().items() if not any(map(path.match, meant))}


def backup_of(product):
    archive = Path(product.http.post("/api/backups").json()["path"])
    return gzip.decompress(archive.read_bytes())


def history_of(run):
    show = [temporal_binary(), "workflow", "show", "--detailed", "-w", f"teamrun-{run.id}"]
    return subprocess.run(show, env=run.product.env | run.product.json("env"), capture_output=True, check=True).stdout


def test_secrets_are_given_and_never_recorded(own_product, project, tmp_path):
    product, seen = own_product, tmp_path / "seen"
    account = {"provider": "scripted", "env": {"LOGIN": "${WORK_KEY}"}}
    product.env |= {"PAGER_PATH": IN_A_URL}
    product.configure({"accounts": {"work": account}, "notify": ["no-such-service://${PAGER_PATH}"]})
    project_settings(project, "autoCommit = true")
    hook = project / ".git/hooks/pre-commit"
    hook.parent.mkdir()
    hook.write_text('#!/bin/sh\necho "hook saw $VAULT"; exit 1')
    hook.chmod(0o755)
    trigger = {"name": "hook", "agent": "scripted", "webhook": "github"}
    signing = product.http.post("/api/triggers", params={"project": str(project)}, json=trigger).json()["secret"]
    shell = {"VAULT": SECRET, "WORK_KEY": LOGIN, "GITHUB_TOKEN": BY_NAME, "HOOK_SECRET": signing}
    planted = [*shell.values(), IN_A_URL]
    everything = " ".join(planted)

    work = f'echo "$TOKEN $LOGIN $WHERE" | tee {seen}; echo "$TOKEN" > leaked.txt; env'
    env = {"TOKEN": "${VAULT}", "WHERE": "${PWD}:${TEAMRUN_PORT_FIRST}"}
    check = 'env; printf "key %.7s" "$TOKEN"; sleep 0.1; echo "${TOKEN#???????} $LOGIN in $WHERE"; exit 1'
    check = {"command": check, "advisory": True}
    dev = step("dev", {"run": work, "calls": [calling("team_read_diff")]}, env=env, account="work", check=check)
    qa = step("qa", {"run": 'echo "$VAULT" >> app.txt', "complete": False, "seconds": 0}, readOnly=True)
    definition = team([dev, qa], [("start", "dev"), ("dev", "qa"), ("qa", "end")], mode="team")
    run = product.start(definition, project, env=shell)

    assert stall(run)["reason"] == "no-completion"
    assert seen.read_text().startswith(f"{SECRET} {LOGIN} {project}:2")
    assert f"key {'*' * len(SECRET)} {'*' * len(LOGIN)} in {project}:2" in run.briefs("qa")[0]
    call(run, "qa", "team_post_note", text=everything)
    call(run, "dev", "team_send", to="qa", text=everything)
    call(run, "dev", "team_send", to=SECRET, text="To nobody.", refused=True)
    telling = {"risks": planted, "details": SECRET, "workspaceCwd": SECRET, "flags": {"found": SECRET}}
    complete(run, "qa", featureSummary=f"{SUMMARY} {everything}", **telling)
    assert stall(run)["reason"] == "read-only-broken"
    run.steer("resume")
    ended(run)
    assert "hook saw ****" in run.refusal("finish")
    places = {f"{path}, while the run is open": content for path, content in files_of(product).items()}
    places["a backup"] = backup_of(product)
    places["the process list"] = json.dumps(of_the_living(product.processes(), "cmdline")).encode()
    places["the report"] = json.dumps(run.get("report")).encode()
    places["a failed notification"] = product.http.post("/api/notifications/test").content
    run.steer("cancel")

    history = history_of(run)
    assert SUMMARY.encode() in history
    assert not list(product.home.private.glob("environments/*"))
    until(lambda: not list(product.home.private.glob("hooks/*")))
    places |= files_of(product) | {"Temporal's history": history}
    assert b"GITHUB_TOKEN=****" in places[product.home.recording(run.id, "dev")]
    assert [(secret, place) for secret in planted for place in places if secret.encode() in places[place]] == []
