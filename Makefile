PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PORT ?= 8000
BENCHMARKS ?= $(basename $(notdir $(shell grep -l '^if __name__' tests/benchmarks/*.py)))

.PHONY: run setup test test-postgresql lint bench constraints

run: setup
	$(BIN)/studyplatform serve --demo --port $(PORT)

setup: .venv/installed
	$(BIN)/studyplatform models

test: setup .venv/installed-dev
	$(BIN)/pytest $(ARGS)

# Two slow files are left out: their queries are those of the others.
test-postgresql: setup .venv/installed-dev
	$(BIN)/python -m tests.on_postgresql -q --numprocesses 2 --dist loadfile \
		tests/apps tests/browser/test_fleet.py \
		--ignore tests/apps/recordings/test_loadtest.py \
		--ignore tests/apps/results/pipeline/test_folders.py $(ARGS)

# Django's checks get a data folder of their own, and the settings of a public server.
lint: export STUDYPLATFORM_DATA := .venv/lint-data
lint: export STUDYPLATFORM_URL := https://study.example.org
lint: .venv/installed-dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	npx eslint .
	$(BIN)/mypy
	npx tsc
	$(BIN)/lint-imports --no-logo
	$(BIN)/python manage.py makemigrations --check --dry-run
	$(BIN)/python manage.py check --deploy --fail-level WARNING

bench: setup .venv/installed-dev
	@set -e; for name in $(BENCHMARKS); do \
		printf '\n== %s\n' $$name; $(BIN)/python -m tests.benchmarks.$$name; done

# Pins what is installed. torch is left free, because its build depends on the machine.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable --exclude torch > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, which takes a minute the first time."
	$(INSTALL) --disable-pip-version-check --editable .
	$(BIN)/python -m compileall -q studyplatform apps worker
	@touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) 'pip>=25.1'
	$(INSTALL) --group dev --editable '.[s3]'
	@touch $@

node_modules: package.json
	npm install --no-audit --no-fund
	@touch $@
