import sys
from pathlib import Path

from teamrun.activities.git.repository import locate
from teamrun.activities.sandbox.caches import Caches
from teamrun.activities.sandbox.git_settings import GitSettings
from teamrun.activities.sandbox.logins import Logins
from teamrun.activities.sandbox.substitutes import for_git, for_package_managers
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


def test_a_package_managers_file_keeps_only_what_fetches(tmp_path, monkeypatch):
    server = "<server><id>{}</id><password>{}</password></server>".format
    files = {
        ".npmrc": f"//public.invalid/:_authToken=npm_{'hidden' * 6}\r\n//corp.invalid/:_authToken=kept\r\n",
        ".config/pypoetry/auth.toml": '\ufeff[http-basic.pypi]\npassword = "hidden"\n[pypi-token]\ncorp = "hidden"\n'
        '[http-basic.corp]\npassword = "kept"\n',
        ".config/pdm/config.toml": '[repository.corp]\npassword = "hidden"\n[pypi.corp]\npassword = "kept"\n',
        ".local/share/uv/credentials/credentials.toml": f'a = "pypi-AgE{"hidden" * 9}"\nb = "kept"\n',
        "php/auth.json": '{"github-oauth": {"a": "hidden"}, "http-basic": {"github.com": "hidden", "corp": "kept"}}',
        ".gradle/gradle.properties": "signingKey=hidden\\\n  hidden\nossrhPassword=hidden\ncorpPassword=kept\n",
        ".m2/settings.xml": f'<settings xmlns="urn:m"><servers>{server("ossrh", "hidden")}{server("central", "kept")}'
        "</servers><mirrors><mirror><id>central</id></mirror></mirrors></settings>",
        ".nuget/NuGet/NuGet.Config": "<apikeys>\nhidden</apikeys><packageSourceCredentials>kept",
    }
    write(tmp_path, files | {".composer/auth.json": "{hidden", ".yarnrc.yml": "npmAuthToken: kept"})
    shell = {"HOME": str(tmp_path), "COMPOSER_HOME": str(tmp_path / "php")}
    caches = Caches(tmp_path / "project", shell)

    monkeypatch.setattr(sys, "platform", "linux")
    hidden, substitutes = for_package_managers(caches, tmp_path, shell)
    assert set(substitutes) == {str(tmp_path / name) for name in (*files, ".yarnrc.yml")}
    assert {*substitutes, str(tmp_path / ".composer/auth.json"), str(tmp_path / ".bunfig.toml")} <= set(hidden)
    for text in (Path(copy).read_text() for copy in substitutes.values()):
        assert ("kept" in text, "hidden" in text) == (True, False), text

    monkeypatch.setattr(sys, "platform", "darwin")
    hidden, substitutes = for_package_managers(caches, tmp_path, shell)
    assert (substitutes, str(tmp_path / ".npmrc") in hidden, str(tmp_path / ".yarnrc.yml") in hidden) == (
        {},
        True,
        False,
    )


def test_gits_settings_lose_their_logins_and_nothing_else(tmp_path, monkeypatch):
    kept = '[remote "a"]\nurl = ssh://git@forge.invalid/a\n[core]\naskPass = ask\n'
    logins = '[remote "b"]\nurl = https://me:hidden-word@forge.invalid/b\n[http]\nextraheader = AUTHORIZATION: hidden\n'
    logins += f"[github]\ntoken = hidden\n[credential]\nhelper = !echo password=ghp_{'hidden' * 6}\n"
    write(tmp_path, {"plain": kept, "mixed": kept + logins})
    monkeypatch.setattr(sys, "platform", "linux")
    (copy,) = for_git(Caches(tmp_path, {"HOME": str(tmp_path)}), map(str, tmp_path.iterdir())).values()
    assert git(tmp_path, "config", "--list", "--file", copy).splitlines() == [
        "remote.a.url=ssh://git@forge.invalid/a",
        "core.askpass=ask",
        "remote.b.url=https://forge.invalid/b",
        "credential.helper=!echo password=",
    ]
