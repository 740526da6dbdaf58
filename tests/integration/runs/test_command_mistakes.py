"""A person's slips on the command line: stray keys, a closed run, a folder that went away."""

import subprocess

from teamrun.store.home import Home
from tests.support.product import TEAMRUN, Run, chain, step
from tests.support.repositories import git
from tests.support.runs import ANSWER, Shell, save_team


def test_a_line_entered_before_a_question_is_not_its_answer(product, project):
    save_team(project, chain(step("dev", {"run": "until test -e go; do sleep 0.05; done"}), ANSWER))
    with Shell(product, "run", "ours", cwd=project) as shell:
        shell.expect("dev starts")
        shell.type("stray\r")
        shell.expect("stray")
        (project / "go").touch()
        shell.expect("Your answer to ask: ")
        shell.type("meant\r")
        assert shell.exit_code() == 0

    run = Run(product, product.get("/api/runs", project=str(project))[0]["id"])
    assert [entry["text"] for entry in run.timeline("answered")] == ["Answer: meant"]
    run.steer("finish")
    assert f"already finished, so nothing was done. `teamrun follow-up {run.id}" in run.refusal("cancel")


def test_commands_in_a_deleted_folder_work_or_say_so(product, project):
    product.get("/api/runs")

    def in_a_deleted_folder(*arguments):
        command = ["sh", "-c", 'mkdir gone && cd gone && rmdir ../gone && exec "$@"', "sh", TEAMRUN, *arguments]
        return subprocess.run(command, cwd=project, env=product.env, capture_output=True, text=True, check=False)

    assert '"service"' in in_a_deleted_folder("status", "--json").stdout
    assert "The current folder is gone" in in_a_deleted_folder("run", "ours").stderr


def test_a_task_that_is_not_utf_8_is_refused_in_plain_words(product, project):
    assert "not UTF-8" in product.json("run", "ours", "caf\udce9", cwd=project, code=2)["error"]


def test_a_run_is_followed_in_a_narrow_locale_with_its_input_closed(product, project):
    save_team(project, chain(step("dev", role="開発者")))
    command = ["sh", "-c", 'exec "$@" <&-', "sh", TEAMRUN, "run", "ours"]
    env = product.env | {"PYTHONIOENCODING": "latin-1"}
    assert b"??? starts" in subprocess.run(command, cwd=project, env=env, capture_output=True, check=True).stdout


def test_a_home_inside_a_repository_keeps_its_keys_out_of_git(project):
    home = Home(project / "state")
    home.create()
    (home.private / "key").write_text("secret")
    assert not git(project, "status", "--porcelain")
