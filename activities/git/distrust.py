"""Keeps git, which teamrun runs unconfined, from running anything that a confined step could have chosen or written.

Hooks and file system monitors are off in any case. Here:

- Of a settings file that a step could write, only harmless settings count. Git does not get to read such a file, which
  could change at any moment. It is shown a git folder of links that lacks it, and given the rest as variables.
- A filter or merge driver runs confined, whoever set it: its program, or what that loads, may be in the tree.
  Git LFS and git-crypt load nothing from there, and need the user's logins and keys.
- Signing, fetching and pushing cannot be confined, so they refuse a program that a step could write.
"""

import os
import re
import shlex
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Protocol

from teamrun.activities.git.configuration import Setting, configuration
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.exposure import Exposure, exposure_of
from teamrun.activities.git.text import readable
from teamrun.domain.sandbox import Additions

_HARMLESS = re.compile(
    r"core\.(filemode|ignorecase|precomposeunicode|symlinks|autocrlf|eol|sparsecheckout(cone)?|logallrefupdates)"
    r"|core\.(attributesfile|excludesfile|sharedrepository)|index\.\w+|i18n\.\w+|commit\.gpgsign|gpg\.format"
    r"|(user|author|committer)\.(name|email|signingkey)|filter\..+\.required|merge\..+\.(name|recursive)"
)
_FORMAT = re.compile(r"core\.repositoryformatversion|extensions\.(objectformat|refstorage|relativeworktrees)")
_DRIVER = re.compile(r"filter\..+\.(clean|smudge|process)|merge\..+\.driver", re.DOTALL)
_SELF_CONTAINED = re.compile(
    r"|cat|git[- ]lfs (clean|smudge|filter-process)( --skip)?( --)?( %f)?"
    r'|("?)(?P<folder>/[\w/.@+-]+/)?git-crypt\5 (clean|smudge)( --key-name=[\w-]+)?'
)
_PLACEHOLDERS = {"filter": "f", "merge": "OABLPSXY"}
_SIGNER = re.compile(r"gpg\.(.+\.)?(program|defaultkeycommand)")
_TRANSPORT = re.compile(
    r"core\.(sshcommand|askpass|gitproxy)|credential\.(.+\.)?helper|lfs\.customtransfer\..+\.(path|args)"
)
_OF_A_REMOTE = ("url", "pushurl", "receivepack", "uploadpack")
_TRANSPORT_VARIABLES = ("GIT_SSH", "GIT_SSH_COMMAND", "GIT_ASKPASS", "SSH_ASKPASS", "GIT_PROXY_COMMAND")
_NEED_REAL_FOLDER = {"config", "remote", "worktree", "branch"}
"""As teamrun calls them, these convert no file."""
_CONVERTING = {"status", "update-index", "read-tree", "checkout", "checkout-index", "write-tree", "merge-tree"}


class Folders(Protocol):
    @property
    def root(self) -> Path: ...
    @property
    def own_folder(self) -> Path: ...
    @property
    def common_folder(self) -> Path: ...


