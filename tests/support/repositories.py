"""Repositories of every kind that teamrun supports, each with a user's unfinished work in it.

user = build("lfs", tmp_path)
before = user.fingerprint()
...  # start in user.start; a run may write app.txt, docs/guide.txt and new files
assert user.fingerprint() == before
"""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

ODD_NAMES = ["new\nline.txt", "-rf", "st*r[1]?.txt", ":(top)magic", 'q"uo\\te\t.txt', "naïve 文件.txt", " edge "]
NOT_UTF8 = os.fsdecode(b"caf\xe9.txt")


def git(folder, *arguments, check=True):
    """Runs git untouched by this machine's settings, and returns its output without the last newline."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_OPTIONAL_LOCKS": "0"}
    done = subprocess.run(["git", "-C", folder, *arguments], env=env, capture_output=True, check=False)
    assert not (check and done.returncode), f"git {arguments}: {done.stderr!r}"
    return os.fsdecode(done.stdout).removesuffix("\n")


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def stage(folder, files):
    write(folder, files)
    git(folder, "--literal-pathspecs", "add", "--force", "--", *files)


def commit(folder, files, message="Change"):
    """Commits only these files."""
    stage(folder, files)
    git(folder, "--literal-pathspecs", "commit", "--quiet", "--message", message, "--", *files)
    return git(folder, "rev-parse", "HEAD")


def initialize(folder, *options):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--quiet", "--initial-branch=main", "--template=", *options)
    _identify(folder)
    return folder.resolve()


def add_submodule(root, origin, folder):
    git(root, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", origin, folder)
    git(root, "-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--init", "--recursive")
    _identify(root / folder)
    git(root, "commit", "--quiet", "--message", "Add a submodule", "--", ".gitmodules", folder)


def worktree_named(root, name):
    """The folder of the repository's worktree of that name, or None."""
    lines = git(root, "worktree", "list", "--porcelain").split("\n")
    folders = (Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree "))
    return next((folder for folder in folders if folder.name == name), None)


def contents(root):
    """Every file of a checkout, ignored ones too, with its bytes."""
    found = {}
    for parent, folders, files in os.walk(root):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(parent, name) for name in (*files, *links) if name != ".git"):
            found[str(path.relative_to(root))] = _describe(path)
    return found


@dataclass
class UserRepository:
    root: Path
    start: Path
    """Where the user runs teamrun."""
    work: list[str] = field(default_factory=list)
    """The paths that hold the user's uncommitted, staged, untracked and ignored work."""

    def fingerprint(self):
        """The user's work, byte for byte. What a run does to other files leaves it alone."""
        only_work = ("--", *self.work)
        return {
            "files": {path: _describe(self.root / path) for path in self.work},
            "index": git(self.root, "--literal-pathspecs", "ls-files", "--stage", "-v", *only_work),
            "status": git(self.root, "--literal-pathspecs", "status", "--porcelain=v2", "--no-renames", *only_work),
            "stash": git(self.root, "stash", "list", "--format=%H %gs"),
        }

    def edit(self, files):
        write(self.root, files)
        self.work += files


def build(kind, folder):
    """A repository of one of KINDS, inside `folder`."""
    return KINDS[kind](Path(folder).resolve())


def _identify(folder):
    git(folder, "config", "user.name", "Ada User")
    git(folder, "config", "user.email", "ada@example.com")


def _describe(path):
    if path.is_symlink():
        return ("link", str(path.readlink()))
    return (path.read_bytes(), bool(path.stat().st_mode & 0o100)) if path.is_file() else None


def _committed(folder):
    root = initialize(folder / "project")
    names = ("app.txt", "docs/guide.txt", "edited.txt", "staged.txt", "deleted.txt", "stashed.txt", "local.txt")
    commit(root, {name: f"{name} as committed\n" for name in names} | {".gitignore": ".env\nbuild/\n"}, "Start")
    return root


