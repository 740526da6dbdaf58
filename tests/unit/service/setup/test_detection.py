"""Miniature projects, and the commands that are found in them."""

import json

import pytest

from teamrun.service.setup.detection import NOTHING_FOUND, find_candidates, propose
from teamrun.service.setup.folders import Folder
from teamrun.service.setup.trial import Choice, save
from teamrun.store.home import Home
from tests.support import repositories

PROGRAMS = "npm pnpm yarn bun uv poetry pdm pipenv go cargo mvn gradle"
PIP = "python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install"
ACTIVATED = 'PATH="$PWD/.venv/bin:$PATH"'
PYTEST = f"{ACTIVATED} python3 -m pytest"
TESTED = {"tests/test_it.py": ""}
PYPROJECT = '[project]\nname = "it"\n'


def package(test="node --test", **keys):
    return json.dumps({"scripts": {"test": test}, "devDependencies": {"left-pad": "1"}, **keys})


def workflow(*commands):
    steps = "".join(f"      - name: run\n        run: |\n          {command}\n" for command in commands)
    return {".github/workflows/ci.yml": f"on: push\njobs:\n  test:\n    steps:\n{steps}"}


@pytest.fixture
def find(tmp_path):
    def find(files, programs=PROGRAMS):
        for program in programs.split():
            repositories.write(tmp_path, {f"bin/{program}": ""})
            (tmp_path / "bin" / program).chmod(0o755)
        repositories.write(tmp_path / "project", files)
        top = Folder(tmp_path / "project", list(files), {"PATH": str(tmp_path / "bin")})
        return [(each.setup, each.check) for each in find_candidates(top)], " ".join(top.notes)

    return find


