import pytest

from teamrun.activities.git import diff, snapshot
from teamrun.activities.git.diffs import progress, text_of
from teamrun.domain.errors import BadInputError, NotFoundError
from teamrun.domain.snapshot import Change
from tests.support.repositories import ODD_NAMES, git, write


def tree_with(root, files):
    write(root, files)
    return snapshot(root).tree


def test_a_moved_file_is_one_change_only_if_that_is_asked_for(root):
    before = snapshot(root)
    (root / "app.txt").rename(root / "moved.txt")
    write(root, {"next.txt": "new\n"})
    after = snapshot(root)
    assert [change.status for change in diff(root, before, after).changes] == ["D", "A", "A"]
    moved = diff(root, before, after, renames=True)
    assert moved.changes == [Change(status="R", path="moved.txt"), Change(status="A", path="next.txt")]
    assert "rename from app.txt" in moved.patch


def test_progress_holds_what_was_taken_back_and_nothing_of_others(root):
    earlier = (tree_with(root, {"undone": "0"}), tree_with(root, {"undone": "1", "same": "1", "more": "1"}))
    for name in ("same", "more"):
        (root / name).unlink()
    now = (tree_with(root, {"undone": "0", "theirs": "1"}), tree_with(root, {"same": "1", "more": "2"}))
    assert git(root, "diff", "--name-only", *progress(root, earlier, now)).split() == ["more", "undone"]
    with pytest.raises(NotFoundError, match="no longer has"):
        progress(root, ("0" * 40, now[1]), now)


def test_only_a_file_of_the_tree_is_read_and_only_up_to_the_limit(root):
    tree = tree_with(root, dict.fromkeys(ODD_NAMES, "text\n"))
    assert {text_of(root, tree, name, 5) for name in ODD_NAMES} == {"text\n"}
    for path in (".env", "docs", "", "../project/app.txt", "app.txt\0", "a blob 1"):
        with pytest.raises(NotFoundError):
            text_of(root, tree, path, 100)
    with pytest.raises(BadInputError, match="too large"):
        text_of(root, tree, "app.txt", 5)
