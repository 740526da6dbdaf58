import socket

from teamrun.domain.sandbox import Policy, Refusal
from teamrun.host.sandbox.complaints import refusals_in


def test_only_the_least_folder_is_offered_and_never_what_is_protected(tmp_path):
    for name in ("work", "data", ".ssh", "my files"):
        (tmp_path / name).mkdir()
    (tmp_path / "data/test.sh").touch()
    policy = Policy(writable=[str(tmp_path / "work")], unreadable=[str(tmp_path / ".ssh")])
    lines = {
        "touch: cannot touch '{}/data/a': Read-only file system": "data",
        "OSError: [Errno 30] Read-only file system: '{}/my files/a'": "my files",
        "Error: EROFS: read-only file system, mkdir '{}/.tool'": ".tool",
        "/bin/sh: 1: cannot create {}/new/deep/a: Read-only file system": "new",
        "touch: cannot touch '{}/beside-the-keys': Read-only file system": None,
        "touch: cannot touch '{}/.ssh/config': Read-only file system": None,
        "touch: cannot touch '{}/work/.teamrun/a': Read-only file system": None,
        "/bin/sh: 1: cannot create app.txt: Read-only file system": None,
        "/bin/mkdir: cannot create directory 'out': Read-only file system": None,
        "{}/data/test.sh: line 3: out: Read-only file system": None,
        "{}/data/test.sh: Read-only file system": "data",
        "cat: {}/data/a: No such file or directory": None,
    }
    for line, folder in lines.items():
        wanted = [Refusal(kind="folder", what=str(tmp_path / folder))] if folder else []
        assert refusals_in(line.format(tmp_path), policy) == wanted, line


def test_a_socket_is_offered_if_the_machine_has_it(tmp_path):
    path = str(tmp_path / "d.sock")
    line = f"Cannot connect to the daemon at unix://{path}. Is it running?"
    assert refusals_in(line, Policy()) == []
    with socket.create_server(path, family=socket.AF_UNIX):
        assert refusals_in(line, Policy()) == [Refusal(kind="socket", what=path)]
        assert refusals_in(line, Policy(sockets=[path])) == []
