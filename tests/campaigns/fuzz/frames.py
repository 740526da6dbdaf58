"""Malformed traffic for our WebSockets and for the links between machines."""

import json
import socket
import struct
import subprocess
from contextlib import suppress

from teamrun.service.fleet.streams import Reply
from tests.campaigns.fuzz.confinement import NUMBERS, TEXTS
from tests.support.product import PATIENCE, TEAMRUN

CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10
LAST = 0x80
VALUES = (*TEXTS, *NUMBERS, None, True, [], {}, [None], {"a": 1}, 1, 50)
NO_JSON = (b"", b"{", b"\xff\xfe", b"\xed\xa0\x80", b"\n", b"[" * 50_000, b"9" * 5000, b'{"a": 1}\n{"a": 1}')


def damaged(random, value):
    """The JSON value with one part, or all of it, replaced by something awkward, left out or added."""
    if isinstance(value, list) and value and random.random() < 0.9:
        place = random.randrange(len(value))
        return [*value[:place], damaged(random, value[place]), *value[place + 1 :]]
    if isinstance(value, dict) and value and random.random() < 0.9:
        key = random.choice([*value, *value, *value, "unknown"])
        rest = {name: inner for name, inner in value.items() if name != key}
        return rest if random.random() < 0.1 else rest | {key: damaged(random, value.get(key))}
    return random.choice(VALUES)


def spoilt(random, value):
    """As bytes, which may be no JSON at all."""
    return random.choice(NO_JSON) if random.random() < 0.15 else json.dumps(damaged(random, value)).encode()


def frame(first, payload=b"", *, length=None, masked=True):
    """`first` holds the opcode and the four bits before it. The mask is zero, and so changes nothing."""
    length, mask = len(payload) if length is None else length, 0x80 * masked
    size = bytes([mask | length]) if length < 126 else struct.pack("!BQ", mask | 127, length)
    return bytes([first]) + size + bytes(4 * masked) + payload


def any_frame(random):
    choose = random.choice
    payload = spoilt(random, choose([{"keys": "a"}, {"rows": 30, "columns": 100}]))
    closing = struct.pack("!H", choose([0, 999, 1000, 1005, 2999, 65535])) + choose([b"", b"\xff"])
    return choose(
        [
            *[frame(LAST | TEXT, payload)] * 6,
            frame(TEXT, payload[:3]) + frame(LAST | PING) + frame(LAST | CONTINUATION, payload[3:]),
            frame(LAST | BINARY, payload),
            frame(random.randrange(256), payload),
            frame(LAST | choose([PING, PONG, CLOSE]), choose([b"a", closing, bytes(200)])),
            frame(LAST | TEXT, payload, masked=False),
            frame(LAST | TEXT, payload, length=choose([len(payload) + 1, 2**24 + 1, 2**64 - 1])),
            random.randbytes(random.randrange(20)),
        ]
    )


def converse(product, path, frames):
    """Opens a WebSocket, sends the bytes and stops sending. The service must then hang up."""
    http = product.http
    headers = {
        "Host": http.base_url.netloc.decode(),
        "Authorization": http.headers["Authorization"],
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Key": "A" * 22 + "==",
        "Sec-WebSocket-Version": 13,
    }
    request = "\r\n".join([f"GET {path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""])
    with (
        socket.create_connection((http.base_url.host, http.base_url.port), PATIENCE) as link,
        link.makefile("rb") as said,
    ):
        link.sendall(request.encode())
        status = int(said.readline().split()[1])
        with suppress(ConnectionError):
            link.sendall(frames)
            with suppress(OSError):  # it has hung up already
                link.shutdown(socket.SHUT_WR)
            said.read()
    return status


def any_exchange(random, run):
    """Its routes only read, or name a run that there is not."""
    choose = random.choice
    opening = {
        "method": choose([None, None, "GET", "POST", "", "get", "\x00"]),
        "path": choose(["/api/live", "/api/inbox", f"/api/runs/{run}/consoles/dev", "/api/runs/none/answer"])
        + choose(["", "", "", "/", f"/{choose(TEXTS)}"]),
        "query": choose(["", "", "rows=0", "here=%ff", *TEXTS]),
    }
    kind = choose(["head", "accept", "data", "text", "text", "end"])
    sent = {"kind": kind, "text": spoilt(random, {"keys": "a"}).decode(errors="replace"), "data": "e30="}
    call = {"stream": choose("ab"), "opening": choose([opening, None]), "frame": choose([sent, None]), "wait": 0.01}
    return spoilt(random, call) if random.random() < 0.4 else json.dumps(call).encode()


def each_gets_a_reply_over_ssh(product, calls):
    """From the command that an SSH connection runs, which a line without a number must not end."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([TEAMRUN, "machines", "bridge"], env=product.env, **pipes) as bridge:
        bridge.stdin.write(b"no-number\n\xff\n\n")
        for number, call in enumerate(calls):
            bridge.stdin.write(b"#%d %b\n" % (number, call.replace(b"\n", b"")))
            bridge.stdin.flush()
            reply = next(line for line in bridge.stdout if line.startswith(b"#%d " % number))
            Reply.model_validate_json(reply.partition(b" ")[2])
        assert bridge.communicate()[1] == b""
