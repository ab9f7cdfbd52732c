PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint live bench

demo: $(VENV)/.run
	$(BIN)/lit-gateway demo $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict gateway
	$(BIN)/lint-imports

live: $(VENV)/.dev
	$(BIN)/pytest -m live $(ARGS)

bench: $(VENV)/.dev $(VENV)/fastmcp/.ready
	$(BIN)/python -m benchmarks --fastmcp-python $(VENV)/fastmcp/bin/python $(ARGS)

$(VENV)/.run: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.run
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# Its own environment, so that a contender's dependencies cannot change ours.
$(VENV)/fastmcp/.ready:
	$(PYTHON) -m venv $(VENV)/fastmcp
	$(VENV)/fastmcp/bin/pip install --quiet 'fastmcp>=4.2,<4.3' uvloop httptools
	touch $@