PROJECTS = {
    "pip with extras": (
        TESTED | {"pyproject.toml": PYPROJECT + "[project.optional-dependencies]\ndev = []\ntest = []\ndocs = []\n"},
        (f"{PIP} -e '.[test]' pytest", PYTEST),
    ),
    "requirements": (
        TESTED | dict.fromkeys(("requirements.txt", "requirements/dev.txt", "docs-requirements.txt"), ""),
        (f"{PIP} -r requirements.txt -r requirements/dev.txt pytest", PYTEST),
    ),
    "setup.py and tox": (
        {"test.py": "", "setup.py": "setup(extras_require={'testing': []})"}
        | {"tox.ini": "[testenv]\ndeps =\n  mock >= 4\n  py27: old\n  -rother.txt\n"},
        (f"{PIP} -e '.[testing]' 'mock>=4' pytest", f"{PYTEST} test.py"),
    ),
    "django": (
        {"manage.py": "", "shop/tests.py": "", "requirements.txt": "django"},
        (f"{PIP} -r requirements.txt pytest", f"{ACTIVATED} python3 manage.py test"),
    ),
    "uv": (
        TESTED | {"pyproject.toml": PYPROJECT + '[dependency-groups]\ntests = ["pytest"]\n', "uv.lock": ""},
        ("uv sync --frozen --group tests", "uv run --frozen --group tests python3 -m pytest"),
    ),
    "poetry": (
        TESTED | {"pyproject.toml": '[tool.poetry]\nname = "it"\n'},
        ("poetry install --all-extras", "poetry run python3 -m pytest"),
    ),
    "pytest as CI runs it": (
        TESTED | {"setup.py": ""} | workflow("pip install -r ci.txt pytest freezegun", "pytest -W error # strict"),
        (f"{PIP} -e . pytest freezegun", f"{ACTIVATED} pytest -W error"),
    ),
    "npm": ({"package.json": package(), "package-lock.json": ""}, ("npm ci", "npm test")),
    "npm with no lock": ({"package.json": package()}, ("npm install --no-package-lock", "npm test")),
    "no packages": ({"package.json": package(devDependencies={})}, ("", "npm test")),
    "vitest": (
        {"package.json": package("vitest"), "pnpm-lock.yaml": ""},
        ("pnpm install --frozen-lockfile", "CI=true pnpm test"),
    ),
    "yarn 4": (
        {"package.json": package(packageManager="yarn@4.1.0"), ".yarnrc.yml": ""},
        ("yarn install --immutable", "yarn test"),
    ),
    "bun": ({"package.json": package(), "bun.lock": ""}, ("bun install --frozen-lockfile", "bun run test")),
    "workspaces": (
        {"package.json": package("", workspaces=["packages/*"]), "packages/a/package.json": package()},
        ("npm install --no-package-lock", "npm test --workspaces --if-present"),
    ),
    "go": ({"go.mod": "", "a_test.go": ""} | workflow("go test -race ./..."), ("", "go test -race ./...")),
    "cargo": (
        {"Cargo.toml": "[workspace]\n", "a/lib.rs": "#[test]"} | workflow("cargo test"),
        ("", "cargo test --workspace"),
    ),
    "maven": ({"pom.xml": "", "src/test/A.java": ""}, ("", "mvn --batch-mode test")),
    "gradle": (
        {"build.gradle.kts": "", "gradlew": "", "app/src/test/A.kt": ""},
        ("", "sh gradlew --no-daemon --console=plain test"),
    ),
    "make": ({"Makefile": "test := no\nall check: a.o\n\t./run\n"}, ("", "make check")),
    "make as CI runs it": (
        {"Makefile": "test: unit\n", "package.json": package(), "package-lock.json": ""} | workflow("make test"),
        ("npm ci", "make test"),
    ),
    "only CI knows": (
        {".gitlab-ci.yml": "job:\n  script:\n    - !reference [a, b]\n    - mix deps.get\n    - mix test\n"},
        ("mix deps.get", "mix test"),
    ),
    "make beside a folder of its target's name": (
        {"Makefile": "test:\n\t@echo testing\n\n\tsh test/run.sh\n", "test/run.sh": ""},
        ("", "make -B test"),
    ),
    "a phony target": ({"Makefile": ".PHONY: all test\ntest:\n\t./t\n", "test/a": ""}, ("", "make test")),
    "a script of CI": (workflow("./scripts/run-tests.sh", "./deploy-latest.sh"), ("", "./scripts/run-tests.sh")),
    "built by installing": (
        {"package.json": package(scripts={"test": "ava", "prepare": "npm run build", "build": "tsc"})},
        ("npm install --no-package-lock", "npm run build && npm test"),
    ),
    "a server and its client": (
        dict.fromkeys(("package.json", "client/package.json"), package(devDependencies={})),
        ("", "npm test && (cd client && npm test)"),
    ),
    "rails with a page": (
        {"package.json": package(devDependencies={})} | workflow("bundle exec rake test"),
        ("bundle install", "npm test && bundle exec rake test"),
    ),
    "several parts": (
        {"go.mod": "", "a_test.go": "", "web app/package.json": package(), "docs/package.json": package()},
        ("(cd 'web app' && npm install --no-package-lock)", "(cd 'web app' && npm test) && go test ./..."),
    ),
}


@pytest.mark.parametrize("kind", PROJECTS)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_the_best_candidate(find, kind, saved):
    files, expected = PROJECTS[kind]
    candidates, notes = find({name: saved(text) for name, text in files.items()})
    assert (candidates[0], notes) == (expected, "")


def test_without_its_manager_a_python_project_is_installed_with_pip(find):
    candidates, _ = find(PROJECTS["uv"][0] | {"tox.ini": "[testenv]\ncommands = pytest\n"}, programs="")
    assert candidates == [
        (f"{PIP} --upgrade pip && .venv/bin/pip install -e . --group tests pytest", PYTEST),
        (f"{PIP} tox", f"{ACTIVATED} tox -e py"),
    ]


@pytest.mark.parametrize(
    "commands",
    [
        ["cargo test || true"],
        ["cargo test --no-run"],
        ["cargo test --lib"],
        ["cargo test parser"],
        ["./deploy-latest.sh", "bundle exec rake release"],
        ["sh publish_to_testpypi.sh"],
        ["just test publish"],
        ["cargo test ${{ matrix.flags }}"],
        ["cargo test --lib", "cargo test --tests"],
    ],
)
def test_a_command_of_ci_that_may_test_less_is_not_taken(find, commands):
    assert find({"Cargo.toml": ""} | workflow(*commands))[0] == [("", "cargo test")]


