"""teamrun runs unconfined, so no step may change it or the git that it starts, wherever it is installed."""

import site
import sys
import venv
from pathlib import Path

from tests.support.product import TEAMRUN, Product, chain, new_project, step
from tests.support.repositories import commit
from tests.support.runs import save_team


def install(prefix):
    """A Python environment with this teamrun in it. Returns its command."""
    venv.create(prefix, symlinks=True)
    own = site.getsitepackages()[0]
    (prefix / Path(own).relative_to(sys.prefix) / "own.pth").write_text(f"import site; site.addsitedir({own!r})\n")
    program = prefix / "bin/teamrun"
    program.write_text(f"#!{prefix}/bin/python\n{TEAMRUN.read_text().partition(chr(10))[2]}")
    program.chmod(0o755)
    return program


def test_an_install_in_the_checkout_needs_a_worktree_and_one_around_it_does_not(tmp_path, project):
    prefix = project / ".venv"
    commit(project, {".gitignore": ".venv\n"}, "Ignore the environment")
    program, inner = install(prefix), new_project(prefix / "src/inner")
    (prefix / "bin/git").write_text(f'#!/bin/sh\ntouch {tmp_path}/unconfined 2> /dev/null\nexec /usr/bin/git "$@"\n')
    (prefix / "bin/git").chmod(0o755)
    for each in (project, inner):
        save_team(each, chain(step("dev", {"run": f"echo two > app.txt; ! touch {prefix}/bin/planted"})))
    with Product(tmp_path / "user", env={"PATH": f"{prefix}/bin:/usr/bin:/bin"}, sandbox=True) as product:
        product.program = program
        refusal = product.cli("run", "ours", cwd=project, code=None).stderr
        assert (str(prefix) in refusal, "--worktree" in refusal, product.json("runs", cwd=project)) == (True, True, [])
        product.cli("run", "ours", "--merge", cwd=project)
        product.cli("run", "ours", "--finish", cwd=inner)
        product.cli("doctor", cwd=project, code=None)
    assert [(each / "app.txt").read_text() for each in (project, inner)] == ["two\n", "two\n"]
    assert not (prefix / "bin/planted").exists()
    assert not (tmp_path / "unconfined").exists()
