"""`python -m teamrun.agents.server_relay SOCKET` stands in, inside the sandbox, for an MCP server that runs outside."""

import os
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

CHUNK_BYTES = 2**16


def _send_input(connection: socket.socket) -> None:
    with suppress(OSError):
        while data := os.read(0, CHUNK_BYTES):
            connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)


def main(path: Path) -> None:
    os.chdir(path.parent)  # the whole path may be too long for a socket
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path.name)
        threading.Thread(target=_send_input, args=[connection], daemon=True).start()
        while data := connection.recv(CHUNK_BYTES):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
