"""Trying a team's checks leaves nothing in the repository."""

import asyncio
import os

from teamrun.domain.team import Team
from teamrun.service.teams.check_trial import Trier, try_checks
from teamrun.store.home import Home
from tests.support.product import chain, step, until
from tests.support.repositories import commit, git, write
from tests.support.runs import save_team


def test_a_trial_that_is_given_up_leaves_neither_checkout_nor_ref(project, tmp_path):
    began, go = tmp_path / "began", tmp_path / "go"
    commit(project, {".gitattributes": "app.txt filter=slow\n"})
    git(project, "config", "filter.slow.smudge", f"touch {began}; until test -e {go}; do sleep 0.05; done; cat")
    write(project, {"draft.txt": "not committed\n"})
    team = Team.model_validate(chain(step("dev", check="true", ownWorktree=True)))

    async def give_up():
        trying = asyncio.create_task(
            try_checks(Trier(Home(tmp_path / "home"), project, os.environ, asyncio.sleep), team)
        )
        await asyncio.to_thread(until, began.exists)
        trying.cancel()
        go.touch()
        await asyncio.wait([trying])

    asyncio.run(give_up())
    assert len(git(project, "worktree", "list").splitlines()) == 1
    assert git(project, "for-each-ref", "refs/teamrun") == ""


def test_what_a_trials_commands_build_does_not_keep_its_checkout(product, project):
    save_team(project, chain(step("dev", check="git init built", ownWorktree=True)))
    product.cli("teams", "check", "ours", "--run", cwd=project)
    assert len(git(project, "worktree", "list").splitlines()) == 1
