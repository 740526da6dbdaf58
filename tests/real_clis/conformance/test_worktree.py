"""Every agent CLI works in a worktree, which lies outside the folder that the user has trusted."""

from tests.real_clis.conformance.stage import complete, staged
from tests.support.product import chain


def test_it_has_the_team_tools_in_an_own_checkout(theatre, tmp_path, cli):
    with staged(theatre, tmp_path, [cli]) as stage:
        definition = chain({"id": "build", "provider": cli, "ownWorktree": True})
        now = stage.play(definition, {"build": [complete("build")]})
        assert (now["status"], now["stalled"]) == ("awaiting-finalization", None), stage.run.story()
