import asyncio
import socket

from teamrun.host.screen import FRAME_BYTES, GLIMPSE_BYTES, SKIPPED, Screen


def test_a_viewer_gets_the_start_and_the_end_of_a_flood_and_the_recording_all_of_it(tmp_path):
    flood = [b"%07d\n" % number * 1000 for number in range(500)]

    async def watch():
        ours, theirs = socket.socketpair()
        (_, viewer), (reader, _writer) = [
            await asyncio.open_connection(sock=end, limit=2**24) for end in (ours, theirs)
        ]
        screen = Screen(tmp_path / "recording", lambda _: None)
        screen.watch(viewer, (40, 120))
        for data in [*flood, b"the end"]:
            screen.show(data)
        seen = await reader.readuntil(b"the end")
        screen.close()
        return seen

    seen = asyncio.run(watch())
    assert seen.startswith(flood[0])
    assert SKIPPED in seen
    assert len(seen) <= FRAME_BYTES + len(SKIPPED) + GLIMPSE_BYTES
    assert (tmp_path / "recording").read_bytes() == b"".join(flood) + b"the end"
