"""The machines that this one knows, kept current for as long as somebody looks at them."""

import asyncio
import time
from contextlib import ExitStack, suppress
from http import HTTPStatus

from starlette.types import ASGIApp

from teamrun.activities.change_feed import ChangeFeed
from teamrun.activities.resources import Resources
from teamrun.domain.errors import BadInputError, NotFoundError, TeamrunError
from teamrun.service.fleet.machine import Machine, itself
from teamrun.service.fleet.namespace import Namespace, Plate
from teamrun.service.fleet.outbox import Outbox
from teamrun.service.fleet.peer import Peer
from teamrun.service.fleet.remote_notices import RemoteNotices
from teamrun.service.fleet.sharing import Sharing
from teamrun.service.fleet.ssh_transport import SshWire
from teamrun.service.fleet.streams import FarEnd, LinkDownError, Opening, fetch
from teamrun.service.fleet.temporal_transport import Envelope, TemporalEndpoint, TemporalWire
from teamrun.service.notifying.notifier import Notifier
from teamrun.service.temporal.connection import TemporalConnection
from teamrun.service.temporal.sealing import all_seal
from teamrun.store import machines
from teamrun.store.history.runs import RunDetail
from teamrun.store.ssh_hosts import SshHost, load_hosts, save_hosts
from teamrun.store.teams.sync import LEDGER, Ledger

TICK_SECONDS = 2
IDLE_SURVEY_SECONDS = 20
INTEREST_SECONDS = 60
"""Machines on the namespace are followed only this long after a look, or a hundred of them would call each other."""
FIRST_LOOK_SECONDS = 3
LOCATE_SECONDS = 15


