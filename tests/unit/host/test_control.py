from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from teamrun.host import control
from teamrun.store.home import Home


def test_asking_from_several_threads_leaves_the_current_folder_as_it_was(tmp_path, monkeypatch):
    home = Home(tmp_path / "home")
    home.create()
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        assert not any(pool.map(lambda _: control.ask(home, "status"), range(2000)))
    assert Path.cwd() == tmp_path
