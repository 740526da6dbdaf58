"""Temporal as its own users reach it: the stock CLI, and a server that teamrun did not start."""

import socket
import subprocess
from contextlib import contextmanager

from tests.support.product import temporal_binary, until


def stock_cli(env, *arguments, check=True):
    command = [temporal_binary(), *arguments]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, check=False)
    assert not (check and done.returncode), done.stderr
    return done


@contextmanager
def separate_server(*options):
    """Yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [temporal_binary(), "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            env = {"TEMPORAL_ADDRESS": f"127.0.0.1:{port}", "HOME": "/nonexistent"}
            until(lambda: not stock_cli(env, "workflow", "count", check=False).returncode, "Temporal")
            yield env["TEMPORAL_ADDRESS"]
        finally:
            server.kill()
