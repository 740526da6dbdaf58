"""Which values are secrets, and which variables reach a confined command."""

import subprocess

from teamrun.activities.environment import confined_environment, find_secrets, withheld_variables
from teamrun.domain.masking import mask
from teamrun.domain.settings import Settings
from teamrun.domain.team import AgentStep
from tests.support.repositories import initialize, write


def test_passwords_in_urls_are_masked_and_common_words_are_not():
    shell = {
        "DATABASE_URL": "postgres://app:made%40up-99@db.invalid/x",
        "CACHES": "redis://:sh0rt-pw@a.invalid amqp://queue:password@b.invalid",
        "LOCAL": "postgres://postgres:postgres@localhost/x ssh://git@forge.invalid https://a.invalid:8080/@me",
        "FORGE": "https://madeup0123456789abcdef@forge.invalid/x",
    }
    secrets = find_secrets(shell, [], Settings())
    assert mask(shell, secrets) == shell | {
        "DATABASE_URL": "postgres://app:************@db.invalid/x",
        "CACHES": "redis://:********@a.invalid amqp://***************b.invalid",
        "FORGE": "https://**********************@forge.invalid/x",
    }
    assert mask("the password of postgres is made@up-99", secrets) == "the password of postgres is **********"


def test_secrets_are_withheld_unless_something_needs_them(tmp_path):
    project = initialize(tmp_path / "project")
    write(tmp_path, {".npmrc": "//own.invalid/:_authToken=${NPM_TOKEN}\n"})
    held = ["DATABASE_URL", "GITHUB_TOKEN", "GIT_CONFIG_VALUE_0", "PAGER_PATH", "PGPASSWORD", "STEP_KEY"]
    given = ["NPM_TOKEN", "PIP_INDEX_URL", "UV_INDEX_WORK_PASSWORD", "CLI_KEY"]
    shell = dict.fromkeys([*held, *given], "https://me:made-up-1@x.invalid") | {"PGPASSWORD": "abc"}
    shell |= {"PAGER_PATH": "made-up-path", "HOME": str(tmp_path), "MAX_TOKENS": "4096", "SSL_KEY": str(project)}
    shell |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "remote.x.url", "GIT_CONFIG_PARAMETERS": "'a.b=c'"}
    withheld = withheld_variables(shell, Settings(notify=["json://${PAGER_PATH}"]), ["CLI_KEY"])
    assert withheld == held

    env = confined_environment(shell, withheld, AgentStep(id="dev", env={"STEP_KEY": "${STEP_KEY}"}))
    assert shell.keys() - env.keys() == {*held, "GIT_CONFIG_COUNT"} - {"STEP_KEY"}
    settings = subprocess.run(["git", "config", "--list"], cwd=project, env=env, capture_output=True, check=True)
    assert {b"a.b=c", b"commit.gpgsign=false"} <= {*settings.stdout.split()}
