import asyncio
import os
import sys

from teamrun.domain.team_parts import Check
from teamrun.host.checks import execute
from teamrun.host.journal import Journal
from teamrun.host.messages import Execute
from teamrun.host.processes import Processes

PRINTING = {
    "dots": "printf .",
    "returns": r"printf '\r'",
    "buffering": f"{sys.executable} -I -S -c 'import time; print(); time.sleep(600)'",
}


def test_any_output_ends_a_checks_silence_and_none_waits_in_a_buffer(tmp_path):
    """A command goes on only once its output is in the log, so no limit has to suit a busy machine."""

    def request(name, program):
        logged = f"until [ $(wc -c < {name}) -ge $n ]; do sleep 0.1; done"
        check = Check(command=f"for n in 1 2; do sleep 0.6; {program} & {logged}; done; sleep 0.6")
        env = {"PATH": os.defpath}
        return Execute(run="run", key=name, check=check, env=env, cwd=str(tmp_path), log=str(tmp_path / name))

    async def run_all():
        processes = Processes(Journal(tmp_path / "journal.db"))
        return await asyncio.gather(*(execute(request(*each), processes, tmp_path) for each in PRINTING.items()))

    for result in asyncio.run(run_all()):
        assert result.exit_code == 0
        assert result.longest_silence_seconds < result.seconds - 0.1