class Fleet:
    far_end: FarEnd
    """Serves the requests of other machines, from the start of `run`."""

    def __init__(self, resources: Resources, temporal: TemporalConnection, notifier: Notifier) -> None:
        self.home = resources.home
        self.feed = ChangeFeed()
        """Changes to the runs of other machines."""
        self.sharing = Sharing(self.home, temporal)
        self.namespace: Namespace | None = None
        self.outbox = Outbox(self.home, notifier)
        self._remote_notices = RemoteNotices(notifier)
        self._resources = resources
        self._temporal = temporal
        self._peers: dict[str, Peer] = {}
        self._envelope = self._load_envelope()
        self._endpoint: TemporalEndpoint | None = None
        self._surveying = asyncio.Lock()
        self._looked = self._surveyed = -float("inf")
        self._chores: set[asyncio.Task[None]] = set()
        for machine, host in load_hosts(self.home).items():
            self._peer(machine).ssh = SshWire(host)

    async def run(self, routes: ASGIApp) -> None:
        self.far_end = FarEnd(routes)
        async with asyncio.TaskGroup() as tasks:
            if not self._temporal.embedded:
                tasks.create_task(self._join_namespace())
            tasks.create_task(self._keep_hosts())

    def _load_envelope(self) -> Envelope | None:
        keys = machines.shared_keys(self.home)
        return Envelope(keys) if keys else None

    def _peer(self, machine: str) -> Peer:
        if machine not in self._peers:
            self._peers[machine] = Peer(machine, self.home.private / "machines", self.feed)
        return self._peers[machine]

    @property
    def _watched(self) -> bool:
        return self.feed.followed or time.monotonic() - self._looked < INTEREST_SECONDS

    async def _keep_hosts(self) -> None:
        """Teams go to an SSH host and never come back from it, since a team holds commands that would run here."""
        sent: dict[str, Ledger] = {}
        while True:
            hosts = [peer for peer in self._peers.values() if peer.ssh]
            with suppress(TeamrunError):  # the database's trouble is reported where runs meet it
                self._remote_notices.look_at(hosts)
            for peer in hosts:
                peer.follow()
                if peer.connected:
                    await self.outbox.deliver(peer)
                with suppress(TeamrunError):
                    if peer.connected and sent.get(peer.id) != (ledger := await self.sharing.merge({})):
                        await self.send_teams(peer)
                        sent[peer.id] = ledger
            await asyncio.sleep(TICK_SECONDS)

    async def send_teams(self, peer: Peer) -> None:
        await peer.fetch(
            Opening(method="PUT", path="/api/machines/teams"), LEDGER.dump_json(await self.sharing.merge({}))
        )

    async def _join_namespace(self) -> None:
        self.namespace = Namespace(await self._temporal.client(), self._temporal.task_queue)
        self._endpoint = TemporalEndpoint(self.namespace.client, self._temporal.task_queue, self.far_end)
        self._endpoint.envelope = self._envelope
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._endpoint.run())
            while True:
                with suppress(TeamrunError):  # the survey names it
                    edited = self._envelope and await self.sharing.has_edits()
                    if edited or self._watched or time.monotonic() - self._surveyed > IDLE_SURVEY_SECONDS:
                        await self._survey()
                await asyncio.sleep(TICK_SECONDS)

    async def _survey(self) -> None:
        asked = time.monotonic()
        async with self._surveying:
            if not self.namespace or self._surveyed > asked:
                return
            self._surveyed = time.monotonic()
            try:
                plates = await self.namespace.plates()
                own = plates.pop(self._temporal.task_queue, None)
                await self._take_stock(self.namespace, plates)
                await self.sharing.share(self.namespace, plates, own, self._envelope)
            except (TeamrunError, ValueError) as error:
                self.sharing.fail(f"Other machines cannot be looked for. {error}")

    async def _take_stock(self, namespace: Namespace, plates: dict[str, Plate]) -> None:
        rows, envelope = await namespace.rows() if plates and self._watched else None, self._envelope
        for peer in [self._peer(machine) for machine in {*plates, *self._peers}]:
            before = (peer.name, peer.unreachable, peer.plate is None, peer.runs())
            peer.plate = plates.get(peer.id)
            if peer.plate and all_seal(self.home):  # anyone on the namespace can put up a plate that says otherwise
                peer.plate.sealed = True
            if not (envelope and peer.plate and peer.plate.key == envelope.fingerprint):
                peer.temporal = None
            elif not peer.temporal or peer.temporal.envelope is not envelope:
                peer.temporal = TemporalWire(namespace.client, envelope, peer.id)
            peer.rows = peer.rows if rows is None else rows.get(peer.id, {})
            if peer.ssh or (peer.wire and self._watched):
                peer.follow()
            else:
                peer.rest()
            if before != (peer.name, peer.unreachable, peer.plate is None, peer.runs()):
                self.feed.publish_all()

    async def _look(self, patience: float, *, afresh: bool = False) -> list[Peer]:
        """The known peers. Only the first refresh in a while waits for them to answer, and never for long."""
        first, self._looked = time.monotonic() - self._looked >= INTEREST_SECONDS, time.monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(patience if first or afresh else 0):
                if not self._temporal.embedded and (first or afresh):
                    await self._temporal.client()
                    self._chores.add(survey := asyncio.create_task(self._survey()))
                    survey.add_done_callback(self._chores.discard)
                    await asyncio.shield(survey)
                for peer in [peer for peer in self._peers.values() if peer.wire]:
                    await peer.tried.wait()
        return self._known()

    def _known(self) -> list[Peer]:
        return [peer for peer in self._peers.values() if peer.ssh or peer.plate]

    def mirrored(self, names: set[str]) -> list[RunDetail]:
        return [run for peer in self._known() for name, run in peer.runs().items() if name in names]

    async def inbox(self) -> list[RunDetail]:
        """Other machines' runs that need a person.

        A machine that shares no key may be a colleague's, and is left out.
        """
        peers = await self._look(FIRST_LOOK_SECONDS)
        return [run for peer in peers if peer.wire for run in peer.runs().values() if run.needs_person]

    async def listing(self, ours: list[RunDetail], project: str | None, team: str | None) -> list[RunDetail]:
        """Our runs and other machines', newest first. A project is known across machines by the name of its folder."""
        theirs = [
            run
            for peer in await self._look(FIRST_LOOK_SECONDS)
            for run in peer.runs().values()
            if (not project or run.project.rpartition("/")[2] == project.rpartition("/")[2])
            and (not team or run.team.lower() == team.lower())
        ]
        return sorted([*ours, *theirs], key=lambda run: run.created_at, reverse=True)

    async def locate(self, prefix: str) -> tuple[Peer, RunDetail] | None:
        """The owner of a run that is not this machine's."""
        prefix = prefix.lower().removeprefix("teamrun-")
        for afresh in (False, True):
            peers = await self._look(LOCATE_SECONDS, afresh=afresh)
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
        peers = await self._look(FIRST_LOOK_SECONDS, afresh=True)
        return [
            itself(self._resources, self._temporal, self.sharing.note),
            *sorted(map(_describe, peers), key=lambda machine: machine.name),
        ]

    async def named(self, name: str) -> Peer | None:
        """The peer of that name, or None for this machine."""
        for afresh in (False, True):
            peers = await self._look(LOCATE_SECONDS, afresh=afresh)
            found = [peer for peer in peers if name in {peer.id, peer.name, peer.ssh and peer.ssh.host.host}]
            if len(found) > 1:
                ids = ", ".join(peer.id for peer in found)
                raise BadInputError(f'Several machines are called "{name}". Name one by its id: {ids}.')
            if found or name in {self._temporal.machine, self._temporal.task_queue}:
                return next(iter(found), None)
        known = ", ".join([self._temporal.machine, *(peer.name for peer in peers)])
        raise NotFoundError(f'There is no machine "{name}". Known are: {known}. Add one with `teamrun machines add`.')

    async def add(self, host: SshHost) -> Machine:
        wire, name = SshWire(host), host.name or host.host
        with ExitStack() as unless_added:
            unless_added.callback(wire.close)
            machine = await _greet(wire)
            if machine == self._temporal.task_queue:
                raise BadInputError(f"{host.host} is this very machine. Name another.")
            if any(peer.name == name and peer.id != machine for peer in self._known()):
                raise BadInputError(f'Another machine is called "{name}". Remove it, or give this one a --name.')
            save_hosts(self.home, load_hosts(self.home) | {machine: host})
            unless_added.pop_all()
        peer = self._peer(machine)
        peer.forget()
        peer.ssh = wire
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
            await self.namespace.take_down(peer.id)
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
            self._envelope = self._load_envelope()
            if self._temporal.sealer:
                self._temporal.sealer.read_keys()
            if self._endpoint:
                self._endpoint.envelope = self._envelope
            await self._look(LOCATE_SECONDS, afresh=True)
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


async def _greet(wire: SshWire) -> str:
    try:
        answer = await fetch(wire, Opening(method="POST", path="/api/machines/self"))
        return Machine.model_validate_json(answer.body, extra="ignore").id
    except (LinkDownError, ValueError) as error:
        cause = error if isinstance(error, LinkDownError) else "what answers is not this version of teamrun"
        host = wire.host.host
        raise TeamrunError(
            f"{host} cannot be added: {cause}. `ssh {host}` must work without a prompt, and teamrun must be "
            "installed there; --program says where."
        ) from None


async def _ask(peer: Peer, prefix: str) -> tuple[Peer, RunDetail] | None:
    """Asks a peer for a run that is too new, too old or dismissed to be mirrored."""
    with suppress(LinkDownError, ValueError):
        answer = await peer.fetch(Opening(method="GET", path=f"/api/runs/{prefix}"))
        if answer.status == HTTPStatus.OK:
            return peer, peer.titled(RunDetail.model_validate_json(answer.body, extra="ignore"))
    return None
