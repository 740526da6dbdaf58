"""One seeded chunk of the campaign: runs go on side by side while faults strike."""

import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial

import psutil

from tests.campaigns.faults import blows
from tests.campaigns.faults.descendants import Descendants
from tests.campaigns.faults.disturber import Disturber
from tests.campaigns.faults.model import Model
from tests.campaigns.faults.player import Player
from tests.campaigns.faults.racer import Racer
from tests.campaigns.faults.splitter import Splitter
from tests.support import real_clis
from tests.support.product import Product, until
from tests.support.scripted_model import ScriptedModel

# Of every 25 faults. They are dealt like cards, so that even a small chunk has its share of each.
DECK = {"agent": 9, "temporal": 4, "service": 4, "host": 2, "everything": 2, "freeze": 3, "long freeze": 1}
PAST_THE_HEARTBEAT_SECONDS = 11.5
MAX_RUNS = 200


def deal(seed, count):
    chance, cards = random.Random(seed), list(Counter(DECK).elements())
    decks = (chance.sample(cards, len(cards)) for _ in itertools.count())
    return list(itertools.islice(itertools.chain.from_iterable(decks), count))


class Campaign:
    def __init__(self, folder, seed, *, real=False, runs=3, rewinds=2, sandbox=True):
        """A third of the `runs` split. Beside them, one at a time is cancelled, told or rewound (`rewinds` times)."""
        self.rewinds, self._seed, self._disturbers = rewinds, seed, []
        self._folder, self._chance, self._runs = folder, random.Random(seed), runs
        self._numbers, self._players, self._over = itertools.count(), [], threading.Event()
        self.model = Model() if real else None
        self.product = self.http = None
        self.descendants = Descendants()
        self.last_fault = 0
        self._sandbox, self.check_logs, self.hosts_killed = sandbox, folder / "checks", []
        self.check_logs.mkdir()

    def project(self, number):
        return self._folder / f"project-{number}"

    def run(self, faults):
        return self._tally(partial(self._strike_all, faults)) | {"faults": Counter(faults)}

    def race(self, count):
        """With no faults: so many split runs are steered at random moments."""
        racers = []
        result = self._tally(partial(self._race_all, count, racers))
        return result | {"faults": {}, "races": count, "deeds": Counter(deed for each in racers for deed in each.did)}

    def _tally(self, play):
        with self.descendants:
            violations = self._in_a_fresh_home(play)
            violations += [("orphan process", f"after the stop: {each}") for each in self.descendants.alive().values()]
        return {
            "real": bool(self.model),
            "runs": len(self._players),
            "splits": sum(isinstance(player, Splitter) for player in self._players),
            "controls": Counter(control for disturber in self._disturbers for control in disturber.did),
            "violations": violations,
        }

    def _in_a_fresh_home(self, play):
        with ExitStack() as stack:
            env = {}
            if self.model:
                url, trusted = stack.enter_context(ScriptedModel(self.model)).url, map(self.project, range(MAX_RUNS))
                env = real_clis.prepare_home(self._folder / "home", url, trusted=trusted)
            settings = {"maxAgents": 4 * self._runs + 2, "sandbox": {"folders": [str(self.check_logs)]}}
            self.product = product = Product(self._folder / "user", settings, env, sandbox=self._sandbox)
            stack.callback(product.cli, "stop")
            self.http = product.http
            stack.callback(self.http.close)  # which ends the players, if the campaign is cut short
            violations = play(ThreadPoolExecutor(self._runs + 1))
            daemons = {blows.pid(product, name) for name in ("host", "service", "temporal")}
            left = [words for process, words in self.descendants.alive().items() if process.pid not in daemons]
            violations += [("placeholder", str(folder)) for folder in product.home.sandboxes.glob("*")]
            return violations + [("orphan process", words) for words in left]

    def _strike_all(self, faults, pool):
        players = [pool.submit(self._keep_playing, Splitter if lane % 3 == 1 else Player) for lane in range(self._runs)]
        players.append(pool.submit(self._keep_disturbing))
        try:
            for kind in faults:
                self._strike(kind)
        finally:
            self._over.set()
        return [violation for player in players for violation in player.result()]

    def _race_all(self, count, racers, pool):
        racers += [Racer(self, number, random.Random(f"{self._seed} {number}")) for number in range(count)]
        found = list(pool.map(Racer.play, racers))
        # What was under way at a cancel may leave something only later.
        late = (each.remains() for each, violations in zip(racers, found, strict=True) if not violations)
        logs = (self.product.home.logs / f"{name}.log" for name in ("host", "service"))
        crashes = [("server error", f"a traceback in {log}") for log in logs if "Traceback" in log.read_text()]
        return [*itertools.chain(*found, *late), *crashes]

    def _keep_playing(self, person):
        violations = []
        while not self._over.is_set():
            self._players.append(player := person(self, next(self._numbers)))
            violations += player.play()
        return violations

    def _keep_disturbing(self):
        violations, chance = [], random.Random(f"{self._seed} disturbs")
        while not self._over.is_set():
            self._disturbers.append(disturber := Disturber(self, next(self._numbers), chance))
            violations += disturber.play()
        return violations

    def _targets(self):
        """The consoles of runs under way, each with whether it is busy. With real CLIs, only theirs."""
        alive = blows.consoles(self.product)
        return [
            (alive[view["id"], agent["id"]], agent["console"] != "idle")
            for view in [player.view for player in self._players]
            if view
            for agent in view["agents"]
            if (view["id"], agent["id"]) in alive and not (self.model and agent["provider"] == "scripted")
        ]

    def _strike(self, kind):
        product, chance = self.product, self._chance
        pause, luck, length = chance.uniform(0, 3 if self.model else 1.2), chance.random(), chance.uniform(0.2, 2)
        frozen = chance.choice([None, None, None, "service", "temporal", "host"])
        if chance.random() < 0.8:  # the others strike while it is still recovering from the last
            blows.await_service(product)
        if self.model:
            until(self._targets, "a real CLI to be running")
        time.sleep(pause)
        self.hosts_killed += [time.time()] * (kind in {"host", "everything"})
        if kind == "agent":
            until(lambda: self._kill_agent(luck), "an agent to kill")
        elif kind == "everything":
            blows.kill_everything(product)
            product.cli("runs")
        elif kind.endswith("freeze"):
            blows.freeze(product, *((length, frozen) if kind == "freeze" else (PAST_THE_HEARTBEAT_SECONDS + length,)))
        else:
            blows.kill(product, kind)
        self.last_fault = time.monotonic()

    def _kill_agent(self, luck):
        targets = [process for process, busy in self._targets() for _ in range(8 if busy else 1)]
        with suppress(psutil.NoSuchProcess, IndexError):
            console = targets[int(luck * len(targets))]
            # In a sandbox: the CLI, or one of the programs around it.
            random.Random(luck).choice(blows.layers_of(console)).kill()
            return True
        return False
