"""Gives a worktree what guards and feeds the user's checkout, and git leaves behind.

That is whatever is ignored, named by a relative path, or kept in one checkout's git folder. Git passes over a hook or
a filter that it cannot find, so what cannot be brought along is an error.
"""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from teamrun.activities.git.bringing import Bringer, ignored_among
from teamrun.activities.git.dependencies import is_in_dependencies
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.text import readable, split_records

Config = dict[str, str]

_HOOK = re.compile(r"(pre|post|prepare)-[a-z-]+|(commit|applypatch)-msg|reference-transaction")
_COMMAND_KEY = re.compile(r"filter\..+\.(clean|smudge|process)|diff\..+\.textconv|merge\..+\.driver")
_FILE_KEYS = ("core.attributesfile", "core.excludesfile", "commit.template", "gpg.ssh.allowedsignersfile")
_GUARDING_KEY = re.compile(r"(filter|user|gpg)\..+|commit\.gpgsign|core\.(hookspath|attributesfile|excludesfile)")
_OWN_KEYS = {"core.bare", "core.worktree", "include.path"}
_GIT_OWNS = {"config", "hooks", "index", "info", "lfs", "logs", "modules", "objects", "refs", "teamrun", "worktrees"}
_LOCAL_FILES = (
    *(".gitattributes", ".lfsconfig", ".pre-commit-config.yaml", ".lefthook-local"),
    *("lefthook.yml", ".lefthook.yml", "lefthook-local.yml", ".lefthook-local.yml"),
    *(".tool-versions", ".python-version", ".node-version", ".nvmrc", ".ruby-version", ".editorconfig"),
    *("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", ".claude/settings.local.json"),
)
"""What tools read at a checkout's top, and people often keep out of git."""


def check_out_filtered(made: Repository) -> list[str]:
    """Writes the files of a worktree that has none yet. Returns the paths of the ignored ones that it brought."""
    origin = locate(made.origin or made.main_checkout)
    config, bringer = _config(origin), Bringer(origin, made.root)
    _match_config(origin, made, config)
    _link_filter_state(origin, made, config)
    _bring_named_files(bringer, config)
    if scripts := [path for _, path in _named_files(origin, config) if made.resolve(f"HEAD:{path}")]:
        made.run("checkout", "--ignore-skip-worktree-bits", "HEAD", "--", *scripts)  # before the files they filter
    outcome = made.attempt("read-tree", "--reset", "-u", "HEAD")
    if "filter" in outcome.complaint and "failed" in outcome.complaint:
        raise GitError(
            f"A filter of {readable(str(origin.root))} fails in a worktree:\n{outcome.complaint}\n"
            "Make it work in one that `git worktree add` makes, then try again."
        )
    if outcome.status:
        raise made.failure("read-tree", outcome.complaint)
    return bringer.brought


def bring_guards(worktree: Repository) -> list[str]:
    """Hooks, and all else that it lacks by now. Returns the paths that it brought: none, in a user's own checkout."""
    if not worktree.origin:
        return []
    origin = locate(worktree.origin)
    config, bringer = _config(origin), Bringer(origin, worktree.root)
    _link_filter_state(origin, worktree, config)
    _bring_named_files(bringer, config)
    _bring_hooks(bringer, config)
    return bringer.brought


@explained
def renew_guards(workspace: Path) -> None:
    """A step may have cleaned them away, and the user may have installed new ones."""
    bring_guards(locate(workspace))


def _settings(repository: Repository) -> Iterator[tuple[str, str, str, str]]:
    """Scope, file, key and value, without the options of our own plumbing."""
    records = split_records(repository.run("config", "--list", "-z", "--show-scope", "--show-origin"))
    for scope, file, setting in zip(records[::3], records[1::3], records[2::3], strict=True):
        if scope != "command":
            key, has_value, value = setting.partition("\n")
            yield scope, file, key, value if has_value else "true"


def _config(repository: Repository) -> Config:
    return {key: value for _, _, key, value in _settings(repository)}


