from teamrun.store.home import Home
from teamrun.store.skills import copies_for_run, original_folders
from tests.support.repositories import write


def test_a_skill_is_denied_unless_the_work_is_in_its_own_repository(tmp_path):
    home, repository = Home(tmp_path / "home"), tmp_path / "tidy"
    write(tmp_path, {"tidy/SKILL.md": "Tidy up.\n"})
    (tmp_path / "linked").symlink_to(repository)
    copies_for_run(home, "r1", {"tidy": str(tmp_path / "linked" / "SKILL.md")})

    assert original_folders(home, "r1", tmp_path) == [repository]
    assert original_folders(home, "r1", repository) == []
    assert original_folders(home, "r1", repository / ".worktrees" / "r1") == []
