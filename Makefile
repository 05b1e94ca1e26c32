# Needs only Python, pip and make. Every target sets up .venv first.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: install reproduce test test-slow lint reports baselines pins

install: $(READY)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 12) and "Needs Python 3.12 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev,dask]'
	touch $@

reproduce: $(READY)
	$(BIN)/harness reproduce --out out/reproduce

test: $(READY)
	$(BIN)/pytest --numprocesses auto --dist loadfile

# The full replays, and the long statistical runs.
test-slow: $(READY)
	$(BIN)/pytest -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

baselines: $(READY)
	for study in $(basename $(notdir $(wildcard data/*.toml))); do \
		$(BIN)/harness check $$study --accept --baseline data/$$study.baseline.json --set ess=4000 || exit; \
	done

pins: $(READY)
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt
