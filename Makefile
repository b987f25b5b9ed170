PYTHON ?= python3
BIN := .venv/bin
SAMPLE := streams/newsweave/sample/items.jsonl
# The sample is invented, so it is kept out of the store that holds real news.
DATA := $(if $(FILES),,--data .demo)

.PHONY: run test lint

run: .venv/installed
	@echo "Starting the server. Ctrl+C stops it."
	@$(BIN)/newsweave run $(or $(FILES),$(SAMPLE)) $(DATA) --open

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@
