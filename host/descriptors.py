"""The limit on open files. teamrun raises its own, and gives agents and checks the user's."""

import errno
import os
import resource

import psutil

WANTED = 10240
"""The limit that teamrun asks for: the most that every macOS grants."""
RESERVED = 32
"""Descriptors kept free for answering requests and for ending processes, which frees more."""
_USERS_LIMIT = "TEAMRUN_USER_OPEN_FILES"
"""The variable that holds the user's limit, so that it reaches the host that a service starts after a crash."""


def raise_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    raised = WANTED if hard == resource.RLIM_INFINITY else min(WANTED, hard)
    if 0 <= soft < raised:
        os.environ[_USERS_LIMIT] = str(soft)
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))


def restore_limit() -> None:
    """Give a child the user's limit, between fork and exec."""
    if soft := os.environ.get(_USERS_LIMIT):
        resource.setrlimit(resource.RLIMIT_NOFILE, (int(soft), resource.getrlimit(resource.RLIMIT_NOFILE)[1]))


def require_spare() -> None:
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < psutil.Process().num_fds() + RESERVED:
        remedy = "Run fewer at once, or run `teamrun stop` and start it under a higher `ulimit -Hn`"
        raise OSError(errno.EMFILE, f"teamrun has nearly all of its {soft} files open. {remedy}")
