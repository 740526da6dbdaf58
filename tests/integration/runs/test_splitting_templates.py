"""The templates that split their work, rehearsed."""

import pytest

SENT_BACK = ["--outcome", "build/review:approved=false", "--outcome", "build/review:approved=true"]


@pytest.mark.parametrize(
    ("template", "options", "path", "items"),
    [
        ("split-and-build", SENT_BACK, ["plan", "build", "verify"], {"first": "kept", "second": "kept"}),
        ("best-of-three", [], ["race", "race/judge"], {"small": "kept", "thorough": "dropped", "clean": "dropped"}),
        ("audit", ["--input", "area=api"], ["survey", "review", "rank"], {"first": "kept", "second": "kept"}),
    ],
)
def test_it_reaches_its_end(product, project, template, options, path, items):
    run = product.json("teams", "rehearse", template, *options, cwd=project)
    assert (run["outcome"], run["path"]) == ("unchecked", path)
    assert {item["id"]: item["status"] for item in run["items"]} == items