@contextmanager
def guarded(repository: Folders, arguments: Sequence[str], env: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """The environment for `git ARGUMENTS`, in place of `env`."""
    if not (exposure := exposure_of(repository.root, repository.common_folder)):
        yield dict(env)
        return
    env = {
        **env,
        "GIT_DIR": str(repository.own_folder),
        "GIT_COMMON_DIR": str(repository.common_folder),
        "GIT_WORK_TREE": str(repository.root),
        "PYTHONSAFEPATH": "1",  # a helper such as `python -m keyring` would import from the tree
    }
    if arguments[0] == "config":
        yield env
        return
    found = configuration(repository.root, env)
    doubtful = {file for file in found.files if exposure.could_write(file)}
    if repository.common_folder != exposure.git_folder:
        doubtful.add(repository.common_folder / "config")
    is_foreign = not repository.common_folder.is_relative_to(exposure.git_folder)
    kept = [each for each in found.settings if _counts(each, doubtful, is_foreign=is_foreign)]
    _refuse_exposed_programs(repository, exposure, arguments, kept, env)
    _refuse_linked_logs(repository, arguments)
    with ExitStack() as stack:
        added = _without_hooks(found.settings)
        if doubtful and arguments[0] in _NEED_REAL_FOLDER:
            env["GIT_ALLOW_PROTOCOL"] = ""  # a missing object would be fetched, with a program of the file's choice
        elif doubtful:
            env = {name: value for name, value in env.items() if not name.startswith("GIT_CONFIG")}
            env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
            env["GIT_COMMON_DIR"] = str(_stand_in(stack, repository.common_folder, found.settings))
            added = [*(each[:2] for each in kept), *added]
        if arguments[0] in _CONVERTING:  # Git LFS would fetch a missing object from wherever .lfsconfig says
            added.append(("lfs.url", f"file://{os.devnull}"))
        added += _confined_drivers(stack, repository, exposure, arguments[0], kept)
        words = (f"{_quoted(key)}={_quoted(value)}" for key, value in added)
        yield env | {"GIT_CONFIG_PARAMETERS": " ".join([env.get("GIT_CONFIG_PARAMETERS", ""), *words]).strip()}


def require_genuine(repository: Folders) -> None:
    """Work must not be committed to a repository that a step has put in the project's place."""
    exposure = exposure_of(repository.root, repository.common_folder)
    if exposure and repository.common_folder != exposure.git_folder:
        raise GitError(
            readable(
                f"{repository.root}/.git leads to {repository.common_folder}, and no longer to {exposure.git_folder}. "
                "Run no git command there. Put it back, then try again."
            )
        )


def _counts(setting: Setting, doubtful: set[Path], *, is_foreign: bool) -> bool:
    """A driver counts in the project and its submodules, since leaving one out could commit a secret unencrypted."""
    if setting.is_include or setting.key.startswith(("extensions.", "hook.")):
        return False
    if setting.file not in doubtful:
        return True
    if _DRIVER.fullmatch(setting.key):
        return not is_foreign or bool(_SELF_CONTAINED.fullmatch(setting.value) and "/" not in setting.value)
    return bool(_HARMLESS.fullmatch(setting.key)) and not (is_foreign and setting.key.startswith("filter."))


def _without_hooks(settings: Iterable[Setting]) -> list[tuple[str, str]]:
    """Newer gits also take hooks from settings. An empty event ends the list of a hook's events."""
    return [(each.key, "") for each in settings if each.key.startswith("hook.") and each.key.endswith(".event")]


def _scratch(stack: ExitStack) -> Path:
    return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="teamrun-git-")))


def _stand_in(stack: ExitStack, common_folder: Path, settings: Sequence[Setting]) -> Path:
    folder = _scratch(stack)
    for name in ("HEAD", "objects", "refs", "packed-refs", "reftable", "info", "logs", "shallow", "worktrees"):
        (folder / name).symlink_to(common_folder / name)
    if any(each.key.startswith("filter.lfs.") for each in settings):
        (common_folder / "lfs").mkdir(exist_ok=True)
        (folder / "lfs").symlink_to(common_folder / "lfs")
    formats = (each for each in settings if _FORMAT.fullmatch(each.key) and each.file == common_folder / "config")
    lines = ("[{}]\n{} = {}\n".format(*each.key.split("."), each.value) for each in formats if each.value.isalnum())
    (folder / "config").write_text("".join(lines))
    return folder


def _confined_drivers(
    stack: ExitStack, repository: Folders, exposure: Exposure, command: str, settings: Iterable[Setting]
) -> list[tuple[str, str]]:
    drivers = {each.key: each.value for each in settings if _DRIVER.fullmatch(each.key)}
    replaced = {}
    for key, value in drivers.items():
        known, (kind, _, _), name = _SELF_CONTAINED.fullmatch(value), key.partition("."), key.rpartition(".")[0]
        if known and not (known["folder"] and exposure.could_write(Path(known["folder"], "git-crypt"))):
            continue
        is_used = command == "merge-tree" if kind == "merge" else command in _CONVERTING
        replaced[key] = _confined(stack, repository, exposure, key, value) if is_used else "false"
        if kind == "filter":  # git would pass over one that the sandbox makes fail, and store the file as it is
            replaced[f"{name}.required"] = "true"
            replaced |= {way: "cat" for way in (f"{name}.clean", f"{name}.smudge") if not drivers.get(way)}
    return list(replaced.items())


