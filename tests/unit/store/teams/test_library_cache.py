"""A team is parsed only if it may be the one that is wanted, and only once."""

import pytest

from teamrun.store.home import Home
from teamrun.store.teams import TeamLibrary, file
from tests.unit.store.teams.samples import PROVIDERS


@pytest.fixture
def library(tmp_path):
    home = Home(tmp_path)
    home.teams.mkdir()
    for slug, name in {"a": "Night shift", "b": "Day\n  shift", "c": r'"Caf\u00e9"', "d": "'Bob''s'"}.items():
        (home.teams / f"{slug}.yaml").write_text(f"name: {name}\n")
    return TeamLibrary(home, None, PROVIDERS, "claude")


@pytest.fixture
def parsed(monkeypatch):
    texts, parse = [], file.parse
    monkeypatch.setattr(file, "parse", lambda text: texts.append(text) or parse(text))
    return texts


@pytest.mark.parametrize(("name", "slug"), [("night SHIFT", "a"), ("Day shift", "b"), ("café", "c"), ("Bob's", "d")])
def test_a_name_is_found_however_it_is_written(library, tmp_path, name, slug):
    assert library.find(name, tmp_path).slug == slug


def test_a_search_parses_only_likely_files_and_a_file_only_when_it_has_changed(library, tmp_path, parsed):
    (tmp_path / "teams/c.yaml").unlink()
    for _ in range(2):
        found = library.find("Night shift", tmp_path)
    found.path.write_text("name: Late shift\n")
    assert library.find("a", tmp_path).name == "Late shift"
    assert parsed == ["name: Night shift\n", "name: Late shift\n"]
