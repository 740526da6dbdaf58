"""Links that a test can cut, and machines behind them."""

import getpass
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from teamrun.host import control
from teamrun.host.listener import reserve_port
from tests.integration.fleet.programs import SOCAT
from tests.support.product import TEAMRUN, Product, until
from tests.support.system import SSHD

ROOT = Path(__file__).parents[3]


def listens(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


class Group:
    """A command with all its children, in a `with` block."""

    def __init__(self, *command, **options):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        self._spawn = lambda: subprocess.Popen(command, start_new_session=True, **quiet | options)

    def __enter__(self):
        self._process = self._spawn()
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    @contextmanager
    def cut(self):
        """Connections are reset, and new ones refused."""
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    @contextmanager
    def silenced(self):
        """Nothing passes, and nobody is told."""
        os.killpg(self._process.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.killpg(self._process.pid, signal.SIGCONT)


def _listening(port):
    return f"TCP-LISTEN:{port},bind=127.0.0.1,fork,reuseaddr,nodelay"


class Island(Product):
    """A home in a network namespace of its own. All that it reaches is Temporal, through `link`.

    The test reaches its port through a socket file, which the other islands' networks do not lead to.
    """

    def __init__(self, folder, temporal, **settings):
        folder.mkdir()
        self._port = reserve_port()
        env = {"TEMPORAL_ADDRESS": "127.0.0.1:7233", "TEAMRUN_PORT": str(self._port)}
        super().__init__(folder, {"machineName": folder.name, **settings}, env)
        self.link = Group(SOCAT, "UNIX-LISTEN:temporal.sock,fork,unlink-early", f"TCP:{temporal},nodelay", cwd=folder)
        self._relays = ExitStack()

    def __enter__(self):
        inward = Group(SOCAT, _listening(self._port), "UNIX-CONNECT:api.sock", cwd=self.folder)
        with ExitStack() as unless_it_starts:
            unless_it_starts.push(self)
            self._relays.enter_context(inward)
            self._relays.enter_context(self.link)
            self.switch_on()
            unless_it_starts.pop_all()
        return self

    def switch_on(self):
        script = (
            f"cd {shlex.quote(str(self.folder))}; {SOCAT} {_listening(7233)} UNIX-CONNECT:temporal.sock &"
            f"{SOCAT} UNIX-LISTEN:api.sock,fork,unlink-early TCP:127.0.0.1:{self._port},nodelay & {TEAMRUN} serve"
        )
        isolated = [sys.executable, "-m", "tests.support.isolate", "sh", "-c", script]
        self._relays.enter_context(Group(*isolated, cwd=ROOT, env=self.env))
        until(lambda: control.ask(self.home, "await-serving"), "the service")

    def __exit__(self, *_):
        with self._relays:
            super().__exit__()


@contextmanager
def ssh_host(folder, far):
    """An SSH server that logs in to the home `far`. Yields the link to it, and a PATH whose `ssh` calls it `far`."""
    (folder / "bin").mkdir(parents=True)
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    port, relay_port, env = reserve_port(), reserve_port(), far.env | {"SHELL": "/bin/bash"}
    path = shlex.quote(f"{env['PATH']}:{folder / 'far-bin'}")
    Path(env["HOME"], ".profile").write_text(f"echo Welcome; export PATH={path}\n")
    (folder / "far-bin").mkdir()
    (folder / "far-bin" / "teamrun").symlink_to(TEAMRUN)
    login = shlex.join(["env", "-i", *(f"{name}={value}" for name, value in env.items()), "sh", "-c"])
    server = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": folder / "host",
        "AuthorizedKeysFile": folder / "user.pub",
        "SetEnv": f"HOME={env['HOME']}",  # so that no start-up file of this machine's user is read
        "ForceCommand": f'{login} "$SSH_ORIGINAL_COMMAND"',
        "PidFile": "none",
        **dict.fromkeys(
            ("StrictModes", "UsePAM", "PasswordAuthentication", "PermitUserRC", "AllowTcpForwarding"), "no"
        ),
    }
    client = {
        "HostName": "127.0.0.1",
        "Port": relay_port,
        "User": getpass.getuser(),
        "IdentityFile": folder / "user",
        "IdentityAgent": "none",
        "UserKnownHostsFile": folder / "known_hosts",
        "GlobalKnownHostsFile": "/dev/null",
    }
    for name, options in {"sshd_config": server, "ssh_config": client}.items():
        (folder / name).write_text("".join(f"{key} {value}\n" for key, value in options.items()))
    with (folder / "ssh_config").open("a") as config:
        config.write("Host far\nHostKeyAlias far\nHost *\nHostKeyAlias unknown\n")
    (folder / "known_hosts").write_text(f"far {(folder / 'host.pub').read_text()}")
    (folder / "bin" / "ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {folder / "ssh_config"} "$@"\n')
    (folder / "bin" / "ssh").chmod(0o755)
    if not os.geteuid():
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)  # sshd wants it when it is root
    with (
        Group(SSHD, "-D", "-f", folder / "sshd_config", "-E", folder / "sshd.log", env={}),
        Group(SOCAT, _listening(relay_port), f"TCP:127.0.0.1:{port},nodelay") as link,
    ):
        until(lambda: listens(port) and listens(relay_port), "sshd")
        yield link, f"{folder / 'bin'}:/usr/bin:/bin"
