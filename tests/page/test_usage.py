from playwright.sync_api import expect

from tests.page.browser import use_project, visit
from tests.support.playbook import Playbook, complete, real_product
from tests.support.product import chain
from tests.support.scripted_model import USAGE


def test_the_page_shows_the_tokens_that_the_model_server_reported(browser, tmp_path, project):
    with real_product(tmp_path / "user", Playbook(lambda *_: [complete()]), [project]) as product:
        use_project(product, project)
        run = product.start(chain({"id": "dev", "provider": "codex"}), project)
        with visit(browser, product) as page:
            page.goto(f"/runs/{run.id}")
            run.until(lambda now: not now["moving"] and now["agents"][0]["console"] == "idle")
            served = sum(USAGE.values()) * len(product.model.requests)
            expect(page.get_by_role("region", name="About this run")).to_contain_text(f"{served} tokens · cost unknown")
