from teamrun.activities.git.repository import locate
from teamrun.activities.sandbox.caches import Caches
from teamrun.activities.sandbox.git_settings import GitSettings
from teamrun.activities.sandbox.logins import Logins
from tests.support.product import new_project
from tests.support.repositories import git, write


def test_remotes_and_included_settings_are_found(tmp_path):
    project = new_project(tmp_path / "project")
    write(project, {"shared.gitconfig": '[url "https://long.invalid/"]\ninsteadOf = short:\n'})
    git(project, "config", "include.path", "../shared.gitconfig")
    urls = ["https://me:word@web.invalid/a", "git@ssh.invalid:a", "short:a", "../local", "http://localhost/a"]
    for number, url in enumerate([*urls, "http://127.0.0.1:8080/a"]):
        git(project, "remote", "add", f"r{number}", url)
    found = GitSettings.of(locate(project), tmp_path)
    assert set(found.remotes) == {"web.invalid", "ssh.invalid", "long.invalid", "127.0.0.1:8080"}
    assert str(project / "shared.gitconfig") in found.files


def test_only_the_logins_of_indexes_are_lent(tmp_path):
    files = {
        ".netrc": "machine index.invalid login me password one\nmachine forge.invalid login me password two\n",
        ".cargo/credentials.toml": '[registry]\ntoken = "publishes"\n[registries.my-own]\ntoken = "reads"\n',
    }
    write(tmp_path, files)
    shell = {"HOME": str(tmp_path)}
    caches = Caches(tmp_path / "project", shell)
    assert Logins(shell).lend(caches, ["index.invalid:8443"]) == {
        "NETRC": str(caches.folder / "netrc"),
        "CARGO_REGISTRIES_MY_OWN_TOKEN": "reads",
    }
    assert (caches.folder / "netrc").read_text() == "machine index.invalid login me password one\n"
