PYTHON ?= python3
BIN := .venv/bin
ISOLATED := $(BIN)/python -m tests.support.isolate

.PHONY: install fetch demo test lint bench faults constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/teamrun demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

constraints:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		--output-file constraints.txt pyproject.toml

# The real agent CLIs and Temporal are fetched first, because the tests then run without a network.
fetch: install
	$(BIN)/python -m tests.support.fetch

test: fetch
	$(BIN)/python -m tests.packaging.install
	$(ISOLATED) $(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

bench: fetch
	$(ISOLATED) $(BIN)/python -m bench $(ARGS)

faults: fetch
	$(ISOLATED) $(BIN)/python -m tests.faults $(ARGS)
