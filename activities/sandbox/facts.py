"""What the policy must know of this machine and of a checkout."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import platformdirs

import teamrun
from teamrun.activities.git.folders import annex_of
from teamrun.activities.git.repository import Repository, locate
from teamrun.activities.sandbox import substitutes
from teamrun.activities.sandbox.caches import Caches
from teamrun.activities.sandbox.git_settings import GitSettings
from teamrun.activities.sandbox.indexes import index_hosts
from teamrun.activities.sandbox.logins import Logins
from teamrun.activities.sandbox.maven import through_the_proxy
from teamrun.domain.sandbox.credentials import credentials
from teamrun.domain.sandbox.rules import Checkout, Facts
from teamrun.host.sandbox import runtime
from teamrun.store.home import Home


def real(path: Path | str) -> str:
    return os.path.realpath(path)


def _existing(paths: Iterable[Path | str]) -> list[str]:
    return list(dict.fromkeys(real(path) for path in paths if os.path.exists(path)))  # noqa: PTH110 - it takes any error


def _install() -> list[Path | str]:
    """An install for development is a folder of links."""
    package = Path(teamrun.__file__).parent
    return [sys.prefix, sys.base_prefix, package, *(part for part in package.iterdir() if part.is_symlink())]


def _programs() -> list[str]:
    return _existing([*_install(), platformdirs.user_cache_path("teamrun"), runtime.folder()])


def own_code_in(checkout: Path) -> str | None:
    """A folder there that teamrun loads code from. An editable install puts a project's sources on Python's path."""
    folders = map(real, [*_install(), *filter(None, sys.path)])
    return next((folder for folder in folders if Path(folder).is_relative_to(real(checkout))), None)


def _branch_folder(repository: Repository, branch: str | None) -> str | None:
    """Git writes a ref by renaming a file beside it, so the least that can be opened is the ref's folder."""
    if (repository.common_folder / "reftable").is_dir():
        return "reftable"
    if not branch or (repository.origin and not branch.startswith("teamrun/")):
        return None
    folder = str(Path("refs/heads", branch).parent)
    for each in (folder, f"logs/{folder}"):
        (repository.common_folder / each).mkdir(parents=True, exist_ok=True)
    return folder


def _checkout(repository: Repository, *, home: Path) -> Checkout:
    root, own, common = repository.root, repository.own_folder, repository.common_folder
    if own == common:
        return Checkout(str(root), str(own), str(common))
    annex = annex_of(root) if repository.origin else None
    if annex:
        annex.mkdir(exist_ok=True)
    # A home folder that is a checkout also holds the user's programs and settings.
    others = [each for each in repository.users_checkouts if each != root and not home.is_relative_to(each)]
    return Checkout(
        str(root),
        str(own),
        str(common),
        branches=_branch_folder(repository, branch := repository.branch()),
        annex=str(annex) if annex else None,
        others=list(map(str, others)),
        is_copy=bool(repository.origin) and not branch,
    )


def gather(home: Home, shell: Mapping[str, str], workspace: Path, granted: Iterable[str]) -> Facts:
    repository, user = locate(workspace), Path(real(shell.get("HOME") or Path.home()))
    checkout, git = _checkout(repository, home=user), GitSettings.of(repository, user)
    if git.per_worktree and not (settings := repository.own_folder / "config.worktree").exists():
        settings.touch()  # only what exists can be protected
    caches = Caches(repository.main_checkout, shell)
    caches.prepare()
    mixed, copies = substitutes.for_package_managers(caches, user, shell)
    keys = dict.fromkeys(map(real, [*credentials(str(user), shell), *git.signing_keys, *mixed]))
    # A variable may name a folder that holds far more than a login, or /dev/null for none.
    secret = [path for path in keys if not user.is_relative_to(path) and not path.startswith("/dev/")]
    written = _existing([checkout.root, *checkout.others, caches.folder.parent, *granted])
    hidden = [path for path in written if not user.is_relative_to(path)]
    indexes = index_hosts(home, shell, hidden, maven=(repository.root / "pom.xml").exists())
    variables = caches.variables(repository.root, is_users=not repository.origin)
    variables |= through_the_proxy(caches, user, variables)
    return Facts(
        checkout=checkout,
        teamrun_home=real(home.root),
        programs=_programs(),
        caches=list(map(str, caches.writable)),
        credentials=secret,
        substitutes=copies | substitutes.for_git(caches, git.files),
        git_settings=git.files,
        hosts=[*indexes, *git.remotes],
        variables=variables | Logins(shell).lend(caches, indexes),
        can_layer=sys.platform == "linux",
    )
