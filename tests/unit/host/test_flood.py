import asyncio
import socket

from teamrun.host.screen import FRAME_BYTES, GLIMPSE_BYTES, SKIPPED, Screen

END = b"the end"


def output(size):
    return [b"%07d\n" % number * 1000 for number in range(size // 8000)]


def watched(recording, *bursts):
    """What each viewer sees. One joins before each burst."""

    async def watch():
        screen, readers = Screen(recording, lambda _: None), []
        for _ in bursts:
            (_, viewer), theirs = [await asyncio.open_connection(sock=end, limit=2**24) for end in socket.socketpair()]
            readers.append((viewer, theirs))
        for (viewer, _), burst in zip(readers, bursts, strict=True):
            screen.watch(viewer, (40, 120))
            for data in burst:
                screen.show(data)
        screen.show(END)
        seen = [await reader.readuntil(END) for _, (reader, _writer) in readers]
        screen.close()
        return seen

    return asyncio.run(watch())


def test_a_viewer_gets_the_start_and_the_end_of_a_flood_and_the_recording_all_of_it(tmp_path):
    flood = output(4_000_000)
    [seen] = watched(tmp_path / "recording", flood)
    assert seen.startswith(flood[0])
    assert SKIPPED in seen
    assert len(seen) <= FRAME_BYTES + len(SKIPPED) + GLIMPSE_BYTES
    assert (tmp_path / "recording").read_bytes() == b"".join(flood) + END


def test_a_large_redraw_reaches_each_viewer_whole_and_once(tmp_path):
    half = output(FRAME_BYTES // 2 - len(END))
    assert watched(tmp_path / "recording", half, half) == [b"".join(half * 2) + END] * 2
