import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.integration.api.test_notifications import Receiver
from tests.integration.backlog.helpers import add_trigger, ok, parking_team, runs_in
from tests.real_clis.test_usage import limit_reply
from tests.support.playbook import Playbook, complete, real_product
from tests.support.product import Run, chain, new_project, until


def fire(product, trigger):
    return ok(product.http.post(f"/api/triggers/{trigger['id']}/fire"))


def test_quotas_block_a_launch_by_count_tokens_dollars_and_limit_and_tell_a_receiver(tmp_path):
    project = new_project(tmp_path / "project")
    with Receiver() as receiver, real_product(tmp_path / "user", None, [project]) as product:
        product.env["CLAUDE_CODE_OAUTH_TOKEN"] = product.env.pop("ANTHROPIC_AUTH_TOKEN")  # only that has limits
        product.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
        # A trigger has no shell behind it, and finds the CLI as a login would.
        Path(product.env["HOME"], ".profile").write_text(f"export PATH={shlex.quote(product.env['PATH'])}\n")
        product.env["SHELL"] = "/bin/sh"
        product.model.script = Playbook(lambda *_: [complete()])
        claude = add_trigger(product, project, webhook="github", agent="claude", task="Look round.")
        scripted = add_trigger(product, project, webhook="github", team=parking_team(project))

        def judge(trigger, **rule):
            product.configure({"quotas": [rule], "notify": [f"json://{receiver.place}"]})
            return fire(product, trigger)

        first = judge(claude, provider="claude", tokens=1)
        assert first["outcome"] == "started", first["detail"]
        run = Run(product, first["run"])
        run.until(lambda now: not now["moving"] and now["usage"]["costUsd"])
        assert "of 1 tokens were spent" in judge(claude, provider="claude", tokens=1)["detail"]
        until(lambda: "Quota rule 1 (claude) blocks it" in receiver.call()["message"])
        run.steer("finish")
        assert "of $0.0001 was spent" in judge(scripted, costUsd=0.0001)["detail"]
        run.until(lambda now: now["status"] == "finished")
        assert "quota still counts" in product.json("prune", "--older-than", "0")["kept"][run.id]

        for rule in [{"provider": "scripted"}, {"account": "work"}, {"hours": 1e-6}]:
            assert judge(scripted, tokens=1, **rule)["outcome"] == "started"
        product.configure({"quotas": [{"provider": "scripted", "launches": 4}]})
        with ThreadPoolExecutor(3) as pool:
            outcomes = sorted(pool.map(lambda _: fire(product, scripted)["outcome"], range(3)))
        assert outcomes == ["blocked", "blocked", "started"]

        product.model.script = lambda request: limit_reply(request, int(time.time()) + 7200)
        product.start(chain({"id": "dev", "provider": "claude"}), project, workspace="share")
        until(lambda: any(each["kind"] == "limit" for each in product.get("/api/notifications")))
        assert "claude is at its usage limit" in judge(claude, notAtLimit=True)["detail"]
        assert len(runs_in(product, project)) == 6
