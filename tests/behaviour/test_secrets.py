"""A variable reaches its agent and its check, and is kept nowhere."""

import io
import subprocess

from teamrun.host.screen import append_masked
from tests.behaviour.helpers import SUMMARY, call, calling, complete, ended, project_settings, stall
from tests.support.product import step, team, temporal_binary

SECRET, LOGIN = "made-up-s3cr3t-value", "made-up-account-key"


def test_a_secret_is_masked_however_the_writes_split_it(tmp_path):
    text = f"a {SECRET}{SECRET} made-up z".encode()
    for size in range(1, len(text)):
        with (tmp_path / str(size)).open("a+b", buffering=0) as file:
            source = io.BytesIO(text)
            while chunk := source.read(size):
                append_masked(file, chunk, [SECRET])
        assert (tmp_path / str(size)).read_text() == f"a {'*' * 2 * len(SECRET)} made-up z"


def test_secrets_are_given_and_never_recorded(own_product, project, tmp_path):
    product, seen = own_product, tmp_path / "seen"
    product.configure({"accounts": {"work": {"provider": "scripted", "env": {"LOGIN": "${WORK_KEY}"}}}})
    project_settings(project, "autoCommit = true")
    hook = project / ".git/hooks/pre-commit"
    hook.parent.mkdir()
    hook.write_text('#!/bin/sh\necho "hook saw $VAULT"; exit 1')
    hook.chmod(0o755)
    work = f'echo "$TOKEN $LOGIN $WHERE" | tee {seen}; echo "$TOKEN" > leaked.txt'
    env = {"TOKEN": "${VAULT}", "WHERE": "${PWD}:${TEAMRUN_PORT_FIRST}"}
    check = 'printf "key %.7s" "$TOKEN"; sleep 0.1; echo "${TOKEN#???????} $LOGIN in $WHERE"; exit 1'
    dev = step("dev", {"run": work, "calls": [calling("team_read_diff")]}, env=env, account="work", check=check)
    qa = step("qa", {"run": 'echo "$VAULT" >> app.txt', "complete": False, "seconds": 0}, readOnly=True)
    definition = team([dev, qa], [("start", "dev"), ("dev", "qa"), ("qa", "end")], mode="team")
    run = product.start(definition, project, env={"VAULT": SECRET, "WORK_KEY": LOGIN})

    assert stall(run)["reason"] == "no-completion"
    assert seen.read_text().startswith(f"{SECRET} {LOGIN} {project}:2")
    assert f"key {'*' * len(SECRET)} {'*' * len(LOGIN)} in {project}:2" in run.briefs("qa")[0]
    call(run, "qa", "team_post_note", text=f"The key is {SECRET}")
    call(run, "dev", "team_send", to="qa", text=f"Use {SECRET}")
    complete(run, "qa", featureSummary=f"{SUMMARY} {SECRET}", risks=[LOGIN], details=SECRET)
    assert stall(run)["reason"] == "read-only-broken"
    run.steer("resume")
    ended(run)
    assert "hook saw ****" in run.refusal("finish")
    arguments = " ".join(word for process in product.processes() for word in process.cmdline())
    run.steer("cancel")

    show = [temporal_binary(), "workflow", "show", "--detailed", "-w", f"teamrun-{run.id}"]
    history = subprocess.run(show, env=product.env | product.json("env"), capture_output=True, check=True).stdout
    assert SUMMARY.encode() in history
    kept = {path: path.read_bytes() for path in product.home.root.rglob("*") if path.is_file()}
    assert product.home.recording(run.id, "dev") in kept
    for place, content in (kept | {"history": history, "argv": arguments.encode()}).items():
        assert SECRET.encode() not in content, place
        assert LOGIN.encode() not in content, place