def test_nothing_that_only_lints_can_stand_in_for_red_tests(find):
    node = {"package.json": package(scripts={"test": "ava", "test:types": "tsc"}), "Makefile": "check:\n\teslint\n"}
    assert [check for _, check in find(node | workflow("npm run test:types", "make check"))[0]] == ["npm test"]
    assert [check for _, check in find(TESTED | {"tox.ini": "[testenv]\ncommands = flake8\n"})[0]] == [PYTEST]


@pytest.mark.parametrize(
    "rule", ["", "\n\t@echo none yet", "\n\t-./run", "\n\t./run || true", " test.o\n\tcc -o $@ $^"]
)
def test_a_target_that_cannot_fail_is_no_check(find, rule):
    note = "Makefile has a target `test` that no failing test would fail."
    assert find({"Makefile": f"test:{rule}\nall:\n\t./build\n"}) == ([], note)


@pytest.mark.parametrize(
    "script", ['echo "Error: no test specified" && exit 1', "echo no tests", "exit 0", "jest --watch", "jest || true"]
)
def test_a_script_that_tests_nothing_or_never_ends_is_no_check(find, script):
    note = "package.json has no test script that runs tests, can fail, and ends."
    assert find({"package.json": package(script)}) == ([], note)


@pytest.mark.parametrize(
    ("files", "note"),
    [
        ({"go.mod": "", "a_test.go": ""}, "go.mod needs `go`, which is not on PATH"),
        ({"go.mod": ""}, "only shows that it builds"),
        ({"go.mod": "", "tool/go.mod": ""}, "tool/go.mod is a module of its own"),
        ({"Cargo.toml": "", "macros/Cargo.toml": ""}, "macros/Cargo.toml is a crate of its own"),
        ({"Cargo.toml": "", "src/main.rs": "fn main() {}"}, "only shows that it builds"),
        ({".gitmodules": "[submodule]\n\tpath = cases\n", "cases": ""}, "cases is a submodule that is not fetched"),
        ({"setup.py": ""}, "no tests were found"),
        ({"web/package.json": "{"}, "web/package.json cannot be read"),
        ({"package.json": "[" * 100_000}, "package.json cannot be read"),
        ({"package.json": '{"scripts": ["test"]}'}, "no test script"),
        (TESTED | {"pyproject.toml": "project = ["}, "pyproject.toml cannot be read"),
        ({".travis.yml": "script: [a"}, ".travis.yml cannot be read"),
    ],
)
def test_what_cannot_be_worked_out_is_said(find, files, note):
    assert note in find(files, programs="")[1]


def test_saving_keeps_comments_and_what_a_person_has_set(tmp_path, project):
    home, file = Home(tmp_path / "home"), project / ".teamrun/settings.toml"
    assert propose(home, project, {}).notes == [NOTHING_FOUND]

    ours = '# Ours\nbaseBranch = "dev" # not main\n# The end\n'
    repositories.write(project, {"package.json": package(), ".teamrun/settings.toml": ours.rstrip()})
    save(home, project, Choice(check="make it", longest_silence_seconds=10))
    assert file.read_text() == f'{ours}check = "make it"\n'
    kept = [(each.setup, each.check) for each in propose(home, project, {}).candidates]
    assert kept == [("", "make it"), ("npm install --no-package-lock", "make it")]

    file.write_text(ours + '[check]\ncommand = "old" # slow\nbudgetSeconds = 7200\n')
    save(home, project, Choice(check="new", setup="npm ci", longest_silence_seconds=70))
    assert file.read_text().replace("\n\n", "\n") == (
        f'{ours}setup = "npm ci"\n[check]\ncommand = "new" # slow\nbudgetSeconds = 7200\nsilenceSeconds = 240\n'
    )