def _confined(stack: ExitStack, repository: Folders, exposure: Exposure, key: str, command: str) -> str:
    """What git puts for a placeholder travels as a variable, so that the confined command is the same for each file."""
    placeholder = re.compile(rf"%%|('?)%([{_PLACEHOLDERS[key.partition('.')[0]]}])\1")
    used = {found[2] for found in placeholder.finditer(command) if found[2]}
    inner = placeholder.sub(lambda found: f'"$TEAMRUN_GIT_{found[2]}"' if found[2] else "%", command)
    confined = stack.enter_context(exposure.confine(["/bin/sh", "-c", inner], repository.root, Additions()))
    exports = (
        f"export {name}={shlex.quote(value)}" for name, value in confined.env.items() if re.fullmatch(r"(?a)\w+", name)
    )
    script = _scratch(stack) / re.sub(r"(?a)[^\w.-]", "-", key)[:100]  # git's complaints name it
    script.write_bytes(os.fsencode("\n".join([*exports, f"exec {shlex.join(confined.argv)}\n"])))
    given = " ".join(f"TEAMRUN_GIT_{letter}=%{letter}" for letter in sorted(used))
    return f"/usr/bin/env -i {given} /bin/sh {shlex.quote(str(script)).replace('%', '%%')}"


def _refuse_exposed_programs(
    repository: Folders, exposure: Exposure, arguments: Sequence[str], settings: list[Setting], env: Mapping[str, str]
) -> None:
    commands = []
    if arguments[0] == "commit-tree" and "-S" in arguments:
        commands = [each[:2] for each in settings if _SIGNER.fullmatch(each.key)]
    elif arguments[0] in {"push", "lfs", "fetch", "ls-remote"}:
        remote = {f"remote.{name}.{key}" for name in arguments[-2:] for key in _OF_A_REMOTE}
        commands = [each[:2] for each in settings if each.key in remote or _TRANSPORT.fullmatch(each.key)]
        commands += [(name, env[name]) for name in _TRANSPORT_VARIABLES if name in env]
    for name, command in commands:
        for path in _paths_in(repository.root, command, env.get("HOME", ""), is_url=name.endswith("url")):
            if exposure.could_write(path):
                raise GitError(
                    readable(
                        f"Git's setting {name} names {path}, which an agent could have changed, and it would run "
                        "with your keys and logins. Nothing was done. Move it out of the project, then try again."
                    )
                )


def _paths_in(root: Path, command: str, home: str, *, is_url: bool) -> Iterator[Path]:
    """A bare word, as in `gh auth`, is one only if it is an argument and a file has its name."""
    words = [command]
    with suppress(ValueError):
        words = words if is_url else shlex.split(command.removeprefix("!"))
    for word in filter(None, (command, *words)):
        named = home + word[1:] if word.startswith("~/") else word.removeprefix("file://")
        path = os.path.normpath(root / named)
        if os.path.lexists(path) if is_url or "/" in word else word in words[1:] and os.path.isfile(path):  # noqa: PTH113
            yield Path(path)


def _refuse_linked_logs(repository: Folders, arguments: Sequence[str]) -> None:
    """Git appends to a reflog through a link, so a commit's subject could land in any file of the user's."""
    if arguments[0] not in {"update-ref", "branch", "push"} or "--stdin" in arguments:
        return
    for logs in {repository.own_folder / "logs", repository.common_folder / "logs"}:
        for link in filter(Path.is_symlink, (logs, *logs.rglob("*"))):
            raise GitError(readable(f"{link} is a link, where git keeps a reflog. Remove it, then try again."))


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"
