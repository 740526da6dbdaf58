"""A read-only step builds and tests, for a user who is not root. With CARGO set to cargo's path, also in Rust."""

import os
import shlex
import sys
from pathlib import Path

from tests.support import real_clis
from tests.support.package_index import GREETING, PACKAGE, PackageIndex
from tests.support.product import TEAMRUN, Product, chain, new_project, step, team, until
from tests.support.repositories import commit

CARGO = os.environ.get("CARGO")
FILES = {
    "package.json": f'{{"dependencies": {{"{PACKAGE}": "1.0.0"}}}}',
    "app.test.js": f'require("node:test")("greets", () => console.log(require("{PACKAGE}")));',
    "lib/app.py": "STATE = 'first'\n",
    "test_app.py": "from lib import app\nprint('python sees', app.STATE)\n",
    "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n",
}
BUILDS = [
    "echo user $(id -u)",
    "test ! -e .venv",
    "python3 -m venv --without-pip .venv",
    ".venv/bin/python -m trace --count --coverdir coverage test_app.py",
    "npm install --silent",
    "NODE_V8_COVERAGE=coverage node --test",
    *(["RUSTFLAGS='-C instrument-coverage' cargo test --lib", "ls *.profraw"] if CARGO else []),
    "ls coverage/*app.cover coverage/*.json",
    "! git commit --allow-empty --message Mine",
    "echo built",
]
EDGES = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"good": False}), ("qa", "end", {"good": True})]


def without_root(folder):
    """Root becomes a plain user in a namespace of its own, with no privilege left."""
    if os.geteuid():
        return TEAMRUN
    program = folder / "teamrun-as-a-user"
    program.write_text(f'#!/bin/sh\nexec unshare --map-user=1000 --map-group=1000 {shlex.quote(str(TEAMRUN))} "$@"\n')
    program.chmod(0o755)
    return program


def contents(project):
    files = (path for path in project.rglob("*") if path.relative_to(project).parts[0] != ".git")
    return {path: path.is_file() and path.read_bytes() for path in files}


def test_it_builds_in_a_layer_that_follows_the_work_and_never_reaches_it(tmp_path):
    (home := tmp_path / "user").mkdir()
    project = new_project(tmp_path / "project")
    commit(project, FILES)
    expected = contents(project) | {project / "lib/app.py": b"STATE = 'second'\n"}
    build = f"({' && '.join(BUILDS)}) > ~/seen/cycle-$(ls ~/seen | wc -l) 2>&1"
    mend = "echo \"STATE = 'second'\" > new && mv new lib/app.py"
    qa = [
        {"run": build, "flags": {"good": False}},
        {"run": f"{build}; echo cheat > lib/app.py; rm -r src", "flags": {"good": True}},
    ]
    definition = team([step("dev", {}, {"run": mend}), step("qa", *qa, readOnly=True)], EDGES, mode="team")
    path = [Path(sys.executable).parent, real_clis.BIN, *([Path(CARGO).parent] if CARGO else []), "/usr/bin", "/bin"]
    with PackageIndex(home) as index:
        env = index.env | {"PATH": os.pathsep.join(map(str, path))}
        with Product(home, {"sandbox": {"folders": ["~/seen"]}}, env, sandbox=True) as product:
            product.program = without_root(tmp_path)
            run = product.start(definition, project)
            assert run.wait()["path"] == ["dev", "qa", "dev", "qa"], run.story()
            assert run.get()["status"] == "awaiting-finalization", run.story()
            (refused,) = run.acts("refused")
            assert "changed its own view of lib/app.py, src" in refused["answer"]
    for file, state in zip(sorted((home / "seen").iterdir()), ("first", "second"), strict=True):
        output = file.read_text()
        assert all(words in output for words in (f"python sees {state}", GREETING, "built\n")), output
        assert "user 0\n" not in output
    assert contents(project) == expected


def test_what_changes_meanwhile_is_not_put_down_to_it(tmp_path):
    project = new_project(tmp_path / "project")
    with Product(tmp_path / "user", sandbox=True) as product:
        wait = {"run": 'until [ -e "$TEAMRUN_SCRIPTED_LOGS/go" ]; do sleep 0.1; done'}
        run = product.start(chain(step("qa", wait, readOnly=True)), project)
        until(lambda: run.briefs("qa"))
        (project / "app.txt").write_text("the person's\n")
        (product.logs / "go").touch()

        assert run.wait()["status"] == "awaiting-finalization", run.story()
        assert "Changed by others while the read-only qa worked: M app.txt" in str(run.get("report"))
        assert "Nothing to commit" in run.steer("merge")["message"]
