"""How hosts, ports, sockets, folders and variables are named, by people and by a stranger's code."""

import pytest

from teamrun.cli.runs.allow import names_of
from teamrun.domain.allowances import MAX_OFFERS, askable, canonical, warning


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("Example.com", "host:example.com"),
        ("*.example.com", "host:*.example.com"),
        ("db.test:5432", "host:db.test:5432"),
        ("https://me:word@Api.test:443/v1?a", "host:api.test"),
        ("HOST:bücher.test.", "host:xn--bcher-kva.test"),
        ("host:db", "host:db"),
        ("10.0.0.7:08080", "host:10.0.0.7:8080"),
        ("http://localhost:3000/", "port:3000"),
        ("host:127.0.0.1:5432", "port:5432"),
        ("~/", "folder:~"),
        ("5432", "port:5432"),
        ("localhost:05432", "port:5432"),
        ("//srv/x/../data/", "folder:/srv/data"),
        ("/run/db.sock", "socket:/run/db.sock"),
        ("socket:/tmp/.s.PGSQL.5432", "socket:/tmp/.s.PGSQL.5432"),
        ("NPM_TOKEN", "variable:NPM_TOKEN"),
        ("variable:http_token", "variable:http_token"),
    ],
)
def test_each_thing_has_one_name(given, name):
    assert canonical(given) == canonical(name) == name


@pytest.mark.parametrize(
    "given",
    [
        *("", "*", "*.com", "0", "70000", "999999", "port:x", "folder:", "folder:data", "/a/*", "~/..", "a b"),
        *("a..test", "a.test:0", "a.test:70000", "1.2", "KEY=value", f"{'a' * 64}.test"),
    ],
)
def test_anything_else_is_refused_with_the_forms(given):
    with pytest.raises(ValueError, match="Give a host"):
        canonical(given)


@pytest.mark.parametrize(("given", "advice"), [("npm_token", "`variable:`"), ("localhost", "every port")])
def test_what_would_open_something_else_than_was_meant_is_refused(given, advice):
    with pytest.raises(ValueError, match=advice):
        canonical(given)


def test_a_path_is_taken_as_the_shell_means_it(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    monkeypatch.chdir(tmp_path / "data")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert names_of(["..", "~", "folder:~/", " ../data/.. "]) == [f"folder:{tmp_path}"] * 4
    monkeypatch.chdir(tmp_path)
    assert names_of(["data/", "folder:data", "./data"]) == [f"folder:{tmp_path}/data"] * 3


def test_a_refusal_is_asked_about_only_if_it_is_one_short_printable_thing():
    odd = [("host", "*.a.test"), ("folder", "/a\x1b[2J"), ("folder", "/a\nb"), ("folder", "/\u202ea"), ("x", "y")]
    assert askable([*odd, ("folder", "/" + "a" * 999), ("port", "80"), ("port", "80")]) == ["port:80"]
    assert len(askable(("port", str(number)) for number in range(1, 999))) == MAX_OFFERS


def test_what_opens_the_whole_sandbox_or_hands_out_a_secret_says_so():
    assert "secret" in warning("variable:NPM_TOKEN")
    assert all(map(warning, ["socket:/var/run/docker.sock", "socket:/run/podman/podman.sock", "folder:/home/me"]))
    assert all(map(warning, ["folder:~/.local/bin", "folder:/home/me/.npmrc", "folder:~/.zshrc"]))
    assert not any(map(warning, ["socket:/run/db.sock", "folder:/home/me/data", "port:5432"]))
