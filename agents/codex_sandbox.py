"""Whether Codex's sandbox can start here. On Linux it needs user namespaces, and without them every command fails."""

import functools
import subprocess
import sys
import tempfile
from collections.abc import Mapping

from teamrun.agents import bubblewrap, programs


def why_unavailable(env: Mapping[str, str]) -> str | None:
    """Why the sandbox cannot run here, with the fix."""
    if sys.platform != "linux" or not (codex := programs.find_program("codex", env)):
        return None
    if (bwrap := programs.find_program("bwrap", env)) and bubblewrap.makes_namespaces(bwrap):
        return None  # Codex prefers this one to its own, which takes far longer to try
    if refusal := _refusal(codex, env["PATH"], str(programs.home(env))):
        return f"it may not make user namespaces ({refusal}). {bubblewrap.NAMESPACES_REMEDY}"
    return None


@functools.cache
def _refusal(codex: str, path: str, home: str) -> str | None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        env = {"PATH": path, "HOME": home, "CODEX_HOME": empty}
        try:
            done = subprocess.run(
                [codex, "sandbox", "--", "true"],
                cwd=empty,
                env=env,
                input=b"",
                capture_output=True,
                timeout=programs.ANSWER_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
    lines = done.stderr.decode(errors="replace").splitlines() if done.returncode else []
    return next((line for line in lines if line.startswith("bwrap:")), None)