def _match_config(origin: Repository, made: Repository, config: Config) -> None:
    """Git copies config.worktree, but not what that includes, and an `includeIf` may name one git folder alone."""
    there = _config(made)
    by_branch = tuple(Path(value).name for key, value in config.items() if key.startswith("includeif.onbranch:"))
    last = {key: (scope, file) for scope, file, key, _ in _settings(origin)}
    for key, (scope, file) in last.items():
        if there.get(key) == config[key] or key in _OWN_KEYS or file.endswith(by_branch):
            continue
        if scope == "worktree":
            made.run("config", "--worktree", "--add", key, config[key])
        elif _GUARDING_KEY.fullmatch(key):
            raise GitError(
                f"Git's setting {key}, from {readable(file.removeprefix('file:'))}, holds in the checkout and not in "
                "a worktree. End the `gitdir:` pattern that includes it with a slash, then try again."
            )


def _link_filter_state(origin: Repository, made: Repository, config: Config) -> None:
    """git-crypt looks for its keys in the git folder, under its own name. With a link, locking takes them all."""
    names = {
        word for key in config if key.startswith("filter.") for word in re.findall(r"[\w-]+", f"{key} {config[key]}")
    }
    for name in names - _GIT_OWNS:
        state, link = origin.own_folder / name, made.own_folder / name
        if state.exists() and not name.isupper() and not os.path.lexists(link):
            link.symlink_to(os.path.relpath(state, link.parent))


def _named_files(origin: Repository, config: Config) -> Iterator[tuple[str, str]]:
    """Each setting that names a file by a relative path, with that path."""
    for key, value in config.items():
        words = [value] if key in _FILE_KEYS else []
        if _COMMAND_KEY.fullmatch(key):
            with suppress(ValueError):  # the shell refuses it too, in the checkout as well
                words = shlex.split(value)
        for word in words:
            if not word.startswith("/") and os.path.isfile(origin.root / word):  # noqa: PTH113 - any word is taken
                yield key, os.path.normpath(word)


def _bring_named_files(bringer: Bringer, config: Config) -> None:
    origin = bringer.origin
    named = {path: key for key, path in _named_files(origin, config)}
    for path, key in named.items():
        if _is_out_of_reach(path) or is_in_dependencies(origin.root, path):
            raise _needs_full_path(origin, key, path)
    bringer.require_committed(list(named), "Git's settings name files")
    local = [name for name in _LOCAL_FILES if _is_plainly_there(origin.root, name)]
    for path in sorted(ignored_among(origin, [*named, *local])):
        bringer.bring(path)


def _bring_hooks(bringer: Bringer, config: Config) -> None:
    origin, setting = bringer.origin, config.get("core.hookspath", "/")
    folder = os.path.normpath(setting)
    if setting.startswith(("/", "~", "%(")) or not (hooks := _hooks_in(origin.root, folder)):
        return
    if _is_out_of_reach(folder):
        raise _needs_full_path(origin, "core.hooksPath", folder)
    if not _is_plainly_there(origin.root, hooks[0]):
        hooks = [_first_link(origin.root, folder)]
    elif ignored_among(origin, hooks) and folder != ".":
        # husky's ignored hooks call helpers beside them, and the project's scripts one folder up.
        beside = origin.run("ls-files", "-z", "--others", "--", f":(literal){folder}")
        hooks += [*split_records(beside), *_hooks_in(origin.root, os.path.dirname(folder))]  # noqa: PTH120
    bringer.require_committed(hooks, "There are git hooks")
    for path in sorted(ignored_among(origin, hooks)):
        bringer.bring(path)


def _hooks_in(root: Path, folder: str) -> list[str]:
    found = (file for file in (root / folder).glob("*") if _HOOK.fullmatch(file.name) and file.is_file())
    return [os.path.normpath(Path(folder, file.name)) for file in found]


def _is_out_of_reach(path: str) -> bool:
    """In a worktree, .git is a file and the folder above is another."""
    return Path(path).parts[:1] in {("..",), (".git",)}


def _is_plainly_there(root: Path, path: str) -> bool:
    """Git answers no question about a path that leads through a link."""
    return os.path.lexists(root / path) and (root / path).parent.resolve() == (root / path).parent


def _first_link(root: Path, folder: str) -> str:
    return next(str(path) for path in (*reversed(Path(folder).parents), Path(folder)) if (root / path).is_symlink())


def _needs_full_path(origin: Repository, key: str, path: str) -> GitError:
    return GitError(
        readable(
            f"Git's setting {key} names {path}, which a worktree would not find. "
            f"Write it there as {os.path.normpath(origin.root / path)}, then try again."
        )
    )