def _with_work(root):
    user = UserRepository(root, root, ["deleted.txt", "staged-new.txt", "link"])
    write(root, {"stashed.txt": "put aside\n"})
    git(root, "stash", "--quiet")
    stage(root, {"staged.txt": "staged\n", "staged-new.txt": "staged and new\n"})
    git(root, "update-index", "--assume-unchanged", "local.txt")
    (root / "deleted.txt").unlink()
    (root / "link").symlink_to("edited.txt")
    user.edit({"staged.txt": "staged, then edited\n", "edited.txt": "edited\n", "local.txt": "hidden edit\n"})
    user.edit({"notes/untracked.bin": b"\0\xff\r\n", "tool.sh": "#!/bin/sh\n", ".env": "SECRET=made-up\n"})
    (root / "tool.sh").chmod(0o755)
    return user


def _plain(folder):
    return _with_work(_committed(folder))


def _no_commit(folder):
    root = initialize(folder / "project")
    user = UserRepository(root, root)
    stage(root, {"staged.txt": "staged\n"})
    user.edit({"staged.txt": "staged, then edited\n", "edited.txt": "untracked\n"})
    user.edit({".gitignore": ".env\nbuild/\n", ".env": "SECRET=made-up\n"})
    return user


def _detached(folder):
    root = _committed(folder)
    git(root, "switch", "--quiet", "--detach")
    return _with_work(root)


def _submodules(folder):
    deep, library = initialize(folder / "deep"), initialize(folder / "library")
    commit(deep, {"deep.txt": "deep\n", "clean.txt": "clean\n"})
    commit(library, {"lib.txt": "library\n", "clean.txt": "clean\n"})
    add_submodule(library, deep, "deep")
    root = _committed(folder)
    add_submodule(root, library, "vendor/lib")
    user = _with_work(root)
    user.edit({"vendor/lib/lib.txt": "patched\n", "vendor/lib/new.txt": "new\n", "vendor/lib/deep/deep.txt": "too\n"})
    return user


def _lfs(folder):
    root = _committed(folder)
    git(root, "lfs", "install", "--local")
    commit(root, {".gitattributes": "*.big filter=lfs diff=lfs merge=lfs -text\n"})
    commit(root, {"clean.big": b"\0clean" * 500, "edited.big": b"\0old" * 500})
    user = _with_work(root)
    user.edit({"edited.big": b"\0edited" * 500, "untracked.big": b"\0new" * 500})
    return user


def _odd_names(folder):
    root = _committed(folder / "a folder's [odd] name")
    names = [*ODD_NAMES, *([NOT_UTF8] if os.uname().sysname == "Linux" else [])]
    commit(root, dict.fromkeys(names, "committed\n"))
    user = _with_work(root)
    user.edit(dict.fromkeys(names, "edited\n") | {f"{name}.d/{name}": "untracked\n" for name in names})
    return user


def _conversions(folder):
    root = _committed(folder)
    git(root, "config", "filter.shout.clean", "tr a-z A-Z")
    git(root, "config", "filter.shout.smudge", "cat")
    attributes = "* text=auto\n*.bat eol=crlf\n*.loud filter=shout\n"
    commit(root, {".gitattributes": attributes, "crlf.txt": "one\n", "run.bat": "one\r\n", "a.loud": "ONE\n"})
    user = _with_work(root)
    user.edit({"crlf.txt": "one\r\ntwo\r\n", "mixed.txt": "one\r\ntwo\n", "run.bat": "lf\n", "a.loud": "Quiet\n"})
    return user


def _subfolder(folder):
    user = _plain(folder)
    user.start = user.root / "docs"
    return user


def _linked_worktree(folder):
    git(_committed(folder), "worktree", "add", "--quiet", "-b", "feature", folder / "linked")
    return _with_work(folder / "linked")


KINDS = {
    "plain": _plain,
    "no-commit": _no_commit,
    "detached": _detached,
    "submodules": _submodules,
    "lfs": _lfs,
    "odd-names": _odd_names,
    "conversions": _conversions,
    "subfolder": _subfolder,
    "linked-worktree": _linked_worktree,
}
