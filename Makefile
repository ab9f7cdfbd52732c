PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
IN_PARALLEL = --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-old-wordpress wordpress lint catalogs live bench constraints bytecode

demo: $(VENV)/.run
	$(BIN)/lit-gateway demo $(ARGS)

test: bytecode
	$(BIN)/pytest $(IN_PARALLEL) $(ARGS)

# Tests and benchmarks start many processes. Where Python is told not to write bytecode, each would compile the source anew.
bytecode: $(VENV)/.dev
	$(BIN)/python -m compileall -q gateway

wordpress: .wordpress/forky

# Without networks: WordPress 6.1 drops the port from a network site's address.
test-old-wordpress: $(VENV)/.dev .wordpress/bookworm
	LIT_WORDPRESS=.wordpress/bookworm $(BIN)/pytest tests/real/test_sign_in.py tests/real/test_main_job.py \
		-k "not network" $(ARGS)

.wordpress/forky:
	tests/support/fetch-wordpress forky twentytwentyfive $@

.wordpress/bookworm:
	tests/support/fetch-wordpress bookworm twentytwentythree $@

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict gateway
	$(BIN)/lint-imports
	phpcs

catalogs:
	$(BIN)/python -m tests.support.catalogs

live: bytecode
	$(BIN)/pytest -m live $(IN_PARALLEL) $(ARGS)

bench: bytecode $(VENV)/fastmcp/.ready
	$(BIN)/python -m benchmarks --fastmcp-python $(VENV)/fastmcp/bin/python $(ARGS)

constraints:
	$(PYTHON) -m venv --clear $(VENV)/newest
	$(VENV)/newest/bin/pip install --quiet --editable '.[dev]'
	sed -i '2,$$d' constraints.txt
	$(VENV)/newest/bin/pip freeze --exclude-editable >> constraints.txt

$(VENV)/.run: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.run
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# Its own environment, so that a contender's dependencies cannot change ours.
$(VENV)/fastmcp/.ready:
	$(PYTHON) -m venv $(VENV)/fastmcp
	$(VENV)/fastmcp/bin/pip install --quiet 'fastmcp>=4.2,<4.3' uvloop httptools
	touch $@
