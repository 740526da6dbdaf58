"""Items' worktrees, and their work's way into the run's workspace."""

import pytest

from teamrun.activities import git as layer
from teamrun.activities.git import items, large_files
from teamrun.activities.git.applying import apply
from teamrun.activities.git.tree_merges import combine
from tests.support.repositories import build, commit, contents, git, stage, write
from tests.unit.activities.git.helpers import collect_garbage, saved_file, unignored, worktrees


def work(root, name, files):
    """An item's worktree, and its candidate."""
    place = items.cut_item("run", name, layer.snapshot(root)).path
    base = layer.snapshot(place).tree
    write(place, files)
    return place, items.save_candidate("run", place, base)


def land(root, journal, **candidates):
    combined = combine("run", root, candidates)
    assert not combined.conflicts
    return apply("run", combined, journal)


@pytest.mark.parametrize("kind", ["no-commit", "submodules", "conversions"])
def test_items_see_uncommitted_work_and_merge_around_it(kind, tmp_path):
    user = build(kind, tmp_path)
    root, mine = user.root, user.fingerprint()
    write(root, {"PLAN.md": "one\n\n\n\ntwo\n"})
    first, one = work(root, "build/one", {"PLAN.md": "one: done\n\n\n\ntwo\n", "one.txt": "1\n"})
    second, two = work(root, "build/two", {"PLAN.md": "one\n\n\n\ntwo: done\n", "build/out": "made\n"})
    assert items.cut_item("run", "build/one", layer.snapshot(root)) == layer.Checkout(first, fresh=False)
    commit(first, {"committed.txt": "by the agent\n"})
    one = items.save_candidate("run", first, one.base)
    assert items.remove_item(root, "run", "build/one", one) == []
    assert saved_file(root, items.remove_item(root, "run", "build/two", two)[0], "build/out") == "made"
    assert (first.exists(), second.exists(), worktrees(root)) == (False, False, [root])

    combined = combine("run", root, {"one": one, "two": two})
    collect_garbage(root)
    scratch = items.scratch_checkout("run", "merge", combined.files)
    span = apply("run", combined, tmp_path / "journal")
    assert contents(scratch) == unignored(root)
    assert (root / "PLAN.md").read_text() == "one: done\n\n\n\ntwo: done\n"
    assert [change.path for change in layer.changes(root, span.before, span.after)] == sorted({*one.paths, *two.paths})
    assert (span.after.tree, user.fingerprint()) == (combined.files.tree, mine)
    assert apply("run", combined, tmp_path / "journal") == span


def test_a_conflict_goes_back_with_markers_which_never_land(root, tmp_path):
    _, one = work(root, "one", {"app.txt": "one\n", "new.txt": "new\n"})
    place, two = work(root, "two", {"app.txt": "two\n", "NEWS": "Changes\n=======\n"})
    assert combine("run", root, {"one": one, "two": two}).conflicts == {"two": ["app.txt"]}
    onto = land(root, tmp_path / "first", one=one).after

    updated = items.update_item("run", place, two, onto)
    assert items.update_item("run", place, two, onto) == updated
    assert (updated.conflicts, updated.remarks) == (["app.txt"], ["CONFLICT (content): Merge conflict in app.txt"])
    assert [line[-9:] for line in (place / "app.txt").read_text().splitlines()] == [
        *("^{/yours}", "two", "=======", "one", "{/theirs}")
    ]
    for unresolved in ({}, {"app.txt": "two\n=======\none\n"}):
        write(place, unresolved)
        marked = items.save_candidate("run", place, updated.base, updated.conflicts)
        assert combine("run", root, {"two": marked}).conflicts == {"two": ["app.txt"]}

    write(place, {"app.txt": "both\n", "sample": "<<<<<<< a\n", ".gitattributes": "sample conflict-marker-size=20\n"})
    resolved = items.save_candidate("run", place, updated.base, updated.conflicts)
    assert "new.txt" not in resolved.paths
    land(root, tmp_path / "second", two=resolved)
    assert unignored(root) == contents(place)


def test_a_landing_leaves_alone_what_a_person_has_changed(root, tmp_path):
    combined = combine("run", root, {"one": work(root, "one", {"app.txt": "one\n"})[1]})
    write(root, {"docs/guide.txt": "mine\n"})
    assert apply("run", combined, tmp_path / "journal") is None
    original = (root / "app.txt").read_text()
    write(root, {"app.txt": "mine\n"})
    assert apply("run", combined, tmp_path / "journal", insist=True) is None
    write(root, {"app.txt": original})
    span = apply("run", combined, tmp_path / "journal", insist=True)
    assert [change.path for change in layer.changes(root, span.before, span.after)] == ["app.txt"]
    assert (root / "docs/guide.txt").read_text() == "mine\n"


def test_ignored_and_large_files_are_neither_lost_nor_overwritten(root, tmp_path, monkeypatch):
    monkeypatch.setattr(large_files, "LARGE_BYTES", 1000)
    write(root, {"mine.bin": "m" * 2000})
    other, idle = work(root, "other", {})
    place, one = work(root, "one", {"made.bin": "x" * 2000, ".gitignore": ".env\nbuild/\ntool.sh\n"})
    stage(place, {"build/wanted": "forced\n"})
    one = items.save_candidate("run", place, one.base)
    items.remove_item(root, "run", "one", one)
    assert not place.exists()

    combined = combine("run", root, {"one": one})
    scratch = items.scratch_checkout("run", "merge", combined.files)
    span = apply("run", combined, tmp_path / "first")
    assert contents(scratch) == unignored(root)
    assert {"mine.bin", "made.bin", "tool.sh", "build/wanted"} <= contents(root).keys()
    assert git(root, "cat-file", "blob", f"{span.after.tree}:build/wanted") == "forced"
    assert not {"made.bin", "build/wanted"} & contents(items.scratch_checkout("run", "merge", combined.base)).keys()

    updated = items.update_item("run", other, idle, span.after)
    assert (other / "made.bin").read_text() == "x" * 2000
    stage(other, {".env": "OTHER=1\n"})
    theirs = items.save_candidate("run", other, updated.base)
    assert theirs.paths == [".env"]
    with pytest.raises(layer.GitError, match=r"would overwrite ignored files in .*: \.env"):
        land(root, tmp_path / "second", other=theirs)
