"""The machines that this one knows, kept current for as long as somebody asks about them."""

import asyncio
import time
from contextlib import ExitStack, suppress
from http import HTTPStatus

from starlette.types import ASGIApp

from teamrun.activities.change_feed import ChangeFeed
from teamrun.activities.resources import Resources
from teamrun.domain.errors import BadInputError, NotFoundError, TeamrunError
from teamrun.service.fleet.announcer import Announcer
from teamrun.service.fleet.machine import Machine, itself
from teamrun.service.fleet.namespace import Announcement, Namespace
from teamrun.service.fleet.outbox import Outbox
from teamrun.service.fleet.peer import Peer
from teamrun.service.fleet.remote_notices import RemoteNotices
from teamrun.service.fleet.ssh_transport import SshTransport
from teamrun.service.fleet.streams import LinkDownError, RequestLine, StreamServer, fetch
from teamrun.service.fleet.temporal_transport import SharedCipher, TemporalEndpoint, TemporalTransport
from teamrun.service.notifying.notifier import Notifier
from teamrun.service.temporal.connection import TemporalConnection
from teamrun.service.temporal.sealing import all_seal
from teamrun.store import machines
from teamrun.store.history.runs import RunDetail
from teamrun.store.ssh_hosts import SshHost, load_hosts, save_hosts
from teamrun.store.teams.sync import LEDGER, Ledger

TICK_SECONDS = 2
IDLE_DISCOVERY_SECONDS = 20
INTEREST_SECONDS = 60
"""Machines on the namespace are followed only this long after a request, or a hundred of them would call each other."""
FIRST_REFRESH_SECONDS = 3
LOCATE_SECONDS = 15


