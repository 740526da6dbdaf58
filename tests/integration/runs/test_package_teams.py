"""A team in a monorepo's package."""

from tests.support.product import Run, chain, step
from tests.support.runs import save_team


def test_it_is_found_from_its_package_and_its_agents_are_told_the_folder(product, project):
    package = project / "services/api"
    save_team(package, chain(step("dev")))
    run = Run(product, product.json("run", "ours", "a task", "--detach", cwd=package)["id"])

    assert run.wait()["status"] == "awaiting-finalization", run.story()
    assert "about the folder services/api/ of the repository" in run.briefs("dev")[0]
