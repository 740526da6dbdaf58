"""Temporal as its own users reach it: the stock CLI, and a server that teamrun did not start."""

import subprocess
from contextlib import contextmanager

from teamrun.host.listener import reserve_port
from tests.support.product import temporal_binary, until


def stock_cli(env, *arguments, check=True):
    command = [temporal_binary(), *arguments]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, check=False)
    assert not (check and done.returncode), done.stderr
    return done


@contextmanager
def separate_server(*options):
    """Yields its address."""
    port = reserve_port()
    command = [temporal_binary(), "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            env = {"TEMPORAL_ADDRESS": f"127.0.0.1:{port}", "HOME": "/nonexistent"}
            until(lambda: not stock_cli(env, "workflow", "count", check=False).returncode, "Temporal")
            yield env["TEMPORAL_ADDRESS"]
        finally:
            server.kill()
