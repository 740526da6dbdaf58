"""The faults. Each strikes only processes of the product under test, found by its home."""

import signal
import time
from contextlib import suppress

import psutil

from teamrun.host import control
from tests.support.product import until


def _send(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def _halt(product):
    """Stops every process, those that were forked meanwhile too."""
    halted = set()
    while more := set(product.processes()) - halted:
        _send(more, signal.SIGSTOP)
        halted |= more
    return halted


def pid(product, name):
    """Of the host, the service or temporal, as soon as there is one."""
    return until(lambda: (control.ask(product.home, "status") or {"pids": {}})["pids"].get(name), f"the {name}")


def await_service(product):
    """Unlike a command, this starts nothing."""
    until(lambda: control.ask(product.home, "await-serving"), "the service")


def kill(product, name):
    psutil.Process(victim := pid(product, name)).kill()
    until(lambda: pid(product, name) != victim, f"another {name}")


def kill_everything(product, but=None):
    """All at once, as a power cut does."""
    victims = _halt(product) - {but}
    _send(victims, signal.SIGKILL)
    until(lambda: set(product.processes()) <= {but}, "every process to die")


def freeze(product, seconds, name=None):
    """Everything, as a laptop's sleep does, or one program."""
    frozen = [psutil.Process(pid(product, name))] if name else _halt(product)
    try:
        _send(frozen, signal.SIGSTOP)
        time.sleep(seconds)
    finally:
        _send(frozen, signal.SIGCONT)


def consoles(product):
    """The live CLIs, by run and agent."""
    found = {}
    for process in psutil.Process(pid(product, "host")).children():
        with suppress(psutil.Error):
            if token := process.environ().get("TEAMRUN_AGENT_TOKEN"):
                run, agent, _ = token.split("~")
                found[run, bytes.fromhex(agent).decode()] = process
    return found


def layers_of(console):
    """The console's own process and, in a sandbox, each one between that and the CLI."""
    for process in console.children(recursive=True):
        with suppress(psutil.Error):
            if "teamrun.host.sandbox.supervisor" in console.cmdline() and "TEAMRUN_HOOKS" in process.environ():
                parents = process.parents()
                if process.cmdline() != console.cmdline():
                    return [process, *parents[: parents.index(console) + 1]]
    return [console]
