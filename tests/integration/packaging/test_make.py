import shutil
import subprocess

from tests.integration.packaging.install import CHECKOUT
from tests.support.repositories import write


def make(folder, *arguments):
    command = [shutil.which("make"), "--file", CHECKOUT / "Makefile", *arguments]
    return subprocess.run(
        command, cwd=folder, env={"PATH": "/usr/bin:/bin"}, capture_output=True, text=True, check=False
    )


def test_an_unfit_python_is_named_and_leaves_no_environment_that_the_next_try_would_keep(tmp_path):
    write(tmp_path, {"pyproject.toml": "", "constraints.txt": ""})
    done = make(tmp_path, "install", "PYTHON=false")
    assert done.returncode
    assert "needs Python 3.11 or later" in done.stderr
    assert "make install PYTHON=" in done.stderr
    assert not (tmp_path / ".venv").exists()


def test_the_page_is_built_again_after_a_change_at_any_depth(tmp_path):
    source, modules = "ui/src/parts/fields/text.tsx", "ui/node_modules/.package-lock.json"
    write(tmp_path, dict.fromkeys([source, modules, "ui/public/icon.svg", "api/static/index.html"], ""))
    plan = ["--dry-run", "--assume-old", modules, "page"]
    assert "build" not in make(tmp_path, *plan).stdout
    assert "build" in make(tmp_path, *plan, "--assume-new", source).stdout
