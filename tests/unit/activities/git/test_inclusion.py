import pytest

from teamrun.activities.git.inclusion import lacks_work
from tests.support.repositories import commit, git, initialize


@pytest.mark.parametrize("start", ["", "\0"], ids=["text", "binary"])
def test_squashed_work_is_there_from_then_on_whatever_changes_the_same_lines(tmp_path, start):
    root = initialize(tmp_path)
    commit(root, {"log": f"{start}first\n"})
    git(root, "switch", "--quiet", "--create", "work")
    work = commit(root, {"log": f"{start}first\nours\n"})
    git(root, "switch", "--quiet", "--create", "rival", "main")
    commit(root, {"log": f"{start}first\ntheirs\n"})
    git(root, "switch", "--quiet", "main")
    assert lacks_work(root, "main", work)
    assert lacks_work(root, "rival", work)

    commit(root, {"log": f"{start}first\nours\n"}, "Squashed")
    assert not lacks_work(root, "main", work)
    commit(root, {"log": f"{start}first\nours, reworded\n"})
    assert not lacks_work(root, "main", work)
