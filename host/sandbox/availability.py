"""Whether a sandbox can be made on this machine, and what to do if not."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from teamrun.domain.errors import UnavailableError
from teamrun.domain.sandbox import Policy
from teamrun.host.sandbox import runtime
from teamrun.host.sandbox.launch import Sandbox

TRIAL_SECONDS = 60
_working: set[Path] = set()


def why_unavailable(env: Mapping[str, str] = os.environ, *, show_progress: bool = False) -> str | None:
    """The cause and its remedy. It fetches the runtime and runs one command in it; only a success is remembered."""
    try:
        folder = runtime.fetch(env, show_progress=show_progress)
    except UnavailableError as error:
        return str(error)
    if folder in _working:
        return None
    with tempfile.TemporaryDirectory() as scratch, Sandbox(Policy(), Path(scratch, "trial"), folder) as sandbox:
        argv, variables = sandbox.command(["/bin/sh", "-c", ":"], {})
        try:
            done = subprocess.run(
                argv, env=variables, cwd="/", input=b"", capture_output=True, timeout=TRIAL_SECONDS, check=False
            )
        except subprocess.TimeoutExpired:
            return f"The sandbox did not start in {TRIAL_SECONDS} seconds. Try again when the machine is less busy."
    if done.returncode:
        return explain(done.stderr.decode(errors="replace"), folder)
    _working.add(folder)
    return None


def _kernel_setting(name: str) -> str | None:
    with suppress(OSError):
        return Path("/proc/sys", name.replace(".", "/")).read_text().strip()
    return None


def explain(output: str, folder: Path) -> str:
    """What a sandbox's failure to start means, from its last words."""
    cause = " ".join(output.split())[-300:].rstrip(".")
    return f"The sandbox cannot start ({cause}). {_remedy(cause, folder)}"


def _remedy(cause: str, folder: Path) -> str:
    again = f"If this stays so, remove {folder}, which is then fetched again."
    if sys.platform != "linux":
        return f"macOS cannot nest sandboxes, so start teamrun outside any. {again}"
    for name, wanted in (("user.max_user_namespaces", 15000), ("kernel.unprivileged_userns_clone", 1)):
        if _kernel_setting(name) == "0":
            return (
                "User namespaces are off. Turn them on: "
                f"echo {name}={wanted} | sudo tee /etc/sysctl.d/60-teamrun.conf && sudo sysctl --system"
            )
    if _kernel_setting("kernel.apparmor_restrict_unprivileged_userns") == "1" and os.geteuid():
        profile = f'abi <abi/4.0>, profile teamrun-bwrap "{folder}/programs/bin/bwrap" flags=(unconfined) {{ userns, }}'
        return (
            "AppArmor keeps user namespaces from it. Allow them: "
            f"echo '{profile}' | sudo tee /etc/apparmor.d/teamrun-bwrap && sudo systemctl reload apparmor"
        )
    if any(words in cause for words in ("namespace", "uid map", "mount proc", "Operation not permitted")):
        return (
            "It needs user namespaces, which a container or another sandbox around teamrun forbids. Start a container "
            "with: --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
            "--security-opt systempaths=unconfined"
        )
    return again