class Fleet:
    stream_server: StreamServer
    """Serves the requests of other machines, from the start of `run`."""

    def __init__(self, resources: Resources, temporal: TemporalConnection, notifier: Notifier) -> None:
        self.home = resources.home
        self.feed = ChangeFeed()
        """Changes to the runs of other machines."""
        self.announcer = Announcer(self.home, temporal)
        self.namespace: Namespace | None = None
        self.outbox = Outbox(self.home, notifier)
        self._remote_notices = RemoteNotices(notifier)
        self._resources = resources
        self._temporal = temporal
        self._peers: dict[str, Peer] = {}
        self._cipher = self._load_cipher()
        self._endpoint: TemporalEndpoint | None = None
        self._discovering = asyncio.Lock()
        self._refreshed_at = self._discovered_at = -float("inf")
        self._tasks: set[asyncio.Task[None]] = set()
        for machine, host in load_hosts(self.home).items():
            self._peer(machine).ssh = SshTransport(host)

    async def run(self, routes: ASGIApp) -> None:
        self.stream_server = StreamServer(routes)
        async with asyncio.TaskGroup() as tasks:
            if not self._temporal.embedded:
                tasks.create_task(self._join_namespace())
            tasks.create_task(self._sync_ssh_hosts())

    def _load_cipher(self) -> SharedCipher | None:
        keys = machines.shared_keys(self.home)
        return SharedCipher(keys) if keys else None

    def _peer(self, machine: str) -> Peer:
        if machine not in self._peers:
            self._peers[machine] = Peer(machine, self.home.private / "machines", self.feed)
        return self._peers[machine]

    @property
    def _watched(self) -> bool:
        return self.feed.followed or time.monotonic() - self._refreshed_at < INTEREST_SECONDS

    async def _sync_ssh_hosts(self) -> None:
        """Teams go to an SSH host and never come back from it, since a team holds commands that would run here."""
        sent: dict[str, Ledger] = {}
        while True:
            hosts = [peer for peer in self._peers.values() if peer.ssh]
            with suppress(TeamrunError):  # the database's fault is reported where runs meet it
                self._remote_notices.check(hosts)
            for peer in hosts:
                peer.follow()
                if peer.connected:
                    await self.outbox.deliver(peer)
                with suppress(TeamrunError):
                    if peer.connected and sent.get(peer.id) != (ledger := await self.announcer.merge_teams({})):
                        await self.send_teams(peer)
                        sent[peer.id] = ledger
            await asyncio.sleep(TICK_SECONDS)

    async def send_teams(self, peer: Peer) -> None:
        await peer.fetch(
            RequestLine(method="PUT", path="/api/machines/teams"),
            LEDGER.dump_json(await self.announcer.merge_teams({})),
        )

    async def _join_namespace(self) -> None:
        self.namespace = Namespace(await self._temporal.client(), self._temporal.task_queue)
        self._endpoint = TemporalEndpoint(self.namespace.client, self._temporal.task_queue, self.stream_server)
        self._endpoint.cipher = self._cipher
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._endpoint.run())
            while True:
                with suppress(TeamrunError):  # discovery names it
                    edited = self._cipher and await self.announcer.has_edits()
                    if edited or self._watched or time.monotonic() - self._discovered_at > IDLE_DISCOVERY_SECONDS:
                        await self._discover()
                await asyncio.sleep(TICK_SECONDS)

    async def _discover(self) -> None:
        asked = time.monotonic()
        async with self._discovering:
            if not self.namespace or self._discovered_at > asked:
                return
            self._discovered_at = time.monotonic()
            try:
                announcements = await self.namespace.announcements()
                own = announcements.pop(self._temporal.task_queue, None)
                await self._update_peers(self.namespace, announcements)
                await self.announcer.update(self.namespace, announcements, own, self._cipher)
            except (TeamrunError, ValueError) as error:
                self.announcer.fail(f"Other machines cannot be looked for. {error}")

    async def _update_peers(self, namespace: Namespace, announcements: dict[str, Announcement]) -> None:
        rows, cipher = await namespace.rows() if announcements and self._watched else None, self._cipher
        for peer in [self._peer(machine) for machine in {*announcements, *self._peers}]:
            before = (peer.name, peer.unreachable, peer.announcement is None, peer.runs())
            peer.announcement = announcements.get(peer.id)
            # anyone on the namespace can publish an announcement that says otherwise
            if peer.announcement and all_seal(self.home):
                peer.announcement.sealed = True
            if not (cipher and peer.announcement and peer.announcement.key == cipher.fingerprint):
                peer.temporal = None
            elif not peer.temporal or peer.temporal.cipher is not cipher:
                peer.temporal = TemporalTransport(namespace.client, cipher, peer.id)
            peer.rows = peer.rows if rows is None else rows.get(peer.id, {})
            if peer.ssh or (peer.transport and self._watched):
                peer.follow()
            else:
                peer.unfollow()
            if before != (peer.name, peer.unreachable, peer.announcement is None, peer.runs()):
                self.feed.publish_all()

    async def _refresh(self, patience: float, *, afresh: bool = False) -> list[Peer]:
        """The known peers. Only the first refresh in a while waits for them to answer, and never for long."""
        first, self._refreshed_at = time.monotonic() - self._refreshed_at >= INTEREST_SECONDS, time.monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(patience if first or afresh else 0):
                if not self._temporal.embedded and (first or afresh):
                    await self._temporal.client()
                    self._tasks.add(discovery := asyncio.create_task(self._discover()))
                    discovery.add_done_callback(self._tasks.discard)
                    await asyncio.shield(discovery)
                for peer in [peer for peer in self._peers.values() if peer.transport]:
                    await peer.tried.wait()
        return self._known()

    def _known(self) -> list[Peer]:
        return [peer for peer in self._peers.values() if peer.ssh or peer.announcement]

    def mirrored(self, names: set[str]) -> list[RunDetail]:
        return [run for peer in self._known() for name, run in peer.runs().items() if name in names]

    async def inbox(self) -> list[RunDetail]:
        """Other machines' runs that need a person.

        A machine that shares no key may be a colleague's, and is left out.
        """
        peers = await self._refresh(FIRST_REFRESH_SECONDS)
        return [run for peer in peers if peer.transport for run in peer.runs().values() if run.needs_person]

    async def listing(self, ours: list[RunDetail], project: str | None, team: str | None) -> list[RunDetail]:
        """Our runs and other machines', newest first. A project is known across machines by the name of its folder."""
        theirs = [
            run
            for peer in await self._refresh(FIRST_REFRESH_SECONDS)
            for run in peer.runs().values()
            if (not project or run.project.rpartition("/")[2] == project.rpartition("/")[2])
            and (not team or run.team.lower() == team.lower())
        ]
        return sorted([*ours, *theirs], key=lambda run: run.created_at, reverse=True)

    async def locate(self, prefix: str) -> tuple[Peer, RunDetail] | None:
        """The owner of a run that is not this machine's."""
        prefix = prefix.lower().removeprefix("teamrun-")
        for afresh in (False, True):
            peers = await self._refresh(LOCATE_SECONDS, afresh=afresh)
            found = [(peer, run) for peer in peers for name, run in peer.runs().items() if name.startswith(prefix)]
            if len(found) > 1:
                names = ", ".join(run.id for _, run in found[:6])
                raise BadInputError(f'"{prefix}" begins several runs ({names}). Give more of the id.')
            asked = [] if found else await asyncio.gather(*(_ask(peer, prefix) for peer in peers if peer.connected))
            if owner := next(filter(None, [*found, *asked]), None):
                await owner[0].settle()
                return owner
        return None

    async def machines(self) -> list[Machine]:
        peers = await self._refresh(FIRST_REFRESH_SECONDS, afresh=True)
        return [
            itself(self._resources, self._temporal, self.announcer.note),
            *sorted(map(_describe, peers), key=lambda machine: machine.name),
        ]

    async def named(self, name: str) -> Peer | None:
        """The peer of that name, or None for this machine."""
        for afresh in (False, True):
            peers = await self._refresh(LOCATE_SECONDS, afresh=afresh)
            found = [peer for peer in peers if name in {peer.id, peer.name, peer.ssh and peer.ssh.host.host}]
            if len(found) > 1:
                ids = ", ".join(peer.id for peer in found)
                raise BadInputError(f'Several machines are called "{name}". Name one by its id: {ids}.')
            if found or name in {self._temporal.machine, self._temporal.task_queue}:
                return next(iter(found), None)
        known = ", ".join([self._temporal.machine, *(peer.name for peer in peers)])
        raise NotFoundError(f'There is no machine "{name}". Known are: {known}. Add one with `teamrun machines add`.')

    async def add(self, host: SshHost) -> Machine:
        transport, name = SshTransport(host), host.name or host.host
        with ExitStack() as unless_added:
            unless_added.callback(transport.close)
            machine = await _identify(transport)
            if machine == self._temporal.task_queue:
                raise BadInputError(f"{host.host} is this very machine. Name another.")
            if any(peer.name == name and peer.id != machine for peer in self._known()):
                raise BadInputError(f'Another machine is called "{name}". Remove it, or give this one a --name.')
            save_hosts(self.home, load_hosts(self.home) | {machine: host})
            unless_added.pop_all()
        peer = self._peer(machine)
        peer.forget()
        peer.ssh = transport
        peer.tried.clear()
        peer.follow()
        await peer.tried.wait()
        return _describe(peer)

    async def remove(self, name: str) -> Machine:
        """Forgets a machine. Its runs go on there."""
        if not (peer := await self.named(name)):
            raise BadInputError(f"{name} is this machine. `teamrun stop` stops it.")
        removed = _describe(peer)
        if peer.ssh:
            save_hosts(self.home, {k: v for k, v in load_hosts(self.home).items() if k != peer.id})
        elif self.namespace:
            await self.namespace.withdraw(peer.id)
        self.outbox.forget(peer)
        self._peers.pop(peer.id, peer).forget()
        self.feed.publish_all()
        return removed

    async def share_key(self, key: str | None) -> str:
        """Takes the key that is given. Without one, it makes a key unless there is one."""
        held = machines.shared_key(self.home)
        key = (key or held or machines.new_shared_key()).strip()
        if key != held:
            if held and self._temporal.sealer and self._resources.runs.open():
                raise TeamrunError("Open runs may hold answers that are sealed with the present key. Close them first.")
            machines.save_shared_key(self.home, key)
            self._cipher = self._load_cipher()
            if self._temporal.sealer:
                self._temporal.sealer.read_keys()
            if self._endpoint:
                self._endpoint.cipher = self._cipher
            await self._refresh(LOCATE_SECONDS, afresh=True)
        return key


