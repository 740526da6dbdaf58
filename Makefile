PYTHON ?= python3
BIN := .venv/bin
ISOLATED := $(BIN)/python -m tests.support.isolate
# The one test that needs the machine's network, to reach the ports that Docker publishes.
COMPOSE_TEST := tests/integration/fleet/test_servers.py::test_a_team_runs_on_the_compose_stack
JOURNEYS := $(patsubst %,tests/page/test_%.py,journeys review items) -k "not phone"
# More workers than cores, as many tests wait for the product's clocks. In the folders' own order, the long journeys
# start first, the short unit tests fill the end, and a package's fixtures are set up once for each worker.
WORKERS ?= 5
SIDE_BY_SIDE := --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder
NPM := cd ui && PATH="$(CURDIR)/$(BIN):$$PATH" npm
PAGE_SOURCES := $(wildcard ui/*.html ui/*.ts) $(shell find ui/public ui/src -type f ! -name '*.d.ts')

unexport MAKEFLAGS # no recipe here runs make, and the projects in tests must not find its --jobs

.PHONY: install page fetch packages demo test firefox providers lint bench peers faults fuzz constraints

install: .venv/installed

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "teamrun needs Python 3.11 or later, and $(PYTHON) is not one. Name one, as in: make $(MAKECMDGOALS) PYTHON=python3.13"; \
		exit 1; } >&2
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

.venv/installed: pyproject.toml constraints.txt $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable '.[dev]'
	touch $@

ui/node_modules/.package-lock.json: ui/package-lock.json | .venv/installed
	$(NPM) ci --loglevel error

page: api/static/index.html

api/static/index.html: ui/node_modules/.package-lock.json $(PAGE_SOURCES)
	$(NPM) run --silent build

demo: install page
	$(BIN)/teamrun demo
	@echo; echo "To have teamrun on your PATH: pipx install .   or: uv tool install ."

lint: install ui/node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -c 'import json, teamrun.api.app as app; print(json.dumps(app.whole_api().openapi()))' \
		| ($(NPM) run --silent types)
	$(NPM) run --silent lint

constraints:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		--output-file constraints.txt pyproject.toml

# The real agent CLIs, Temporal and Chromium are fetched first, because the tests then run without a network.
fetch: install page
	$(BIN)/python -m tests.support.fetch

packages: install page
	$(BIN)/python -m tests.integration.packaging.install

# Collecting less often takes a third off the CPU time of Temporal's start.
test: export GOGC = 400
test: fetch packages
	$(if $(ARGS),,$(BIN)/pytest -rs $(COMPOSE_TEST))
	$(ISOLATED) $(BIN)/pytest $(SIDE_BY_SIDE) --deselect $(COMPOSE_TEST) $(ARGS)

# Later Playwrights send a command that no released Firefox knows. None can tap in it as on a phone.
firefox: fetch
	$(BIN)/python -c 'from tests.support import system; system.install({"firefox-esr": "firefox-esr"})'
	$(BIN)/uv pip install --quiet --python $(BIN)/python --target .cache/firefox-driver playwright==1.62.0
	PYTHONPATH=.cache/firefox-driver PAGE_BROWSER=firefox $(ISOLATED) $(BIN)/pytest $(or $(ARGS),$(JOURNEYS))

providers: export CLIS ?= all
providers: fetch
	$(ISOLATED) $(BIN)/pytest tests/real_clis/conformance $(ARGS)

bench: fetch
	$(ISOLATED) $(BIN)/python -m bench $(ARGS)

# teamrun beside TAKT, cli-agent-orchestrator and Claude Code's own teams and workflows. ARGS is the number of rounds.
peers: fetch
	$(BIN)/python -m bench.peers.programs
	$(ISOLATED) $(BIN)/python -m bench.peers $(ARGS)

faults: fetch
	$(ISOLATED) $(BIN)/python -m tests.campaigns.faults $(ARGS)

fuzz: export FUZZ_SCALE ?= 10
fuzz: fetch
	$(ISOLATED) $(BIN)/pytest --timeout 3600 -s tests/campaigns/fuzz $(ARGS)
