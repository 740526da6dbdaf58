"""Installs packages from conda-forge, in a process of its own: rattler's threads can abort a Python that is exiting."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

from teamrun.domain.errors import UnavailableError
from teamrun.host.control import own_module


def install(specs: list[str], prefix: Path, *, show_progress: bool = False) -> None:
    command = [*own_module("teamrun.host.conda"), str(prefix), *specs]
    errors = None if show_progress else subprocess.DEVNULL  # where its progress bar goes
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=errors, text=True, errors="replace", check=False)
    if done.returncode:
        cause = done.stdout.strip().partition("\n")[0] or f"exit code {done.returncode}"
        raise UnavailableError(f"{' '.join(specs)} could not be fetched from conda-forge: {cause}. Try again online.")


async def _install(prefix: str, *specs: str) -> None:
    import rattler

    try:
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, show_progress=sys.stderr.isatty())
    except Exception as error:  # noqa: BLE001 - rattler's errors share no base
        os.write(sys.stdout.fileno(), str(error).encode())
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(_install(*sys.argv[1:]))