def _describe(peer: Peer) -> Machine:
    return Machine(
        id=peer.id,
        name=peer.name,
        via="ssh" if peer.ssh else "temporal",
        unreachable=peer.unreachable,
        last_heard=peer.last_heard,
        open_runs=sum(not run.status.closed for run in peer.runs().values()),
    )


async def _identify(transport: SshTransport) -> str:
    try:
        answer = await fetch(transport, RequestLine(method="POST", path="/api/machines/self"))
        return Machine.model_validate_json(answer.body, extra="ignore").id
    except (LinkDownError, ValueError) as error:
        cause = error if isinstance(error, LinkDownError) else "what answers is not this version of teamrun"
        host = transport.host.host
        raise TeamrunError(
            f"{host} cannot be added: {cause}. `ssh {host}` must work without a prompt, and teamrun must be "
            "installed there; --program says where."
        ) from None


async def _ask(peer: Peer, prefix: str) -> tuple[Peer, RunDetail] | None:
    """Asks a peer for a run that is too new, too old or dismissed to be mirrored."""
    with suppress(LinkDownError, ValueError):
        answer = await peer.fetch(RequestLine(method="GET", path=f"/api/runs/{prefix}"))
        if answer.status == HTTPStatus.OK:
            return peer, peer.labelled(RunDetail.model_validate_json(answer.body, extra="ignore"))
    return None
